"""The check that an entry may carry, how people write one, and what comes of checking."""

import os
import shlex
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, get_args

import msgspec
from msgspec import Meta, Struct

from claude_mem.core import limits
from claude_mem.core.entry import Scope
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.fields import FLAGS
from claude_mem.core.patterns import regex
from claude_mem.core.text import as_given, counted

GuardKind: TypeAlias = Literal["edit", "command", "code", "text"]
GUARD_KINDS: tuple[GuardKind, ...] = get_args(GuardKind)
MARKER = "cmem: allow"
HAS_MARKER = regex(r"(?i)cmem ?[:：] ?allow")
BRACES = regex(r"\{[^{}]*,[^{}]*\}")
OPERATORS = frozenset(("|", "||", "&", "&&", ";", ">", ">>", "<"))
SNIFFED_BYTES = 8_000
"""Like git, we take a file with a NUL in so many for binary."""
EXAMPLE = '{"command": ["npm install"]}'

Patterns: TypeAlias = Annotated[tuple[str, ...], Meta(max_length=limits.GUARD_PATTERNS)]


class Guard(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Turns a rule from advice into a check. Only what a change adds counts."""

    edit: Annotated[bool, Meta(description="An agent may not change the entry's paths.")] = False
    command: Annotated[
        Patterns, Meta(description="The first words of a command. ... stands for any words.")
    ] = ()
    code: Annotated[Patterns, Meta(description="ast-grep patterns, such as print($$$).")] = ()
    text: Annotated[Patterns, Meta(description="Regular expressions, in RE2's syntax.")] = ()

    @property
    def searches(self) -> list[tuple[GuardKind, str]]:
        """What is looked for in files. Text comes first, since no file can crash its engine."""
        kinds: tuple[GuardKind, ...] = ("text", "code")
        return [(kind, pattern) for kind in kinds for pattern in getattr(self, kind)]

    def to_fields(self) -> dict[str, Any]:
        fields = msgspec.structs.asdict(self).items()
        return {kind: one if one is True else list(one) for kind, one in fields if one}


def read_guard(value: object, paths: Sequence[str]) -> Guard:
    """Checks its form. Whether its patterns compile is for their engines to say."""
    if not isinstance(value, Mapping):
        raise InputError(f"must be an object such as {EXAMPLE}, not {as_given(value)}")
    given = {str(key).strip().lower(): part for key, part in value.items() if part is not None}
    if strangers := given.keys() - set(GUARD_KINDS):
        raise InputError(
            f"has {as_given(min(strangers))}, which is not edit, command, code or text"
        )
    if (edit := FLAGS.get(str(given.pop("edit", False)).strip().lower())) is None:
        raise InputError('must have true or false for "edit". The files go in "paths"')
    guard = Guard(edit, **{kind: _patterns(kind, part) for kind, part in given.items()})
    if guard.edit and all(path.startswith("!") for path in paths):
        raise InputError('forbids edits, so the entry needs "paths" to say of what')
    if braced := next((path for path in paths if BRACES.search(path)), None):
        raise InputError(f"cannot cover {as_given(braced)}: paths have no braces, so give each")
    for command in guard.command:
        words_of(command)
    return guard


def words_of(command: str) -> list[str]:
    try:
        words = shlex.split(" ".join(command.split()))  # Also no-break and full-width spaces.
    except ValueError as error:
        raise InputError(f"has the command {as_given(command)}: {str(error).lower()}") from error
    if not words or words[0] == "..." or not OPERATORS.isdisjoint(words):
        raise InputError(f"has {as_given(command)}, which is not the first words of one command")
    return words


def describe(guard: object) -> list[str]:
    """A line for each thing that a stored guard forbids."""
    if not isinstance(guard, Mapping):
        return [str(guard)]
    return [
        kind if one is True else f"{kind}:{one}"
        for kind, part in guard.items()
        for one in (part if isinstance(part, list) else [part])
        if one
    ]


def read_text(file: Path) -> str | None:
    """A file as guards see it: empty if it is not there or not text, and None past the limit."""
    try:
        if not os.path.isfile(file):
            return ""
        with open(file, "rb") as stream:
            start = stream.read(SNIFFED_BYTES)
            is_large = os.fstat(stream.fileno()).st_size > limits.GUARDED_BYTES
            return (None if text_of(start) else "") if is_large else text_of(start + stream.read())
    except OSError:
        return ""


def text_of(data: bytes) -> str:
    return "" if b"\0" in data[:SNIFFED_BYTES] else data.decode("utf-8-sig", "replace")


def _patterns(kind: str, value: object) -> tuple[str, ...]:
    items: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
    if len(items) > limits.GUARD_PATTERNS:
        raise InputError(f'has {len(items):,} of "{kind}"; the limit is {limits.GUARD_PATTERNS}')
    for item in items:
        if not isinstance(item, str):
            raise InputError(f'must have text for "{kind}", not {as_given(item)}')
        if len(item) > (most := limits.LABEL_CHARACTERS):
            raise InputError(f"has a pattern of {len(item):,} characters; the limit is {most:,}")
        if "\b" in item:
            raise InputError(rf"has a backspace in {as_given(item)}. JSON spells \b as \\b")
    # In a regular expression, a space at either end means something.
    return tuple(dict.fromkeys(i if kind == "text" else i.strip() for i in items if i.strip()))


class Rewrite(Struct, frozen=True):
    """A tool's call to change one file."""

    file: Path
    before: str | None
    after: str | None
    """Either is None if it is past the limit."""

    @property
    def text(self) -> str:
        return self.after or ""


class ShellLine(Struct, frozen=True):
    """A tool's call to run commands."""

    text: str
    cwd: Path
    may_change: Sequence[Path] = ()
    """A generous guess, which is enough to ask the user on but not to refuse."""


class Breach(Struct, frozen=True, kw_only=True):
    """One place where a guard is broken."""

    id: str
    scope: Scope
    rule: str
    kind: GuardKind
    file: str | None = None
    """From the repo's root. None for a command."""
    line: int | None = None
    text: str = ""
    """The line or the command, without secrets."""
    pattern: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or "the command"


class Verdict(Struct, kw_only=True):
    """What the guards say of a change."""

    breaches: list[Breach] = []
    faults: list[Problem] = []
    """The guards that could not be checked, and so let it pass."""
    question: str | None = None
    """Why it needs the user's permission."""


class Trial(Struct, frozen=True, kw_only=True):
    """What a guard matches in the repo today."""

    files: int | None = None
    """How many its paths cover. None if it is only about commands, or there is no repo."""
    count: int | None = None
    """The lines that it matches. None if it looks for nothing in them."""
    matches: list[Breach] = []
    """The first few. They block nothing, since they are there already."""
    unchecked: list[str] = []
    example_file: str | None = None
    """The file that each example was taken to be the text of."""
    refuses: list[bool] = []
    """For each example."""

    def lines(self) -> list[str]:
        if self.files is None:
            return []
        end = "." if self.count is None else ", and matches no line."
        if self.count:
            end = f", and matches {counted(self.count, 'line')}, which may stay:"
        rest = (self.count or 0) - len(self.matches)
        return [
            f"The guard covers {counted(self.files, 'file')} today{end}",
            *(f"  {match.place}: {match.text}" for match in self.matches),
            *[f"  and {rest:,} more"] * bool(rest),
            *(f"Not checked: {why}" for why in self.unchecked),
        ]


class Stop(Struct, frozen=True):
    """One call that a guard refused."""

    at: datetime
    what: str
    """The file, or the words of the guard that the command began with."""


class Guarded(Struct, frozen=True, kw_only=True):
    """An entry's guard, with what it has done for this user."""

    id: str
    scope: Scope
    content: str
    paths: list[str]
    guard: Any
    is_on: bool
    stopped: int
    last_stops: list[Stop]
    """The newest first."""
