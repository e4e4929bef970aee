"""Turns one file's bytes into records, or into problems that name the line."""

import re
import stat
from dataclasses import dataclass, field
from typing import Any, cast

from claude_mem import jsonfile, limits
from claude_mem.entry import Entry, Record, Scope, Shelf
from claude_mem.errors import Problem
from claude_mem.fields import FieldError, read_entry
from claude_mem.jsonfile import BrokenFileError
from claude_mem.store.layout import GLOBAL_FILE, Layout
from claude_mem.text import digest_of, printable

# A global id becomes a file's name when its entry is archived.
SAFE_ID = re.compile(r'(?!\.)[^\x00-\x1f/\\:*?"<>|\ud800-\udfff]{1,80}')


@dataclass
class Contents:
    records: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_bytes(layout: Layout, file: str) -> bytes:
    """Raises BrokenFileError, or FileNotFoundError if the file has gone."""
    path = layout.path_of(file)
    is_global = file == GLOBAL_FILE
    try:
        mode = path.stat(follow_symlinks=is_global).st_mode
        if stat.S_ISLNK(mode) or (file.startswith("project/") and path.resolve() != path):
            raise BrokenFileError("is a link, and links in a store are not followed")
        if not stat.S_ISREG(mode):
            raise BrokenFileError("cannot be read: check its kind and its permissions")
        return jsonfile.read_limited(path, limits.GLOBAL_BYTES if is_global else limits.ENTRY_BYTES)
    except FileNotFoundError:
        raise
    except (OSError, RuntimeError) as error:  # Before Python 3.13, a loop of links is the latter.
        raise BrokenFileError(f"cannot be read: {getattr(error, 'strerror', error)}") from error


def parse_file(file: str, data: bytes) -> Contents:
    try:
        if file == GLOBAL_FILE:
            return parse_global(data)[1]
        if file.count("/") < 2:
            raise BrokenFileError("must be a folder")
        if printable(file) != file:
            raise BrokenFileError("has a name that cannot be an id; rename it")
        scope, shelf, *_, name = file.split("/")
        record = Record(name[:-5], cast(Scope, scope), cast(Shelf, shelf), file, parse_entry(data))
        return Contents([record])
    except BrokenFileError as error:
        return Contents(problems=[Problem(file, error.line, str(error))])


def parse_entry(data: bytes) -> Entry:
    text = jsonfile.decode(data)
    fields = jsonfile.parse(text)
    try:
        return read_entry(fields)
    except FieldError as error:
        raise BrokenFileError(
            str(error), jsonfile.key_lines(text)[0].get(error.field, 1)
        ) from error


def parse_global(data: bytes) -> tuple[list[Any], Contents]:
    """The array as it stands, and what it holds. One bad item does not hide the others."""
    text = jsonfile.decode(data)
    items = jsonfile.parse(text) if text.strip() else []
    if not isinstance(items, list):
        raise BrokenFileError('must hold an array: [{"content": "..."}]', 1)
    contents = Contents()
    lines: list[dict[str | None, int]] = []
    for position, item in enumerate(items):
        try:
            contents.records.append(_global_record(item))
        except FieldError as error:
            lines = lines or jsonfile.key_lines(text)
            of_item = lines[position] if position < len(lines) else {}
            line = of_item.get(error.field) or of_item.get(None, 1)
            contents.problems.append(Problem(GLOBAL_FILE, line, f"item {position + 1}: {error}"))
    return items, contents


def _global_record(item: object) -> Record:
    entry = read_entry(item)
    unknown = dict(entry.unknown)
    given = unknown.pop("id", None)
    name = "" if given is None else str(given).strip()
    if name and not (isinstance(given, str | int) and SAFE_ID.fullmatch(name)):
        raise FieldError("id", "must be usable as a file's name, with 80 characters at most")
    name = name or f"global-{digest_of(entry.content, 10)}"
    return Record(name, "global", "entries", GLOBAL_FILE, entry.replace(unknown=unknown))
