"""Brings a document's entries into a scope, and keeps them in step with it on later imports."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from claude_mem.core.entry import Entry, Record, Scope
from claude_mem.core.results import Action, Outcome
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.text import digest_of, printable
from claude_mem.core.workspace import Workspace
from claude_mem.exchange.document import Document
from claude_mem.index.index import Index
from claude_mem.write.neighbours import Comparison
from claude_mem.write.plan import MOST_SIMILAR, wording_of
from claude_mem.write.statements.compare import Relation
from claude_mem.write.transaction import Transaction

LEAST_RESEMBLANCE = 0.5


@dataclass(frozen=True)
class Step:
    action: Action
    entry: Entry
    """What the document says. For a rule that has left the document, what the store says."""
    record: Record | None = None
    """The entry that it repeats, replaces or retires."""
    reason: str | None = None
    similar: tuple[str, ...] = ()

    @property
    def is_removal(self) -> bool:
        return self.action == "superseded" and self.reason is not None


def plan(
    documents: Sequence[Document], workspace: Workspace, snapshot: Snapshot, scope: Scope
) -> list[Step]:
    """An import retires only entries that came from the same file."""
    in_scope = [record for record in snapshot.distinct if record.scope == scope]
    by_origin: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in filter(_mark, in_scope):
        by_origin[_origin(record.entry.source)].append(record)
    drafted = [(d, _pointer(d, workspace, scope)) for d in documents]
    steps: list[Step] = []
    gone: list[tuple[list[Record], list[Entry], Document, str]] = []
    for document, pointer in drafted:
        drafts = {(e := _signed(entry, pointer)).source["hash"]: e for entry in document.entries}
        settled = _settled(by_origin[_origin(pointer)], set(drafts), snapshot)
        steps += [
            Step("duplicate", e, settled[mark]) for mark, e in drafts.items() if mark in settled
        ]
        outdated = [
            record
            for record in by_origin[_origin(pointer)]
            if snapshot.status(record) in ("live", "expired") and _mark(record) not in drafts
        ]
        fresh = [entry for mark, entry in drafts.items() if mark not in settled]
        gone.append((outdated, fresh, document, pointer["file"]))
    leaving = {record.key for outdated, *_ in gone for record in outdated}
    known: dict[object, Record | None] = {
        wording_of(record.entry): record
        for record in in_scope
        if snapshot.status(record) == "live" and record.key not in leaving
    }
    for outdated, fresh, document, name in gone:
        steps += _changes(outdated, fresh, known, name)
        if document.refusal:
            refused = Entry(document.title or name, "decision")
            steps.append(Step("rejected", refused, reason=f"{name}: {document.refusal}"))
    return steps


def compared(steps: Sequence[Step], index: Index, snapshot: Snapshot, scope: Scope) -> list[Step]:
    """New rules, set against what came from elsewhere. Words alone decide, and nothing retires."""
    leaving = {step.record.key for step in steps if step.record and step.action == "superseded"}

    def compare(step: Step) -> Step:
        others = [
            one
            for one in Comparison(index, step.entry).neighbours(snapshot)
            if snapshot.status(one.record) == "live" and one.record.key not in leaving
            if _origin(one.record.entry.source) != _origin(step.entry.source)
        ]
        same = (one.record for one in others if one.relation is Relation.SAME)
        twin = next((record for record in same if record.scope == scope), None)
        if twin and step.action == "added":
            return Step("duplicate", step.entry, twin)
        return replace(step, similar=tuple(one.record.id for one in others[:MOST_SIMILAR]))

    return [compare(step) if _is_written(step) and snapshot.live else step for step in steps]


def preview(steps: Sequence[Step], scope: Scope) -> list[Outcome]:
    return [_outcome(step, scope, step.record if _keeps_its_id(step) else None) for step in steps]


def carry_out(steps: Sequence[Step], transaction: Transaction) -> list[Outcome]:
    outcomes = []
    written: dict[object, Record] = {}
    for step in steps:
        record = step.record
        if record is not None and step.is_removal:
            transaction.move(transaction.update(record, _marked_as_removed), "archive")
        elif _is_written(step):
            record = transaction.add(step.entry, replaces=[record] if record else [])
            written[wording_of(step.entry)] = record
        elif step.action == "duplicate" and record is None:
            record = written[wording_of(step.entry)]
        elif step.action == "duplicate" and record is not None:
            written[wording_of(step.entry)] = record
        outcomes.append(_outcome(step, transaction.scope, record))
    return outcomes


def _changes(
    outdated: list[Record], fresh: list[Entry], known: dict[object, Record | None], name: str
) -> Iterator[Step]:
    earlier = _earlier_versions([e for e in fresh if wording_of(e) not in known], outdated)
    replaced = set()
    for entry in fresh:
        if (wording := wording_of(entry)) in known:
            yield Step("duplicate", entry, known[wording])
            continue
        known[wording] = None
        if old := earlier.get(entry.source["hash"]):
            replaced.add(old.key)
            kept = old.entry  # What people added to the entry outlives a change of wording.
            yield Step(
                "superseded",
                entry.replace(
                    cues=entry.cues or kept.cues,
                    tags=kept.tags,
                    related=kept.related,
                    pinned=kept.pinned,
                    metadata=kept.metadata,
                ),
                old,
            )
        else:
            yield Step("added", entry)
    for record in outdated:
        if record.key not in replaced:
            yield Step("superseded", record.entry, record, f"{name} no longer says so")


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


def _is_written(step: Step) -> bool:
    return step.action in ("added", "superseded") and not step.is_removal


def _keeps_its_id(step: Step) -> bool:
    return step.action == "duplicate" or step.is_removal


def _outcome(step: Step, scope: Scope, record: Record | None) -> Outcome:
    retired = [step.record.id] if step.record and step.action == "superseded" else []
    similar = list(step.similar)
    if record is not None:
        return Outcome.of(step.action, record, similar=similar, retired=retired, reason=step.reason)
    return Outcome(
        action=step.action,
        id=None,
        content=step.entry.content,
        type=step.entry.type,
        scope=scope,
        similar=similar,
        retired=retired,
        reason=step.reason,
    )
