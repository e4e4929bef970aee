"""Notes which repo a private folder belongs to, so that a moved or replaced repo can be noticed."""

from pathlib import Path

import msgspec

from claude_mem import jsonfile
from claude_mem.errors import failing_as
from claude_mem.store import durable
from claude_mem.store.git import git
from claude_mem.store.layout import Layout, Project

IDENTITY_FILE = "project.json"


class Identity(msgspec.Struct, frozen=True):
    place: str
    """The git dir or, without git, the store."""
    name: str
    store: str
    first_commits: list[str]

    def is_same_repo(self, other: "Identity") -> bool:
        if self.store != other.store:
            return False
        if self.first_commits and other.first_commits:
            return not set(self.first_commits).isdisjoint(other.first_commits)
        return self.name == other.name


def identify(project: Project) -> Identity:
    place = str(project.git_dir or project.store).encode(errors="replace").decode()
    name = project.key.rpartition("-")[0]
    return Identity(place, name, project.relative_store, _first_commits(project))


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
    if noted is None or not noted.first_commits:
        identity = identify(layout.require_project())
        if identity != noted:
            data = jsonfile.dump(msgspec.to_builtins(identity))
            durable.write_file(folder / IDENTITY_FILE, data, private=True)


def _first_commits(project: Project) -> list[str]:
    return (git(project, "rev-list", "--max-parents=0", "HEAD", "--") or b"").decode().split()
