"""This process's copy of the catalog's files and records."""

import json
import os
import sqlite3

import msgspec

from claude_mem.entry import Record
from claude_mem.errors import Problem
from claude_mem.store.database import DamagedError, transaction
from claude_mem.store.records import Records

_decode_record = msgspec.json.Decoder(Record).decode


class Mirror:
    _generation: int

    def __init__(self) -> None:
        self._clear("")

    def pull(self, db: sqlite3.Connection) -> None:
        """Take in what any process has recorded since the last pull."""
        if db.execute("SELECT * FROM state").fetchall() == [(self.identity, self._generation)]:
            return
        try:
            with transaction(db, write=False):
                [(identity, generation)] = db.execute("SELECT * FROM state").fetchall()
                if identity != self.identity or generation < self._generation:
                    self._clear(identity)
                self._pull_files(db)
                self._pull_records(db)
                self._generation = generation
        except (ValueError, TypeError) as error:
            self._clear("")
            raise DamagedError(str(error)) from error

    def _clear(self, identity: str) -> None:
        self.identity = identity
        """Keys mean the same only for as long as this does."""
        self.stamps: dict[str, int] = {}
        self.problems: dict[str, list[Problem]] = {}
        self.records = Records()
        self.lengths: dict[int, int] = {}
        self.last_key = 0
        self._generation = -1

    def _pull_files(self, db: sqlite3.Connection) -> None:
        newer = "SELECT name, stamp, problems FROM files WHERE generation > ?"
        for name, stamp, problems in db.execute(newer, (self._generation,)):
            file = os.fsdecode(name)
            self.stamps[file] = stamp
            self.problems.pop(file, None)
            if problems:
                self.problems[file] = [Problem(file, *rest) for rest in json.loads(problems)]
        if db.execute("SELECT count(*) FROM files").fetchone() != (len(self.stamps),):
            present = {os.fsdecode(name) for (name,) in db.execute("SELECT name FROM files")}
            for file in self.stamps.keys() - present:
                del self.stamps[file]
                self.problems.pop(file, None)

    def _pull_records(self, db: sqlite3.Connection) -> None:
        added = {}
        newer = "SELECT key, length, body FROM records WHERE key > ? ORDER BY key"
        for key, length, body in db.execute(newer, (self.last_key,)):
            added[key] = msgspec.structs.replace(_decode_record(body), key=key)
            self.lengths[key] = length
        gone: set[int] = set()
        count = len(self.records) + len(added)
        if db.execute("SELECT count(*) FROM records").fetchone() != (count,):
            (keys,) = db.execute("SELECT json_group_array(key) FROM records").fetchone()
            gone = self.records.keys() - msgspec.json.decode(keys)
        for key in gone:
            del self.lengths[key]
        if added or gone:
            self.records = self.records.changed(added, gone)
        self.last_key = max(added, default=self.last_key)
