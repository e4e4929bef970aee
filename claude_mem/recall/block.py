"""The <memories> block: its lines, its token budget, and keeping content from acting as markup."""

import re

from claude_mem.entry import Record
from claude_mem.store.roster import Roster
from claude_mem.text import counted, estimate_tokens, one_line, shorten

OPENING = (
    "<memories>\n"
    "These are notes from earlier work. Where they differ from the current conversation, "
    "the conversation wins."
)
CLOSING = "</memories>"
FRAME_TOKENS = estimate_tokens(f"{OPENING}\n{CLOSING}\n(100,000 more memories were left out.)\n")
FRAME_TAG = re.compile(r"[<＜](?=[\s/\u200c\u200d]*(?:memories|system))", re.IGNORECASE)


class Block:
    def __init__(self, roster: Roster, budget: int) -> None:
        self._roster = roster
        self._room = budget - FRAME_TOKENS
        self._longest_line = max(self._room // 2, min(self._room, 60))
        self._lines: list[str] = []

    def offer(self, record: Record) -> bool:
        """Add a line for `record` if there is room."""
        line = self._line(record)
        tokens = estimate_tokens(line + "\n")
        if tokens > self._room:
            return False
        self._room -= tokens
        self._lines.append(line)
        return True

    def text(self, omitted: int = 0) -> str:
        lines = list(self._lines)
        if omitted:
            verb = "was" if omitted == 1 else "were"
            lines.append(f"({counted(omitted, 'more memory', 'more memories')} {verb} left out.)")
        return "\n".join([OPENING, *lines, CLOSING]) if lines else ""

    def _line(self, record: Record) -> str:
        entry, status = record.entry, self._roster.status(record)
        labels = [entry.type, f"{entry.created_at:%Y-%m-%d}" if entry.created_at else "undated"]
        labels.append(record.id)
        if record.scope != "project":
            labels.append(record.scope)
        if status != "live":
            labels.append(status)
        if entry.supersedes and record.name in self._roster.rivals:
            labels.append("disputed")
        if entry.paths:
            labels.append(f"for {shorten(' '.join(entry.paths), 80)}")
        line = FRAME_TAG.sub("&lt;", one_line(f"- [{', '.join(labels)}] {entry.content}"))
        while (tokens := estimate_tokens(line + "\n")) > self._longest_line:
            line = shorten(line, min(len(line) - 1, len(line) * self._longest_line // tokens))
        return line
