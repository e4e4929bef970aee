"""What the person is told: the team's news, and what the service did while nobody looked."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from claude_mem.core import durable, shell
from claude_mem.core.text import counted, one_line, shorten
from claude_mem.core.workspace import Workspace

if TYPE_CHECKING:
    from claude_mem.core.results import Outcome, Recall

MOST_AT_ONCE = 5
PLACES = {
    "project": "for the team, in the project's .claude-mem/ and so in git",
    "private": "in your private memory of this project",
    "global": "in your global memory, for all your projects",
}


def of_the_team(briefing: "Recall") -> list[str]:
    news = {"new": briefing.arrived, "changed": briefing.changed}
    lines = [
        f"  {word}: {shorten(one_line(item.content), 120)}"
        for word, items in news.items()
        for item in items[:MOST_AT_ONCE]
    ]
    counts = " and ".join(f"{len(items):,} {word}" for word, items in news.items() if items)
    return [f"the team's memory since you last worked here: {counts}", *lines] if lines else []


def leave_captured(
    workspace: Workspace, outcomes: Iterable["Outcome"], by: str = "remembered"
) -> None:
    """A line for each new entry: its words, where it went, and how to undo that. Or what went."""
    for outcome in outcomes:
        words = shorten(one_line(outcome.content), 160)
        if outcome.is_withdrawal:
            _leave(workspace, f"{outcome.reason}.")
        elif outcome.action == "pending":
            _leave(workspace, f'noted "{words}" in your inbox as {outcome.id}. See: cmem review')
        elif outcome.retired:
            undo = "; ".join(shell.command("restore", old) for old in outcome.retired)
            replaced = f"as {outcome.id}, which replaced an old memory"
            _leave(workspace, f'{by} "{words}" {PLACES[outcome.scope]} {replaced}. To undo: {undo}')
        elif outcome.action == "added":
            undo = shell.command("forget", str(outcome.id))
            _leave(workspace, f'{by} "{words}" {PLACES[outcome.scope]}. To undo: {undo}')
        if outcome.spared and outcome.action != "pending":
            _leave(workspace, str(outcome.reason))


def leave_tidied(workspace: Workspace, count: int) -> None:
    what = counted(count, "personal memory", "personal memories")
    _leave(workspace, f"archived {what} that had gone cold or expired. To undo: cmem tidy --undo")


def take(workspace: Workspace) -> list[str]:
    lines = []
    for file in sorted(workspace.notices_folder.glob("*.txt"))[:MOST_AT_ONCE]:
        with suppress(FileNotFoundError):  # Another window has told it.
            line = one_line(file.read_text("utf-8", "replace"))
            file.unlink()
            lines.append(line)
    return lines


def _leave(workspace: Workspace, line: str) -> None:
    durable.write_file(
        workspace.notices_folder / f"{time.time_ns()}.txt", line.encode(), private=True
    )
