"""Keeps a vector for each record while there is a model, and does without when there is none."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from claude_mem.backends.files import catalog
from claude_mem.backends.files.catalog_cache import CatalogCache
from claude_mem.backends.files.database import Database
from claude_mem.core.entry import Record
from claude_mem.core.errors import ModelError
from claude_mem.core.snapshot import Records
from claude_mem.embedding.embedder import Embedder
from claude_mem.embedding.encoder import Role, Vectors
from claude_mem.embedding.loading import EncoderSource
from claude_mem.index import haste, proxy

if TYPE_CHECKING:
    from claude_mem.index.vectors import VectorIndex

EMBEDDED_IN_HASTE = 16


class Meaning:
    def __init__(self, encoders: EncoderSource, database: Database, mirror: CatalogCache) -> None:
        self._encoders = encoders
        self._database = database
        self._mirror = mirror
        self._lock = database.lock
        # Embedding is slow, so it has a lock of its own, which is always taken first.
        self._embedding = threading.RLock()
        self._embedder: Embedder | None = None
        self._vectors: VectorIndex | None = None
        self._embedded: Records | None = None

    @property
    def has_model(self) -> bool:
        return self._embedder is not None

    @property
    def embedder(self) -> Embedder | None:
        """Only once the model has been opened."""
        return self._embedder

    @property
    def vectors(self) -> "VectorIndex | None":
        """Under the database's lock. None unless they are those of the mirror's records."""
        return self._vectors if self._embedded is self._mirror.records else None

    def embed(self, text: str, role: Role) -> Vectors | None:
        if self._encoders.is_off:
            return None
        if haste.is_hurried() and not self._is_warm():
            proxy.decline()
            return None
        try:
            embedder = self._open() if text else None
            return embedder.placed(text, role) if embedder else None
        except ModelError as error:
            self._lose_model(error)
            proxy.decline()
            return None

    def encode(self, texts: Sequence[str]) -> Vectors | None:
        """As the open model gives them, and kept nowhere."""
        try:
            return self._embedder.encoder.encode(texts, "document") if self._embedder else None
        except ModelError as error:
            self._lose_model(error)
            return None

    def vectors_of(self, records: Sequence[Record]) -> Vectors | None:
        try:
            embedder = self._open() if records and self._encoders.is_at_hand else None
            texts = [record.entry.indexed_text for record in records]
            return embedder.all_placed(texts) if embedder else None
        except ModelError as error:
            self._lose_model(error)
            return None

    def catch_up(self, until: threading.Event | None = None) -> None:
        with self._embedding:
            try:
                if embedder := self._open():
                    if until is not None:
                        embedder.encoder.warm_up()
                    self._catch_up(embedder, until)
            except ModelError as error:
                self._lose_model(error)

    def retry(self) -> None:
        with self._embedding:
            self._encoders.retry_now()
            if not self._encoders.examine():
                self._let_go()

    def _is_warm(self) -> bool:
        with self._lock:
            records, vectors = self._mirror.records, self._vectors
            if vectors is None or vectors.epoch is not self._mirror.epoch:
                return False
            is_embedded = self._embedded is records
            return is_embedded or len(records.keys() - vectors.keys) <= EMBEDDED_IN_HASTE

    def _open(self) -> Embedder | None:
        if self._embedder is None:
            with self._embedding:
                if self._embedder is None and (encoder := self._encoders.get()):
                    self._embedder = Embedder(encoder, self._database)
        return self._embedder

    def _lose_model(self, error: ModelError) -> None:
        with self._embedding:
            self._encoders.fail(error)
            self._let_go()

    def _let_go(self) -> None:
        with self._lock:
            self._embedder = self._vectors = self._embedded = None

    def _catch_up(self, embedder: Embedder, until: threading.Event | None) -> None:
        from claude_mem.index.vectors import VectorIndex

        with self._lock:
            records, epoch = self._mirror.records, self._mirror.epoch
            if self._embedded is records:
                return
            self._embedded = None
            if self._vectors is None or self._vectors.epoch is not epoch:
                self._vectors = VectorIndex(embedder.space, epoch)
            vectors = self._vectors
            vectors.remove(vectors.keys - records.keys())
        keys = list(records.keys() - vectors.keys)
        for positions, batch in embedder.batches([records[key].entry.indexed_text for key in keys]):
            with self._lock:
                vectors.add([keys[at] for at in positions], batch)
            if until is not None and until.is_set():
                return
        self._embedded = records
        if len(keys) == len(records):
            self._database.run(partial(catalog.trim_vectors, in_use=len(records)))
