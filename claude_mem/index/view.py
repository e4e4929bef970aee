"""Searching one roster: what a query has in common with each record."""

import sqlite3
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from claude_mem.entry import Record
from claude_mem.index.encoders.base import Vectors
from claude_mem.index.everyday import commonness
from claude_mem.index.keywords import KeywordIndex
from claude_mem.index.postings import Postings
from claude_mem.index.selection import Selection
from claude_mem.index.terms import terms_of, terms_of_entry
from claude_mem.store.roster import Roster

if TYPE_CHECKING:
    from claude_mem.index.vectors import VectorIndex

CACHED_SELECTIONS = 32
SAMPLE, LOTS = 256, 4_096


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    terms: list[str]
    vector: Vectors | None
    """None without a model."""


@dataclass(frozen=True, slots=True)
class Match:
    record: Record
    similarity: float | None
    keywords: float


class View:
    """Used only under the index's lock."""

    def __init__(
        self,
        roster: Roster,
        postings: Postings,
        lengths: Mapping[int, int],
        vectors: "VectorIndex | None",
    ) -> None:
        self.roster = roster
        self.vectors = vectors
        self._last_key = roster.records.last_key
        self._selections: dict[Hashable, Selection] = {}
        self.live = Selection(roster.records, self._last_key, without=roster.not_live)
        postings.follow(roster.records)
        self.keywords = KeywordIndex(postings, lengths, self.live)

    def select(self, name: Hashable, records: Callable[[], Iterable[Record]]) -> Selection:
        """`records` is called only the first time that `name` is asked for."""
        if name not in self._selections:
            if len(self._selections) >= CACHED_SELECTIONS:
                self._selections.clear()
            self._selections[name] = Selection((r.key for r in records()), self._last_key)
        return self._selections[name]

    @cached_property
    def live_sample(self) -> Vectors:
        """Drawn by the files' names, so that it does not depend on the order of indexing."""
        assert self.vectors is not None
        records, keys = self.roster.records, self.live.keys.tolist()
        if len(keys) > SAMPLE:
            keys, lots = [], records.grouped(_lot)
            for lot in sorted(lots):
                keys += [record.key for record in lots[lot] if record.key in self.live]
                if len(keys) >= SAMPLE:
                    break
        return self.vectors.get(keys)


def _lot(record: Record) -> int:
    return zlib.crc32(record.id.encode(errors="replace")) % LOTS


class Matcher:
    """One query against one view."""

    def __init__(self, view: View, db: sqlite3.Connection, query: Query) -> None:
        self.view = view
        self.query = query
        self._vectors = view.vectors if query.vector is not None else None
        self._keywords = view.keywords.score(db, query.terms)

    @property
    def has_meaning(self) -> bool:
        return self._vectors is not None

    def spread(self) -> float:
        """How unevenly the query is like the live entries, against one that is about none."""
        assert self._vectors is not None
        assert self.query.vector is not None
        space = self._vectors.space
        if not len(self.view.live):
            return 0.0
        return float(space.similarities(self.view.live_sample, self.query.vector).std()) - (
            space.usual_spread
        )

    def blandness(self, records: Iterable[Record]) -> float:
        assert self._vectors is not None
        keys = [record.key for record in records if record.scope != "session"]
        return self._vectors.space.blandness(self._vectors.get(keys)) if keys else 0.0

    def everyday_keywords(self, record: Record) -> float:
        """About how much of its keyword score comes from words that any prompt might have."""
        weights = self._keywords.term_weights
        matched = weights.keys() & terms_of_entry(record.entry)
        return sum(weights[term] * commonness(term) for term in matched)

    @property
    def full_keyword_score(self) -> float:
        """What an entry of usual length gets for holding every term of the query."""
        return sum(self._keywords.term_weights.values())

    def by_meaning(self, selection: Selection, limit: int) -> list[int]:
        if self._vectors is None or self.query.vector is None:
            return []
        return self._vectors.nearest(self.query.vector, selection, limit)

    def by_keywords(self, selection: Selection, limit: int) -> list[int]:
        return self._keywords.best(selection, limit)

    def match(self, keys: Sequence[int]) -> list[Match]:
        similarities: Sequence[float | None] = [None] * len(keys)
        if self._vectors is not None and self.query.vector is not None and keys:
            vectors = self._vectors.get(keys)
            similarities = self._vectors.space.similarities(vectors, self.query.vector).tolist()
        keywords = self._keywords.by_key[list(keys)].tolist()
        records = map(self.view.roster.records.__getitem__, keys)
        return list(map(Match, records, similarities, keywords))

    def match_unindexed(self, record: Record, vector: Vectors | None) -> Match:
        keywords = self._keywords.of_terms(terms_of(record.entry.indexed_text))
        return Match(record, self._similarity(vector), keywords)

    def _similarity(self, vector: Vectors | None) -> float | None:
        if self._vectors is None or self.query.vector is None or vector is None:
            return None
        return float(self._vectors.space.similarities(vector[None], self.query.vector)[0])
