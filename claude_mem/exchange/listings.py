"""Cuts a code block into pieces worth keeping: commands and trees, but not long samples."""

import re
from collections.abc import Iterable, Iterator

from claude_mem.core.text import shorten
from claude_mem.exchange.markdown import LABEL_CHARACTERS, Node, code_text

COMMAND_LANGUAGES = frozenset(
    {"", "bash", "sh", "shell", "zsh", "fish", "console", "powershell", "ps1", "cmd", "bat"}
    | {"text", "txt", "plaintext", "env", "dotenv", "markdown", "md"}
)
TREE_BRANCH = re.compile(r"^([\s│|]*)(?:[├└][─-]+|[|`+]--+)\s*(\S+)(.*)$")
DRAWING = re.compile(r"[┌┐┘┬┴┼▼▲═║↓↑]|\+-{3,}\+")
PIECE_CHARACTERS = 400
SAMPLE_CHARACTERS = 700
LONGEST_COMMAND = 5_000
"""A longer one is data, and might not fit in an entry."""


def pieces_of(code: Node) -> list[str]:
    """Empty for a diagram or a long sample, which mean little when cut up."""
    language = (code.info.split() or [""])[0].lower()
    lines = code.content.splitlines()
    if language == "mermaid" or DRAWING.search(code.content):
        return []
    if sum(bool(TREE_BRANCH.match(line)) for line in lines) >= max(2, len(lines) // 3):
        return list(packed(_tree_paths(lines), PIECE_CHARACTERS))
    whole = code_text(code.content)
    if language not in COMMAND_LANGUAGES or len(whole) <= PIECE_CHARACTERS:
        return [whole] if 0 < len(whole) <= SAMPLE_CHARACTERS else []
    groups = (code_text(group) for group in re.split(r"\n\s*\n", code.content) if group.strip())
    parts = (part for group in groups for part in packed(_commands(group), SAMPLE_CHARACTERS))
    return list(packed((part for part in parts if len(part) <= LONGEST_COMMAND), PIECE_CHARACTERS))


def packed(parts: Iterable[str], most: int, joint: str = "\n") -> Iterator[str]:
    """Neighbouring parts joined for as long as they fit. A part is never cut."""
    piece = ""
    for part in parts:
        if piece and len(piece) + len(part) >= most:
            yield piece
            piece = ""
        piece = f"{piece}{joint}{part}" if piece else part
    if piece:
        yield piece


def _commands(group: str) -> list[str]:
    return re.split(r"(?<!\\)\n(?!\s)", group)


def _tree_paths(lines: list[str]) -> Iterator[str]:
    """Each line of a drawn tree with its whole path, since its parents may end up elsewhere."""
    parents: list[tuple[int, str]] = []
    for line in lines:
        if branch := TREE_BRANCH.match(line):
            depth, name, rest = len(branch[1]), branch[2], branch[3]
        elif words := line.strip("│| \t").split(maxsplit=1):
            depth, name, rest = -1, words[0], " ".join(words[1:])
            if line[0] in "│| \t":
                yield " ".join(words)
                continue
        else:
            continue
        parents = [parent for parent in parents if parent[0] < depth]
        path = "".join(f"{folder.rstrip('/')}/" for _, folder in parents) + name
        parents.append((depth, shorten(name, LABEL_CHARACTERS)))
        if depth < 0 and (name == "." or (rest and not name.endswith("/"))):
            parents.pop()
        yield " ".join([path, *rest.split()])
