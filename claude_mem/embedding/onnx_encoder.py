"""Serves a converted model with ONNX Runtime."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from claude_mem.core.errors import ModelError
from claude_mem.embedding.encoder import Encoder, Role, Vectors, unit_rows
from claude_mem.embedding.manifest import GRAPH_FILE, Manifest
from claude_mem.embedding.vocabulary import Vocabulary

# ONNX Runtime reads this as it is imported, and reports usage unless it is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

TOKENS_PER_BATCH = 1024
ERRORS_ONLY = 3


class OnnxEncoder(Encoder):
    """Runs a converted model in this process."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.identity = manifest.identity
        self._manifest = manifest
        self._folder = folder
        self._vocabulary = Vocabulary(folder)
        with self._reading():
            self._session = _open_session(folder / GRAPH_FILE)

    def encode(self, texts: Sequence[str], role: Role) -> Vectors:
        rows = [self._tokenize(text, role) for text in texts]
        vectors: dict[int, Vectors] = {}
        for batch in _batches_by_length(rows):
            vectors.update(zip(batch, self._run([rows[at] for at in batch]), strict=True))
        return unit_rows([vectors[at] for at in range(len(rows))])

    def warm_up(self) -> None:
        with self._reading():
            self._vocabulary.whole()

    def close(self) -> None:
        """The session holds nothing but memory."""

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Neither library has a narrower root for its errors.
            raise ModelError(
                f"the converted model is damaged ({error}); "
                f"delete {self._folder} to have it rebuilt"
            ) from error

    def _tokenize(self, text: str, role: Role) -> list[int]:
        text = self._manifest.prefixes.get(role, "") + text
        with self._reading():
            tokens = self._vocabulary.ids_of(text.lower() if self._manifest.lowercase else text)
        half = self._manifest.max_tokens // 2
        # Both ends are kept, because a request often follows a pasted log.
        return tokens if len(tokens) <= 2 * half else tokens[:half] + tokens[-half:]

    def _run(self, rows: list[list[int]]) -> Vectors:
        shape = len(rows), max(1, *map(len, rows))
        tokens = np.full(shape, self._manifest.pad_token, dtype=np.int64)
        mask = np.zeros(shape, dtype=np.int64)
        for at, row in enumerate(rows):
            tokens[at, : len(row)] = row
            mask[at, : len(row)] = 1
        with self._reading():
            vectors: Vectors = self._session.run(None, {"tokens": tokens, "mask": mask})[0]
        return vectors


def _open_session(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = ERRORS_ONLY
    # Spinning workers would take the cores from the search that follows each prompt.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])


def _batches_by_length(rows: list[list[int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    for at in sorted(range(len(rows)), key=lambda at: len(rows[at])):
        if batch and (len(batch) + 1) * len(rows[at]) > TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch
