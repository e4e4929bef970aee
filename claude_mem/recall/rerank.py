"""A small score that can be read part by part. Relevance leads, and the rest breaks near ties."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec import Struct

from claude_mem.core.entry import Entry, Kind, Record
from claude_mem.core.lineage import Name
from claude_mem.core.results import Use
from claude_mem.core.settings import Config, Settings
from claude_mem.recall.routes import Candidate

TYPE_RANK: dict[Kind, float] = {
    "constraint": 1.0,
    "decision": 0.6,
    "preference": 0.6,
    "task": 0.4,
    "fact": 0.3,
}
NAMED = 5.0
"""For an entry that is asked for by its id. It is more than any likeness comes to."""
HALF_LIFE_DAYS = 90
UNDATED_FRESHNESS = 0.5
USES_FOR_HALF = 5
UNUSED = Use()


class Scored(Struct, frozen=True):
    """A candidate with its score."""

    record: Record
    routes: list[str]
    parts: dict[str, float]
    relevance: float
    score: float
    learned_cues: tuple[str, ...] = ()

    @property
    def entry(self) -> Entry:
        """As it was matched."""
        return self.record.entry.with_cues(self.learned_cues)


def settings_for(record: Record, config: Config) -> Settings:
    return config.settings if record.scope == "project" else config.personal


def rerank(
    candidates: Iterable[Candidate], config: Config, uses: Mapping[Name, Use], now: datetime
) -> list[Scored]:
    scored = [_score(one, settings_for(one.record, config), uses, now) for one in candidates]
    return sorted(scored, key=lambda one: (-one.score, one.record.id, one.record.location))


def _score(
    candidate: Candidate, settings: Settings, uses: Mapping[Name, Use], now: datetime
) -> Scored:
    match = candidate.match
    record, entry = match.record, match.record.entry
    parts = {}
    if match.similarity is None:
        parts["keywords"] = match.keywords
    else:
        parts["meaning"] = match.similarity
        parts["keywords"] = settings.weight_keywords * match.keywords
    parts["path"] = settings.weight_path if "path" in candidate.routes else 0.0
    if "id" in candidate.routes:
        parts["id"] = NAMED
    relevance = sum(parts.values())
    use = uses.get(record.name, UNUSED)
    freshness = UNDATED_FRESHNESS
    if entry.created_at is not None:
        freshness = 0.5 ** (max(0, (now - entry.created_at).days) / HALF_LIFE_DAYS)
    parts["type"] = settings.weight_type * TYPE_RANK[entry.type]
    parts["importance"] = settings.weight_importance * entry.weight
    parts["use"] = settings.weight_use * use.count / (use.count + USES_FOR_HALF)
    parts["age"] = settings.weight_age * freshness
    if use.feedback:
        parts["feedback"] = settings.weight_feedback * use.feedback / (abs(use.feedback) + 1)
    return Scored(
        record, candidate.routes, parts, relevance, sum(parts.values()), match.learned_cues
    )
