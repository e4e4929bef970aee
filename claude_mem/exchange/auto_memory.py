"""Reads Claude Code's own memory folder: MEMORY.md, and a file with front matter for each note."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from claude_mem.capture.kinds import kind_of
from claude_mem.core.entry import Entry
from claude_mem.core.fields import read_entry
from claude_mem.core.text import estimate_tokens, shorten
from claude_mem.exchange.document import Document, entry_of
from claude_mem.exchange.front_matter import text_at
from claude_mem.exchange.markdown import Node, text_of
from claude_mem.exchange.passages import Cutter

INDEX_FILE = "MEMORY.md"
NOTE_TYPES = ("user", "feedback", "project", "reference")
LINK_TO_A_NOTE = re.compile(r"^[ \t]*[-*+] +\[[^\]\n]+\]\((?:\./)?[^()/\n]+\.md\).*$", re.M)
CLOSES_A_NOTE = re.compile(r"^How to apply[:：]|\sHow to apply:", re.IGNORECASE)
MOST_TOKENS = 450


def is_a_project(folder: Path) -> bool:
    """A repo may have a MEMORY.md too, beside Markdown of every other kind."""
    return any((folder / name).exists() for name in (".git", ".claude-mem", "README.md"))


def holds_notes(folder: Path) -> bool:
    return (folder / INDEX_FILE).is_file() and not is_a_project(folder)


def without_links(text: str) -> str:
    """In the index, these lines only repeat each note's description."""
    return LINK_TO_A_NOTE.sub("", text)


def note_type(front_matter: Mapping[str, Any]) -> str | None:
    inner = front_matter.get("metadata")
    kind = text_at(front_matter, "type") or text_at(
        inner if isinstance(inner, dict) else {}, "type"
    )
    kind = kind.lower()
    return kind if kind in NOTE_TYPES and "description" in front_matter else None


def read_note(path: Path, front_matter: Mapping[str, Any], blocks: Sequence[Node]) -> Document:
    """A rule stays with its "Why" and its "How to apply"."""
    name, description = text_at(front_matter, "name"), text_at(front_matter, "description")
    title = name if " " in name else re.sub(r"^[a-z]+_|[_-]", " ", name or path.stem).strip()
    is_wish = note_type(front_matter) in ("user", "feedback")
    cutter, entries = Cutter(), list[Entry]()
    for part in _parts(blocks):
        text = "\n".join(filter(None, map(text_of, part)))
        if estimate_tokens(text) > MOST_TOKENS or any(block.type == "heading" for block in part):
            entries += map(entry_of, cutter.cut(part, (title,)))
        elif text:
            kind = kind_of(re.split(r"\sWhy:", text_of(part[0]))[0])
            kind = "preference" if is_wish and kind == "fact" else kind
            content = text if is_wish else f"{title}: {text}"
            entries.append(read_entry({"content": content, "type": kind}))
    if not entries and description:
        entries.append(read_entry({"content": description}))
    elif len(entries) == 1 and description:
        entries = [entries[0].replace(cues=(shorten(description, 500),))]
    return Document(path, entries, title, left_out=cutter.left_out)


def _parts(blocks: Sequence[Node]) -> Iterator[list[Node]]:
    """A new note begins after the last one's "How to apply", if it has such a line itself."""
    part: list[Node] = []
    is_closed = False
    closing = {at for at, block in enumerate(blocks) if CLOSES_A_NOTE.search(text_of(block))}
    last_closing = max(closing, default=0)
    for at, block in enumerate(blocks):
        if is_closed and at <= last_closing and block.type in ("paragraph", "heading"):
            yield part
            part, is_closed = [], False
        part.append(block)
        is_closed |= at in closing
    yield part
