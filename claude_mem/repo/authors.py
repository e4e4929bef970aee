"""Who committed each of the team's entries, and when."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath

from claude_mem.core.entry import Record
from claude_mem.core.results import Revision
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import one_line
from claude_mem.core.workspace import Project
from claude_mem.repo.git import git

MOST_LOOKED_UP = 100

Commits = dict[str, tuple[str, datetime]]


def revisions(
    project: Project | None, snapshot: Snapshot, records: Sequence[Record]
) -> list[Revision]:
    firsts, edits = _commits(project, snapshot, records)
    described = []
    for record in records:
        name = record.id if record.scope == "project" else ""
        author, committed_at = firsts.get(name, (None, None))
        edited_by, edited_at = edits.get(name, (None, None))
        described.append(
            Revision(
                **snapshot.describe(record),
                author=author,
                committed_at=committed_at,
                edited_by=edited_by,
                edited_at=edited_at,
            )
        )
    return described


def _commits(
    project: Project | None, snapshot: Snapshot, records: Sequence[Record]
) -> tuple[Commits, Commits]:
    """By id: its first commit, and its last edit. Moving it to the archive is neither."""
    firsts, edits = Commits(), Commits()
    shared = [record for record in records[-MOST_LOOKED_UP:] if record.scope == "project"]
    if project is None or not shared:
        return {}, {}
    places = [PurePosixPath(r.folder, os.path.basename(snapshot.place_of(r))) for r in shared]
    shelves = (f"{project.relative_store}/{shelf}" for shelf in ("entries", "archive"))
    paths = [f"{shelf}/{place}" for shelf in shelves for place in places]
    options = ("--full-history", "--topo-order", "--no-renames", "--name-status", "--no-color")
    # Where a shallow clone's history is cut off, one commit seems to have added every file.
    shown = ("--format=%x00%aI %aN", f"--min-parents={project.is_shallow:d}")
    printed = git(project, "log", *options, *shown, "--", *paths) or b""
    for commit in printed.split(b"\0")[:0:-1]:
        heading, *changes = commit.splitlines()
        time, _, author = heading.decode(errors="replace").partition(" ")
        try:
            made = one_line(author), datetime.fromisoformat(time)
        except ValueError:  # Git takes any year and any zone.
            continue
        for status, _, path in (os.fsdecode(change).partition("\t") for change in changes):
            if status == "A":
                firsts.setdefault(PurePosixPath(path).stem, made)
            elif status == "M":
                edits[PurePosixPath(path).stem] = made
    return firsts, edits
