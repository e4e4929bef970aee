"""How often each memory was shown as relevant. Kept in HOME, and written without the write lock."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial

from claude_mem.entry import Record, Scope
from claude_mem.store.database import Database, transaction
from claude_mem.store.layout import Layout
from claude_mem.store.lineage import Name

SCHEMA = """
CREATE TABLE uses (
    scope TEXT, id TEXT, count INTEGER NOT NULL, last_used TEXT NOT NULL, PRIMARY KEY (scope, id)
) WITHOUT ROWID
"""
COUNT_ONE = """
INSERT INTO uses VALUES (?, ?, 1, ?)
ON CONFLICT DO UPDATE SET count = count + 1, last_used = excluded.last_used
"""
SELECT_COUNTS = """
SELECT scope, id, count FROM uses WHERE scope = ? AND id IN (SELECT value FROM json_each(?))
"""


class Usage:
    def __init__(self, layout: Layout) -> None:
        def database(scope: Scope) -> Database:
            # A count lost to a power cut is not worth a flush on every prompt.
            return Database(layout.notes_folder(scope) / "usage.db", SCHEMA, 1, synchronous=False)

        self._databases: dict[Scope, Database] = {"global": database("global")}
        if layout.project is not None:
            self._databases["project"] = self._databases["private"] = database("private")

    def counts(self, records: Iterable[Record]) -> dict[Name, int]:
        def select(scope: Scope, ids: list[str], db: sqlite3.Connection) -> dict[Name, int]:
            rows = db.execute(SELECT_COUNTS, (scope, json.dumps(ids))).fetchall()
            return {(scope, name): count for scope, name, count in rows}

        counts: dict[Name, int] = {}
        for scope, database, ids in self._by_scope(records):
            if database.path.exists():
                counts |= database.run(partial(select, scope, ids))
        return counts

    def count(self, records: Iterable[Record], now: datetime) -> None:
        for scope, database, ids in self._by_scope(records):
            rows = [(scope, name, now.isoformat(timespec="seconds")) for name in ids]
            database.run(partial(_execute_all, COUNT_ONE, rows))

    def purge(self, record: Record) -> None:
        database = self._databases[record.scope]
        if database.path.exists():
            statement = "DELETE FROM uses WHERE scope = ? AND id = ?"
            database.run(partial(_execute_all, statement, [record.name]))

    def close(self) -> None:
        for database in self._databases.values():
            database.close()

    def _by_scope(self, records: Iterable[Record]) -> Iterator[tuple[Scope, Database, list[str]]]:
        names = {record.name for record in records}
        for scope, database in self._databases.items():
            if ids := [name for of_scope, name in names if of_scope == scope]:
                yield scope, database, ids


def _execute_all(statement: str, rows: Iterable[tuple[str, ...]], db: sqlite3.Connection) -> None:
    with transaction(db):
        db.executemany(statement, rows)
