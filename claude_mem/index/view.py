"""Searching one snapshot: what a query has in common with each record."""

import sqlite3
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from claude_mem.backends.files.catalog_cache import CatalogCache
from claude_mem.core.entry import Record
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of, terms_of_entry
from claude_mem.embedding.calibration import cosines_of
from claude_mem.embedding.encoder import Vectors
from claude_mem.embedding.everyday import commonness
from claude_mem.index.keywords import KeywordIndex
from claude_mem.index.postings import Postings
from claude_mem.index.selection import Selection

if TYPE_CHECKING:
    from claude_mem.index.vectors import VectorIndex

CACHED_SELECTIONS = 32


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    terms: list[str]
    vector: Vectors | None
    """None without a model."""


class Match(Struct, frozen=True):
    record: Record
    similarity: float | None
    keywords: float


class View:
    """Used only under the index's lock."""

    def __init__(
        self,
        snapshot: Snapshot,
        postings: Postings,
        mirror: CatalogCache,
        vectors: "VectorIndex | None",
    ) -> None:
        self.snapshot = snapshot
        self.vectors = vectors
        self._last_key = snapshot.records.last_key
        self._selections: dict[Hashable, Selection] = {}
        self.live = Selection(snapshot.records, self._last_key, without=snapshot.not_live)
        self._checksums = mirror.checksums
        postings.follow()
        self.keywords = KeywordIndex(postings, mirror.lengths, self.live)

    def select(self, name: Hashable, records: Callable[[], Iterable[Record]]) -> Selection:
        """`records` is called only the first time that `name` is asked for."""
        if name not in self._selections:
            if len(self._selections) >= CACHED_SELECTIONS:
                self._selections.clear()
            self._selections[name] = Selection((r.key for r in records()), self._last_key)
        return self._selections[name]

    def best(self, keys: NDArray[np.int64], scores: NDArray[np.floating], limit: int) -> list[int]:
        if len(keys) <= limit:
            return list(keys.tolist())
        order = np.argpartition(-scores, limit)
        best, cut = order[:limit], scores[order[limit]]
        if cut not in scores[best]:
            return list(keys[best].tolist())
        # Keys tell in what order files were met, which must not decide between equals.
        above, tied = keys[best[scores[best] > cut]], keys[scores == cut]
        room = limit - len(above)
        drawn = tied[np.argpartition(self._checksums[tied], room)[:room]]
        return [*above.tolist(), *drawn.tolist()]


class Matcher:
    """One query against one view."""

    def __init__(self, view: View, db: sqlite3.Connection, query: Query) -> None:
        self.view = view
        self.query = query
        self._keywords = view.keywords.score(db, query.terms)
        self._similarities: Vectors | None = None
        if view.vectors is not None and query.vector is not None:
            last_key = view.snapshot.records.last_key
            self._similarities = view.vectors.similarities(query.vector, last_key)

    @property
    def has_meaning(self) -> bool:
        return self._similarities is not None

    @property
    def full_keyword_score(self) -> float:
        """What an entry of usual length gets for holding every term of the query."""
        return sum(self._keywords.term_weights.values())

    def spread(self) -> float:
        """How unevenly the query is like the live entries, against one that is about none."""
        if self._similarities is None or self.view.vectors is None or not self.view.live:
            return 0.0
        spread = float(self._similarities[self.view.live.keys].std())
        return spread - self.view.vectors.space.usual_spread

    def blandness(self, records: Iterable[Record]) -> float:
        keys, vectors = [r.key for r in records if r.scope != "session"], self.view.vectors
        return vectors.space.blandness(vectors.get(keys)) if keys and vectors else 0.0

    def everyday_keywords(self, record: Record) -> float:
        """About how much of its keyword score comes from words that any prompt might have."""
        weights = self._keywords.term_weights
        matched = weights.keys() & terms_of_entry(record.entry)
        return sum(weights[term] * commonness(term) for term in sorted(matched))

    def by_meaning(self, selection: Selection, limit: int) -> list[int]:
        if self._similarities is None:
            return []
        return self.view.best(selection.keys, self._similarities[selection.keys], limit)

    def by_keywords(self, selection: Selection, limit: int) -> list[int]:
        scores = self._keywords.by_key[selection.keys]
        return self.view.best(selection.keys[scores > 0], scores[scores > 0], limit)

    def by_both(self, selection: Selection, limit: int, keyword_weight: float) -> list[int]:
        if self._similarities is None:
            return self.by_keywords(selection, limit)
        keys = selection.keys
        scores = self._similarities[keys] + keyword_weight * self._keywords.by_key[keys]
        return self.view.best(keys, scores, limit)

    def match(self, keys: list[int]) -> list[Match]:
        similarities: Sequence[float | None] = [None] * len(keys)
        if self._similarities is not None:
            similarities = self._similarities[keys].tolist()
        records = map(self.view.snapshot.records.__getitem__, keys)
        return list(map(Match, records, similarities, self._keywords.by_key[keys].tolist()))

    def match_unindexed(self, record: Record, vector: Vectors | None) -> Match:
        keywords = self._keywords.of_terms(terms_of(record.entry.indexed_text))
        if self.view.vectors is None or self.query.vector is None or vector is None:
            return Match(record, None, keywords)
        cosine = cosines_of(vector[None], self.query.vector[None])
        return Match(record, self.view.vectors.space.scaled(cosine).item(), keywords)
