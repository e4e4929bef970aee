"""What a prepared model's folder holds, and whether that is as it was made."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec

from claude_mem.core import durable
from claude_mem.core.errors import StoreError

MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "weights.bin"
VOCABULARY_FILE = "vocabulary.msgpack"
LANDMARKS_FILE = "landmarks.npy"
TABLE_FILE = "table.bin"
TOKEN_STATISTICS_FILE = "tokens.npz"
MAX_TOKENS = 512


class Manifest(msgspec.Struct, frozen=True):
    """How to run a prepared model."""

    identity: str
    max_tokens: int
    prefixes: dict[str, str]
    """What the model wants in front of a query or a document."""
    lowercase: bool = False

    @classmethod
    def read(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / MANIFEST_FILE).read_bytes(), type=cls)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_bytes(msgspec.json.encode(self))


CHECKSUMS_FILE = "checksums.json"
READ_AT_ONCE = 1024 * 1024


class _Noted(msgspec.Struct):
    """One file as it was made. Most damage would still load, so it has a checksum."""

    size: int
    modified: int
    checksum: int


def write_checksums(folder: Path) -> None:
    files = (f for f in folder.rglob("*") if f.is_file() and f.name != CHECKSUMS_FILE)
    _write(folder, {file.relative_to(folder).as_posix(): _look_at(file, None) for file in files})


def is_damaged(folder: Path, *, thoroughly: bool = False) -> bool:
    """Reading it all would slow each command, so only files that were touched are read."""
    try:
        data = (folder / CHECKSUMS_FILE).read_bytes()
    except OSError:
        return False
    try:
        noted = msgspec.json.decode(data, type=dict[str, _Noted])
        found = {n: _look_at(folder / n, None if thoroughly else noted[n]) for n in noted}
    except (msgspec.DecodeError, ValueError, FileNotFoundError, IsADirectoryError):
        return True
    except OSError:
        return False  # No new conversion would cure that, and loading it reports the cause.
    if any(found[name].checksum != noted[name].checksum for name in noted):
        return True
    if found != noted:
        with suppress(StoreError):  # It was only copied. Spare the next command the reading.
            _write(folder, found)
    return False


def _look_at(file: Path, noted: _Noted | None) -> _Noted:
    status = file.stat()
    if noted and (noted.size, noted.modified) == (status.st_size, status.st_mtime_ns):
        return noted
    checksum = 0
    with file.open("rb") as stream:
        while data := stream.read(READ_AT_ONCE):
            checksum = zlib.crc32(data, checksum)
    return _Noted(status.st_size, status.st_mtime_ns, checksum)


def _write(folder: Path, files: dict[str, _Noted]) -> None:
    durable.write_file(folder / CHECKSUMS_FILE, msgspec.json.encode(files), private=False)
