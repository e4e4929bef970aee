"""JSON as people save it, with every fault tied to a line."""

import codecs
import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from claude_mem.core import limits
from claude_mem.core.errors import InputError
from claude_mem.core.patterns import regex

CONFLICT_MARKER = regex(r"^<{7}(?: |\r?$)", re.MULTILINE)
UNMERGED_FILE = "holds git conflict markers; keep one side and remove them"
STRING_OR_BRACKET = regex(r'("(?:[^"\\]|\\.)*+")(\s*+:)?|[\[\]{},]')
HINTS = {
    "/": "JSON has no comments",
    "#": "JSON has no comments",
    "'": 'JSON needs straight double quotes (")',
    "“": 'JSON needs straight double quotes (")',
    "”": 'JSON needs straight double quotes (")',
    "`": "remove the Markdown fence (```) around it",
    "\xa0": "this is a no-break space, as in text copied from a web page",
    "\u3000": "this is a full-width space",
    "，": "this is a full-width comma",
    "：": "this is a full-width colon",
}


class BrokenFileError(InputError):
    """A file cannot be read, from this line on if that is known."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def read_limited(path: Path, most_bytes: int) -> bytes:
    with path.open("rb") as file:
        # A read sets aside all the bytes that it asks for, so ask for no more than are there.
        size = os.fstat(file.fileno()).st_size
        data = file.read(size + 1) if size <= most_bytes else b""
        if len(data) > size:
            data += file.read(most_bytes - size)
    if max(size, len(data)) > most_bytes:
        limit = f"{most_bytes // 2**20} MB" if most_bytes >= 2**20 else f"{most_bytes // 1024} KB"
        raise BrokenFileError(f"is larger than the limit of {limit}")
    return data


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BrokenFileError("is not UTF-8; save it again as UTF-8", line) from error


def parse(text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            line = _line_at(text, max(0, text.rfind(f'"{key}"')))
            raise BrokenFileError(f'"{key}" is given twice; keep one', line)
        return fields

    refuse_conflict(text)
    try:
        return json.loads(text, object_pairs_hook=without_repeats, strict=False)
    except json.JSONDecodeError as error:
        raise _explain(text, error) from error
    except RecursionError as error:
        raise BrokenFileError(f"is nested deeper than {limits.NESTING} levels", 1) from error
    except BrokenFileError:
        raise
    except ValueError as error:
        raise BrokenFileError("holds a number with too many digits", 1) from error


def dump(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()


def key_lines(text: str) -> list[dict[str | None, int]]:
    """For a top-level object, or each item of a top-level array: the line of each of its keys.

    The line on which the item itself starts is under None. `text` must be valid JSON.
    """
    key_depth = 2 if text.lstrip().startswith("[") else 1
    items: list[dict[str | None, int]] = [{}]
    depth, line, position = 0, 1, 0
    for token in STRING_OR_BRACKET.finditer(text):
        line += text.count("\n", position, token.start())
        position = token.start()
        if token[0] == "," and depth == key_depth - 1:
            items.append({})
        elif depth >= key_depth - 1:
            items[-1].setdefault(None, line)
        if token[2] and depth == key_depth:
            items[-1][token[1][1:-1]] = line
        depth += (token[0] in "[{") - (token[0] in "]}")
    return items


def refuse_conflict(text: str) -> None:
    if (marker := CONFLICT_MARKER.search(text)) and "\n>>>>>>>" in text:
        raise BrokenFileError(UNMERGED_FILE, _line_at(text, marker.start()))


def conflict_sides(data: bytes) -> tuple[bytes, bytes]:
    """Our version and their version of a file that git could not merge."""
    ours, theirs = list[bytes](), list[bytes]()
    after_marker = {b"<": [ours], b"|": [], b"=": [theirs], b">": [ours, theirs]}
    current = [ours, theirs]
    for line in data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True):
        if line[:1] in after_marker and line.split(maxsplit=1)[0] == line[:1] * 7:
            current = after_marker[line[:1]]
        else:
            for side in current:
                side.append(line)
    return b"".join(ours), b"".join(theirs)


def _explain(text: str, error: json.JSONDecodeError) -> BrokenFileError:
    if not text.strip():
        return BrokenFileError("is empty", 1)
    found, before = text[error.pos : error.pos + 1], text[: error.pos].rstrip()
    if found in ("}", "]") and before.endswith(","):
        # For a row of JSON Lines, only the caller knows the line's number.
        line = _line_at(text, len(before))
        cause = "remove the trailing comma" + f" on line {line}" * (line != error.lineno)
    elif error.msg.startswith("Invalid \\"):
        cause = "a backslash must be written twice (\\\\)"
    else:
        cause = HINTS.get(found, f"{error.msg.removesuffix(' at')} at column {error.colno}")
    return BrokenFileError(f"is not valid JSON: {cause}", error.lineno)


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
