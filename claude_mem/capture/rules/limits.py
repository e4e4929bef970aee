"""Conditions and exceptions. A rule that is stored without them is a different rule."""

import re

from claude_mem.capture.kinds import kind_of
from claude_mem.capture.rules.clauses import Clause
from claude_mem.capture.rules.signs import Signs, any_of
from claude_mem.text import HAS_UNSPACED

LONGEST_LABEL_WORDS = 5
LONGEST_CHINESE_LABEL = 12

CONDITION = any_of(
    r"^(?:(?:and|but|only|even) )*(?:if|when|whenever|unless|once|while|until|before|after|where"
    r"|wherever|as long as|so long as|provided|assuming|in case)\b",
    r"^(?:但是?|不过)?(?:如果|若|要是|假如|万一|一旦|只要|只有|当|每当|除非|遇到|碰到)"
    r"|(?:时|的时候|的话|之?前|之?后|情况下)$",
)
SETTING = any_of(
    r"^(?:(?:and|but|only|just|even|not) )*(?:in|on|at|for|with|without|within|inside|outside|under"
    r"|during|across|among|between|around|over|upon|against|behind|from|by default|to|except\w*"
    r"|excluding|apart from|aside from|other than|besides|barring|save for|regarding|concerning"
    r"|as for|as far as|locally|otherwise)\b|\b(?:only|aside|excepted)$",
    r"^(?:在|对于|针对|关于|至于|除了?|仅|只[在对限]|涉及|凡)"
    r"|(?:(?<!不)[上下里中内外端侧]|方面|分支|线上|环境|期间|阶段|部分|这边|那边|来说|而言)$",
)
CHATTER = any_of(
    r"^(?:in (?:short|fact|general|any case|other words|that case|summary|my opinion)|on (?:second"
    r"|that note|another|a (?:side|related|different|separate)|the other)|for (?:the love"
    r"|\w+'?s sake"
    r"|what it|the (?:last|\w+th) time|context|example|instance|real|crying)|to (?:be|clarify|sum"
    r"|recap|repeat)|at (?:any rate|last)|while (?:you|we)'?re at it|before i forget|from now)\b",
    r"\b(?:catch|job|work|point|good|great|nice|perfect|fine|awesome|excellent|sorry|thanks?"
    r"|thank you|wait|listen|look"
    r"|right|sure|dude|man|claude|hi|hello|again|seriously|honestly|finally|lastly|first|second"
    r"|important|note|notes|reminder|rules?|things?|lesson|now|then|stop|damn|god|lgtm|done|no"
    r"|kidding|mind|however|though|too|much|better|update|decision|basically|obviously)$",
    r"[我你了吧啊呀嘛]|谢|好的|不错|很好|可以|没问题|注意|重要|总之|等等|抱歉|不对|不是|一下"
    r"|记|忘|^.$|^(?:给|别|[加做写改建弄][个下一]|兄弟|大哥)",
)
HAS_A_VERB = any_of(
    r"\b(?:i|you|youre|im|we|it|its|he|she|they|that|thats|this|there|is|are|was|were|has"
    r"|have|had|do|does"
    r"|did|got|went|broke|can|will|works?|looks?|\w+ed|\w+n'?t)\b",
    r"是|有|没|不|很|太|又|都|会|要",
)
AT_HAND = any_of(
    r"\b(?:this|these|those|that (?:one|file|test)|you just|still|above|below)\b(?! (?:repo|project"
    r"|codebase|team))",
    r"[这那](?!个?(?:项目|仓库))|刚才|刚刚|上面|还是",
)
EXCEPTION = any_of(
    r"^\W*(?:(?:oh|ok|well|and|but|that is),? )*(?:unless|except|excluding|apart from|aside from"
    r"|barring|save for|other than(?! that)|as long as|provided|(?:only|not|just) (?:if|when|while"
    r"|for|on|in|during|inside|outside|under|after|before)|with the exception)\b",
    r"(?<!\bno )\b(?:(?:an|the|one|only|sole) exceptions?(?: (?:is|are|being|for|to)\b|:|\W*$)"
    r"|(?:is|are) (?:exempt\w*|excepted|excluded))|^\W*exceptions?:",
    r"^\W*(?:but )?(?:this|that|it)(?: rule)? (?:only (?:applies|holds|goes)|(?:applies|holds|is) "
    r"only|(?:does not|doesn'?t) (?:apply|hold|count|include|cover))\b",
    r"^\W*(?:[\w./-]+ ){1,3}(?:only|excepted|aside)\W*$",
    r"^(?=.*\b(?:fine|ok|okay|allowed|can)\b).*\b(?:though|tho|however)\W*$",
    r"^(?!(?:the|th\w+|it|all|every\w*|rest|tests)\b)(?:[\w-]+ ){1,3}are (?:fine|ok|okay"
    r"|allowed)\W*$",
    r"^(?:in|on|for) [^,]{2,30}, (?:use|you (?:can|may)|it'?s (?:fine|ok))\b",
    r"除外|(?<!没有)(?<!无)例外|不在此[列限]|不受.{0,3}限|不适用|.不算\W*$|^\W*(?:但是?|不过"
    r"|当然)?[，,]?"
    r"(?:除非|除了|仅限|只限|仅在|只针对|仅针对|前提是|(?:这条)?[只仅]适用|不包括)",
)
REAL_IF = any_of(
    r"^\s*if (?:we|i|it) (?!were|was|had|went|decided|switched|moved|used)",
    r"^(?:要是|万一|假如|倘若|如果)(?!我们|当初|以后|将来|哪天|规定)",
)
"""Before an order it opens a condition, not a supposition."""
FORBIDS = r"(?:一律|绝对|都|就|则)?(?:禁止|严禁|不得|不允许|不准|不许|绝不|一律|必须|务必|切勿)"
LIMITED_ORDER = re.compile(
    rf"(?:如果.{{2,16}}|.{{2,16}}(?:环境|分支|代码|目录|期间|时)[上下里中]?|线上|生产上?){FORBIDS}"
)
DESCRIBES_A_FEATURE = re.compile(r"用户|按钮|页面|弹窗|表单|点击|输入框|提示|校验")
CONCERNS_THE_WORK = re.compile(
    r"[A-Za-z]{2}|测试|[单提]测|合并|合入|上线|发[布版]|封版|部署|分支|代码|环境|线上|生产|评审|审批"
    r"|迁移|[数删改][据库表]|[强直]推|回滚|日志|构建|编译|依赖|流水线|配置|脚本|备份|密钥|注释|重构"
)
LIMITS_WHAT_FOLLOWS = any_of(
    r"^(?:this|the following|what follows|the next \w+)(?: one| rule)? (?:is|applies|goes) "
    r"(?:(?:only|just) (?:for|to|on|in)\b|(?:for|to|on|in) .{1,40} only\W*$)",
    r"^(?:only (?:for|on|in) (?:[\w./-]+ ?){1,3}+|(?:for|on|in) (?:[\w./-]+ ){1,3}only)\.?$",
    r"^(?:以下|下面|这条).{0,4}[只仅](?:针对|适用|限)|^仅限",
)
CONTRAST = any_of(r"^\W*(?:but|however|although|though|that said|otherwise)\b|^(?:但|不过|否则)")


def is_a_limit(clause: Clause, signs: Signs) -> bool:
    """Whether it says when or where the clause after it holds."""
    words = clause.core.strip()
    if signs.leads_on.search(words):
        return not re.match("before i forget", words, re.IGNORECASE)
    if not words or signs.from_now_on.fullmatch(words):
        return False
    if CONDITION.search(words):
        return not CHATTER.match(words)
    if SETTING.search(words) and not signs.requests.search(words):
        return not (CHATTER.match(words) or words.endswith("一下"))
    return _is_a_label(words, signs)


def is_of_the_moment(limit: Clause, signs: Signs) -> bool:
    """That the build is red is today's news, but "if the build is red" holds on any day."""
    is_general = CONDITION.search(limit.core) and not AT_HAND.search(limit.core)
    return not is_general and bool(signs.points.search(limit.core))


def is_a_limited_order(clause: Clause, earlier: str, sentence: str) -> bool:
    """禁止 alone may describe a feature to build. With a time or a place it lays down a rule."""
    is_limited = CONDITION.search(earlier) or SETTING.search(earlier)
    is_order = LIMITED_ORDER.match(clause.core) or (is_limited and re.match(FORBIDS, clause.core))
    return bool(is_order and CONCERNS_THE_WORK.search(sentence)) and not DESCRIBES_A_FEATURE.search(
        sentence
    )


def narrows(clause: Clause, earlier: Clause, signs: Signs) -> bool:
    """Whether a clause that reads like a task is a part of the rule: "..., but run it on tags"."""
    is_new = re.match(r"\s*(?:and|then|now|also|can|could|please)\b|然后|再|帮我", clause.bare)
    if " " not in clause.core.strip() and clause.core.isascii():
        return True  # One of a series of verbs.
    completes = CONDITION.search(earlier.core) or CONTRAST.search(earlier.bare)
    if completes and is_a_limit(earlier, signs) and not re.match("unless|除非", earlier.core):
        return not is_new
    return is_an_exception(clause.bare, signs)


def is_an_exception(bare: str, signs: Signs) -> bool:
    """Whether a sentence narrows the one before it."""
    if signs.asks_a_question.search(bare) or signs.asks.search(bare):
        return False
    if EXCEPTION.search(bare):
        return True
    if not (contrast := CONTRAST.search(bare)):
        return False
    rest = bare[contrast.end() :].lstrip("是,， ")
    moves_on = re.match(r"first|now|anyway|i\b|先|我", rest, re.IGNORECASE)
    if re.search(r"\b(?:if|when|for|on|in) |如果|可以", rest):
        return not (moves_on or AT_HAND.search(rest) or signs.passes.search(rest))
    return not (
        moves_on or any(x.search(rest) for x in (signs.requests, signs.points, signs.passes))
    )


def _is_a_label(words: str, signs: Signs) -> bool:
    """A few words without a verb, as in "Staging: never ...", name the subject."""
    is_chinese = HAS_UNSPACED.search(words)
    is_short = (
        len(HAS_UNSPACED.findall(words)) <= LONGEST_CHINESE_LABEL
        if is_chinese
        else len(words.split()) <= LONGEST_LABEL_WORDS
    )
    vetoes = (CHATTER, HAS_A_VERB, signs.requests, signs.corrects, signs.warns, signs.states)
    return is_short and kind_of(words) == "fact" and not any(veto.search(words) for veto in vetoes)
