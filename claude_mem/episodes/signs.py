"""Tells from its wording what part a turn or a sentence plays: an objection, a conclusion.

This only steers what is quoted first. Nothing is kept or lost by it.
"""

import re
from collections.abc import Sequence

from claude_mem.core.patterns import regex
from claude_mem.core.phrases import Phrases
from claude_mem.core.text import sentences_of
from claude_mem.episodes.words import substance, term_set

LONGEST_PERSONAL_TURN = 3_000
LONGEST_STATEMENT = 400
LAST_WORDS = 160
LEAST_SUBSTANCE = 0.9

_OPENING = regex(r"(?u:^\W*(?:(?:oh|ah|ugh|um+|hm+|哦|啊|呃|额|嗯)\W*)?)")
_NO = "no(o)(o), nope, nah, not, wait, hold on, actually, but, wrong"
_NO_ZH = "不, 等(一) 等/下, 但, 可是, 还是"
OBJECTS = Phrases(
    Phrases(_NO, _NO_ZH, "stop, hm+, 别, 其实, 错, 停", after=_OPENING),
    """instead, rather, don't, do not, revert, undo, roll back, scratch that, never mind, nevermind,
    on second thought(s), change(d) my/our mind(s), go(ing) back to""",
    "算了, 不要, 不对, 不行, 改 成/用/回/为, 换 成/回, 撤销, 回滚",
)
"""The user turns something down."""
ANSWERS = Phrases(
    _NO,
    _NO_ZH,
    """still, yes, yeah, yep, exactly, almost, right, correct, agreed, go with/for, option,
    (the) first/second/third/last one, that, it, they""",
    "对, 是的, 就, 选, 方案, 第 一/二/三, 那就, 这样, 它",
    after=_OPENING,
    unless="对了",
)
"""The turn opens as a reply, and so brings no subject of its own."""
REPORTS = Phrases(
    "same, worse, better, tried, didn't, did not, 一样, 试了, 改了",
    regex("没.{0,2}(?:用|效|变|改善)"),
    after=_OPENING,
)
"""The turn may be telling how a fix went."""
IS_UNSETTLED = Phrases(
    """let me, i'll, i'd, i can/could/would/suggest/suspect/propose/recommend, may, might, probably,
    likely, looks like, seems""",
    "可能, 像是, 应该是, 估计, 怀疑, 建议, 打算, 我/我先/我来 看/查/试",
)
"""An answer that guesses or proposes, and so awaits a reply."""
NARRATES = Phrases("let me, let's, i'll, 我 先/来/再, 接下来", regex("[:：]$"))
"""What Claude says between two calls to tools."""
CONCLUDES = Phrases(
    """root cause, cause(d), because, the [real/actual] problem/issue/bug/reason/fix, culprit,
    found it/the, turns/turned out, decid*, decision, settled, going with, switched, instead,
    reverted, dropped, no longer, summary""",
    """根因, 原因, 因为, 导致, 问题 (出)在/是, 找到了, 决定, 结论, 总结, 最终, 改 成/用/为, 换成,
    放弃, 不再""",
)
GIVES_A_REASON = regex(r"\b(?:because|so that|due to|otherwise)\b|因为|由于|以免|否则")
FIRST_PERSON = regex(
    r"\b(?:[Ii](?=['’][a-z]| [a-z]{2})|[Mm]y|[Ww]e|[Oo]ur|im)\b"
    # Chinese leaves "I" out, and so does casual English.
    r"|^(?:(?i:just|never|finally|recently) \w+|[Cc]an['’]?t|[Bb]een|\w+ since) "
    r"|^(?!Based|Embed)(?:[A-Z][a-z]+(?<!e)ed|Got(?! it)|Went|Had|Bought|Quit|Took|Became) "
    r"|^(?![^，。]{0,6}(?:[帮给教诉]我|请|推荐|怎么|谢谢|你))\W*[一-鿿]{2}|(?<![帮给让诉跟替和教])我"
)
SAYING_I = Phrases("i, my, 我", unless="我们")
IMPLIED, SAYS_I, PLAIN = range(3)
ASKS = regex(r"[?？]\W*$|[吗呢]\W*$")
LAST_CLAUSE = regex(r"[,，;；:：—–][^,，;；:：—–]*$")
WORK_ON_A_TEXT = regex(
    r"(?:\b(?:translate|rewrite|proofread|rephrase|summari[sz]e|edit)\b|翻译|润色|改写|校对)"
    r"[^:：\n]{0,60}[:：].*",
    re.IGNORECASE | re.DOTALL,
)
"""The "I" of such a text may be anybody."""
TASTE = regex(
    r"\b(?:always|never|usually|typically|prefers?|love|hate|dislike|avoid|enjoy|allergic"
    r"|can['’]?t|don['’]t)\b|喜欢|讨厌|偏好|习惯|过敏|从不|不吃|不喝|受不了",
    re.IGNORECASE,
)
OF_ONES_LIFE = regex(
    r"\bI(?:['’]m| am) (?:an? |from |based |allergic)|\bI (?:\w+ )?(?:live|work (?:at|from|as)"
    r"|prefer|hate|love|dislike|can['’]t stand)\b|\b[Mm]y (?:wife|husband|partner|kids?|son"
    r"|daughter|family|time ?zone|job|company)\b|我(?:个人|一直|平时)?(?:住|是个|不?喜欢|讨厌|习惯)"
    r"|我的?(?:老婆|老公|孩子|家|公司)"
)
CODE = regex(
    r"[`{}]|[A-Za-z\d]_[A-Za-z]|\w/\w+/|\w\w\.(?:py|[jt]sx?|go|rs|rb|java|json|ya?ml|toml|md)\b"
    r"|\w\(\)|(?<![A-Za-z])[a-z]{3,}[A-Z][a-z]{2}|[一-鿿] ?[a-z]{3,} ?[一-鿿]"
)
OF_THE_MOMENT = regex(
    r"^\W*(?:thanks|thank you)\b[^,.!]*\W*$|\bI(?:['’]ll| will| think| guess| see| mean)\b",
    re.IGNORECASE,
)
JARGON = regex(
    r"\b(?:api|bugs?|code|commit(?:s|ted)?|configs?|database|debug\w*|deploy\w*|endpoints?|errors?"
    r"|functions?|http|json|logs?|parser?|refactor\w*|repo|retr(?:y|ies)|servers?|sql|strings?"
    r"|tests|upstream)\b|报错|接口|代码|测试|单测|提交|部署|函数|数据库|缓存|编译|分支|脚本|字段|日志|页面",
    re.IGNORECASE,
)
CODE_SHARE, TURNS_JUDGED = 0.25, 12


def awaits_a_reply(answer: str) -> bool:
    return bool(ASKS.search(answer[-20:]) or IS_UNSETTLED.search(answer[-LAST_WORDS:]))


def is_about_code(texts: Sequence[str]) -> bool:
    sample = texts[:TURNS_JUDGED]
    if any("`" in text for text in sample):
        return True
    signs = (CODE.search(one, 0, 600) or JARGON.search(one, 0, 600) for one in sample)
    return sum(map(bool, signs)) >= CODE_SHARE * len(sample)


def personal_statements(text: str, *, is_about_code: bool = False) -> list[str]:
    """The sentences of a user's turn in which they speak of themself.

    In talk about code nearly every "I" and "we" is about the work, so it takes plainer words.
    """
    sign = OF_ONES_LIFE if is_about_code else FIRST_PERSON
    if len(text) > LONGEST_PERSONAL_TURN or not sign.search(text):
        return []
    return [sentence for sentence in sentences_in(text) if _is_personal(sentence, sign)]


def plainness(statement: str) -> int:
    """How surely it is about its speaker."""
    if TASTE.search(statement) or OF_ONES_LIFE.search(statement):
        return PLAIN
    return SAYS_I if SAYING_I.search(statement) else IMPLIED


def sentences_in(text: str) -> list[str]:
    """Of the user's own prose."""
    own = WORK_ON_A_TEXT.sub("", text.split("```")[0])
    lines = (line for line in own.splitlines() if not line.startswith(">"))
    return [sentence for line in lines for sentence in sentences_of(line)]


def _is_personal(sentence: str, sign: re.Pattern[str]) -> bool:
    if len(sentence) > LONGEST_STATEMENT or not sign.search(sentence):
        return False
    stated = sentence
    if ASKS.search(sentence):  # "I avoid dairy, so what can I cook?" still states something.
        stated = sentence[: found.start()] if (found := LAST_CLAUSE.search(sentence)) else ""
    if not sign.search(stated) or CODE.search(stated):
        return False
    if plainness(stated) == PLAIN:
        return True
    terms = term_set(stated)
    return not OF_THE_MOMENT.search(stated) and substance(terms) > LEAST_SUBSTANCE
