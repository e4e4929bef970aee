"""What opens a session, or work on a file: all memories that hold there, as far as they fit."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TypeAlias

from claude_mem.core.block import Block, render
from claude_mem.core.entry import Record
from claude_mem.core.results import Hit, Recall, Skip
from claude_mem.core.snapshot import Snapshot
from claude_mem.recall.filters import applies_to
from claude_mem.recall.newer import Newer
from claude_mem.recall.rerank import Scored
from claude_mem.recall.routes import precedence, standing_group
from claude_mem.recall.shortlist import Shortlist, newest_first

NewerThan: TypeAlias = Callable[[Record], Sequence[Newer]]


def brief(snapshot: Snapshot, budget: int, skip: Skip | None, newer_than: NewerThan) -> Recall:
    records = (r for r in snapshot.live if standing_group(r) or r.entry.type == "task")
    _, hits, omitted = _fill(snapshot, records, budget, skip, newer_than, "task")
    return Recall(relevant=[], standing=hits, text=render(hits, budget, omitted), omitted=omitted)


def brief_on_file(
    snapshot: Snapshot, path: str | None, budget: int, skip: Skip | None, newer_than: NewerThan
) -> tuple[Recall, list[Record]]:
    records = [r for r in snapshot.live_with_paths if path and applies_to(r.entry.paths, path)]
    shown, hits, omitted = _fill(snapshot, records, budget, skip, newer_than, "path")
    text = render(hits, budget, omitted)
    return Recall(relevant=hits, standing=[], text=text, omitted=omitted), shown


def unranked(record: Record, route: str) -> Scored:
    """With no prompt to match, its importance is its whole score."""
    return Scored(record, [route], {"importance": record.entry.weight}, 0.0, record.entry.weight)


def _fill(
    snapshot: Snapshot,
    records: Iterable[Record],
    budget: int,
    skip: Skip | None,
    newer_than: NewerThan,
    route: str,
) -> tuple[list[Record], list[Hit], int]:
    queues: dict[tuple[bool, bool], list[Record]] = {}
    for record in records:
        if not (skip and skip(snapshot.item(record))):
            kind = standing_group(record) is None, record.scope == "project"
            queues.setdefault(kind, []).append(record)
    block = Block(budget)

    def with_total(queue: list[Record]) -> Iterator[tuple[int, Record]]:
        total = 0
        for record in sorted(queue, key=precedence):
            total += block.cost(snapshot.item(record))
            yield total, record

    # Rules and tasks, personal and shared, get equal room, so that no pile crowds out another.
    piles = heapq.merge(*(with_total(queues[kind]) for kind in sorted(queues)), key=itemgetter(0))
    shortlist = Shortlist(snapshot, budget, skip, newer_than, lambda r: unranked(r, "newer"))
    taken = shortlist.fill(unranked(r, standing_group(r) or route) for _, r in piles)
    taken = newest_first(sorted(taken, key=precedence), snapshot)
    said = {record.entry.content for record in taken}
    omitted = sum(record.entry.content not in said for queue in queues.values() for record in queue)
    return taken, shortlist.hits(taken), omitted
