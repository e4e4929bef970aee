"""Keeps the catalog and the in-memory indexes equal to the files."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from claude_mem.backends.files import catalog, scan
from claude_mem.backends.files.catalog_cache import CatalogCache
from claude_mem.backends.files.layout import GLOBAL_FILE, Layout
from claude_mem.backends.files.scan import LastScan
from claude_mem.backends.files.store import Turns
from claude_mem.core.entry import Record, utc_now
from claude_mem.core.errors import Problem, failing_as
from claude_mem.core.settings import Settings
from claude_mem.core.snapshot import Records, Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.text import both_ends
from claude_mem.embedding.encoder import Role, Vectors
from claude_mem.embedding.loading import EncoderSource
from claude_mem.index import proxy
from claude_mem.index.meaning import Meaning
from claude_mem.index.postings import Postings
from claude_mem.index.view import Match, Matcher, Query, View

Result = TypeVar("Result")

FILES_PER_TRANSACTION = 500
QUERY_CHARACTERS = 2_000


class Index:
    def __init__(self, layout: Layout, settings: Settings) -> None:
        self.layout = layout
        self.encoders = EncoderSource(settings, layout)
        self.is_watched: Callable[[], bool] = lambda: False
        """While true, only the files given to `hint` are compared with the catalog."""
        self._database = catalog.open_catalog(layout.catalog_file, may_use_memory=True)
        self._lock = self._database.lock
        self._mirror = CatalogCache()
        self._snapshot = Snapshot(layout, Records(), utc_now())
        self._postings = Postings(self._mirror)
        self.meaning = Meaning(self.encoders, self._database, self._mirror)
        self.last_scan = LastScan(layout)
        self.turns = Turns()
        self._view: View | None = None
        self._hints: set[str | None] = {None}
        self._hints_lock = threading.Lock()

    def hint(self, file: str | None) -> None:
        """`file` may have changed. None stands for any file."""
        with self._hints_lock:
            self._hints.add(file)

    def snapshot(self, *, scan_all: bool = False) -> Snapshot:
        """The entries as the files hold them now. Needs no model."""
        if scan_all or proxy.is_on():
            self.hint(None)
        return self._database.run(self._sync)

    def recent_snapshot(self) -> Snapshot:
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
        return self.meaning.embed(text, role)

    def search(self, query: Query, job: Callable[[Matcher], Result]) -> Result:
        """Run `job` against the last snapshot, with every entry embedded if the query is."""

        def attempt(db: sqlite3.Connection) -> list[Result]:
            view = self._current_view(db)
            # First, or damaged keywords would fail only every other try, and never be replaced.
            matcher = Matcher(view, db, query)
            if query.vector is not None and self.meaning.has_model and view.vectors is None:
                return []
            return [job(matcher)]

        while not (results := self._database.run(attempt)):
            self.meaning.catch_up()
        return results[0]

    def neighbours(self, text: str, limit: int, *, by_meaning: bool) -> list[Match]:
        """The entries that hold, wait or were rejected and are like a statement, closest first."""
        vector = self.embed(text, "document") if by_meaning else None
        query = Query(text, list(dict.fromkeys(terms_of(text))), vector)

        def find(matcher: Matcher) -> list[Match]:
            snapshot = matcher.view.snapshot
            others = matcher.view.select(
                "not live",
                lambda: (
                    r
                    for r in snapshot.not_live.values()
                    if r.is_pending(snapshot.now) or r.is_rejected
                ),
            )
            keys = [
                key
                for selection in (matcher.view.live, others)
                for route in (matcher.by_keywords, matcher.by_meaning)
                for key in route(selection, limit)
            ]
            matches = matcher.match(list(dict.fromkeys(keys)))
            return sorted(matches, key=_closest_first)

        return self.search(query, find)

    def vectors_of(self, records: Sequence[Record]) -> Vectors | None:
        """None without a model. This never downloads one."""
        return self.meaning.vectors_of(records)

    def warm_up(self, until: threading.Event) -> None:
        """Do in the background all that the next prompt would have to."""

        def read_ahead(db: sqlite3.Connection) -> None:
            self._current_view(db)
            self._postings.read_ahead(db)

        self.meaning.catch_up(until)
        if not until.is_set():
            self._database.run(read_ahead)

    def rebuild(self, *, keep_vectors: bool) -> Snapshot:
        self.meaning.retry()
        if keep_vectors:
            self._database.run(catalog.distrust)
        else:
            self.snapshot()
            self._database.discard()
        snapshot = self.snapshot(scan_all=True)
        self.meaning.catch_up()
        return snapshot

    def purge(self, records: Sequence[Record]) -> None:
        """Remove forgotten entries from every catalog: other projects and users cache them too."""
        for file in self.layout.all_catalog_files():
            with closing(catalog.open_catalog(file)) as database:
                database.run(partial(catalog.purge, records=records))
        self.hint(None)

    def close(self) -> None:
        self._database.close()

    def _sync(self, db: sqlite3.Connection, may_trust_last_scan: bool = False) -> Snapshot:
        with self._hints_lock:
            hints, self._hints = self._hints, set()
        try:
            # A catalog that was replaced or purged has lost files that no event names.
            hints |= self._mirror.pull(db)
            while hints := self._record_changes(db, hints, may_trust_last_scan):
                pass
        except BaseException:
            self.hint(None)
            raise
        now, snapshot = utc_now(), self._snapshot
        has_lapsed = snapshot.next_change is not None and snapshot.next_change <= now
        if snapshot.records is not self._mirror.records or has_lapsed:
            self._snapshot = Snapshot(self.layout, self._mirror.records, now)
        return self._snapshot

    def _record_changes(
        self, db: sqlite3.Connection, hints: set[str | None], may_trust_last_scan: bool
    ) -> set[str | None]:
        """Returns the files that another process dropped from the catalog meanwhile."""
        mirror = self._mirror
        with failing_as("list the memories"):
            is_current = self.is_watched()
            if may_trust_last_scan:
                is_current = self.last_scan.holds(len(mirror.stamps), is_watched=is_current)
            if None in hints or not is_current:
                with self.last_scan.renewed():
                    on_disk = scan.scan_all(self.layout)
                if on_disk == mirror.stamps:
                    return set()
                files = on_disk.keys() | mirror.stamps.keys()
            else:
                files = {GLOBAL_FILE, *filter(None, hints)}
                on_disk = scan.scan_files(self.layout, files)
        changed = sorted(file for file in files if on_disk.get(file) != mirror.stamps.get(file))
        for start in range(0, len(changed), FILES_PER_TRANSACTION):
            catalog.record_files(db, self.layout, changed[start : start + FILES_PER_TRANSACTION])
        return mirror.pull(db).difference(changed) if changed else set()

    def _current_view(self, db: sqlite3.Connection) -> View:
        mirror = self._mirror
        # They differ after another thread's look at the disk has failed halfway.
        if not mirror.is_of(db) or self._snapshot.records is not mirror.records:
            self._sync(db)
        view, vectors = self._view, self.meaning.vectors
        if view is None or view.snapshot is not self._snapshot or view.vectors is not vectors:
            if self._postings.epoch is not mirror.epoch:
                self._postings = Postings(mirror)
            view = self._view = View(self._snapshot, self._postings, mirror, vectors)
        return view


def _closest_first(match: Match) -> tuple[float, str, str]:
    return -(match.similarity or 0) - match.keywords, match.record.id, match.record.file
