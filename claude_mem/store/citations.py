"""Fingerprints the code that a memory rests on, and finds that code again."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeAlias

from claude_mem import jsonfile, limits
from claude_mem.errors import InputError
from claude_mem.privacy.redaction import redact
from claude_mem.store.layout import Layout
from claude_mem.store.scan import UNTRUSTED, trusted_stamp
from claude_mem.text import digest_of, shorten

Cite: TypeAlias = Mapping[str, Any]
Lines: TypeAlias = tuple[int, int]

METHOD = "sha256-nospace"
HASH = re.compile(rf"{METHOD}:(\d{{1,9}}):([0-9a-f]+):([0-9a-f]+)")
"""Without white space: the lines' length, their digest, and the whole file's."""
LINES = re.compile(r"\[?\s*L?(\d{1,9})(?:\s*(?:[-–,~:]|\.\.)\s*L?(\d{1,9}))?\s*\]?", re.IGNORECASE)
PLACE = re.compile(r"(.+?)[:#：](L?\d[-–,~.L\d ]*)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class _Code:
    lines: list[str]
    bare: str
    """Without any white space."""
    starts: list[int]
    """Where each line starts in `bare`, and where the last one ends."""
    digest: str


def fingerprint(layout: Layout, place: str | Cite) -> dict[str, Any]:
    """`place` is FILE:LINES, from the repo's root or in full, or a citation to take afresh."""
    path, given = split_place(place)
    inside, code = _open(layout, path)
    first, last = _read_lines(given) or (0, 0)
    if not 1 <= first <= last <= len(code.lines):
        count = f"{inside} has {len(code.lines):,} lines"
        raise InputError(f"{count}, so {shorten(str(given), 30)} cannot be cited.")
    cited, text = (
        code.bare[code.starts[first - 1] : code.starts[last]],
        code.lines[first - 1 : last],
    )
    if not cited:
        raise InputError(f"{inside} is blank at {given}, so there is nothing to cite.")
    if redact("\n".join(text)) != "\n".join(text):  # A digest would let anyone test guesses.
        raise InputError(f"{inside} holds a secret at {given}. Cite other lines.")
    digests = f"{METHOD}:{len(cited)}:{digest_of(cited)}:{code.digest}"
    return {"path": inside, "lines": _spelled(first, last), "hash": digests}


def split_place(place: str | Cite) -> tuple[str, object]:
    if isinstance(place, Mapping):
        return str(place.get("path", "")), place.get("lines")
    if not (found := PLACE.fullmatch(str(place).strip())):
        raise InputError(f"A citation is like src/app.py:10-14, not {shorten(str(place), 80)}.")
    return found[1], found[2]


def confirmed(layout: Layout, cite: Cite) -> dict[str, Any]:
    """Code that only moved is followed. Otherwise it is whatever its lines hold now."""
    if not _fault(layout, cite) and (known := HASH.fullmatch(str(cite.get("hash")))):
        lines = _find(_open(layout, str(cite["path"]))[1], int(known[1]), known[2])
        if lines is None:
            return dict(cite)
        cite = {**cite, "lines": _spelled(*lines)}
    return {**cite, **fingerprint(layout, cite)}


def faults(layout: Layout, cites: Iterable[Cite]) -> list[str]:
    """Why it is stale, if it is."""
    found = (_fault(layout, cite) for cite in cites) if layout.project else ()
    return list(dict.fromkeys(filter(None, found)))


def has_fingerprint(cite: Cite) -> bool:
    return bool(HASH.fullmatch(str(cite.get("hash"))))


def _fault(layout: Layout, cite: Cite) -> str | None:
    path = shorten(str(cite.get("path")), 200)
    try:
        code = _open(layout, str(cite.get("path")))[1]
    except InputError:
        return f"{path} is gone"
    known = HASH.fullmatch(str(cite.get("hash")))
    # Reformatting may join the cited lines to others, but leaves the whole file's digest as it was.
    if known is None or known[3] == code.digest or _find(code, int(known[1]), known[2]):
        return None
    return f"{path}:{shorten(str(cite.get('lines')), 30)} has changed"


def _open(layout: Layout, path: str) -> tuple[str, _Code]:
    root = layout.require_project().root
    try:
        inside = layout.in_repo(root / path.replace("\\", "/"))
        if inside is None or ".git" in inside.lower().split("/") or not (root / inside).is_file():
            raise InputError(f"{shorten(path, 200)} is not a file of this repo.")
        stamp = trusted_stamp((root / inside).stat())
        read = _read.__wrapped__ if stamp == UNTRUSTED else _read
        return inside, read(root / inside, stamp)
    except (OSError, RuntimeError, ValueError) as error:
        if type(error) is InputError:
            raise
        raise InputError(f"{shorten(path, 200)} cannot be cited: {error}.") from error


@lru_cache(maxsize=128)
def _read(file: Path, stamp: int) -> _Code:
    text = jsonfile.read_limited(file, limits.CITED_BYTES).decode("utf-8-sig", "surrogateescape")
    lines = re.split(r"\r\n?|\n", text.removesuffix("\n").removesuffix("\r"))
    pieces = ["".join(line.split()) for line in lines]
    bare = "".join(pieces)
    return _Code(lines, bare, [0, *accumulate(map(len, pieces))], digest_of(bare, 8))


@lru_cache(maxsize=128)
def _find(code: _Code, length: int, digest: str) -> Lines | None:
    """Whole lines only, or "limit = 30" would be found in "limit = 300"."""
    ending_at = {start: number for number, start in reversed(list(enumerate(code.starts)))}
    starting_at = {start: number for number, start in enumerate(code.starts, 1)}
    for start, first in starting_at.items():
        if start + length in ending_at and digest_of(code.bare[start : start + length]) == digest:
            return first, ending_at[start + length]
    return None


def _read_lines(value: object) -> Lines | None:
    found = LINES.fullmatch(str(value).strip())
    return (int(found[1]), int(found[2] or found[1])) if found else None


def _spelled(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"
