"""Finds a secret again where a later text repeats it without its label."""

from collections.abc import Iterator

from claude_mem.privacy.spans import Span
from claude_mem.privacy.values import may_be_password

MOST_REMEMBERED = 200
LONGEST = 2_000
SHORTEST_PHRASE = 12


class Echoes:
    def __init__(self) -> None:
        self._kinds: dict[str, str] = {}

    def remember(self, value: str, kind: str) -> None:
        value = value.strip()[:LONGEST]
        if may_be_password(value) or len(value) >= SHORTEST_PHRASE:
            self._kinds.pop(value, None)
            self._kinds[value] = kind
            if len(self._kinds) > MOST_REMEMBERED:
                del self._kinds[next(iter(self._kinds))]

    def find(self, text: str) -> Iterator[Span]:
        for value, kind in self._kinds.items():
            end = 0
            while (start := text.find(value, end)) >= 0:
                yield Span(start, end := start + len(value), kind)
