"""Walks a user's message, and gives each sentence that is the user's own with its neighbours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise

from claude_mem.capture import prose
from claude_mem.capture.rules.clauses import Clause, clauses_of, masked
from claude_mem.capture.rules.languages import signs_for
from claude_mem.capture.rules.lines import LIST_MARKER, ends_in_midair
from claude_mem.capture.rules.lists import Outline, heading_of, under
from claude_mem.capture.rules.quoting import Quoting
from claude_mem.capture.rules.signs import Signs
from claude_mem.text import SENTENCE_END

IN_QUOTES = re.compile(r"(?<!\w)\"(?=\S)[^\"]*\"|“[^“”]*”|「[^「」]*」", re.ASCII)
ENDS_IN_QUOTES = re.compile(r"(?<=[.!?][\"”)])\s+(?=[A-Z])|(?<=[。！？][”」])(?![，,。的])")
PASTES = (prose.PASTED, prose.QUOTED_BLOCK)


@dataclass(frozen=True)
class Sentence:
    text: str
    previous: str = ""
    following: str = ""
    heading: str = ""
    """The request to remember that opens the list which it is in."""
    lead: str = ""
    """What the headings above it say of it."""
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


@dataclass(frozen=True)
class _Line:
    text: str
    depth: int
    """0 unless it is indented or has a list's mark."""

    @classmethod
    def of(cls, line: str) -> "_Line":
        text = line.lstrip()
        marker = LIST_MARKER.match(text)
        return cls(text[marker.end() :] if marker else text, len(line) - len(text) + bool(marker))


def sentences_in(text: str) -> Iterator[Sentence]:
    whole = IN_QUOTES.sub(lambda quote: quote[0].replace("\n", " "), text)
    walk, lines = _Walk(), [_Line.of(line) for line in whole.split("\n")]
    filled = [line for line in lines if line.text]
    ahead = iter([*filled[1:], _Line("", 0)])
    for line in lines:
        if line.text:
            yield from walk.through(line, next(ahead))
        else:
            walk.pass_blank_line()


class _Walk:
    def __init__(self) -> None:
        self._quoting, self._outline = Quoting(), Outline()
        self._previous = ""
        self._is_among_pastes = False

    def pass_blank_line(self) -> None:
        self._quoting.pass_blank_line()
        self._outline.pass_blank_line()
        self._is_among_pastes = False

    def through(self, line: _Line, ahead: _Line) -> Iterator[Sentence]:
        is_between_pastes = self._is_among_pastes and ahead.text == prose.PASTED
        self._is_among_pastes = line.text == prose.PASTED
        if line.text in PASTES:
            self._quoting.pass_paste(is_closed=line.text == prose.QUOTED_BLOCK)
            self._outline.pass_paste()
            self._previous = ""
        elif self._quoting.is_own or not is_between_pastes:
            yield from self._sentences(line, ahead)

    def _sentences(self, line: _Line, ahead: _Line) -> Iterator[Sentence]:
        texts = _split(line.text)
        is_cut_off = ahead.text in ("", *PASTES)
        heading = None if is_cut_off else heading_of(texts[-1], has_a_list=ahead.depth > line.depth)
        above = self._outline.above(line.depth, is_heading=heading is not None)
        request = " ".join(one.text for one in above) * any(one.is_request for one in above)
        is_void = any(one.is_void or (one.disapproves and not request) for one in above)
        lead = reduce(under, [h.lead for h in above if h.lead and (request or h.is_a_limit)], "")
        # Without marks, only the first line is surely what the heading announced.
        is_asked = bool(request and (line.depth or above[-1].text == self._previous))
        if is_asked and not heading:
            texts = [line.text]
        for at, (text, following) in enumerate(pairwise([*texts, ""])):
            is_last = at == len(texts) - 1
            own = text if is_asked else self._quoting.own_part(text)
            if not own:
                continue
            if heading and is_last:
                self._outline.open(heading)
            elif not (is_void or (is_last and is_cut_off and ends_in_midair(own, ahead.text))):
                is_item = bool(line.depth)
                yield Sentence(own, self._previous, following, request * is_asked, lead, is_item)
            self._previous = own


def _split(line: str) -> list[str]:
    """A quotation stays whole, so that no sentence in it passes for the user's."""
    bare = masked(line)
    ends = {found.end() for found in SENTENCE_END.finditer(bare)}
    ends |= {one.end() for one in ENDS_IN_QUOTES.finditer(line) if bare[one.start() - 1] != "x"}
    parts = (line[start:end].strip() for start, end in pairwise([0, *sorted(ends), len(line)]))
    return [part for part in parts if part] or [line]
