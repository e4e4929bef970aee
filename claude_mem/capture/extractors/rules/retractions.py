"""Words that take a rule back, or that mention one without laying it down."""

import re

from claude_mem.capture.extractors.rules.clauses import masked
from claude_mem.capture.extractors.rules.signs import any_of, request_in

_CLAUSE = r"(?:^\W*|[,;:—–(] ?| - |\.\.\. ?|… ?|[，；：（])"
_END = r"(?=\s?(?:[,.;:!)…—–-]|$))"
_CHINESE_END = r"[了的啦吧哈啊呢]*(?=[，,。！!；;：:）… ]|$)"
_HESITATION = (
    r"(?:(?:oh|ok|ah|hm+|um+|uh|er+|lol|haha|oops|sorry|no|nah|wait|actually|but|or),? ){0,6}"
)
_IT = (
    r"(?:all (?:of )?)?(?:i (?:said|wrote) (?:that|anything)|that|this|it|those|everything"
    r"|the above|what i (?:just )?said"
    r"|(?:that|the|my) (?:last|previous) \w+|that (?:rule|one|part|bit))"
)

RETRACTS = any_of(
    rf"{_CLAUSE}{_HESITATION}(?:(?:scratch|strike|forget|(?:ignore|disregard|cancel"
    r"|undo|scrap)"
    rf"(?! (?:it|this|those)\b)) {_IT}{_END}|never ?mind(?: {_IT})?{_END}|nvm\b|(?:i'?m "
    r"|i was )?(?:just|only) (?:kidding|joking)"
    rf"|(?:i'?m |i was )?(?:kidding|joking){_END}|j/?k\b|(?:that|it) was a joke|not really{_END}"
    r"|on second thoughts?|i take (?:that|it) back|i(?:'ve)? changed my mind|wrong (?:chat"
    rf"|window|repo|project){_END}"
    rf"|i meant\b|i mean,? \S+\W*$"
    rf"|(?:my mistake|correction|i was wrong){_END}|(?:the )?other way (?:a?round))",
    rf"{_CLAUSE}{_HESITATION}(?:(?:wait|actually|hm+|oh|oops|hold on|hang on)[,.…]* (?:no+|nope"
    rf"|nah|don'?t|maybe not)(?:{_END}|(?= (?:use|make|it'?s|scratch)\b))|no,? wait\b"
    r"|(?:actually|wait|sorry),? (?:use|make (?:it|that)|let'?s (?:use|not|go)|it'?s|i mean"
    r"|that'?s (?:wrong|not|backwards)|(?:ignore|cancel) (?:it|this))\b)",
    rf"^\W*(?:no+|nope|nah|or not|not){_END}|^\W*actually\b.*\binstead\b",
    r"^\W*(?:(?:hm+|oh|um+),? )?actually,? \S+(?: \S+)?$",
    rf"{_CLAUSE}(?:哦|啊|呃|额|哈|等等|还是|我|刚才|刚刚){{0,6}}(?:算了|不对|[说写记搞弄][错反]了"
    r"|开个?玩笑|当我没说过?|收回(?:刚才|这句|那句|上面)?的?话?|撤回|改主意"
    rf"|(?:这条|那条|上面的?|的)(?:不算|作废|取消)|作废){_CHINESE_END}",
    r"^(?:等等|等一下|[哦啊呃]?不)[，,]\s?(?:不|是|还是|改|用|应该)|^(?:算了)?还是(?:用|改|别|不)",
)
RETRACTS_ALL = any_of(r"\b(?:all (?:of )?(?:that|this|those|it)|everything|the above)\b|都|全部")
DECLINES = any_of(
    r"\b(?:don'?t|do not|no need to|(?:don'?t|do not) (?:need|have) to|needn'?t|shouldn'?t) "
    r"(?:remember|memori[sz]e|(?:save|store|record|note|keep) (?:this|that|it|these|any of this)"
    rf"(?: down| (?:in|to|as) (?:a |your )?memory)?{_END})|\boff the record\b"
    r"|\b(?:this is|that'?s|it'?s) not a (?:\w+ )?rule\b",
    r"(?:不用|不必|不要|不需要|无需|没必要|别)(?:帮我|给我|去|把.{1,6})?(?:记住(?!密码|登录|用户)"
    rf"|记下来?|(?:记|记录|存|保存)(?:这[个条些])?{_CHINESE_END}|[记存写][到进入].{{0,4}}记忆)",
)
DISOWNS = any_of(
    rf"{_CLAUSE}(?:(?:please|and|so|now|just|ok|you can) )*(?:(?:forget|unlearn)\b|(?:ignore"
    r"|disregard|drop|delete|remove) (?:that (?:we|i)|what|(?:the|my|our) (?:\w+ )?(?:rule|memory"
    r"|note))\b)"
    r"|\bstop (?:remembering|assuming|thinking|saying that)\b|\bi forg[eo]t (?:that|if|whether)\b",
    r"\b(?:can'?t|cannot|don'?t|do not) recall\b|\b(?:can'?t|cannot) remember\b|\bi (?:never"
    r"|didn'?t"
    r"|did not) (?:say|said|mean|ask|tell|told)\b|\bi'?m not saying\b|\b(?:not|n't|no longer) "
    r"(?:true|the case) that\b|\bi doubt\b|^\W*(?:pretend|role-?play|act as if)\b",
    r"不记得|记不[得清起]|想不起|(?<!别)(?<!不要)(?<!不能)(?:忘掉|忘了吧)|(?:^|[，,]"
    r"|请)忘[记了]|没说过?"
    r"|不是说|并非|谁说|假装|(?:删掉|删除|去掉|忽略|取消).{0,30}(?:[这那]条|的记忆|的规[则矩定])",
)


def is_void(sentence: str, *, is_asked: bool) -> bool:
    """At its start a retraction concerns the sentence before, and what follows it may stand."""
    bare, start = _with_asides(sentence), 0
    while opening := RETRACTS.match(bare, start):
        start = opening.end()
    if RETRACTS.search(bare, start) or DECLINES.search(bare):
        return True
    if is_asked or not (disowning := DISOWNS.search(bare)):
        return False
    # It reaches to the end of its clause, so "forget black, from now on use ruff" is an order.
    request = request_in(bare)
    gap = bare[disowning.end() : request.start() + 1] if request else ""
    return not (request and (request.start() < disowning.start() or re.search("[,;，；]", gap)))


def takes_back_all(sentence: str) -> bool:
    return bool(RETRACTS_ALL.search(re.split("[,;，；]", masked(sentence))[0]))


def takes_back_the_last(sentence: str) -> bool:
    return bool(RETRACTS.match(_with_asides(sentence))) or declines_outright(sentence)


def declines_outright(sentence: str) -> bool:
    """A bare "don't save this" may mean the sentence before it or the one after."""
    declined = DECLINES.search(bare := masked(sentence))
    rest = bare[declined.end() :].strip(" .。!！") if declined else None
    return rest in ("", "that", "this", "it")


def _with_asides(sentence: str) -> str:
    """What is quoted is blanked out, but "(just kidding)" is the user's own."""
    return masked(sentence.replace("(", "（")).replace("（", "(")
