"""Tells one person's files from a team's, so that no import puts them in git unasked."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from claude_mem.core.errors import InputError
from claude_mem.core.fields import compile_patterns
from claude_mem.core.workspace import Workspace, claude_folder, is_of_git
from claude_mem.repo.git import ignored_among

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

OWN_SUFFIXES = frozenset({".local", ".personal", ".private", ".override"})
"""As in CLAUDE.local.md and AGENTS.override.md."""
OWN_FOLDERS = frozenset({".codex", ".codeium", ".gemini", ".claude", ".config"})
"""Outside any repo, these hold a user's settings, wherever that user's home is."""


def personal_among(files: Collection[Path], workspace: Workspace) -> set[Path]:
    """Each is a full path, with no link among its folders."""
    personal = {file for file in files if is_personal_by_place(file, workspace)}
    by_root: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        if root := _root_of(file, workspace):
            by_root[root].append(file)
    return personal.union(*(_ignored(root, group) for root, group in by_root.items()))


def is_personal_by_place(file: Path, workspace: Workspace) -> bool:
    """As far as can be told without asking git."""
    if not OWN_SUFFIXES.isdisjoint(Path(file.name.lower()).suffixes) or is_of_git(file):
        return True
    own, project = claude_folder(os.environ).resolve(), workspace.project
    if project and file.is_relative_to(project.root):
        return file.is_relative_to(own) and own.is_relative_to(project.root)  # A repo of dotfiles.
    if any(map(file.is_relative_to, (own, Path.home().resolve(), workspace.base_home))):
        return True
    return not (OWN_FOLDERS.isdisjoint(file.parts) or _root_of(file, workspace))


def gitignore_of(folder: Path) -> "GitIgnoreSpec":
    return compile_patterns(tuple(_patterns(folder / ".gitignore")))


def _root_of(file: Path, workspace: Workspace) -> Path | None:
    """Of the checkout that holds it, which may be a submodule or another repo."""
    own = workspace.project and workspace.project.root
    return next(
        (one for one in (file, *file.parents) if one == own or (one / ".git").exists()), None
    )


def _ignored(root: Path, files: list[Path]) -> set[Path]:
    names = [file.relative_to(root).as_posix() for file in files if file != root]
    ignored = ignored_among(root, names) if (root / ".git").exists() else None
    if ignored is None:
        ignored = set(filter(gitignore_of(root).match_file, names))
    return {root / name for name in ignored}


def _patterns(file: Path) -> Iterator[str]:
    """Like git, this passes over a line that is no pattern."""
    for line in file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else ():
        with suppress(InputError):
            compile_patterns((line,))
            yield line
