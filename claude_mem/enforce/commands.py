"""What a shell line's commands mean to guards: how each begins, and which files it writes."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypedDict

from claude_mem.core import limits

UNKNOWN = "\0"
"""Marks a word that holds a variable or a command's output."""
ANY_WORDS = "..."
TYPISTS = ("echo", "printf", "cat", ":", "true")
"""What these print is the agent's own. Any other program may be a file's rightful generator."""
LEADING = ("-C", "-c", "--prefix", "--cwd", "--dir", "--directory", "--git-dir", "--no-pager")
"""These say where or how a program works, so `git -C web push` is a `git push` too."""
VALUED = ("-e", "-f", "-s", "-r", "-d", "-t", "--expression", "--file")
"""Options of sed, perl, touch and truncate that are followed by a value."""


class Command(TypedDict):
    """A simple command. One behind a wrapper such as sudo is there with it, and without."""

    words: list[str]
    source: str
    folder: str
    """Where it runs, from where the line began."""
    outputs: list[tuple[str, bool]]
    """The files that its output goes to, and whether it is appended."""
    input: str | None
    """What it is fed, if the line spells that out."""
    printed: str | None
    """What it prints, likewise."""
    comment: str
    """Those on its lines."""


class Write(NamedTuple):
    """A change that a command is sure to make."""

    file: Path
    text: str | None = None
    """What goes into it, if the line spells that out."""
    is_appended: bool = False
    is_removal: bool = False


def program_of(word: str) -> str:
    return re.sub(r"(?i)\.(exe|cmd|bat)$", "", os.path.basename(word))


def begins_with(command: Command, wanted: Sequence[str]) -> bool:
    words = command["words"]
    if not words or wanted[0] not in (words[0], program_of(words[0])):
        return False
    ends = {start := 1}
    while (option := "".join(words[start : start + 1])).partition("=")[0] in LEADING:
        ends.add(start := start + 1 + ("=" not in option and option != "--no-pager"))
    for word in wanted[1:]:
        if word == ANY_WORDS:
            ends = set(range(min(ends), len(words) + 1))
        elif not (ends := {n + 1 for n in ends if words[n : n + 1] == [word]}):
            return False
    return True


def arguments_of_cmem(command: Command) -> list[str] | None:
    """None if it is another program. cmem may be run through uv, Python or the like."""
    names = [program_of(word) for word in command["words"]]
    is_runner = names and re.fullmatch(r"cmem|uvx?|pipx|poetry|pdm|hatch|py(thon[\d.]*)?", names[0])
    at = next((n for n, name in enumerate(names) if name in ("cmem", "claude_mem")), None)
    return command["words"][at + 1 :] if is_runner and at is not None else None


def writes_of(command: Command, cwd: Path) -> Iterator[Write]:
    name, *arguments = command["words"] or [":"]
    program, folder, text = program_of(name), cwd / command["folder"], command["printed"]
    if program == "git" and arguments[:1] in (["rm"], ["mv"]) and "--cached" not in arguments:
        program, *arguments = arguments
    text = text and text.replace(UNKNOWN, "")
    if program in TYPISTS:
        for target, is_appended in command["outputs"]:
            yield from (Write(file, text, is_appended) for file in _files([target], folder))
    operands = [word for word in arguments if not word.startswith("-")]
    if program == "tee" and text is not None:
        is_appended = not {"-a", "--append"}.isdisjoint(arguments)
        yield from (Write(file, text, is_appended) for file in _files(operands, folder))
    elif program in ("rm", "unlink"):
        yield from _removals(_files(operands, folder))
    elif program in ("cp", "mv") and len(operands) > 1 and "-t" not in arguments:
        yield from _copies(_files(operands[:-1], folder), operands[-1], folder, program == "mv")
    elif program in ("touch", "truncate") or _edits_in_place(program, arguments):
        pairs = zip(["", *arguments], arguments, strict=False)
        named = [word for before, word in pairs if word in operands and before not in VALUED]
        may_create = program in ("touch", "truncate")
        yield from (
            Write(one) for one in _files(named, folder) if may_create or os.path.isfile(one)
        )


def _copies(sources: list[Path], target: str, folder: Path, is_move: bool) -> Iterator[Write]:
    for place in _files([target], folder):
        is_folder = os.path.isdir(place) or target.endswith("/")
        yield from (Write(place / one.name) for one in sources) if is_folder else [Write(place)]
    yield from _removals(sources * is_move)


def _removals(files: list[Path]) -> Iterator[Write]:
    return (Write(file, is_removal=True) for file in files if os.path.lexists(file))


def _edits_in_place(program: str, arguments: list[str]) -> bool:
    flags = (re.match(r"-[Enprsuwz\d]*i|--in-place", word) for word in arguments)
    return program in ("sed", "gsed", "perl") and any(flags)


def _files(words: list[str], folder: Path) -> list[Path]:
    """Only those that can be known without running anything."""
    found: list[str] = []
    for word in words:
        if word and UNKNOWN not in f"{folder}{word}":
            path = os.path.join(folder, os.path.expanduser(word))
            is_glob = re.search(r"[*?]", word) and not os.path.lexists(path)
            matching = glob.iglob(os.path.expanduser(word), root_dir=folder) if is_glob else [path]
            found += islice(matching, limits.WATCHED_FILES)
    return [Path(os.path.normpath(folder / one)) for one in found]
