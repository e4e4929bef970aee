"""A vector for each entry while there is a model, and doing without when there is none."""

import threading
from collections.abc import Sequence

import numpy as np

from claude_mem.core.entry import Record
from claude_mem.core.errors import ModelError
from claude_mem.core.protocols import VectorCache
from claude_mem.core.snapshot import Records, Snapshot
from claude_mem.core.wait import Wait
from claude_mem.embedding.calibration import Calibration
from claude_mem.embedding.embedder import Embedder
from claude_mem.embedding.encoder import Embedding, Role, Vectors
from claude_mem.embedding.loading import EncoderSource

EMBEDDED_FOR_A_PROMPT, LOADED_FOR_A_PROMPT = 16, 5_000
SPARE_SHARE, SPARE_KEYS = 0.25, 100
"""With more vectors than this of records that have gone, the index is loaded afresh."""


class VectorIndex:
    """A flat FAISS index by key. It only grows, so it stays good for every earlier snapshot."""

    def __init__(self, calibration: Calibration, epoch: object) -> None:
        import faiss

        self.calibration = calibration
        self.epoch = epoch
        self.keys: set[int] = set()
        self._last_key = 0
        self._flat = faiss.IndexFlatIP(calibration.width)
        self._index = faiss.IndexIDMap2(self._flat)
        self._lock = threading.Lock()  # An addition may move FAISS's memory.

    def add(self, keys: Sequence[int], vectors: Vectors) -> None:
        placed = self.calibration.place(vectors, "document")
        with self._lock:
            self._index.add_with_ids(placed, np.asarray(keys, dtype=np.int64))
            self._last_key = max(self._last_key, *keys)
            self.keys.update(keys)

    def get(self, keys: Sequence[int]) -> Vectors:
        with self._lock:
            vectors: Vectors = self._index.reconstruct_batch(np.asarray(keys, dtype=np.int64))
        return vectors

    def missing(self, records: Records) -> list[int]:
        with self._lock:
            return list(records.keys() - self.keys)

    def similarities(self, query: Vectors) -> Vectors:
        """By key. One pass over the index serves every route and filter of a recall."""
        import faiss

        query = np.ascontiguousarray(query, dtype=np.float32).reshape(self.calibration.width)
        with self._lock:
            cosines = np.empty(self._flat.ntotal, np.float32)
            by_key = np.zeros(self._last_key + 1, np.float32)
            if len(cosines):
                pointers = faiss.swig_ptr(cosines), faiss.swig_ptr(query), self._flat.get_xb()
                faiss.fvec_inner_products_ny(*pointers, len(query), len(cosines))
                by_key[faiss.vector_to_array(self._index.id_map)] = cosines
        return self.calibration.scaled(by_key)


class VectorSync:
    """Opens the model, and brings the vector index up to a snapshot."""

    def __init__(self, encoders: EncoderSource, cache: VectorCache) -> None:
        self.encoders = encoders
        self.embedder: Embedder | None = None
        """Only once the model has been opened."""
        self._cache = cache
        self._embedding = threading.RLock()
        self._index: VectorIndex | None = None
        self._complete: tuple[Records, VectorIndex] | None = None

    @property
    def has_model(self) -> bool:
        return self.embedder is not None

    def embed(self, snapshot: Snapshot, text: str, role: Role, wait: Wait) -> Embedding | None:
        """To be compared with that snapshot's entries. None if keywords have to do."""
        if self.encoders.is_off:
            return None
        if wait is not Wait.ALWAYS and not self._is_warm(snapshot.records):
            wait.accept_less()
            return None
        if self.embedder is None and text and self.encoders.is_on_its_way():
            wait.accept_less()
            return None
        try:
            embedder = self._open() if text else None
            return embedder.placed(text, role) if embedder else None
        except ModelError as error:
            self._lose_model(error)
            wait.accept_less()
            return None

    def encode(self, texts: Sequence[str]) -> Vectors | None:
        """As the open model gives them, and kept nowhere."""
        try:
            return self.embedder.encoder.encode(texts, "document") if self.embedder else None
        except ModelError as error:
            self._lose_model(error)
            return None

    def tokens_of(self, records: Sequence[Record]) -> list[bytes] | None:
        """Of entries that are in the index."""
        try:
            texts = [record.entry.indexed_text for record in records]
            return self.embedder.tokens_of(texts) if self.embedder else None
        except ModelError as error:
            self._lose_model(error)
            return None

    def vectors_of(self, records: Sequence[Record]) -> Vectors | None:
        """None without a model. This never downloads one."""
        try:
            embedder = self._open() if records and self.encoders.is_at_hand else None
            texts = [record.entry.indexed_text for record in records]
            return embedder.all_placed(texts) if embedder else None
        except ModelError as error:
            self._lose_model(error)
            return None

    def catch_up(
        self, snapshot: Snapshot, until: threading.Event | None = None
    ) -> VectorIndex | None:
        """An index with all its entries. None without a model, or if it was stopped `until`."""
        if (complete := self._complete) and complete[0] is snapshot.records and until is None:
            return complete[1]
        with self._embedding:
            try:
                if embedder := self._open():
                    return self._catch_up(embedder, snapshot.records, until)
            except ModelError as error:
                self._lose_model(error)
        return None

    def fetch_in_background(self) -> bool:
        """Has the model downloaded and built, if it needs to be. True if so."""
        if self.encoders.is_off or self.encoders.is_at_hand:
            return False
        threading.Thread(target=self._open, name="cmem-model", daemon=True).start()
        return True

    def retry(self) -> None:
        with self._embedding:
            self.encoders.retry_now()
            if not self.encoders.examine():
                self.embedder = self._index = self._complete = None

    def _is_warm(self, records: Records) -> bool:
        if (complete := self._complete) and complete[0] is records:
            return True
        index, embedder = self._index, self.embedder
        if index is None or embedder is None or index.epoch is not records.epoch:
            return False
        if len(keys := index.missing(records)) <= EMBEDDED_FOR_A_PROMPT:
            return True
        texts = (records[key].entry.indexed_text for key in keys)
        is_few = len(keys) <= LOADED_FOR_A_PROMPT
        return is_few and embedder.count_unknown(texts) <= EMBEDDED_FOR_A_PROMPT

    def _open(self) -> Embedder | None:
        if self.embedder is None:
            with self._embedding:
                if self.embedder is None and (encoder := self.encoders.get()):
                    self.embedder = Embedder(encoder, self._cache)
        return self.embedder

    def _lose_model(self, error: ModelError) -> None:
        with self._embedding:
            self.encoders.fail(error)
            self.embedder = self._index = self._complete = None

    def _catch_up(
        self, embedder: Embedder, records: Records, until: threading.Event | None
    ) -> VectorIndex | None:
        if self._complete and self._complete[0] is records:
            return self._complete[1]
        index, room = self._index, (1 + SPARE_SHARE) * len(records) + SPARE_KEYS
        if index is None or index.epoch is not records.epoch or len(index.keys) > room:
            index = self._index = VectorIndex(embedder.calibration, records.epoch)
        keys = index.missing(records)
        for positions, batch in embedder.batches([records[key].entry.indexed_text for key in keys]):
            index.add([keys[at] for at in positions], batch)
            if until is not None and until.is_set():
                return None
        self._complete = records, index
        return index
