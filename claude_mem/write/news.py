"""Which of the team's memories one person has met, so that a briefing can tell them the rest."""

from contextlib import suppress

from claude_mem.core.entry import Entry, Record, Scope
from claude_mem.core.errors import StoreError
from claude_mem.core.protocols import Store
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import digest_of

MET = "met"
HAS_BEEN_HERE = "*"


def note_met(store: Store, scope: Scope, id: str, entry: Entry) -> None:
    """Nothing is ever taken out, so going back to another branch brings no news."""
    if scope == "project":
        store.notes("private").add_marks(MET, [_mark(id, entry)])


def take_news(store: Store, snapshot: Snapshot) -> tuple[list[Record], list[Record]]:
    """What arrived and what changed since this was last asked. The first time, nothing has."""
    if not store.has_project:
        return [], []
    notes = store.notes("private")
    marks = notes.marks(MET)
    unmet = [r for r in snapshot.live if r.scope == "project" and _mark(r.id, r.entry) not in marks]
    new_marks = [_mark(record.id, record.entry) for record in unmet]
    is_first = HAS_BEEN_HERE not in marks
    if new_marks or is_first:
        with suppress(StoreError):  # In a read-only HOME the briefing comes, and its news again.
            notes.add_marks(MET, new_marks + [HAS_BEEN_HERE] * is_first)
    if is_first:
        return [], []
    names = {mark.partition(":")[0] for mark in marks}

    def is_known(record: Record) -> bool:
        chain = (record.name, *snapshot.lineage.ancestors(record.name))
        return any(digest_of(name, 10) in names for _, name in chain)

    return [r for r in unmet if not is_known(r)], [r for r in unmet if is_known(r)]


def _mark(id: str, entry: Entry) -> str:
    return f"{digest_of(id.casefold(), 10)}:{entry.gist}"
