"""Tells which entries Claude has already, because a file that it loads by itself holds them."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from claude_mem.core import limits
from claude_mem.core.errors import InputError
from claude_mem.core.jsonfile import read_limited
from claude_mem.core.results import Item
from claude_mem.core.workspace import Workspace
from claude_mem.exchange.rules_export import OWN_FILES, exported_lines, line_of

LOADED_FILES = ("CLAUDE.md", "CLAUDE.local.md")
INCLUDE = re.compile(r"(?<!\S)@([\w./-]{1,200}\w)")


class LoadedRules:
    """The rule files that Claude Code loads, each read at most once."""

    def __init__(self, workspace: Workspace, claude_folder: Path, *, is_on_file: bool) -> None:
        self._is_on_file = is_on_file
        self._workspace = workspace
        self._claude_folder = claude_folder
        self._rules: dict[tuple[str, bool], frozenset[str]] = {}

    def holds(self, item: Item) -> bool:
        """Claude Code loads a subfolder's rules only once it works on a file there."""
        is_in_reach = self._is_on_file or not item.paths
        if item.scope == "project" and self._exported:
            lines = {line_of(item), line_of(item, with_paths=not is_in_reach)}
            if not lines.isdisjoint(self._exported):
                return True
        return is_in_reach and self._was_imported(item)

    def _is_loaded(self, file: str) -> bool:
        is_rule_file = file.startswith(".claude/rules/")
        return file.rpartition("/")[2] in LOADED_FILES or is_rule_file or file in self._included

    @cached_property
    def _included(self) -> set[str | None]:
        """What CLAUDE.md is a link to, or takes in with @."""
        workspace = self._workspace
        if (
            workspace.project is None
            or not (file := workspace.project.root / "CLAUDE.md").is_file()
        ):
            return set()
        with suppress(OSError, InputError):
            text = read_limited(file, limits.IMPORT_BYTES).decode(errors="replace")
            return set(map(workspace.in_repo, [file, *INCLUDE.findall(text)]))
        return set()

    @cached_property
    def _exported(self) -> set[str]:
        folder = self._workspace.require_project().store.parent
        files = [folder / "CLAUDE.md", *folder.glob(f".claude/rules/{OWN_FILES}")]
        return {line for file in files for line in exported_lines(file)}

    def _was_imported(self, item: Item) -> bool:
        file = item.source.get("file")
        if not isinstance(file, str) or not self._is_loaded(file):
            return False
        place = file, "origin" in item.source
        if place not in self._rules:
            self._rules[place] = frozenset().union(*map(self._read, self._files(*place)))
        return item.content in self._rules[place]

    def _files(self, file: str, is_from_elsewhere: bool) -> list[Path]:
        workspace = self._workspace
        if not is_from_elsewhere:
            inside = workspace.in_repo(file)
            return [workspace.project.root / inside] if workspace.project and inside else []
        above = (
            [workspace.project.root, *workspace.project.root.parents] if workspace.project else []
        )
        return [folder / Path(file).name for folder in (self._claude_folder, *above)]

    def _read(self, file: Path) -> frozenset[str]:
        try:
            status = file.stat()
            return _rules_in(file, self._workspace, status.st_ctime_ns, status.st_mtime_ns)
        except (OSError, ValueError):
            return frozenset()  # Saying a rule twice does less harm than not at all.


@lru_cache(maxsize=64)
def _rules_in(file: Path, workspace: Workspace, *stamp: int) -> frozenset[str]:
    from claude_mem.exchange.sources import read_documents

    documents = read_documents([file], workspace) if file.is_file() else []
    return frozenset(entry.content for document in documents for entry in document.entries)
