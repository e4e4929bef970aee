"""What can be wrong only with files: broken, misplaced, buried by git, or left by a move."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from claude_mem.backends.files import catalog
from claude_mem.backends.files.conversations import ConversationFiles
from claude_mem.backends.files.identity import identify, read_identity
from claude_mem.backends.files.layout import Layout
from claude_mem.core.entry import CONFIRMED, Entry, Record, Scope
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.fields import parse_entry
from claude_mem.core.results import Finding
from claude_mem.core.shell import command_on
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.workspace import CONFIG_FILE, Project
from claude_mem.repo.git import git, read_blobs

NEARLY_JSON = (".json.txt", ".jsonc", ".json5", ".jsn")


def check(
    layout: Layout,
    conversations: ConversationFiles,
    snapshot: Snapshot,
    scopes: Collection[Scope],
    broken: list[Problem],
) -> list[Problem]:
    problems = layout.load_config().problems + broken
    if set(scopes) != set(layout.scopes):
        problems = [problem for problem in problems if _scope_of(problem, layout) in scopes]
    if "project" in scopes and layout.has_store:
        problems += _misplaced_files(layout.folder_of("project"))
        problems += _buried_edits(layout, snapshot)
    if ("private" if layout.project else "global") in scopes:
        problems += filter(None, map(conversations.problem, conversations.names()))
    return problems


def examine(layout: Layout) -> Iterator[Finding]:
    name = f"SQLite {sqlite3.sqlite_version}"
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript(catalog.SCHEMA)
    except sqlite3.Error as error:
        yield Finding("index", "failed", f"This Python's {name} cannot hold it: {error}.")
    else:
        yield Finding("index", "ok", name)
    yield from _private_memory(layout)


def _private_memory(layout: Layout) -> Iterator[Finding]:
    """Whether the repo has moved away from its private memory, or another has taken it."""
    if not layout.has_store:
        return
    folder, here = layout.folder_of("private"), identify(layout.require_project())
    warnings = []
    noted = read_identity(folder)
    if noted and noted.first_commits and not noted.is_same_repo(here):
        warnings.append(
            f"{folder} was written for another repo at this path. "
            f"If so, move it away; if the history was only rewritten, delete its project.json."
        )
    for other in sorted(folder.parent.glob("*/")):
        noted = read_identity(other)
        has_moved = noted and not Path(noted.place).exists() and noted.is_same_repo(here)
        if noted and has_moved and other != folder and any(other.glob("*/**/*.json")):
            warnings.append(
                f"This repo seems to have moved from {noted.place.removesuffix('.git')}. "
                f"To keep its private memory, move the folders in {other} to {folder}."
            )
    yield from (Finding("private memory", "warning", warning) for warning in warnings)
    if not warnings:
        yield Finding("private memory", "ok", str(folder))


def _scope_of(problem: Problem, layout: Layout) -> Scope:
    holders = (s for s in layout.scopes if Path(problem.file).is_relative_to(layout.folder_of(s)))
    return next(holders, "global")


def _misplaced_files(store: Path) -> Iterator[Problem]:
    for file in sorted(store.glob("[!.]*.json")):
        if file.name != CONFIG_FILE and not file.name.endswith(".schema.json"):
            yield Problem(str(file), None, "is not read; memories go in entries/")
    if not (store / "entries").is_symlink():
        for file in sorted((store / "entries").rglob("[!.]*")):
            if file.name.lower().endswith(NEARLY_JSON):
                yield Problem(str(file), None, "is not read; a memory's name must end in .json")


def _buried_edits(layout: Layout, snapshot: Snapshot) -> Iterator[Problem]:
    for record in _buried(layout, snapshot):
        message = (
            "was edited on one branch and retired on another, so the edit is buried; "
            f"`{command_on('restore', record)}` makes it hold, and to leave it archived"
        )
        yield Problem(
            snapshot.place_of(record),
            None,
            message,
            "buried",
            command_on("edit", record, "--confirm"),
        )


def _buried(layout: Layout, snapshot: Snapshot) -> list[Record]:
    """The edits that went to the archive unseen, because git follows a file that was moved."""
    archived = [r for r in snapshot.distinct if (r.scope, r.shelf) == ("project", "archive")]
    unconfirmed = [r for r in archived if r.entry.source.get(CONFIRMED) != r.entry.gist]
    if not unconfirmed:
        return []
    merged = dict(_written_by_a_merge(layout.require_project()))
    return [
        record
        for record in sorted(unconfirmed, key=lambda record: record.location)
        if merged.get(record.location) == record.entry.gist
        or snapshot.is_edited_since_replaced(record)
    ]


def _written_by_a_merge(project: Project) -> Iterator[tuple[str, str]]:
    """Each archived file that says what no commit put there, with its gist."""
    folder = f"{project.relative_store}/archive/"
    options = ("--full-history", "--no-merges", "--no-renames", "--raw", "--no-abbrev", "--format=")
    written: dict[bytes, list[bytes]] = {}
    for line in filter(None, (git(project, "log", *options, "--", folder) or b"").splitlines()):
        change, _, path = line.partition(b"\t")
        if not change.endswith(b" D"):
            written.setdefault(path, []).append(change.split()[3])
    for line in (git(project, "ls-tree", "-r", "HEAD", "--", folder) or b"").splitlines():
        heading, _, path = line.partition(b"\t")
        if (blob := heading.split()[2]) not in written.get(path, [blob]):
            now, *earlier = map(_parsed, read_blobs(project, [blob, *written[path]]))
            if now and now.gist not in {entry.gist for entry in earlier if entry}:
                yield f"project/archive/{os.fsdecode(path).removeprefix(folder)}", now.gist


def _parsed(data: bytes) -> Entry | None:
    with suppress(InputError):
        return parse_entry(data)
    return None
