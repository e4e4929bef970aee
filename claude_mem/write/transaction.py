"""The changes that an entry goes through, each as steps that are safe to cut short."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from claude_mem.core.entry import (
    CONFIRMED,
    REPLACED,
    UNMERGED,
    Entry,
    Record,
    Scope,
    Shelf,
    new_id,
    utc_now,
)
from claude_mem.core.errors import InputError
from claude_mem.core.lineage import Name
from claude_mem.core.protocols import LockedScope, Store
from claude_mem.core.provenance import FOR_NOW, REMOVED, hash_of, stand_in
from claude_mem.repo import citations
from claude_mem.write.news import note_met

Result = TypeVar("Result")


def write(
    store: Store,
    scope: Scope,
    job: Callable[["Transaction"], Result],
    concerning: Sequence[Record] | None = None,
) -> Result:
    """Runs `job` under the scope's lock. `concerning` is as for `Store.transact`."""
    if scope == "session":
        raise InputError("A session's note has no file, so it can only be edited or forgotten.")

    def run(entries: LockedScope) -> Result:
        transaction = Transaction(store, scope, entries)
        for catch_up in (Transaction.store_derived, Transaction.release_cooled_off):
            if catch_up(transaction):
                transaction = Transaction(store, scope, entries)
        return job(transaction)

    return store.transact(scope, run, concerning)


class Transaction:
    """Lives for one turn under a scope's lock. `snapshot` is the store as that turn found it."""

    def __init__(self, store: Store, scope: Scope, entries: LockedScope) -> None:
        self.snapshot = entries.snapshot()
        self.scope = scope
        self.now = utc_now()
        self._store = store
        self._entries = entries

    def find(self, record: Record) -> Record:
        """A record that was looked up before the lock was held, as it is now."""
        named = self.snapshot.named([record.name])
        same_file = [other for other in named if other.location == record.location]
        same_file.sort(key=lambda other: other.entry != record.entry)
        return same_file[0] if same_file else self.snapshot.find(record.id, record.scope)

    def add(
        self, entry: Entry, replaces: Sequence[Record] = (), shelf: Shelf = "entries"
    ) -> Record:
        ids = dict.fromkeys((*entry.supersedes, *(old.id for old in replaces)))
        entry = entry.replace(supersedes=tuple(ids)).dated(self.now)
        if self.scope == "project":
            entry = _with_gists(entry, {old.id: old.entry.gist for old in replaces})
        return self.put(new_id(entry.content, self.now), entry, shelf)

    def put(self, id: str, entry: Entry, shelf: Shelf, folder: str = "") -> Record:
        """Exactly as it is given, such as from a backup."""
        note_met(self._store, self.scope, id, entry)
        return self._entries.insert(id, entry, shelf, folder)

    def confirm(self, record: Record) -> Record:
        """It still holds for the code as it is now or, if it is archived, it is to stay so."""

        def confirmed(entry: Entry) -> Entry:
            if record.shelf == "archive":
                return entry.replace(source=entry.source | {CONFIRMED: entry.gist})
            if not entry.cites:
                raise InputError(f"{record.id} cites no code, so there is nothing to confirm.")
            workspace = self._store.workspace
            return entry.replace(
                cites=tuple(citations.confirmed(workspace, c) for c in entry.cites)
            )

        return self.update(record, confirmed)

    def expected(self, record: Record, revision: str | None) -> Record:
        """As `find`. Given the `revision` that the caller saw, it refuses a later one."""
        record = self.find(record)
        self.snapshot.require_unchanged(record, revision)
        return record

    def edit(self, record: Record, change: Callable[[Entry], Entry]) -> Record:
        """New words are about the code as it is now, and a new task starts its time."""

        def edited(before: Entry) -> Entry:
            after = change(before)
            if after.lapses and not (before.lapses or after.expires_at):
                after = after.renewed(self.now)
            is_reworded = after.content != before.content and after.cites == before.cites
            if is_reworded and self.snapshot.staleness(record):
                return after.replace(cites=tuple(map(self._followed, after.cites)))
            return after

        return self.update(record, edited)

    def settle(self, winner: Record) -> tuple[Record, list[Record]]:
        """Ends its dispute, and gives it with those that lost."""
        losers = [r for r in self.snapshot.rivals.get(winner.name, ()) if r.name != winner.name]
        if not losers:
            raise InputError(f"{winner.id} is not disputed, so there is nothing to settle.")
        if other_side := next((r for r in losers if r.location == winner.location), None):
            return self._merge(winner, other_side, losers)
        # A copy, so that two branches which settle it differently merge into a new dispute.
        sides = [winner, *losers]
        copy = self.add(winner.entry.replace(supersedes=()), sides)
        self.retire(sides)
        return copy, losers

    def _merge(
        self, winner: Record, other: Record, losers: list[Record]
    ) -> tuple[Record, list[Record]]:
        """The file that git could not merge is to hold the winner, whichever side that is."""
        holder, spare = sorted((winner, other), key=lambda side: len(side.id))
        won, lost = (_merged(side.entry, holder.id) for side in (winner, other))
        losers = [self.add(lost, shelf="archive") if one is other else one for one in losers]
        ids = (*won.supersedes, *(loser.id for loser in losers))
        holder = self.update(holder, lambda _: won.replace(supersedes=ids))
        self._entries.delete(spare)
        self.retire(losers)
        return holder, losers

    def update(self, record: Record, change: Callable[[Entry], Entry]) -> Record:
        def noted(before: Entry) -> Entry:
            after = change(before).without_task_expiry(was_task=before.lapses)
            if after.gist != before.gist:
                note_met(self._store, self.scope, record.id, after)
            return after

        updated = self._entries.update(record, noted)
        if updated.entry.is_protected and not record.entry.is_protected:
            self._withdraw_claims_on(updated)
        return updated

    def move(self, record: Record, shelf: Shelf) -> Record:
        return record if record.shelf == shelf else self._entries.move(record, shelf)

    def change(self, record: Record, change: Callable[[Entry], Entry], shelf: Shelf) -> Record:
        """It changes while out of the archive, where a crash would leave it looking put away."""
        if record.shelf == "archive":
            return self.update(self.move(record, shelf), change)
        return self.move(self.update(record, change), shelf)

    def retire(self, records: Sequence[Record]) -> None:
        for record in records:
            self.move(record, "archive")

    def store_derived(self) -> bool:
        """Reading never writes, so entries that have followed their files are saved here."""
        derived = [record for record in self.snapshot.derived if record.scope == self.scope]
        for record in derived:
            if stored := self.snapshot.stored_under(record):
                self.change(stored, partial(_instead, record.entry), record.shelf)
            else:
                self.put(record.id, record.entry, record.shelf)
        return bool(derived)

    def release_cooled_off(self) -> bool:
        """Their status is live already, since reading never writes. This moves their files."""
        snapshot = self.snapshot
        cooled = [
            r for r in snapshot.inbox if r.scope == self.scope and not r.is_pending(snapshot.now)
        ]
        names = {(r.scope, old.casefold()) for r in cooled for old in r.entry.supersedes}
        replaced = [old for old in snapshot.named(names) if snapshot.status(old) == "superseded"]

        def sparing_the_protected(entry: Entry) -> Entry:
            ids = (
                i for i in entry.supersedes if not snapshot.is_protected((self.scope, i.casefold()))
            )
            return entry.replace(supersedes=tuple(ids))

        for record in cooled:
            if record not in replaced:
                self.move(self.update(record, sparing_the_protected), "entries")
        self.retire(replaced)
        return bool(cooled)

    def archive(self, record: Record) -> Record:
        if record.entry.pinned and self.snapshot.status(record) == "live":
            raise InputError(f"{record.id} is pinned. Run `cmem edit {record.id} --unpin` first.")
        return self.move(record, "archive")

    def forget(self, records: Sequence[Record]) -> None:
        """Their successors inherit their ancestors, so that those stay replaced."""
        snapshot, going = self.snapshot, {record.name: record for record in records}
        copies = [copy for record in records for copy in snapshot.copies_of(record)]
        later = {name for one in going for name in snapshot.lineage.successors(one)}
        heirs = [r for r in snapshot.named(later) if going.get(r.name) != r]
        inherited = [(heir, _through(going, heir)) for heir in heirs]
        claims = Counter(id.casefold() for _, ids in inherited for id in ids)
        # An id spells out its content, so it goes too, unless it is what marks a dispute.
        unnamed = {n[1] for n in going if claims[n[1]] < 2 and len(snapshot.named([n])) < 2}
        # Once it is gone, no second try could find its id. But only the archive keeps it from
        # coming back to life without that.
        at_once = unnamed - {copy.name[1] for copy in copies if copy.shelf != "archive"}
        self._keep_from_returning([one for one in records if hash_of(one.entry)], going)
        for heir, ids in inherited:
            self.update(heir, partial(_inheriting, ids, at_once))
        for copy in copies:
            self._entries.delete(copy)
        for heir in heirs if unnamed != at_once else ():
            self.update(heir, partial(_inheriting, (), unnamed))

    def _keep_from_returning(self, imported: Sequence[Record], going: Container[Name]) -> None:
        """Their files still have these rules, so each leaves a stand-in."""
        snapshot = self.snapshot
        # An older wording of a rule that is still imported needs none.
        current = (r for r in imported if not any(hash_of(h.entry) for h in snapshot.heads(r)))
        for id, entry in dict(filter(None, map(stand_in, current))).items():
            if not snapshot.named([(self.scope, id)]):
                self._entries.insert(id, entry, "archive")
        # Without its successor, an earlier wording would look as if a person had archived it.
        for record in imported:
            earlier = ((self.scope, id.casefold()) for id in record.entry.supersedes)
            for old in snapshot.named(earlier):
                if hash_of(old.entry) and old.name not in going:
                    self.update(old, lambda e: e.replace(source=e.source | {REMOVED: FOR_NOW}))

    def _followed(self, cite: dict[str, Any]) -> dict[str, Any]:
        """One whose code has gone stays as it is, and so stays stale."""
        with suppress(InputError):
            return citations.confirmed(self._store.workspace, cite)
        return cite

    def _withdraw_claims_on(self, protected: Record) -> None:
        """Or a pending entry would retire it, merely by cooling off."""

        def withdrawn(entry: Entry) -> Entry:
            ids = (id for id in entry.supersedes if id.casefold() != protected.name[1])
            return entry.replace(supersedes=tuple(ids))

        for waiting in self.snapshot.inbox:
            if waiting.scope == self.scope and withdrawn(waiting.entry) != waiting.entry:
                self.update(waiting, withdrawn)


def _instead(entry: Entry, stored: Entry) -> Entry:
    return stored.replace(source=entry.source, cues=entry.cues)


def _through(going: Mapping[Name, Record], heir: Record) -> list[str]:
    """The ids that it supersedes, with all that those which are going supersede."""
    ids = list(heir.entry.supersedes)
    seen = {id.casefold() for id in ids}
    for id in ids:
        old = going.get((heir.scope, id.casefold()))
        for older in old.entry.supersedes if old else ():
            if older.casefold() not in seen:
                seen.add(older.casefold())
                ids.append(older)
    return ids


def _inheriting(ids: Sequence[str], unnamed: Container[str], entry: Entry) -> Entry:
    if isinstance(gists := entry.source.get(REPLACED), dict):
        entry = _with_gists(entry, {i: g for i, g in gists.items() if i.casefold() not in unnamed})
    kept = (id for id in dict.fromkeys((*entry.supersedes, *ids)) if id.casefold() not in unnamed)
    return entry.replace(supersedes=tuple(kept))


def _merged(side: Entry, id: str) -> Entry:
    return side.replace(supersedes=tuple(one for one in side.supersedes if one != id + UNMERGED))


def _with_gists(entry: Entry, gists: dict[str, str]) -> Entry:
    source = {key: value for key, value in entry.source.items() if key != REPLACED}
    return entry.replace(source=source | ({REPLACED: dict(sorted(gists.items()))} if gists else {}))
