"""Tells the user's own words from a quotation, a paste, or a draft that is for somebody else."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from claude_mem.capture.extractors.rules import lexicon
from claude_mem.capture.extractors.rules import quoting_words as words
from claude_mem.capture.extractors.rules.clauses import (
    clauses_of,
    is_work,
    lays_down_a_rule,
    masked,
    request_in,
    split,
)

LONGEST_LINE = 300
"""That leads in to a paste, or asks about one."""


class _Stretch(Enum):
    """Whose words a part of a message holds."""

    OWN = auto()
    AFTER_A_QUOTE = auto()
    """It may be more of what was quoted, so only a request counts."""
    OUTPUT = auto()
    """A program's, up to the end of the paragraph."""
    TEXT = auto()
    """A document's. It may have any length and say anything, so nothing ends it."""


class Quoting:
    """Follows a message piece by piece, to tell the user's words from those that they quote."""

    def __init__(self) -> None:
        self._stretch = _Stretch.OWN
        self._has_begun = False
        self._is_an_account = False

    @property
    def is_own(self) -> bool:
        return self._stretch is _Stretch.OWN

    def pass_paste(self, *, is_closed: bool) -> None:
        """A paste right after the colon is what was announced, if it shows where it ends."""
        if not (self.is_own or self._has_begun) and (is_closed or self._stretch is _Stretch.OUTPUT):
            self._stretch = _Stretch.AFTER_A_QUOTE
        self._has_begun = True

    def pass_lead_in(self) -> None:
        self._enter("", is_a_fault=False)

    def pass_blank_line(self) -> None:
        if self._stretch is _Stretch.OUTPUT and self._has_begun:
            self._stretch = _Stretch.AFTER_A_QUOTE

    def own_part(self, sentence: str) -> str:
        bare = masked(sentence)
        if self._stretch in (_Stretch.TEXT, _Stretch.OUTPUT):
            if not self._has_begun and _is_all_quoted(bare):
                self._stretch = _Stretch.AFTER_A_QUOTE
            self._has_begun = True
            return ""
        account = words.DESCRIBES_A_FAULT.search(bare)
        text = None if account else words.NAMES_A_TEXT.search(bare)
        fault = account or words.NAMES_A_FAULT.search(bare)
        source = text or fault or words.ANNOUNCES.search(bare)
        request = request_in(bare)
        if not (source and source.end() < len(bare)) and _hands_over(bare, request):
            self.pass_lead_in()
            return ""
        is_ruled_first = source and (
            (request and request.start() < source.end() - 1) or lexicon.ORDER.match(bare)
        )
        if source and not is_ruled_first:
            rest = bare[source.end() :].strip()
            self._enter(rest, is_a_fault=bool(fault and not text))
            self._is_an_account = bool(account)
            is_added = request and _is_added(request)
            is_resumed = self._stretch is _Stretch.AFTER_A_QUOTE
            return sentence[request.start() :] if request and is_added and is_resumed else ""
        if words.ASKS_FOR_WRITING.search(bare):
            return sentence[request.start() :] if request and _is_added(request) else ""
        if request or (self._is_an_account and lexicon.ORDER.match(bare)):
            self._stretch = _Stretch.OWN
        return sentence if self.is_own else ""

    def _enter(self, rest: str, *, is_a_fault: bool) -> None:
        self._has_begun = bool(rest)
        if _is_all_quoted(rest) or (is_a_fault and rest):
            self._stretch = _Stretch.AFTER_A_QUOTE
        else:
            self._stretch = _Stretch.OUTPUT if is_a_fault else _Stretch.TEXT


def _hands_over(bare: str, request: re.Match[str] | None) -> bool:
    """What follows is a role, a draft, or somebody else's message."""
    if words.PLAYS_A_ROLE.search(bare):
        return not lexicon.REQUEST.match(bare)
    return bool(words.HANDS_OVER.search(bare)) and not (request or lexicon.ORDER.match(bare))


def leads_in(line: str, *, is_asked_about: bool) -> bool:
    """Whether the lines below it may be a paste, which often has no colon before it.

    A paste also shows by its place: between an opening and a question about it.
    """
    last = masked(split(line)[-1])
    if len(line) > LONGEST_LINE or not clauses_of(last) or lays_down_a_rule(line):
        return False
    names_a_source = bool(words.NAMES_A_SOURCE.search(last))
    if is_work(last):
        return names_a_source and bool(words.POINTS_BELOW.search(last))
    return (is_asked_about or names_a_source) and not words.IS_TO_CLAUDE.search(last)


def is_a_plain_question(line: str) -> bool:
    clauses = clauses_of(line) if line.endswith(("?", "？", "吗")) else []
    return bool(clauses) and not any(lexicon.TASK.search(clause.core) for clause in clauses)


def hands_over_the_above(lines: Sequence[str]) -> bool:
    """The last line says that those before it were a draft, or somebody else's message."""
    sentences = split(masked(lines[-1][-LONGEST_LINE:])) if len(lines) > 1 else []
    return any(
        words.ASKS_HOW_TO_ANSWER.search(one)
        or (words.POINTS_ABOVE.match(one) and words.HANDS_OVER.search(one) and ":" not in one)
        for one in sentences
    )


def _is_added(request: re.Match[str]) -> bool:
    """As in "..., and remember that", which an error's own text would hardly say."""
    joint = request.string[max(0, request.start() - 6) : request.start() + 5]
    return bool(words.ADDS_A_REQUEST.search(joint))


def _is_all_quoted(bare: str) -> bool:
    text = bare.rstrip(".。")
    return text.startswith(tuple("\"“「`'")) and set(text[1:-1]) == {"x"}
