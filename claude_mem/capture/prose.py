"""Separates what a person wrote from what they pasted, and from what a program put there."""

import re

from claude_mem.capture.extractors.rules.clauses import (
    COLONS,
    LIST_MARKER,
    lays_down_a_rule,
    masked,
    request_in,
)
from claude_mem.capture.extractors.rules.lexicon import AWAITS_MORE
from claude_mem.core.text import HAS_UNSPACED
from claude_mem.privacy.redaction import redact, without_private

PASTED = "[pasted]"
QUOTED_BLOCK = "[pasted block]"
"""A fenced or quoted block that a colon announced. Unlike other pastes, it has a sure end."""
LONGEST_TURN = 20_000
LONGEST_LINE = 4_000
LONGEST_WRAPPED = 1_000
DEEPEST_INDENT = 16

_TAGS = (
    r"memories|system[-_]\w+|command-\w+|local-command-\w+|bash-\w+|ide_\w+|task-notification"
    r"|tool[-_]\w+|function_\w+|user-prompt-submit-hook|pasted[-_]\w+|documents?|attachment|details"
    r"|environment_\w+|search_results?|teammate-message"
)
INJECTED = re.compile(
    rf"<({_TAGS})(?:\s[^<>]{{0,500}})?>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)
FENCE = re.compile(r'(`{3,20}|~{3,20}|""")(?:.*?\1|.*)', re.DOTALL)
INLINE_FENCE = re.compile(r"(?<!`)`{3,}+ ?([^`\n]{1,200}?) ?`{3,}")
ONE_LINE_BLOCK = re.compile(r"(?m)^(.{1,200})\n\n?```\w*\n([^`\n]{1,200})\n```$")
EMPHASIS = re.compile(
    r"`[^`]*`|(?<![A-Za-z\d*/.])(\*{2,3})(?![\s./])([^*`]{1,200})(?<![\s/])\1(?![A-Za-z\d*/])"
    # Not __init__, 长*宽*高 or *.py.
    r"|(?<![\w*/.])([*_]|__(?=[A-Z][a-z]|remember|never|always|[^\x00-\x7f]))(?![\s./])"
    r"([^*_`]{1,200})(?<![\s/])\3(?![\w*/])"
)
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
PLAIN_FORMS = (
    {ord(wide): ord(wide) - 0xFEE0 for wide in map(chr, range(0xFF10, 0xFF5B)) if wide.isalnum()}
    | dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000), ord(" "))
    | dict.fromkeys((0xAD, 0x200B, 0x2060, 0xFEFF))
)
ASCII_MARKS = str.maketrans({"：": ": ", "，": ", ", "；": "; ", "．": ".", "！": "!", "？": "?"})
SENTENCE_MARKS = tuple(".!?:;。！？：；")


def said(text: str, *, contacts: bool) -> str:
    """A turn without injected blocks, code blocks and secrets, at a length worth reading."""
    text = text.replace("\r\n", "\n").replace("\\\n", "\n").translate(PLAIN_FORMS)
    text = INLINE_FENCE.sub(_as_a_code_span, INJECTED.sub("", without_private(text)))
    text = ONE_LINE_BLOCK.sub(_as_the_end_of_a_request, text) if "```" in text else text
    lines = FENCE.sub(f"\n{QUOTED_BLOCK}\n", text).split("\n")
    lines = [PASTED if len(line) > LONGEST_LINE else line for line in lines]
    return redact("\n".join(_both_ends(lines)), contacts=contacts).strip()


def own_words(text: str) -> str:
    """What `said` left, with each run of log or code lines reduced to one mark."""
    lines: list[str] = []
    last = ""
    for raw in text.split("\n"):
        line = EMPHASIS.sub(lambda found: found[2] or found[4] or found[0], raw).rstrip()
        words = _tidy(line)
        indent = " " * min(
            len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip()), DEEPEST_INDENT
        )
        is_indented = len(indent) > 1 and not LIST_MARKER.match(words)
        if not words:
            lines.append("")
        elif words in (PASTED, QUOTED_BLOCK) or _is_pasted(line):
            _mark(lines, last, is_closed=words == QUOTED_BLOCK or words.startswith(">"))
        elif lines and _continues(lines[-1], words, is_indented=is_indented):
            lines[-1] += " " * (words[0].isascii() or lines[-1][-1].isascii()) + words
        elif is_indented and not _is_typed_under(last, words):
            _mark(lines, last, is_closed=False)
        else:
            lines.append(indent * bool(is_indented or LIST_MARKER.match(words)) + words)
        last = lines[-1] or last
    return "\n".join(lines).strip()


def _is_pasted(line: str) -> bool:
    """A request may quote an error or end like code: what counts is which comes first."""
    text = NEVER_PASTED.sub("x", line)
    signs = [found for pattern in (LOG_LINE, CODE_LINE) if (found := pattern.search(text))]
    if not signs:
        return False
    first = min(signs, key=re.Match.start)
    before = masked(text)[: first.start() + 1].strip()
    if first.start() and lays_down_a_rule(before) and set(before[:12]).isdisjoint("=({"):
        return False
    is_semicolon = len(signs) == 1 and first[0][0] != ")" and first[0][1:].rstrip() == ";"
    return not (is_semicolon and (LIST_MARKER.match(before) or PLAIN_WORDS.fullmatch(before)))


def _as_a_code_span(fence: re.Match[str]) -> str:
    """Within a sentence it is a part of what is said. On a line of its own it is a block."""
    text, start, end = fence.string, fence.start(), fence.end()
    is_alone = text[start - 1 : start] in ("", "\n") and text[end : end + 1] in ("", "\n")
    return fence[0] if is_alone else f"`{fence[1]}`"


def _as_the_end_of_a_request(block: re.Match[str]) -> str:
    """As in "Remember that the build command is", with the command in a fence below."""
    line = block[1].rstrip()
    words, request = line.rstrip(":："), request_in(masked(line))
    is_open = request and request.end() < len(words) and AWAITS_MORE.search(words)
    return f"{words} `{block[2].strip()}`" if is_open else block[0]


def _tidy(line: str) -> str:
    return " ".join((line if HAS_UNSPACED.search(line) else line.translate(ASCII_MARKS)).split())


def _mark(lines: list[str], last: str, *, is_closed: bool) -> None:
    if is_closed and last.endswith(COLONS):
        lines.append(QUOTED_BLOCK)
    elif lines[-1:] != [PASTED] and not (is_closed and last == QUOTED_BLOCK):
        lines.append(PASTED)


def _continues(line: str, words: str, *, is_indented: bool) -> bool:
    """Whether `words` are the rest of a wrapped rule or item."""
    if not line or len(line) > LONGEST_WRAPPED or line.endswith(SENTENCE_MARKS):
        return False
    if LIST_MARKER.match(words) or not (is_indented or AWAITS_MORE.search(line)):
        return False
    return bool(LIST_MARKER.match(line.lstrip())) or lays_down_a_rule(line)


def _is_typed_under(last: str, words: str) -> bool:
    """An indented line is code, unless it is a request or goes on from one."""
    if last in (PASTED, QUOTED_BLOCK):
        return False
    if last.startswith(" ") or lays_down_a_rule(last):
        return True
    return not last.endswith(COLONS) and request_in(words) is not None


def _both_ends(lines: list[str]) -> list[str]:
    """Whole lines, so that no secret is cut into a shape that nothing recognises."""
    if sum(map(len, lines)) + len(lines) <= LONGEST_TURN:
        return lines
    ends: list[list[str]] = [[], []]
    for end, run in zip(ends, (lines, lines[::-1]), strict=True):
        room = LONGEST_TURN // 2
        for line in run:
            if (room := room - len(line) - 1) < 0:
                break
            end.append(line)
    return [*ends[0], PASTED, *ends[1][::-1]]
