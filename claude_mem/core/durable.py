"""Files on this machine: changes that survive a crash, small JSON notes, and change stamps."""

import errno
import os
import secrets
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from claude_mem.core import jsonfile, system
from claude_mem.core.errors import StoreError, failing_as
from claude_mem.core.patterns import regex

OWNER_ONLY_FOLDER, OWNER_ONLY_FILE = 0o700, 0o600
UNTRUSTED = 0
"""A stamp that no file has, so that the file is read again."""
SECOND = 1_000_000_000
FINE_CLOCK_TICK, COARSE_CLOCK_TICK = SECOND // 20, 2 * SECOND
DRAFT_NAME = regex(r"\.cmem-[0-9a-f]{12}\.tmp")


def make_folder(folder: Path, *, private: bool) -> None:
    with failing_as(f"create {folder}"):
        if not folder.is_dir():
            make_folder(folder.parent, private=private)
            folder.mkdir(OWNER_ONLY_FOLDER if private else 0o777, exist_ok=True)
            system.sync_folder(folder.parent)


def write_file(path: Path, data: bytes, *, private: bool, drafts: Path | None = None) -> None:
    """The draft is made in `drafts` if that is on the same file system, or else beside `path`."""
    make_folder(path.parent, private=private)
    mode = OWNER_ONLY_FILE if private else 0o666
    with failing_as(f"write {path}"):
        try:
            _replace(path, data, mode, drafts or path.parent)
        except OSError as error:
            if error.errno not in (errno.EXDEV, errno.ENOENT):  # The latter: a sweep took it.
                raise
            _replace(path, data, mode, path.parent)
        system.sync_folder(path.parent)


def for_its_owner(name: str, flags: int) -> int:
    """An `opener`, for a file that is appended to and need not survive a crash."""
    return os.open(name, flags, OWNER_ONLY_FILE)


def remove_file(path: Path) -> None:
    with failing_as(f"remove {path}"):
        system.remove(path)
        system.sync_folder(path.parent)


def sweep(folder: Path, *, deep: bool = False) -> None:
    """Remove the drafts of writers that were killed, and sync what they had renamed.

    It needs no lock, since a writer that is still alive makes its draft again.
    """
    with failing_as(f"clear the drafts from {folder}"), suppress(FileNotFoundError):
        with os.scandir(folder) as listing:
            children = list(listing)
        for child in children:
            if child.is_dir(follow_symlinks=False):
                if deep:
                    sweep(Path(child), deep=True)
            elif DRAFT_NAME.fullmatch(child.name):
                _remove_draft(Path(child))
        system.sync_folder(folder)


def _remove_draft(draft: Path) -> None:
    try:
        draft.unlink(missing_ok=True)
    except PermissionError as error:
        if not system.is_anothers(error):
            raise


def _replace(path: Path, data: bytes, mode: int, drafts: Path) -> None:
    draft = drafts / f".cmem-{secrets.token_hex(6)}.tmp"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.is_file():
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            file.flush()
            system.sync(file.fileno())
        system.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


Note = TypeVar("Note")


def read_note(file: Path, kind: type[Note]) -> Note:
    """A file that is not there yet reads as `kind()`."""
    with failing_as(f"read {file}"):
        try:
            return msgspec.json.decode(file.read_bytes().decode("utf-8-sig"), type=kind)
        except FileNotFoundError:
            return kind()
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise StoreError(f"{file} is damaged ({error}). Mend or delete it.") from error


def write_note(file: Path, note: object) -> None:
    write_file(file, jsonfile.dump(msgspec.to_builtins(note)), private=True)


def change_note(file: Path, kind: type[Note], change: Callable[[Note], object]) -> None:
    """`change` alters the note in place. The caller holds the lock that guards the file."""
    note = read_note(file, kind)
    before = msgspec.json.encode(note)
    change(note)
    if msgspec.json.encode(note) != before:
        write_note(file, note)


def trusted_stamp(status: os.stat_result) -> int:
    """A file as new as the clock's tick could change again and keep its stamp."""
    tick = FINE_CLOCK_TICK if status.st_mtime_ns % SECOND else COARSE_CLOCK_TICK
    now = time.time_ns()
    is_fresh = any(abs(now - at) < tick for at in (status.st_mtime_ns, status.st_ctime_ns))
    return UNTRUSTED if is_fresh else stamp_of(status)


def stamp_of(status: os.stat_result) -> int:
    # The change time catches an edit that keeps the size and puts the old mtime back.
    # The inode catches a folder that takes another's name.
    inode = system.listed_inode(status)
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, inode)) or 1
