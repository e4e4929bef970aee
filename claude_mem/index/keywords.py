"""BM25 over the live entries, scaled so that prompts of any length can be compared."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from claude_mem.core.protocols import Store
from claude_mem.core.snapshot import Records, Snapshot
from claude_mem.core.terms import terms_of_entry
from claude_mem.core.text import HAS_UNSPACED

Holders: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64]]
"""Keys in rising order, and how often each holds the term."""

NOBODY: Holders = np.zeros(0, np.int64), np.zeros(0, np.int64)
CACHED_KEYS = 2_000_000
COST_OF_A_TERM = 50
"""In keys, so that terms which nothing holds cannot pile up either."""
MOST_READ_AHEAD = 20_000
"""Records. With more, reading ahead would hold up a prompt for longer than it ever saves."""
MOST_FOLLOWED = 100
"""After more new records than this, asking the store again is quicker than following them."""
Floats: TypeAlias = NDArray[np.float64]

SATURATION, LENGTH_EFFECT = 1.2, 0.5
USUAL_LENGTH = 15.0
"""In terms, for a store that has no entry to go by."""
UNSEEN_ENTRIES = 20
"""Counted into every store, so that in a tiny one a word is not common for being in two entries."""
SHARE_OF_PARTS = 0.2
"""Of their weight, once an entry has the very address or version. The rest goes to the whole."""
FEW_HOLDERS = 1_000
"""A term that only so many entries hold is quick to score, even if they are all that there are."""


class Selection:
    """The records that a search may return, as a mask and as keys."""

    def __init__(self, keys: Iterable[int], last_key: int, without: Iterable[int] = ()) -> None:
        self.mask = np.zeros(last_key + 1, dtype=np.bool_)
        self.mask[np.fromiter(keys, dtype=np.int64)] = True
        self.mask[np.fromiter(without, dtype=np.int64)] = False
        self.keys = np.flatnonzero(self.mask)

    def __len__(self) -> int:
        return len(self.keys)

    def __contains__(self, key: int) -> bool:
        return bool(self.mask[key])


class Postings:
    """Which records hold each term that has been asked for. It outlives changes to the store.

    Keys of records that have gone stay in it: every search masks them out.
    """

    _holders: dict[str, Holders]
    _is_whole: bool

    def __init__(self, store: Store, epoch: object) -> None:
        self.epoch = epoch
        self.lengths = np.zeros(1, np.int64)
        """By key."""
        self._store = store
        self._last_key = 0
        self._clear()

    def follow(self, records: Records) -> None:
        keys = list(takewhile(lambda key: key > self._last_key, reversed(records)))[::-1]
        if keys:
            self._last_key = keys[-1]
            self.lengths = _extended(self.lengths, keys, [records[key].length for key in keys])
        if len(keys) > MOST_FOLLOWED:
            self._clear()
        for key in keys if self._holders or self._is_whole else ():
            for term, count in Counter(terms_of_entry(records[key].entry)).items():
                if term in self._holders or self._is_whole:
                    holders, counts = self._holders.get(term, NOBODY)
                    self._holders[term] = np.append(holders, key), np.append(counts, count)

    def read_ahead(self, snapshot: Snapshot) -> None:
        """So that no prompt has to wait for the store."""
        is_worth_it = not self._is_whole and len(snapshot.records) <= MOST_READ_AHEAD
        if is_worth_it and (found := self._store.all_occurrences(snapshot)) is not None:
            self._holders = {term: self._counted(keys) for term, keys in found.items()}
            self._is_whole = True

    def of(self, snapshot: Snapshot, terms: Sequence[str], *, inside: bool) -> list[Holders]:
        if inside:
            return list(map(self._counted, self._store.occurrences(snapshot, terms, inside=True)))
        if self._is_whole:
            return [self._holders.get(term, NOBODY) for term in terms]
        if self._size > CACHED_KEYS:
            self._clear()
        if new := [term for term in terms if term not in self._holders]:
            for term, keys in zip(
                new, self._store.occurrences(snapshot, new, inside=False), strict=True
            ):
                self._holders[term] = self._counted(keys)
                self._size += len(keys) + COST_OF_A_TERM
        return [self._holders[term] for term in terms]

    def _counted(self, occurrences: Sequence[int]) -> Holders:
        if not occurrences:
            return NOBODY
        keys = np.fromiter(occurrences, np.int64, len(occurrences))
        keys.sort()
        # Another process may be ahead of this one. Its records are followed when they arrive.
        first, end = keys.searchsorted((1, self._last_key + 1))
        keys = keys[first:end]
        is_edge = np.ones(len(keys) + 1, np.bool_)
        is_edge[1:-1] = keys[1:] != keys[:-1]
        (edges,) = is_edge.nonzero()
        return keys[edges[:-1]], edges[1:] - edges[:-1]

    def _clear(self) -> None:
        self._holders = {}
        self._size = 0
        self._is_whole = False


@dataclass(frozen=True, slots=True)
class KeywordScores:
    """One query's scores."""

    by_key: Floats
    term_weights: dict[str, float]
    usual_length: float

    def of_terms(self, terms: Sequence[str]) -> float:
        """The score of a text that is not in the index."""
        damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(terms) / self.usual_length)
        return sum(
            self.term_weights.get(term, 0.0) * times * (SATURATION + 1) / (times + damping)
            for term, times in Counter(terms).items()
        )


class KeywordIndex:
    """Scores queries against one snapshot."""

    def __init__(self, postings: Postings, snapshot: Snapshot, live: Selection) -> None:
        self._postings = postings
        self._snapshot = snapshot
        self._live = live
        by_key = postings.lengths[: len(live.mask)]
        usual = max(1.0, float(by_key[live.keys].mean())) if len(live) else USUAL_LENGTH
        self._usual_length = usual
        self._damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * by_key / usual)

    def score(
        self, terms: Sequence[str], identifiers: Mapping[str, Sequence[str]] = {}
    ) -> KeywordScores:
        # The index holds pairs of characters, so a one-character word is looked for inside them.
        inside = len(terms) <= 3 and all(len(t) == 1 and HAS_UNSPACED.match(t) for t in terms)
        found = self._postings.of(self._snapshot, terms, inside=inside)
        keys, times = (np.concatenate(part) for part in zip(NOBODY, *found, strict=True))
        of_term = np.arange(len(terms)).repeat([len(one) for one, _ in found] or 0)
        keys[keys >= len(self._damping)] = 0  # Those that have gone. No record has this key.
        holders = np.bincount(of_term, self._live.mask[keys], len(terms))
        rarities = self._rarities(np.maximum(holders, 1))
        weights = rarities / math.sqrt(1 + rarities.sum())
        for whole, parts in identifiers.items():
            if whole in terms and holders[at := terms.index(whole)]:
                of_parts = [terms.index(part) for part in {*parts} - {whole} if part in terms]
                weights[at] += (1 - SHARE_OF_PARTS) * weights[of_parts].sum()
                weights[of_parts] *= SHARE_OF_PARTS
        strengths = times * (SATURATION + 1) / (times + self._damping[keys])
        scores = np.bincount(keys, strengths * weights[of_term], len(self._damping))
        term_weights = dict(zip(terms, weights.tolist(), strict=True))
        return KeywordScores(
            scores.astype(np.float64, copy=False), term_weights, self._usual_length
        )

    def selective(self, terms: Sequence[str]) -> list[str]:
        """Without those that most entries of a large store hold: they cost most and tell least."""
        most, mask = max(FEW_HOLDERS, len(self._live) // 2), self._live.mask
        found = self._postings.of(self._snapshot, terms, inside=False)
        return [
            term
            for term, (keys, _) in zip(terms, found, strict=True)
            if len(keys) <= most
            or np.count_nonzero(mask[keys[: keys.searchsorted(len(mask))]]) <= most
        ]

    def _rarities(self, holders: Floats) -> Floats:
        """1 for a word that one entry has; near 0 for one that all have."""
        entries = len(self._live) + UNSEEN_ENTRIES + 1
        return np.log(entries / (holders + 0.5)) / math.log(entries / 1.5)


def _extended(by_key: NDArray[np.int64], keys: list[int], values: list[int]) -> NDArray[np.int64]:
    longer = np.zeros(keys[-1] + 1, np.int64)
    longer[: len(by_key)] = by_key
    longer[keys] = values
    return longer
