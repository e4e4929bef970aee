"""Finds what is wrong in a store, and the command that settles each thing."""

import logging
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from claude_mem.backends.files.layout import CONFIG_FILE, Layout
from claude_mem.core.entry import Record, Scope
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.settings import load_config
from claude_mem.core.snapshot import Snapshot
from claude_mem.episodes.conversations import ConversationFiles
from claude_mem.index.index import Index
from claude_mem.privacy.redaction import secret_in
from claude_mem.repo import citations
from claude_mem.upkeep.buried import buried_edits
from claude_mem.upkeep.dead_paths import dead_paths
from claude_mem.upkeep.pairs import Pair, likely_pairs

logger = logging.getLogger(__name__)

NEARLY_JSON = (".json.txt", ".jsonc", ".json5", ".jsn")


def check(index: Index, scopes: Collection[Scope], *, deep: bool) -> list[Problem]:
    snapshot, layout = index.snapshot(scan_all=True), index.layout
    if not layout.has_store:  # Or CI in the wrong folder would pass without a word.
        logger.warning("there is no .claude-mem folder here, so no project's memory was checked")
    broken = load_config(layout.home_config_files, layout.repo_config_file).problems
    broken += index.problems()
    if set(scopes) != set(layout.scopes):
        broken = [problem for problem in broken if _scope_of(problem, layout) in scopes]
    pairs = likely_pairs(index, snapshot, scopes) if deep else []
    pairs = [pair for pair in pairs if pair.older not in snapshot.rivals.get(pair.newer.name, ())]
    return [
        *broken,
        *problems_among(snapshot, scopes),
        *(_of_pair(snapshot, pair) for pair in pairs),
    ]


def problems_among(snapshot: Snapshot, scopes: Collection[Scope]) -> list[Problem]:
    records = sorted((r for r in snapshot.distinct if r.scope in scopes), key=lambda r: r.file)
    live = [record for record in records if snapshot.status(record) == "live"]
    of_the_team = "project" in scopes and snapshot.layout.has_store
    return [
        *_clashing_ids(snapshot, scopes),
        *(_misplaced_files(snapshot.layout.folder_of("project")) if of_the_team else ()),
        *_secrets(snapshot, records),
        *_disputes(snapshot, live),
        *_cycles(snapshot, records),
        *(_buried_edits(snapshot) if of_the_team else ()),
        *_dead_paths(snapshot, live),
        *_stale_citations(snapshot, live),
        *_broken_conversations(snapshot.layout, scopes),
    ]


def settling(sides: Sequence[Record]) -> str:
    """The command that puts one entry in the place of all these."""
    options = [word for side in sides for word in _named("--supersedes", side.id)]
    return shlex.join(["cmem", "add", "WHAT HOLDS", *options, *_within(sides[0])])


def _scope_of(problem: Problem, layout: Layout) -> Scope:
    holders = (s for s in layout.scopes if Path(problem.file).is_relative_to(layout.folder_of(s)))
    return next(holders, "global")


def _of_pair(snapshot: Snapshot, pair: Pair) -> Problem:
    kind, verb = ("duplicate", "repeat") if pair.is_duplicate else ("contradiction", "contradict")
    fix = settling([pair.older, pair.newer])
    return _problem(snapshot, pair.newer, kind, f"seems to {verb} {pair.older.id}", fix)


def _clashing_ids(snapshot: Snapshot, scopes: Collection[Scope]) -> Iterator[Problem]:
    for records in snapshot.by_name.values():
        if len(records) > 1 and records[0].scope in scopes:
            first, *others = sorted(str(snapshot.layout.path_of(r.file)) for r in records)
            for other in others:
                holder = "another item" if other == first else first
                message = f'has the id "{records[0].id}", and so has {holder}; rename one of them'
                yield Problem(other, None, message, "clash")


def _misplaced_files(store: Path) -> Iterator[Problem]:
    for file in sorted(store.glob("[!.]*.json")):
        if file.name != CONFIG_FILE and not file.name.endswith(".schema.json"):
            yield Problem(str(file), None, "is not read; memories go in entries/")
    if not (store / "entries").is_symlink():
        for file in sorted((store / "entries").rglob("[!.]*")):
            if file.name.lower().endswith(NEARLY_JSON):
                yield Problem(str(file), None, "is not read; a memory's name must end in .json")


def _secrets(snapshot: Snapshot, records: Sequence[Record]) -> Iterator[Problem]:
    for record in records:
        if kind := secret_in(record.entry):
            message = f"holds a secret ({kind}); take it out, and if it was committed, revoke it"
            yield _problem(snapshot, record, "secret", message, _command("edit", record))


def _disputes(snapshot: Snapshot, live: Sequence[Record]) -> Iterator[Problem]:
    for record in live:
        if (sides := snapshot.rivals.get(record.name)) and sides[0] == record:
            rivals = " and ".join(side.id for side in sides[1:])
            message = f"is disputed: it replaces the same entry as {rivals}; say what holds"
            yield _problem(snapshot, record, "dispute", message, settling(sides))


def _cycles(snapshot: Snapshot, records: Sequence[Record]) -> Iterator[Problem]:
    lineage, told = snapshot.lineage, set()
    for record in records:
        if record.name in lineage.in_cycles and record.name not in told:
            ring = lineage.ancestors(record.name) & lineage.descendants(record.name)
            told |= ring
            if others := ", ".join(other.id for other in snapshot.named(ring)[:5]):
                message = f'is in a cycle with {others}; take "supersedes" out of the oldest'
                yield _problem(snapshot, record, "cycle", message, _command("edit", record))


def _buried_edits(snapshot: Snapshot) -> Iterator[Problem]:
    for record in buried_edits(snapshot):
        message = (
            "was edited on one branch and retired on another, so the edit is buried; "
            f"`{_command('restore', record)}` makes it hold, and to leave it archived"
        )
        yield _problem(snapshot, record, "buried", message, _command("edit", record, "--confirm"))


def _dead_paths(snapshot: Snapshot, live: Sequence[Record]) -> Iterator[Problem]:
    for record, patterns in dead_paths(snapshot.layout, live):
        message = f"has paths that match no file: {', '.join(patterns[:5])}"
        # The option replaces the whole list, so the command repeats what is to stay.
        kept = dict.fromkeys("GLOB" if one in patterns else one for one in record.entry.paths)
        fix = _command("edit", record, *(word for one in kept for word in _named("--path", one)))
        yield _problem(snapshot, record, "paths", message, fix)


def _stale_citations(snapshot: Snapshot, live: Sequence[Record]) -> Iterator[Problem]:
    for record in (record for record in live if record.entry.cites and record.scope != "global"):
        faults = citations.faults(snapshot.layout, record.entry.cites)
        is_gone = any(fault.endswith(" is gone") for fault in faults)
        places = (
            [_place_now(snapshot.layout, cite) for cite in record.entry.cites] if is_gone else []
        )
        again = [
            word for at in dict.fromkeys(places) for word in _named("--cite", at or "FILE:LINES")
        ]
        fix = _command("edit", record, *(["--confirm"] if all(places) else again))
        if faults:
            message = f"is stale: {', and '.join(faults)}; replace it, or if it still holds"
            yield _problem(snapshot, record, "stale", message, fix)
        elif not all(map(citations.has_fingerprint, record.entry.cites)):
            yield _problem(
                snapshot, record, "stale", "cites code without a hash to check it by", fix
            )


def _broken_conversations(layout: Layout, scopes: Collection[Scope]) -> Iterator[Problem]:
    if ("private" if layout.project else "global") in scopes:
        files = ConversationFiles.of(layout)
        yield from filter(None, map(files.problem, sorted(files.stamps())))


def _place_now(layout: Layout, cite: citations.Cite) -> str | None:
    try:
        return "{path}:{lines}".format_map(citations.confirmed(layout, cite))
    except InputError:
        return None


def _problem(snapshot: Snapshot, record: Record, kind: str, message: str, fix: str) -> Problem:
    subject = f"{record.id} " if record.scope == "global" and record.shelf == "entries" else ""
    return Problem(str(snapshot.layout.path_of(record.file)), None, subject + message, kind, fix)


def _command(verb: str, record: Record, *options: str) -> str:
    """A file's name is a stranger's, and this is there to be pasted into a shell."""
    if record.id.startswith("-"):
        return shlex.join(["cmem", verb, *options, *_within(record), "--", record.id])
    return shlex.join(["cmem", verb, record.id, *options, *_within(record)])


def _named(option: str, id: str) -> list[str]:
    return [f"{option}={id}"] if id.startswith("-") else [option, id]


def _within(record: Record) -> list[str]:
    return [] if record.scope == "project" else ["--scope", record.scope]
