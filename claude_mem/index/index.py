"""Keeps the catalog and the in-memory indexes equal to the files."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from claude_mem.config import Settings
from claude_mem.entry import Record, utc_now
from claude_mem.errors import ModelError, Problem, failing_as
from claude_mem.index import catalog, haste, proxy
from claude_mem.index.embedding import Embedder
from claude_mem.index.encoders.base import Role, Vectors
from claude_mem.index.encoders.loading import EncoderSource
from claude_mem.index.last_scan import LastScan
from claude_mem.index.mirror import Mirror
from claude_mem.index.postings import Postings
from claude_mem.index.terms import terms_of
from claude_mem.index.view import Match, Matcher, Query, View
from claude_mem.store import scan
from claude_mem.store.layout import GLOBAL_FILE, Layout
from claude_mem.store.records import Records
from claude_mem.store.roster import Roster
from claude_mem.store.turns import Turns
from claude_mem.text import both_ends

if TYPE_CHECKING:
    from claude_mem.index.vectors import VectorIndex

Result = TypeVar("Result")

FILES_PER_TRANSACTION = 500
QUERY_CHARACTERS = 2_000
EMBEDDED_IN_HASTE = 16


class Index:
    def __init__(self, layout: Layout, settings: Settings) -> None:
        self.layout = layout
        self.encoders = EncoderSource(settings, layout)
        self.is_watched: Callable[[], bool] = lambda: False
        """While true, only the files given to `hint` are compared with the catalog."""
        self._database = catalog.open_catalog(layout.catalog_file)
        self._lock = self._database.lock
        self._mirror = Mirror()
        self._roster = Roster(layout, Records(), utc_now())
        self._postings = Postings("")
        self.last_scan = LastScan(layout)
        self.turns = Turns()
        self._view: View | None = None
        self._hints: set[str | None] = {None}
        self._hints_lock = threading.Lock()
        # Embedding is slow, so it has a lock of its own, which is always taken first.
        self._embedding = threading.RLock()
        self._embedder: Embedder | None = None
        self._vectors: VectorIndex | None = None
        self._embedded: object = None

    def hint(self, file: str | None) -> None:
        """`file` may have changed. None stands for any file."""
        with self._hints_lock:
            self._hints.add(file)

    def roster(self, *, scan_all: bool = False) -> Roster:
        """The entries as the files hold them now. Needs no model."""
        if scan_all or proxy.is_on():
            self.hint(None)
        return self._database.run(self._sync)

    def recent_roster(self) -> Roster:
        """For an addition, which is not to cost more in a large store than in a small one."""
        return self._database.run(partial(self._sync, may_trust_last_scan=True))

    def problems(self) -> list[Problem]:
        """The broken files that the last look at the disk found."""
        with self._lock:
            found = [problem for of_file in self._mirror.problems.values() for problem in of_file]
        return [
            Problem(str(self.layout.path_of(problem.file)), problem.line, problem.message)
            for problem in sorted(found, key=lambda problem: problem.file)
        ]

    def query(self, text: str) -> Query:
        text = both_ends(text.strip(), QUERY_CHARACTERS)
        return Query(text, list(dict.fromkeys(terms_of(text))), self.embed(text, "query"))

    def embed(self, text: str, role: Role) -> Vectors | None:
        if self.encoders.is_off:
            return None
        if haste.is_hurried() and not self._is_warm():
            proxy.decline()
            return None
        try:
            embedder = self._open_embedder() if text else None
            return embedder.placed(text, role) if embedder else None
        except ModelError as error:
            self._lose_model(error)
            proxy.decline()
            return None

    def search(self, query: Query, job: Callable[[Matcher], Result]) -> Result:
        """Run `job` against the last roster, with every entry embedded if the query is."""

        def attempt(db: sqlite3.Connection) -> list[Result]:
            view = self._current_view(db)
            if query.vector is not None and self._embedder is not None and view.vectors is None:
                return []
            return [job(Matcher(view, db, query))]

        while not (results := self._database.run(attempt)):
            self.embed_entries()
        return results[0]

    def neighbours(self, text: str, limit: int, *, by_meaning: bool) -> list[Match]:
        """The entries that hold, wait or were rejected and are like a statement, closest first."""
        vector = self.embed(text, "document") if by_meaning else None
        query = Query(text, list(dict.fromkeys(terms_of(text))), vector)

        def find(matcher: Matcher) -> list[Match]:
            roster = matcher.view.roster
            others = matcher.view.select(
                "not live",
                lambda: (
                    r for r in roster.not_live.values() if r.is_pending(roster.now) or r.is_rejected
                ),
            )
            keys = [
                key
                for selection in (matcher.view.live, others)
                for route in (matcher.by_keywords, matcher.by_meaning)
                for key in route(selection, limit)
            ]
            matches = matcher.match(list(dict.fromkeys(keys)))
            return sorted(matches, key=lambda match: -(match.similarity or 0) - match.keywords)

        return self.search(query, find)

    def vectors_of(self, records: Sequence[Record]) -> Vectors | None:
        """None without a model. This never downloads one."""
        embedder = self._open_embedder() if records and self.encoders.is_at_hand else None
        if embedder is None:
            return None
        try:
            return embedder.all_placed([record.entry.indexed_text for record in records])
        except ModelError as error:
            self._lose_model(error)
            return None

    def embed_entries(self, until: threading.Event | None = None) -> None:
        with self._embedding:
            try:
                if embedder := self._open_embedder():
                    if until is not None:
                        embedder.encoder.warm_up()
                    self._embed_entries(embedder, until)
            except ModelError as error:
                self._lose_model(error)

    def warm_up(self, until: threading.Event) -> None:
        """Do in the background all that the next prompt would have to."""

        def read_ahead(db: sqlite3.Connection) -> None:
            records = self._current_view(db).roster.records
            self._postings.read_ahead(db, len(records))

        self.embed_entries(until)
        if not until.is_set():
            self._database.run(read_ahead)

    def rebuild(self, *, keep_vectors: bool) -> Roster:
        self.encoders.retry_now()
        if keep_vectors:
            self._database.run(catalog.distrust_files)
        else:
            self.roster()
            self._database.discard()
        roster = self.roster(scan_all=True)
        self.embed_entries()
        return roster

    def purge(self, records: Sequence[Record]) -> None:
        """Remove forgotten entries from every catalog: other projects and users cache them too."""
        for file in self.layout.all_catalog_files():
            with closing(catalog.open_catalog(file)) as database:
                database.run(partial(catalog.purge, records=records))
        self.hint(None)

    def close(self) -> None:
        self._database.close()

    def _sync(self, db: sqlite3.Connection, may_trust_last_scan: bool = False) -> Roster:
        with self._hints_lock:
            hints, self._hints = self._hints, set()
        try:
            self._record_changes(db, hints, may_trust_last_scan)
        except BaseException:
            self.hint(None)
            raise
        now, roster = utc_now(), self._roster
        has_lapsed = roster.next_change is not None and roster.next_change <= now
        if roster.records is not self._mirror.records or has_lapsed:
            self._roster = Roster(self.layout, self._mirror.records, now)
        return self._roster

    def _record_changes(
        self, db: sqlite3.Connection, hints: set[str | None], may_trust_last_scan: bool
    ) -> None:
        mirror = self._mirror
        identity, count = mirror.identity, len(mirror.stamps)
        mirror.pull(db)
        # A catalog that was replaced or purged has lost files that no hint names.
        has_lost_files = mirror.identity != identity or len(mirror.stamps) < count
        with failing_as("list the memories"):
            is_current = self.is_watched()
            if may_trust_last_scan:
                is_current = self.last_scan.holds(count, is_watched=is_current)
            if None in hints or has_lost_files or not is_current:
                with self.last_scan.renewed():
                    on_disk = scan.scan_all(self.layout)
                if on_disk == mirror.stamps:
                    return
                files = on_disk.keys() | mirror.stamps.keys()
            else:
                files = {GLOBAL_FILE, *filter(None, hints)}
                on_disk = scan.scan_files(self.layout, files)
        changed = sorted(file for file in files if on_disk.get(file) != mirror.stamps.get(file))
        for start in range(0, len(changed), FILES_PER_TRANSACTION):
            catalog.record_files(db, self.layout, changed[start : start + FILES_PER_TRANSACTION])
        if changed:
            mirror.pull(db)

    def _current_view(self, db: sqlite3.Connection) -> View:
        if db.execute("SELECT identity FROM state").fetchall() != [(self._mirror.identity,)]:
            self._sync(db)
        vectors = self._vectors if self._embedded is self._roster.records else None
        view = self._view
        if view is None or view.roster is not self._roster or view.vectors is not vectors:
            if self._postings.catalog_identity != self._mirror.identity:
                self._postings = Postings(self._mirror.identity)
            view = self._view = View(self._roster, self._postings, self._mirror.lengths, vectors)
        return view

    def _is_warm(self) -> bool:
        with self._lock:
            records, vectors = self._roster.records, self._vectors
            if vectors is None or vectors.catalog_identity != self._mirror.identity:
                return False
            is_embedded = self._embedded is records
            return is_embedded or len(records.keys() - vectors.keys) <= EMBEDDED_IN_HASTE

    def _open_embedder(self) -> Embedder | None:
        if self._embedder is None:
            with self._embedding:
                if self._embedder is None and (encoder := self.encoders.get()):
                    self._embedder = Embedder(encoder, self._database)
        return self._embedder

    def _lose_model(self, error: ModelError) -> None:
        with self._embedding, self._lock:
            self.encoders.fail(error)
            self._embedder = self._vectors = self._embedded = None

    def _embed_entries(self, embedder: Embedder, until: threading.Event | None) -> None:
        from claude_mem.index.vectors import VectorIndex

        with self._lock:
            records, identity = self._roster.records, self._mirror.identity
            if self._embedded is records:
                return
            self._embedded = None
            if self._vectors is None or self._vectors.catalog_identity != identity:
                self._vectors = VectorIndex(embedder.space, identity)
            vectors = self._vectors
            vectors.remove(vectors.keys - records.keys())
        keys = list(records.keys() - vectors.keys)
        for positions, batch in embedder.batches([records[key].entry.indexed_text for key in keys]):
            with self._lock:
                vectors.add([keys[at] for at in positions], batch)
            if until is not None and until.is_set():
                return
        self._embedded = records
        if len(keys) == len(records):
            self._database.run(partial(catalog.trim_vectors, in_use=len(records)))
