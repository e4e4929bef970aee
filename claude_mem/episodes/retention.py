"""Removes the turns, and the log's prompts, that have been kept for as long as they may be."""

import time
from collections.abc import Callable
from pathlib import Path

from claude_mem.backends.files.layout import Layout
from claude_mem.backends.files.usage import purge_log
from claude_mem.core import durable
from claude_mem.core.results import Logged
from claude_mem.core.settings import load_config
from claude_mem.episodes.conversations import ConversationFiles, Turn

DAY = 24 * 3_600


def kept_since(days: float) -> float:
    return time.time() - days * DAY


def without_older(since: float) -> Callable[[list[Turn]], list[Turn]]:
    return lambda turns: [turn.blanked() if turn.age_mark <= since else turn for turn in turns]


def purge_prompts(notes_folder: Path, since: float) -> None:
    def is_old(logged: Logged) -> bool:
        return logged.kind == "prompt" and bool(logged.subject) and logged.at.timestamp() <= since

    purge_log(notes_folder, is_old)


def sweep(home: Path, *, is_ordered: bool = False) -> None:
    """In every project of every user, since one that is no longer used is never read.

    Unless it `is_ordered`, a conversation that was captured under a longer setting has that long.
    """
    for own in (home, *home.glob("users/*")):
        layout = Layout(home, own, None)
        config = load_config(layout.home_config_files, None, {})
        _sweep(layout, config.settings.episode_days, is_ordered=is_ordered)


def _sweep(layout: Layout, days: float, *, is_ordered: bool) -> None:
    for folder in layout.notes_folders_everywhere():
        files, is_changed = ConversationFiles(folder), False
        for name, (changed_ns, _, _) in files.stamps().items():
            header = files.header(name)
            # A file with no turn that can be read may still have words in broken lines.
            oldest = next((t.age_mark for t in files.turns(name) if t.text), changed_ns / 1e9)
            since = kept_since(days if is_ordered or not header else max(days, header.days))
            if oldest <= since:
                with files.locked():
                    is_changed |= files.revise(name, without_older(since))
        purge_prompts(folder, kept_since(days))
        if is_changed and (catalog := layout.index_folder / f"{folder.name}.episodes").exists():
            durable.remove_file(catalog)
