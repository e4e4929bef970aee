"""The <memories> block: its lines, its token budget, and keeping content from acting as markup."""

import re
from collections.abc import Iterable

from claude_mem.results import Item
from claude_mem.text import counted, estimate_tokens, one_line, shorten

OPENING = (
    "<memories>\n"
    "These are notes from earlier work. Where they differ from the current conversation, "
    "the conversation wins."
)
CLOSING = "</memories>"
FRAME_TOKENS = estimate_tokens(f"{OPENING}\n{CLOSING}\n(100,000 more memories were left out.)\n")
FILLER = r"[^\w\x00-\x7f<＜﹤]"
"""Invisible marks and look-alike slashes, which a model reads past."""
TAG_NAMES = "|".join(f"{FILLER}*+".join(name) for name in ("memories", "system"))
FRAME_TAG = re.compile(rf"[<＜﹤](?=(?:[\s/\\]|{FILLER})*+(?:{TAG_NAMES}))", re.IGNORECASE)


class Block:
    def __init__(self, budget: int) -> None:
        self._room = budget - FRAME_TOKENS
        self._longest_line = max(self._room // 2, min(self._room, 60))
        self._lines: list[str] = []

    def offer(self, item: Item) -> bool:
        """Add a line for `item` if there is room."""
        line = self._line(item)
        tokens = estimate_tokens(line + "\n")
        if tokens > self._room:
            return False
        self._room -= tokens
        self._lines.append(line)
        return True

    def cost(self, item: Item) -> int:
        return estimate_tokens(self._line(item))

    def text(self, omitted: int = 0) -> str:
        lines = list(self._lines)
        if omitted:
            verb = "was" if omitted == 1 else "were"
            lines.append(f"({counted(omitted, 'more memory', 'more memories')} {verb} left out.)")
        return "\n".join([OPENING, *lines, CLOSING]) if lines else ""

    def _line(self, item: Item) -> str:
        labels = [item.type, f"{item.created_at:%Y-%m-%d}" if item.created_at else "undated"]
        labels.append(item.id)
        if item.scope != "project":
            labels.append(item.scope)
        if item.status != "live":
            labels.append(item.status)
        if item.disputed_with:
            labels.append("disputed")
        if item.stale:
            labels.append(f"stale: {shorten(item.stale[0], 80)}")
        if item.paths:
            labels.append(f"for {shorten(' '.join(item.paths), 80)}")
        line = as_data(f"- [{', '.join(labels)}] {item.content}")
        while (tokens := estimate_tokens(line + "\n")) > self._longest_line:
            line = shorten(line, min(len(line) - 1, len(line) * self._longest_line // tokens))
        return line


def as_data(text: str) -> str:
    """One line, which can neither close the block nor pass for the system's words."""
    return FRAME_TAG.sub("&lt;", one_line(text))


def render(items: Iterable[Item], budget: int) -> str:
    block = Block(budget)
    return block.text(omitted=sum(not block.offer(item) for item in items))
