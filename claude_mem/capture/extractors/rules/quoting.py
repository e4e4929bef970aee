"""Tells what a user typed from what they pasted or quoted: logs, code and other people's words."""

import re
from enum import Enum, auto

from claude_mem.capture.extractors.rules.clauses import masked, split
from claude_mem.capture.extractors.rules.signs import ORDER, any_of, request_in

LIST_MARKER = re.compile(r"(?:[-*•+]|\d{1,2}[.)])\s+|\d{1,2}、|\d{1,2}[.)）](?=[一-鿿])|（\d）")
LOG_LINE = re.compile(
    r"^\s*+(?:[>|│┃⎿●⏺✗✖×✓]|\$ |%\s|\[(?:\d|[A-Z]{3,}|[^\]]{1,12}\] )|\d{1,4}[-/:]\d\d?[-/:]\d"
    r"|at \S+[.(]|File \"|Traceback|Caused by|-->|\+\+\+|---|@@|npm (?:warn|err)|remote:|E\s{3}|\^"
    r"|[\w.-]+: \[[a-z]+\]|(?:error|warning|warn|fatal|panic|hint|failed|fail"
    r"|exception)\b(?:\[\w+\]"
    r"|\s[A-Z]+\d+)?[:\s]\s?[\s\[`'\"]|(?:error|warning|fatal|panic|hint|exception)(?:\[\w+\])?:)|"
    r"(?-i:\b[A-Z]\w*(?:Error|Exception|Warning)\b:|^\W*(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL"
    r"|FAIL(?:ED)?)\b)|\.\w{1,4}(?::\d+:\d+|\(\d+,\d+\)|:\d+: )|\S\s{3,}+\S.{0,200}\S\s{2,}+\S",
    re.IGNORECASE,
)
CODE_LINE = re.compile(
    r"^\s*+(?://|/\*|\*/|\* @|#|--\s|<[/!?]?[a-zA-Z-]|@[A-Z]\w+(?:\(|$)|[{}\])]|\"[^\"]*\":\s"
    r"|(?:def|class|func|fn|function) [\w(][^ ]*\s?[(:{]|(?:const|let|var) \w+\s?[=:]"
    r"|(?:from \S+ )?import [\w{*.\"']\S*(?: from | as |;|$)|(?:public|private|static) \w+ \w"
    r"|(?:SELECT|INSERT|UPDATE|CREATE|ALTER|DELETE) |[\w.\[\]]+\s[-+:]?=\s\S|[\w.]+\(.*[,)]$"
    r"|[a-z_]+ :\w+,)"
    r"|(?:[{}]|\);|=>|\w;)\s*$"
)
NEVER_PASTED = re.compile(r"`[^`]*`|\[removed: [^\]]{0,80}\]")
PLAIN_WORDS = re.compile(r"(?:[A-Za-z'’,-]+ ){4}[^=(){}]*|[一-鿿]{4}[^=(){}]*")
AWAITS_MORE = any_of(
    r"(?:\b(?:is|are|be|the|an?|of|to|with|via|using|by|as|like|run|use|call|and|or|must|should"
    r"|always|never|not|than|that|if|when|unless|except)|[是为用和或把]|运行|执行|如下|[,，、])$"
)
_UP_TO_A_COLON = r"\b[^:：\n]{0,40}(?:[:：](?!/)| - )"
_WRITING = r"(?:poem|song|story|essay|joke|tweet|slogan|letter|post|sentence|paragraph|quote)s?"
_WRITING_ZH = r"(?:诗|歌|故事|小说|笑话|文案|标语|句子|台词|邮件)"
NAMES_A_TEXT = any_of(
    r"\b(?:says?|said|writes|wrote|reads|suggest(?:s|ed)|states|told me|feedback|comments?"
    r"|review\w*|docs?|documentation|readme|rfc|spec|manual|guide|tutorial|article|blog|email"
    r"|ticket|snippet|(?<!error )message|text|prompt|draft|criteria|translate|summari[sz]e"
    rf"|proofread|rewrite|rephrase|following|copied|pasted|page|excerpt|section|example|{_WRITING})"
    rf"{_UP_TO_A_COLON}",
    r"\b(?:(?:start|begin|end)\w* with|saying|titled|called|words?|(?:search|grep|look) for|print"
    r"|echo|display|(?:title|label|banner|heading|tooltip|string|copy)(?: to)?)\s?:(?!/)",
    r"^(?:tip|q|a|best practices|(?:from|per) [^:]{3,40}(?=:)|their [^:]{3,50}(?=:))(?::|$)",
    r"^(?:here(?:'?s| is) (?:\w+ ){1,3}(?:draft|prompt|message|e-?mail)\b|(?:i )?got this from ).*",
    r"(?:摘自|手册|指南|原[话文]|README|写[着道]|[写说]的是|文[档章]|教程|博客|官网|翻译|润色"
    rf"|这[段句]|需求|开头|结尾|标题|搜索|{_WRITING_ZH})[^:：，。\n]{{0,12}}[:：]",
)
NAMES_A_FAULT = any_of(
    rf"\b(?:errors?|exception|logs?|output|warnings?|issue|(?:got|getting|see) this|address|fix)"
    rf"{_UP_TO_A_COLON}|(?:控制台|报错|错误|异常|日志|输出|提示|是这样)[^:：，。\n]{{0,10}}[:：]",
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
    rf"^(?:请|帮我|给我)*[写编讲作造]一?[首个篇段句封].{{0,10}}{_WRITING_ZH}",
)
ADDS_A_REQUEST = re.compile(r"\b(?:and|also|btw)\b|[-—] |另外|还有", re.IGNORECASE)


def is_pasted(line: str) -> bool:
    """A request may quote an error or end like code: what counts is which comes first."""
    text = NEVER_PASTED.sub("x", line)
    signs = [found for pattern in (LOG_LINE, CODE_LINE) if (found := pattern.search(text))]
    if not signs:
        return False
    first = min(signs, key=re.Match.start)
    before = masked(text)[: first.start() + 1].strip()
    if first.start() and lays_down_a_rule(before) and not re.search(r"[=({]", before[:12]):
        return False
    is_semicolon = len(signs) == 1 and re.fullmatch(r"\w;\s*", first[0])
    return not (is_semicolon and (LIST_MARKER.match(before) or PLAIN_WORDS.fullmatch(before)))


def lays_down_a_rule(line: str) -> bool:
    bare = masked(line.strip())
    bare = bare[marker.end() :] if (marker := LIST_MARKER.match(bare)) else bare
    return any(request_in(one) or ORDER.match(one) for one in split(bare))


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
            (request and request.start() < source.end() - 1) or ORDER.match(bare)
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
        if request or (self._is_an_account and ORDER.match(bare)):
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
