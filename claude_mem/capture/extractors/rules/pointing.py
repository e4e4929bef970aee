"""Finds what a bare "remember that" points at, when that was said in the turn before."""

from collections.abc import Callable, Sequence

import msgspec

from claude_mem.capture.extractors.rules import lexicon
from claude_mem.capture.extractors.rules.clauses import (
    COLONS,
    EDGES,
    clauses_of,
    is_work,
    masked,
    split,
)
from claude_mem.capture.extractors.rules.extraction import candidates_of, stands_alone
from claude_mem.capture.extractors.rules.sentences import PASTES, standing_sentences
from claude_mem.capture.sources.messages import Message

LONGEST_STATEMENT = 400
LONGEST_REPLY = 600
"""A longer one has said something of its own, which "that" may mean as well."""


def with_referent(turn: Message, exchange_before: Callable[[], Sequence[Message]]) -> Message:
    """The cleaned turn, with the user's earlier statement as the one item under its request."""
    first, *rest = split(turn.text.partition("\n")[0][:LONGEST_STATEMENT])
    if not _is_bare_request(first) or "\n" in turn.text or not all(map(is_work, rest)):
        return turn
    said, *replies = exchange_before() or [turn]
    is_acknowledged = sum(len(one.text) for one in replies) <= LONGEST_REPLY
    if said is turn or said.name != turn.name or not (is_acknowledged and _only_states(said)):
        return turn
    request, statement = first.rstrip(f"{EDGES}?？"), " ".join(said.text.split())
    rest_of_turn = turn.text[len(first) :].strip()
    return msgspec.structs.replace(turn, text=f"{request}:\n- {statement}\n{rest_of_turn}".strip())


def _is_bare_request(sentence: str) -> bool:
    if not (ask := lexicon.REQUEST.search(bare := masked(sentence))) or bare.endswith(COLONS):
        return False
    if bare.endswith(("?", "？")) and not lexicon.IS_POLITE.search(ask[0]):
        return False
    around = f"{bare[: ask.start()]}, {bare[ask.end() :]}".rstrip("?？")
    return not (clauses_of(around) or lexicon.PRAISES.search(bare))


def _only_states(turn: Message) -> bool:
    """After a question or a task, "that" is Claude's answer, which is never the user's word."""
    if len(turn.text) > LONGEST_STATEMENT or any(mark in turn.text for mark in PASTES):
        return False
    own = [sentence.text for sentence in standing_sentences(turn.text)]
    is_all_own = " ".join(own).replace(" ", "") == "".join(turn.text.split())
    is_kept = any(one.is_asked for one in candidates_of(turn))
    return (
        bool(own)
        and is_all_own
        and stands_alone(own[0])
        and not (is_kept or any(map(is_work, own)))
    )
