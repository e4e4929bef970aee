"""Finds the files to import: those that are named, those in a folder, and what they include."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from claude_mem.core import rule_files
from claude_mem.core.errors import InputError
from claude_mem.core.text import counted, printable
from claude_mem.core.workspace import Workspace, is_of_git
from claude_mem.exchange import auto_memory
from claude_mem.exchange.document import Document
from claude_mem.exchange.personal import gitignore_of, is_personal_by_place, personal_among
from claude_mem.exchange.reading import read_file
from claude_mem.exchange.rule_files import is_rule_file, takes_includes

logger = logging.getLogger(__name__)

TOOL_FOLDERS = {place.partition("/")[0] for place in (*rule_files.FILES, *rule_files.FOLDERS)}
OTHERS_CODE = ("node_modules", "vendor", "third_party", "site-packages", "venv")
INCLUDED_SUFFIXES = (".md", ".mdc", ".markdown")


def read_documents(paths: Iterable[Path], workspace: Workspace) -> list[Document]:
    """For an import that somebody asked for. It tells them what was left out."""
    found = [pair for path in paths for pair in _documents_at(path, workspace)]
    _mark_personal(found, workspace)
    documents: dict[Path, Document] = {}
    for _, document in found:
        if document.was_named or document.path not in documents:
            documents[document.path] = document
    # By the name under which it was given too, since CLAUDE.md may be a link to any file.
    includers = {one.path for given, one in found if any(map(takes_includes, (given, one.path)))}
    # The team's first, so that a file which both kinds include is the team's.
    for document in sorted(documents.values(), key=lambda document: document.is_personal):
        if document.path in includers:
            _add_includes(document, documents, workspace, rule_files.MOST_HOPS)
    _apply_replacements(list(documents.values()))
    for document in documents.values():
        for warning in document.warnings:
            logger.warning("%s", warning)
    if left_out := sum(document.left_out for document in documents.values()):
        what = counted(left_out, "diagram or long code sample", "diagrams and long code samples")
        logger.info("left out %s", what)
    return list(documents.values())


def read_document(file: Path, workspace: Workspace) -> Document:
    """One file alone, to compare it with its entries. This asks git nothing, and logs nothing."""
    document = read_file(file, workspace, named=True)
    assert document
    document.is_personal |= is_personal_by_place(document.path, workspace)
    return document


def all_includes_of(file: Path, workspace: Workspace) -> set[Path]:
    """All that it takes in with @path. Raises InputError if one of those cannot be read."""
    found, last = set[Path](), {workspace.project.follow(file) if workspace.project else file}
    for _ in range(rule_files.MOST_HOPS):
        documents = (read_document(one, workspace) for one in last)
        last = {path for one in documents for _, path in includes_of(one, workspace) if path}
        last, found = last - found, found | last
    return found


def includes_of(document: Document, workspace: Workspace) -> Iterator[tuple[str, Path | None]]:
    """A repo's file may be a stranger's, so a name that leads out of the repo gets no file."""
    project, folder = workspace.project, document.path.parent
    bounds = project.root if project and folder.is_relative_to(project.root) else folder
    for name in document.includes:
        given = folder / os.path.expanduser(name)
        is_rules = given.suffix.lower() in INCLUDED_SUFFIXES or is_rule_file(given)
        if is_rules and os.path.isfile(file := Path(os.path.realpath(given))):
            is_near = file.is_relative_to(bounds) and not is_of_git(file.relative_to(bounds))
            yield name, file if is_near else None


def includers_of(file: Path, includer: Path, its_own: tuple[Path, ...]) -> tuple[Path, ...]:
    """None for a rule file, which a tool reads whether or not it is included."""
    return () if is_rule_file(file) else (*its_own, includer)


def _apply_replacements(documents: Sequence[Document]) -> None:
    """Empties each ADR that another of them supersedes."""
    by_path = {document.path: document for document in documents}
    for document in documents:
        for old in map(by_path.get, document.replaces):
            if old is not None and old is not document and old.refusal is None:
                old.entries, old.refusal = [], f"{document.path.name} supersedes it"


def _documents_at(path: Path, workspace: Workspace) -> list[tuple[Path, Document]]:
    is_index = path.name == auto_memory.INDEX_FILE and path.is_file()
    folder = path.parent if is_index else path
    if auto_memory.holds_notes(folder):
        return [(file, read_document(file, workspace)) for file in sorted(folder.glob("*.md"))]
    if not path.is_dir():
        return [(path, read_document(path, workspace))]
    read = ((file, read_file(file, workspace, named=False)) for file in _candidates(path))
    if not (found := [(file, document) for file, document in read if document]):
        raise InputError(f"{path} holds no rule files or ADRs. Name a file to import it.")
    is_personal = bool(personal_among([path.resolve()], workspace))
    for _, document in found:
        document.was_named = is_personal
    return found


def _mark_personal(found: list[tuple[Path, Document]], workspace: Workspace) -> None:
    """A link is personal if it is, or if the file that it leads to is."""
    places = [(given.parent.resolve() / given.name, document.path) for given, document in found]
    personal = personal_among({place for pair in places for place in pair}, workspace)
    for pair, (_, document) in zip(places, found, strict=True):
        document.is_personal |= not personal.isdisjoint(pair)


def _add_includes(
    document: Document, documents: dict[Path, Document], workspace: Workspace, hops: int
) -> None:
    for name, file in includes_of(document, workspace) if hops else ():
        if file in documents:
            continue
        included = read_file(file, workspace, named=True) if file else None
        # Its entries are of the file alone, so they would not keep to the includer's paths.
        if included is None or (document.paths and included.paths != document.paths):
            note = f"left out {printable(name)}, which {document.path.name} includes"
            document.warnings.append(f"{note}; name it to import it")
            continue
        _mark_personal([(document.path.parent / os.path.expanduser(name), included)], workspace)
        included.was_named = False
        included.includers = includers_of(included.path, document.path, document.includers)
        included.is_personal |= document.is_personal
        documents[included.path] = included
        _add_includes(included, documents, workspace, hops - 1)


def _candidates(top: Path) -> Iterator[Path]:
    """A rule file that git ignores is somebody's own, and anything else that it ignores is junk."""
    ignored = gitignore_of(top)
    for folder, subfolders, names in os.walk(top):
        inside = Path(folder).relative_to(top)
        is_a_tools = not TOOL_FOLDERS.isdisjoint(inside.parts)
        subfolders[:] = sorted(
            name
            for name in subfolders
            if (name in TOOL_FOLDERS or not name.startswith("."))
            and name not in OTHERS_CODE
            and not Path(folder, name, ".git").exists()
            and (
                name in TOOL_FOLDERS
                or (is_a_tools and rule_files.is_in_a_rules_folder(Path(folder, name, "a.md")))
                or not ignored.match_file(f"{(inside / name).as_posix()}/")
            )
        )
        for name in sorted(names):
            file = Path(folder, name)
            may_be_adr = name.lower().endswith(".md") and "template" not in Path(name).stem[-9:]
            is_wanted = is_rule_file(file) or (may_be_adr and not ignored.match_file(inside / name))
            if is_wanted and file.is_file() and file.resolve().is_relative_to(top.resolve()):
                yield file
