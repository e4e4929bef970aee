"""Works out what imported entries have become, now that their files have changed.

Reading never writes, so the store lays these records over its own until its next write.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

from claude_mem.core import jsonfile, limits
from claude_mem.core.entry import DERIVED, Entry, Record, Shelf, new_id
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.provenance import (
    APPLIES,
    EDITION,
    REMOVED,
    RULE,
    SourceFile,
    edition_of,
    hash_of,
    hashes_of,
    rule_of,
)
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.workspace import Workspace, claude_folder
from claude_mem.exchange.auto_memory import INDEX_FILE
from claude_mem.exchange.changes import Change, Rules, changes_of, outdated_by, own_terms, removal
from claude_mem.exchange.document import Document
from claude_mem.exchange.file_history import FileHistory
from claude_mem.exchange.following import Source, noting_includers, source_file, usual_files
from claude_mem.exchange.personal import personal_among
from claude_mem.exchange.rule_files import is_rule_file, takes_includes
from claude_mem.exchange.sources import (
    INCLUDED_SUFFIXES,
    all_includes_of,
    includers_of,
    includes_of,
    read_document,
)
from claude_mem.write.compare import wording


class Comparison:
    """One scope's entries beside their files."""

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
        self._leads: dict[Path, tuple[Path, ...]] = {}
        """Other files to which a rule may have moved, each with its includers."""
        self._all_includes_of = cache(partial(all_includes_of, workspace=workspace))
        self._history = cache(partial(FileHistory, project=workspace.project))

    def records(self) -> list[Record]:
        sources = list(self._sources.values())
        for source in sources:
            if source.includers and self._is_left_out(source):
                self._rules[source.file] = Rules(source.file, "left out", {})
            elif not source.is_as_imported():
                self._read(source)
        for source in sources:
            if source.path in self._superseded:
                self._rules[source.file] = Rules(source.file, "", {})
        changes = self._changes()
        if lost := outdated_by(changes):
            self._look_elsewhere([record.entry for record in lost])
            changes = self._changes()
        return list(self._derived(changes))

    def _changes(self) -> list[Change]:
        rules = list(self._rules.values())
        return changes_of(rules, self._scope, self._snapshot) if rules else []

    def _read(self, source: Source) -> None:
        file, path = source.file, source.path
        if not os.path.lexists(path):
            if self._was_deleted(source):
                self._rules[file] = Rules(file, "deleted", {})
                if renamed := self._history(path).renamed_to():
                    self._leads.setdefault(renamed, source.includers)
            return
        data = b""
        try:
            if (project := self._workspace.project) and not source.is_noted:
                project.follow(path)
            if path.is_file():
                data = jsonfile.read_limited(path, limits.IMPORT_BYTES)
                if document := self._parse(source):
                    entries = noting_includers(document.entries, path, source.includers)
                    self._rules[file] = Rules.of(file, edition_of(data), entries)
                    self._superseded.update(set(document.replaces) - {path})
                    for _, lead in includes_of(document, self._workspace):
                        if lead:
                            self._leads[lead] = includers_of(lead, path, source.includers)
        except (InputError, OSError) as error:
            cause = str(getattr(error, "strerror", error)).removeprefix(str(path))
            message = f"{cause.lstrip(':0123456789 ').rstrip('.')}, so its entries cannot follow it"
            self._problems.append(Problem(str(path), None, message))
            self._keep_what_is_there(source, data)

    def _parse(self, source: Source) -> Document | None:
        path, is_shared = source.path, self._scope == "project"
        # Each teammate may have a file of their own under that name.
        is_ours = source.is_noted or not is_shared or self._history(path).is_tracked
        is_personal = is_shared and bool(personal_among([path], self._workspace))
        if not is_ours and (is_personal or not is_rule_file(path)):
            return None
        document = read_document(path, self._workspace)
        # Nothing personal reaches git unasked, and no repo's words reach every other project.
        if not (source.is_from_a_repo or (is_shared and (is_personal or document.is_personal))):
            self._may_add.add(source.file)
        return document

    def _keep_what_is_there(self, source: Source, data: bytes) -> None:
        """A file that cannot be parsed still shows which rules have gone, if some have not."""
        terms = set(terms_of(data.decode(errors="replace")))
        live = (record.entry for record in source.own if record.shelf == "entries")
        if held := {hash_of(entry): entry for entry in live if terms.issuperset(own_terms(entry))}:
            self._rules[source.file] = Rules(source.file, edition_of(data), held)

    def _is_left_out(self, source: Source) -> bool:
        """It is still there, and no rule file includes it any longer. In doubt, one does."""
        first = source.includers[0]
        if not (first.suffix.lower() in INCLUDED_SUFFIXES and source.path.is_file()):
            return False
        if not (first.is_file() or self._was_deleted(replace(source, path=first))):
            return False
        path = source.path.resolve()
        with suppress(InputError):
            if first.is_file() and path in self._all_includes_of(first):
                return False
            return not any(path in self._all_includes_of(file) for file in self._rule_files)
        return False

    @cached_property
    def _rule_files(self) -> list[Path]:
        """Those that speak for this scope."""
        usual = usual_files(self._workspace) if self._scope != "global" else []
        files = set(filter(takes_includes, (*usual, *(s.path for s in self._sources.values()))))
        if self._scope == "project":
            files -= personal_among(files, self._workspace)
        return sorted(filter(Path.is_file, files))

    def _was_deleted(self, source: Source) -> bool:
        """As against a file that this checkout never had, or one that was only carried over."""
        path = source.path
        if source.file.origin:
            is_claudes = path.is_relative_to(claude_folder(os.environ).resolve())
            is_in_use = is_rule_file(path) or path.with_name(INDEX_FILE).exists()
            return is_claudes or (is_in_use and path.parent.is_dir())
        is_usual = self._scope == "project" and is_rule_file(path) and ".local" not in path.name
        return source.is_noted or self._history(path).was_deleted(is_usual=is_usual)

    def _look_elsewhere(self, lost: Sequence[Entry]) -> None:
        """A rule that has moved still holds. Of a file that nobody imported, only those count."""
        for file in sorted({file for entry in lost for file in hashes_of(entry)}):
            if file in self._sources and file not in self._rules:
                self._read(self._sources[file])
        wanted, workspace = set(map(rule_of, lost)), self._workspace
        leads = [*usual_files(workspace), *self._leads] if self._scope != "global" else []
        for path in dict.fromkeys(Path(os.path.realpath(lead)) for lead in leads):
            file = source_file(path, workspace, self._scope)
            if file.origin or file in self._rules or not path.is_file():
                continue
            includers = self._leads.get(path, ())
            source = self._sources.setdefault(
                file, Source(self._scope, file, path=path, is_noted=True, includers=includers)
            )
            problems = len(self._problems)
            self._read(source)
            del self._problems[problems:]
            if not source.records and (rules := self._rules.pop(file, None)):
                moved = {hash: e for hash, e in rules.by_hash.items() if rule_of(e) in wanted}
                if file in self._may_add:
                    self._rules[file] = Rules(file, rules.edition, moved)

    def _derived(self, changes: Sequence[Change]) -> Iterator[Record]:
        snapshot, scope = self._snapshot, self._scope
        leaving = {record.key for record in outdated_by(changes)}
        staying = (c.entry for c in changes if c.kind in ("updated", "unchanged") and c.record)
        is_any_new = any(change.kind in ("added", "reworded") for change in changes)
        told = {_told_as(one) for one in staying} if is_any_new else set()
        sources = self._sources.values()
        versions = Counter((s.file, hashes_of(r.entry)[s.file]) for s in sources for r in s.records)
        left_out = cache(self._left_out_of)

        def is_told(entry: Entry) -> bool:
            same = (r for r in snapshot.worded_like(entry.content, ()) if r.key not in leaving)
            return _told_as(entry) in told or any(
                (r.scope, _told_as(r.entry), snapshot.status(r)) == (scope, _told_as(entry), "live")
                for r in same
            )

        for change in changes:
            entry, old, file = change.entry, change.record, change.file
            if change.kind in ("added", "reworded"):
                version = versions[file, hash_of(entry)]
                is_new = file in self._may_add and (old or version or not left_out(file)(entry))
                if is_new and not is_told(entry):
                    told.add(_told_as(entry))
                    yield self._new(change, version)
                    if old:
                        yield Record(old.id, scope, "archive", DERIVED, old.entry, old.folder)
                    continue
                if old is None:
                    continue
                change = removal(old, may_return=True)
            if old and change.kind in ("updated", "removed"):
                shelf: Shelf = "archive" if change.kind == "removed" else "entries"
                yield Record(
                    old.id, scope, shelf, DERIVED, _without_edition(change.entry), old.folder
                )

    def _left_out_of(self, file: SourceFile) -> Callable[[Entry], bool]:
        """A rule that was there at the import has no entry because somebody has deleted that."""
        source = self._sources[file]
        editions = [record.entry.source.get(EDITION) for record in source.own]
        first = min(filter(None, (r.entry.created_at for r in source.records)), default=None)
        history = self._history(source.path)
        is_of_an_earlier_version = not any(RULE in r.entry.source for r in source.records)
        is_as_imported = self._rules[file].edition in editions or bool(
            first and is_of_an_earlier_version and history.is_unchanged_since(first)
        )
        return lambda rule: is_as_imported or bool(first and history.held(rule, first))

    def _new(self, change: Change, version: int) -> Record:
        """It is the same in every clone and branch, so that git merges two writings of it."""
        at = self._history(self._sources[change.file].path).written_at(change.entry)
        replaced = (change.record.id,) if change.record else ()
        entry = _without_edition(change.entry).replace(supersedes=replaced).dated(at)
        id = new_id(entry.content, repr((*change.file, hash_of(entry), version)))
        return Record(id, self._scope, "entries", DERIVED, entry)


def _told_as(entry: Entry) -> object:
    return wording(entry.content), entry.paths, str(entry.source.get(APPLIES))


def _without_edition(entry: Entry) -> Entry:
    """That differs from branch to branch. One that is being removed is left as it is."""
    if REMOVED in entry.source:
        return entry
    return entry.replace(source={key: one for key, one in entry.source.items() if key != EDITION})
