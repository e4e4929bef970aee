"""Finds the edits that went to the archive unseen, because git follows a file that was moved."""

import os
from collections.abc import Iterator
from contextlib import suppress

from claude_mem.backends.files.entry_files import parse_entry
from claude_mem.backends.files.layout import Project
from claude_mem.core.entry import Entry, Record
from claude_mem.core.errors import InputError
from claude_mem.core.snapshot import Snapshot
from claude_mem.repo.git import git, read_blobs
from claude_mem.write.transaction import CONFIRMED, is_edited_since_replaced


def buried_edits(snapshot: Snapshot) -> list[Record]:
    archived = [r for r in snapshot.distinct if (r.scope, r.shelf) == ("project", "archive")]
    unconfirmed = [r for r in archived if r.entry.source.get(CONFIRMED) != r.entry.gist]
    if not unconfirmed:
        return []
    merged = dict(_written_by_a_merge(snapshot.layout.require_project()))
    return [
        record
        for record in sorted(unconfirmed, key=lambda record: record.file)
        if merged.get(record.file) == record.entry.gist
        or is_edited_since_replaced(snapshot, record)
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
