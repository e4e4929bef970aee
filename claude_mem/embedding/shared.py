"""One copy of a model: the service's while that is up, and otherwise one in this process."""

import threading
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from claude_mem.core import service_client
from claude_mem.embedding.encoder import Embedding, Encoder, Role, Vectors
from claude_mem.embedding.prepared import PreparedModel

PATIENCE_SECONDS = 15
"""The service may still be loading it."""
SECONDS_PER_TEXT = 0.5

_loaded: dict[Path, Encoder] = {}
_loading = threading.Lock()


class SharedEncoder(Encoder):
    """Asks the service for vectors, and loads the model itself if there is no answer."""

    def __init__(self, name: str, model: PreparedModel, home: Path) -> None:
        self._name = name
        self._model = model
        self._home = home
        is_ready = model.is_ready
        if not is_ready:
            self.close()  # This process may have loaded it before it was damaged or deleted.
        is_lent = is_ready and service_client.is_listening(home)
        self.identity = (model.manifest() if is_lent else _load(model)).identity

    def encode(self, texts: Sequence[str], role: Role) -> Vectors:
        return np.stack([one.vector for one in self.encode_with_tokens(texts, role)])

    def encode_with_tokens(self, texts: Sequence[str], role: Role) -> list[Embedding]:
        if self._model.folder not in _loaded:
            request = {"model": self._name, "identity": self.identity, "role": role, "texts": texts}
            seconds = PATIENCE_SECONDS + SECONDS_PER_TEXT * len(texts)
            answer = service_client.ask(self._home, {"encode": request}, seconds)
            if answer and "embeddings" in answer:
                return [
                    Embedding(np.frombuffer(b64decode(vector), np.float32), b64decode(tokens))
                    for vector, tokens in answer["embeddings"]
                ]
        return _load(self._model).encode_with_tokens(texts, role)

    def landmarks(self) -> Vectors:
        return self._model.landmarks()

    def close(self) -> None:
        """After a failure, so that the next use loads it afresh."""
        with _loading:
            _loaded.pop(self._model.folder, None)


def lend(request: Mapping[str, Any]) -> dict[str, Any]:
    """The service's side of `SharedEncoder.encode_with_tokens`."""
    model = PreparedModel.named(request["model"])
    if not model.is_ready or model.manifest().identity != request["identity"]:
        return {}
    found = _load(model).encode_with_tokens(request["texts"], request["role"])
    return {"embeddings": [[b64encode(bytes(part)).decode() for part in one] for one in found]}


def _load(model: PreparedModel) -> Encoder:
    if encoder := _loaded.get(model.folder):
        return encoder
    with _loading:
        if model.folder not in _loaded:
            _loaded[model.folder] = model.open()
        return _loaded[model.folder]
