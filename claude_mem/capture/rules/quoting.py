"""Follows where a message gives someone else's words, and where the user's own resume."""

import re
from enum import Enum, auto

from claude_mem.capture.rules.clauses import masked
from claude_mem.capture.rules.languages import request_in, signs_for
from claude_mem.capture.rules.signs import any_of

_UP_TO_A_COLON = r"\b[^:：\n]{0,40}(?:[:：](?!/)| - )"
_WRITING = (
    r"(?:poem|haiku|song|lyrics|story|essay|joke|tweet|slogan|speech|limerick|letter|dialogue|post"
    r"|sentence|paragraph|phrase|quote|motto|tagline|headline|caption)s?"
)
_CHINESE_WRITING = r"(?:诗|歌|故事|小说|作文|笑话|文案|标语|口号|句子|台词|邮件|段子)"

NAMES_A_TEXT = any_of(
    r"\b(?:says?|said|writes|wrote|reads|suggests?|suggested|states|feedback|comments?|review\w*"
    r"|docs?|documentation|readme|rfc|spec|manual|guide|tutorial|article|blog|email|ticket|snippet"
    r"|(?<!error )message|text|prompt|criteria|translate|summari[sz]e|proofread|rewrite|reword"
    r"|rephrase|following|copied|pasted|(?:this|the|their) page|changelog|excerpt|section|datasheet"
    rf"|consider|example|e\.g|grammar|spelling|wording|typos|told me|{_WRITING}){_UP_TO_A_COLON}",
    r"\b(?:(?:start|begin|end|open)(?:s|ing|ning) with|saying|titled|entitled|called|the words?"
    r"|(?:search|grep|look) for|repeat after me|print|echo|display|(?:title|label|banner|heading"
    r"|tooltip|placeholder|string|copy)(?: to)?)\s?:(?!/)",
    r"^(?:tip|q|a|best practices)(?::|$)|^(?:from|per) (?:the|their) [^:]{3,40}:"
    r"|^their [^:]{3,50}:|\b(?:faq|announcement|contributing)\b[^:]{0,30}:",
    r"(?:摘自|手册|指南|原话|README|写着|写的是|写道|说的是|原文|文档|教程|文章|博客|官网|翻译|润色"
    rf"|这段|需求|开头|结尾|标题|搜索|{_CHINESE_WRITING})[^:：，。\n]{{0,12}}[:：]",
)
NAMES_A_FAULT = any_of(
    r"\b(?:errors?|exception|logs?|output|warnings?|issue|got this|getting this|see this|address"
    rf"|fix){_UP_TO_A_COLON}",
    r"(?:控制台|报错|错误|异常|日志|输出|提示|是这样)[^:：，。\n]{0,10}[:：]",
)
DESCRIBES_A_FAULT = any_of(
    r"^\W*(?:(?:please|now|can you|could you) )*fix (?:the following|[^:]{0,40}\b(?:bug|crash|issue"
    r"|problem|test|build)s?)\s?(?::| - )"
)
"""What follows is the user's own account, whatever else the words in between name."""
ANNOUNCES = any_of(r"如下[^:：，。\n]{0,10}[:：]")
ASKS_FOR_WRITING = any_of(
    r"^\W*(?:(?:please|now|can you|could you) )*(?:write|compose|draft|make up|tell|give|generate)"
    rf"(?: me| us)? (?:an?|some|\d+|two|three) (?:[\w-]+ ){{0,2}}{_WRITING}"
    r"(?:[,.:]| (?:that|which|about|with|where|on|for|called|titled|\w+ing)\b)",
    rf"^(?:请|帮我|给我)*[写编讲作造]一?[首个篇段句封].{{0,10}}{_CHINESE_WRITING}",
)
ADDS_A_REQUEST = re.compile(r"\b(?:and|also|btw)\b|[-—] |另外|还有", re.IGNORECASE)


class Stretch(Enum):
    OWN = auto()
    AFTER_A_QUOTE = auto()
    """It may be more of what was quoted, so only a request counts."""
    OUTPUT = auto()
    """A program's, up to the end of the paragraph."""
    TEXT = auto()
    """A document's. It may have any length and say anything, so nothing ends it."""


class Quoting:
    """Is shown a message piece by piece, in order."""

    def __init__(self) -> None:
        self._stretch = Stretch.OWN
        self._has_begun = False
        self._is_an_account = False

    @property
    def is_own(self) -> bool:
        return self._stretch is Stretch.OWN

    def pass_paste(self, *, is_closed: bool) -> None:
        """A paste right after the colon is what was announced, if it shows where it ends."""
        if not (self.is_own or self._has_begun) and (is_closed or self._stretch is Stretch.OUTPUT):
            self._stretch = Stretch.AFTER_A_QUOTE
        self._has_begun = True

    def pass_blank_line(self) -> None:
        if self._stretch is Stretch.OUTPUT and self._has_begun:
            self._stretch = Stretch.AFTER_A_QUOTE

    def own_part(self, sentence: str) -> str:
        bare = masked(sentence)
        if self._stretch in (Stretch.TEXT, Stretch.OUTPUT):
            if not self._has_begun and _is_all_quoted(bare):
                self._stretch = Stretch.AFTER_A_QUOTE
            self._has_begun = True
            return ""
        account = DESCRIBES_A_FAULT.search(bare)
        text = None if account else NAMES_A_TEXT.search(bare)
        fault = account or NAMES_A_FAULT.search(bare)
        source = text or fault or ANNOUNCES.search(bare)
        request = request_in(bare)
        is_ruled_first = source and (
            (request and request.start() < source.end() - 1) or signs_for(bare).orders.match(bare)
        )
        if source and not is_ruled_first:
            rest = bare[source.end() :].strip()
            self._enter(rest, is_a_fault=bool(fault and not text))
            self._is_an_account = bool(account)
            is_added = request and _is_added(request)
            is_resumed = self._stretch is Stretch.AFTER_A_QUOTE
            return sentence[request.start() :] if request and is_added and is_resumed else ""
        if ASKS_FOR_WRITING.search(bare):
            return sentence[request.start() :] if request and _is_added(request) else ""
        if request or (self._is_an_account and signs_for(bare).orders.match(bare)):
            self._stretch = Stretch.OWN
        return sentence if self.is_own else ""

    def _enter(self, rest: str, *, is_a_fault: bool) -> None:
        self._has_begun = bool(rest)
        if _is_all_quoted(rest) or (is_a_fault and rest):
            self._stretch = Stretch.AFTER_A_QUOTE
        else:
            self._stretch = Stretch.OUTPUT if is_a_fault else Stretch.TEXT


def _is_added(request: re.Match[str]) -> bool:
    """As in "..., and remember that", which an error's own text would hardly say."""
    joint = request.string[max(0, request.start() - 6) : request.start() + 5]
    return bool(ADDS_A_REQUEST.search(joint))


def _is_all_quoted(bare: str) -> bool:
    return bool(re.fullmatch(r"[\"“「`']x+[\"”」`'][.。]?", bare))
