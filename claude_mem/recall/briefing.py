"""What opens a session, or work on a file: all memories that hold there, as far as they fit."""

import heapq
from collections.abc import Iterable, Iterator
from operator import itemgetter

from claude_mem.core.block import Block
from claude_mem.core.entry import Record
from claude_mem.core.results import Hit, Recall, Skip
from claude_mem.core.snapshot import Snapshot
from claude_mem.recall.filters import applies_to
from claude_mem.recall.routes import precedence, standing_group

MISSES_BEFORE_FULL = 50


def brief(snapshot: Snapshot, budget: int, skip: Skip | None) -> Recall:
    records = (r for r in snapshot.live if standing_group(r) or r.entry.type == "task")
    hits, text, omitted = _fill(snapshot, records, budget, skip, "task")
    return Recall(relevant=[], standing=hits, text=text, omitted=omitted)


def brief_on_file(
    snapshot: Snapshot, path: str | None, budget: int, skip: Skip | None
) -> tuple[Recall, list[Record]]:
    records = [r for r in snapshot.live_with_paths if path and applies_to(r.entry.paths, path)]
    hits, text, omitted = _fill(snapshot, records, budget, skip, "path")
    shown = snapshot.named((hit.scope, hit.id.casefold()) for hit in hits)
    return Recall(relevant=hits, standing=[], text=text, omitted=omitted), shown


def _fill(
    snapshot: Snapshot, records: Iterable[Record], budget: int, skip: Skip | None, route: str
) -> tuple[list[Hit], str, int]:
    queues: dict[tuple[bool, bool], list[Record]] = {}
    for record in records:
        if not (skip and skip(snapshot.item(record))):
            kind = standing_group(record) is None, record.scope == "project"
            queues.setdefault(kind, []).append(record)
    trial, chosen, misses = Block(budget), [], 0

    def with_total(queue: list[Record]) -> Iterator[tuple[int, Record]]:
        total = 0
        for record in sorted(queue, key=precedence):
            total += trial.cost(snapshot.item(record))
            yield total, record

    # Rules and tasks, personal and shared, get equal room, so that no pile crowds out another.
    piles = (with_total(queues[kind]) for kind in sorted(queues))
    for _, record in heapq.merge(*piles, key=itemgetter(0)):
        if trial.offer(snapshot.item(record)):
            chosen.append(record)
        elif (misses := misses + 1) > MISSES_BEFORE_FULL:
            break
    block = Block(budget)
    hits = [
        Hit(
            **snapshot.describe(record),
            score=record.entry.weight,
            parts={"importance": record.entry.weight},
            routes=[standing_group(record) or route],
        )
        for record in sorted(chosen, key=precedence)
        if block.offer(snapshot.item(record))
    ]
    omitted = sum(map(len, queues.values())) - len(hits)
    return hits, block.text(omitted), omitted
