"""The SQLite cache of file stamps, parsed entries, keywords and vectors, shared by processes."""

import json
import os
import sqlite3
import zlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from claude_mem.backends.files import entry_files, scan
from claude_mem.backends.files.database import DamagedError, Database, transaction
from claude_mem.backends.files.layout import Layout
from claude_mem.core.durable import UNTRUSTED, trusted_stamp
from claude_mem.core.entry import DERIVED, Record
from claude_mem.core.errors import Problem
from claude_mem.core.jsonfile import BrokenFileError
from claude_mem.core.protocols import VectorCache
from claude_mem.core.terms import terms_of_entry
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import GLOBAL_FILE

VERSION = 4
"""Raise this whenever the schema, the reading of entries or their terms change."""

SCHEMA = """
CREATE TABLE state (identity TEXT NOT NULL, generation INTEGER NOT NULL);
INSERT INTO state VALUES (hex(randomblob(8)), 0);
CREATE TABLE files (
    name BLOB PRIMARY KEY, stamp INTEGER, digest TEXT, problems BLOB, generation INTEGER,
    records INTEGER
) WITHOUT ROWID;
CREATE INDEX files_by_generation ON files (generation);
CREATE TABLE records (
    key INTEGER PRIMARY KEY AUTOINCREMENT, file BLOB, text_digest TEXT, body BLOB
);
CREATE INDEX records_by_file ON records (file);
CREATE VIRTUAL TABLE keywords USING fts5(terms, tokenize = 'ascii', columnsize = 0);
CREATE VIRTUAL TABLE occurrences USING fts5vocab(keywords, instance);
CREATE TABLE vectors (digest TEXT, model TEXT, vector BLOB, UNIQUE (digest, model))
"""
SPARE_VECTORS = 20_000
"""Vectors of texts that have gone are kept for the branch that still has them, up to this many."""

EMBEDDING_SECONDS = 5

_decode_record = msgspec.json.Decoder(Record).decode
_decode_keys = msgspec.json.Decoder(list[int]).decode


class CatalogVectors(VectorCache):
    """The catalog's table of vectors."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self, model: str, digests: Sequence[str]) -> dict[str, bytes]:
        # Each digest is read from its vector's own row, in case SQLite's index points at another.
        query = (
            "SELECT digest, vector FROM vectors WHERE typeof(vector) = 'blob' AND rowid IN ("
            "SELECT rowid FROM vectors "
            "WHERE model = ? AND digest IN (SELECT value FROM json_each(?)))"
        )
        return self._database.run(lambda db: dict(db.execute(query, (model, json.dumps(digests)))))

    def save(self, model: str, vectors: dict[str, bytes]) -> None:
        def save(db: sqlite3.Connection) -> None:
            rows = ((digest, model, vector) for digest, vector in vectors.items())
            with transaction(db):
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
                _trim_vectors(db)

        self._database.run(save)

    def embedding(self) -> AbstractContextManager[object]:
        return self._database.taking_turns(EMBEDDING_SECONDS)


def open_catalog(path: Path, *, may_use_memory: bool = False) -> Database:
    return Database(path, SCHEMA, VERSION, may_use_memory=may_use_memory)


def read_record(key: int, body: bytes) -> Record:
    """SQLite has no checksums, and would hand back a flipped digit as the truth."""
    record = _decode_record(body)
    if record.key != _checksum(body):
        raise DamagedError(f"record {key} has changed")
    msgspec.structs.force_setattr(record, "key", key)  # Nobody else has it yet.
    return record


def record_files(db: sqlite3.Connection, layout: Layout, files: Sequence[str]) -> None:
    """Files are read inside the transaction, so an older reading never replaces a newer one."""
    with transaction(db):
        generation = _next_generation(db)
        for file in files:
            _record_file(db, layout, file, generation)


def record_derived(db: sqlite3.Connection, records: list[Record], stamp: int | None) -> None:
    with transaction(db):
        generation, name = _next_generation(db), DERIVED.encode()
        if stamp is None:
            _drop_file(db, name)
        else:
            _record_contents(db, name, stamp, DERIVED, entry_files.Contents(records), generation)


def keys_holding(db: sqlite3.Connection, terms: Sequence[str], *, inside: bool) -> list[list[int]]:
    """For each term, a key for each occurrence. Terms are bound values, never FTS query syntax."""
    test = "instr(term, value)" if inside else "term = value"
    # One array is many times quicker to fetch than a row for each.
    keys = f"SELECT json_group_array(doc) FROM occurrences WHERE {test}"
    rows = db.execute(f"SELECT ({keys}) FROM json_each(?)", [json.dumps(terms, ensure_ascii=False)])
    return [_keys(found) for (found,) in rows]


def all_keys_holding(db: sqlite3.Connection) -> dict[str, Sequence[int]]:
    rows = db.execute("SELECT term, json_group_array(doc) FROM occurrences GROUP BY term")
    return {term: array("q", _keys(keys)) for term, keys in rows}


def distrust(db: sqlite3.Connection) -> None:
    """Have every file read again, and keep nothing but sound vectors."""
    with transaction(db):
        if db.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise DamagedError("it fails SQLite's own check")
        db.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")
        db.execute(
            "UPDATE files SET stamp = ?, digest = NULL, generation = ?",
            (UNTRUSTED, _next_generation(db)),
        )


def purge(db: sqlite3.Connection, records: Sequence[Record]) -> None:
    """Leave no trace of them. A file that still holds one is read afresh by its next reader."""
    with transaction(db):
        _next_generation(db)
        digests = json.dumps([digest_of(record.entry.indexed_text) for record in records])
        files = db.execute(
            "SELECT DISTINCT file FROM records "
            "WHERE text_digest IN (SELECT value FROM json_each(?)) "
            "OR json_extract(CAST(body AS TEXT), '$.id') IN (SELECT value FROM json_each(?))",
            (digests, json.dumps([record.id for record in records])),
        ).fetchall()
        for (file,) in files:
            _drop_file(db, file)
        db.execute(
            "DELETE FROM vectors WHERE digest IN (SELECT value FROM json_each(?))", [digests]
        )
        # FTS5 only marks rows as deleted until its segments are rewritten.
        db.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")


def _trim_vectors(db: sqlite3.Connection) -> None:
    (count,) = db.execute("SELECT count(*) FROM vectors").fetchone()
    if count > SPARE_VECTORS:
        (in_use,) = db.execute("SELECT count(*) FROM records").fetchone()
        if count > 2 * in_use + SPARE_VECTORS:
            db.execute(
                "DELETE FROM vectors WHERE rowid IN (SELECT rowid FROM vectors "
                "WHERE digest NOT IN (SELECT text_digest FROM records) ORDER BY rowid LIMIT ?)",
                (count - in_use - SPARE_VECTORS // 2,),
            )


def _keys(listed: str) -> list[int]:
    try:
        return _decode_keys(listed)
    except msgspec.DecodeError as error:
        raise DamagedError(str(error)) from error


def _body(record: Record) -> bytes:
    """The row has the key, so in the body that field, the last, is free to hold the checksum."""
    checksum = _checksum(msgspec.json.encode(record))
    return msgspec.json.encode(msgspec.structs.replace(record, key=checksum))


def _checksum(body: bytes) -> int:
    return zlib.crc32(body[: body.rindex(b":")])


def _next_generation(db: sqlite3.Connection) -> int:
    db.execute("UPDATE state SET generation = generation + 1")
    return int(db.execute("SELECT max(generation) FROM state").fetchone()[0] or 0)


def _record_file(db: sqlite3.Connection, layout: Layout, file: str, generation: int) -> None:
    name = os.fsencode(file)
    stamp, digest = UNTRUSTED, None
    try:
        status = scan.status_of(layout, file) if _is_in_scope(layout, file) else None
        if status is None:
            _drop_file(db, name)
            return
        stamp = trusted_stamp(status)
        data = entry_files.read_bytes(layout, file)
        digest = digest_of(data)
        same = "UPDATE files SET stamp = ?, generation = ? WHERE name = ? AND digest = ?"
        if db.execute(same, (stamp, generation, name, digest)).rowcount:
            return
        contents = entry_files.parse_file(file, data)
    except FileNotFoundError:
        _drop_file(db, name)
        return
    except (BrokenFileError, OSError) as error:
        contents = entry_files.Contents(problems=[Problem(file, None, str(error))])
        if isinstance(error.__cause__ or error, OSError):
            stamp = UNTRUSTED  # The machine's trouble can pass without the file changing.
    _record_contents(db, name, stamp, digest, contents, generation)


def _record_contents(
    db: sqlite3.Connection,
    name: bytes,
    stamp: int,
    digest: str | None,
    contents: entry_files.Contents,
    generation: int,
) -> None:
    """Records that have not changed keep their keys and their terms."""
    is_known = "SELECT 1 FROM files WHERE name = ? AND digest IS NOT NULL"
    may_stay = db.execute(is_known, (name,)).fetchone()
    held: dict[bytes, list[int]] = defaultdict(list)
    last_key = 0
    for key, body in db.execute("SELECT key, body FROM records WHERE file = ?", (name,)):
        held[_without_length(body) if may_stay else b""].append(key)
        last_key = max(last_key, key)
    new = []
    for record in contents.records:
        if keys := held and held.get(_without_length(msgspec.json.encode(record))):
            keys.pop()
        else:
            new.append(record)
    _drop_records(db, [key for keys in held.values() for key in keys])
    problems = [(problem.line, problem.message) for problem in contents.problems]
    listed = json.dumps(problems) if problems else None
    db.execute(
        "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
        (name, stamp, digest, listed, generation, len(contents.records)),
    )
    for record in new:
        entry = record.entry
        terms = terms_of_entry(entry)
        body = _body(msgspec.structs.replace(record, length=len(terms)))
        key = db.execute(
            "INSERT INTO records VALUES (NULL, ?, ?, ?)",
            (name, digest_of(entry.indexed_text), body),
        ).lastrowid
        if not key or key <= last_key:
            raise DamagedError("a key was given out twice")
        db.execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", (key, " ".join(terms)))


def _without_length(body: object) -> bytes:
    """And without the key, which follows it."""
    return body.rpartition(b',"length":')[0] if isinstance(body, bytes) else b""


def _is_in_scope(layout: Layout, file: str) -> bool:
    """Private memory is out of reach while the project's store is missing."""
    return file == GLOBAL_FILE or file.partition("/")[0] in layout.indexed_scopes


def _drop_file(db: sqlite3.Connection, name: bytes) -> None:
    keys = db.execute("SELECT key FROM records WHERE file = ?", (name,)).fetchall()
    _drop_records(db, [key for (key,) in keys])
    db.execute("DELETE FROM files WHERE name = ?", (name,))


def _drop_records(db: sqlite3.Connection, keys: Sequence[int]) -> None:
    db.executemany("DELETE FROM keywords WHERE rowid = ?", zip(keys))
    db.executemany("DELETE FROM records WHERE key = ?", zip(keys))
