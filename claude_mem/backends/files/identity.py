"""Notes which repo a private folder is for, so that a move is noticed."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from claude_mem.backends.files.layout import Layout
from claude_mem.core import durable, jsonfile
from claude_mem.core.errors import failing_as
from claude_mem.core.workspace import CONFIG_FILE, Project
from claude_mem.repo.git import git

IDENTITY_FILE = "project.json"
OLD_IN_GIT = ("description", "info/exclude", "hooks", "objects/info", "config")
OLD_IN_A_STORE = (".", CONFIG_FILE, "entries/.gitkeep")


class Traces(msgspec.Struct, frozen=True):
    """What a repo's folder keeps when it is moved."""

    device: int
    inode: int
    times: list[int]
    """Of files that are seldom written again. An inode alone may be given to a new folder."""

    def is_of(self, other: "Traces") -> bool:
        """The very same folder."""
        return self.inode == other.inode and self.share_files_with(other)

    def share_files_with(self, other: "Traces") -> bool:
        return not set(self.times).isdisjoint(other.times)


class Identity(msgspec.Struct, frozen=True):
    """What tells one repo from another that later takes its place."""

    place: str
    """The git dir or, without git, the store."""
    name: str
    store: str
    first_commits: list[str]
    traces: Traces | None = None

    def is_same_repo(self, other: "Identity") -> bool:
        if self.store != other.store:
            return False
        if self.first_commits and other.first_commits:
            return not set(self.first_commits).isdisjoint(other.first_commits)
        return self.name == other.name


def identify(project: Project, first_commits: list[str] | None = None) -> Identity:
    place = str(project.git_dir or project.store).encode(errors="replace").decode()
    name, first = project.key.rpartition("-")[0], first_commits or _first_commits(project)
    return Identity(place, name, project.relative_store, first, traces_of(project))


def traces_of(project: Project) -> Traces:
    folder, times = project.git_dir or project.store, []
    for name in OLD_IN_GIT if project.git_dir else OLD_IN_A_STORE:
        with suppress(OSError):
            times.append(os.stat(os.path.join(folder, name)).st_mtime_ns)
    with failing_as(f"read {folder}"):
        status = folder.stat()
    return Traces(status.st_dev, status.st_ino, times)


def read_identity(private_folder: Path) -> Identity | None:
    file = private_folder / IDENTITY_FILE
    with failing_as(f"read {file}"):
        try:
            return msgspec.json.decode(file.read_bytes(), type=Identity)
        except (FileNotFoundError, msgspec.DecodeError):
            return None


def note_identity(layout: Layout) -> None:
    folder = layout.folder_of("private")
    noted = read_identity(folder)
    identity = identify(layout.require_project(), noted.first_commits if noted else None)
    if identity != noted:
        data = jsonfile.dump(msgspec.to_builtins(identity))
        durable.write_file(folder / IDENTITY_FILE, data, private=True)


def _first_commits(project: Project) -> list[str]:
    return (git(project, "rev-list", "--max-parents=0", "HEAD", "--") or b"").decode().split()
