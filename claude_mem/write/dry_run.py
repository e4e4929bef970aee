"""What a dry run has pretended to do so far."""

import heapq
from collections.abc import Iterable

from claude_mem.core.entry import Entry, Record, Scope, Shelf
from claude_mem.core.terms import terms_of
from claude_mem.write.neighbours import PER_ROUTE


class DryRun:
    def __init__(self) -> None:
        self._added: dict[str, tuple[Record, frozenset[str]]] = {}
        self._additions = 0
        self._retired: set[tuple[str, str]] = set()
        """By file and id: global entries share a file, and ids can clash."""

    def add(self, entry: Entry, scope: Scope, shelf: Shelf) -> None:
        self._additions += 1
        record = Record(f"new-{self._additions}", scope, shelf, "", entry)
        self._added[record.id] = record, frozenset(terms_of(entry.content))

    def retire(self, records: Iterable[Record]) -> None:
        for record in records:
            if record.location:
                self._retired.add((record.location, record.id))
            else:
                self._added.pop(record.id, None)

    def has_retired(self, record: Record) -> bool:
        return (record.location, record.id) in self._retired

    def added_like(self, text: str) -> list[Record]:
        """As few as the index would offer, because comparing two statements is slow."""
        wanted = frozenset(terms_of(text))

        def overlap(added: tuple[Record, frozenset[str]]) -> float:
            shared = len(wanted & added[1])
            return shared / (len(wanted) + len(added[1]) - shared or 1)

        closest = heapq.nlargest(2 * PER_ROUTE, reversed(self._added.values()), key=overlap)
        return [record for record, _ in closest]
