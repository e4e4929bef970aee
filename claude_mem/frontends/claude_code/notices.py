"""Capture runs unseen, so the next hook tells the person what it retired."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from claude_mem.store import durable
from claude_mem.store.layout import Layout
from claude_mem.text import one_line

if TYPE_CHECKING:
    from claude_mem.results import Outcome

MOST_AT_ONCE = 5


def leave(layout: Layout, outcomes: Iterable["Outcome"]) -> None:
    for old in (old for outcome in outcomes for old in outcome.retired):
        durable.write_file(_folder(layout) / f"{time.time_ns()}.id", old.encode(), private=True)


def take(layout: Layout) -> str:
    lines = []
    for file in sorted(_folder(layout).glob("*.id"))[:MOST_AT_ONCE] if layout.project else ():
        with suppress(FileNotFoundError):  # Another window has told it.
            old = one_line(file.read_text("utf-8", "replace"))
            file.unlink()
            lines.append(f"cmem: what you said replaced an old memory. To undo: cmem restore {old}")
    return "\n".join(lines)


def _folder(layout: Layout) -> Path:
    return layout.notes_folder("private") / "untold"
