"""Brings a document's entries into a scope, and keeps them in step with it on later imports."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from claude_mem.core.entry import Entry, Record, Scope
from claude_mem.core.results import Outcome
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.text import digest_of, printable
from claude_mem.core.workspace import Workspace
from claude_mem.exchange.document import Document
from claude_mem.write.apply import Batch
from claude_mem.write.request import WriteRequest

LEAST_RESEMBLANCE = 0.5


def import_documents(
    documents: Sequence[Document], workspace: Workspace, scope: Scope, batch: Batch
) -> list[Outcome]:
    """An import retires only entries that came from the same file."""
    snapshot = batch.snapshot
    by_origin: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in snapshot.distinct:
        if record.scope == scope and _mark(record):
            by_origin[_origin(record.entry.source)].append(record)
    outcomes, changes = [], []
    for document in documents:
        pointer = _pointer(document, workspace, scope)
        own = by_origin[_origin(pointer)]
        drafts = {(e := _signed(entry, pointer)).source["hash"]: e for entry in document.entries}
        settled = _settled(own, set(drafts), snapshot)
        outcomes += [Outcome.of("duplicate", settled[mark]) for mark in drafts if mark in settled]
        fresh = [entry for mark, entry in drafts.items() if mark not in settled]
        outdated = [
            r for r in own if snapshot.status(r) in ("live", "expired") and _mark(r) not in drafts
        ]
        # Before any is written, or a rule that moved to another file would repeat itself.
        batch.leave_out(record for record in outdated if not record.entry.pinned)
        changes.append((document, pointer["file"], fresh, outdated))
    for document, name, fresh, outdated in changes:
        outcomes += _write_changes(fresh, outdated, scope, batch)
        if document.refusal:
            title, reason = document.title or name, f"{name}: {document.refusal}"
            outcomes.append(
                Outcome(
                    action="rejected",
                    id=None,
                    content=title,
                    type="decision",
                    scope=scope,
                    reason=reason,
                )
            )
    return outcomes


def _write_changes(
    fresh: list[Entry], outdated: list[Record], scope: Scope, batch: Batch
) -> Iterator[Outcome]:
    earlier, seen_to = _earlier_versions(fresh, outdated), set[int]()
    for entry in fresh:
        old = earlier.get(entry.source["hash"])
        successor = _with_additions(entry, old.entry) if old else entry
        plan = batch.plan(WriteRequest(successor, scope, "import", outdates=[old] if old else []))
        seen_to.update(record.key for record in (*plan.retired, *plan.spared, plan.twin) if record)
        yield batch.carry_out(plan)
    for record in outdated:
        if record.key not in seen_to:
            removed = _marked_as_removed(record.entry)
            yield batch.write(WriteRequest(removed, scope, "removal", record=record))


def _with_additions(entry: Entry, old: Entry) -> Entry:
    """What people added to an entry outlives a change of wording."""
    return entry.replace(
        cues=entry.cues or old.cues, tags=old.tags, related=old.related, metadata=old.metadata
    )


def _settled(own: list[Record], marks: set[str], snapshot: Snapshot) -> dict[str, Record]:
    """Rules that need nothing: they are live, or a person has archived or replaced them."""
    settled = {}
    for record in sorted(own, key=lambda record: record.shelf == "entries"):
        later = snapshot.named(snapshot.lineage.successors(record.name))
        was_reimported = any(_origin(r.entry.source) == _origin(record.entry.source) for r in later)
        was_removed = record.shelf == "archive" and record.entry.source.get("removed")
        if _mark(record) in marks and not was_reimported and not was_removed:
            settled[_mark(record)] = record
    return settled


def _earlier_versions(fresh: list[Entry], outdated: list[Record]) -> dict[str, Record]:
    """Pairs each changed rule with the vanished one that it most resembles."""
    old_terms = [_own_terms(record.entry) for record in outdated]
    pairs = []
    for entry in fresh if outdated else ():
        terms = _own_terms(entry)
        vocabulary = set(terms)
        closest = max(range(len(outdated)), key=lambda at: _overlap(vocabulary, old_terms[at]))
        ratio = difflib.SequenceMatcher(None, terms, old_terms[closest], autojunk=False).ratio()
        if ratio >= LEAST_RESEMBLANCE:
            pairs.append((ratio, closest, entry.source["hash"]))
    best_for_old = {at: mark for _, at, mark in sorted(pairs)}
    return {mark: outdated[at] for at, mark in best_for_old.items()}


def _overlap(vocabulary: set[str], terms: list[str]) -> float:
    return len(vocabulary.intersection(terms)) / (len(vocabulary) + len(terms) + 1)


def _own_terms(entry: Entry) -> list[str]:
    """Without the headings, which all of a section's rules share."""
    heading = str(entry.source.get("section", "")).rpartition(" > ")[2]
    return terms_of(entry.content.partition(heading)[2] if heading else entry.content) or terms_of(
        entry.content
    )


def _pointer(document: Document, workspace: Workspace, scope: Scope) -> dict[str, str]:
    """A tracked file names no path of this machine, so files from elsewhere go by a digest."""
    in_repo = workspace.in_repo(document.path)
    if in_repo is not None and scope != "global":
        return {"file": printable(in_repo)}
    return {"file": printable(document.path.name), "origin": digest_of(str(document.path), 10)}


def _signed(entry: Entry, pointer: dict[str, str]) -> Entry:
    """The hash is of the imported words, so a person's later edits to the entry are left alone."""
    mark = digest_of("\n".join((entry.content, *entry.paths)), 12)
    return entry.replace(source=pointer | entry.source | {"hash": mark})


def _origin(source: dict[str, Any]) -> tuple[str, str]:
    return str(source.get("file", "")), str(source.get("origin", ""))


def _mark(record: Record) -> str:
    return str(record.entry.source.get("hash", ""))


def _marked_as_removed(entry: Entry) -> Entry:
    """Tells it from one that a person archived: this one comes back if its rule does."""
    return entry.replace(source=entry.source | {"removed": True})
