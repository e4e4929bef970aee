"""Creates a store, and changes the settings files."""

import os
from contextlib import suppress
from pathlib import Path

from claude_mem import jsonfile
from claude_mem.config import FORMAT, read_setting, read_settings_file, require_setting
from claude_mem.errors import InputError, Problem, StoreError
from claude_mem.store import durable
from claude_mem.store.layout import CONFIG_FILE, Layout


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
