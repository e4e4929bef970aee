"""Which of the ranked memories one prompt may get: relevant ones first, then standing ones."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from claude_mem.core.entry import Record
from claude_mem.core.settings import Config
from claude_mem.index.index import Matcher
from claude_mem.recall.gate import needed_beside, unaided
from claude_mem.recall.rerank import Scored, settings_for
from claude_mem.recall.routes import STANDING_GROUPS, standing_group


def passing(needs: Iterable[tuple[Scored, float]]) -> Iterator[Scored]:
    return (one for one, needed in needs if one.relevance >= needed or "path" in one.routes)


def with_needs(
    ranked: Sequence[Scored], matcher: Matcher, bar: float, config: Config
) -> Iterator[tuple[Scored, float]]:
    """Each with the relevance that it needs."""
    # No entry of a repo's may raise the bar for a personal one.
    personal = [one for one in ranked if one.record.scope != "project"]
    best, best_personal = (max(some, key=unaided, default=None) for some in (ranked, personal))
    for one in ranked:
        gate = settings_for(one.record, config).gate
        needed, leader = bar * gate, best if one.record.scope == "project" else best_personal
        if leader and one.relevance >= needed:
            needed = max(needed, needed_beside(leader, one, matcher) * min(gate, 1))
        yield one, needed


def in_turn(standing: Sequence[Scored]) -> Iterator[Scored]:
    """The best personal memory goes first, so that no repo can crowd a person out."""
    yield from [one for one in standing if one.record.scope != "project"][:1]
    pinned, constraints, preferences = (
        [one for one in standing if standing_group(one.record) == group]
        for group in STANDING_GROUPS
    )
    yield from pinned
    yield from (one for turn in zip_longest(constraints, preferences) for one in turn if one)


def is_within_quota(told: Sequence[Record], record: Record, config: Config) -> bool:
    group = standing_group(record)
    taken = list(map(standing_group, told)).count(group)
    if group == "constraint":
        return taken < settings_for(record, config).constraint_quota
    return group != "preference" or taken < config.settings.preference_quota
