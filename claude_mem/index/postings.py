"""Which records hold each term that has been asked for. It outlives changes to the store."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from claude_mem.backends.files import catalog
from claude_mem.backends.files.catalog_cache import CatalogCache
from claude_mem.backends.files.database import transaction
from claude_mem.core.terms import terms_of_entry

Holders: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64]]
"""Keys in rising order, and how often each holds the term."""

NOBODY: Holders = np.zeros(0, np.int64), np.zeros(0, np.int64)
CACHED_KEYS = 2_000_000
COST_OF_A_TERM = 50
"""In keys, so that terms which nothing holds cannot pile up either."""
MOST_READ_AHEAD = 20_000
"""Records. With more, reading ahead would hold up a prompt for longer than it ever saves."""
MOST_FOLLOWED = 100
"""After more new records than this, asking the catalog again is quicker than following them."""


class Postings:
    """Keys of records that have gone stay in it: every search masks them out."""

    _holders: dict[str, Holders]
    _is_whole: bool

    def __init__(self, mirror: CatalogCache) -> None:
        self.epoch = mirror.epoch
        self._mirror = mirror
        self._last_key = 0
        self._clear()

    def follow(self) -> None:
        records = self._mirror.records
        newer = takewhile(lambda key: key > self._last_key, reversed(records))
        keys = sorted(islice(newer, MOST_FOLLOWED + 1))
        self._last_key = max(self._last_key, records.last_key)
        if len(keys) > MOST_FOLLOWED:
            self._clear()
        for key in keys if self._holders or self._is_whole else ():
            for term, count in Counter(terms_of_entry(records[key].entry)).items():
                if term in self._holders or self._is_whole:
                    holders, counts = self._holders.get(term, NOBODY)
                    self._holders[term] = np.append(holders, key), np.append(counts, count)

    def read_ahead(self, db: sqlite3.Connection) -> None:
        """So that no prompt has to wait for the catalog."""
        if not self._is_whole and len(self._mirror.records) <= MOST_READ_AHEAD:
            with transaction(db, write=False):
                if not self._mirror.dropped(db):
                    found = catalog.all_keys_holding(db)
                    self._holders = {term: self._counted(keys) for term, keys in found}
                    self._is_whole = True

    def of(self, db: sqlite3.Connection, terms: Sequence[str], *, inside: bool) -> list[Holders]:
        if inside:
            return list(map(self._counted, self._fetch(db, terms, inside=True)))
        if self._is_whole:
            return [self._holders.get(term, NOBODY) for term in terms]
        if self._size > CACHED_KEYS:
            self._clear()
        if new := [term for term in terms if term not in self._holders]:
            for term, keys in zip(new, self._fetch(db, new, inside=False), strict=True):
                self._holders[term] = self._counted(keys)
                self._size += len(keys) + COST_OF_A_TERM
        return [self._holders[term] for term in terms]

    def _fetch(
        self, db: sqlite3.Connection, terms: Sequence[str], *, inside: bool
    ) -> list[list[int]]:
        if not terms:
            return []
        with transaction(db, write=False):
            found = catalog.keys_holding(db, terms, inside=inside)
            dropped = self._mirror.dropped(db)
        # This search has yet to hear of what replaced them, so it must still find these.
        for record in dropped:
            own = terms_of_entry(record.entry)
            for term, keys in zip(terms, found, strict=True):
                keys += [record.key] * (sum(term in t for t in own) if inside else own.count(term))
        return found

    def _counted(self, occurrences: list[int]) -> Holders:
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
