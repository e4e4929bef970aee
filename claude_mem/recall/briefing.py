"""What opens a session, or work on a file: all memories that hold there, as far as they fit."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TypeAlias

from msgspec.structs import replace

from claude_mem.core.block import Block, cost_of
from claude_mem.core.entry import Record
from claude_mem.core.results import Recall, Skip
from claude_mem.core.snapshot import Snapshot
from claude_mem.recall.copies import equal_copies, widest_copy
from claude_mem.recall.filters import applies_to
from claude_mem.recall.newer import Newer
from claude_mem.recall.rerank import Scored
from claude_mem.recall.routes import precedence, standing_group
from claude_mem.recall.shortlist import Shortlist, newest_first

NewerThan: TypeAlias = Callable[[Record], Sequence[Newer]]


def brief(snapshot: Snapshot, budget: int, skip: Skip | None, newer_than: NewerThan) -> Recall:
    records = (r for r in snapshot.live if standing_group(r) or r.entry.type == "task")
    return _fill(snapshot, records, budget, skip, newer_than, "task")[0]


def brief_on_file(
    snapshot: Snapshot,
    paths: Sequence[str],
    budget: int,
    skip: Skip | None,
    newer_than: NewerThan,
) -> tuple[Recall, list[Record]]:
    records = [
        r for r in snapshot.live_with_paths if any(applies_to(r.entry.paths, one) for one in paths)
    ]
    recall, shown = _fill(snapshot, records, budget, skip, newer_than, "path")
    return replace(recall, relevant=recall.standing, standing=[]), shown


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
) -> tuple[Recall, list[Record]]:
    queues: dict[tuple[bool, bool], list[Record]] = {}
    for record in {one.name: one for one in (widest_copy(r, snapshot) for r in records)}.values():
        copies = (record, *equal_copies(record, snapshot))
        if not (skip and any(skip(snapshot.item(copy)) for copy in copies)):
            kind = standing_group(record) is None, record.scope == "project"
            queues.setdefault(kind, []).append(record)
    block = Block(budget)

    def with_total(queue: list[Record]) -> Iterator[tuple[int, Record]]:
        total = 0
        for record in sorted(queue, key=precedence):
            total += cost_of(block.line(snapshot.item(record)))
            yield total, record

    # Rules and tasks, personal and shared, get equal room, so that no pile crowds out another.
    piles = heapq.merge(*(with_total(queues[kind]) for kind in sorted(queues)), key=itemgetter(0))
    shortlist = Shortlist(snapshot, budget, skip, newer_than, lambda r: unranked(r, "newer"))
    taken = shortlist.fill(unranked(r, standing_group(r) or route) for _, r in piles)
    taken = newest_first(sorted(taken, key=precedence), snapshot)
    said = {record.entry.content for record in taken}
    omitted = sum(record.entry.content not in said for queue in queues.values() for record in queue)
    hits, text = shortlist.hits(taken), shortlist.text(taken, omitted)
    return Recall(relevant=[], standing=hits, text=text, omitted=omitted), taken
