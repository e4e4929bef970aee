"""Lists the entry files with a stamp each, which changes whenever the file does."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from claude_mem.backends.files.layout import GLOBAL_FILE, SHELVES, Layout

UNTRUSTED = 0
"""A stamp that no file has, so that the file is read again."""
UNKNOWN = -1
"""Of what cannot be looked at. No catalog holds it, so reading is tried and reports the cause."""

SECOND = 1_000_000_000
FINE_CLOCK_TICK, COARSE_CLOCK_TICK = SECOND // 20, 2 * SECOND


def scan_all(layout: Layout) -> dict[str, int]:
    stamps = scan_files(layout, [GLOBAL_FILE])
    for scope in layout.scopes:
        for shelf in SHELVES[scope]:
            name, folder = f"{scope}/{shelf}", layout.folder_of(scope) / shelf
            if scope == "project" and (folder.is_symlink() or folder.parent.is_symlink()):
                stamps[name] = UNTRUSTED
            else:
                _scan_folder(folder, name, stamps)
    return stamps


def folder_stamps(layout: Layout) -> dict[str, int]:
    """A shelf's changes when a file is created in it, removed, or replaced by another."""
    shelves = (f"{scope}/{shelf}" for scope in layout.scopes for shelf in SHELVES[scope])
    return scan_files(layout, shelves)


def scan_files(layout: Layout, files: Iterable[str]) -> dict[str, int]:
    stamps = {}
    for file in files:
        try:
            if status := status_of(layout, file):
                stamps[file] = _stamp(status)
        except OSError:
            stamps[file] = UNKNOWN
    return stamps


def status_of(layout: Layout, file: str) -> os.stat_result | None:
    try:
        # People link global.json to their dotfiles. Links anywhere else are not followed.
        return os.stat(layout.place_of(file), follow_symlinks=file == GLOBAL_FILE)
    except (FileNotFoundError, NotADirectoryError):
        return None


def trusted_stamp(status: os.stat_result) -> int:
    """A file as new as the clock's tick could change again and keep its stamp."""
    tick = FINE_CLOCK_TICK if status.st_mtime_ns % SECOND else COARSE_CLOCK_TICK
    now = time.time_ns()
    is_fresh = any(abs(now - at) < tick for at in (status.st_mtime_ns, status.st_ctime_ns))
    return UNTRUSTED if is_fresh else _stamp(status)


def is_entry_name(name: str) -> bool:
    """Editors' lock and swap files start with a dot."""
    return name[-5:].lower() == ".json" and not name.startswith(".")


def _scan_folder(top: Path, top_name: str, stamps: dict[str, int]) -> None:
    folders = [(str(top), top_name)]
    while folders:
        folder, name = folders.pop()
        try:
            with os.scandir(folder) as listing:
                children = [child for child in listing if not child.name.startswith(".")]
        except FileNotFoundError:
            continue
        except OSError:
            stamps[name] = UNTRUSTED
            continue
        for child in children:
            if child.is_dir(follow_symlinks=False):
                folders.append((child.path, f"{name}/{child.name}"))
            elif is_entry_name(child.name) or child.is_symlink():
                try:
                    stamps[f"{name}/{child.name}"] = _stamp(child.stat(follow_symlinks=False))
                except FileNotFoundError:
                    continue
                except OSError:
                    stamps[f"{name}/{child.name}"] = UNKNOWN


def _stamp(status: os.stat_result) -> int:
    # The change time catches an edit that keeps the size and puts the old mtime back.
    # The inode catches a folder that takes another's name. Windows lists files without theirs.
    inode = 0 if os.name == "nt" else status.st_ino
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, inode)) or 1


ALWAYS_SCANNED_FILES = 500
TRUSTED_FOR_SCANS = 50
"""In times its own duration, so that scans take the same small share of a run of any size."""


class LastScan:
    """What it can miss is a file that was edited in place, or in a subfolder, moments ago."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folders: dict[str, int] | None = None
        self._trusted_until = 0.0

    @contextmanager
    def renewed(self) -> Iterator[None]:
        self._folders = None
        started, folders = time.monotonic(), folder_stamps(self._layout)
        yield
        self._trusted_until = started + TRUSTED_FOR_SCANS * (time.monotonic() - started)
        self._folders = folders

    def holds(self, files: int, *, is_watched: bool) -> bool:
        is_recent = is_watched or time.monotonic() < self._trusted_until
        is_worth_it = files > ALWAYS_SCANNED_FILES and is_recent
        return is_worth_it and self._folders == folder_stamps(self._layout)

    def note_own_write(self) -> None:
        if self._folders is not None:
            self._folders = folder_stamps(self._layout)
