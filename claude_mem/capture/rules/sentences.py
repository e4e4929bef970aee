"""Walks a user's message, and gives each sentence that is the user's own with its neighbours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from claude_mem.capture import prose
from claude_mem.capture.rules.chinese import CHINESE
from claude_mem.capture.rules.clauses import Clause, clauses_of, masked
from claude_mem.capture.rules.english import ENGLISH
from claude_mem.capture.rules.signs import Signs
from claude_mem.text import HAS_UNSPACED, sentences_of

LIST_MARKER = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+|\d{1,2}、")


@dataclass(frozen=True)
class Sentence:
    text: str
    previous: str = ""
    following: str = ""
    heading: str = ""
    """The request to remember that opens the list which it is in."""
    is_item: bool = False

    @cached_property
    def signs(self) -> Signs:
        return signs_for(self.text)

    @cached_property
    def bare(self) -> str:
        return masked(self.text)

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.text, self.signs)


def sentences_in(text: str) -> Iterator[Sentence]:
    """All that follows "the docs say:" is someone else's."""
    heading, previous, is_quoting = "", "", False
    for line in filter(None, text.split("\n")):
        marker = LIST_MARKER.match(line)
        line = line[marker.end() :] if marker else line
        if line == prose.PASTED:
            heading = previous = ""
        elif heading and (marker or heading == previous):
            yield Sentence(line, heading=heading)
            previous = line
        elif _opens_a_list(line):
            heading = previous = line
        elif not is_quoting:
            heading, texts = "", sentences_of(line)
            for own, following in zip(texts, [*texts[1:], ""], strict=False):
                sentence = Sentence(own, previous, following, is_item=bool(marker))
                if is_quoting := _starts_quoting(sentence):
                    break
                yield sentence
                previous = own


def signs_for(text: str) -> Signs:
    return CHINESE if len(HAS_UNSPACED.findall(masked(text))) > 1 else ENGLISH


def _starts_quoting(sentence: Sentence) -> bool:
    source = prose.NAMES_A_SOURCE.search(sentence.bare)
    ask = source and sentence.signs.asks.search(sentence.bare)
    return source is not None and not (ask and ask.start() < source.end())


def _opens_a_list(line: str) -> bool:
    if not line.endswith((":", "：")):
        return False
    signs, bare = signs_for(line), masked(line)
    found = signs.asks.search(bare) or signs.from_now_on.search(bare)
    return found is not None and len(bare) - found.end() < 25
