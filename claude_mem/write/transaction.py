"""The changes that an entry goes through, each as steps that are safe to cut short."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from claude_mem.core.entry import CONFIRMED, REPLACED, Entry, Record, Scope, Shelf, new_id, utc_now
from claude_mem.core.errors import InputError
from claude_mem.core.protocols import LockedScope, Store
from claude_mem.repo import citations
from claude_mem.write.news import note_met

Result = TypeVar("Result")
WHY_ARCHIVED = ("removed", "rejected", "shared_as", CONFIRMED)
"""The keys of `source` that mean nothing once an entry is back."""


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
        has_released = scope == "private" and transaction.release_cooled_off()
        return job(Transaction(store, scope, entries) if has_released else transaction)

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
        record = self.put(new_id(entry.content, self.now), entry, shelf)
        if shelf == "entries":
            self.retire(replaces)
        return record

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

    def update(self, record: Record, change: Callable[[Entry], Entry]) -> Record:
        def noted(before: Entry) -> Entry:
            if (after := change(before)).gist != before.gist:
                note_met(self._store, self.scope, record.id, after)
            return after

        return self._entries.update(record, noted)

    def move(self, record: Record, shelf: Shelf) -> Record:
        return record if record.shelf == shelf else self._entries.move(record, shelf)

    def retire(self, records: Sequence[Record]) -> None:
        for record in records:
            self.move(record, "archive")

    def release(self, record: Record) -> tuple[Record, list[Record]]:
        """Take an entry out of the inbox. Returns it, and the entries that it retires."""
        older = self.snapshot.named(
            (record.scope, old.casefold()) for old in record.entry.supersedes
        )
        retired = [old for old in older if old.shelf != "archive" and old.name != record.name]
        released = self.move(record, "entries")
        self.retire(retired)
        return released, retired

    def release_cooled_off(self) -> bool:
        """Their status is live already, since reading never writes. This moves their files."""
        snapshot = self.snapshot
        cooled = [
            r for r in snapshot.inbox if r.scope == self.scope and not r.is_pending(snapshot.now)
        ]
        names = {(r.scope, old.casefold()) for r in cooled for old in r.entry.supersedes}
        replaced = [old for old in snapshot.named(names) if snapshot.status(old) == "superseded"]
        for record in cooled:
            if record not in replaced:
                self.move(record, "entries")
        self.retire(replaced)
        return bool(cooled)

    def archive(self, record: Record) -> Record:
        if record.entry.pinned and self.snapshot.status(record) == "live":
            raise InputError(f"{record.id} is pinned. Run `cmem edit {record.id} --unpin` first.")
        return self.move(record, "archive")

    def restore(self, record: Record) -> tuple[Record, list[Record]]:
        """The entry that is live now, and those that it retired."""
        now = self.now

        def renewed(entry: Entry) -> Entry:
            source = {key: value for key, value in entry.source.items() if key not in WHY_ARCHIVED}
            entry = entry.replace(source=source)
            if not entry.has_expired(now):
                return entry
            return entry.replace(expires_at=None).dated(now).replace(created_at=entry.created_at)

        heads = self.snapshot.heads(record)
        if heads:
            again = next((h for h in heads if h.entry.content == record.entry.content), None)
            if again and len(heads) == 1:
                restored, heads = self.update(again, renewed), []
            else:
                copy = renewed(record.entry).replace(supersedes=(), created_at=None)
                restored = self.add(copy, replaces=heads)
            if self.snapshot.is_edited_since_replaced(record):
                self.confirm(record)  # Its buried edit has been seen to.
            return restored, heads
        record = self.move(self.update(record, renewed), "entries")
        older = self.snapshot.named(self.snapshot.lineage.ancestors(record.name))
        return record, [old for old in older if self.snapshot.status(old) == "live"]

    def forget(self, record: Record) -> None:
        """Its successors inherit its ancestors, so that those stay replaced."""
        copies = [
            other
            for other in self.snapshot.records.values()
            if other.name == record.name and other.entry == record.entry
        ]
        successors = self.snapshot.named(self.snapshot.lineage.successors(record.name))
        # An id spells out its content, so it goes too, unless it is what marks a dispute.
        keep_id = len(successors) > 1 or len(self.snapshot.named([record.name])) > 1

        def inherit(entry: Entry, *, without_id: bool) -> Entry:
            ids = dict.fromkeys((*entry.supersedes, *record.entry.supersedes))
            kept = (name for name in ids if not without_id or name.casefold() != record.name[1])
            gists = entry.source.get(REPLACED)
            if without_id and isinstance(gists, dict):
                entry = _with_gists(entry, {id: gists[id] for id in gists.keys() - {record.id}})
            return entry.replace(supersedes=tuple(kept))

        # Once it is gone, no second try could find its id. But only the archive keeps it from
        # coming back to life without that.
        drop_id_first = not keep_id and all(copy.shelf == "archive" for copy in copies)
        for successor in successors:
            self.update(successor, lambda entry: inherit(entry, without_id=drop_id_first))
        for copy in copies:
            self._entries.delete(copy)
        if not keep_id:
            for successor in successors:
                self.update(successor, lambda entry: inherit(entry, without_id=True))


def _with_gists(entry: Entry, gists: dict[str, str]) -> Entry:
    source = {key: value for key, value in entry.source.items() if key != REPLACED}
    return entry.replace(source=source | ({REPLACED: dict(sorted(gists.items()))} if gists else {}))
