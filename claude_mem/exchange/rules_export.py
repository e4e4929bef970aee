"""Writes the team's live memories as Markdown, for those who have Claude but not claude_mem."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from claude_mem.core import durable, jsonfile, limits
from claude_mem.core.entry import KINDS
from claude_mem.core.errors import InputError, MemError, Problem, failing_as
from claude_mem.core.patterns import regex
from claude_mem.core.results import Item
from claude_mem.core.text import digest_of, one_line, shorten

BEGIN = "<!-- claude-mem:begin (made by `cmem export`; edit .claude-mem/ instead) -->"
END = "<!-- claude-mem:end -->"
MARK = regex(r"^[ \t]*<!-- claude-mem:(begin|end)\b[^\n]*?-->[ \t]*(?=\r?$)", re.MULTILINE)
OWN_FILES = "claude-mem*.md"
HEADINGS = dict(
    zip(KINDS, ("Rules", "Preferences", "Decisions", "Facts", "Open tasks"), strict=True)
)
CODE_OR_MARKUP = regex(
    r"`[^`]*`|(?P<comment><!--(?:[^`<]*?-->)?)|(?<![\w`])(?P<name>@[^\s`]*[\w/~-])"
)
LOOKS_LIKE_A_FILE = regex(r"^@[~/.]|\.\.|\.[A-Za-z]|\\")


def line_of(item: Item, *, with_paths: bool = True) -> str:
    """As `exported_lines` gives it."""
    return _line(item, with_paths=with_paths).replace("`", "")


def _line(item: Item, *, with_paths: bool) -> str:
    """Globs know no exceptions, so a line always names its own."""
    has_exception = any(pattern.startswith("!") for pattern in item.paths)
    is_placed = item.paths and (with_paths or has_exception)
    place = f"For {', '.join(item.paths)}: " if is_placed else ""
    marks = " (disputed)" * bool(item.disputed_with) + " (may be stale)" * bool(item.stale)
    text = re.sub(r"<(?=!--\s*claude-mem:)", "&lt;", one_line(place + item.content))  # Our marks.
    return f"- {text}{marks}"


def _as_text(line: str, folder: Path) -> str:
    """Outside of code, Claude Code would drop a comment, and read the file that @path names."""

    def quoted(found: re.Match[str]) -> str:
        name = found["name"]
        is_a_file = name and (
            LOOKS_LIKE_A_FILE.search(name) or os.path.lexists(folder / name[1:].partition("/")[0])
        )
        return f"`{found[0]}`" if is_a_file or found["comment"] else found[0]

    return CODE_OR_MARKUP.sub(quoted, line)


def around_block(text: str) -> tuple[str, str, str]:
    """What is before our block, the block with its marks, and what is after it."""
    marks = list(MARK.finditer(text))
    if not marks:
        return text, "", ""
    if [mark[1] for mark in marks] != ["begin", "end"]:
        line = text.count("\n", 0, marks[-1].start()) + 1
        raise jsonfile.BrokenFileError(
            "needs one claude-mem:begin and then one claude-mem:end", line
        )
    start, end = marks[0].start(), marks[1].end()
    return text[:start], text[start:end], text[end:]


def exported_lines(file: Path) -> list[str]:
    """Without backticks, since an export may have added some."""
    try:
        return around_block(jsonfile.decode(_read(file)))[1].replace("`", "").splitlines()
    except MemError:
        return []


def write_block(file: Path, items: Sequence[Item]) -> None:
    """The rest of the file keeps its every byte."""
    data = _read(file)
    try:
        before, old, after = around_block(jsonfile.decode(data))
    except jsonfile.BrokenFileError as error:
        raise InputError(f"{Problem(str(file), error.line, str(error))}.") from error
    newline = "\r\n" if b"\r\n" in data else "\n"
    if not old:
        ending = re.search(r"(?:\r?\n)*\Z", before[-4:])
        before += newline * (2 - ending[0].count("\n")) if before and ending else ""
        after = newline
    text = before + _block(items, file.parent, with_paths=True).replace("\n", newline) + after
    _write(file, text.encode("utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8"))


def write_folder(folder: Path, items: Sequence[Item]) -> None:
    """A file for each set of paths, which Claude Code loads only when it works on such files."""
    groups: dict[tuple[str, ...], list[Item]] = {}
    for item in items:
        groups.setdefault(tuple(_globs(item.paths)), []).append(item)
    files = {
        folder / _name_for(globs): _rule_file(globs, group, folder)
        for globs, group in groups.items()
    }
    own = [file for file in folder.glob(OWN_FILES) if _is_own(file)]
    if strangers := [f for f in files if f not in own and (f.exists() or f.is_symlink())]:
        raise InputError(
            f"{strangers[0]} was not made by `cmem export`, or was added to. Rename it."
        )
    for file, text in files.items():
        _write(file, text.encode())
    for file in set(own) - files.keys():
        durable.remove_file(file)


def _block(items: Sequence[Item], folder: Path, *, with_paths: bool) -> str:
    lines = [BEGIN, "## Project memory"]
    for kind, heading in HEADINGS.items():
        of_kind = sorted((item for item in items if item.type == kind), key=lambda item: item.id)
        if of_kind:
            lines += [
                "",
                f"### {heading}",
                "",
                *(_as_text(_line(i, with_paths=with_paths), folder) for i in of_kind),
            ]
    return "\n".join([*lines, END])


def _rule_file(globs: Sequence[str], items: Sequence[Item], folder: Path) -> str:
    listed = "".join(f"  - {json.dumps(glob, ensure_ascii=False)}\n" for glob in globs)
    return (
        f"---\npaths:\n{listed}---\n" * bool(globs) + _block(items, folder, with_paths=False) + "\n"
    )


def _name_for(globs: Sequence[str]) -> str:
    words = shorten("-".join(re.findall(r"[a-z0-9]+", " ".join(globs).lower())), 40).rstrip("…-")
    parts = ["claude-mem", words, digest_of("\n".join(globs), 6) * bool(globs)]
    return f"{'-'.join(filter(None, parts))}.md"


def _globs(patterns: Sequence[str]) -> Iterator[str]:
    """From gitignore's patterns to globs, which start at the root and know no exceptions."""
    for pattern in (one_line(pattern) for pattern in patterns if not pattern.startswith("!")):
        glob = pattern.lstrip("/") if "/" in pattern.rstrip("/") else f"**/{pattern}"
        may_be_folder = not re.search(r"\*\*$|\*[^/]*\.[^/]*$", glob)  # Even .github or conf.d.
        if not glob.endswith("/"):
            yield glob
        if may_be_folder:
            yield f"{glob.rstrip('/')}/**"


def _is_own(file: Path) -> bool:
    try:
        before, block, after = around_block(jsonfile.decode(_read(file)))
    except InputError:
        return False
    is_bare = not re.sub(r"(?s)\A---.*---", "", before).strip() and not after.strip()
    return bool(block) and is_bare and not file.is_symlink()


def _read(file: Path) -> bytes:
    with failing_as(f"read {file}"):
        return jsonfile.read_limited(file, limits.EXPORT_BYTES) if file.is_file() else b""


def _write(file: Path, data: bytes) -> None:
    durable.sweep(file.parent)
    if data != _read(file):
        durable.write_file(file, data, private=False)
