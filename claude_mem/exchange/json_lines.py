"""Reads a file of JSON Lines whole, and names the line of any fault."""

import re
from pathlib import Path
from typing import Any

from claude_mem.core import jsonfile, limits
from claude_mem.core.errors import InputError, Problem

SUFFIXES = (".jsonl", ".ndjson", ".json")
SPREAD_OUT = re.compile(r"\s*(?:\[|\{[ \t\r]*\n)")


def is_json_lines(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def read_rows(path: Path) -> list[tuple[int, Any]]:
    """Each with its line's number."""
    number = None
    try:
        if not path.is_file():
            raise InputError("is not a file or a folder")
        text = jsonfile.decode(jsonfile.read_limited(path, limits.EXPORT_BYTES))
        jsonfile.refuse_conflict(text)
        if SPREAD_OUT.match(text):
            raise InputError(
                "is not JSON Lines, with one object on each line, "
                "as `cmem export` and the MCP memory server write it"
            )
        rows = []
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip("\ufeff \t\r"):
                rows.append((number, jsonfile.parse(line.lstrip("\ufeff"))))
    except InputError as error:
        problem = Problem(str(path), number or getattr(error, "line", None), str(error))
        raise InputError(f"{problem}.") from error
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from error
    return rows
