"""Knows which files imported entries follow, where those are, and when they have changed."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import msgspec

from claude_mem.core.durable import UNTRUSTED, trusted_stamp
from claude_mem.core.entry import DERIVED, Record, Scope
from claude_mem.core.errors import Problem, StoreError
from claude_mem.core.protocols import Follower, Notes, Store
from claude_mem.core.provenance import REMOVED, SourceFile, hash_of, hashes_of
from claude_mem.core.snapshot import Records, Snapshot
from claude_mem.core.text import digest_of, printable
from claude_mem.core.workspace import Workspace, claude_folder, is_of_git
from claude_mem.repo.git import git

NOTE = "imported"


class _Imported(msgspec.Struct):
    """The note of where on this machine each file was, when it was imported."""

    paths: dict[str, str] = {}
    """Quoted as in a URL, since a file's name need not be text."""
    from_repos: set[str] = set()
    """The keys of those that a repo tracked, so that others can change them."""


@dataclass
class Source:
    """A file that entries of one scope follow."""

    scope: Scope
    file: SourceFile
    records: list[Record] = field(default_factory=list)
    """Of every status, and also those of other files that have one of its rules."""
    path: Path = Path()
    is_noted: bool = False
    """It was imported from this very path, on this machine."""
    is_from_a_repo: bool = False

    @property
    def own(self) -> list[Record]:
        return [r for r in self.records if SourceFile.of(r.entry.source) == self.file]


def source_file(path: Path, workspace: Workspace, scope: Scope) -> SourceFile:
    in_repo = workspace.in_repo(path)
    if in_repo is not None and scope != "global":
        return SourceFile(printable(in_repo))
    return SourceFile(printable(path.name), digest_of(str(path), 10))


def note_imported(store: Store, scope: Scope, paths: Sequence[Path]) -> None:
    workspace, project = store.workspace, store.workspace.project
    listed = git(project, "ls-files", "-z") if project and scope == "global" else None
    tracked = set(os.fsdecode(listed or b"").split("\0"))

    def note(imported: _Imported) -> None:
        for path in paths:
            key = _key(workspace, scope, source_file(path, workspace, scope))
            imported.paths[key] = quote(os.fsencode(path))
            if workspace.in_repo(path) in tracked:
                imported.from_repos.add(key)

    _notes(store, scope).change(NOTE, _Imported, note)


class SourceFollower(Follower):
    """Follows the files that one store's entries were imported from."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._workspace = store.workspace
        self._known: tuple[object, list[Source], int] = None, [], 0

    def stamp(self, records: Records) -> int | None:
        sources, of_records = self._sources(records)
        stamps = [_stamp(source.path) for source in sources]
        if not sources or UNTRUSTED in stamps:
            return UNTRUSTED if sources else None
        return hash((of_records, *stamps)) or 1

    def follow(
        self, snapshot: Snapshot, scopes: Collection[Scope]
    ) -> tuple[list[Record], list[Problem]]:
        from claude_mem.exchange.derivation import Comparison

        sources, derived, problems = self._located(snapshot.records), [], list[Problem]()
        for scope in scopes:
            if of_scope := [source for source in sources if source.scope == scope]:
                derived += Comparison(self._workspace, snapshot, of_scope, problems).records()
        return derived, problems

    def _sources(self, records: Records) -> tuple[list[Source], int]:
        if self._known[0] is not records:
            sources = self._located(records)
            keys = tuple(record.key for source in sources for record in source.records)
            self._known = records, sources, hash(keys)
        return self._known[1:]

    def _located(self, records: Records) -> list[Source]:
        sources: dict[tuple[Scope, SourceFile], Source] = {}
        for record in records.grouped(_is_imported).get(True, ()):
            for file in hashes_of(record.entry):
                source = sources.setdefault((record.scope, file), Source(record.scope, file))
                source.records.append(record)
        noted: dict[Scope, _Imported] = defaultdict(_Imported)
        for scope in {scope for scope, _ in sources}:
            with suppress(StoreError):  # Files of the repo are followed without it.
                noted[scope] = _notes(self._store, scope).read(NOTE, _Imported)
        return [
            source
            for _, source in sorted(sources.items())
            if any(map(follows, source.records)) and self._locate(source, noted[source.scope])
        ]

    def _locate(self, source: Source, noted: _Imported) -> bool:
        """A repo's entry may be a stranger's, so it leads to no file outside the repo."""
        workspace, (name, origin) = self._workspace, source.file
        spelled = noted.paths.get(key := _key(workspace, source.scope, source.file))
        source.is_from_a_repo = key in noted.from_repos
        path = Path(os.fsdecode(unquote_to_bytes(spelled))) if spelled else None
        project = workspace.project
        if not origin and project and (inside := workspace.in_repo(name)):
            here = project.root / inside
            # Worktrees share personal entries, which follow the checkout that they came from.
            checkout = path and Path(*path.parts[: -len(Path(inside).parts)], ".git")
            is_elsewhere = source.scope != "project" and checkout and checkout.exists()
            source.is_noted = path == here or bool(is_elsewhere)
            path = None if is_of_git(Path(inside)) else path if is_elsewhere else here
        elif path:
            source.is_noted = True
        elif source.scope != "project":  # Imported by a version that took no note of it.
            folders = [claude_folder(os.environ).resolve()]
            folders += (project.root, *project.root.parents) if project else ()
            guesses = (folder / Path(name).name for folder in folders)
            path = next((one for one in guesses if digest_of(str(one), 10) == origin), None)
        source.path = path or Path()
        return path is not None and path.suffix.lower() not in (".jsonl", ".json")


def _is_imported(record: Record) -> bool | None:
    return (bool(hash_of(record.entry)) and record.location != DERIVED) or None


def follows(record: Record) -> bool:
    """A file whose entries people have all put away is followed no longer."""
    return record.shelf == "entries" or isinstance(record.entry.source.get(REMOVED), str)


def _stamp(path: Path) -> int:
    try:
        return trusted_stamp(os.stat(path))
    except (OSError, ValueError):
        return -1


def _notes(store: Store, scope: Scope) -> Notes:
    """Every user of one HOME has the same team's entries."""
    return store.notes("installation" if scope == "project" else scope)


def _key(workspace: Workspace, scope: Scope, file: SourceFile) -> str:
    store = workspace.project.store if workspace.project and scope == "project" else ""
    return digest_of(repr((str(store), *file)))
