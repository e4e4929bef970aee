"""Keeps private memory with its repo: it follows a move, and no other repo takes it over."""

import logging
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from claude_mem.backends.files.identity import (
    IDENTITY_FILE,
    Identity,
    Traces,
    identify,
    note_identity,
    read_identity,
    traces_of,
)
from claude_mem.backends.files.layout import Layout
from claude_mem.core import system
from claude_mem.core.errors import StoreError, failing_as
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import Project

logger = logging.getLogger(__name__)


def follow_repo(layout: Layout) -> None:
    """Renames the private folders of all users, whose names come from the repo's path."""
    if not layout.has_store:
        return
    try:
        with failing_as("keep the private memory with its repo"):
            _follow(layout, layout.require_project())
    except StoreError as error:  # Nothing is lost, and the team's entries can still be read.
        logger.warning("%s", error)


def _follow(layout: Layout, project: Project) -> None:
    folder, traces = layout.folder_of("private"), traces_of(project)
    here = read_identity(folder)
    if here and here.traces and here.traces.is_of(traces):
        return
    others = ((other, read_identity(other)) for other in sorted(folder.parent.glob("*/")))
    found = [
        other
        for other, noted in others
        if other != folder and noted and _is_ours(noted, traces, project)
        if not here or (noted.traces and noted.traces.is_of(traces))
    ]
    if here and (found or _is_anothers(here, traces, project)):
        _rename(layout, folder.name, f"{folder.name}-{digest_of(repr(here.traces), 6)}")
    if found:
        _rename(layout, found[0].name, folder.name)


def _is_anothers(noted: Identity, traces: Traces, project: Project) -> bool:
    """A new clone is welcome to it if the old one has gone. A shallow one cannot show its root."""
    if noted.traces and _is_next_door(noted.traces, project):
        return True
    if not (noted.traces and noted.first_commits) or noted.traces.share_files_with(traces):
        return False
    here = identify(project) if project.git_dir and not project.is_shallow else None
    return bool(here and here.first_commits and not noted.is_same_repo(here))


def _is_next_door(traces: Traces, project: Project) -> bool:
    """As after `mv shop shop.old`."""
    for git_dir in project.root.parent.glob("*/.git") if project.git_dir else ():
        with suppress(OSError, StoreError):
            if git_dir.stat().st_ino == traces.inode:
                return traces.is_of(traces_of(replace(project, git_dir=git_dir)))
    return False


def _is_ours(noted: Identity, traces: Traces, project: Project) -> bool:
    if noted.place == str(project.store):  # It had no git then.
        return True
    if noted.traces is None:  # An earlier version noted it.
        return not os.path.lexists(noted.place) and noted.is_same_repo(identify(project))
    if noted.store != project.relative_store or not noted.traces.share_files_with(traces):
        return False
    # A copy may keep the files' times, but it is another folder on the same disk.
    is_on_another_disk = noted.traces.device != traces.device
    return noted.traces.inode == traces.inode or (
        is_on_another_disk and not os.path.lexists(noted.place)
    )


def _rename(layout: Layout, old: str, new: str) -> None:
    """The opener's goes last, so that a second try finds the work undone."""
    others = set(layout.homes) - {layout.home}
    for home in (*others, layout.home):
        with suppress(FileNotFoundError):  # This user has none, or another process was quicker.
            _move(home / "projects" / old, home / "projects" / new)
            if new == layout.require_project().key:
                note_identity(replace(layout, home=home))


def _move(old: Path, new: Path) -> None:
    if not new.exists():
        old.rename(new)
    else:  # It has been read at its new place, which leaves counts and no memories.
        for child in sorted(old.iterdir(), key=lambda child: child.name == IDENTITY_FILE):
            if not os.path.lexists(new / child.name):
                child.rename(new / child.name)
    system.sync_folder(new.parent)
