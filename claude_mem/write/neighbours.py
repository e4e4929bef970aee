"""Finds the entries that a new statement may repeat or contradict, and how it stands to each."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import TypeAlias

from claude_mem.core.entry import Entry, Record
from claude_mem.core.errors import InputError
from claude_mem.core.fields import read_time
from claude_mem.core.settings import DEFAULT_MODEL
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.wait import Wait
from claude_mem.index.index import Index, Match
from claude_mem.write.statements.compare import Relation, relate
from claude_mem.write.statements.rewording import Cosine

Judge: TypeAlias = Callable[[str, Sequence[str]], Sequence[Relation]]
"""How a new statement stands to each of some old ones."""

PER_ROUTE = 8
MOST_JUDGED = 5
CLOSE_IN_MEANING = 0.9
"""On the scale of Calibration. Worth a person's look, and no ground for anything more."""


@dataclass(frozen=True)
class Neighbour:
    record: Record
    relation: Relation


class Comparison:
    """The models have their say before the lock is taken. Under it, only words are compared."""

    def __init__(self, index: Index, entry: Entry, wait: Wait = Wait.ALWAYS) -> None:
        self._wait = wait
        self._index = index
        self._entry = entry
        self._verdicts: dict[str, Relation] = {}
        self.found: list[Record] = []

    def consult(self, snapshot: Snapshot, model: str, judge: Judge | None) -> None:
        by_meaning = self._index.vectors.encoders.is_at_hand
        cosine = self._cosine(snapshot) if by_meaning and model == DEFAULT_MODEL else None
        for match in self._matches(snapshot, self._wait):
            old = match.record.entry.content
            relation = relate(old, self._entry.content, cosine)
            if relation is Relation.APART and (match.similarity or 0) >= CLOSE_IN_MEANING:
                relation = Relation.UNCLEAR
            self._verdicts[old] = relation
            self.found.append(match.record)
        unclear = [old for old, one in self._verdicts.items() if one is Relation.UNCLEAR]
        if judge and unclear and Relation.SAME not in self._verdicts.values():
            unclear = unclear[:MOST_JUDGED]
            self._verdicts.update(zip(unclear, judge(self._entry.content, unclear), strict=True))

    def take_as_outdated(self, records: Iterable[Record]) -> None:
        for record in records:
            if self._verdicts.get(record.entry.content) is not Relation.SAME:
                self._verdicts[record.entry.content] = Relation.UPDATE
            self.found.append(record)

    def neighbours(self, snapshot: Snapshot, also: Iterable[Record] = ()) -> list[Neighbour]:
        """As the store is now, the closest first."""
        names = dict.fromkeys(record.name for record in self.found)
        names |= dict.fromkeys(match.record.name for match in self._matches(snapshot, None))
        records = [record for name in names for record in snapshot.named([name])]
        records += snapshot.worded_like(self._entry.content, but_for=records)
        counted = (r for r in records if r.is_rejected or snapshot.status(r) in ("live", "pending"))
        found = (Neighbour(record, self._relation(record)) for record in (*counted, *also))
        related = [one for one in found if one.relation is not Relation.APART]
        return sorted(related, key=lambda one: one.relation is Relation.UNCLEAR)

    def _matches(self, snapshot: Snapshot, wait: Wait | None) -> list[Match]:
        return self._index.neighbours(snapshot, self._entry.content, PER_ROUTE, wait)

    def _relation(self, record: Record) -> Relation:
        old, new = record.entry, self._entry
        relation = self._verdicts.get(old.content) or relate(old.content, new.content)
        if relation is Relation.APART or (
            old.paths and new.paths and not {*old.paths} & {*new.paths}
        ):
            return Relation.APART
        if set(old.paths) != set(new.paths):
            return Relation.UNCLEAR
        if relation is Relation.SAME:
            return relation
        is_other_kind = (old.type == "task") != (new.type == "task") and relation is Relation.UPDATE
        return Relation.UNCLEAR if is_other_kind or is_old_news(new, old) else relation

    def _cosine(self, snapshot: Snapshot) -> Cosine:
        vector_of = cache(
            lambda text: self._index.vectors.embed(snapshot, text, "document", self._wait)
        )

        def cosine(first: str, second: str) -> float:
            one, other = vector_of(first), vector_of(second)
            return 0.0 if one is None or other is None else float((one * other).sum())

        return cosine


def is_old_news(new: Entry, old: Entry) -> bool:
    """Capturing last month's transcript must not undo what was settled last week."""
    said, settled = _said_at(new), _said_at(old) or old.created_at
    return said is not None and settled is not None and said < settled


def _said_at(entry: Entry) -> datetime | None:
    with suppress(InputError):
        return read_time(entry.source["at"]) if "at" in entry.source else None
    return None
