"""Reads CLAUDE.md, AGENTS.md, Cursor's rules and Copilot's instructions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import bracex

from claude_mem.capture.kinds import is_hard
from claude_mem.core import limits
from claude_mem.core.fields import READERS, read_argument
from claude_mem.core.jsonfile import BrokenFileError
from claude_mem.core.phrases import Phrases
from claude_mem.exchange.document import Document, entry_of
from claude_mem.exchange.markdown import Node, text_of
from claude_mem.exchange.passages import Cutter

PROJECT_WIDE_NAME = re.compile(
    r"(?:^|[\W_])(?:claude\.md|agents\.md|memory\.md|cursorrules|copilot-instructions\.md)$",
    re.IGNORECASE,
)
GENERIC_TITLE = Phrases(
    "claude*, agent(s), copilot*, cursor*, ^ (*) instructions/guidelines/rules/guide $, 指南, 协作"
)
GLOB_KEYS = ("globs", "applyto", "paths")
MATCHES_EVERYTHING = ("*", "**", "**/*", "**/*.*", "*.*")
MOST_BRACES = 8
TOO_MANY_GLOBS = f"has more than the limit of {limits.IMPORT_GLOBS} globs, with braces expanded"


def is_rule_file(path: Path) -> bool:
    name = path.name.lower()
    in_rules_folder = "/.claude/rules/" in path.as_posix() and name.endswith(".md")
    return (
        bool(PROJECT_WIDE_NAME.search(name) and not name.endswith("memory.md"))
        or name.endswith((".mdc", ".instructions.md"))
        or in_rules_folder
    )


def read_rules(
    path: Path, in_repo: str | None, front_matter: dict[str, Any], blocks: Sequence[Node]
) -> Document:
    title = ""
    top_headings = [block for block in blocks if block.tag == "h1"]
    if len(top_headings) == 1 and top_headings[0] is blocks[0] and not is_hard(text_of(blocks[0])):
        title, blocks = text_of(blocks[0]), blocks[1:]
    subject = () if not title or GENERIC_TITLE.search(title) else (title,)
    # A topical file's title says what its rules are about. A project's only names the project.
    is_topical = not PROJECT_WIDE_NAME.search(path.name)
    cutter = Cutter()
    passages = cutter.cut(blocks, subject if is_topical else ())
    paths = read_argument("paths", READERS["paths"], _paths(in_repo, front_matter))
    titled = (one if one.headings else replace(one, headings=subject) for one in passages)
    entries = [entry_of(passage).replace(paths=paths) for passage in titled]
    return Document(path, entries, title, left_out=cutter.left_out)


def _paths(in_repo: str | None, front_matter: dict[str, Any]) -> list[str]:
    """The file's globs. Rules in a subfolder apply to that folder, as their tools have it."""
    parts = PurePosixPath(in_repo or "").parent.parts
    tool_folder = next((at for at, part in enumerate(parts) if part.startswith(".")), None)
    name = PurePosixPath(in_repo or "").name.lower()
    is_scoped = tool_folder is not None or name in ("claude.md", "agents.md", ".cursorrules")
    folder = "/".join(parts[:tool_folder]) if is_scoped else ""
    folder = folder.replace("[", r"\[").replace("]", r"\]")
    every = (glob for key in GLOB_KEYS for glob in _globs(front_matter.get(key)))
    if len(globs := list(islice(every, limits.IMPORT_GLOBS + 1))) > limits.IMPORT_GLOBS:
        raise BrokenFileError(TOO_MANY_GLOBS)
    if not globs or any(glob in MATCHES_EVERYTHING for glob in globs):
        return [f"/{folder}/"] if folder else []
    if not folder:
        return globs
    return [f"/{folder}/{'' if '/' in glob else '**/'}{glob.lstrip('/')}" for glob in globs]


def _globs(value: object) -> Iterator[str]:
    texts = [
        text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)
    ]
    # A comma inside braces is part of one glob.
    listed = (glob for text in texts for glob in re.findall(r"(?:\{[^{}]*\}|[^,\n])+", text))
    for glob in (raw.strip(" \"'") for raw in listed):
        if glob.count("{") > MOST_BRACES or len(glob) > limits.LABEL_CHARACTERS:
            most = f"{MOST_BRACES} pairs of braces or {limits.LABEL_CHARACTERS:,} characters"
            raise BrokenFileError(f"has a glob with more than {most}")
        try:
            if glob not in ("", "null", "~"):
                yield from bracex.expand(glob, True, limit=limits.IMPORT_GLOBS)
        except bracex.ExpansionLimitException as error:
            raise BrokenFileError(TOO_MANY_GLOBS) from error
