"""The FAISS index. Not safe across threads: its owner holds a lock around every call."""

from collections.abc import Collection, Sequence

import faiss
import numpy as np

from claude_mem.embedding.calibration import Calibration
from claude_mem.embedding.encoder import Vectors


class VectorIndex:
    def __init__(self, space: Calibration, epoch: object) -> None:
        self.space = space
        self.epoch = epoch
        self.keys: set[int] = set()
        self._flat = faiss.IndexFlatIP(space.width)
        self._index = faiss.IndexIDMap2(self._flat)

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

    def similarities(self, query: Vectors, last_key: int) -> Vectors:
        """By key. One pass over the index serves every route and filter of a recall."""
        query = np.ascontiguousarray(query, dtype=np.float32).reshape(self.space.width)
        cosines = np.empty(self._flat.ntotal, np.float32)
        by_key = np.zeros(last_key + 1, np.float32)
        if len(cosines):
            pointers = faiss.swig_ptr(cosines), faiss.swig_ptr(query), self._flat.get_xb()
            faiss.fvec_inner_products_ny(*pointers, len(query), len(cosines))
            by_key[faiss.vector_to_array(self._index.id_map)] = cosines
        return self.space.scaled(by_key)
