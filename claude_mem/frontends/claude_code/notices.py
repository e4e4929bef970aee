"""What the person is told: the team's news, and what the service did while nobody looked."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from claude_mem.frontends.inert import undo_command
from claude_mem.store import durable
from claude_mem.store.layout import Layout
from claude_mem.text import counted, one_line, shorten

if TYPE_CHECKING:
    from claude_mem.results import Outcome, Recall

MOST_AT_ONCE = 5


def of_the_team(briefing: "Recall") -> list[str]:
    news = {"new": briefing.arrived, "changed": briefing.changed}
    lines = [
        f"  {word}: {shorten(one_line(item.content), 120)}"
        for word, items in news.items()
        for item in items[:MOST_AT_ONCE]
    ]
    counts = " and ".join(f"{len(items):,} {word}" for word, items in news.items() if items)
    return [f"the team's memory since you last worked here: {counts}", *lines] if lines else []


def leave_retired(layout: Layout, outcomes: Iterable["Outcome"]) -> None:
    for old in (old for outcome in outcomes for old in outcome.retired):
        _leave(layout, f"what you said replaced an old memory. To undo: {undo_command(old)}")


def leave_tidied(layout: Layout, count: int) -> None:
    what = counted(count, "personal memory", "personal memories")
    _leave(layout, f"archived {what} that had gone cold or expired. To undo: cmem tidy --undo")


def take(layout: Layout) -> list[str]:
    lines = []
    for file in sorted(_folder(layout).glob("*.txt"))[:MOST_AT_ONCE]:
        with suppress(FileNotFoundError):  # Another window has told it.
            line = one_line(file.read_text("utf-8", "replace"))
            file.unlink()
            lines.append(line)
    return lines


def _leave(layout: Layout, line: str) -> None:
    durable.write_file(_folder(layout) / f"{time.time_ns()}.txt", line.encode(), private=True)


def _folder(layout: Layout) -> Path:
    return layout.notes_folder("private" if layout.project else "global") / "untold"
