"""Gives texts their vectors, and embeds only those that the catalog has not seen."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np

from claude_mem.index import catalog
from claude_mem.index.encoders.base import Encoder, Role, Vectors
from claude_mem.index.probes import PROBES
from claude_mem.index.space import Space
from claude_mem.store.database import Database
from claude_mem.text import digest_of

LOADED_AT_ONCE = 2_000
EMBEDDED_AT_ONCE = 128
"""Each batch is saved as it is done, so an interrupted first indexing carries on from there."""


class Embedder:
    def __init__(self, encoder: Encoder, database: Database) -> None:
        self.encoder = encoder
        self._database = database
        prompts, notes = zip(*PROBES, strict=True)
        self.space = Space(
            encoder.identity, self._all(prompts, "query"), self._all(notes, "document")
        )

    def placed(self, text: str, role: Role) -> Vectors:
        """For prompts and session notes, which are never written to disk."""
        vector: Vectors = self.space.place(self.encoder.encode([text], role), role)[0]
        return vector

    def all_placed(self, texts: Sequence[str]) -> Vectors:
        return self.space.place(self._all(texts, "document"), "document")

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        """Positions in `texts` with their vectors, until each has been given once."""
        return self._batches(texts, "document", width=self.space.width)

    def _all(self, texts: Sequence[str], role: Role) -> Vectors:
        rows: dict[int, Vectors] = {}
        for positions, vectors in self._batches(texts, role, width=None):
            rows.update(zip(positions, vectors, strict=True))
        return np.stack([rows[at] for at in range(len(texts))])

    def _batches(
        self, texts: Sequence[str], role: Role, width: int | None
    ) -> Iterator[tuple[list[int], Vectors]]:
        model = f"{self.encoder.identity} {role}"
        missing: dict[str, list[int]] = {}
        for start in range(0, len(texts), LOADED_AT_ONCE):
            digests = list(map(digest_of, texts[start : start + LOADED_AT_ONCE]))
            known = self._database.run(partial(catalog.load_vectors, model=model, digests=digests))
            positions = []
            for at, digest in enumerate(digests, start):
                if digest in known and width in (None, len(known[digest]) / 4):
                    positions.append(at)
                else:
                    missing.setdefault(digest, []).append(at)
            if positions:
                data = b"".join(known[digests[at - start]] for at in positions)
                yield positions, np.frombuffer(data, dtype=np.float32).reshape(len(positions), -1)
        for batch in _with_progress(sorted(missing, key=lambda d: len(texts[missing[d][0]]))):
            vectors = self.encoder.encode([texts[missing[digest][0]] for digest in batch], role)
            saved = dict(zip(batch, map(np.ndarray.tobytes, vectors), strict=True))
            self._database.run(partial(catalog.save_vectors, model=model, vectors=saved))
            repeats = [len(missing[digest]) for digest in batch]
            yield (
                [at for digest in batch for at in missing[digest]],
                vectors.repeat(repeats, axis=0),
            )


def _with_progress(digests: list[str]) -> Iterator[list[str]]:
    with ExitStack() as stack:
        bar = None
        if len(digests) > EMBEDDED_AT_ONCE:
            from tqdm import tqdm

            interval = 0.2 if sys.stderr and sys.stderr.isatty() else 5
            bar = tqdm(total=len(digests), desc="cmem: indexing", unit="", mininterval=interval)
            stack.enter_context(bar)
        for start in range(0, len(digests), EMBEDDED_AT_ONCE):
            batch = digests[start : start + EMBEDDED_AT_ONCE]
            yield batch
            if bar is not None:
                bar.update(len(batch))
