"""What the index needs from an encoder."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors: TypeAlias = NDArray[np.float32]
Role: TypeAlias = Literal["query", "document"]


class Embedding(NamedTuple):
    """One text as the model sees it."""

    vector: Vectors
    tokens: bytes
    """For `late_interaction`. Only the default model gives any."""


class Encoder(Protocol):
    """Turns texts into vectors."""

    identity: str
    """Vectors are comparable only when their encoders have the same identity."""

    def encode(self, texts: Sequence[str], role: Role) -> Vectors:
        """One row of unit length for each text."""

    def encode_with_tokens(self, texts: Sequence[str], role: Role) -> list[Embedding]:
        return [Embedding(vector, b"") for vector in self.encode(texts, role)]

    def landmarks(self) -> Vectors | None:
        """What `embed_landmarks` gives for it, if that came with the model."""
        return None

    def close(self) -> None: ...


def unit_rows(rows: ArrayLike) -> Vectors:
    matrix = np.asarray(rows, dtype=np.float32)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return np.asarray(matrix / np.maximum(lengths, 1e-12), dtype=np.float32)
