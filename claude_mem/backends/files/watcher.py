"""Follows the files in the background. Events are only hints: the disk is what gets compared."""

import logging
import os
import stat
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from claude_mem.backends.files.layout import SHELVES
from claude_mem.backends.files.scan import is_entry_name
from claude_mem.core.entry import Record, Scope
from claude_mem.core.errors import Problem
from claude_mem.core.results import Change
from claude_mem.core.snapshot import Snapshot

if TYPE_CHECKING:
    from claude_mem.backends.files.store import FileStore

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.2
SETTLE_SECONDS = 0.06
"""Long enough for an editor to finish a save, and for the file's stamp to be trusted."""
FULL_SCAN_SECONDS = 30
CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Watcher:
    """Tells the store which files to look at, so that its readers need not scan them all."""

    def __init__(
        self,
        store: "FileStore",
        on_change: Callable[[Change], None] | None,
        on_round: Callable[[Snapshot, threading.Event], None],
    ) -> None:
        self._on_round = on_round
        self._store = store
        self._on_change = on_change
        self._observer = Observer()
        self._watches: dict[str, _Watch] = {}
        self._stirred = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="cmem-watcher", daemon=True)
        self._scopes: tuple[Scope, ...] = ()
        self._inodes: dict[Path, int | None] = {}
        """Of every folder that holds entries or might, while all that exist are watched."""
        self._last_fault = ""
        self._observer.start()
        store.is_watched = self._sees_everything
        try:
            self._renew_watches()
            self._snapshot = store.snapshot()
        except BaseException:
            self._observer.stop()
            raise
        self._problems = set(store.problems())
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._stirred.set()
        self._thread.join()
        self._inodes = {}
        self._observer.stop()
        self._observer.join()

    def _run(self) -> None:
        scanned_at = time.monotonic()
        while not self._stopped.is_set():
            if time.monotonic() - scanned_at > FULL_SCAN_SECONDS:
                self._store.hint(None)
                scanned_at = time.monotonic()
            try:
                self._renew_watches()
                self._catch_up()
            except Exception as error:  # noqa: BLE001 - the thread's edge; readers now scan.
                self._inodes = {}
                self._complain(f"the watcher cannot keep up: {error}")
            if self._stirred.wait(TICK_SECONDS):
                self._stopped.wait(SETTLE_SECONDS)
                self._stirred.clear()

    def _catch_up(self) -> None:
        snapshot = self._store.snapshot()
        problems = set(self._store.problems())
        self._on_round(snapshot, self._stopped)
        if self._on_change:
            for change in _changes(self._snapshot, snapshot, problems - self._problems):
                self._on_change(change)
        self._snapshot, self._problems = snapshot, problems

    def _renew_watches(self) -> None:
        """A watch dies silently with its folder, as when a checkout removes the store."""
        layout = self._store.layout
        wanted = {
            f"{scope}/{shelf}": layout.folder_of(scope) / shelf
            for scope in layout.scopes
            for shelf in SHELVES[scope]
        }
        inodes = {name: inode for name, path in wanted.items() if (inode := _inode(path))}
        is_changed, self._scopes = self._scopes != layout.scopes, layout.scopes
        for name, watch in list(self._watches.items()):
            if watch.is_dead or inodes.get(name) != watch.inode:
                self._observer.unschedule(self._watches.pop(name).handle)
                is_changed = True
        for name in inodes.keys() - self._watches.keys():
            watch = _Watch(name, wanted[name], inodes[name], self._hint)
            try:
                watch.handle = self._observer.schedule(
                    watch, str(wanted[name]), recursive=True, event_filter=CHANGES
                )
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    self._complain(f"cannot watch {wanted[name]} ({error}), so it is polled")
            else:
                self._watches[name] = watch
            is_changed = True
        if is_changed:
            self._store.hint(None)
        is_complete = inodes.keys() == self._watches.keys()
        self._inodes = {wanted[name]: inodes.get(name) for name in wanted} if is_complete else {}

    def _sees_everything(self) -> bool:
        """A folder that appeared since the last tick has sent no events."""
        inodes = self._inodes
        has_same_scopes = bool(inodes) and self._scopes == self._store.layout.scopes
        return has_same_scopes and all(_inode(path) == inode for path, inode in inodes.items())

    def _hint(self, file: str | None) -> None:
        self._store.hint(file)
        self._stirred.set()

    def _complain(self, fault: str) -> None:
        if fault != self._last_fault:
            logger.warning(fault)
        self._last_fault = fault


class _Watch(events.FileSystemEventHandler):
    """The events of one folder."""

    handle: ObservedWatch

    def __init__(
        self, name: str, folder: Path, inode: int, hint: Callable[[str | None], None]
    ) -> None:
        self.inode = inode
        self.is_dead = False
        self._name = name
        self._folder = folder
        self._hint = hint

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if event.is_directory:
            # Folders that come and go quickly can slip from a recursive watch: start a new one.
            self.is_dead = True
            self._hint(None)
            return
        for path in map(Path, map(os.fsdecode, filter(None, (event.src_path, event.dest_path)))):
            if is_entry_name(path.name) and path.is_relative_to(self._folder):
                parts = path.relative_to(self._folder).parts
                if not any(part.startswith(".") for part in parts):
                    self._hint("/".join((self._name, *parts)))

    def on_events_lost(self, event: events.EventsLostEvent) -> None:
        self._hint(None)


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
