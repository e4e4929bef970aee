"""Which records hold each term that has been asked for. It outlives changes to the store."""

import sqlite3
from collections import Counter
from itertools import islice, takewhile
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from claude_mem.index import catalog
from claude_mem.index.terms import terms_of_entry
from claude_mem.store.records import Records

Integers: TypeAlias = NDArray[np.int64]

CACHED_KEYS = 2_000_000
COST_OF_A_TERM = 50
"""In keys, so that terms which nothing holds cannot pile up either."""
MOST_FOLLOWED = 100
"""After more new records than this, asking the catalog again is quicker than following them."""


class Postings:
    """Keys of records that have gone stay in it: every search masks them out."""

    def __init__(self, catalog_identity: str) -> None:
        self.catalog_identity = catalog_identity
        self._last_key = 0
        self._clear()

    def follow(self, records: Records) -> None:
        newer = takewhile(lambda key: key > self._last_key, reversed(records))
        keys = sorted(islice(newer, MOST_FOLLOWED + 1))
        self._last_key = max(self._last_key, records.last_key)
        if len(keys) > MOST_FOLLOWED:
            self._clear()
        for key in keys if self._holders else ():
            for term, count in Counter(terms_of_entry(records[key].entry)).items():
                if term in self._holders:
                    holders, counts = self._holders[term]
                    self._holders[term] = np.append(holders, key), np.append(counts, count)

    def of(self, db: sqlite3.Connection, term: str, *, inside: bool) -> tuple[Integers, Integers]:
        """The keys in rising order, and how often each holds it."""
        if inside:
            return self._read(db, term, inside=True)
        if term not in self._holders:
            if self._size > CACHED_KEYS:
                self._clear()
            self._holders[term] = self._read(db, term, inside=False)
            self._size += len(self._holders[term][0]) + COST_OF_A_TERM
        return self._holders[term]

    def _read(
        self, db: sqlite3.Connection, term: str, *, inside: bool
    ) -> tuple[Integers, Integers]:
        keys = np.array(catalog.keys_holding(db, term, inside_terms=inside), dtype=np.int64)
        # Another process may be ahead of this one. Its records are followed when they arrive.
        return np.unique(keys[keys <= self._last_key], return_counts=True)

    def _clear(self) -> None:
        self._holders: dict[str, tuple[Integers, Integers]] = {}
        self._size = 0
