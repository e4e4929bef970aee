"""File changes that survive a crash, wholly or not at all."""

import os
import secrets
import stat
from pathlib import Path

from claude_mem.errors import failing_as

OWNER_ONLY_FOLDER, OWNER_ONLY_FILE = 0o700, 0o600


def make_folder(folder: Path, *, private: bool) -> None:
    if folder.is_dir():
        return
    make_folder(folder.parent, private=private)
    with failing_as(f"create {folder}"):
        folder.mkdir(OWNER_ONLY_FOLDER if private else 0o777, exist_ok=True)
        _sync_folder(folder.parent)


def write_file(path: Path, data: bytes, *, private: bool) -> None:
    make_folder(path.parent, private=private)
    draft = path.with_name(f".cmem-{secrets.token_hex(6)}.tmp")
    mode = OWNER_ONLY_FILE if private else 0o666
    with failing_as(f"write {path}"):
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if path.is_file():
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _sync_folder(path.parent)


def for_its_owner(name: str, flags: int) -> int:
    """An `opener`, for a file that is appended to and need not survive a crash."""
    return os.open(name, flags, OWNER_ONLY_FILE)


def remove_file(path: Path) -> None:
    with failing_as(f"remove {path}"):
        path.unlink(missing_ok=True)
        _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder, and journals renames by itself.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
