"""Finds the matches of code and text guards in a file, and which of them a change has added."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import msgspec

from claude_mem.core import limits
from claude_mem.core.errors import Problem
from claude_mem.core.guard import HAS_MARKER, Breach, GuardKind
from claude_mem.core.text import digest_of
from claude_mem.enforce import sandbox
from claude_mem.enforce.languages import BY_SUFFIX, SUFFIXES, language_of
from claude_mem.enforce.rules import Rule

Marks: TypeAlias = Sequence[str]
"""Digests by which a match is known again after a change, the surest first."""
MARKS, MARKS_OF_A_MOVE = 6, 2
HOOK_SECONDS = 1.0
"""For all the guards of one file, or for reading one shell line."""
MOST_BREACHES = 50
"""That a hook looks for. Claude is shown fewer."""
LARGE_CHANGE = 200
"""Lines, from its first to its last."""
TOO_LARGE = f"it is larger than {limits.GUARDED_BYTES // 2**20} MB"


class Match(NamedTuple):
    """A line that a guard forbids, whenever it was written."""

    rule: Rule
    kind: GuardKind
    path: str
    line: int
    text: str
    marks: Marks
    last_line: int


@dataclass
class Scan:
    """One version of one file."""

    matches: list[Match]
    faults: dict[Rule, Problem]


def scan(rules: Iterable[Rule], path: str, text: str | None, seconds: float) -> Scan:
    """The `text` is None if it is past the limit."""
    searches = [(rule, *search) for rule in rules for search in rule.guard.searches]
    if text is None:
        return Scan([], {r: r.fault(f"did not look at {path}: {TOO_LARGE}") for r, *_ in searches})
    if not (searches and text):
        return Scan([], {})
    document = _Document(path, text)
    steps = [(kind, pattern, rule.languages * (kind == "code")) for rule, kind, pattern in searches]
    answers = sandbox.run((document.text, document.code, document.language), steps, seconds)
    found = Scan([], {})
    for (rule, kind, pattern), answer in zip(searches, answers, strict=True):
        if not isinstance(answer, sandbox.Failure):
            found.matches += filter(None, (document.match(rule, kind, *one) for one in answer))
        elif answer.is_invalid:
            found.faults[rule] = rule.fault(invalid(pattern, answer))
        else:
            found.faults[rule] = rule.fault(f"{answer.cause} on {path}")
    return found


def invalid(pattern: str, failure: sandbox.Failure) -> str:
    return f"has the pattern `{pattern[:100]}`, which {failure.cause}"


def scan_both(
    rules: Sequence[Rule], path: str, before: str | None, after: str | None
) -> tuple[Scan, Scan]:
    """The new version and the old, with little waiting for the old.

    After a small change, a rule whose matches all lie outside it is left out of both. A large one
    is likely to hold old matches, so there the two are scanned at once.
    """
    searched = [rule for rule in rules if rule.guard.searches]
    start, end = 0, float("inf")
    if searched and before and after and not _is_notebook(path):
        old, now = (_plain(text).split("\n") for text in (before, after))
        start = _lines_alike(old, now)
        end = len(now) - _lines_alike(old[start:][::-1], now[start:][::-1])
        if end - start > LARGE_CHANGE:
            with ThreadPoolExecutor(1) as pool:
                earlier = pool.submit(scan, searched, path, before, HOOK_SECONDS)
                return scan(searched, path, after, HOOK_SECONDS), earlier.result()
    new = scan(searched, path, after, HOOK_SECONDS)
    touched = dict.fromkeys(
        m.rule for m in new.matches if m.last_line >= start and m.line <= end + 1
    )
    new.matches = [match for match in new.matches if match.rule in touched]
    return new, scan(touched, path, before, HOOK_SECONDS)


def comparable(new: Scan, old: Scan) -> tuple[list[Match], list[Marks]]:
    """If the old version could not be read, nothing in the new one is known to be added."""
    found = [match for match in new.matches if match.rule not in old.faults]
    return found, [match.marks for match in old.matches]


def _without_old(
    new: list[Match], old: list[Marks], levels: int = MARKS
) -> tuple[list[Match], list[Marks]]:
    """Each old match accounts for one new one. Gives what is left of both."""
    for level in range(levels if new and old else 0):
        waiting = defaultdict(list)
        for marks in old:
            waiting[marks[level]].append(marks)
        new = [
            one for one in new if not (waiting[mark := one.marks[level]] and waiting[mark].pop())
        ]
        old = [marks for group in waiting.values() for marks in group]
    return new, old


def added(changes: Iterable[tuple[list[Match], list[Marks]]]) -> list[Match]:
    """Over the files of one change. What has only moved from one to another is not new."""
    rests = [_without_old(new, old) for new, old in changes]
    new, old = [m for some, _ in rests for m in some], [m for _, some in rests for m in some]
    return _without_old(new, old, MARKS_OF_A_MOVE)[0]


def one_a_line(matches: Iterable[Match]) -> list[Match]:
    distinct = {(one.path, one.line, one.rule.key): one for one in matches}
    return [distinct[place] for place in sorted(distinct)]


def as_breach(match: Match) -> Breach:
    return match.rule.breach(match.kind, match.path, match.line, match.text)


def breaches(found: Iterable[Match]) -> list[Breach]:
    return list(map(as_breach, one_a_line(found)[:MOST_BREACHES]))


class _Cell(msgspec.Struct):
    """Of a notebook."""

    cell_type: str = "code"
    source: list[str] | str = ""


class _Notebook(msgspec.Struct):
    """As much of one as guards need."""

    cells: list[_Cell]
    metadata: dict[str, object] = {}


class _Document:
    """A file's text, or the cells of a notebook without their output."""

    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self.text = self._raw = _plain(text)
        self.language = language_of(path)
        self.code: str | None = None
        if _is_notebook(path):
            with suppress(msgspec.DecodeError, RecursionError):
                self._read_cells(msgspec.json.decode(self.text, type=_Notebook))
        self._lines: list[str] = []
        self._filled: list[int] = []
        self._digests: dict[int, str] = {}
        self._raw_lines: dict[str, int] = {}

    def match(self, rule: Rule, kind: GuardKind, first: int, last: int, text: str) -> Match | None:
        """None if a marker lets it through. A formatter may move that to the last line."""
        if not self._lines:
            self._lines = self.text.split("\n")
            self._filled = [number for number, line in enumerate(self._lines) if line.strip()]
        if not (line := self._digest(first)) or not self._digest(last):
            return None
        at = bisect_left(self._filled, first)
        before, after = (
            self._digest(self._filled[n]) if 0 <= n < len(self._filled) else ""
            for n in (at - 1, at + 1)
        )
        head, whole = _squeezed(text.partition("\n")[0]), _squeezed(text)
        name = whole if head.endswith("(") else head  # `print(` alone tells no call from another.
        marks = (
            ("untouched", whole, line, before, after),
            ("moved with the line before", name, line, before),
            ("moved or indented", name, line),
            ("edited in place", head, before),
            ("edited in place, as was the line before", head, after),
            ("wrapped", whole, before * (kind == "text")),
        )
        digests = [digest_of(repr((rule.key, *mark))) for mark in marks]
        number, text = self._number(first), self._lines[first]
        return Match(rule, kind, self._path, number, text, digests, number + last - first)

    def _digest(self, number: int) -> str:
        """Empty for a line with a marker."""
        if number not in self._digests:
            line = "".join(self._lines[number : number + 1])
            self._digests[number] = "" if HAS_MARKER.search(line) else digest_of(_squeezed(line))
        return self._digests[number]

    def _read_cells(self, notebook: _Notebook) -> None:
        cells = [(one.cell_type, _plain("".join(one.source)) + "\n") for one in notebook.cells]
        self.text = "".join(text for _, text in cells)
        self.code = "".join(t if kind == "code" else "\n" * t.count("\n") for kind, t in cells)
        about = notebook.metadata.get("language_info")
        name = str(about.get("name")).lower() if isinstance(about, dict) else "python"
        self.language = name if name in SUFFIXES else BY_SUFFIX.get(f".{name}")

    def _number(self, line: int) -> int:
        """In the file itself, where Jupyter writes each line of a cell on a line."""
        if self.code is None:
            return line + 1
        if not self._raw_lines:
            raw = enumerate(self._raw.split("\n"), 1)
            self._raw_lines = {one.strip(' ,"').removesuffix(r"\n"): n for n, one in raw}
        return self._raw_lines.get(
            json.dumps(self._lines[line], ensure_ascii=False).strip(' ,"'), 1
        )


def _lines_alike(one: list[str], other: list[str]) -> int:
    """From the start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace").decode()


def _squeezed(text: str) -> str:
    """Without what a formatter changes."""
    return "".join(text.split()).replace("'", '"').replace(",", "").replace(";", "")
