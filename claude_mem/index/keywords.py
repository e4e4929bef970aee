"""BM25 over the live entries, scaled so that prompts of any length can be compared."""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from claude_mem.core.text import HAS_UNSPACED
from claude_mem.index.postings import NOBODY, Postings
from claude_mem.index.selection import Selection

Floats: TypeAlias = NDArray[np.float64]

SATURATION, LENGTH_EFFECT = 1.2, 0.5
UNSEEN_ENTRIES = 20
"""Counted into every store, so that in a tiny one a word is not common for being in two entries."""


@dataclass(frozen=True, slots=True)
class KeywordScores:
    by_key: Floats
    term_weights: dict[str, float]

    def of_terms(self, terms: Sequence[str]) -> float:
        """The score of a text that is not in the index."""
        return sum(self.term_weights.get(term, 0.0) for term in set(terms))


class KeywordIndex:
    """Good for one snapshot."""

    def __init__(self, postings: Postings, lengths: NDArray[np.int64], live: Selection) -> None:
        self._postings = postings
        self._live = live
        by_key = lengths[: len(live.mask)]
        usual = max(1.0, float(by_key[live.keys].mean())) if len(live) else 1.0
        self._damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * by_key / usual)

    def score(self, db: sqlite3.Connection, terms: Sequence[str]) -> KeywordScores:
        # The index holds pairs of characters, so a one-character word is looked for inside them.
        inside = len(terms) <= 3 and all(len(t) == 1 and HAS_UNSPACED.match(t) for t in terms)
        found = self._postings.of(db, terms, inside=inside)
        keys, times = (np.concatenate(part) for part in zip(NOBODY, *found, strict=True))
        of_term = np.arange(len(terms)).repeat([len(one) for one, _ in found] or 0)
        keys[keys >= len(self._damping)] = 0  # Those that have gone. No record has this key.
        holders = np.bincount(of_term, self._live.mask[keys], len(terms))
        rarities = self._rarities(np.maximum(holders, 1))
        weights = rarities / math.sqrt(1 + rarities.sum())
        strengths = times * (SATURATION + 1) / (times + self._damping[keys])
        scores = np.bincount(keys, strengths * weights[of_term], len(self._damping))
        term_weights = dict(zip(terms, weights.tolist(), strict=True))
        return KeywordScores(scores.astype(np.float64, copy=False), term_weights)

    def _rarities(self, holders: Floats) -> Floats:
        """1 for a word that one entry has; near 0 for one that all have."""
        entries = len(self._live) + UNSEEN_ENTRIES + 1
        return np.log(entries / (holders + 0.5)) / math.log(entries / 1.5)
