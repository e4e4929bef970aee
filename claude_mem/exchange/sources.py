"""Finds the files to import, and hands each to its reader."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from claude_mem.core import jsonfile, limits
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.fields import compile_patterns
from claude_mem.core.text import counted, printable
from claude_mem.core.workspace import Workspace, claude_folder
from claude_mem.exchange import auto_memory, markdown
from claude_mem.exchange.adrs import is_adr, read_adr
from claude_mem.exchange.document import Document
from claude_mem.exchange.rule_files import is_rule_file, read_rules
from claude_mem.exchange.rules_export import around_block
from claude_mem.privacy.redaction import has_unclosed_private, kinds_removed, redact

logger = logging.getLogger(__name__)

TEXT_SUFFIXES = ("", ".md", ".mdc", ".markdown", ".mdx", ".txt")
TOOL_FOLDERS = (".claude", ".cursor", ".github")
OTHERS_CODE = ("node_modules", "vendor", "third_party", "site-packages", "venv")


def read_documents(paths: Iterable[Path], workspace: Workspace) -> list[Document]:
    documents: dict[Path, Document] = {}
    for path in paths:
        is_index = path.name == auto_memory.INDEX_FILE and path.is_file()
        if is_index or ((path / auto_memory.INDEX_FILE).is_file() and not _is_a_project(path)):
            notes = sorted((path.parent if is_index else path).glob("*.md"))
            named = [path] if is_index and _is_a_project(path.parent) else notes
            found = [d for file in named if (d := _read(file, workspace, named=True))]
        elif path.is_dir():
            found = [d for file in _candidates(path) if (d := _read(file, workspace, named=False))]
            if not found:
                raise InputError(f"{path} holds no rule files or ADRs. Name a file to import it.")
        else:
            found = list(filter(None, [_read(path, workspace, named=True)]))
        documents |= {document.path: document for document in found}
    for document in list(documents.values()):
        for old in map(documents.get, document.replaces):
            if old is not None and old is not document and old.refusal is None:
                old.entries, old.refusal = [], f"{document.path.name} supersedes it"
    if left_out := sum(document.left_out for document in documents.values()):
        what = counted(left_out, "diagram or long code sample", "diagrams and long code samples")
        logger.info("left out %s", what)
    return list(documents.values())


def _read(given: Path, workspace: Workspace, *, named: bool) -> Document | None:
    path = given.resolve()
    in_repo = workspace.in_repo(path)
    if in_repo is None and workspace.in_repo(given.parent.resolve()) is not None:
        raise InputError(f"{given} is a link out of the repo. Name {path} if you mean that file.")
    if not path.is_file():
        raise InputError(f"{given} is not a file or a folder.")
    is_rules = is_rule_file(path) or is_rule_file(given)
    if not is_rules and path.suffix.lower() not in TEXT_SUFFIXES:
        raise InputError(f"{given} is neither Markdown nor JSON Lines, so it cannot be imported.")
    try:
        text = jsonfile.decode(jsonfile.read_limited(path, limits.IMPORT_BYTES))
        if "\0" in text:
            raise jsonfile.BrokenFileError("is not UTF-8 text; save it again as UTF-8")
        # What cannot be seen in the file would hide a heading's mark, or reach an entry unreviewed.
        text = printable(text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n"))
        if text.lstrip().startswith('{"'):
            raise jsonfile.BrokenFileError(
                "holds JSON; if it is JSON Lines, end its name in .jsonl"
            )
        jsonfile.refuse_conflict(text)
        if has_unclosed_private(text):
            raise jsonfile.BrokenFileError(
                "has a <private> with no </private>; close it, or put it in backticks"
            )
        before, _, after = around_block(text)  # What `cmem export` wrote came from the store.
        redacted = redact(before + after)
        if path.name == auto_memory.INDEX_FILE and not _is_a_project(path.parent):
            redacted = auto_memory.without_links_to_notes(redacted)
        front_matter, blocks = markdown.parse(redacted)
        is_note = auto_memory.note_type(front_matter) and (named or path.parent.name == "memory")
        is_decision = not (is_rules or is_note) and is_adr(front_matter, blocks)
        if not (is_decision or is_rules or is_note or named):
            return None
        marked = set(kinds_removed(text))
        if kinds := [kind for kind in kinds_removed(redacted) if kind not in marked]:
            logger.warning("left what looks like a secret out of %s: %s", given, ", ".join(kinds))
        if is_decision:
            document = read_adr(path, front_matter, blocks)
        elif is_note:
            document = auto_memory.read_note(path, front_matter, blocks)
        else:
            document = read_rules(path, in_repo, front_matter, blocks)
        if len(document.entries) > (most := limits.IMPORT_RULES):
            raise jsonfile.BrokenFileError(f"holds more than the limit of {most:,} rules")
        document.is_personal = bool(is_note) or _is_personal(path, in_repo)
        return document
    except InputError as error:
        if not (is_rules or named):
            return None  # Some other Markdown file that the search through a folder came across.
        line = getattr(error, "line", None)
        raise InputError(f"{Problem(str(given), line, str(error))}.") from error
    except OSError as error:
        raise InputError(f"Could not read {given}: {error.strerror}.") from error


def _is_personal(path: Path, in_repo: str | None) -> bool:
    """CLAUDE.local.md and its kin, and what Claude Code keeps for the user outside any repo."""
    if ".local" in path.suffixes or path.name == auto_memory.INDEX_FILE:
        return ".local" in path.suffixes or not _is_a_project(path.parent)
    own = claude_folder(os.environ).resolve()
    is_a_note = path.with_name(auto_memory.INDEX_FILE).is_file() and not _is_a_project(path.parent)
    return in_repo is None and (is_a_note or path.is_relative_to(own))


def _is_a_project(folder: Path) -> bool:
    """A repo may have a MEMORY.md too, beside Markdown of every other kind."""
    return any((folder / name).exists() for name in (".git", ".claude-mem", "README.md"))


def _ignore_patterns(file: Path) -> Iterator[str]:
    """Like git, this passes over a line that is no pattern."""
    for line in file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else ():
        with suppress(InputError):
            compile_patterns((line,))
            yield line


def _candidates(top: Path) -> Iterator[Path]:
    ignored = compile_patterns(tuple(_ignore_patterns(top / ".gitignore")))
    for folder, subfolders, names in os.walk(top):
        inside = Path(folder).relative_to(top)
        subfolders[:] = sorted(
            name
            for name in subfolders
            if (name in TOOL_FOLDERS or not name.startswith("."))
            and name not in OTHERS_CODE
            and not ignored.match_file(f"{(inside / name).as_posix()}/")
            and not Path(folder, name, ".git").exists()
        )
        for name in sorted(names):
            file = Path(folder, name)
            may_be_adr = name.lower().endswith(".md") and "template" not in Path(name).stem[-9:]
            is_wanted = (is_rule_file(file) or may_be_adr) and not ignored.match_file(inside / name)
            if is_wanted and file.is_file() and file.resolve().is_relative_to(top.resolve()):
                yield file
