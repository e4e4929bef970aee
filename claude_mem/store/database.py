"""A SQLite file in HOME that starts afresh when it is found damaged or gone."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from claude_mem import limits
from claude_mem.errors import StoreError, failing_as
from claude_mem.store import durable

Result = TypeVar("Result")

ATTEMPTS = 4
# No new file would cure these.
MACHINE_FAULTS = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_PERM)


class DamagedError(sqlite3.DatabaseError):
    """SQLite can read the file, but what it holds makes no sense."""


class Database:
    """Uses a rollback journal: with WAL, truncating its shared memory kills every reader."""

    def __init__(self, path: Path, schema: str, version: int, *, synchronous: bool = True) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._schema = schema
        self._version = version
        self._synchronous = synchronous
        self._connection: sqlite3.Connection | None = None
        self._file_id: tuple[int, int] | None = None

    def run(self, job: Callable[[sqlite3.Connection], Result]) -> Result:
        """`job` may run again, on a new and empty file."""
        with self.lock:
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    return job(self._connect())
                except sqlite3.DatabaseError as error:
                    code = (getattr(error, "sqlite_errorcode", 0) or 0) & 0xFF
                    if code in MACHINE_FAULTS or attempt == ATTEMPTS:
                        raise StoreError(f"Could not use {self.path}: {error}.") from error
                    # A first failure may be another process replacing the file: only reopen.
                    self.discard() if attempt > 1 else self.close()
        raise AssertionError("unreachable")

    def close(self) -> None:
        with self.lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def discard(self) -> None:
        with self.lock, failing_as(f"replace {self.path}"):
            self.close()
            if self._file_id == _file_id(self.path):
                Path(f"{self.path}-journal").unlink(missing_ok=True)
                self.path.unlink(missing_ok=True)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is not None and self._file_id == _file_id(self.path):
            return self._connection
        self.close()
        durable.make_folder(self.path.parent, private=True)
        with failing_as(f"create {self.path}"):
            # Never open a file that exists: closing it would drop this process's SQLite locks.
            if not self.path.exists():
                self.path.touch(durable.OWNER_ONLY_FILE)
        self._file_id = _file_id(self.path)
        self._connection = connection = sqlite3.connect(
            self.path,
            timeout=limits.LOCK_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA journal_mode = TRUNCATE")
        connection.execute(f"PRAGMA synchronous = {'NORMAL' if self._synchronous else 'OFF'}")
        if _version_of(connection) == 0:
            with transaction(connection):
                if _version_of(connection) == 0:
                    for statement in self._schema.split(";"):
                        connection.execute(statement)
                    connection.execute(f"PRAGMA user_version = {self._version}")
        if _version_of(connection) != self._version:
            self.close()
            raise DamagedError("it was written by another version")
        return connection


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool = True) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with connection:
        yield


def _version_of(connection: sqlite3.Connection) -> int:
    with closing(connection.execute("PRAGMA user_version")) as cursor:
        return int(cursor.fetchone()[0])


def _file_id(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
