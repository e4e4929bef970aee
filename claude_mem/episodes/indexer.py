"""Keeps the episodes' index equal to the conversations' files and to git's history."""

import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

import msgspec

from claude_mem.backends.files.database import transaction
from claude_mem.backends.files.layout import Layout
from claude_mem.core import locks
from claude_mem.core.durable import read_note
from claude_mem.core.errors import StoreError
from claude_mem.episodes import catalog, documents, jobs
from claude_mem.episodes.catalog import Source
from claude_mem.episodes.conversations import ConversationFiles, Line
from claude_mem.episodes.snapshot import EpisodeSnapshot
from claude_mem.repo import commits

logger = logging.getLogger(__name__)

SECONDS_PER_TRANSACTION = 0.1
COMMITS_AT_ONCE = 250
RESCAN_SECONDS = 30
"""An edit by hand changes no folder's time."""
TICK_NANOSECONDS = 20_000_000
"""A folder's time that is this new may not move with the next change."""
TURN_SECONDS = 120


class Following(msgspec.Struct, omit_defaults=True):
    """Commits are read only for someone who has run `learn`, which an app's users never do."""

    is_on: bool = False
    has_learned: bool = False
    forgotten: list[commits.Authorship] = []
    forgotten_before: float = 0
    """`learn` keeps no turn that is older."""


class Indexer:
    def __init__(self, layout: Layout, files: ConversationFiles) -> None:
        self.database = catalog.open_catalog(layout.episodes_catalog_file)
        self.following_file = files.folder / "commits.json"
        self.snapshot = EpisodeSnapshot()
        self._project = layout.project
        self._files = files
        self._lock = threading.RLock()
        self._state: tuple[bytes, int] | None = None
        self._scanned: tuple[int, float] | None = None
        self._following = Following()
        self._head: object = None
        self._commits: dict[str, int] = {}
        self._owed_files: list[str] = []
        self._owed_commits: list[str] = []

    @property
    def owed(self) -> int:
        return len(self._owed_files) + len(self._owed_commits)

    @property
    def owed_commits(self) -> int:
        return len(self._owed_commits)

    @property
    def is_stale(self) -> bool:
        scanned = self._scanned
        return bool(scanned and time.monotonic() - scanned[1] > RESCAN_SECONDS)

    @property
    def is_behind(self) -> bool:
        stamp, scanned = self._files.folder_stamp(), self._scanned
        return bool(self.owed or (stamp and (not scanned or scanned[0] != stamp or self.is_stale)))

    def distrust(self) -> None:
        self._scanned = None

    def refresh(self, seconds: float | None = None) -> EpisodeSnapshot:
        """Given `seconds`, it waits for nobody, and leaves for later what it has no time for."""
        if not self._files.folder_stamp() and not self.database.path.exists():
            self.snapshot, self._state = EpisodeSnapshot(), None
        elif self._lock.acquire(timeout=-1 if seconds is None else SECONDS_PER_TRANSACTION):
            try:
                self.update(seconds)
                while not self.database.run(self._mirror):
                    self.update(seconds)
            finally:
                self._lock.release()
        return self.snapshot

    def update(
        self, seconds: float | None = None, on_step: Callable[[], object] = lambda: None
    ) -> None:
        """The index on disk alone, which takes little memory."""
        deadline = None if seconds is None else time.monotonic() + seconds
        with self._lock:
            self.database.run(partial(self._look, is_hurried=seconds is not None))
            while self.owed and (deadline is None or time.monotonic() < deadline):
                with self._turn(TURN_SECONDS if seconds is None else 0) as is_ours:
                    if not is_ours and seconds is not None:
                        return
                    self.database.run(self._step)
                on_step()

    def update_files(self, *names: str) -> None:
        """After a write of ours, with no look at the other files."""

        def index(db: sqlite3.Connection) -> None:
            with transaction(db):
                for name in names:
                    self._index_file(db, name)

        with self._lock, self._turn(TURN_SECONDS):
            self.database.run(index)
            self._scanned = None

    def _look(self, db: sqlite3.Connection, *, is_hurried: bool) -> None:
        stamp, epoch = self._files.folder_stamp(), catalog.state(db)[0]
        if self._state is None or self._state[0] != epoch:
            self.snapshot, self._state = EpisodeSnapshot(), (epoch, -1)
            self._scanned = self._head = None
        if not self._scanned or self._scanned[0] != stamp or (self.is_stale and not is_hurried):
            is_settled = abs(time.time_ns() - stamp) > TICK_NANOSECONDS
            on_disk = self._files.stamps()
            known = {name: source.stamp for name, source in catalog.sources(db).items()}
            changed = [name for name in on_disk | known if on_disk.get(name) != known.get(name)]
            changed.sort(key=lambda name: (name not in on_disk, on_disk.get(name)), reverse=True)
            self._owed_files = changed
            self._following = read_note(self.following_file, Following) if stamp else Following()
            self._scanned = (stamp, time.monotonic()) if is_settled else None
        project = self._project if self._following.is_on else None
        head = project and (commits.head_stamp(project), self._following.forgotten)
        if head != self._head:
            names = commits.reachable(project, self._following.forgotten) if project else []
            self._commits = {name: depth for depth, name in enumerate(names)}
            known_commits = catalog.commits(db) if names else set()
            self._owed_commits = [name for name in self._commits if name not in known_commits]
            self._head = head

    def _step(self, db: sqlite3.Connection) -> None:
        done, until = 0, time.monotonic() + SECONDS_PER_TRANSACTION
        batch = [] if self._owed_files else self._owed_commits[:COMMITS_AT_ONCE]
        read = list(commits.read(self._project, batch)) if self._project and batch else []
        with transaction(db):
            for commit in read:
                catalog.replace(db, commit.hash, -1, [documents.of_commit(commit)])
            for name in self._owed_files:
                self._index_file(db, name)
                if problem := self._files.problem(name):
                    logger.warning("skipping %s", problem)
                done += 1
                if time.monotonic() > until:
                    break
        del self._owed_commits[: len(batch)], self._owed_files[:done]

    def _index_file(self, db: sqlite3.Connection, name: str) -> None:
        files, known = self._files, catalog.source(db, name)
        if (stamp := files.stamp(name)) == (known and known.stamp):
            return
        header = files.header(name)
        start = known.resume_at if known and stamp and stamp[2] == known.stamp[2] else 0
        start = resume_at = start if known and known.checksum == files.checksum(name, start) else 0
        oldest = known.captured_at if known and start else math.inf

        def noting_age(lines: Iterator[Line]) -> Iterator[Line]:
            nonlocal oldest
            for line in lines:
                if line.turn.text:
                    oldest = min(oldest, line.turn.age_mark)
                yield line

        def found() -> Iterator[tuple[documents.Document, bytes]]:
            nonlocal resume_at
            last_start = start
            for job in jobs.split(noting_age(files.lines(name, start))):
                resume_at, last_start = last_start, job[0].line.start
                yield documents.of_job(name, header, job)

        catalog.replace(db, name, start, found())
        compacted_at = header.compacted_at.timestamp() if header and header.compacted_at else 0
        checksum = files.checksum(name, resume_at)
        source = stamp and Source(stamp, compacted_at, oldest, resume_at, checksum)
        first_turn = next((turn.id for turn in files.turns(name)), None)
        catalog.note_source(db, name, first_turn, source)

    def _mirror(self, db: sqlite3.Connection) -> bool:
        """False if the catalog has been replaced since it was compared with the files."""
        with transaction(db, write=False):
            snapshot, state = self.snapshot, catalog.state(db)
            if not self._state or self._state[0] != state[0]:
                return False
            if state != self._state:
                if 2 * snapshot.is_stored.sum() < len(snapshot.documents):
                    snapshot = EpisodeSnapshot()
                rows = catalog.documents_after(db, snapshot.last_key)
                snapshot = snapshot.extended(rows, catalog.keys(db))
                snapshot = replace(snapshot, sources=catalog.sources(db))
        if snapshot.commits is not self._commits:
            snapshot = replace(snapshot, commits=self._commits)
        self.snapshot, self._state = snapshot, state
        return True

    @contextmanager
    def _turn(self, seconds: float) -> Iterator[bool]:
        """Lets a prompt see that another process is indexing, where SQLite would make it wait."""
        with ExitStack() as stack:
            is_ours = self.database.is_in_memory
            with suppress(StoreError):
                lock_file = self.database.path.with_suffix(".lock")
                is_ours = is_ours or bool(stack.enter_context(locks.locked(lock_file, seconds)))
            yield is_ours
