"""Knows which files imported entries follow, where those are, and when they have changed."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import msgspec

from claude_mem.core import limits, rule_files
from claude_mem.core.age import second_of
from claude_mem.core.durable import UNTRUSTED, trusted_stamp
from claude_mem.core.entry import DERIVED, Entry, Record, Scope
from claude_mem.core.errors import Problem, StoreError
from claude_mem.core.jsonfile import read_limited
from claude_mem.core.protocols import Follower, Notes, Store
from claude_mem.core.provenance import (
    EDITION,
    FORGOTTEN,
    INCLUDED_BY,
    REMOVED,
    SourceFile,
    edition_of,
    hash_of,
    hashes_of,
    ties_of,
)
from claude_mem.core.snapshot import Records, Snapshot
from claude_mem.core.text import digest_of, printable
from claude_mem.core.workspace import Workspace, claude_folder, is_of_git
from claude_mem.repo.git import git

NOTE = "imported"
MAIN = "in the main checkout"
"""In place of a path, which would not hold once the repo is moved."""


class _Imported(msgspec.Struct):
    """The note of where on this machine each file was, when it was imported."""

    paths: dict[str, str] = {}
    """Quoted as in a URL, since a file's name need not be text."""
    from_repos: set[str] = set()
    """The keys of those that a repo tracked, so that others can change them."""
    global_files: dict[str, str] = {}
    """In a project's own note, which moves with it: where in it the files of global entries are."""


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
    includers: tuple[Path, ...] = ()

    @property
    def own(self) -> list[Record]:
        return [r for r in self.records if SourceFile.of(r.entry.source) == self.file]

    def is_as_imported(self) -> bool:
        """Such a file need not be parsed, however often a checkout touches it."""
        editions: set[object] = set()
        for record in self.records:
            source = record.entry.source
            is_own = SourceFile.of(source) == self.file and REMOVED not in source
            if not source.get(FORGOTTEN) and (is_own or record.shelf == "archive"):
                editions.add(str(source.get(EDITION)) if is_own else None)
        with suppress(OSError, ValueError):
            if len(editions) == 1 and self.path.is_file():
                return editions == {edition_of(read_limited(self.path, limits.IMPORT_BYTES))}
        return False


def source_file(path: Path, workspace: Workspace, scope: Scope) -> SourceFile:
    in_repo = workspace.in_repo(path)
    if in_repo is not None and scope != "global":
        return SourceFile(printable(in_repo))
    return SourceFile(printable(path.name), digest_of(str(path), 10))


def noting_includers(
    entries: Iterable[Entry], file: Path, includers: Sequence[Path]
) -> list[Entry]:
    names = [printable(Path(os.path.relpath(one, file.parent)).as_posix()) for one in includers]
    return [e.replace(source=e.source | {INCLUDED_BY: names}) if names else e for e in entries]


def usual_files(workspace: Workspace) -> list[Path]:
    """Where a rule is likely to be moved."""
    project = workspace.project
    return [project.root / name for name in rule_files.FILES] if project else []


def note_imported(store: Store, scope: Scope, paths: Sequence[Path]) -> None:
    workspace, project = store.workspace, store.workspace.project
    is_main = project and project.main_checkout == project.root
    listed = git(project, "ls-files", "-z") if project and scope == "global" else None
    tracked = set(os.fsdecode(listed or b"").split("\0"))
    keys = {path: _key(workspace, scope, source_file(path, workspace, scope)) for path in paths}
    inside = {keys[path]: name for path in paths if (name := workspace.in_repo(path))}

    def note(imported: _Imported) -> None:
        for path, key in keys.items():
            is_in_main = scope == "private" and key in inside and is_main
            imported.paths[key] = MAIN if is_in_main else _quoted(path)
            if inside.get(key) in tracked:
                imported.from_repos.add(key)

    def note_in_project(imported: _Imported) -> None:
        imported.global_files |= {key: _quoted(name) for key, name in inside.items()}

    _notes(store, scope).change(NOTE, _Imported, note)
    if scope == "global" and inside and workspace.has_store:
        own = _notes(store, "private")
        # As a private write, which is what makes the folder follow its repo.
        store.transact("private", lambda _: own.change(NOTE, _Imported, note_in_project))


class SourceFollower(Follower):
    """Follows the files that one store's entries were imported from."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._workspace = store.workspace
        self._known: tuple[object, list[Path], int] = None, [], 0

    def stamp(self, records: Records) -> int | None:
        paths, of_records = self._watched(records)
        stamps = list(map(_stamp, paths))
        if not paths or UNTRUSTED in stamps:
            return UNTRUSTED if paths else None
        return hash((of_records, *stamps)) or 1

    def follow(
        self, snapshot: Snapshot, scopes: Collection[Scope]
    ) -> tuple[list[Record], list[Problem]]:
        sources, derived, problems = self._located(snapshot.records), [], list[Problem]()
        for scope in scopes:
            of_scope = [source for source in sources if source.scope == scope]
            if any(source.includers or not source.is_as_imported() for source in of_scope):
                from claude_mem.exchange.derivation import Comparison  # Its readers load slowly.

                derived += Comparison(self._workspace, snapshot, of_scope, problems).records()
        return derived, problems

    def _watched(self, records: Records) -> tuple[list[Path], int]:
        """The files that the answer depends on, and a stamp of the records that it does."""
        if self._known[0] is not records:
            sources, project = self._located(records), self._workspace.project
            keys = tuple(record.key for source in sources for record in source.records)
            paths = [path for source in sources for path in (source.path, *source.includers)]
            if sources and project:
                derived = records.grouped(_file_if_derived)
                inside = filter(None, map(self._workspace.in_repo, sorted(derived)))
                paths += [*usual_files(self._workspace), *(project.root / one for one in inside)]
            self._known = records, list(dict.fromkeys(paths)), hash(keys)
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
                if scope == "global" and self._workspace.has_store:
                    self._note_moves(noted[scope])
        return [
            source
            for _, source in sorted(sources.items())
            if any(map(_follows, source.records)) and self._locate(source, noted[source.scope])
        ]

    def _note_moves(self, noted: _Imported) -> None:
        """Only a repo that has moved knows where it is now, so it tells the other projects."""
        root = self._workspace.require_project().main_checkout
        own = _notes(self._store, "private").read(NOTE, _Imported).global_files
        moved = {
            key: _quoted(root / _unquoted(inside))
            for key, inside in own.items()
            if key in noted.paths and not _unquoted(noted.paths[key]).exists()
        }
        if moved.items() - noted.paths.items():
            noted.paths |= moved
            _notes(self._store, "global").change(NOTE, _Imported, lambda n: n.paths.update(moved))

    def _locate(self, source: Source, noted: _Imported) -> bool:
        """A repo's entry may be a stranger's, so it leads to no file outside the repo."""
        workspace, (name, origin) = self._workspace, source.file
        spelled = noted.paths.get(key := _key(workspace, source.scope, source.file))
        source.is_from_a_repo = key in noted.from_repos
        path = _unquoted(spelled) if spelled else None
        project = workspace.project
        if not origin and project:
            if not (inside := workspace.in_repo(name)) or is_of_git(Path(inside)):
                return False
            # Worktrees share personal entries, which follow the checkout that they came from.
            if spelled == MAIN:
                path = project.main_checkout / inside
            elif not (path and source.scope == "private" and path.parent.is_dir()):
                path = path if path == project.root / inside else None
            source.is_noted, path = path is not None, path or project.root / inside
        elif path:
            source.is_noted = True
        elif source.scope != "project":  # Imported by a version that took no note of it.
            folders = [claude_folder(os.environ).resolve()]
            folders += (project.root, *project.root.parents) if project else ()
            guesses = (folder / Path(name).name for folder in folders)
            path = next((one for one in guesses if digest_of(str(one), 10) == origin), None)
        source.path = path or Path()
        source.includers = self._includers(source)
        return path is not None and path.suffix.lower() not in (".jsonl", ".json")

    def _includers(self, source: Source) -> tuple[Path, ...]:
        """As its newest entry has them, since the file may since have been imported by name."""
        newest = max(
            source.own or source.records, key=lambda r: (r.shelf == "entries", second_of(r.entry))
        )
        listed = ties_of(newest.entry)[source.file].get(INCLUDED_BY)
        names = list(map(str, listed[: rule_files.MOST_HOPS])) if isinstance(listed, list) else []
        file, origin = source.file
        if origin or all(self._workspace.in_repo(Path(file).parent / name) for name in names):
            return tuple(Path(os.path.normpath(source.path.parent / name)) for name in names)
        return ()


def _is_imported(record: Record) -> bool | None:
    return (bool(hash_of(record.entry)) and record.location != DERIVED) or None


def _file_if_derived(record: Record) -> str | None:
    file, origin = SourceFile.of(record.entry.source) if record.location == DERIVED else ("", "")
    return file if file and not origin else None


def _follows(record: Record) -> bool:
    source = record.entry.source
    return source.get(REMOVED) is not True and not source.get(FORGOTTEN)


def _quoted(path: str | Path) -> str:
    return quote(os.fsencode(path))


def _unquoted(spelled: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(spelled)))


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
