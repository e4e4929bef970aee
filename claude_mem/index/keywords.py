"""BM25 over the live entries, scaled so that prompts of any length can be compared."""

import math
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from claude_mem.index.postings import Postings
from claude_mem.index.selection import Selection
from claude_mem.text import HAS_UNSPACED

Floats: TypeAlias = NDArray[np.float64]

SATURATION, LENGTH_EFFECT = 1.2, 0.5
UNSEEN_ENTRIES = 20
"""Counted into every store, so that in a tiny one a word is not common for being in two entries."""


@dataclass(frozen=True, slots=True)
class KeywordScores:
    by_key: Floats
    term_weights: dict[str, float]

    def best(self, selection: Selection, limit: int) -> list[int]:
        keys = selection.keys[self.by_key[selection.keys] > 0]
        if len(keys) > limit:
            keys = keys[np.argpartition(-self.by_key[keys], limit)[:limit]]
        return list(keys.tolist())

    def of_terms(self, terms: Sequence[str]) -> float:
        """The score of a text that is not in the index."""
        return sum(self.term_weights.get(term, 0.0) for term in set(terms))


class KeywordIndex:
    """Good for one roster."""

    def __init__(self, postings: Postings, lengths: Mapping[int, int], live: Selection) -> None:
        self._postings = postings
        self._live = live
        by_key = np.zeros(len(live.mask))
        by_key[np.fromiter(lengths, dtype=np.int64)] = np.fromiter(lengths.values(), dtype=float)
        usual = max(1.0, float(by_key[live.keys].mean())) if len(live) else 1.0
        self._damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * by_key / usual)

    def score(self, db: sqlite3.Connection, terms: Sequence[str]) -> KeywordScores:
        # The index holds pairs of characters, so a one-character word is looked for inside them.
        inside = len(terms) <= 3 and all(len(t) == 1 and HAS_UNSPACED.match(t) for t in terms)
        scores, rarities = np.zeros(len(self._live.mask)), dict.fromkeys(terms, 1.0)
        for term in terms:
            keys, times = self._postings.of(db, term, inside=inside)
            if known := int(keys.searchsorted(len(scores))):
                keys, times = keys[:known], times[:known]
                holders = int(np.count_nonzero(self._live.mask[keys]))
                rarity = rarities[term] = self._rarity(holders)
                scores[keys] += times * (rarity * (SATURATION + 1)) / (times + self._damping[keys])
        scale = 1 / math.sqrt(1 + sum(rarities.values()))
        scores *= scale
        return KeywordScores(scores, {term: rarity * scale for term, rarity in rarities.items()})

    def _rarity(self, holders: int) -> float:
        """1 for a word that one entry has, or none; near 0 for one that all have."""
        return self._idf(max(1, holders)) / self._idf(1)

    def _idf(self, holders: int) -> float:
        return math.log(1 + (len(self._live) + UNSEEN_ENTRIES - holders + 0.5) / (holders + 0.5))
