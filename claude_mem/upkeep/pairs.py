"""Finds the live entries of one scope that repeat or contradict each other."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from claude_mem.core.entry import Record, Scope
from claude_mem.core.snapshot import Snapshot
from claude_mem.index.index import Index, Query
from claude_mem.write.compare import Relation, relate

NEIGHBOURS = 5


@dataclass(frozen=True)
class Pair:
    """Two entries that say the same, or of which one changes what the other says."""

    older: Record
    newer: Record
    is_duplicate: bool


def likely_pairs(index: Index, snapshot: Snapshot, scopes: Collection[Scope]) -> list[Pair]:
    """The index only brings them together. As for any add, their words decide."""
    records = sorted((record for record in snapshot.live if record.scope in scopes), key=age_of)
    order = {record.key: at for at, record in enumerate(records)}
    near = {
        (min(at, order[key]), max(at, order[key]))
        for at, keys in enumerate(_neighbours(index, snapshot, records))
        for key in keys
        if order.get(key, at) != at
    }
    pairs = []
    for older, newer in ((records[one], records[other]) for one, other in sorted(near)):
        is_one_place = older.scope == newer.scope and {*older.entry.paths} == {*newer.entry.paths}
        if is_one_place and older.name != newer.name:
            texts = older.entry.content, newer.entry.content
            # Both ways, since entries that were written by hand may have no dates.
            relations = {relate(*texts), relate(*reversed(texts))}
            if relations & {Relation.SAME, Relation.REPLACES}:
                pairs.append(Pair(older, newer, Relation.SAME in relations))
    return pairs


def age_of(record: Record) -> tuple[float, str]:
    created = record.entry.created_at
    return created.timestamp() if created else float("-inf"), record.id


def _neighbours(index: Index, snapshot: Snapshot, records: list[Record]) -> Iterator[list[int]]:
    vectors = index.vectors.vectors_of(records)
    for at, record in enumerate(records):
        query = Query.of(record.entry.content, None if vectors is None else vectors[at])
        matcher = index.match(snapshot, query)
        routes = matcher.by_keywords, matcher.by_meaning
        yield [key for route in routes for key in route(matcher.view.live, NEIGHBOURS + 1)]
