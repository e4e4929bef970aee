"""Tells whether a prepared model's files are as they were made. Most damage would still load."""

import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from claude_mem.core import durable
from claude_mem.core.errors import StoreError

CHECKSUMS_FILE = "checksums.json"
READ_AT_ONCE = 1024 * 1024


class _Noted(msgspec.Struct):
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
