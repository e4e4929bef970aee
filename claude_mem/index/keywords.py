"""BM25 over the live entries, scaled so that prompts of any length can be compared."""

import math
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from claude_mem.index import catalog
from claude_mem.index.selection import Selection
from claude_mem.text import HAS_UNSPACED

Floats: TypeAlias = NDArray[np.float64]

SATURATION, LENGTH_EFFECT = 1.2, 0.5
UNSEEN_ENTRIES = 20
"""Counted into every store, so that in a tiny one a word is not common for being in two entries."""
CACHED_TERMS = 20_000


@dataclass(frozen=True, slots=True)
class Postings:
    keys: NDArray[np.int64]
    strengths: Floats
    rarity: float
    """1 for a word that one entry has, or none; near 0 for one that all have."""


@dataclass(frozen=True, slots=True)
class KeywordScores:
    by_key: Floats
    term_weights: dict[str, float]

    def best(self, selection: Selection, limit: int) -> list[int]:
        keys = np.flatnonzero((self.by_key > 0) & selection.mask)
        if len(keys) > limit:
            keys = keys[np.argpartition(-self.by_key[keys], limit)[:limit]]
        return list(keys.tolist())

    def of_terms(self, terms: Sequence[str]) -> float:
        """The score of a text that is not in the index."""
        return sum(self.term_weights.get(term, 0.0) for term in set(terms))


class KeywordIndex:
    """Good for one roster. It keeps the postings of the terms that it has been asked for."""

    def __init__(self, lengths: Mapping[int, int], live: Selection) -> None:
        self._live = live
        by_key = np.zeros(len(live.mask))
        by_key[np.fromiter(lengths, dtype=np.int64)] = np.fromiter(lengths.values(), dtype=float)
        usual = max(1.0, float(by_key[live.keys].mean())) if len(live) else 1.0
        self._damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * by_key / usual)
        self._postings: dict[tuple[str, bool], Postings] = {}

    def score(self, db: sqlite3.Connection, terms: Sequence[str]) -> KeywordScores:
        # The index holds pairs of characters, so a one-character word is looked for inside them.
        inside = len(terms) <= 3 and all(len(t) == 1 and HAS_UNSPACED.match(t) for t in terms)
        found = {term: self._lookup(db, term, inside) for term in terms}
        scale = 1 / math.sqrt(1 + sum(postings.rarity for postings in found.values()))
        scores = np.zeros(len(self._live.mask))
        for postings in found.values():
            scores[postings.keys] += postings.strengths * (postings.rarity * scale)
        return KeywordScores(scores, {term: p.rarity * scale for term, p in found.items()})

    def _lookup(self, db: sqlite3.Connection, term: str, inside: bool) -> Postings:
        if (term, inside) not in self._postings:
            if len(self._postings) >= CACHED_TERMS:
                self._postings.clear()
            counts = Counter(catalog.keys_holding(db, term, inside_terms=inside))
            keys = np.fromiter(counts, dtype=np.int64)
            known = keys < len(self._live.mask)  # Another process may be ahead of this roster.
            keys, times = keys[known], np.fromiter(counts.values(), dtype=float)[known]
            strengths = times * (SATURATION + 1) / (times + self._damping[keys])
            rarity = self._idf(max(1, int(self._live.mask[keys].sum()))) / self._idf(1)
            self._postings[term, inside] = Postings(keys, strengths, rarity)
        return self._postings[term, inside]

    def _idf(self, holders: int) -> float:
        return math.log(1 + (len(self._live) + UNSEEN_ENTRIES - holders + 0.5) / (holders + 0.5))
