"""Tells which entries Claude has already, because a file that it loads by itself holds them."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from claude_mem.core.results import Item
from claude_mem.core.workspace import Workspace
from claude_mem.exchange.rules_export import exported_lines, line_of


class LoadedRules:
    """The rules in some files. These are not even listed until an entry may be among them."""

    def __init__(self, workspace: Workspace, files: Iterable[Path]) -> None:
        self._workspace = workspace
        self._given = files

    def holds(self, item: Item) -> bool:
        is_exported = item.scope == "project" and self._exported
        if is_exported and {line_of(item), line_of(item, with_paths=False)} & self._exported:
            return True
        return "file" in item.source and item.content in self._imported

    @cached_property
    def _files(self) -> list[Path]:
        return list(self._given)

    @cached_property
    def _exported(self) -> set[str]:
        return {line for file in self._files for line in exported_lines(file)}

    @cached_property
    def _imported(self) -> frozenset[str]:
        return frozenset().union(*map(self._read, self._files))

    def _read(self, file: Path) -> frozenset[str]:
        try:
            status = file.stat()
            return _rules_in(file, self._workspace, status.st_ctime_ns, status.st_mtime_ns)
        except (OSError, ValueError):
            return frozenset()  # Saying a rule twice does less harm than not at all.


@lru_cache(maxsize=256)
def _rules_in(file: Path, workspace: Workspace, *stamp: int) -> frozenset[str]:
    from claude_mem.exchange.sources import read_document

    return frozenset(entry.content for entry in read_document(file, workspace).entries)
