"""The rule files that Claude Code loads by itself, whose rules we need not repeat.

It reports them with InstructionsLoaded, but not before the briefing is due. Until then, and for
those that it loads along with a file, they are worked out here the way that it does.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from claude_mem.core import jsonfile, limits
from claude_mem.core.errors import InputError
from claude_mem.core.fields import compile_patterns
from claude_mem.core.patterns import regex
from claude_mem.core.workspace import claude_folder
from claude_mem.frontends.claude_code import traces
from claude_mem.frontends.claude_code.event import Event

OWN_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
FALLBACK_NAMES = ("AGENTS.md", ".claude/AGENTS.md")
"""Loaded only where the project has none of the others."""
AGENTS_WITHOUT_RULES = ("Explore", "Plan")
INCLUDE = regex(r"(?<!\S)@((?:[^\s\\#]|\\ ){1,500})")
NOT_PROSE = regex(
    r"^[ \t]*(`{3,}+|~{3,}+).*?(?:^[ \t]*\1|\Z)|<!--.*?(?:-->|\Z)|(`++)[^`\n]*+\2"
    r"|(?<=\n\n)(?:(?: {4}|\t)[^\n]*+\n?)+",
    re.DOTALL | re.MULTILINE,
)
HAS_PATHS = regex(r"---\n(?:(?!---).*\n)*?paths:")
DEEPEST_INCLUDE = 4
MOST_FILES = 200


class Instructions:
    """Those of the conversation that one hook was called in. Nothing is read until it is asked."""

    def __init__(self, event: Event) -> None:
        self._event = event
        self._start = event.start or event.cwd
        self._own = claude_folder(event.variables)
        self._root = event.workspace.project.root if event.workspace.project else self._start

    def loaded(self) -> Iterator[Path]:
        """Those that Claude has before it."""
        if self._event.agent_type not in AGENTS_WITHOUT_RULES:
            # At the start, only some of the reports may be in.
            has_all = self._event.name != "SessionStart"
            yield from (has_all and self._reported()) or self._expected

    def unreported(self) -> set[Path]:
        return set(self._expected) - set(self._reported())

    @property
    def has_reports(self) -> bool:
        return bool(self._reported())

    def loaded_with(self, file: Path) -> Iterator[Path]:
        """Those that come with the result of reading a file."""
        folders = [folder for folder in file.parents if self._root in folder.parents]
        yield from self._with_includes(
            [
                *(folder / name for folder in folders for name in self._names),
                *(rule for folder in (*folders, self._root, None) for rule in self._rules(folder)),
            ]
        )

    def _reported(self) -> list[Path]:
        trace = traces.loaded_files(self._event.workspace.base_home, self._event.session)
        return [Path(os.path.realpath(os.fsdecode(name.encode()))) for name in trace.read()]

    @cached_property
    def _expected(self) -> list[Path]:
        above = [self._start, *self._start.parents]
        rules = (rule for folder in (None, *above) for rule in self._rules(folder))
        return self._with_includes(
            [
                self._own / "CLAUDE.md",
                *(folder / name for folder in above for name in self._names),
                *(rule for rule in rules if not HAS_PATHS.match(_text(rule))),
            ]
        )

    @cached_property
    def _names(self) -> tuple[str, ...]:
        files = (up / name for up in (self._start, *self._start.parents) for name in OWN_NAMES)
        has_own = any(os.path.isfile(file) and file.parent != self._own for file in files)
        return OWN_NAMES if has_own else (*OWN_NAMES, *FALLBACK_NAMES)

    def _rules(self, folder: Path | None) -> list[Path]:
        """With no folder, the user's own."""
        rules = (folder / ".claude" if folder else self._own) / "rules"
        return sorted(rules.glob("**/*.md"))[:MOST_FILES] if os.path.isdir(rules) else []

    def _with_includes(self, files: Iterable[Path]) -> list[Path]:
        if self._event.variables.get("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
            return []
        found: dict[Path, None] = {}
        waiting = [(file, file, 0) for file in files]
        for given, named_by, depth in waiting:
            if len(found) == MOST_FILES or not os.path.isfile(given):
                continue
            file = Path(os.path.realpath(given))
            # A repo's file leads out of the repo only if the user approves, which we cannot see.
            leads_out = named_by.is_relative_to(self._root) and not file.is_relative_to(self._root)
            if file in found or leads_out or self._is_excluded(given) or self._is_excluded(file):
                continue
            found[file] = None
            if depth < DEEPEST_INCLUDE:
                waiting += ((other, file, depth + 1) for other in _included(file))
        return list(found)

    def _is_excluded(self, file: Path) -> bool:
        return bool(self._excludes) and compile_patterns(self._excludes).match_file(file)

    @cached_property
    def _excludes(self) -> tuple[str, ...]:
        """They are globs over the full path."""
        shared = self._start / ".claude" / "settings.json"
        patterns = []
        for file in (self._own / shared.name, shared, shared.with_name("settings.local.json")):
            with suppress(InputError):
                fields = jsonfile.parse(_text(file) or "{}")
                listed = fields.get("claudeMdExcludes") if isinstance(fields, dict) else None
                for glob in listed if isinstance(listed, list) else ():
                    compile_patterns((pattern := f"/{str(glob).lstrip('/')}",))
                    patterns.append(pattern)
        return tuple(patterns)


def _included(file: Path) -> Iterator[Path]:
    text = _text(file)
    for name in INCLUDE.findall(NOT_PROSE.sub(" ", text))[:MOST_FILES] if "@" in text else ():
        yield file.parent / os.path.expanduser(name.replace("\\ ", " "))


def _text(file: Path) -> str:
    with suppress(OSError, InputError):
        if file.is_file():
            data = jsonfile.read_limited(file, limits.IMPORT_BYTES)
            return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\0", "")
    return ""
