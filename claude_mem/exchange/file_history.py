"""What git and the disk can say about the past of an imported file."""

import os
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from claude_mem.core.entry import Entry, utc_now
from claude_mem.core.provenance import own_words
from claude_mem.core.terms import terms_of
from claude_mem.core.text import folded
from claude_mem.core.workspace import Project
from claude_mem.repo.git import git, renamed

LONG_ENOUGH = 60
"""Fewer letters than these could be part of another rule, such as its opposite."""


class FileHistory:
    """One file, which need not be in the repo, or exist any longer."""

    def __init__(self, path: Path, project: Project | None) -> None:
        self._path = path
        self._project = project if project and path.is_relative_to(project.root) else None
        self._versions: dict[datetime, tuple[str, set[str]]] = {}

    @property
    def is_tracked(self) -> bool:
        return bool(self._git("ls-files"))

    def was_deleted(self, *, is_usual: bool) -> bool:
        """As against a file that this checkout never had. A shallow clone has only `is_usual`."""
        if listed := self._git("ls-files", "-t"):
            return not listed.startswith(b"S")  # A sparse checkout leaves those out.
        is_shallow = self._project and self._project.is_shallow
        return bool(self._git("log", "-1", "--format=%H") or (is_shallow and is_usual))

    def renamed_to(self) -> Path | None:
        if project := self._project:
            return project.root / renamed(project, self._path.relative_to(project.root).as_posix())
        return None

    def is_unchanged_since(self, at: datetime) -> bool:
        return self._saved_at < at + timedelta(seconds=1)

    def held(self, rule: Entry, at: datetime) -> bool:
        """Whether the last commit before then had this rule in the file."""
        if at not in self._versions:
            text = self._text_at(at)
            lines = {folded(line).lstrip("0123456789") for line in text.splitlines()}
            self._versions[at] = folded(text), lines
        (whole, lines), words = self._versions[at], folded(own_words(rule))
        return words in lines or (len(words) >= LONG_ENOUGH and words in whole)

    def written_at(self, rule: Entry) -> datetime:
        """When its latest line was, which is the same in every clone and after a rebase."""
        terms = set(terms_of(rule.content))
        lines = (line for term in terms for line in self._lines.get(term, ()))
        at = max((at for own, at in lines if own <= terms), default=self._saved_at)
        return min(at, utc_now()).replace(microsecond=0)

    @cached_property
    def _saved_at(self) -> datetime:
        with suppress(OSError, OverflowError, ValueError):
            return datetime.fromtimestamp(os.stat(self._path).st_mtime, UTC)
        return utc_now()

    @cached_property
    def _lines(self) -> dict[str, list[tuple[set[str], datetime]]]:
        """The terms and the time of each line, under its rarest term."""
        lines, at, is_committed = [], self._saved_at, False
        for row in self._git("blame", "--line-porcelain", "-w").split(b"\n"):
            if row.startswith(b"author-mail "):
                is_committed = row != b"author-mail <not.committed.yet>"
            elif row.startswith(b"author-time "):
                seconds = min(int(row.split()[1]), 2**32)
                at = datetime.fromtimestamp(seconds, UTC) if is_committed else self._saved_at
            elif row.startswith(b"\t") and (terms := set(terms_of(row.decode(errors="replace")))):
                lines.append((terms, at))
        counts, found = Counter(term for terms, _ in lines for term in terms), defaultdict(list)
        for terms, at in lines:
            found[min(sorted(terms), key=counts.__getitem__)].append((terms, at))
        return found

    def _text_at(self, at: datetime) -> str:
        commit = self._git(
            "log", "-1", "--format=%H", f"--before=@{at.timestamp() - 1:.0f}"
        ).strip()
        if not (commit and self._project):
            return ""
        name = f"{commit.decode()}:{self._path.relative_to(self._project.root).as_posix()}"
        return (git(self._project, "cat-file", "blob", name) or b"").decode(errors="replace")

    def _git(self, *command: str) -> bytes:
        return (self._project and git(self._project, *command, "--", str(self._path))) or b""
