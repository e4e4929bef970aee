"""Tells a line that a person typed from a line of a log or of code."""

import re

from claude_mem.capture.rules.clauses import masked
from claude_mem.capture.rules.languages import request_in, signs_for
from claude_mem.capture.rules.signs import any_of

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
    sentences = re.split(r"(?<=[.!?]) |[。！？]", bare)
    return any(request_in(one) or signs_for(one).orders.match(one) for one in sentences)


def ends_in_midair(sentence: str, next_line: str) -> bool:
    """Whether it needs the pasted line after it: "The build command is" says nothing."""
    is_open = sentence.endswith((":", "：")) or AWAITS_MORE.search(sentence.rstrip(",，"))
    return bool(next_line and is_open)
