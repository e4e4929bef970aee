"""A SQLite file in HOME that starts afresh when it is found damaged or gone."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from claude_mem.core import durable, limits, locks, system
from claude_mem.core.errors import StoreError, failing_as
from claude_mem.core.forking import ForkGuard

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

ATTEMPTS = 4
OLDEST_SQLITE = (3, 24)
"""The first with ON CONFLICT DO UPDATE."""
# No new file would cure these.
MACHINE_FAULTS = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
)


class DamagedError(sqlite3.DatabaseError):
    """SQLite can read the file, but what it holds makes no sense."""


class UnwritableError(StoreError):
    """The disk is full or read-only, or something else is in the file's place."""


class Database:
    """One SQLite file. It has a rollback journal, since truncating a WAL kills every reader."""

    def __init__(
        self,
        path: Path,
        schema: str,
        version: int,
        *,
        is_cache: bool = True,
        may_use_memory: bool = False,
    ) -> None:
        """If it `may_use_memory`, it carries on with a copy there once the file is unwritable."""
        self.path = path
        self._guard = ForkGuard()
        self.lock = self._guard.lock
        self._pid = os.getpid()
        self._schema = schema
        self._version = version
        self._is_cache = is_cache
        self._may_use_memory = may_use_memory
        self.is_in_memory = False
        self._connection: sqlite3.Connection | None = None
        self._file_id: tuple[int, int] | None = None

    def run(self, job: Callable[[sqlite3.Connection], Result]) -> Result:
        """`job` may run again, on a new and empty file."""
        with self.lock:
            try:
                return self._run(job)
            except UnwritableError as error:
                if self.is_in_memory or not self._may_use_memory:
                    raise
                logger.warning("%s Carrying on in memory, which is slower to start.", error)
            self._move_to_memory()
            return self._run(job)

    @contextmanager
    def taking_turns(self, seconds: float) -> Iterator[bool]:
        """For long work that processes share. False if another kept its turn for so long."""
        with ExitStack() as stack:
            is_ours = self.is_in_memory
            with suppress(StoreError):
                lock_file = self.path.with_suffix(".lock")
                is_ours = is_ours or bool(stack.enter_context(locks.locked(lock_file, seconds)))
            yield is_ours

    def close(self) -> None:
        with self.lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def discard(self) -> None:
        with self.lock, _writing(f"replace {self.path}"):
            self.close()
            if not self.is_in_memory and self._file_id == _file_id(self.path):
                system.remove(Path(f"{self.path}-journal"))
                system.remove(self.path)

    def _run(self, job: Callable[[sqlite3.Connection], Result]) -> Result:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return job(self._connect())
            # SQLite's message about a damaged schema quotes it, and so may not be text.
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                code = (getattr(error, "sqlite_errorcode", 0) or 0) & 0xFF
                message = f"Could not use {self.path}: {error}."
                if code == sqlite3.SQLITE_BUSY:
                    raise StoreError(message) from error
                if attempt == ATTEMPTS:
                    raise UnwritableError(message) from error
                # A first failure may be another process replacing the file: only reopen.
                self.close() if attempt == 1 or code in MACHINE_FAULTS else self.discard()
        raise AssertionError("unreachable")

    def _connect(self) -> sqlite3.Connection:
        is_ours = self._pid == os.getpid()  # A connection must not be used across a fork.
        is_current = self.is_in_memory or (is_ours and self._file_id == _file_id(self.path))
        if self._connection and is_current:
            return self._connection
        require_sqlite()
        self.close()
        self._pid = os.getpid()
        if not self.is_in_memory:
            with _writing(f"create {self.path}"):
                durable.make_folder(self.path.parent, private=True)
                # Never open a file that exists: closing it would drop this process's SQLite locks.
                if not self.path.exists():
                    self.path.touch(durable.OWNER_ONLY_FILE)
            self._file_id = _file_id(self.path)
        self._connection = connection = _open(":memory:" if self.is_in_memory else self.path)
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA journal_mode = TRUNCATE")
        # The others hold counts, and one lost to a power cut is not worth a flush on every prompt.
        connection.execute(f"PRAGMA synchronous = {'NORMAL' if self._is_cache else 'OFF'}")
        if _version_of(connection) == 0:
            with transaction(connection):
                if _version_of(connection) == 0:
                    for statement in self._schema.split(";"):
                        connection.execute(statement)
                    connection.execute(f"PRAGMA user_version = {self._version}")
        if (version := _version_of(connection)) != self._version:
            self.close()
            if version > self._version and not self._is_cache:
                raise UnwritableError(f"A newer claude_mem wrote {self.path}. Upgrade this one.")
            raise DamagedError("it was written by another version")
        return connection

    def _move_to_memory(self) -> None:
        self.close()
        self.is_in_memory = True
        with (
            suppress(sqlite3.DatabaseError, UnicodeDecodeError),
            closing(_open(f"{self.path.as_uri()}?mode=ro", uri=True)) as file,
            transaction(file, write=False),  # Or the copying would wait for a lock without end.
        ):
            if _version_of(file) == self._version:
                self._connection = _open(":memory:")
                file.backup(self._connection)


@cache
def require_sqlite() -> None:
    """Python uses the system's SQLite, and what that lacks would pass for damage."""
    try:
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript("CREATE VIRTUAL TABLE t USING fts5(x); SELECT json_array()")
        is_enough = sqlite3.sqlite_version_info >= OLDEST_SQLITE
    except sqlite3.OperationalError:
        is_enough = False
    if not is_enough:
        raise StoreError(
            f"claude_mem needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later with FTS5 and "
            f"JSON, which this Python's SQLite {sqlite3.sqlite_version} is not. "
            "Install it in another Python, such as one from `uv python install`."
        )


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool = True) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with connection:
        yield


@contextmanager
def _writing(action: str) -> Iterator[None]:
    try:
        with failing_as(action):
            yield
    except StoreError as error:
        raise UnwritableError(str(error)) from error


def _open(place: Path | str, *, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(
        place,
        timeout=limits.LOCK_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        uri=uri,
    )


def _version_of(connection: sqlite3.Connection) -> int:
    with closing(connection.execute("PRAGMA user_version")) as cursor:
        return int(cursor.fetchone()[0])


def _file_id(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
