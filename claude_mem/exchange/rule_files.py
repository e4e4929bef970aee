"""Reads the rule files of coding assistants, and when and where their rules apply."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import bracex

from claude_mem.capture.kinds import is_hard
from claude_mem.core import limits, rule_files
from claude_mem.core.entry import Entry
from claude_mem.core.fields import FLAGS, READERS, read_argument
from claude_mem.core.jsonfile import BrokenFileError
from claude_mem.core.phrases import Phrases
from claude_mem.core.provenance import ALWAYS, APPLIES, ON_REQUEST
from claude_mem.core.text import one_line, shorten
from claude_mem.exchange import json_rules
from claude_mem.exchange.document import Document, entry_of
from claude_mem.exchange.front_matter import text_at
from claude_mem.exchange.markdown import Node, includes_in, text_of
from claude_mem.exchange.passages import Cutter
from claude_mem.exchange.size import refuse_more_rules

PROJECT_WIDE_NAME = re.compile(
    r"(?:^|[\W_])(?:claude\.md|agents\.md|memory\.md|cursorrules|copilot-instructions\.md)$",
    re.IGNORECASE,
)
GENERIC_TITLE = Phrases(
    "claude*, agent(s), copilot*, cursor*, ^ (*) instructions/guidelines/rules/guide $, 指南, 协作"
)
OTHER_NAME = re.compile(
    r"(?:^|[\W_])(?:gemini\.md|(?:windsurf|cline|roo)rules|(?:claude|agents)\.(?:local|override)\.md)$",
    re.IGNORECASE,
)
FOR_THEIR_FOLDER = (
    *("claude.md", "agents.md", "gemini.md", "claude.local.md", "agents.override.md"),
    *(".cursorrules", ".windsurfrules", ".clinerules"),
)
GLOB_KEYS = ("globs", "applyto", "paths", "filematchpattern")
TRIGGERS = dict.fromkeys(("always_on", "always"), ALWAYS)
TRIGGERS |= dict.fromkeys(("manual", "model_decision", "auto"), ON_REQUEST)
"""Windsurf's `trigger` and Kiro's `inclusion`."""
CUE_CHARACTERS = 500
MATCHES_EVERYTHING = ("*", "**", "**/*", "**/*.*", "*.*")
MOST_BRACES = 8
TOO_MANY_GLOBS = f"has more than the limit of {limits.IMPORT_GLOBS} globs, with braces expanded"


def is_rule_file(path: Path) -> bool:
    name = path.name.lower()
    return (
        bool(PROJECT_WIDE_NAME.search(name) and not name.endswith("memory.md"))
        or bool(OTHER_NAME.search(name))
        or name.endswith((".mdc", ".instructions.md"))
        or f"{path.absolute().parent.name}/{path.name}" in rule_files.FILES
        or rule_files.is_in_a_rules_folder(path)
    )


def takes_includes(path: Path) -> bool:
    """In Cursor's rules, @path only points at an example."""
    return is_rule_file(path) and path.suffix.lower() == ".md"


def read_rules(
    path: Path, in_repo: str | None, front_matter: dict[str, Any], blocks: Sequence[Node]
) -> Document:
    globs = _globs_in(front_matter)
    applies = _applies(path, front_matter, globs)
    paths = () if applies == ON_REQUEST else _paths(in_repo, [] if applies else globs)
    title = ""
    top_headings = [block for block in blocks if block.tag == "h1"]
    if len(top_headings) == 1 and top_headings[0] is blocks[0] and not is_hard(text_of(blocks[0])):
        title, blocks = text_of(blocks[0]), blocks[1:]
    is_telling = title and title.lower() != "gemini.md" and not GENERIC_TITLE.search(title)
    subject = (title,) if is_telling else ()
    # A topical file's title says what its rules are about. A project's only names the project.
    is_topical = not PROJECT_WIDE_NAME.search(path.name)
    cutter = Cutter()
    passages = cutter.cut(blocks, subject if is_topical else ())
    titled = (one if one.headings else replace(one, headings=subject) for one in passages)
    entries = [entry_of(passage).replace(paths=paths) for passage in titled]
    if applies:
        cue = shorten(one_line(text_at(front_matter, "description")), CUE_CHARACTERS)
        entries = [_applying(entry, applies, cue or f"@{path.stem}") for entry in entries]
    includes = includes_in(blocks)
    return Document(path, entries, title, left_out=cutter.left_out, paths=paths, includes=includes)


def read_json_rules(path: Path, in_repo: str | None, text: str) -> list[Entry]:
    passages = list(islice(json_rules.passages_in(text), limits.IMPORT_RULES + 1))
    refuse_more_rules(len(passages))
    paths = _paths(in_repo, [])
    return [entry_of(one, paths=paths) for one in passages]


def _applies(path: Path, front_matter: dict[str, Any], globs: list[str]) -> str | None:
    """None if the globs and the wording decide."""
    if trigger := text_at(front_matter, "trigger") or text_at(front_matter, "inclusion"):
        return TRIGGERS.get(trigger.partition("#")[0].strip().lower())
    always = text_at(front_matter, "alwaysapply").partition("#")[0].strip().lower()
    if FLAGS.get(always):
        return ALWAYS
    is_cursors = path.suffix.lower() == ".mdc" or (always and ".claude" not in path.parts)
    return ON_REQUEST if is_cursors and not globs else None


def _applying(entry: Entry, applies: str, cue: str) -> Entry:
    """A rule that is not always given is found by its file's description, or else by its name."""
    if applies == ON_REQUEST:
        entry = entry.replace(cues=(cue,))
    elif entry.type == "task":
        return entry
    return entry.replace(source=entry.source | {APPLIES: applies})


def _paths(in_repo: str | None, globs: list[str]) -> tuple[str, ...]:
    """Rules in a subfolder apply to that folder, as their tools have it."""
    parts = PurePosixPath(in_repo or "").parent.parts
    tool_folder = next((at for at, part in enumerate(parts) if part.startswith(".")), None)
    name = PurePosixPath(in_repo or "").name.lower()
    is_scoped = tool_folder is not None or name in FOR_THEIR_FOLDER
    folder = "/".join(parts[:tool_folder]) if is_scoped else ""
    folder = folder.replace("[", r"\[").replace("]", r"\]")
    if not globs or any(glob in MATCHES_EVERYTHING for glob in globs):
        globs = [f"/{folder}/"] if folder else []
    elif folder:
        globs = [f"/{folder}/{'' if '/' in glob else '**/'}{glob.lstrip('/')}" for glob in globs]
    return tuple(read_argument("paths", READERS["paths"], globs))


def _globs_in(front_matter: dict[str, Any]) -> list[str]:
    every = (glob for key in GLOB_KEYS for glob in _globs(front_matter.get(key)))
    if len(globs := list(islice(every, limits.IMPORT_GLOBS + 1))) > limits.IMPORT_GLOBS:
        raise BrokenFileError(TOO_MANY_GLOBS)
    return globs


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
