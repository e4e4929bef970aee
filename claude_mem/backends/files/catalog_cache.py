"""This process's copy of the catalog's files and records."""

import json
import os
import sqlite3

import msgspec

from claude_mem.backends.files import catalog
from claude_mem.backends.files.database import DamagedError, transaction
from claude_mem.backends.files.layout import SHELVES
from claude_mem.core.entry import Record
from claude_mem.core.errors import Problem
from claude_mem.core.snapshot import Records
from claude_mem.core.workspace import GLOBAL_FILE

MOST_KEYS = 2**26
"""Arrays are as long as the last key is high."""
FILE_PREFIXES = tuple(f"{scope}/" for scope in SHELVES)


class CatalogCache:
    """Follows the catalog by its generations, and notices damage that SQLite does not."""

    _generation: int

    def __init__(self) -> None:
        self._clear(None, "")

    def is_of(self, db: sqlite3.Connection) -> bool:
        state = db.execute("SELECT identity, generation >= ? FROM state", [self._generation])
        return state.fetchall() == [(self._identity, True)] and db is self._db

    def pull(self, db: sqlite3.Connection) -> set[str | None]:
        """Take in what any process has recorded. Returns the files that went, or None for any."""
        if db is self._db and self._is_level_with(db):
            return set()
        try:
            with transaction(db, write=False):
                [(identity, generation)] = db.execute("SELECT * FROM state").fetchall()
                if is_new := not self.is_of(db):
                    self._clear(db, identity)
                lost = self._pull_files(db)
                self._pull_records(db)
                self._generation = msgspec.convert(generation, int)
        except BaseException as error:
            self._clear(None, "")  # Half a pull would look like damage to the next one.
            if isinstance(error, ValueError | TypeError):
                raise DamagedError(str(error)) from error
            raise
        return {None} if is_new else {*lost}

    def dropped(self, db: sqlite3.Connection, records: Records) -> list[Record] | None:
        """Those that the catalog no longer has. None if its keys now mean other records."""
        if records.epoch is not self.records.epoch or not self.is_of(db):
            return None
        if records is self.records and self._is_level_with(db):
            return []
        return [records[key] for key in _gone(db, records)]

    def _is_level_with(self, db: sqlite3.Connection) -> bool:
        return db.execute("SELECT * FROM state").fetchall() == [(self._identity, self._generation)]

    def _clear(self, db: sqlite3.Connection | None, identity: str) -> None:
        self.stamps: dict[str, int] = {}
        self.problems: dict[str, list[Problem]] = {}
        self.records = Records(epoch=object())  # A backup has its original's identity.
        self._last_key = 0
        self._counts: dict[str, int] = {}
        """Of the files that do not hold exactly one record."""
        self._db = db
        self._identity = identity
        self._generation = -1

    def _pull_files(self, db: sqlite3.Connection) -> set[str]:
        newer = "SELECT name, stamp, problems, records FROM files WHERE generation > ?"
        for name, stamp, problems, count in db.execute(newer, (self._generation,)):
            file = os.fsdecode(name)
            self.stamps[file] = stamp
            self.problems.pop(file, None)
            self._counts.pop(file, None)
            if count != 1:
                self._counts[file] = count
            if problems:
                _require(file == GLOBAL_FILE or file.startswith(FILE_PREFIXES))
                _require("\0" not in file)
                self.problems[file] = [Problem(file, at, text) for at, text in json.loads(problems)]
        if db.execute("SELECT count(*) FROM files").fetchone() == (len(self.stamps),):
            return set()
        present = {os.fsdecode(name) for (name,) in db.execute("SELECT name FROM files")}
        _require(present <= self.stamps.keys())
        lost = self.stamps.keys() - present
        for file in lost:
            del self.stamps[file]
            self.problems.pop(file, None)
            self._counts.pop(file, None)
        return lost

    def _pull_records(self, db: sqlite3.Connection) -> None:
        added = {}
        newer = "SELECT key, body FROM records WHERE key > ? ORDER BY key"
        for key, body in db.execute(newer, (self._last_key,)):
            record = catalog.read_record(key, body)
            _require(self._last_key < key < MOST_KEYS and record.location in self.stamps)
            added[key], self._last_key = record, key
        (count,) = db.execute("SELECT count(*) FROM records").fetchone()
        gone = _gone(db, self.records) if count != len(self.records) + len(added) else set()
        if added or gone:
            self.records = self.records.changed(added, gone)
        _require(len(self.records) == count)
        # A record that damage has cut loose from its file would outlive every edit to it.
        _require(count == len(self.stamps) - len(self._counts) + sum(self._counts.values()))


def _gone(db: sqlite3.Connection, records: Records) -> set[int]:
    (keys,) = db.execute("SELECT json_group_array(key) FROM records").fetchone()
    return records.keys() - msgspec.json.decode(keys, type=list[int])


def _require(holds: bool) -> None:
    if not holds:
        raise DamagedError("its files and records disagree")
