"""Creates a store, changes the settings files, and notes which repo a private folder is for."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from claude_mem.backends.files.layout import CONFIG_FILE, Layout, Project
from claude_mem.core import durable, jsonfile
from claude_mem.core.errors import InputError, Problem, StoreError, failing_as
from claude_mem.core.settings import FORMAT, read_setting, read_settings_file, require_setting
from claude_mem.repo.git import git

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


def require_known_format(layout: Layout) -> None:
    """Asked before each write, since a pull can bring a newer format at any moment."""
    files = layout.home_config_files
    if (in_repo := layout.repo_config_file) and not in_repo.is_symlink():
        files.append(in_repo)
    for file in files:
        with suppress(jsonfile.BrokenFileError):
            read_settings_file(file)


def create_store(start: Path) -> tuple[Path, bool]:
    """The store, and whether it is new. In a git repo, a new one goes to the root."""
    layout = Layout.find(start, await_store=True)
    if layout.project is None:
        raise InputError("The home folder cannot hold a project's store. Run this in a project.")
    require_known_format(layout)
    store, is_new = layout.project.store, not layout.has_store
    durable.sweep(store)
    if not os.path.lexists(store / CONFIG_FILE):
        durable.write_file(store / CONFIG_FILE, jsonfile.dump({"format": FORMAT}), private=False)
    entries = store / "entries"
    if not os.path.lexists(entries):
        durable.write_file(entries / ".gitkeep", b"", private=False, drafts=store)
    return store, is_new


def change_setting(layout: Layout, name: str, value: str | None, *, in_repo: bool) -> Path:
    """Set one key, or remove it if `value` is None, and return the file."""
    require_known_format(layout)
    file = (layout.require_project().store if in_repo else layout.home) / CONFIG_FILE
    if in_repo and file.is_symlink():
        raise StoreError(f"{file} is a link, and links in a store are not followed.")
    try:
        fields, _ = read_settings_file(file)
    except jsonfile.BrokenFileError as error:
        problem = Problem(str(file), error.line, str(error))
        raise StoreError(f"{problem}. Fix that file first; it was left as it is.") from error
    if value is None:
        fields.pop(name if name in fields else require_setting(name), None)
    else:
        if name == "model" and value.startswith((".", "~")):
            value = str(Path(value).expanduser().resolve())
        fields[name] = read_setting(name, value, from_repo=in_repo)
    if in_repo:
        fields = {"format": FORMAT} | fields
    durable.sweep(file.resolve().parent)
    durable.write_file(file.resolve(), jsonfile.dump(fields), private=not in_repo)
    return file
