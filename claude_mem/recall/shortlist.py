"""Fills a budget with entries, so that none is told without the newer ones that are like it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from claude_mem.core.age import UNDATED, recency
from claude_mem.core.block import Block, cost_of, framed
from claude_mem.core.entry import Record
from claude_mem.core.results import Hit, Skip
from claude_mem.core.snapshot import Snapshot
from claude_mem.recall.copies import equal_copies, widest_copy
from claude_mem.recall.newer import Newer, alike
from claude_mem.recall.rerank import Scored
from claude_mem.write.compare import CLOSE_LIKENESS

Limit: TypeAlias = Callable[[Sequence[Record], Record], bool]
"""Whether, by their number, these leave a place for one more."""
Key: TypeAlias = tuple[str, tuple[str, ...]]

MOST_NEWER = 3
"""Told with one entry. More than that are a list of like things, and no dispute."""
MISSES_BEFORE_FULL = 50


class _Line(NamedTuple):
    """An entry as it would be told, with its cost in tokens."""

    record: Record
    hit: Hit
    text: str
    cost: int


class Shortlist:
    """The entries that one block is to tell. Each `fill` makes one section of it."""

    def __init__(
        self,
        snapshot: Snapshot,
        budget: int,
        skip: Skip | None,
        newer_than: Callable[[Record], Sequence[Newer]],
        score: Callable[[Record], Scored],
        prompt_terms: Iterable[str] = (),
    ) -> None:
        """`score` is for an entry that comes only because it is the newer one."""
        self._snapshot = snapshot
        self._block = Block(budget)
        self._room = self._block.room
        self._skip = skip
        self._newer_than = newer_than
        self._found: dict[tuple[int, str], Sequence[Newer]] = {}
        self._score = score
        self._prompt_terms = frozenset(prompt_terms)
        self._told: dict[Key, _Line] = {}
        self._lines: dict[int, _Line] = {}
        self._limit: Limit = _unlimited
        self._is_for_the_prompt = False
        self._taken: list[Record] = []
        self._chosen: dict[Key, Scored] = {}
        """What the section would hold if no entry brought another."""

    def fill(
        self,
        candidates: Iterable[Scored],
        limit: Limit | None = None,
        beside: Callable[[Record], Iterable[Scored]] = lambda record: (),
        *,
        is_for_the_prompt: bool = False,
    ) -> list[Record]:
        """Takes what fits, and gives it in the order for telling. `beside` follows an entry in."""
        self._is_for_the_prompt = is_for_the_prompt
        self._limit, self._taken, self._lines = limit or _unlimited, [], {}
        widest = (replace(c, record=widest_copy(c.record, self._snapshot)) for c in candidates)
        considered, self._chosen = self._fitting(widest, [], self._room)
        has_vacancy = False  # Only what a chosen entry leaves free can go to one of the others.
        for one in considered:
            is_chosen = self._chosen.get(_key(one.record)) is one
            if not (is_chosen or has_vacancy):
                continue
            self._take(one)
            has_vacancy |= is_chosen and not self.has(one.record)
            if any(record is one.record for record in self._taken):
                for other in beside(one.record):
                    self._take(other)
        return newest_first(self._taken, self._snapshot, among=self._among)

    def has(self, record: Record) -> bool:
        return _key(record) in self._told

    def hits(self, taken: Iterable[Record]) -> list[Hit]:
        return [self._told[_key(record)].hit for record in taken]

    def text(self, taken: Iterable[Record], omitted: int = 0) -> str:
        return framed([self._told[_key(record)].text for record in taken], omitted)

    def _fitting(
        self, candidates: Iterable[Scored], taken: Sequence[Record], room: int
    ) -> tuple[list[Scored], dict[Key, Scored]]:
        """The candidates that were looked at, and those that would fit if each came alone."""
        considered, chosen, records, misses = [], dict[Key, Scored](), list(taken), 0
        for one in candidates:
            considered.append(one)
            record, key = one.record, _key(one.record)
            is_new = key not in self._told and key not in chosen
            if not (is_new and self._limit(records, record) and (line := self._line(one))):
                continue
            if line.cost <= room:
                chosen[key] = one
                records.append(record)
                room -= line.cost
            elif (misses := misses + 1) > MISSES_BEFORE_FULL:
                break
        return considered, chosen

    def _take(self, one: Scored) -> None:
        """If not all fit, the newer ones take its place. The team's never take a person's."""
        if self.has(one.record) or not self._limit(self._taken, one.record):
            return
        if (own_line := self._line(one)) is None or own_line.cost > self._room:
            return
        newer = self._newer(one.record)
        if self._add(lines := self._lines_for(one, newer), one.record):
            return
        if one.record.scope != "project":
            own = [record for record in newer if record.scope != "project"]
            if self._add(lines := self._lines_for(one, own), one.record):
                return
        for line in lines[:-1]:
            if not self._add([line], one.record):
                break

    def _newer(self, record: Record) -> list[Record]:
        """With those that are newer than these in turn, as far as the limit could ever hold."""
        chain = [record]
        for older in chain:
            if len(chain) <= MOST_NEWER:
                chain += [r for r in self._bearing_on(older) if r not in chain]
        newer = chain[1 : MOST_NEWER + 1]
        while len(newer) > 1 and not self._limit(newer, record):
            newer.pop()
        return newer

    def _bearing_on(self, record: Record) -> Iterator[Record]:
        """One that has little in common with it can differ only about what they do share.

        That is beside the point of most prompts, but a standing rule holds for all of them.
        """
        for newer, likeness, shared in self._newer_of(record):
            other = widest_copy(newer, self._snapshot)
            is_told_anyway = _key(other) in self._chosen or self.has(other)
            may_matter = shared is not None and (
                not self._is_for_the_prompt or shared <= self._prompt_terms
            )
            if likeness >= CLOSE_LIKENESS or may_matter or is_told_anyway:
                yield other

    def _newer_of(self, record: Record) -> Sequence[Newer]:
        if (name := (record.key, record.id)) not in self._found:
            self._found[name] = self._newer_than(record)
        return self._found[name]

    def _among(self, record: Record, others: Iterable[Record], snapshot: Snapshot) -> list[Newer]:
        """As `alike`, and also those that are like it only in meaning."""
        found = alike(record, rest := list(others), snapshot)
        for one in self._newer_of(record) if len(found) < len(rest) else ():
            if one.record in rest and all(one.record != known.record for known in found):
                found.append(one)
        return found

    def _lines_for(self, one: Scored, newer: Sequence[Record]) -> list[_Line]:
        """Those that are yet to be told, the newest first."""
        now, lines = self._snapshot.now, dict[Key, _Line]()
        by_age = sorted(newer, key=lambda record: recency(record, now), reverse=True)
        untold = (record for record in by_age if not self.has(record))
        scored = (self._chosen.get(_key(record)) or self._score(record) for record in untold)
        for line in filter(None, map(self._line, (*scored, one))):
            later = self._among(line.record, newer, self._snapshot) if newer else []
            lines[_key(line.record)] = line
            if later and recency(line.record, now)[0] > UNDATED:
                hit = replace(line.hit, older_than=[other.record.id for other in later])
                lines[_key(line.record)] = self._written(line.record, hit)
        return list(lines.values())

    def _add(self, lines: Sequence[_Line], cause: Record) -> bool:
        """All of them or none."""
        records, room = [line.record for line in lines], self._room - sum(x.cost for x in lines)
        if room < 0 or not self._limit([*self._taken, *records[:-1]], records[-1]):
            return False
        is_for_the_team = any(record.scope == "project" for record in (cause, *records))
        if is_for_the_team and self._crowds(records, room):
            return False
        self._room = room
        self._taken += records
        self._told |= {_key(line.record): line for line in lines}
        return True

    def _crowds(self, records: Sequence[Record], room: int) -> bool:
        """Whether they would take the place of a personal entry, which no repo may bring about."""
        keys = set(map(_key, records))
        own = [s for k, s in self._chosen.items() if s.record.scope != "project" and k not in keys]
        if not own:
            return False
        before = self._fitting(own, self._taken, self._room)[1]
        return not before.keys() <= self._fitting(own, [*self._taken, *records], room)[1].keys()

    def _line(self, one: Scored) -> _Line | None:
        """None if its reader has it from elsewhere."""
        if (line := self._lines.get(id(one.record))) is None:
            hit = hit_of(one, self._snapshot)
            copies = map(self._snapshot.item, equal_copies(one.record, self._snapshot))
            if self._skip and any(map(self._skip, (hit, *copies))):
                return None
            line = self._lines[id(one.record)] = self._written(one.record, hit)
        return line

    def _written(self, record: Record, hit: Hit) -> _Line:
        return _Line(record, hit, text := self._block.line(hit), cost_of(text))


def hit_of(one: Scored, snapshot: Snapshot) -> Hit:
    return Hit(
        **snapshot.describe(one.record),
        score=round(one.score, 4),
        parts={name: round(part, 4) for name, part in one.parts.items()},
        routes=one.routes,
    )


def newest_first(
    records: Sequence[Record],
    snapshot: Snapshot,
    goes_ahead: Callable[[Newer, Record], bool] = lambda newer, older: True,
    among: Callable[[Record, Iterable[Record], Snapshot], list[Newer]] = alike,
) -> list[Record]:
    """In the same order, except that an entry goes ahead of each older one that it is like."""
    ages = {id(record): recency(record, snapshot.now) for record in records}
    if len(set(ages.values())) < 2:
        return list(records)
    ordered: dict[int, Record] = {}
    for record in records:
        ahead, waiting = {id(record): record}, [record]
        while waiting and id(record) not in ordered:
            older = waiting.pop()
            rest = (r for r in records if ages[id(r)] > ages[id(older)])
            rest = (r for r in rest if id(r) not in ahead and id(r) not in ordered)
            found = [one.record for one in among(older, rest, snapshot) if goes_ahead(one, older)]
            ahead |= {id(one): one for one in found}
            waiting += found
        ordered |= {key: ahead[key] for key in sorted(ahead, key=ages.__getitem__, reverse=True)}
    return list(ordered.values())


def _unlimited(told: Sequence[Record], record: Record) -> bool:
    return True


def _key(record: Record) -> Key:
    """A statement that is stored twice, as in two scopes, is said once."""
    return record.entry.content, record.entry.paths
