"""Reads the YAML at the top of a Markdown file, as rule files have it."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from claude_mem.core import limits
from claude_mem.core.jsonfile import BrokenFileError
from claude_mem.exchange.size import TOO_DEEP

FRONT_MATTER = re.compile(r"^---[ \t]*\n((?:(?:[\w-]+:|[ \t#-]).*\n|\n)*?)---[ \t]*(?:\n|\Z)", re.M)
_ALL_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\n]|'')*+'?)[ \t]*(?:#.*)?$"""
# Cursor writes globs and descriptions bare, which YAML would take for aliases or mappings.
BARE_VALUE = re.compile(
    rf"^([\w-]+:[ \t]+|[ \t]*-[ \t]+(?=[*!{{]))(?![|>]|{_ALL_QUOTED}|\[.*\]\s*$)(\S.*)$", re.M
)
BARE_LIST = re.compile(r"^([\w-]+:[ \t]+)\[([^\"'\n*]*\*[^\"'\n]*)\][ \t]*$", re.M)
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def body_of(text: str) -> str:
    """With blank lines in the front matter's place, so that lines keep their numbers."""
    return _split(text)[2]


def read(text: str) -> tuple[dict[str, Any], str]:
    """The fields, by their names in lower case, and the body."""
    source, first_line, body = _split(text)
    quoted = BARE_VALUE.sub(_quote, BARE_LIST.sub(_quote, source))
    try:
        depth = 0
        for event in yaml.parse(quoted, LOADER):  # Loading recurses in C, which would crash.
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.NESTING:
                raise BrokenFileError(f"has front matter that {TOO_DEEP}", first_line)
        fields = yaml.load(quoted, LOADER)
    except BrokenFileError:
        raise
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        line = first_line + (mark.line if mark else 0)
        raise BrokenFileError("has front matter that is not valid YAML", line) from error
    fields = fields if isinstance(fields, dict) else {}
    return {str(key).lower(): value for key, value in fields.items()}, body


def text_at(front_matter: Mapping[str, Any], key: str) -> str:
    """Empty unless it is text: with YAML's aliases, a short list can stand for a vast one."""
    value = front_matter.get(key)
    return value.strip() if isinstance(value, str) else ""


def _split(text: str) -> tuple[str, int, str]:
    """The YAML, its first line, and the body. Some editors put it at the end of the file."""
    trimmed = text.strip() + "\n"
    for found in FRONT_MATTER.finditer(trimmed):
        is_first = found.start() == 0 and re.search(r"^[\w-]+:", found[1], re.MULTILINE)
        is_last = found.end() == len(trimmed) and re.match(
            r"(description|globs|alwaysApply):", found[1]
        )
        if is_first or is_last:
            if len(found[1]) > (most := limits.FRONT_MATTER_CHARACTERS):
                raise BrokenFileError(f"has front matter past the limit of {most:,} characters")
            rest = trimmed[: found.start()] + "\n" * found[0].count("\n") + trimmed[found.end() :]
            return found[1], trimmed.count("\n", 0, found.start()) + 2, rest
    return "", 0, text


def _quote(found: re.Match[str]) -> str:
    escaped = found[2].strip().replace("'", "''")
    return f"{found[1]}'{escaped}'"
