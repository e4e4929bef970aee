"""Reads a file of JSON Lines whole, and names the line of any fault."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec

from claude_mem.core import jsonfile, limits
from claude_mem.core.entry import Labels
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.fields import READERS, read_entry
from claude_mem.privacy.redaction import without_private

SUFFIXES = (".jsonl", ".ndjson", ".json")
NOT_LINES = (
    "is not JSON Lines, with one object on each line, "
    "as `cmem export` and the MCP memory server write it"
)
BLANK = object()

_Content: TypeAlias = Annotated[str, msgspec.Meta(max_length=limits.CONTENT_CHARACTERS)]


class _Limited(msgspec.Struct, gc=False):
    """The fields of a row that have a limit."""

    content: _Content = ""
    observations: tuple[_Content, ...] = ()
    cues: Labels = ()
    tags: Labels = ()
    paths: Labels = ()
    supersedes: Labels = ()
    related: Labels = ()


_decoder = msgspec.json.Decoder(_Limited)


def is_json_lines(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def read_rows(path: Path) -> list[tuple[int, Any]]:
    """Each with its line's number."""
    rows, number = [], None
    try:
        if not path.is_file():
            raise InputError("is not a file or a folder")
        if path.stat().st_size > limits.EXPORT_BYTES:
            jsonfile.read_limited(path, limits.EXPORT_BYTES)  # For its refusal.
        # A quick pass first, so that a fault in the last line does not wait for all the others.
        for number, line in _lines(path):
            if not _is_plainly_sound(line):
                _refuse_excess(_parsed(line, is_first=number == 1))
        for number, line in _lines(path):
            if (row := _parsed(line, is_first=number == 1)) is not BLANK:
                rows.append((number, row))
    except InputError as error:
        raise InputError(f"{Problem(str(path), number, str(error))}.") from error
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from error
    return rows


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        yield from enumerate(iter(lambda: file.readline(limits.ROW_BYTES + 1), b""), 1)


def _parsed(line: bytes, *, is_first: bool) -> Any:
    if is_first and line.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"["):
        raise InputError(NOT_LINES)
    if len(line) > limits.ROW_BYTES:
        raise InputError(f"has a line larger than the limit of {limits.ROW_BYTES // 2**20} MB")
    text = jsonfile.decode(line).strip("\ufeff \t\r\n")
    if text in ("{", "["):
        raise InputError(NOT_LINES)
    if jsonfile.CONFLICT_MARKER.match(text):
        raise InputError(jsonfile.UNMERGED_FILE)
    return jsonfile.parse(text) if text else BLANK


def _is_plainly_sound(line: bytes) -> bool:
    try:
        row = _decoder.decode(line)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        return False
    return (
        len(line) <= limits.ROW_BYTES
        and line.count(b"{") + line.count(b"[") <= limits.NESTING
        and all(path.count("*") <= limits.WILDCARDS_PER_PATTERN for path in row.paths)
    )


def _refuse_excess(row: object) -> None:
    """Whatever else is wrong with it is for its reader to say."""
    if not isinstance(row, dict):
        return
    if "shelf" in row:
        extra = row["extra"] if isinstance(row.get("extra"), dict) else {}
        read_entry(extra | {key: row[key] for key in READERS if key in row})
    elif isinstance(observations := row.get("observations"), list):
        longest = max((one for one in observations if isinstance(one, str)), key=len, default="")
        read_entry({"content": without_private(longest).strip() or "-"})
