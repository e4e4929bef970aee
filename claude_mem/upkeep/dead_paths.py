"""Finds the patterns in `paths` that match no file of the repo any more."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from claude_mem.core.entry import Record
from claude_mem.core.workspace import Project, Workspace
from claude_mem.recall.filters import applies_to
from claude_mem.repo.git import git


def dead_paths(workspace: Workspace, live: Sequence[Record]) -> Iterator[tuple[Record, list[str]]]:
    records = [record for record in live if record.entry.paths and record.scope != "global"]
    if not records or (project := workspace.project) is None:
        return
    files = _files_of(project)

    @cache
    def is_dead(pattern: str) -> bool:
        return not (any(applies_to((pattern,), f) for f in files) or _is_ignored(project, pattern))

    for record in records:
        patterns = [pattern for pattern in record.entry.paths if not pattern.startswith("!")]
        dead = list(filter(is_dead, patterns))
        # A rule file's globs list every suffix that there might be, such as *.{ts,tsx,mts}.
        if dead and (dead == patterns or "hash" not in record.entry.source):
            yield record, dead


def _files_of(project: Project) -> list[str]:
    listed = git(project, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed is None:
        walk = (Path(top, name) for top, _, names in os.walk(project.root) for name in names)
        return [file.relative_to(project.root).as_posix() for file in walk]
    deleted = (git(project, "ls-files", "-z", "--deleted") or b"").split(b"\0")
    return list(map(os.fsdecode, set(listed.split(b"\0")).difference(deleted, [b""])))


def _is_ignored(project: Project, pattern: str) -> bool:
    """A rule about dist/ or .env holds, though a fresh clone has neither."""
    example = pattern.lstrip("/").replace("**/", "").replace("**", "x").replace("*", "x")
    given = os.fsencode(f"./{example}\0./{example.rstrip('/')}/x\0")
    return bool(
        git(project, "--no-literal-pathspecs", "check-ignore", "-z", "--stdin", given=given)
    )
