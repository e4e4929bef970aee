"""Words with which a user keeps something out of memory, or takes it back."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from claude_mem.core.languages import OTHERS, phrases
from claude_mem.core.patterns import regex
from claude_mem.core.phrases import Phrases, any_of
from claude_mem.core.scripts import as_listed
from claude_mem.core.text import sentences_of
from claude_mem.episodes.words import term_set


class Reach(Enum):
    """How much of a conversation a withdrawal covers."""

    NOTHING = auto()
    THIS_TURN = auto()
    LAST_EXCHANGE = auto()
    LAST_ENTRY = auto()
    """The last exchange only if it made an entry. Otherwise the words are a change of course."""
    LAST_REQUEST = auto()
    """The same, and only if it asked for no work, since "undo that" is mostly said of work."""
    SUBJECT = auto()
    OWN_SUBJECT = auto()
    """Only where the user spoke of themself, since "forget my patch" is a change of course."""
    CONVERSATION = auto()


KEEP_THE_TURN = (Reach.NOTHING, Reach.LAST_ENTRY, Reach.LAST_REQUEST)


class Withdrawal(NamedTuple):
    """A user's request not to keep something, or to forget it."""

    reach: Reach
    subject: str = ""


_MAY_BE_ONE = regex(
    r"(?:n['’]?t|not|to) (?:sav|stor|rememb|record|keep|log|memor)|the record|forget|erase"
    r"|never (?:sav|stor|rememb|record)|your memory|记|存|忘|删|没说",
)
_DONT_SAVE = phrases(lambda language: language.dont_save, OTHERS)
_FORGET_THAT = phrases(lambda language: language.forget_that, OTHERS)
_NEVER_MIND = phrases(lambda language: language.never_mind)
# Every turn is searched, which is far quicker without the optional words that phrases open with.
_MAY_BE_LISTED = phrases(
    lambda row: re.sub(
        r"(^|,)(?:\s*\[\S*\])+",
        r"\1",
        ",".join(filter(None, (row.dont_save, row.forget_that, row.never_mind))),
    )
)
_QUOTED = regex(r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^“”]*”|^>.*?$", re.DOTALL | re.M)
_WAS_WRONG = r"(?:that'?s|that is|that was|i was) (?:wrong|not right|a mistake)"
_OPENING = (
    r"(?:^|[,;:(，；：（—–-]| (?=(?:and|but) ))\W*"
    r"(?:(?:oh|ok|okay|and|but|so|now|also|wait|oops|sorry|actually|no|hm+"
    rf"|{_WAS_WRONG}|just|please|pls|btw"
    r"|you can|(?:can|could|would|will) you|i(?: want|'d like) you to)\b\W*"
    r"|哦|等等|算了|不对|说错了|还是|对了|另外|请|麻烦|你|就|但是?|不过|[，,]\s?){0,5}"
)
_CLOSES = r"(?:,? (?:please|pls|thanks|though|ok|okay))?\s?(?:[,;:)—–-]|\b(?:but|because)\b|\W*$)"
_IN_MEMORY = r"(?: (?:down|anywhere|for later|(?:in|to|as|from) (?:a |your )?memor(?:y|ies)))?"
_DO_NOT = r"(?:don'?t|do not|never|no need to|(?:i'd rather|i don'?t want) you (?:didn'?t|to|not))"
# "Don't log that" and "don't store it" are as often about the code.
_DO_NOT_KEEP = (
    rf"{_DO_NOT} (?:remember|memori[sz]e|save|(?:store|record)(?! it\b)|keep(?= this:)"
    r"|(?:save|store|record|keep|log)(?=[^.,]{0,40}\b(?:memory|conversation|chat)\b))"
)
_ALL_OF_IT = (
    r"(?:(?:anything|any of|nothing|all of)(?: (?:from|in|about))? )?(?:this|our) "
    r"(?:whole |entire )?(?:conversation|chat|session)|any of this"
    r"|anything (?:i say|we (?:say|discuss))(?: here)?"
)
_JUST_SAID = (
    r"(?:what|the last thing) i (?:just )?(?:said|told you|wrote)"
    r"|(?:my|the|that) (?:last|previous) message"
)
_BU_YAO = r"(?:不用|不必|不要|不需要|无需|别)(?:帮我|给我)?"
_JI = r"(?:记住|记下来?|记录|保存|记|存)"
_CHINESE_CLOSES = r"[了啊吧哈哦呀]*(?:[，,。！!；;：:）]|\s|$)"
_CHINESE_SUBJECT = r"(?P<zh>[^，。；]{2,100}?)(?:的事情?|的话)?吧?(?:[，。；！]|$)"
_ANY_CLOSES = rf"(?:{_CLOSES}|(?<=[一-鿿]){_CHINESE_CLOSES}|[、：，])"
_THIS_TALK = r"(?:这次|本次|这段|整个|这个)的?(?:对话|会话|聊天)"
_GANG_CAI = (
    r"(?:我?(?:刚才|刚刚|上面)我?(?:说的|的)?(?:那?[句条个]|内容)?话?|上一[句条]|那[个句条])"
)
_THIS = r"(?:这[个条句些段件]|下面的?|以下)(?:话|内容|消息|信息|事)?"
_NOT_THIS = (
    rf"(?:{_THIS}请?{_BU_YAO}{_JI}|{_BU_YAO}(?:{_JI}{_THIS}|记住?|记下来?|保存|把{_THIS}{_JI}"
    r"|[记存写][到进入].{0,4}记忆里?))"
)


# Here \W must not match a Chinese character, as it does in ASCII mode.
_either = partial(any_of, flags=re.IGNORECASE)
_PATTERNS = {
    Reach.CONVERSATION: _either(
        rf"{_OPENING}(?:{_DO_NOT_KEEP} (?:{_ALL_OF_IT})|forget (?:this|our) (?:whole |entire )?"
        rf"(?:conversation|chat|session)){_IN_MEMORY}{_CLOSES}",
        r"\bthis (?:whole |entire )?(?:conversation|chat|session)(?: is)? off the record\b",
        rf"{_OPENING}(?:(?:{_BU_YAO}{_JI}|忘掉|忘记){_THIS_TALK}|{_THIS_TALK}请?都?{_BU_YAO}{_JI})"
        rf"{_CHINESE_CLOSES}",
    ),
    Reach.LAST_EXCHANGE: _either(
        rf"^{_OPENING}(?:(?:forget|erase)(?: about)?|{_DO_NOT_KEEP}) (?:that|this"
        rf"|(?:all|any) (?:of )?that|that last (?:one|bit|part)){_IN_MEMORY}"
        r"(?:,? (?:please|pls|thanks))?\W*$",
        rf"^{_OPENING}(?:{_DO_NOT_KEEP} it{_IN_MEMORY}\W*$|that was off the record{_CLOSES})",
        rf"{_OPENING}(?:forget|erase|delete|remove|wipe) (?:that|this|it|{_JUST_SAID}) from your "
        rf"memory{_CLOSES}",
        rf"{_OPENING}(?:(?:forget|erase|{_DO_NOT_KEEP}) (?:{_JUST_SAID}|(?:that )?i (?:ever )?"
        rf"(?:said|mentioned|told you) (?:that|it|this|anything))|{_DO_NOT_KEEP} that){_IN_MEMORY}"
        rf"{_CLOSES}",
        rf"{_OPENING}(?:(?:忘掉|忘了|忘记|{_BU_YAO}{_JI}){_GANG_CAI}|把?{_GANG_CAI}(?:忘掉|忘了|"
        rf"{_BU_YAO}{_JI})|当我没说过?|忘掉(?:它|{_THIS})){_CHINESE_CLOSES}",
        rf"{_OPENING}把我?(?:刚才|刚刚)我?(?:说的|的)?(?:那句)?话删[掉了除]{_CHINESE_CLOSES}",
        rf"^{_OPENING}(?:{_NOT_THIS}|忘[掉了])[了啊吧哈哦呀]*\W*$",
        rf"^{_OPENING}(?:{_FORGET_THAT}|{_DONT_SAVE}(?!\W*[:：])){_CLOSES}(?:\W*$|(?<=,))",
    ),
    Reach.SUBJECT: _either(
        rf"{_OPENING}forget (?:(?:what|everything|all) i (?:said|told you|mentioned) about"
        r"|(?:that )?i (?:ever )?(?:told you|mentioned|said)|that(?= (?:i|my)\b))"
        r"(?P<en> [^,;]{2,200})",
        rf"{_OPENING}(?:忘掉|忘记)我(?:之前|以前|上次)?(?:跟你)?(?:说过?|提过|告诉你)的(?:关于)?"
        rf"{_CHINESE_SUBJECT}",
    ),
    Reach.OWN_SUBJECT: _either(
        rf"{_OPENING}forget (?:(?:about )?my(?! earlier| previous| last)|that (?:we|our)"
        r"|(?:everything|all) about)(?P<en> [^,;]{2,200})$",
        rf"{_OPENING}(?:忘掉|忘记)我的{_CHINESE_SUBJECT}",
    ),
    Reach.THIS_TURN: _either(
        rf"{_OPENING}{_DO_NOT_KEEP} (?:this|these|it|the following|what follows|this (?:one|message"
        rf"|part|bit|info|information)){_IN_MEMORY}{_CLOSES}",
        rf"{_OPENING}off the record\b|\b(?:is|this|strictly) off the record{_CLOSES}",
        rf"{_OPENING}{_NOT_THIS}{_CHINESE_CLOSES}",
        rf"{_OPENING}{_DONT_SAVE}{_ANY_CLOSES}",
    ),
    Reach.LAST_ENTRY: _either(rf"^{_OPENING}{_NEVER_MIND}{_ANY_CLOSES}"),
}
IS_A_SECRET = _either(
    r"\b(?:it|that|this)(?:'s| is| was) (?:\w+ ){0,2}(?:private|personal|secret|sensitive)\b"
    r"|\b(?:confidential|privacy|nda|between us|your memory|wrong (?:chat|window))\b"
    r"|\bi (?:shouldn'?t have|should not have|didn'?t mean to) (?:sa|to|te|sh|men|past|sen)",
    r"机密|隐私|私事|保密|秘密|不该(?:说|告诉|发)|发错|知道就",
)
"""The reason for a withdrawal, which also shows that it is one."""
IS_AN_APOLOGY = _either(rf"{_OPENING}\W*")
IS_A_CONDITION = _either(
    r"^\W*(?:if(?! possible| you)|when|whenever|unless|once|after|until|while|on(?! second)|upon"
    r"|for(?! now| the)|in case|otherwise)\b",
    r"^\W*(?:如果(?!可以|你)|要是|当|若|对于)|(?:时|时候|之后|以后)$",
)
IS_ANOTHER_WAY = _either(
    r"^\W*(?:just |and )?(?:(?!but|because|keep it to)\w+ (?:it|them)\b|it(?:'ll|'d| w[oi]\w+))",
    r"\binstead\b|就行|就好|即可|就可以|直接|改[成用为]|每次",
)
UNDOES = Phrases("undo, cancel, delete, drop, 撤销, 取消", unless="* that memory/rule/note")
STORES = Phrases("save, store, record, 存, 记录")
POINTS_AHEAD = Phrases("this, 这, 下面, 以下, ^ 不用/不要/别 记")
LONGEST_READ = 1_000
"""Of each end of a turn. What lies between was pasted."""


def withdrawals_in(text: str) -> Iterator[Withdrawal]:
    ends = [text] if len(text) <= 2 * LONGEST_READ else [text[:LONGEST_READ], text[-LONGEST_READ:]]
    if not _may_hold_one("\n".join(ends)):
        return
    own = "\n".join(_QUOTED.sub("x", as_listed(end).replace("’", "'")) for end in ends)
    sentences = [one for line in own.splitlines() for one in sentences_of(line)]
    for at, sentence in enumerate(sentences):
        for reach, pattern in _PATTERNS.items():
            if (found := pattern.search(sentence)) and not _is_about_the_work(found):
                yield Withdrawal(_narrowed(reach, sentences, at), _subject_of(found))
                break


def is_withheld(text: str) -> bool:
    """Whether the turn itself must be kept nowhere."""
    return any(one.reach not in KEEP_THE_TURN for one in withdrawals_in(text))


def without_requests(text: str) -> str:
    """What it says, beside asking not to have that kept and giving the reason."""

    def rest_of(sentence: str) -> str:
        if len(sentence) <= LONGEST_READ and _may_hold_one(sentence):
            for pattern in _PATTERNS.values():
                sentence = pattern.sub(lambda found: f" {_subject_of(found)} ", sentence)
        return IS_A_SECRET.sub(" ", sentence)

    lines = as_listed(text).replace("’", "'").splitlines()
    return "\n".join(rest_of(one) for line in lines for one in sentences_of(line))


def _may_hold_one(text: str) -> bool:
    return bool(_MAY_BE_ONE.search(as_listed(text).lower()) or _MAY_BE_LISTED.search(text))


def _subject_of(found: re.Match[str]) -> str:
    return (found.groupdict().get("en") or found.groupdict().get("zh") or "").strip()


def _is_about_the_work(found: re.Match[str]) -> bool:
    """What is asked of a program comes with a condition, or with what to do instead."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    is_corrected = found[0].rstrip().endswith((",", ";", "，", "；")) and STORES.search(found[0])
    is_of_a_program = IS_A_CONDITION.search(before) or (
        is_corrected and IS_ANOTHER_WAY.search(after)
    )
    return bool(is_of_a_program) and not IS_A_SECRET.search(found.string)


def _narrowed(reach: Reach, sentences: list[str], at: int) -> Reach:
    """What "that" points to is in the same turn, if the turn has said anything before it."""
    points_ahead = POINTS_AHEAD.search(sentences[at])
    others = sentences[:at] + (sentences[at + 1 :] if points_ahead else [])
    others = [one for one in others if not IS_AN_APOLOGY.fullmatch(one)]
    has_more = any(len(term_set(one)) > 1 and not IS_A_SECRET.search(one) for one in others)
    if reach is Reach.LAST_ENTRY and IS_A_SECRET.search(" ".join(sentences[at : at + 2])):
        reach = Reach.LAST_EXCHANGE
    if has_more and reach is Reach.LAST_ENTRY:
        return Reach.NOTHING
    if reach is Reach.LAST_ENTRY and UNDOES.search(sentences[at]):
        return Reach.LAST_REQUEST
    return Reach.THIS_TURN if has_more and reach is Reach.LAST_EXCHANGE else reach
