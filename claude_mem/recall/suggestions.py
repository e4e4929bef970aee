"""Suggests as an entry an episode that one conversation after another has needed."""

from functools import partial
from typing import Any

from claude_mem.core.entry import Entry
from claude_mem.core.results import Recall
from claude_mem.episodes.history import History
from claude_mem.recall.episodes import GIST_TOKENS
from claude_mem.recall.retelling import gist_of
from claude_mem.write.transaction import Transaction, write

TOLD_BEFORE_SUGGESTED = 3


def suggest_episodes(history: History, recall: Recall, quoted: set[str]) -> None:
    """`quoted` are those that this conversation has counted for, and it gains the new ones."""
    for episode in recall.episodes:
        if episode.told_as == "quotation" and episode.score and episode.id not in quoted:
            quoted.add(episode.id)
            if history.store.usage.count_episode(episode.id) == TOLD_BEFORE_SUGGESTED:
                content = gist_of(history.find(episode.id), GIST_TOKENS)
                source = {"episode": episode.id, "session": episode.session or ""}
                store = history.store
                write(
                    store, store.personal_scope, partial(_suggest, content=content, source=source)
                )


def _suggest(transaction: Transaction, content: str, source: dict[str, Any]) -> None:
    """With no confidence, it waits until a person decides."""
    if content and not transaction.snapshot.worded_like(content, but_for=()):
        transaction.add(Entry(content, "decision", source=source), shelf="inbox")
