"""Suggests as an entry an episode that one conversation after another has needed."""

from functools import partial

from claude_mem.core.entry import Entry
from claude_mem.core.results import Recall
from claude_mem.episodes.history import History
from claude_mem.recall.episodes import GIST_TOKENS
from claude_mem.recall.quoter import gist_of
from claude_mem.write.apply import carry_out
from claude_mem.write.compare import Relation
from claude_mem.write.plan import Neighbour, plan_for
from claude_mem.write.request import WriteRequest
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
                entry, scope = (
                    Entry(content, "decision", source=source),
                    history.store.personal_scope,
                )
                if content:
                    write(history.store, scope, partial(_suggest, entry))


def _suggest(entry: Entry, transaction: Transaction) -> None:
    """With no confidence, it waits until a person decides. Once archived, it stays away."""
    snapshot, request = transaction.snapshot, WriteRequest(entry, transaction.scope, "suggestion")
    same = [Neighbour(r, Relation.SAME) for r in snapshot.worded_like(entry.content, but_for=())]
    carry_out(plan_for(request, same, snapshot, transaction.now), transaction)
