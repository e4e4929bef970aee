"""Keeps the episodes' index equal to the conversations' files and to git's history."""

import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

from claude_mem.backends.files import episode_catalog
from claude_mem.backends.files.conversations import ConversationFiles
from claude_mem.backends.files.database import transaction
from claude_mem.backends.files.episode_catalog import IndexedFile
from claude_mem.backends.files.layout import Layout
from claude_mem.backends.files.notes import NoteFiles
from claude_mem.core.conversation import Line
from claude_mem.episodes import documents, jobs
from claude_mem.episodes.history import LEARN_STATE, LearnState
from claude_mem.episodes.snapshot import EpisodeIndex, EpisodeSnapshot, Source
from claude_mem.repo import commits

logger = logging.getLogger(__name__)

SECONDS_PER_TRANSACTION = 0.1
COMMITS_AT_ONCE = 250
RESCAN_SECONDS = 30
"""An edit by hand changes no folder's time."""
TICK_NANOSECONDS = 20_000_000
"""A folder's time that is this new may not move with the next change."""
TURN_SECONDS = 120


class EpisodeCatalog(EpisodeIndex):
    """The episodes' index as a SQLite file, which a project's worktrees share."""

    def __init__(self, layout: Layout, files: ConversationFiles) -> None:
        self.database = episode_catalog.open_catalog(layout.episodes_catalog_file)
        self._notes = NoteFiles(files.folder.parent)
        self.snapshot = EpisodeSnapshot()
        self._project = layout.project
        self._files = files
        self._lock = threading.RLock()
        self._state: tuple[bytes, int] | None = None
        self._scanned: tuple[int, float] | None = None
        self._learned = LearnState()
        self._head: object = None
        self._commits: dict[str, int] = {}
        self._owed_files: list[str] = []
        self._owed_commits: list[str] = []

    @property
    def owed(self) -> int:
        return len(self._owed_files) + len(self._owed_commits)

    @property
    def _is_stale(self) -> bool:
        scanned = self._scanned
        return bool(scanned and time.monotonic() - scanned[1] > RESCAN_SECONDS)

    @property
    def is_behind(self) -> bool:
        stamp, scanned = self._files.folder_stamp(), self._scanned
        return bool(self.owed or (stamp and (not scanned or scanned[0] != stamp or self._is_stale)))

    def invalidate(self) -> None:
        self._scanned = None

    def refresh(self, seconds: float | None = None) -> EpisodeSnapshot:
        """Given `seconds`, it waits for nobody, and leaves for later what it has no time for."""
        if not self._files.folder_stamp() and not self.database.path.exists():
            self.snapshot, self._state = EpisodeSnapshot(), None
        elif self._lock.acquire(timeout=-1 if seconds is None else SECONDS_PER_TRANSACTION):
            try:
                self._update(seconds)
                while not self.database.run(self._load):
                    self._update(seconds)
            finally:
                self._lock.release()
        return self.snapshot

    def forks_of(self, first_turn: str) -> list[str]:
        if not self._files.folder_stamp():
            return []
        return self.database.run(partial(episode_catalog.forks, first_turn=first_turn))

    def load_vectors(self, model: str, digests: Collection[int]) -> dict[int, bytes]:
        return self.database.run(lambda db: episode_catalog.load_vectors(db, model, digests))

    def save_vectors(self, model: str, vectors: Mapping[int, tuple[str, bytes]]) -> None:
        def save(db: sqlite3.Connection) -> None:
            with transaction(db):
                episode_catalog.save_vectors(db, model, vectors)

        self.database.run(save)

    def discard(self) -> None:
        self.refresh()
        self.database.discard()

    def update(self, on_commits: Callable[[int, int], object] = lambda done, of: None) -> int:
        self._update(seconds=0)
        total = len(self._owed_commits)
        self._update(on_step=lambda: total and on_commits(total - len(self._owed_commits), total))
        return total

    def _update(
        self, seconds: float | None = None, on_step: Callable[[], object] = lambda: None
    ) -> None:
        """The index on disk alone, which takes little memory."""
        deadline = None if seconds is None else time.monotonic() + seconds
        with self._lock:
            self.database.run(partial(self._look, is_hurried=seconds is not None))
            while self.owed and (deadline is None or time.monotonic() < deadline):
                with self.database.taking_turns(TURN_SECONDS if seconds is None else 0) as is_ours:
                    if not is_ours and seconds is not None:
                        return
                    self.database.run(self._step)
                on_step()

    def index(self, *names: str) -> None:
        """After a write of ours, with no look at the other files."""

        def index_all(db: sqlite3.Connection) -> None:
            with transaction(db):
                for name in names:
                    self._index_file(db, name)

        with self._lock, self.database.taking_turns(TURN_SECONDS):
            self.database.run(index_all)
            self._scanned = None

    def _look(self, db: sqlite3.Connection, *, is_hurried: bool) -> None:
        stamp, epoch = self._files.folder_stamp(), episode_catalog.state(db)[0]
        if self._state is None or self._state[0] != epoch:
            self.snapshot, self._state = EpisodeSnapshot(), (epoch, -1)
            self._scanned = self._head = None
        if not self._scanned or self._scanned[0] != stamp or (self._is_stale and not is_hurried):
            is_settled = abs(time.time_ns() - stamp) > TICK_NANOSECONDS
            on_disk = self._files.stamps()
            known = {name: source.stamp for name, source in episode_catalog.sources(db).items()}
            changed = [name for name in on_disk | known if on_disk.get(name) != known.get(name)]
            changed.sort(key=lambda name: (name not in on_disk, on_disk.get(name)), reverse=True)
            self._owed_files = changed
            self._learned = self._notes.read(LEARN_STATE, LearnState) if stamp else LearnState()
            self._scanned = (stamp, time.monotonic()) if is_settled else None
        project = self._project if self._learned.is_on else None
        head = project and (commits.head_stamp(project), self._learned.forgotten)
        if head != self._head:
            names = commits.reachable(project, self._learned.forgotten) if project else []
            self._commits = {name: depth for depth, name in enumerate(names)}
            known_commits = episode_catalog.commits(db) if names else set()
            self._owed_commits = [name for name in self._commits if name not in known_commits]
            self._head = head

    def _step(self, db: sqlite3.Connection) -> None:
        done, until = 0, time.monotonic() + SECONDS_PER_TRANSACTION
        batch = [] if self._owed_files else self._owed_commits[:COMMITS_AT_ONCE]
        read = list(commits.read(self._project, batch)) if self._project and batch else []
        with transaction(db):
            for commit in read:
                episode_catalog.replace(db, commit.hash, -1, [documents.of_commit(commit)])
            for name in self._owed_files:
                self._index_file(db, name)
                if problem := self._files.problem(name):
                    logger.warning("skipping %s", problem)
                done += 1
                if time.monotonic() > until:
                    break
        del self._owed_commits[: len(batch)], self._owed_files[:done]

    def _index_file(self, db: sqlite3.Connection, name: str) -> None:
        files, known = self._files, episode_catalog.source(db, name)
        if (stamp := files.version(name)) == (known and known.stamp):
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

        episode_catalog.replace(db, name, start, found())
        compacted_at = Source.of(header, ()).compacted_at
        checksum = files.checksum(name, resume_at)
        source = stamp and IndexedFile(compacted_at, oldest, stamp, resume_at, checksum)
        first_turn = next((turn.id for turn in files.turns(name)), None)
        episode_catalog.note_source(db, name, first_turn, source)

    def _load(self, db: sqlite3.Connection) -> bool:
        """False if the catalog has been replaced since it was compared with the files."""
        with transaction(db, write=False):
            snapshot, state = self.snapshot, episode_catalog.state(db)
            if not self._state or self._state[0] != state[0]:
                return False
            if state != self._state:
                if 2 * snapshot.is_stored.sum() < len(snapshot.documents):
                    snapshot = EpisodeSnapshot()
                rows = episode_catalog.documents_after(db, snapshot.last_key)
                snapshot = snapshot.extended(rows, episode_catalog.keys(db))
                snapshot = replace(snapshot, sources=episode_catalog.sources(db))
        if snapshot.commits is not self._commits:
            snapshot = replace(snapshot, commits=self._commits)
        self.snapshot, self._state = snapshot, state
        return True
