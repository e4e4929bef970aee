"""The vectors of the newest episodes' passages. Older ones are found by their words alone."""

import threading
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from claude_mem.embedding.embedder import Embedder, sound_vectors
from claude_mem.embedding.encoder import Vectors
from claude_mem.episodes.documents import Document, Passage
from claude_mem.episodes.snapshot import EpisodeIndex, EpisodeSnapshot, Floats, Ints
from claude_mem.index.vectors import VectorSync

MOST_STATEMENTS = 2_000
MOST_PASSAGES = 4_000
"""With the statements, a few minutes of one core."""
EMBEDDED_AT_ONCE = 16
"""A prompt may have to share the processor with one batch."""


class PassageVectors:
    """Embeds the passages, and scores them against a query."""

    def __init__(
        self,
        sync: VectorSync,
        cache: EpisodeIndex,
        passages_of: Callable[[Sequence[Document]], Iterator[tuple[Document, Passage]]],
    ) -> None:
        self._sync = sync
        self._cache = cache
        self._passages_of = passages_of
        self._lock = threading.Lock()
        self._model = ""
        self._known: dict[int, Vectors] = {}
        self._unreadable: set[int] = set()
        self._table: tuple[EpisodeSnapshot, Ints, Ints, Vectors] | None = None
        """For one snapshot: the passages that lack a vector, those that have one, and theirs."""

    @property
    def has_model(self) -> bool:
        return self._sync.has_model

    def owed(self, snapshot: EpisodeSnapshot) -> int:
        embedder = self._sync.embedder
        return len(self._table_for(snapshot, embedder)[0]) if embedder else 0

    def is_behind(self, snapshot: EpisodeSnapshot) -> bool:
        """Like `owed`, but with no work of its own."""
        table = self._table
        is_done = table and table[0] is snapshot and not len(table[1])
        return bool(snapshot.documents and self._sync.has_model and not is_done)

    def similarities(self, snapshot: EpisodeSnapshot, query: Vectors | None) -> Floats:
        """By passage, on the scale of Calibration. Not a number where there is no vector."""
        found, embedder = np.full(len(snapshot.passages), np.nan), self._sync.embedder
        if embedder and query is not None:
            _, embedded, matrix = self._table_for(snapshot, embedder)
            found[embedded] = embedder.calibration.scaled(np.einsum("ij,j->i", matrix, query))
        return found

    def embed_owed(self, snapshot: EpisodeSnapshot, most: int | None = None) -> Iterator[int]:
        """Personal statements first, then the newest. Gives the size of each batch when done."""
        if (embedder := self._sync.embedder) is None:
            return
        owed = snapshot.passages[self._table_for(snapshot, embedder)[0][:most]]
        try:
            for start in range(0, len(owed), EMBEDDED_AT_ONCE):
                batch = owed[start : start + EMBEDDED_AT_ONCE]
                owners = np.unique(snapshot.document_of_turn[batch["turn"]]).tolist()
                wanted = set(batch["digest"].tolist()) - self._known.keys()
                if not self._embed(embedder, [snapshot.documents[at] for at in owners], wanted):
                    return
                yield len(batch)
        finally:
            self._table = None if len(owed) else self._table

    def forget_all(self) -> None:
        """So that those which the catalog has lost are made and saved again."""
        with self._lock:
            self._model, self._table = "", None

    def _embed(self, embedder: Embedder, documents: Sequence[Document], wanted: set[int]) -> bool:
        found = {
            passage.digest: (document.source, passage.text)
            for document, passage in self._passages_of(documents if wanted else [])
            if passage.digest in wanted
        }
        self._unreadable |= wanted - found.keys()
        if not found:
            return True
        if (vectors := self._sync.encode([text for _, text in found.values()])) is None:
            return False
        rows = {d: (found[d][0], row.tobytes()) for d, row in zip(found, vectors, strict=True)}
        self._cache.save_vectors(embedder.encoder.identity, rows)
        with self._lock:
            if self._model == embedder.encoder.identity:
                self._known |= zip(
                    found, embedder.calibration.place(vectors, "document"), strict=True
                )
        return True

    def _table_for(
        self, snapshot: EpisodeSnapshot, embedder: Embedder
    ) -> tuple[Ints, Ints, Vectors]:
        with self._lock:
            model, width = embedder.encoder.identity, embedder.calibration.width
            if self._model != model:
                self._model, self._known, self._unreadable, self._table = model, {}, set(), None
            if (table := self._table) and table[0] is snapshot:
                return table[1:]
            wanted = _wanted(snapshot)
            digests: list[int] = snapshot.passages["digest"][wanted].tolist()
            missing = set(digests) - self._known.keys()
            if saved := missing and sound_vectors(self._cache.load_vectors(model, missing), width):
                rows = np.frombuffer(b"".join(saved.values()), np.float32).reshape(-1, width)
                self._known |= zip(saved, embedder.calibration.place(rows, "document"), strict=True)
            has = np.array([digest in self._known for digest in digests], np.bool_)
            lacks = ~has & ~np.isin(digests, list(self._unreadable))
            kept = [digest for digest in digests if digest in self._known]
            matrix = np.array([self._known[d] for d in kept], np.float32).reshape(-1, width)
            self._known = dict(zip(kept, matrix, strict=True))
            self._table = snapshot, wanted[lacks], wanted[has], matrix
            return self._table[1:]


def _wanted(snapshot: EpisodeSnapshot) -> Ints:
    owners = snapshot.owner_of_passage
    newest = np.argsort(snapshot.at[owners], kind="stable")[::-1]
    newest = newest[snapshot.is_live[owners[newest]]]
    is_personal = snapshot.passages["is_personal"][newest]
    return np.concatenate(
        [newest[is_personal][:MOST_STATEMENTS], newest[~is_personal][:MOST_PASSAGES]]
    )
