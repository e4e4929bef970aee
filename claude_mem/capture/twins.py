"""Finds the entry that Claude has already saved, in its own words, for a request of the user's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from claude_mem.capture.candidate import Candidate
from claude_mem.capture.extractors.rules import lexicon
from claude_mem.capture.extractors.rules.clauses import clauses_of, split
from claude_mem.capture.extractors.rules.extraction import LONGEST_CHAT
from claude_mem.capture.sources.conversation import Conversation
from claude_mem.core.entry import Record, utc_now
from claude_mem.core.phrases import Phrases
from claude_mem.core.protocols import Store
from claude_mem.core.terms import terms_of
from claude_mem.core.wait import Wait
from claude_mem.index.index import Index
from claude_mem.write.compare import COMMON_TERMS, Relation, figures_in, relate
from claude_mem.write.plan import LONGEST_ANSWER
from claude_mem.write.request import is_claudes

NEIGHBOURS = 8
LEAST_SHARE = 0.6
"""Of the request's terms. With half of them, Claude may have saved only one of two things."""
JOINS = Phrases("and, but, plus, 和, 且, 以及, 还有, 但")


@dataclass
class _Exchange:
    """A turn of the user's, and what Claude did before the next."""

    text: str
    saved: set[str] = field(default_factory=set)
    is_last: bool = True
    ended_at: datetime | None = None


class Twins:
    """For one capture. The conversation is read again only if Claude has saved a like entry."""

    def __init__(self, store: Store, index: Index, conversation: Conversation) -> None:
        self._store = store
        self._index = index
        self._conversation = conversation

    def of(self, candidate: Candidate, wait: Wait) -> Record | None:
        """What the user wants for the team or for everywhere is not met by a private entry."""
        if not (candidate.is_asked and (turn := candidate.turn)):
            return None
        snapshot, asked = self._store.snapshot(may_lag=True), candidate.entry.content
        for near in self._index.neighbours(snapshot, asked, NEIGHBOURS, wait):
            saved, entry = near.record, near.record.entry
            is_in_place = candidate.scope in ("private", saved.scope)
            if not (is_claudes(entry) and is_in_place and snapshot.status(saved) == "live"):
                continue
            if (exchange := self._exchanges.get(turn.id)) and (
                least := _least_share(saved, exchange, turn.at, asked)
            ) is not None:
                others = [one for one in _sentences(exchange.text) if one not in candidate.quote]
                if _says_the_same(entry.content, asked, others, least):
                    return saved
        return None

    @cached_property
    def _exchanges(self) -> dict[str, _Exchange]:
        exchanges, current = {}, _Exchange("")
        for message in self._conversation.reread():
            current.saved.update(message.saved)
            if message.role == "user":
                current.is_last, current.ended_at = False, message.at
                exchanges[message.id] = current = _Exchange(message.text[:LONGEST_CHAT])
        return exchanges


def _least_share(
    saved: Record, exchange: _Exchange, asked_at: datetime | None, asked: str
) -> float | None:
    """Only its tool call proves that Claude saved it for this request.

    The time does not, so then one word that it lacks may be another subject.
    """
    if saved.id in exchange.saved:
        is_one_thing = len(clauses_of(asked)) == 1 and not JOINS.search(asked)
        return 0 if is_one_thing and len(_sentences(exchange.text)) == 1 else LEAST_SHARE
    if not (saved_at := saved.entry.created_at):
        return None
    if asked_at is None:
        return 1 if exchange.is_last and utc_now() - saved_at <= LONGEST_ANSWER else None
    end = min(filter(None, (asked_at + LONGEST_ANSWER, exchange.ended_at)))
    return 1 if asked_at.replace(microsecond=0) <= saved_at <= end else None


def _says_the_same(saved: str, asked: str, others: Sequence[str], least_share: float) -> bool:
    """`others` are the turn's other sentences, of which Claude may have saved one instead."""
    terms, own = set(terms_of(saved)), set(terms_of(asked)) - COMMON_TERMS
    shared = len(terms & own)
    if shared < least_share * len(own) or any(
        len(terms & set(terms_of(one))) > shared for one in others
    ):
        return False
    denies, deny = (bool(lexicon.FORBIDS.search(one)) for one in (asked, saved))
    is_changed = relate(saved, asked) is Relation.REPLACES or (
        denies and not deny and least_share > 0
    )
    return figures_in(asked) <= figures_in(saved) and not is_changed


def _sentences(text: str) -> list[str]:
    return [sentence for line in text.splitlines() if line.strip() for sentence in split(line)]
