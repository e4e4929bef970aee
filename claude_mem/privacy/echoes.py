"""Finds a secret again where a later text repeats it without its label."""

import re
from collections.abc import Iterator

from claude_mem.privacy.spans import Span
from claude_mem.privacy.values import looks_like_password
from claude_mem.privacy.words import describes

MOST_REMEMBERED = 200
LONGEST = 2_000
SHORTEST = 4
ORDINARY = re.compile(r"[A-Za-z][a-z]*(?:[-_][a-z]+)*|[A-Z]+|\d{1,5}|[\W_]+|[ -~]{1,5}")
MARKS = "`\"'*“”‘’「」"


class Echoes:
    def __init__(self) -> None:
        self._kinds: dict[str, str] = {}

    def remember(self, value: str, kind: str, kept: str) -> None:
        """`kept` is the rest of its text, lowered. A word that is there too is only a name."""
        for whole in value.splitlines():
            line = whole.strip()[:LONGEST]
            if len(line) >= SHORTEST and not describes(line) and not _is_name(line, kept):
                self._kinds.pop(line, None)
                self._kinds[line] = kind
                if len(self._kinds) > MOST_REMEMBERED:
                    del self._kinds[next(iter(self._kinds))]

    def find(self, text: str) -> Iterator[Span]:
        for value, kind in self._kinds.items():
            end = 0
            while (start := text.find(value, end)) >= 0:
                end = start + len(value)
                if _is_echo(value, text[start - 1 : start] or " ", text[end : end + 1] or " "):
                    yield Span(start, end, kind)


def _is_name(value: str, kept: str) -> bool:
    return bool(ORDINARY.fullmatch(value)) and value.lower() in kept


def _is_echo(value: str, before: str, after: str) -> bool:
    """An ordinary word may have been a false hit, so it goes only where it is quoted."""
    if ORDINARY.fullmatch(value):
        return before in MARKS and after in MARKS
    is_inside_word = any(edge.isascii() and edge.isalnum() for edge in (before, after))
    return not (is_inside_word and value.isascii()) or looks_like_password(value)
