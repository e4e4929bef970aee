"""Chooses one prompt's memories: the relevant ones first, then standing ones, within the budget."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from claude_mem.core.block import Block
from claude_mem.core.entry import Record
from claude_mem.core.results import Item, Skip
from claude_mem.core.settings import Config
from claude_mem.core.snapshot import Snapshot
from claude_mem.recall.advice import Contradicts
from claude_mem.recall.gate import needed_beside
from claude_mem.recall.rerank import Scored, settings_for
from claude_mem.recall.routes import standing_group


class Answer:
    def __init__(
        self, snapshot: Snapshot, config: Config, contradicts: Contradicts, skip: Skip | None
    ) -> None:
        self._skip = skip
        self._snapshot = snapshot
        self._config = config
        self._contradicts = contradicts
        self._seen: set[tuple[str, tuple[str, ...]]] = set()
        self._items: dict[int, Item] = {}
        self.block = Block(config.settings.budget)
        self.relevant: list[Scored] = []
        self.standing: list[Scored] = []

    def take_relevant(
        self, ranked: Sequence[Scored], bar: float, beside: Callable[[Record], Sequence[Scored]]
    ) -> None:
        """`beside` gives the memories that come along with one that passed."""
        settings = self._config.settings
        limit = min(settings.relevant_limit, settings.recall_limit)
        for one in self._passing(ranked, bar):
            if len(self.relevant) >= limit:
                return
            if self._offer(one):
                self.relevant.append(one)
                for other in (*self._opposed(one, ranked), *beside(one.record)):
                    if len(self.relevant) < limit and self._offer(other):
                        self.relevant.append(other)

    def take_standing(self, ranked: Sequence[Scored]) -> None:
        settings = self._config.settings
        quotas = {
            "pinned": settings.recall_limit,
            "constraint": settings.constraint_quota,
            "preference": settings.preference_quota,
        }
        personal_constraints = self._config.personal.constraint_quota
        for one in _in_turn([one for one in ranked if _wording(one) not in self._seen]):
            if len(self.relevant) + len(self.standing) >= settings.recall_limit:
                break
            group = standing_group(one.record)
            taken = sum(standing_group(other.record) == group for other in self.standing)
            is_own_rule = group == "constraint" and one.record.scope != "project"
            quota = personal_constraints if is_own_rule else quotas[str(group)]
            if taken < quota and self._offer(one):
                self.standing.append(one)
                for other in self._opposed(one, ranked):
                    has_room = len(self.relevant) + len(self.standing) < settings.recall_limit
                    if has_room and self._offer(other):
                        self.standing.append(other)

    def item_of(self, taken: Record) -> Item:
        return self._items[id(taken)]

    def _passing(self, ranked: Sequence[Scored], bar: float) -> Iterator[Scored]:
        gated = [(one, settings_for(one.record, self._config).gate) for one in ranked]
        best = max((o.relevance for o, gate in gated if o.relevance >= bar * gate), default=None)
        for one, gate in gated:
            needed = bar * gate
            if best is not None and "meaning" in one.parts:
                beside = min(best, needed_beside(best) * gate)
                # No entry of a repo's may raise the bar for a personal one.
                needed = beside if one.record.scope == "project" else min(needed, beside)
            if one.relevance >= needed or "path" in one.routes:
                yield one

    def _opposed(self, one: Scored, ranked: Sequence[Scored]) -> Iterator[Scored]:
        """Neither the team's entry nor a private one that contradicts it may hide the other."""
        opposite = {"project": "private", "private": "project"}.get(one.record.scope)
        for other in (other for other in ranked if other.record.scope == opposite):
            pair = {side.record.scope: side.record.entry.content for side in (one, other)}
            if self._contradicts(pair["project"], pair["private"]):
                yield other

    def _offer(self, one: Scored) -> bool:
        if _wording(one) in self._seen:
            return False
        item = self._items[id(one.record)] = self._snapshot.item(one.record)
        if (self._skip and self._skip(item)) or not self.block.offer(item):
            return False
        self._seen.add(_wording(one))
        return True


def _wording(one: Scored) -> tuple[str, tuple[str, ...]]:
    """A statement that is stored twice, as in two scopes, is said once."""
    return one.record.entry.content, one.record.entry.paths


def _in_turn(ranked: Sequence[Scored]) -> Iterator[Scored]:
    """The best personal memory goes first, so that no repo can crowd a person out."""
    yield from [one for one in ranked if one.record.scope != "project"][:1]
    pinned, constraints, preferences = (
        [one for one in ranked if standing_group(one.record) == group]
        for group in ("pinned", "constraint", "preference")
    )
    yield from pinned
    yield from (one for turn in zip_longest(constraints, preferences) for one in turn if one)
