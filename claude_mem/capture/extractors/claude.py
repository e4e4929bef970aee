"""Asks Claude what in some new turns is worth keeping, and believes only what it can quote."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from claude_mem.capture.candidate import Candidate, is_for_the_team, new_candidate
from claude_mem.capture.extractors import Extractor
from claude_mem.capture.extractors.rules.lexicon import REQUEST
from claude_mem.capture.sources.messages import Message
from claude_mem.core.entry import KINDS, Entry, Kind, Record
from claude_mem.core.protocols import Store
from claude_mem.core.terms import terms_of
from claude_mem.core.text import both_ends, estimate_tokens, folded, holds_any, printable, shorten
from claude_mem.core.wait import Wait
from claude_mem.index.index import Index
from claude_mem.llm.call import (
    CUES,
    FLAG,
    NUMBER,
    TEXT,
    BadAnswerError,
    array_of,
    object_of,
    one_of,
    tidy_labels,
)
from claude_mem.llm.client import Claude, well_formed
from claude_mem.privacy.redaction import redact

Share = Annotated[float, Meta(ge=0, le=1)]

LEAST_QUOTE_TOKENS = 3
MOST_MEMORIES = 20
KNOWN_SHOWN = 5
SEARCHED_CHARACTERS = 2_000
UNPROVEN_CONFIDENCE = 0.75
"""Too low to go live by itself."""
INSTRUCTIONS = f"""\
You keep the long-term memory of an assistant. You get `turns`, the newest part of a conversation,
and `known`, the memories most like it. List what the user would otherwise have to say again in a
later conversation. Most turns hold nothing of the kind, and then the list is empty.

Keep: rules and conventions, settled decisions, corrections that hold from now on, the user's
preferences, facts that cannot be read off the code, and work that the user leaves for later.
Leave out: questions, orders for the task at hand, experiments, suppositions, other people's
opinions, pasted material, whatever only the assistant claimed, and anything marked [removed].

For each item:
- content: one short declarative statement in the user's language, clear to someone who has not
  seen the conversation: the subject, what holds, and why if that was said. Put names in place of
  pronouns. Join what was said about one thing in several turns.
- type: constraint (must hold), preference, decision, fact, or task (unfinished work).
- asked: true only if the user asked for it to be kept, or gave a standing order.
- scope: project if the user's words name the project, repo or team; global for a preference of
  the user's that holds in every project and names no technology; else private.
- importance, 0 to 1: the harm of forgetting it. confidence, 0 to 1: that it is true and lasting.
- tags: up to five entities or topics.
- cues: {CUES}
- replaces: the ids in `known` that it makes untrue. Not those that it only repeats or adds to.
- quote: the words of one of the user's turns that it rests on, copied exactly."""
SCHEMA = object_of(
    quote=TEXT,
    content=TEXT,
    type=one_of(*KINDS),
    asked=FLAG,
    scope=one_of("project", "private", "global"),
    importance=NUMBER,
    confidence=NUMBER,
    tags=array_of(TEXT),
    cues=array_of(TEXT),
    replaces=array_of(TEXT),
)


class _Found(msgspec.Struct):
    """One item of Claude's answer."""

    content: Annotated[str, Meta(pattern=r"\w", max_length=1_000)]
    quote: str
    type: Kind
    scope: Literal["project", "private", "global"]
    importance: Share
    confidence: Share
    asked: bool = False
    tags: list[str] = []
    cues: list[str] = []
    replaces: list[str] = []


class ClaudeExtractor(Extractor):
    """Shows Claude the turns, with the entries that are most like them."""

    def __init__(self, claude: Claude, store: Store, index: Index) -> None:
        self._claude = claude
        self._store = store
        self._index = index

    def extract(self, turns: Sequence[Message]) -> list[Candidate]:
        snapshot = self._store.snapshot()
        words = "\n".join(turn.text for turn in turns if turn.role == "user")
        searched = both_ends(words, SEARCHED_CHARACTERS)
        nearest = self._index.neighbours(snapshot, searched, KNOWN_SHOWN, Wait.ALWAYS)
        known = [m.record for m in nearest if snapshot.status(m.record) in ("live", "pending")]
        return _ask(self._claude, turns, known[:KNOWN_SHOWN])


def _ask(claude: Claude, turns: Sequence[Message], known: Sequence[Record]) -> list[Candidate]:
    material = {
        "known": [{"id": r.id, "content": shorten(r.entry.content, 500)} for r in known],
        "turns": [
            {"role": turn.role, "text": turn.text} | ({"name": turn.name} if turn.name else {})
            for turn in turns
        ],
    }
    items = claude.ask(INSTRUCTIONS, material, SCHEMA)[:MOST_MEMORIES]
    usable = list(well_formed(items, _Found))
    if items and not usable:
        raise BadAnswerError("Claude was of no help: it ignored the schema")
    return list(_candidates(usable, turns, known))


def _candidates(
    items: Sequence[_Found], turns: Sequence[Message], known: Sequence[Record]
) -> Iterator[Candidate]:
    for found in items:
        turn = _turn_quoted(found.quote, turns)
        is_proven = turn is not None and _bears_out(turn, found.content)
        entry = Entry(
            redact(printable(found.content)).strip() or "[removed: private]",
            found.type,
            cues=tidy_labels(found.cues, 3),
            tags=tidy_labels(found.tags, 5),
            importance=round(found.importance, 2),
        )
        candidate = new_candidate(
            entry,
            quote=redact(printable(found.quote)),
            confidence=round(min(found.confidence, 1 if is_proven else UNPROVEN_CONFIDENCE), 2),
            is_asked=found.asked and is_proven,
            is_shared=found.scope == "project" and bool(turn and is_for_the_team(turn.text)),
            is_general=found.scope == "global" and found.type in ("preference", "constraint"),
        )
        named = (old for old in known if old.id in found.replaces)
        replaces = tuple(old.id for old in named if _share_a_word(old.entry.content, entry.content))
        yield msgspec.structs.replace(candidate, replaces=replaces).said_in(turn)


def _bears_out(turn: Message, content: str) -> bool:
    """A real quote about something else proves nothing. "Remember that" points at a neighbour."""
    return _share_a_word(turn.text, content) or bool(REQUEST.search(turn.text))


def _share_a_word(one: str, other: str) -> bool:
    return not set(terms_of(one)).isdisjoint(terms_of(other))


def _turn_quoted(quote: str, turns: Sequence[Message]) -> Message | None:
    """The assistant's words are no proof: it repeats the memories that it was given."""
    is_telling = estimate_tokens(folded(quote)) >= LEAST_QUOTE_TOKENS
    by_the_user = (turn for turn in reversed(turns) if turn.role == "user" and is_telling)
    return next((turn for turn in by_the_user if holds_any(turn.text, [quote])), None)
