"""Reads one file to import: checks it, takes its secrets out, and hands it to its reader."""

from pathlib import Path

from claude_mem.core import jsonfile, limits
from claude_mem.core.entry import Entry
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.text import printable
from claude_mem.core.workspace import Workspace
from claude_mem.exchange import auto_memory, front_matter, json_rules, markdown, size, tags
from claude_mem.exchange.adrs import is_adr, read_adr
from claude_mem.exchange.document import Document
from claude_mem.exchange.rule_files import is_rule_file, read_json_rules, read_rules
from claude_mem.exchange.rules_export import around_block
from claude_mem.privacy.redaction import (
    has_unclosed_private,
    kinds_removed,
    redact,
    without_private,
)

TEXT_SUFFIXES = ("", ".md", ".mdc", ".markdown", ".mdx", ".txt")


def read_file(given: Path, workspace: Workspace, *, named: bool) -> Document | None:
    """None if it was not `named`, and is neither a rule file, an ADR nor a note."""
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
        text = _text_of(path)
        public = without_private(text)
        json, rest = json_rules.split(public) if is_rules else ("", public)
        first = read_json_rules(path, in_repo, json) if json else []
        document = _read_markdown(path, in_repo, rest, is_rules=is_rules, named=named)
        if document:
            size.refuse_more_rules(len(entries := first + document.entries))
            document.entries = [_without_secrets(entry, document) for entry in entries]
    except InputError as error:
        if not (is_rules or named):
            return None  # Some other Markdown file that the search through a folder came across.
        line = getattr(error, "line", None)
        raise InputError(f"{Problem(str(given), line, str(error))}.") from error
    except OSError as error:
        raise InputError(f"Could not read {given}: {error.strerror}.") from error
    if document:
        marked = set(kinds_removed(text))
        if kinds := ", ".join(
            kind for kind in dict.fromkeys(document.removed) if kind not in marked
        ):
            document.warnings.append(f"left what looks like a secret out of {given}: {kinds}")
    return document


def _without_secrets(entry: Entry, document: Document) -> Entry:
    """A secret may show only once it stands behind its heading, its key or its column's name."""
    content, cues = redact(entry.content), tuple(map(redact, entry.cues))
    document.removed += kinds_removed(" ".join((content, *cues)))
    return entry.replace(content=content, cues=cues)


def _text_of(path: Path) -> str:
    text = jsonfile.decode(jsonfile.read_limited(path, limits.IMPORT_BYTES))
    if "\0" in text:
        raise jsonfile.BrokenFileError("is not UTF-8 text; save it again as UTF-8")
    # What cannot be seen in the file would hide a heading's mark, or reach an entry unreviewed.
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n"))
    jsonfile.refuse_conflict(text)
    if has_unclosed_private(text):
        raise jsonfile.BrokenFileError(
            "has a <private> with no </private>; close it, or put it in backticks"
        )
    before, _, after = around_block(text)  # What `cmem export` wrote came from the store.
    return before + after


def _read_markdown(
    path: Path, in_repo: str | None, text: str, *, is_rules: bool, named: bool
) -> Document | None:
    if text.lstrip().startswith('{"'):
        raise jsonfile.BrokenFileError("holds JSON; if it is JSON Lines, end its name in .jsonl")
    text = tags.without_logs(text)
    size.refuse_excess(front_matter.body_of(text))
    text = redact(text)
    is_index = path.name == auto_memory.INDEX_FILE and not auto_memory.is_a_project(path.parent)
    settings, blocks = markdown.parse(auto_memory.without_links(text) if is_index else text)
    is_note = auto_memory.note_type(settings) and (named or path.parent.name == "memory")
    if is_note:
        document = auto_memory.read_note(path, settings, blocks)
    elif not is_rules and is_adr(settings, blocks):
        document = read_adr(path, settings, blocks)
    elif is_rules or named:
        document = read_rules(path, in_repo, settings, blocks)
    else:
        return None
    is_beside_notes = in_repo is None and auto_memory.holds_notes(path.parent)
    document.is_personal = bool(is_note) or is_index or is_beside_notes
    document.removed = kinds_removed(text)
    return document
