"""Brings the rules of files into a scope, when somebody asks for an import."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from claude_mem.core import jsonfile, limits
from claude_mem.core.entry import Scope
from claude_mem.core.errors import InputError
from claude_mem.core.lineage import Name
from claude_mem.core.protocols import Store
from claude_mem.core.provenance import (
    FORGOTTEN,
    INCLUDED_BY,
    SourceFile,
    Tie,
    detached,
    edition_of,
    hash_of,
    hashes_of,
    ties_of,
    why_removed,
    with_other_files,
)
from claude_mem.core.results import Outcome
from claude_mem.core.shell import command_on
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.workspace import Workspace
from claude_mem.exchange.changes import Change, Rules, changes_of, outdated_by, removal
from claude_mem.exchange.document import Document
from claude_mem.exchange.following import note_imported, noting_includers, source_file
from claude_mem.index.index import Index
from claude_mem.write.apply import Batch
from claude_mem.write.request import WriteRequest
from claude_mem.write.transaction import Transaction, write


def import_documents(
    documents: Sequence[Document],
    scope: Scope,
    store: Store,
    index: Index,
    *,
    copy: bool,
    dry_run: bool,
) -> list[Outcome]:
    """With `copy`, the entries of these files are left to stand by themselves."""
    before = store.snapshot()
    named = _imported_by_name(before, scope) if any(one.includers for one in documents) else set()
    files = [_rules_of(document, scope, store.workspace, named) for document in documents]
    names = {rules.file for rules in files}

    def run(snapshot: Snapshot, transaction: Transaction | None) -> list[Outcome]:
        changes = changes_of(files, scope, snapshot)
        return list(_carry_out(changes, scope, Batch(index, snapshot, transaction)))

    def detach(transaction: Transaction) -> None:
        for record in transaction.snapshot.distinct:
            is_theirs = record.scope == scope and names & hashes_of(record.entry).keys()
            if is_theirs and not record.entry.source.get(FORGOTTEN):
                transaction.update(record, detached)

    if dry_run:
        outcomes = run(before, None)
    else:
        note_imported(store, scope, [document.path for document in documents])
        outcomes = write(store, scope, lambda transaction: run(transaction.snapshot, transaction))
        if copy:
            write(store, scope, detach)
    followed = {one.id: one for one in _followed_already(before, scope, names)}
    for at, outcome in enumerate(outcomes):
        if (earlier := followed.pop(outcome.id, None)) and outcome.action == "duplicate":
            outcomes[at] = earlier
    refused = (
        _refused(d, rules.file, scope)
        for d, rules in zip(documents, files, strict=True)
        if d.refusal
    )
    return [*outcomes, *followed.values(), *refused]


def _imported_by_name(snapshot: Snapshot, scope: Scope) -> set[SourceFile]:
    """These hold without an include, also once a file that includes them is imported."""
    ours = (r for r in snapshot.distinct if r.scope == scope and r.shelf == "entries")
    ties = [pair for record in ours for pair in ties_of(record.entry).items()]
    return {file for file, tie in ties if INCLUDED_BY not in tie}


def _rules_of(
    document: Document, scope: Scope, workspace: Workspace, named: set[SourceFile]
) -> Rules:
    file = source_file(document.path, workspace, scope)
    # What one person's file includes is no matter for their teammates.
    stands_alone = file in named or (scope == "project" and document.is_personal)
    includers = () if stands_alone else document.includers
    entries = noting_includers(document.entries, document.path, includers)
    return Rules.of(file, _edition(document), entries)


def _edition(document: Document) -> str:
    with suppress(OSError, InputError):
        if not document.refusal:
            return edition_of(jsonfile.read_limited(document.path, limits.IMPORT_BYTES))
    return ""


def _carry_out(changes: Sequence[Change], scope: Scope, batch: Batch) -> Iterator[Outcome]:
    # Before any is written, or a rule that moved to another file would repeat itself.
    batch.leave_out(outdated_by(changes))
    homes: dict[Name, dict[SourceFile, Tie]] = {}
    for change in changes:
        entry, record = change.entry, change.record
        if record and change.kind == "unchanged":
            yield Outcome.of("duplicate", record)
        elif record and change.kind == "forgotten":
            reason = f"it was forgotten. To let it in again: {command_on('forget', record)}"
            yield Outcome(
                action="rejected",
                id=None,
                content=entry.content,
                type=entry.type,
                scope=scope,
                reason=reason,
            )
        elif change.kind in ("updated", "removed"):
            is_removed = change.kind == "removed"
            yield batch.write(
                WriteRequest(entry, scope, "removal" if is_removed else "import", record=record)
            )
        else:
            plan = batch.plan(
                WriteRequest(entry, scope, "import", outdates=[record] if record else [])
            )
            if (twin := plan.twin) and hash_of(twin.entry):
                known = homes.setdefault(twin.name, ties_of(twin.entry))
                known.setdefault(change.file, entry.source)
                if known.keys() - {SourceFile.of(twin.entry.source)}:
                    source = with_other_files(twin.entry.source, known)
                    plan = replace(plan, entry=plan.entry.replace(source=source))
            yield batch.carry_out(plan)
            if record and record not in (*plan.retired, plan.twin):
                gone = removal(record, may_return=True).entry
                yield batch.write(WriteRequest(gone, scope, "removal", record=record))


def _followed_already(
    snapshot: Snapshot, scope: Scope, files: set[SourceFile]
) -> Iterator[Outcome]:
    """The changes that held before the import, which is the first to write them down."""
    for record in snapshot.derived:
        if record.scope != scope or SourceFile.of(record.entry.source) not in files:
            continue
        stored = snapshot.stored_under(record)
        if snapshot.status(record) == "archived":
            reason = why_removed(record.entry)
            yield Outcome.of("superseded", record, retired=[record.id], reason=reason)
        elif stored is None and record.entry.supersedes:
            yield Outcome.of("superseded", record, retired=list(record.entry.supersedes))
        elif record.shelf == "entries" and (stored is None or stored.shelf != "entries"):
            yield Outcome.of("added", record)


def _refused(document: Document, source: SourceFile, scope: Scope) -> Outcome:
    return Outcome(
        action="rejected",
        id=None,
        content=document.title or source.file,
        type="decision",
        scope=scope,
        reason=f"{source.file}: {document.refusal}",
    )
