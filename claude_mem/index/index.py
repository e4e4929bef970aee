"""Searches a snapshot: what a query has in common with each of its entries."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from claude_mem.core.entry import Record
from claude_mem.core.protocols import Store
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import identifiers_in, terms_of, terms_of_entry
from claude_mem.core.text import both_ends
from claude_mem.core.wait import Wait
from claude_mem.embedding.calibration import cosines_of
from claude_mem.embedding.encoder import Vectors
from claude_mem.embedding.everyday import commonness
from claude_mem.index.keywords import KeywordIndex, KeywordScores, Postings, Selection
from claude_mem.index.vectors import VectorIndex, VectorSync

QUERY_CHARACTERS = 2_000
CACHED_SELECTIONS = 32


@dataclass(frozen=True, slots=True)
class Query:
    """A text as its terms and its vector."""

    text: str
    terms: list[str]
    vector: Vectors | None
    """None without a model."""
    identifiers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The terms that are to match whole, each with its parts."""

    @classmethod
    def of(cls, text: str, vector: Vectors | None = None) -> "Query":
        return cls(text, list(dict.fromkeys(terms_of(text))), vector)


class Match(Struct, frozen=True):
    """What one record has in common with a query."""

    record: Record
    similarity: float | None
    keywords: float


class View:
    """One snapshot, with what all searches of it share."""

    def __init__(self, snapshot: Snapshot, postings: Postings) -> None:
        self.snapshot = snapshot
        self._last_key = snapshot.records.last_key
        self._selections: dict[Hashable, Selection] = {}
        self.live = Selection(snapshot.records, self._last_key, without=snapshot.not_live)
        postings.follow(snapshot.records)
        self._tie_breakers = postings.tie_breakers
        self.keywords = KeywordIndex(postings, snapshot, self.live)

    def select(self, name: Hashable, records: Callable[[], Iterable[Record]]) -> Selection:
        """`records` is called only the first time that `name` is asked for."""
        if (selection := self._selections.get(name)) is None:
            if len(self._selections) >= CACHED_SELECTIONS:
                self._selections = {}
            keys = (record.key for record in records())
            selection = self._selections[name] = Selection(keys, self._last_key)
        return selection

    def best(self, keys: NDArray[np.int64], scores: NDArray[np.floating], limit: int) -> list[int]:
        if len(keys) <= limit:
            return list(keys.tolist())
        order = np.argpartition(-scores, limit)
        best, cut = order[:limit], scores[order[limit]]
        if cut not in scores[best]:
            return list(keys[best].tolist())
        above, tied = keys[best[scores[best] > cut]], keys[scores == cut]
        room = limit - len(above)
        drawn = tied[np.argpartition(self._tie_breakers[tied], room)[:room]]
        return [*above.tolist(), *drawn.tolist()]


class Matcher:
    """One query's scores against one snapshot. It holds no lock, and reads nothing more."""

    def __init__(
        self, view: View, query: Query, keywords: KeywordScores, vectors: VectorIndex | None
    ) -> None:
        self.view = view
        self.query = query
        self.vectors = vectors
        self._keywords = keywords
        self._similarities: Vectors | None = None
        if vectors is not None and query.vector is not None:
            self._similarities = vectors.similarities(query.vector)

    @property
    def has_meaning(self) -> bool:
        return self._similarities is not None

    @property
    def keyword_scores(self) -> NDArray[np.float64]:
        """By key."""
        return self._keywords.by_key

    @property
    def full_keyword_score(self) -> float:
        """What an entry of usual length gets for holding every term of the query."""
        return sum(self._keywords.term_weights.values())

    def spread(self) -> float:
        """How unevenly the query is like the live entries, against one that is about none."""
        if self._similarities is None or self.vectors is None or not self.view.live:
            return 0.0
        spread = float(self._similarities[self.view.live.keys].std())
        return spread - self.vectors.calibration.usual_spread

    def blandness(self, records: Iterable[Record]) -> float:
        keys, vectors = [r.key for r in records if r.scope != "session"], self.vectors
        return vectors.calibration.blandness(vectors.get(keys)) if keys and vectors else 0.0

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
        if self.vectors is None or self.query.vector is None or vector is None:
            return Match(record, None, keywords)
        cosine = cosines_of(vector[None], self.query.vector[None])
        return Match(record, self.vectors.calibration.scaled(cosine).item(), keywords)


class Index:
    """Keeps the postings and the vectors from one snapshot to the next."""

    def __init__(self, store: Store, vectors: VectorSync) -> None:
        self.vectors = vectors
        self._store = store
        self._postings = Postings(store, None)
        self._view: View | None = None
        self._lock = threading.Lock()

    def query(self, snapshot: Snapshot, text: str, wait: Wait) -> Query:
        text = both_ends(text.strip(), QUERY_CHARACTERS)
        query = Query.of(text, self.vectors.embed(snapshot, text, "query", wait))
        return replace(query, identifiers=identifiers_in(text))

    def match(self, snapshot: Snapshot, query: Query) -> Matcher:
        """Against this snapshot, or a later one that another thread has brought."""
        with self._lock:
            view = self._view_of(snapshot)
            keywords = view.keywords.score(query.terms, query.identifiers)
        vectors = None if query.vector is None else self.vectors.catch_up(view.snapshot)
        return Matcher(view, query, keywords, vectors)

    def match_selectively(self, snapshot: Snapshot, text: str) -> Matcher:
        """By keywords alone, and only by those that set entries apart."""
        with self._lock:
            terms = self._view_of(snapshot).keywords.selective(Query.of(text).terms)
        return self.match(snapshot, Query(text, terms, None))

    def neighbours(
        self, snapshot: Snapshot, text: str, limit: int, wait: Wait | None = None
    ) -> list[Match]:
        """The entries that hold, wait or were rejected and are like a statement, closest first.

        Given how long to `wait`, also by meaning, if that needs no download.
        """
        vector = None
        if wait and self.vectors.encoders.is_at_hand:
            vector = self.vectors.embed(snapshot, text, "document", wait)
        matcher = self.match(snapshot, Query.of(text, vector))
        view, now = matcher.view, matcher.view.snapshot.now
        not_live = view.snapshot.not_live.values()
        others = view.select(
            "not live", lambda: (r for r in not_live if r.is_pending(now) or r.is_rejected)
        )
        keys = [
            key
            for selection in (view.live, others)
            for route in (matcher.by_keywords, matcher.by_meaning)
            for key in route(selection, limit)
        ]
        return sorted(matcher.match(list(dict.fromkeys(keys))), key=_closest_first)

    def warm_up(self, snapshot: Snapshot, until: threading.Event) -> None:
        """Do in the background all that the next prompt would have to."""
        self.vectors.catch_up(snapshot, until)
        if not until.is_set():
            with self._lock:
                view = self._view_of(snapshot)
                self._postings.read_ahead(view.snapshot)

    def _view_of(self, snapshot: Snapshot) -> View:
        """Postings only move forwards."""
        if self._view is None or self._view.snapshot.serial < snapshot.serial:
            if self._postings.epoch is not snapshot.records.epoch:
                self._postings = Postings(self._store, snapshot.records.epoch)
            self._view = View(snapshot, self._postings)
        return self._view


def _closest_first(match: Match) -> tuple[float, str, str]:
    return -(match.similarity or 0) - match.keywords, match.record.id, match.record.location
