"""Parses Markdown into blocks, and gives blocks as plain text and code as pieces worth keeping."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from claude_mem.core import limits
from claude_mem.core.jsonfile import BrokenFileError
from claude_mem.core.text import UNSPACED, shorten
from claude_mem.exchange import front_matter, tags
from claude_mem.exchange.size import FENCE, TOO_DEEP, refuse_more_tokens

Node: TypeAlias = SyntaxTreeNode

LISTS = ("bullet_list", "ordered_list")
CODE = ("fence", "code_block")
OTHER_SPACE = re.compile("[\xa0\u202f\u3000]")
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
CODE_OR_TAG = re.compile(
    rf"(?P<code>{FENCE}|`[^`\n]++`|(?<=\w)<[A-Z]\w*+>)"
    r"|<summary>(?:(?!<summary>)[^\n])*?</summary>|</?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>",
    re.MULTILINE,
)
INCLUDE = re.compile(r"(?<![\x21-\x27*-~])@((?:[^\s#,;:()，。；：、）\\]|\\ ){1,200})")
LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
UNSPACED_WRAP = re.compile(rf"(?<=[{UNSPACED}，。；：、！？])\n(?=[{UNSPACED}])")
LABEL_CHARACTERS = 240
"""Of a heading, a column's name or the like, which is repeated for all that stands under it."""
DEEPEST_LEVEL = 2 * limits.NESTING
"""A list and its item are a level each."""
WRAPPED_IN = "wrapped_in"
"""In a block's `meta`: the label of the tag around it, such as "Forbidden"."""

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


def _new_parser(*, html: bool) -> MarkdownIt:
    def refuse_excess(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
        if state.level > DEEPEST_LEVEL:
            raise BrokenFileError(TOO_DEEP, line + 1 if html else None)
        refuse_more_tokens(len(state.tokens))
        return False

    # At its own limit the parser drops the rest of the file without a word, so ours comes first.
    parser = MarkdownIt("commonmark", {"html": html, "maxNesting": DEEPEST_LEVEL + 3})
    parser.block.ruler.before("table", "limits", refuse_excess)
    return parser.enable(["table", "strikethrough"])


_parser, _parser_without_html = _new_parser(html=True), _new_parser(html=False)


def parse(text: str) -> tuple[dict[str, Any], list[Node]]:
    """The front matter and the blocks. Lines must end in a line feed alone."""
    # Markdown takes no other kind of space after a heading's or a list's marker.
    text = OTHER_SPACE.sub(" ", text)
    settings, text = front_matter.read(text)
    blocks: list[Node] = []
    for at, (part, label) in enumerate(tags.parts_of(text)):
        found = _blocks(_parser, textwrap.dedent(part) if at else part)
        for block in found if label else ():
            block.meta[WRAPPED_IN] = label
        blocks += found
    return settings, blocks


def lines_of(node: Node) -> list[str]:
    """The lines of a paragraph, heading or cell, without markup."""
    text = re.sub(r"\*\*([^*/\n]+)\*\*", r"\1", "".join(map(_inline, node.children)))
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def text_of(node: Node) -> str:
    """Any block as plain text."""
    if node.type in CODE:
        return code_text(node.content)
    if node.type in LISTS:
        items = (text_of(item).replace("\n", "\n  ") for item in node.children)
        return "\n".join(
            f"{marker} {item}" for marker, item in zip(markers(node), items, strict=True) if item
        )
    if node.type == "table":
        return "\n".join(rows_of(node))
    if node.type in ("list_item", "blockquote"):
        return "\n".join(filter(None, map(text_of, node.children)))
    return UNSPACED_WRAP.sub("", "\n".join(lines_of(node))).replace("\n", " ")


def code_text(code: str) -> str:
    lines = textwrap.dedent(code).splitlines()
    kept = [
        re.sub(r"(?<=\S)\s{2,}(?=#|//)|^\s{9,}(?=#)", " ", line).rstrip()
        for line in lines
        if line.strip()
    ]
    return f"`{kept[0]}`" if len(kept) == 1 and "`" not in kept[0] else "\n".join(kept)


def markers(list_node: Node) -> list[str]:
    start = int(list_node.attrs.get("start", 1))
    is_ordered = list_node.type == "ordered_list"
    return [f"{start + at}." if is_ordered else "-" for at in range(len(list_node.children))]


def cells_of(table: Node) -> list[list[str]]:
    return [list(map(text_of, row.children)) for part in table.children for row in part.children]


def rows_of(table: Node) -> list[str]:
    """Each row with its columns' names, so that it can be read without the others."""
    header, *rows = cells_of(table)
    return [
        text
        for row in rows
        if (
            text := "; ".join(
                f"{shorten(name, LABEL_CHARACTERS)}: {cell}" if name else cell
                for name, cell in zip(header, row, strict=False)
                if cell.strip("-—– ")
            )
        )
    ]


def is_bold(paragraph: Node) -> bool:
    parts = [
        part for part in paragraph.children[0].children if part.type != "text" or _has_words(part)
    ]
    return len(parts) == 1 and parts[0].type == "strong"


def is_navigation(node: Node) -> bool:
    """True for a table of contents, a row of badges, or links with nothing said about them."""
    if node.type == "link":
        return True
    if node.type in (*CODE, "code_inline", "text"):
        return not _has_words(node)
    return node.type == "image" or all(map(is_navigation, node.children))


def links_in(node: Node) -> list[str]:
    return [str(part.attrs["href"]) for part in node.walk() if part.type == "link"]


def includes_in(blocks: Sequence[Node]) -> list[str]:
    """The files that it takes in with @path. In code, that means nothing."""
    texts = (node.content for block in blocks for node in block.walk() if node.type == "text")
    names = (name for text in texts for name in INCLUDE.findall(text))
    return list(dict.fromkeys(name.replace("\\ ", " ").rstrip(".") for name in names))


def _has_words(node: Node) -> bool:
    return any(map(str.isalnum, node.content))


def _inline(node: Node) -> str:
    inner = "".join(map(_inline, node.children))
    match node.type:
        case "text":
            return node.content
        case "code_inline":
            return f"`{node.content}`"
        case "softbreak" | "hardbreak":
            return "\n"
        case "html_inline":
            return LINE_BREAK.sub(" ", COMMENT.sub("", node.content))
        case "image" | "s":
            return ""
        case "link":
            if len(address := str(node.attrs["href"])) > limits.LABEL_CHARACTERS:
                return inner  # Embedded data, or a whole diagram in a query.
            target = _parser.normalizeLinkText(address).removeprefix("mdc:")
            is_told = target.startswith("#") or inner.strip("`") in (target, target.lstrip("./"))
            return inner if is_told or not inner else f"{inner} ({target})"
        case "em" | "strong":
            # What parses as emphasis is often a glob or a name: src/*.ts and lib/*.ts, __init__.
            is_literal = node.markup != "**" or inner.startswith("/") or inner.endswith("/")
            return f"{node.markup}{inner}{node.markup}" if is_literal else inner
    return inner


def _blocks(parser: MarkdownIt, text: str) -> list[Node]:
    tokens = parser.parse(text)
    for token in tokens:
        _refuse_deep_markup(token.children or (), 0)
    return _unwrapped(Node(tokens).children)


def _refuse_deep_markup(tokens: Sequence[Token], depth: int) -> None:
    for token in tokens:
        if (depth := depth + token.nesting) > limits.NESTING:
            raise BrokenFileError(f"has emphasis that {TOO_DEEP}")
        _refuse_deep_markup(token.children or (), depth + 1)


def _unwrapped(blocks: list[Node]) -> list[Node]:
    """What quotes and HTML wrappers such as <details> hold counts like any other text."""
    plain: list[Node] = []
    for block in blocks:
        if block.type == "html_block":
            lines = CODE_OR_TAG.sub(r"\g<code>", COMMENT.sub("", block.content)).splitlines()
            inner = textwrap.dedent("\n".join(lines))
            plain += _blocks(_parser_without_html, inner)
        elif block.type == "blockquote":
            plain += _unwrapped(block.children)
        elif block.type != "hr":
            plain.append(block)
    return plain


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
