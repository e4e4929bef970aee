"""The FAISS index. Not safe across threads: its owner holds a lock around every call."""

from collections.abc import Collection, Sequence

import faiss
import numpy as np

from claude_mem.index.encoders.base import Vectors
from claude_mem.index.selection import Selection
from claude_mem.index.space import Space


class VectorIndex:
    def __init__(self, space: Space, catalog_identity: str) -> None:
        self.space = space
        self.catalog_identity = catalog_identity
        self.keys: set[int] = set()
        self._index = faiss.IndexIDMap2(faiss.IndexFlatIP(space.width))

    def add(self, keys: Sequence[int], vectors: Vectors) -> None:
        placed = self.space.place(vectors, "document")
        self._index.add_with_ids(placed, np.asarray(keys, dtype=np.int64))
        self.keys.update(keys)

    def remove(self, keys: Collection[int]) -> None:
        if keys:
            self._index.remove_ids(np.fromiter(keys, dtype=np.int64))
            self.keys.difference_update(keys)

    def get(self, keys: Sequence[int]) -> Vectors:
        vectors: Vectors = self._index.reconstruct_batch(np.asarray(keys, dtype=np.int64))
        return vectors

    def nearest(self, vector: Vectors, selection: Selection, limit: int) -> list[int]:
        if len(selection) <= limit:
            return list(selection.keys.tolist())
        parameters = None
        if len(selection) < len(self.keys):
            selector = faiss.IDSelectorBitmap(selection.bitmap)
            parameters = faiss.SearchParameters(sel=selector)
        # One query gains nothing from threads, and idle ones spin on the encoder's cores.
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            _, keys = self._index.search(vector[None], limit, params=parameters)
        finally:
            faiss.omp_set_num_threads(threads)
        return [key for key in keys[0].tolist() if key >= 0]
