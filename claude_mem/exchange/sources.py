"""Finds the files to import, and hands each to its reader."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from claude_mem import jsonfile, limits
from claude_mem.errors import InputError, Problem
from claude_mem.exchange import markdown
from claude_mem.exchange.adrs import is_adr, read_adr
from claude_mem.exchange.document import Document
from claude_mem.exchange.rule_files import is_rule_file, read_rules
from claude_mem.privacy.redaction import has_unclosed_private, kinds_removed, redact
from claude_mem.store.layout import Layout
from claude_mem.text import counted

logger = logging.getLogger(__name__)

TEXT_SUFFIXES = ("", ".md", ".mdc", ".markdown", ".mdx", ".txt")
TOOL_FOLDERS = (".claude", ".cursor", ".github")
OTHERS_CODE = ("node_modules", "vendor", "third_party", "site-packages", "venv")
MOST_PASSAGES = 5_000


def read_documents(paths: Iterable[Path], layout: Layout) -> list[Document]:
    """Everything is read before anything is written, so one bad file stops the whole import."""
    documents: dict[Path, Document] = {}
    for path in paths:
        if path.is_dir():
            found = [d for file in _candidates(path) if (d := _read(file, layout, named=False))]
            if not found:
                raise InputError(f"{path} holds no rule files or ADRs. Name a file to import it.")
        else:
            found = list(filter(None, [_read(path, layout, named=True)]))
        documents |= {document.path: document for document in found}
    for document in list(documents.values()):
        for old in map(documents.get, document.replaces):
            if old is not None and old is not document and old.refusal is None:
                old.entries, old.refusal = [], f"{document.path.name} supersedes it"
    if left_out := sum(document.left_out for document in documents.values()):
        what = counted(left_out, "diagram or long code sample", "diagrams and long code samples")
        logger.info("left out %s", what)
    return list(documents.values())


def _read(given: Path, layout: Layout, *, named: bool) -> Document | None:
    path = given.resolve()
    in_repo = layout.in_repo(path)
    if in_repo is None and layout.in_repo(given.parent.resolve()) is not None:
        raise InputError(f"{given} is a link out of the repo. Name {path} if you mean that file.")
    if not path.is_file():
        raise InputError(f"{given} is not a file or a folder.")
    is_rules = is_rule_file(path) or is_rule_file(given)
    if not is_rules and path.suffix.lower() not in TEXT_SUFFIXES:
        raise InputError(f"{given} is not Markdown. Rule files and ADRs can be imported.")
    try:
        text = jsonfile.decode(jsonfile.read_limited(path, limits.IMPORT_BYTES))
        if "\0" in text:
            raise jsonfile.BrokenFileError("is not UTF-8 text; save it again as UTF-8")
        jsonfile.refuse_conflict(text)
        if has_unclosed_private(text):
            raise jsonfile.BrokenFileError(
                "has a <private> with no </private>; close it, or put it in backticks"
            )
        redacted = redact(text)
        front_matter, blocks = markdown.parse(redacted)
        is_decision = not is_rules and is_adr(front_matter, blocks)
        if not (is_decision or is_rules or named):
            return None
        if kinds := [kind for kind in kinds_removed(redacted) if kind not in kinds_removed(text)]:
            logger.warning("left what looks like a secret out of %s: %s", given, ", ".join(kinds))
        if is_decision:
            return read_adr(path, front_matter, blocks)
        document = read_rules(path, in_repo, front_matter, blocks)
        if len(document.entries) > MOST_PASSAGES:
            raise jsonfile.BrokenFileError(f"holds more than the limit of {MOST_PASSAGES:,} rules")
        return document
    except InputError as error:
        if not (is_rules or named):
            return None  # Some other Markdown file that the search through a folder came across.
        line = getattr(error, "line", None)
        raise InputError(f"{Problem(str(given), line, str(error))}.") from error
    except OSError as error:
        raise InputError(f"Could not read {given}: {error.strerror}.") from error


def _candidates(top: Path) -> Iterator[Path]:
    ignore_file = top / ".gitignore"
    lines = ignore_file.read_text("utf-8", "replace").splitlines() if ignore_file.is_file() else []
    ignored = GitIgnoreSpec.from_lines(line for line in lines if not line.rstrip().endswith("\\"))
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
