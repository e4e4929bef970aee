"""The description that a prepared model's folder carries."""

from pathlib import Path
from typing import Self

import msgspec

MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "weights.bin"
VOCABULARY_FILE = "vocabulary.db"
LANDMARKS_FILE = "landmarks.npy"
ORIGINAL_FOLDER = "original"


class Manifest(msgspec.Struct, frozen=True):
    identity: str
    max_tokens: int
    pad_token: int
    prefixes: dict[str, str]
    """What the model wants in front of a query or a document."""
    lowercase: bool = False
    conversion_failure: str | None = None
    """When set, the folder holds the original model instead of an ONNX graph."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / MANIFEST_FILE).read_bytes(), type=cls)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_bytes(msgspec.json.encode(self))
