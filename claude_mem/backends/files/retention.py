"""Removes the turns, and the log's prompts, that have been kept for as long as they may be."""

from pathlib import Path

from claude_mem.backends.files.conversations import ConversationFiles
from claude_mem.backends.files.layout import Layout
from claude_mem.backends.files.usage import expire_prompts
from claude_mem.core import durable
from claude_mem.core.conversation import kept_since, without_older
from claude_mem.core.settings import load_config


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
        expire_prompts(folder, kept_since(days))
        if is_changed and (catalog := layout.cache_folder / f"{folder.name}.episodes").exists():
            durable.remove_file(catalog)
