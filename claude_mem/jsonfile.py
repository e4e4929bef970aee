"""JSON as people save it, with every fault tied to a line."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from claude_mem import limits
from claude_mem.errors import InputError

CONFLICT_MARKER = re.compile(r"^<{7}(?: |\r?$)", re.MULTILINE)
STRING_OR_BRACKET = re.compile(r'("(?:[^"\\\n]|\\.)*+")(\s*+:)?|[\[\]{},]')
HINTS = {
    "/": "JSON has no comments",
    "#": "JSON has no comments",
    "'": 'JSON needs straight double quotes (")',
    "“": 'JSON needs straight double quotes (")',
    "”": 'JSON needs straight double quotes (")',
    "，": "this is a full-width comma",
    "：": "this is a full-width colon",
}


class BrokenFileError(InputError):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def read_limited(path: Path, most_bytes: int) -> bytes:
    with path.open("rb") as file:
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise BrokenFileError(f"is larger than the limit of {most_bytes // 1024:,} KB")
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
        message = "holds git conflict markers; keep one side and remove them"
        raise BrokenFileError(message, _line_at(text, marker.start()))


def _explain(text: str, error: json.JSONDecodeError) -> BrokenFileError:
    if not text.strip():
        return BrokenFileError("is empty", 1)
    found, before = text[error.pos : error.pos + 1], text[: error.pos].rstrip()
    if found in ("}", "]") and before.endswith(","):
        cause = f"remove the trailing comma on line {_line_at(text, len(before))}"
    elif error.msg.startswith("Invalid \\"):
        cause = "a backslash must be written twice (\\\\)"
    else:
        cause = HINTS.get(found, f"{error.msg.removesuffix(' at')} at column {error.colno}")
    return BrokenFileError(f"is not valid JSON: {cause}", error.lineno)


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
