"""What a person decides about a memory that was inferred: accept, reword, reject or share it."""

from functools import partial
from typing import Any

from claude_mem.backends.files.store import write
from claude_mem.backends.files.usage import Usage
from claude_mem.core.entry import Entry, Record, Scope
from claude_mem.core.errors import InputError
from claude_mem.core.results import Action, Outcome, Recall
from claude_mem.episodes.history import History
from claude_mem.index.index import Index
from claude_mem.recall.episodes import GIST_TOKENS
from claude_mem.recall.retelling import gist_of
from claude_mem.write import plan
from claude_mem.write.sources import Sources
from claude_mem.write.transaction import Transaction
from claude_mem.write.writer import Writer

TOLD_BEFORE_SUGGESTED = 3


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


def suggest_episodes(
    index: Index, history: History, usage: Usage, recall: Recall, quoted: set[str]
) -> None:
    """An episode that one conversation after another needs would do better as an entry.

    `quoted` are those that this conversation has counted for, and it gains the new ones.
    """
    for episode in recall.episodes:
        if episode.told_as == "quotation" and episode.score and episode.id not in quoted:
            quoted.add(episode.id)
            if usage.count_episode(episode.id) == TOLD_BEFORE_SUGGESTED:
                content = gist_of(history.find(episode.id), GIST_TOKENS)
                source = {"episode": episode.id, "session": episode.session or ""}
                scope: Scope = "private" if index.layout.has_store else "global"
                write(index, scope, partial(_suggest, content=content, source=source))


def _suggest(transaction: Transaction, content: str, source: dict[str, Any]) -> None:
    """With no confidence, it waits until a person decides."""
    if content and not transaction.snapshot.worded_like(content, but_for=()):
        transaction.add(Entry(content, "decision", source=source), shelf="inbox")


def share(index: Index, writer: Writer, record: Record, entry: Entry) -> Outcome:
    """The team's copy is written first, so that a failure loses nothing."""
    status = index.snapshot().status(record)
    if record.scope != "private" or status not in ("pending", "live"):
        what = f"a {record.scope} memory" if record.scope != "private" else status
        raise InputError(f"{record.id} is {what}. Only a private one that holds can be shared.")
    source = {k: v for k, v in entry.source.items() if k not in ("confidence", "corrects")}
    offered = entry.replace(source=source, supersedes=(), related=(), created_at=None)
    outcome = writer.keep(plan.WriteRequest(offered, "project"))
    sightings = Sources(index.layout)
    sightings.add(index.snapshot().find(str(outcome.id), "project"), sightings.of(record))

    def put_away(transaction: Transaction) -> None:
        released, _ = transaction.release(transaction.find(record))
        mark = {"shared_as": outcome.id}
        transaction.retire(
            [transaction.update(released, lambda old: old.replace(source=old.source | mark))]
        )

    write(index, "private", put_away)
    return outcome


def _as_rejected(entry: Entry) -> Entry:
    return entry.replace(source=entry.source | {"rejected": True}, supersedes=(), pinned=False)
