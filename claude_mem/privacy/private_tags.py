"""Finds the parts of a text that are marked <private>."""

import re
from collections.abc import Iterator

from claude_mem.privacy.spans import Span

CLOSED, UNCLOSED = "private", "unclosed private"
TAG = re.compile(
    r"<\s?(?P<closes>/?)\s?private"
    r"""(?P<attributes>\s(?:=\s?"[^"\n]{0,200}"|=\s?'[^'\n]{0,200}'|[^<>]){0,2000}+)?(?<!/)>""",
    re.IGNORECASE,
)


def find_private(text: str) -> Iterator[Span]:
    """Tags nest, and one that is never closed reaches to the end."""
    if "<" not in text:
        return
    depth = start = 0
    for tag in _tags_in(text):
        if not depth:
            start = tag.start()
        depth = max(0, depth + (-1 if tag["closes"] else 1))
        if not depth:
            yield Span(start, tag.end(), CLOSED)
    if depth:
        yield Span(start, len(text), UNCLOSED)


def _tags_in(text: str) -> Iterator[re.Match[str]]:
    tags = [tag for tag in TAG.finditer(text) if not _is_in_backticks(tag)]
    last_closing = max((tag.start() for tag in tags if tag["closes"]), default=-1)
    for tag in tags:
        # With nothing to close it, <private key> is a placeholder.
        words = (tag["attributes"] or "").strip()
        if not words or "=" in words or tag.start() <= last_closing:
            yield tag


def _is_in_backticks(tag: re.Match[str]) -> bool:
    """There the tag is being talked about, not used."""
    return tag.string.endswith("`", 0, tag.start()) and tag.string.startswith("`", tag.end())
