"""What identifies a command's error, apart from where and when it happened."""

import re

from claude_mem.core.patterns import regex
from claude_mem.core.terms import terms_of
from claude_mem.core.text import digest_of
from claude_mem.episodes.words import substance, term_set
from claude_mem.privacy.redaction import redact

MOST_LINES = 4
LONGEST_LINE = 400
LEAST_SUBSTANCE = 1.5

COMPLAINT = regex(
    r"error|exception|fatal|panic|fail\w*|err!|cannot|can't|could ?n[o']t|unable|denied|refused"
    r"|not found|no such|invalid|undefined|missing|timed out|\bexit code\b"
    r"|错误|失败|异常|无法|找不到",
    re.IGNORECASE,
)
ANY_FAILURE = regex(
    rf"\w*(?:{COMPLAINT.pattern})\w*|\b(?:passed|skipped|warnings?|command|file|directory|status"
    r"|found|assert|\d+)\b",
    re.IGNORECASE,
)
"""Words that do not tell one failure from another."""
CIRCUMSTANCE = regex(
    r"(?<![\w.@~-])(?:[A-Z]:)?[\w.@~-]*(?:[/\\][\w.@-]+)*[/\\]|(?<=\.\w\w):\d+(?::\d+)?"
    r"|(?<=\.\w{3}):\d+(?::\d+)?|\b(?:line|pid) \d+|\b\d{4}-\d\d-\d\d\w*|\b\d\d:\d\d:[\d.,]+Z?"
    r"|\b[\d.]+ ?(?:ms|s|sec|seconds)\b|\b(?:0x)?(?=[a-f]*\d)[\da-f]{5,}\b"
)
"""Folders, line numbers, times and addresses, which differ from run to run."""


def error_lines(output: str) -> list[str]:
    """The first complaint and the last few, where they name something."""
    lines = [line[:LONGEST_LINE] for line in output.splitlines() if line.strip()]
    complaints = [line for line in lines if COMPLAINT.search(line)]
    tried = complaints[:MOST_LINES] + complaints[MOST_LINES:][-2 * MOST_LINES :]
    telling = _telling(tried) or _telling(lines[-1:] if len(tried) < 2 else [])
    return telling[:1] + telling[1:][1 - MOST_LINES :]


def error_digests(output: str) -> list[str]:
    """Output is never kept. A digest is enough to know the same error again."""
    return [digest_of(" ".join(terms_of(redact(line))), 12) for line in error_lines(output)]


def subject_of(line: str) -> set[int]:
    return term_set(ANY_FAILURE.sub(" ", line))


def _telling(lines: list[str]) -> list[str]:
    plain = dict.fromkeys(CIRCUMSTANCE.sub("", line).strip() for line in lines)
    return [line for line in plain if substance(subject_of(line)) >= LEAST_SUBSTANCE]
