"""Follows the files in the background. Events are only hints: the disk is what gets compared."""

import logging
import os
import stat
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from claude_mem.backends.files.folder_events import folder_events
from claude_mem.backends.files.layout import SHELVES
from claude_mem.backends.files.scan import is_entry_name
from claude_mem.core.entry import Record, Scope
from claude_mem.core.errors import Problem
from claude_mem.core.forking import ForkGuard
from claude_mem.core.results import Change
from claude_mem.core.snapshot import Snapshot

if TYPE_CHECKING:
    from claude_mem.backends.files.store import FileStore

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.2
SETTLE_SECONDS = 0.06
"""Long enough for an editor to finish a save, and for the file's stamp to be trusted."""
FULL_SCAN_SECONDS = 30


class Watcher:
    """Tells the store which files to look at, so that its readers need not scan them all.

    It stays with the process that made it. A forked child's readers scan.
    """

    def __init__(
        self,
        store: "FileStore",
        on_change: Callable[[Change], None] | None,
        on_round: Callable[[Snapshot, threading.Event], None],
    ) -> None:
        self._on_round = on_round
        self._store = store
        self._on_change = on_change
        self._pid = os.getpid()
        self._names: dict[Path, str] = {}
        """Each shelf's, as the catalog has it."""
        self._watched: dict[Path, int] = {}
        """With their inodes."""
        self._outdated: set[Path] = set()
        self._stirred = threading.Event()
        self._stopped = threading.Event()
        self._round = ForkGuard()
        self._thread = threading.Thread(target=self._run, name="cmem-watcher", daemon=True)
        self._scopes: tuple[Scope, ...] = ()
        self._inodes: dict[Path, int | None] = {}
        """Of every folder that holds entries or might, while all that exist are watched."""
        self._last_fault = ""
        self._events = folder_events(self._note)
        store.is_watched, store.collect_hints = self._sees_everything, self._collect
        try:
            self._renew_watches()
            self._snapshot = store.snapshot()
        except BaseException:
            self._events.close()
            raise
        self._problems = set(store.problems())
        self._thread.start()

    def stop(self) -> None:
        if os.getpid() == self._pid:
            for event in (self._stopped, self._round.interrupt, self._stirred):
                event.set()
            self._thread.join()
            self._inodes = {}
            self._events.close()

    def _run(self) -> None:
        scanned_at = time.monotonic()
        while not self._stopped.is_set():
            if time.monotonic() - scanned_at > FULL_SCAN_SECONDS:
                self._store.hint(None)
                scanned_at = time.monotonic()
            try:
                self._catch_up()
            except Exception as error:  # noqa: BLE001 - the thread's edge; readers now scan.
                self._inodes = {}
                self._complain(f"the watcher cannot keep up: {error}")
            self._stirred.wait(TICK_SECONDS)
            self._events.collect()
            if self._stirred.is_set():
                self._stopped.wait(SETTLE_SECONDS)
                self._stirred.clear()

    def _catch_up(self) -> None:
        with self._round.lock:
            self._renew_watches()
            snapshot = self._store.snapshot()
            problems = set(self._store.problems())
            self._on_round(snapshot, self._round.interrupt)
        if self._on_change:
            for change in _changes(self._snapshot, snapshot, problems - self._problems):
                self._on_change(change)
        self._snapshot, self._problems = snapshot, problems

    def _renew_watches(self) -> None:
        """A watch dies silently with its folder, as when a checkout removes the store."""
        layout = self._store.layout
        scopes = layout.scopes
        wanted = {
            layout.folder_of(scope) / shelf: f"{scope}/{shelf}"
            for scope in scopes
            for shelf in SHELVES[scope]
        }
        self._names |= wanted
        inodes = {folder: inode for folder in wanted if (inode := _inode(folder))}
        if self._outdated or inodes != self._watched or scopes != self._scopes:
            self._inodes, self._scopes = {}, scopes
            outdated, self._outdated = self._outdated, set()
            for folder, inode in list(self._watched.items()):
                if folder in outdated or inodes.get(folder) != inode:
                    self._events.unwatch(folder)
                    del self._watched[folder]
            for folder in inodes.keys() - self._watched.keys():
                try:
                    self._events.watch(folder)
                    self._watched[folder] = inodes[folder]
                except OSError as error:
                    self._events.unwatch(folder)
                    if not isinstance(error, FileNotFoundError):
                        self._complain(f"cannot watch {folder} ({error}), so it is polled")
            self._store.hint(None)
        is_complete = inodes == self._watched
        self._inodes = {folder: inodes.get(folder) for folder in wanted} if is_complete else {}

    def _sees_everything(self) -> bool:
        """A folder that appeared since the last tick has sent no events."""
        if os.getpid() != self._pid or self._outdated or not (inodes := self._inodes):
            return False
        has_same_scopes = self._scopes == self._store.layout.scopes
        return has_same_scopes and all(_inode(path) == inode for path, inode in inodes.items())

    def _collect(self) -> None:
        if os.getpid() == self._pid:  # A child would take its parent's events.
            self._events.collect()

    def _note(self, folder: Path, file: Path | None) -> None:
        if file is None:
            self._outdated.add(folder)
            self._store.hint(None)
        elif is_entry_name(file.name) and file.is_relative_to(folder):
            parts = file.relative_to(folder).parts
            if not any(part.startswith(".") for part in parts):
                self._store.hint("/".join((self._names[folder], *parts)))
        self._stirred.set()

    def _complain(self, fault: str) -> None:
        if fault != self._last_fault:
            logger.warning(fault)
        self._last_fault = fault


def _inode(folder: Path) -> int | None:
    try:
        status = os.stat(folder)
    except OSError:  # A scan reports the cause.
        return None
    return (status.st_ino or 1) if stat.S_ISDIR(status.st_mode) else None


def _changes(before: Snapshot, after: Snapshot, broken: set[Problem]) -> list[Change]:
    changes = [Change("broken", str(problem)) for problem in sorted(broken, key=str)]
    if before.records is after.records:
        return changes
    old, new = (_current(one, other) for one, other in ((before, after), (after, before)))
    broken_files = {problem.file for problem in broken}
    for place, record in sorted((old | new).items()):
        if place not in new:
            if after.file_of(record) not in broken_files:
                changes.append(Change("removed", record.id, record.scope))
        elif place not in old:
            changes.append(Change("added", record.id, record.scope))
        elif old[place].entry != record.entry:
            changes.append(Change("changed", record.id, record.scope))
    return changes


def _current(snapshot: Snapshot, other: Snapshot) -> dict[tuple[str, str], Record]:
    """The current entries of `snapshot` that `other` does not have in the same form."""
    return {
        (record.location, record.id): record
        for key, record in snapshot.records.items()
        if record.shelf == "entries" and other.records.get(key) is not record
    }
