"""What a person decides about a memory that was inferred: accept, reword, reject or share it."""

from claude_mem.core.entry import Entry, Record
from claude_mem.core.errors import InputError
from claude_mem.core.results import Action, Outcome
from claude_mem.write.transaction import Transaction


def accept(transaction: Transaction, record: Record, content: str | None) -> Outcome:
    record = transaction.find(record)
    status = transaction.snapshot.status(record)
    if status not in ("pending", "live"):
        raise InputError(f"{record.id} is {status}. `cmem restore {record.id}` brings it back.")
    if content is not None and content != record.entry.content:
        if status == "pending":  # Or the first wording would be inferred again, and win.
            first = record.entry.replace(source=record.entry.source | {"reworded_as": record.id})
            alike = transaction.snapshot.worded_like(first.content, but_for=[record])
            if not any(one.entry.source.get("reworded_as") == record.id for one in alike):
                transaction.add(_as_rejected(first), shelf="archive")
        record = transaction.update(record, lambda entry: entry.replace(content=content))
    if status == "live":
        return Outcome.of("duplicate", record)
    record, retired = transaction.release(record)
    action: Action = "superseded" if retired else "added"
    return Outcome.of(action, record, retired=[old.id for old in retired])


def reject(transaction: Transaction, record: Record) -> Record:
    """If it had gone live, what it replaced comes back."""
    if record.scope == "project":
        raise InputError(f"{record.id} is the team's. `cmem archive {record.id}` takes it out.")
    return transaction.move(
        transaction.update(bring_back_replaced(transaction, record), _as_rejected), "archive"
    )


def bring_back_replaced(transaction: Transaction, record: Record) -> Record:
    """For an entry that is about to go. It no longer supersedes anything."""
    record, snapshot = transaction.find(record), transaction.snapshot
    was_live = snapshot.status(record) == "live"
    older = snapshot.named((record.scope, old.casefold()) for old in record.entry.supersedes)
    for old in older:
        if was_live and not old.is_rejected and snapshot.heads(old) == [record]:
            transaction.move(old, "entries")
    return transaction.update(record, lambda entry: entry.replace(supersedes=()))


def _as_rejected(entry: Entry) -> Entry:
    return entry.replace(source=entry.source | {"rejected": True}, supersedes=(), pinned=False)
