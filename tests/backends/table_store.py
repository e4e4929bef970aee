"""A store that keeps rows in tables, in memory. It has only what the protocols require.

It shows that nothing above `backends` needs files, and is the model for a store on a database.
"""

import itertools
import threading
from collections import defaultdict
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from claude_mem import StoreError
from claude_mem.core.conversation import Line
from claude_mem.core.entry import Record, utc_now
from claude_mem.core.protocols import (
    ConversationStore,
    LockedScope,
    Notes,
    Store,
    UsageStore,
    VectorCache,
)
from claude_mem.core.results import Day, Use
from claude_mem.core.snapshot import Records, Snapshot
from claude_mem.core.terms import terms_of_entry
from claude_mem.core.text import digest_of
from claude_mem.episodes import documents, jobs
from claude_mem.episodes.snapshot import EpisodeIndex, EpisodeSnapshot, Source

TEAM = object()
"""Owns the project's rows."""


class Tables:
    """The database. Every table is keyed by its owner first."""

    def __init__(self):
        self.entries = defaultdict(dict)
        self.notes = defaultdict(dict)
        self.uses = defaultdict(dict)
        self.days = defaultdict(dict)
        self.log = defaultdict(list)
        self.conversations = defaultdict(dict)
        self.vectors = {}
        self.locks = defaultdict(threading.Lock)
        self.sequence = itertools.count(1)


class TableStore(Store):
    def __init__(self, tables, workspace, user):
        self.workspace = workspace
        self.usage = UsageRows(tables, user)
        self.vectors = VectorRows(tables.vectors)
        self.conversations = ConversationRows(tables, user)
        self.episodes = RebuiltEpisodes(self.conversations)
        self.tables = tables
        self.user = user
        self._snapshot = Snapshot(Records(), utc_now())

    @property
    def scopes(self):
        return "project", "private", "global"

    def require_writable(self, scope):
        pass

    def snapshot(self, *, may_lag=False):
        with self.tables.locks["commit"]:
            rows = self.tables.entries[TEAM] | self.tables.entries[self.user]
            records, now = self._snapshot.records, utc_now()
            if rows.keys() != records.keys():
                records = Records(dict(sorted(rows.items())), self.tables)
            if not self._snapshot.is_current(records, now):
                self._snapshot = Snapshot(records, now)
            return self._snapshot

    def transact(self, scope, job, concerning=None):
        owner = TEAM if scope == "project" else self.user
        with self.tables.locks[owner]:
            return job(EntryRows(self, self.tables.entries[owner], scope))

    def purge(self, records):
        digests = {digest_of(record.entry.indexed_text) for record in records}
        for key in [key for key in self.tables.vectors if key[1] in digests]:
            del self.tables.vectors[key]

    def notes(self, subject):
        if subject == "installation":
            return NoteRows(self.tables, TEAM, subject)
        return NoteRows(self.tables, self.user, "private" if subject == "project" else subject)

    def all_notes(self, *, of_everyone=False):
        users = {user for user, _ in self.tables.notes} - {TEAM} if of_everyone else ()
        subjects = "private", "global"
        return [NoteRows(self.tables, u, one) for u in {self.user, *users} for one in subjects]

    def other_conversations(self, scope):
        users = self.tables.conversations.keys() - {self.user} if scope == "project" else ()
        return [ConversationRows(self.tables, user) for user in users]

    def close(self):
        pass


class EntryRows(LockedScope):
    def __init__(self, store, rows, scope):
        self._store, self._rows, self._scope = store, rows, scope

    def snapshot(self):
        return self._store.snapshot()

    def insert(self, id, entry, shelf, folder=""):
        return self._put(Record(id, self._scope, shelf, "", entry, folder))

    def update(self, record, change):
        stored = self._stored(record)
        entry = change(stored.entry)
        return stored if entry == stored.entry else self._put(replace(stored, entry=entry), stored)

    def move(self, record, shelf):
        stored = self._stored(record)
        return self._put(replace(stored, shelf=shelf), stored)

    def delete(self, record):
        with self._store.tables.locks["commit"]:
            del self._rows[self._stored(record).key]

    def _stored(self, record):
        for row in self._rows.values():
            if row.name == record.name:
                return row
        raise StoreError(f"{record.id} was removed meanwhile.")

    def _put(self, record, old=None):
        with self._store.tables.locks["commit"]:
            key = next(self._store.tables.sequence)
            self._rows[key] = replace(record, key=key, length=len(terms_of_entry(record.entry)))
            if old:
                del self._rows[old.key]
            return self._rows[key]


class NoteRows(Notes):
    def __init__(self, tables, user, subject):
        self._rows = tables.notes[user, subject]
        self._lock_of = lambda name: tables.locks[user, subject, name]

    def read(self, name, kind):
        return msgspec.json.decode(self._rows[name][0], type=kind) if name in self._rows else kind()

    def write(self, name, note):
        self._rows[name] = msgspec.json.encode(note), utc_now()

    def delete(self, name):
        self._rows.pop(name, None)

    def names(self, group, *, holding="", before=None):
        return sorted(
            name
            for name, (data, at) in self._rows.items()
            if name.startswith(f"{group}/") and (before is None or at < before)
            if not holding or f'"{holding}"'.encode() in data
        )

    @contextmanager
    def locked(self, name, seconds):
        if not self._lock_of(name).acquire(timeout=seconds):
            raise StoreError(f"{name} is locked.")
        try:
            yield
        finally:
            self._lock_of(name).release()

    def marks(self, name):
        return self.read(name, set)

    def add_marks(self, name, marks):
        self.change(name, set, lambda known: known.update(marks))


class UsageRows(UsageStore):
    def __init__(self, tables, user):
        self._tables, self._user = tables, user
        self._uses, self._days, self._log = tables.uses[user], tables.days[user], tables.log[user]

    def of(self, records):
        return {r.name: self._uses[r.name] for r in records if r.name in self._uses}

    def add(self, uses):
        for name, use in uses.items():
            old = self._uses.get(name, Use())
            last_used = use.last_used or old.last_used
            self._uses[name] = Use(old.count + use.count, last_used, old.feedback + use.feedback)

    def count_episode(self, id):
        self.add({("private", id): Use(1)})
        return self._uses["private", id].count

    def note(self, recall, used, log_size):
        self.add({record.name: Use(1, recall.at) for record in used})
        old = self._days.get(day := recall.at.date(), Day(day))
        is_prompt = recall.kind == "prompt"
        answered = old.answered + (is_prompt and bool(used or recall.episodes))
        self._days[day] = Day(day, old.recalls + is_prompt, answered, old.tokens + recall.tokens)
        self._log[:] = [recall, *self._log][:log_size]

    def days(self):
        return [self._days[day] for day in sorted(self._days)]

    def log(self, limit):
        return self._log[:limit]

    def purge(self, records, must_go):
        is_shared = any(record.scope == "project" for record in records)
        for user in self._tables.log if is_shared else [self._user]:
            self._tables.log[user][:] = itertools.filterfalse(must_go, self._tables.log[user])
            for record in records:
                if user == self._user or record.scope == "project":
                    self._tables.uses[user].pop(record.name, None)

    def expire_prompts(self, before):
        def is_old(one):
            return one.kind == "prompt" and one.subject and one.at.timestamp() <= before

        self.purge([], is_old)


class ConversationRows(ConversationStore):
    def __init__(self, tables, user):
        self._rows = tables.conversations[user]
        self._lock = tables.locks[user, "conversations"]
        self._sequence = tables.sequence

    def name_of(self, session):
        return digest_of(session)

    def names(self):
        return sorted(self._rows)

    def version(self, name):
        return self._rows[name][0] if name in self._rows else None

    def header(self, name):
        return self._rows[name][1] if name in self._rows else None

    def lines(self, name, start=0):
        turns = self._rows[name][2] if name in self._rows else []
        return (Line(t, at, msgspec.json.encode(t)) for at, t in enumerate(turns) if at >= start)

    def locked(self):
        return self._lock

    def append(self, header, turns):
        self.write(header, [*self.turns(self.name_of(header.session)), *turns])

    def write(self, header, turns):
        self._rows[self.name_of(header.session)] = next(self._sequence), header, list(turns)


class VectorRows(VectorCache):
    def __init__(self, rows):
        self._rows = rows

    def load(self, model, digests):
        return {one: self._rows[model, one] for one in digests if (model, one) in self._rows}

    def save(self, model, vectors):
        self._rows.update({(model, digest): vector for digest, vector in vectors.items()})


class RebuiltEpisodes(EpisodeIndex):
    """One user's history is small, so it is indexed whole whenever it has changed."""

    def __init__(self, conversations):
        self.snapshot = EpisodeSnapshot()
        self._conversations = conversations
        self._versions = {}
        self._vectors = {}

    def refresh(self, seconds=None):
        kept = self._conversations
        if (versions := {name: kept.version(name) for name in kept.names()}) != self._versions:
            found = (
                documents.of_job(name, kept.header(name), job)
                for name in versions
                for job in jobs.split(kept.lines(name))
            )
            rows = [(key, *one) for key, one in enumerate(found, max(versions.values()) << 20)]
            sources = {name: Source.of(kept.header(name), kept.turns(name)) for name in versions}
            self.snapshot = EpisodeSnapshot(sources=sources).extended(rows, [r[0] for r in rows])
            self._versions, self._vectors = versions, {}
        return self.snapshot

    def forks_of(self, first_turn):
        kept = self._conversations
        firsts = ((name, next(kept.turns(name), None)) for name in kept.names())
        return [name for name, first in firsts if first and first.id == first_turn]

    def load_vectors(self, model, digests):
        return {one: self._vectors[model, one] for one in digests if (model, one) in self._vectors}

    def save_vectors(self, model, vectors):
        self._vectors |= {(model, digest): vector for digest, (_, vector) in vectors.items()}
