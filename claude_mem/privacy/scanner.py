"""Tells cheaply where in a text a slow pattern could match, so that it is tried only there."""

import re
import string
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from claude_mem.core.scripts import simplified


class Span(NamedTuple):
    """A stretch of text that must go, and what kind of thing it holds."""

    start: int
    end: int
    kind: str


# Python's patterns take these for ASCII letters when they ignore case.
LOOK_ALIKES = {"\u0130": "i", "\u0131": "i", "\u017f": "s", "\u212a": "k"}
MOST_STARTS = 100_000
"""With more, a list of them would take much memory and save no time."""


def _table(kept: str, becomes: str) -> bytes:
    changes = dict(zip(kept.encode(), becomes.encode(), strict=True))
    return bytes(changes.get(code, ord(" ")) for code in range(256))


LETTERS = _table(string.ascii_letters, string.ascii_lowercase * 2)
DIGITS = _table(string.digits, "0" * 10)


class Keywords:
    """Words of which every match of a pattern has one, and how far into the match each may start.

    They are in lower case. A space stands for anything but a letter, or for an end of the text.
    """

    def __init__(self, *opening: str, later: Mapping[str, int] | None = None) -> None:
        words = dict.fromkeys(opening, 0) | dict(later or {})
        self.ascii = [(word, depth) for word, depth in words.items() if word.isascii()]
        self.other = [(word, depth) for word, depth in words.items() if not word.isascii()]


class Run:
    """An unbroken run of letters, digits and these marks."""

    def __init__(self, marks: str) -> None:
        kept = string.ascii_letters + string.digits + marks
        self.table = _table(kept, "x" * len(kept))


class Scanner:
    """A text with cheap tests for where in it a slow pattern could match."""

    def __init__(self, text: str) -> None:
        self.original = text
        self.text = text = simplified(text)
        """What the patterns read. A position means the same in both."""
        if not text.isascii():
            for character, letter in LOOK_ALIKES.items():
                text = text.replace(character, letter)
        self._lowered = "" if text.isascii() else text.lower()
        # One byte for one character, so that positions hold in the text.
        self._bytes = text.encode("ascii", "replace")
        self._letters = f" {self._bytes.translate(LETTERS).decode()} "
        self._runs: dict[Run, str] = {}
        self._starts: dict[Keywords, Sequence[int]] = {}

    def has_run(self, run: Run, length: int) -> bool:
        if run not in self._runs:
            self._runs[run] = self._bytes.translate(run.table).decode()
        return "x" * length in self._runs[run]

    def has_digits(self, count: int, between: bytes) -> bool:
        """So many in a row, with nothing else than those marks among them."""
        return "0" * count in self._bytes.translate(DIGITS, between).decode()

    def has(self, pattern: re.Pattern[str]) -> bool:
        """The pattern should open with a plain character. Only then is the search quick."""
        return bool(pattern.search(self.text))

    def starts(self, keywords: Keywords) -> Sequence[int]:
        if keywords not in self._starts:
            starts, letters = set[int](), self._letters
            for word, depth in keywords.ascii:
                if word in letters:
                    starts.update(
                        islice(_places(letters, word, depth, word[0] != " "), MOST_STARTS)
                    )
            for word, depth in keywords.other if self._lowered else ():
                starts.update(islice(_places(self._lowered, word, depth, 0), MOST_STARTS))
            is_listed = len(starts) < MOST_STARTS
            self._starts[keywords] = sorted(starts) if is_listed else range(len(self.text))
        return self._starts[keywords]

    def matches(
        self, pattern: re.Pattern[str], keywords: Keywords, *, overlapping: bool = False
    ) -> list[re.Match[str]]:
        """What `finditer` gives. An overlapping match may start two characters into the last."""
        matches, position = [], 0
        for start in self.starts(keywords):
            if start >= position and (found := pattern.match(self.text, start)):
                matches.append(found)
                position = start + 2 if overlapping else found.end()
        return matches

    def around(self, matches: list[re.Match[str]], reach: int) -> list[tuple[int, int]]:
        """The stretches within reach of them, in order, from a space to a space."""
        text, stretches = self.text, list[tuple[int, int]]()
        for found in sorted(matches, key=re.Match.start):
            last_start, last_end = stretches[-1] if stretches else (0, 0)
            if min(found.end() + reach + 1, len(text)) <= last_end:
                continue
            start = text.rfind(" ", last_end, max(0, found.start() - reach))
            end = text.find(" ", found.end() + reach + 1)
            if start < 0:
                start, stretches[-1:] = last_start, []
            stretches.append((start, len(text) if end < 0 else end))
        return stretches


def _places(text: str, word: str, depth: int, shift: int) -> Iterator[int]:
    """Each place once."""
    at, end = -1, 0
    while (at := text.find(word, at + 1)) >= 0:
        yield from range(max(end, at - shift - depth), end := at - shift + 1)
