"""Removes the turns that have been kept for as long as they may be."""

import time
from collections.abc import Callable
from pathlib import Path

from claude_mem.episodes.conversations import ConversationFiles, Turn
from claude_mem.store import durable

DAY = 24 * 3_600


def kept_since(days: float) -> float:
    return time.time() - days * DAY


def without_older(since: float) -> Callable[[list[Turn]], list[Turn]]:
    return lambda turns: [turn.blanked() if turn.age_mark <= since else turn for turn in turns]


def sweep(home: Path, days: float, *, is_ordered: bool = False) -> None:
    """In every project of one person, since one that is no longer used is never read.

    Unless it `is_ordered`, a conversation that was captured under a longer setting has that long.
    """
    for folder in (home / "global", *home.glob("projects/*")):
        files, is_changed = ConversationFiles(folder), False
        for name in files.stamps():
            header, oldest = (
                files.header(name),
                next((t for t in files.turns(name) if t.text), None),
            )
            since = kept_since(days if is_ordered or not header else max(days, header.days))
            if oldest and oldest.age_mark <= since:
                with files.locked():
                    files.revise(name, without_older(since))
                is_changed = True
        if is_changed and (catalog := home / "index" / f"{folder.name}.episodes").exists():
            durable.remove_file(catalog)
