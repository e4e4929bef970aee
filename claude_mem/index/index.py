"""Searches a snapshot: what a query has in common with each of its entries."""

import threading
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from claude_mem.core.entry import Entry, Record
from claude_mem.core.protocols import Store
from claude_mem.core.scripts import is_chinese
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import identifiers_in, terms_of, terms_of_entry
from claude_mem.core.text import both_ends
from claude_mem.core.wait import Wait
from claude_mem.embedding import late_interaction
from claude_mem.embedding.calibration import cosines_of
from claude_mem.embedding.encoder import Embedding, Vectors
from claude_mem.embedding.everyday import commonness
from claude_mem.index.keywords import KeywordIndex, KeywordScores, Postings, Selection
from claude_mem.index.vectors import VectorIndex, VectorSync

QUERY_CHARACTERS = 2_000
CACHED_SELECTIONS = 32
SHARE_OF_TOKENS = 0.4
"""In a similarity. The rest is that of the two texts' vectors."""
ACROSS_LANGUAGES = 1.2
"""An entry in the other language shares no keywords with its prompt, however well it answers."""
CUE_DISCOUNT = 0.14
"""Cues are worded like prompts, which makes their entry a little closer to every prompt."""


@dataclass(frozen=True, slots=True)
class Query:
    """A text as its terms and its vector."""

    text: str
    terms: list[str]
    vector: Vectors | None
    """None without a model."""
    identifiers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The terms that are to match whole, each with its parts."""
    tokens: bytes = b""

    @classmethod
    def of(cls, text: str, embedding: Embedding | None = None) -> "Query":
        vector, tokens = embedding or (None, b"")
        return cls(text, list(dict.fromkeys(terms_of(text))), vector, tokens=tokens)


class Match(Struct, frozen=True):
    """What one record has in common with a query."""

    record: Record
    similarity: float | None
    keywords: float
    learned_cues: tuple[str, ...] = ()
    """It was matched as if it had these too."""

    @property
    def entry(self) -> Entry:
        return self.record.entry.with_cues(self.learned_cues)


class View:
    """One snapshot, with what all searches of it share."""

    def __init__(self, snapshot: Snapshot, postings: Postings) -> None:
        self.snapshot = snapshot
        self._last_key = snapshot.records.last_key
        self._selections: dict[Hashable, Selection] = {}
        self.live = Selection(snapshot.records, self._last_key, without=snapshot.not_live)
        postings.follow(snapshot.records)
        self._draws = np.full(self._last_key + 1, -1)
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
        drawn = tied[np.argpartition(self._draws_of(tied), room)[:room]]
        return [*above.tolist(), *drawn.tolist()]

    def _draws_of(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """To break ties. Keys tell in what order entries were met, which must decide nothing."""
        new = keys[self._draws[keys] < 0]
        records = map(self.snapshot.records.__getitem__, new.tolist())
        names = (record.location + record.id + record.entry.content for record in records)
        self._draws[new] = [zlib.crc32(name.encode(errors="replace")) for name in names]
        return self._draws[keys]


class Matcher:
    """One query's scores against one snapshot. It holds no lock."""

    def __init__(
        self,
        view: View,
        query: Query,
        keywords: KeywordScores,
        vectors: VectorIndex | None,
        tokens_of: Callable[[Sequence[Record]], list[bytes] | None],
    ) -> None:
        self._tokens_of = tokens_of
        self._tokens: dict[str, bytes] = {}
        """Of the texts that were matched closely."""
        self._is_chinese = is_chinese(query.text)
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

    def everyday_keywords(self, entry: Entry) -> float:
        """About how much of its keyword score comes from words that any prompt might have."""
        weights = self._keywords.term_weights
        matched = weights.keys() & terms_of_entry(entry)
        return sum(weights[term] * commonness(term) for term in sorted(matched))

    def keywords_beyond(self, entry: Entry, other: Entry) -> float:
        """The weight of the query's words that the one has and the other lacks."""
        own = set(terms_of_entry(entry)).difference(terms_of_entry(other))
        return sum(weight for term, weight in self._keywords.term_weights.items() if term in own)

    def meaning_beyond(self, entry: Entry, other: Entry) -> float:
        """The same for the query's tokens, which need not be in the entries' language."""
        own, others = (self._tokens.get(one.indexed_text) for one in (entry, other))
        return late_interaction.gain(self.query.tokens, own, others) if own and others else 0.0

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
        """By the vectors as they are."""
        similarities: Sequence[float | None] = [None] * len(keys)
        if self._similarities is not None:
            similarities = self._similarities[keys].tolist()
        records = map(self.view.snapshot.records.__getitem__, keys)
        return list(map(Match, records, similarities, self._keywords.by_key[keys].tolist()))

    def match_closely(self, keys: list[int]) -> list[Match]:
        """For the few that may answer a prompt."""
        matches = self.match(keys)
        is_possible = self.has_meaning and self.query.tokens and keys
        tokens = self._tokens_of([one.record for one in matches]) if is_possible else None
        return self._refined(matches, tokens or []) if self.has_meaning else matches

    def match_unindexed(
        self, record: Record, embedding: Embedding | None, learned_cues: tuple[str, ...] = ()
    ) -> Match:
        terms = terms_of_entry(record.entry.with_cues(learned_cues))
        keywords = self._keywords.of_terms(terms)
        if self.vectors is None or self.query.vector is None or embedding is None:
            return Match(record, None, keywords, learned_cues)
        cosine = cosines_of(embedding.vector[None], self.query.vector[None])
        match = Match(
            record, self.vectors.calibration.scaled(cosine).item(), keywords, learned_cues
        )
        return self._refined([match], [embedding.tokens])[0]

    def _refined(self, matches: list[Match], tokens: list[bytes]) -> list[Match]:
        found = np.array([one.similarity for one in matches])
        if self.query.tokens and tokens and all(tokens):
            self._tokens |= zip((one.entry.indexed_text for one in matches), tokens, strict=True)
            by_tokens = late_interaction.similarities(self.query.tokens, tokens)
            found += SHARE_OF_TOKENS * (by_tokens - found)
        for at, entry in enumerate(one.entry for one in matches):
            if self._is_chinese not in map(is_chinese, (entry.content, *entry.cues)):
                found[at] *= ACROSS_LANGUAGES
            found[at] -= CUE_DISCOUNT * share_of_cues(entry)
        pairs = zip(matches, found.tolist(), strict=True)
        return [structs.replace(match, similarity=similarity) for match, similarity in pairs]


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
        return Matcher(view, query, keywords, vectors, self.vectors.tokens_of)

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
        found = None
        if wait and self.vectors.encoders.is_at_hand:
            found = self.vectors.embed(snapshot, text, "document", wait)
        matcher = self.match(snapshot, Query.of(text, found and Embedding(found.vector, b"")))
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


def share_of_cues(entry: Entry) -> float:
    """Of the usual three."""
    return min(len(entry.cues), 3) / 3


def _closest_first(match: Match) -> tuple[float, str, str]:
    return -(match.similarity or 0) - match.keywords, match.record.id, match.record.location
