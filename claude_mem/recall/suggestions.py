"""Makes an entry of an episode, and suggests one that several conversations have needed."""

from functools import partial

from claude_mem.core.age import timestamp_of
from claude_mem.core.entry import Entry
from claude_mem.core.fields import read_entry
from claude_mem.core.results import Recall
from claude_mem.episodes.history import History
from claude_mem.episodes.record import EpisodeRecord
from claude_mem.recall.episodes import GIST_TOKENS
from claude_mem.recall.quoter import gist_of
from claude_mem.write.apply import carry_out
from claude_mem.write.compare import Relation
from claude_mem.write.plan import Neighbour, plan_for
from claude_mem.write.request import WriteRequest
from claude_mem.write.transaction import Transaction, write

TOLD_BEFORE_SUGGESTED = 3


def entry_from(record: EpisodeRecord, content: str | None) -> Entry:
    """Without new words for it, it says how the episode ended, and is as old as that."""
    source = {"episode": record.document.id}
    if content is None:
        content, source["at"] = gist_of(record, GIST_TOKENS), timestamp_of(record.episode("").at)
    return read_entry({"content": content, "type": "decision", "source": source})


def suggest_episodes(history: History, recall: Recall, quoted: set[str]) -> None:
    """`quoted` are those that this conversation has counted for, and it gains the new ones."""
    for episode in recall.episodes:
        if episode.told_as == "quotation" and episode.score and episode.id not in quoted:
            quoted.add(episode.id)
            is_due = history.store.usage.count_episode(episode.id) == TOLD_BEFORE_SUGGESTED
            if is_due and gist_of(record := history.find(episode.id), GIST_TOKENS):
                entry = entry_from(record, None)
                entry = entry.replace(source=entry.source | {"session": episode.session or ""})
                write(history.store, history.store.personal_scope, partial(_suggest, entry))


def _suggest(entry: Entry, transaction: Transaction) -> None:
    """With no confidence, it waits until a person decides. Once archived, it stays away."""
    snapshot, request = transaction.snapshot, WriteRequest(entry, transaction.scope, "suggestion")
    same = [Neighbour(r, Relation.SAME) for r in snapshot.worded_like(entry.content, but_for=())]
    carry_out(plan_for(request, same, snapshot, transaction.now), transaction)
