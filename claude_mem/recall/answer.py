"""Which of the ranked memories one prompt may get: relevant ones first, then standing ones."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from claude_mem.core.entry import Record
from claude_mem.core.settings import Config
from claude_mem.recall.gate import needed_beside
from claude_mem.recall.rerank import Scored, settings_for
from claude_mem.recall.routes import standing_group


def passing(ranked: Sequence[Scored], bar: float, config: Config) -> Iterator[Scored]:
    for one, needed in with_needs(ranked, bar, config):
        if one.relevance >= needed or "path" in one.routes:
            yield one


def with_needs(
    ranked: Sequence[Scored], bar: float, config: Config
) -> Iterator[tuple[Scored, float]]:
    """Each with the relevance that it needs."""
    gated = [(one, settings_for(one.record, config).gate) for one in ranked]
    best = max((o.relevance for o, gate in gated if o.relevance >= bar * gate), default=None)
    for one, gate in gated:
        needed = bar * gate
        if best is not None and "meaning" in one.parts:
            beside = min(best, needed_beside(best) * gate)
            # No entry of a repo's may raise the bar for a personal one.
            needed = beside if one.record.scope == "project" else min(needed, beside)
        yield one, needed


def in_turn(standing: Sequence[Scored]) -> Iterator[Scored]:
    """The best personal memory goes first, so that no repo can crowd a person out."""
    yield from [one for one in standing if one.record.scope != "project"][:1]
    pinned, constraints, preferences = (
        [one for one in standing if standing_group(one.record) == group]
        for group in ("pinned", "constraint", "preference")
    )
    yield from pinned
    yield from (one for turn in zip_longest(constraints, preferences) for one in turn if one)


def is_within_quota(told: Sequence[Record], record: Record, config: Config) -> bool:
    group = standing_group(record)
    taken = list(map(standing_group, told)).count(group)
    if group == "constraint":
        return taken < settings_for(record, config).constraint_quota
    return group != "preference" or taken < config.settings.preference_quota
