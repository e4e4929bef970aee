"""Finds what is wrong in a store, and the command that settles each thing."""

from collections.abc import Collection, Iterator, Sequence

from claude_mem.core.entry import UNMERGED, Record, Scope
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.guard import describe
from claude_mem.core.protocols import Store
from claude_mem.core.provenance import HASH
from claude_mem.core.shell import command_on, option, settling
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.workspace import Workspace
from claude_mem.enforce import review
from claude_mem.enforce.rules import rules_in
from claude_mem.privacy.redaction import secret_in
from claude_mem.repo import citations
from claude_mem.upkeep.pairs import Pair, likely_pairs
from claude_mem.upkeep.patterns import matching_nothing


def check(store: Store, scopes: Collection[Scope], *, deep: bool) -> list[Problem]:
    store.invalidate()
    snapshot = store.snapshot()
    pairs = likely_pairs(snapshot, scopes) if deep else []
    pairs = [pair for pair in pairs if pair.older not in snapshot.rivals.get(pair.newer.name, ())]
    of_files = store.check(snapshot, scopes)
    return [
        *of_files,
        *_clashing_ids(snapshot, scopes),
        *_among_entries(store.workspace, snapshot, scopes, {one.file for one in of_files}),
        *review.faults([rule for rule in rules_in(snapshot) if rule.record.scope in scopes]),
        *(_of_pair(snapshot, pair) for pair in pairs),
    ]


def _among_entries(
    workspace: Workspace, snapshot: Snapshot, scopes: Collection[Scope], broken: Collection[str]
) -> list[Problem]:
    records = sorted((r for r in snapshot.distinct if r.scope in scopes), key=snapshot.place_of)
    live = [record for record in records if snapshot.status(record) == "live"]
    return [
        *_secrets(snapshot, records),
        *_disputes(snapshot, live, broken),
        *_cycles(snapshot, records),
        *_dead_paths(workspace, snapshot, live),
        *_stale_citations(workspace, snapshot, live),
    ]


def _of_pair(snapshot: Snapshot, pair: Pair) -> Problem:
    kind, verb = ("duplicate", "repeat") if pair.is_duplicate else ("contradiction", "contradict")
    fix = settling([pair.older, pair.newer])
    return _problem(snapshot, pair.newer, kind, f"seems to {verb} {pair.older.id}", fix)


def _clashing_ids(snapshot: Snapshot, scopes: Collection[Scope]) -> Iterator[Problem]:
    for records in snapshot.by_name.values():
        if len(records) > 1 and records[0].scope in scopes:
            first, *others = sorted(map(snapshot.place_of, records))
            for other in others:
                holder = "another item" if other == first else first
                message = f'has the id "{records[0].id}", and so has {holder}; rename one of them'
                yield Problem(other, None, message, "clash")


def _secrets(snapshot: Snapshot, records: Sequence[Record]) -> Iterator[Problem]:
    for record in records:
        if kind := secret_in(record.entry):
            message = f"holds a secret ({kind}); take it out, and if it was committed, revoke it"
            yield _problem(snapshot, record, "secret", message, command_on("edit", record))


def _disputes(
    snapshot: Snapshot, live: Sequence[Record], broken: Collection[str]
) -> Iterator[Problem]:
    for record in live:
        is_unmerged = any(id.endswith(UNMERGED) for id in record.entry.supersedes)
        is_reported = is_unmerged and snapshot.place_of(record) in broken  # For its markers.
        if (sides := snapshot.rivals.get(record.name)) and sides[0] == record and not is_reported:
            rivals = " and ".join(side.id for side in sides[1:])
            message = (
                f"is disputed: it replaces the same entry as {rivals}; "
                "keep one with `cmem settle ID`, or say what holds"
            )
            yield _problem(snapshot, record, "dispute", message, settling(sides))


def _cycles(snapshot: Snapshot, records: Sequence[Record]) -> Iterator[Problem]:
    lineage, told = snapshot.lineage, set()
    for record in records:
        if record.name in lineage.in_cycles and record.name not in told:
            ring = lineage.ancestors(record.name) & lineage.descendants(record.name)
            told |= ring
            if others := ", ".join(other.id for other in snapshot.named(ring)[:5]):
                message = f'is in a cycle with {others}; take "supersedes" out of the oldest'
                yield _problem(snapshot, record, "cycle", message, command_on("edit", record))


def _dead_paths(
    workspace: Workspace, snapshot: Snapshot, live: Sequence[Record]
) -> Iterator[Problem]:
    for record, patterns in _unmatched_patterns(workspace, live):
        message = f"has paths that match no file: {', '.join(patterns[:5])}"
        # The option replaces the whole list, so the command repeats what is to stay.
        kept = dict.fromkeys("GLOB" if one in patterns else one for one in record.entry.paths)
        fix = command_on("edit", record, *(word for one in kept for word in option("--path", one)))
        yield _problem(snapshot, record, "paths", message, fix)


def _stale_citations(
    workspace: Workspace, snapshot: Snapshot, live: Sequence[Record]
) -> Iterator[Problem]:
    for record in (record for record in live if record.entry.cites and record.scope != "global"):
        faults = citations.faults(workspace, record.entry.cites)
        is_gone = any(fault.endswith(" is gone") for fault in faults)
        places = [_place_now(workspace, cite) for cite in record.entry.cites] if is_gone else []
        again = [
            word for at in dict.fromkeys(places) for word in option("--cite", at or "FILE:LINES")
        ]
        fix = command_on("edit", record, *(["--confirm"] if all(places) else again))
        if faults:
            message = f"is stale: {', and '.join(faults)}; replace it, or if it still holds"
            yield _problem(snapshot, record, "stale", message, fix)
        elif not all(map(citations.has_fingerprint, record.entry.cites)):
            yield _problem(
                snapshot, record, "stale", "cites code without a hash to check it by", fix
            )


def _place_now(workspace: Workspace, cite: citations.Cite) -> str | None:
    try:
        return "{path}:{lines}".format_map(citations.confirmed(workspace, cite))
    except InputError:
        return None


def _problem(snapshot: Snapshot, record: Record, kind: str, message: str, fix: str) -> Problem:
    subject = f"{record.id} " if record.scope == "global" and record.shelf == "entries" else ""
    return Problem(snapshot.place_of(record), None, subject + message, kind, fix)


def _unmatched_patterns(
    workspace: Workspace, live: Sequence[Record]
) -> Iterator[tuple[Record, list[str]]]:
    records = [record for record in live if record.entry.paths and record.scope != "global"]
    # A guard against edits may be there to keep such files from being made.
    records = [record for record in records if "edit" not in describe(record.entry.guard)]
    if not records or (project := workspace.project) is None:
        return
    unmatched = matching_nothing(project, {one for r in records for one in r.entry.paths})
    for record in records:
        patterns = [pattern for pattern in record.entry.paths if not pattern.startswith("!")]
        dead = [pattern for pattern in patterns if pattern in unmatched]
        # A rule file's globs list every suffix that there might be, such as *.{ts,tsx,mts}.
        if dead and (dead == patterns or HASH not in record.entry.source):
            yield record, dead
