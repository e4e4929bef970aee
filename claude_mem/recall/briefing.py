"""What opens a session: the standing memories and open tasks that fit."""

from itertools import zip_longest

from claude_mem.entry import Record
from claude_mem.recall.block import Block
from claude_mem.recall.routes import precedence, standing_group
from claude_mem.results import Hit, Recall
from claude_mem.store.roster import Roster

MISSES_BEFORE_FULL = 50


def brief(roster: Roster, budget: int) -> Recall:
    queues: dict[tuple[bool, bool], list[Record]] = {}
    for record in roster.live:
        if (group := standing_group(record)) or record.entry.type == "task":
            queues.setdefault((group is None, record.scope == "project"), []).append(record)
    # Rules and tasks, personal and shared, take turns, so that no pile crowds out another.
    turns = zip_longest(*(sorted(queues[kind], key=precedence) for kind in sorted(queues)))
    trial, chosen, misses = Block(budget), [], 0
    for record in (record for turn in turns for record in turn if record is not None):
        if trial.offer(roster.item(record)):
            chosen.append(record)
        elif (misses := misses + 1) > MISSES_BEFORE_FULL:
            break
    block = Block(budget)
    hits = [
        Hit(
            **roster.describe(record),
            score=record.entry.weight,
            parts={"importance": record.entry.weight},
            routes=[standing_group(record) or "task"],
        )
        for record in sorted(chosen, key=precedence)
        if block.offer(roster.item(record))
    ]
    omitted = sum(map(len, queues.values())) - len(hits)
    return Recall(relevant=[], standing=hits, text=block.text(omitted), omitted=omitted)
