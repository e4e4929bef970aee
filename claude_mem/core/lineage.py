"""Who replaced whom. Every walk is linear, whatever cycles or chains the files hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

from claude_mem.core.entry import Record, Scope

Name: TypeAlias = tuple[Scope, str]


class Lineage:
    """The graph of `supersedes` at one moment."""

    def __init__(
        self, records: Iterable[Record], now: datetime, is_protected: Callable[[Name], bool]
    ) -> None:
        self._parents: dict[Name, set[Name]] = defaultdict(set)
        self._children: dict[Name, set[Name]] = defaultdict(set)
        self._current: set[Name] = set()
        for record in records:
            if not record.entry.supersedes or record.is_pending(now):
                continue
            if record.shelf != "archive":
                self._current.add(record.name)
            for old in record.entry.supersedes:
                parent = record.scope, old.casefold()
                # What goes live by itself was asked for by nobody, so it spares what is protected.
                if parent != record.name and not (record.shelf == "inbox" and is_protected(parent)):
                    self._parents[record.name].add(parent)
                    self._children[parent].add(record.name)

    def ancestors(self, name: Name) -> set[Name]:
        return _reachable([name], self._parents) - {name}

    def descendants(self, name: Name) -> set[Name]:
        return _reachable([name], self._children) - {name}

    def successors(self, name: Name) -> set[Name]:
        return self._children.get(name, set())

    @cached_property
    def superseded(self) -> set[Name]:
        """The ancestors of what is current. Entries that only replace each other stay live."""
        reached = _reachable(self._current, self._parents)
        under_a_head = _reachable(self._current - reached, self._parents)
        return reached - (self.in_cycles - under_a_head)

    @cached_property
    def in_cycles(self) -> set[Name]:
        return set(self._parents) - _sortable(self._parents) - _sortable(self._children)

    def disputes(self, live: Iterable[Name]) -> list[set[Name]]:
        """The groups of live entries that share an ancestor."""
        claimed_by: dict[Name, Name] = {}
        groups: dict[Name, set[Name]] = {}
        for head in set(live) - self.in_cycles:
            groups[head] = {head}
            waiting = list(self._parents.get(head, ()))
            while waiting:
                ancestor = waiting.pop()
                if ancestor not in claimed_by:
                    claimed_by[ancestor] = head
                    waiting.extend(self._parents.get(ancestor, ()))
                elif (rivals := groups[claimed_by[ancestor]]) is not groups[head]:
                    mine = groups[head]
                    rivals |= mine
                    groups.update(dict.fromkeys(mine, rivals))
        return list({id(group): group for group in groups.values() if len(group) > 1}.values())


def _reachable(starts: Iterable[Name], edges: Mapping[Name, set[Name]]) -> set[Name]:
    found: set[Name] = set()
    waiting = list(starts)
    while waiting:
        new = edges.get(waiting.pop(), set()) - found
        found |= new
        waiting.extend(new)
    return found


def _sortable(edges: Mapping[Name, set[Name]]) -> set[Name]:
    """The names from which no cycle can be reached."""
    sorter = TopologicalSorter(edges)
    with suppress(CycleError):
        sorter.prepare()
    done: set[Name] = set()
    while ready := sorter.get_ready():
        done.update(ready)
        sorter.done(*ready)
    return done
