"""Works out what imported entries have become, now that their files have changed.

Reading never writes, so the store lays these records over its own until its next write.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from claude_mem.core import jsonfile, limits
from claude_mem.core.entry import DERIVED, Entry, Record, Shelf, new_id, utc_now
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.provenance import EDITION, REMOVED, SourceFile, hash_of, hashes_of
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.workspace import Workspace
from claude_mem.exchange.changes import Change, Rules, changes_of, edition_of, own_terms, removal
from claude_mem.exchange.following import Source, follows
from claude_mem.repo.git import git

GONE = "gone"
"""The edition of a file that has been deleted."""


class Comparison:
    """One scope's entries beside their files. Only a file that has changed is parsed."""

    def __init__(
        self,
        workspace: Workspace,
        snapshot: Snapshot,
        sources: list[Source],
        problems: list[Problem],
    ) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._sources = {source.file: source for source in sources}
        self._scope = sources[0].scope
        self._problems = problems
        self._rules: dict[SourceFile, Rules] = {}
        self._may_add: set[SourceFile] = set()
        self._superseded: set[Path] = set()
        self._dates: dict[SourceFile, datetime] = {}

    def records(self) -> list[Record]:
        for source in self._sources.values():
            self._read(source, even_if_unchanged=False)
        for source in self._sources.values():
            if source.path in self._superseded:
                self._rules[source.file] = Rules(source.file, "", {})
        changes = self._changes()
        # Another file may have the rule that this one has lost.
        lost = (c.record for c in changes if c.record and c.kind in ("reworded", "removed"))
        others = {file for record in lost for file in hashes_of(record.entry)}
        if unread := (others & self._sources.keys()) - self._rules.keys():
            for file in sorted(unread):
                self._read(self._sources[file], even_if_unchanged=True)
            changes = self._changes()
        changed = others | {file for file in self._rules if self._is_a_new_edition(file)}
        return list(self._derived(changes, changed))

    def _changes(self) -> list[Change]:
        rules = list(self._rules.values())
        return changes_of(rules, self._scope, self._snapshot) if rules else []

    def _is_a_new_edition(self, file: SourceFile) -> bool:
        """Otherwise a rule without an entry is one whose entry somebody has deleted."""
        own = self._sources[file].own
        known = [record.entry.source.get(key) for record in own for key in (EDITION, REMOVED)]
        has_any = any(isinstance(edition, str) for edition in known)
        return not own or (has_any and self._rules[file].edition not in known)

    def _read(self, source: Source, *, even_if_unchanged: bool) -> None:
        file, path = source.file, source.path
        if not os.path.lexists(path):
            if self._was_deleted(source):
                self._rules[file] = Rules(file, GONE, {})
            return
        data = b""
        try:
            if (project := self._workspace.project) and not source.is_noted:
                project.follow(path)
            if not path.is_file():
                return
            edition = edition_of(data := jsonfile.read_limited(path, limits.IMPORT_BYTES))
            stored = [record.entry.source for record in source.own if follows(record)]
            is_unchanged = all(one.get(REMOVED, one.get(EDITION)) == edition for one in stored)
            if even_if_unchanged or not (stored and is_unchanged):
                self._parse(source, edition)
        except (InputError, OSError) as error:
            cause = (
                str(getattr(error, "strerror", error))
                .removeprefix(str(path))
                .lstrip(":0123456789 ")
            )
            message = f"{cause.rstrip('.')}, so its imported entries cannot follow it"
            self._problems.append(Problem(str(path), None, message))
            self._keep_what_is_there(source, data)

    def _parse(self, source: Source, edition: str) -> None:
        from claude_mem.exchange.personal import personal_among
        from claude_mem.exchange.sources import read_document

        path, is_shared = source.path, self._scope == "project"
        # Each teammate may have a file of their own under that name.
        is_ours = source.is_noted or not is_shared or self._is_tracked(source)
        is_personal = is_shared and bool(personal_among([path], self._workspace))
        if not is_ours and (is_personal or not _is_rule_file(path)):
            return
        document = read_document(path, self._workspace)
        self._rules[source.file] = Rules.of(source.file, edition, document.entries)
        self._superseded.update(set(document.replaces) - {path})
        # Nothing personal reaches git unasked, and no repo's words reach every other project.
        if not (source.is_from_a_repo or (is_shared and (is_personal or document.is_personal))):
            self._may_add.add(source.file)

    def _keep_what_is_there(self, source: Source, data: bytes) -> None:
        """A file that cannot be parsed still shows which rules have gone, if some have not."""
        terms = set(terms_of(data.decode(errors="replace")))
        live = (record.entry for record in source.own if record.shelf == "entries")
        if held := {hash_of(entry): entry for entry in live if terms.issuperset(own_terms(entry))}:
            self._rules[source.file] = Rules(source.file, edition_of(data), held)

    def _is_tracked(self, source: Source) -> bool:
        return bool(self._git(source, "ls-files"))

    def _was_deleted(self, source: Source) -> bool:
        """As against a file that this checkout never had, or one that was only carried over."""
        path, project = source.path, self._workspace.project
        if source.file.origin:
            is_in_use = _is_rule_file(path) or path.with_name("MEMORY.md").exists()
            return is_in_use and path.parent.is_dir()
        if source.is_noted:
            return True
        if listed := self._git(source, "ls-files", "-t"):
            return not listed.startswith(b"S")  # A sparse checkout leaves those out.
        is_shallow = project and project.git_dir and (project.git_dir / "shallow").exists()
        is_the_teams = (
            self._scope == "project" and _is_rule_file(path) and ".local" not in path.name
        )
        return bool(self._git(source, "log", "-1", "--format=%H") or (is_shallow and is_the_teams))

    def _git(self, source: Source, *command: str) -> bytes:
        project = self._workspace.project
        if project is None or not source.path.is_relative_to(project.root):
            return b""
        return git(project, *command, "--", str(source.path)) or b""

    def _derived(self, changes: Sequence[Change], changed: set[SourceFile]) -> Iterator[Record]:
        snapshot, scope = self._snapshot, self._scope
        leaving = {c.record.key for c in changes if c.record and c.kind in ("reworded", "removed")}
        told = {(c.entry.content, c.entry.paths) for c in changes if c.kind == "updated"}
        sources = self._sources.values()
        versions = Counter((s.file, hash_of(r.entry)) for s in sources for r in s.own)

        def is_told(entry: Entry) -> bool:
            same = (r for r in snapshot.worded_like(entry.content, ()) if r.key not in leaving)
            return (entry.content, entry.paths) in told or any(
                (r.scope, r.entry.paths, snapshot.status(r)) == (scope, entry.paths, "live")
                for r in same
            )

        for change in changes:
            entry, old, file = change.entry, change.record, change.file
            if change.kind in ("added", "reworded"):
                was_there = versions[file, hash_of(entry)] > 0
                if file in self._may_add and (file in changed or was_there) and not is_told(entry):
                    told.add((entry.content, entry.paths))
                    yield self._new(change, versions[file, hash_of(entry)])
                    if old:
                        yield Record(old.id, scope, "archive", DERIVED, old.entry, old.folder)
                    continue
                if old is None:
                    continue
                change = removal(old, self._rules[file].edition)
            if old and change.kind in ("updated", "removed"):
                shelf: Shelf = "archive" if change.kind == "removed" else "entries"
                yield Record(old.id, scope, shelf, DERIVED, change.entry, old.folder)

    def _new(self, change: Change, version: int) -> Record:
        """Its id and date are the same in every clone, so that git merges two writings of it."""
        if change.file not in self._dates:
            self._dates[change.file] = min(self._changed_at(self._sources[change.file]), utc_now())
        at, entry = self._dates[change.file].replace(microsecond=0), change.entry
        entry = entry.replace(supersedes=(change.record.id,) if change.record else ()).dated(at)
        id = new_id(entry.content, at, seed=repr((*change.file, hash_of(entry), version)))
        return Record(id, self._scope, "entries", DERIVED, entry)

    def _changed_at(self, source: Source) -> datetime:
        committed = self._git(source, "log", "-1", "--format=%ct").strip()
        if committed.isdigit() and not self._git(source, "diff", "--name-only", "HEAD"):
            return datetime.fromtimestamp(min(int(committed), 2**32), UTC)
        with suppress(OSError):
            return datetime.fromtimestamp(source.path.stat().st_mtime, UTC)
        return utc_now()


def _is_rule_file(path: Path) -> bool:
    """The readers are slow to load, and a file that was only touched needs none."""
    from claude_mem.exchange.rule_files import is_rule_file

    return is_rule_file(path)
