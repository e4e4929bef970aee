"""Splits a conversation into jobs where its subject changes, and finds how a job ended."""

from collections.abc import Iterable, Iterator, Sequence, Set
from datetime import timedelta
from typing import NamedTuple

from claude_mem.core.conversation import Line, Turn
from claude_mem.episodes import signs
from claude_mem.episodes.words import (
    is_like,
    likeness,
    packed_for_matching,
    subject_size,
    substance,
    unpack,
)

LOOKED_BACK = 3
LEAST_LIKENESS = 0.085
"""Of an exchange to the last few, for it to be on their subject."""
FOR_A_REPLY, FOR_A_LONG_REQUEST = 0.7, 1.5
"""A reply need not repeat what it answers, and long texts share more words by chance."""
LEAST_SUBJECT, LONG_SUBJECT = 2, 8
LONGEST_ASIDE = 2
LONG_PAUSE = timedelta(hours=3)
MOST_TURNS = 200
"""Past it, the next request begins a new job whatever it is about."""
OUTCOME_SHARE = 0.5
CONCLUSION_WEIGHT = 1.6


class TurnTerms(NamedTuple):
    """A stored turn with its search terms."""

    line: Line
    terms: bytes

    @classmethod
    def of(cls, line: Line) -> "TurnTerms":
        return cls(line, packed_for_matching(" ".join((line.turn.text, *line.turn.edited))))


class Exchange(NamedTuple):
    """A user's turn, with its answers."""

    turns: list[TurnTerms]
    terms: set[int]


def split(lines: Iterable[Line], eagerness: float = 1) -> Iterator[list[TurnTerms]]:
    """Only the last two jobs can still change while the conversation grows.

    More `eagerness` also splits at a request that is long, and only a little like what it follows.
    """
    before: list[Exchange] = []
    job: list[Exchange] = []
    for exchange in _exchanges(lines):
        if _goes_back_to(before, job, exchange):
            before, job = [], before + job
        elif job and _changes_subject(job, exchange, eagerness):
            yield from filter(None, [_joined(before)])
            before, job = job, []
        job.append(exchange)
    yield from filter(None, map(_joined, (before, job)))


def outcome_of(turns: Sequence[Turn], terms: Sequence[Set[int]], subject: Set[int]) -> int:
    """The last answer that says much on `subject`. Chores often follow it."""
    answers = [at for at, turn in enumerate(turns) if turn.role == "assistant"]
    worth = {at: substance(terms[at] & subject) ** 0.5 for at in answers}
    least = OUTCOME_SHARE * max(worth.values(), default=0)
    for at in reversed(answers):
        is_near = worth[at] * CONCLUSION_WEIGHT >= least
        if worth[at] >= least or (is_near and signs.CONCLUDES.search(turns[at].text)):
            return at
    return len(turns) - 1


def _exchanges(lines: Iterable[Line]) -> Iterator[Exchange]:
    def finished() -> Exchange:
        return Exchange(turns, unpack(b"".join(said.terms for said in turns)))

    turns: list[TurnTerms] = []
    for line in (line for line in lines if line.turn.text):
        if turns and (line.turn.role == "user" or len(turns) >= MOST_TURNS):
            yield finished()
            turns = []
        turns.append(TurnTerms.of(line))
    if turns:
        yield finished()


def _changes_subject(job: Sequence[Exchange], exchange: Exchange, eagerness: float) -> bool:
    last, request = job[-1].turns[-1].line.turn, exchange.turns[0].line.turn
    if (size := sum(len(one.turns) for one in job)) >= 2 * MOST_TURNS:
        return True
    if signs.ANSWERS.match(request.text):
        return False
    subject = _subject_of(exchange)
    pause = 2 if request.at - last.at > LONG_PAUSE or size >= MOST_TURNS else 1
    # A few words with no subject of their own belong to what they answer.
    if subject * pause < LEAST_SUBJECT * eagerness:
        return False
    needed = LEAST_LIKENESS * eagerness * pause
    needed *= FOR_A_LONG_REQUEST if subject > LONG_SUBJECT else 1
    if size >= MOST_TURNS:
        return True
    if is_like(exchange.terms, recent := _recent(job), needed):
        return False
    is_reply = signs.awaits_a_reply(last.text) or any(
        sign.search(request.text[:200]) for sign in (signs.OBJECTS, signs.REPORTS)
    )
    return not (is_reply and is_like(exchange.terms, recent, FOR_A_REPLY * needed))


def _subject_of(exchange: Exchange) -> float:
    return subject_size(unpack(exchange.turns[0].terms))


def _goes_back_to(before: Sequence[Exchange], job: Sequence[Exchange], exchange: Exchange) -> bool:
    """After a side question, the user may yet overrule what was proposed before it."""
    if not before or len(job) > LONGEST_ASIDE or len(before) > MOST_TURNS:
        return False
    if _subject_of(job[0]) > LONG_SUBJECT:
        return False
    request = exchange.turns[0].line.turn.text
    if not (signs.ANSWERS.match(request) or signs.OBJECTS.search(request[:200])):
        return False
    needed = max(LEAST_LIKENESS, likeness(exchange.terms, _recent(job))) / 2
    return is_like(exchange.terms, _recent(before), needed)


def _recent(job: Sequence[Exchange]) -> set[int]:
    return set().union(*(one.terms for one in job[-LOOKED_BACK:]))


def _joined(job: Sequence[Exchange]) -> list[TurnTerms]:
    return [said for exchange in job for said in exchange.turns]
