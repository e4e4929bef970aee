"""Searching one roster: what a query has in common with each record."""

import sqlite3
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from claude_mem.entry import Record
from claude_mem.index.encoders.base import Vectors
from claude_mem.index.keywords import KeywordIndex
from claude_mem.index.selection import Selection
from claude_mem.index.terms import terms_of
from claude_mem.store.roster import Roster

if TYPE_CHECKING:
    from claude_mem.index.vectors import VectorIndex

CACHED_SELECTIONS = 32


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
        self, roster: Roster, lengths: Mapping[int, int], vectors: "VectorIndex | None"
    ) -> None:
        self.roster = roster
        self.vectors = vectors
        self._last_key = max(roster.records, default=0)
        self._selections: dict[Hashable, Selection] = {}
        self.live = Selection((record.key for record in roster.live), self._last_key)
        self.keywords = KeywordIndex(lengths, self.live)

    def select(self, name: Hashable, records: Callable[[], Iterable[Record]]) -> Selection:
        """`records` is called only the first time that `name` is asked for."""
        if name not in self._selections:
            if len(self._selections) >= CACHED_SELECTIONS:
                self._selections.clear()
            self._selections[name] = Selection((r.key for r in records()), self._last_key)
        return self._selections[name]

    @cached_property
    def live_mean(self) -> Vectors:
        assert self.vectors is not None
        return self.vectors.mean_without([k for k in self.roster.records if k not in self.live])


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

    @cached_property
    def usual_similarity(self) -> float:
        """The query's similarity to the average live entry."""
        return self._similarity(self.view.live_mean) or 0.0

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
            similarities = self._vectors.similarities(self._vectors.get(keys), self.query.vector)
        keywords = self._keywords.by_key[list(keys)].tolist()
        records = map(self.view.roster.records.__getitem__, keys)
        return list(map(Match, records, similarities, keywords))

    def match_unindexed(self, record: Record, vector: Vectors | None) -> Match:
        keywords = self._keywords.of_terms(terms_of(record.entry.indexed_text))
        return Match(record, self._similarity(vector), keywords)

    def _similarity(self, vector: Vectors | None) -> float | None:
        if self._vectors is None or self.query.vector is None or vector is None:
            return None
        return self._vectors.similarities(vector[None], self.query.vector)[0]
