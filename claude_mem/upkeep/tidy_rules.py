"""Says which entries belong in the archive, and which ones repeat each other."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from claude_mem.core.age import day_of
from claude_mem.core.entry import Record, Scope
from claude_mem.core.lineage import Name
from claude_mem.core.provenance import tool_file_of
from claude_mem.core.results import Use
from claude_mem.core.snapshot import Snapshot
from claude_mem.recall.routes import standing_group
from claude_mem.upkeep.pairs import Pair

COLD_AFTER = timedelta(days=90)
FEW_USES = 3
LOW_IMPORTANCE = 0.5


@dataclass(frozen=True)
class Step:
    """One thing that tidying proposes."""

    action: Literal["archive", "merge", "flag"]
    records: Sequence[Record]
    reason: str
    content: str | None = None
    """What a merge puts in their place."""


def to_archive(
    snapshot: Snapshot, uses: Mapping[Name, Use], scope: Scope, capacity: int
) -> Iterator[Step]:
    """Use is one person's, so it says nothing about an entry of the team's."""
    records = [r for r in snapshot.distinct if r.scope == scope and r.shelf != "archive"]
    records = [r for r in records if not tool_file_of(r)]  # Claude keeps its files in order.
    statuses = {record.key: snapshot.status(record) for record in records}
    for record in records:
        end = record.entry.expires_at
        if end and statuses[record.key] == "expired" and not record.entry.pinned:
            yield Step("archive", [record], f"it expired on {day_of(end)}")
    if scope == "project":
        return
    spare, held = [], sum(status == "live" for status in statuses.values())
    for record in records:
        use, status = uses.get(record.name, Use()), statuses[record.key]
        if status in ("live", "pending") and not _is_kept(record):
            if days := _days_cold(record, use, snapshot.now):
                held -= status == "live"
                yield Step("archive", [record], f"it has not been used for {days} days")
            elif status == "live":
                seen = _last_seen(record, use)
                worth = (
                    use.feedback,
                    record.entry.weight,
                    use.count,
                    seen.timestamp() if seen else 0,
                )
                spare.append((worth, record.id, record))
    spare.sort(key=lambda ranked: ranked[:2])
    for *_, record in spare[: max(0, held - capacity)]:
        yield Step("archive", [record], f"{scope} memory is over its capacity of {capacity:,}")


def by_their_words(pairs: Sequence[Pair], leaving: Collection[Name]) -> Iterator[Step]:
    """Only what agrees in every number, name and negation is merged. The rest is for a person."""
    groups: dict[Name, list[Record]] = {}
    for pair in pairs:
        sides = [pair.older, pair.newer]
        if any(side.name in leaving for side in sides):
            continue
        if not pair.is_duplicate:
            yield Step("flag", sides, "they may contradict each other")
        elif pair.newer.name not in groups:
            group = groups.setdefault(pair.older.name, [pair.older])
            group.append(pair.newer)
            groups[pair.newer.name] = group
    for group in {id(group): group for group in groups.values()}.values():
        fullest = max((record.entry.content for record in group), key=len)
        yield Step("merge", group, "they say the same", fullest)


def _is_kept(record: Record) -> bool:
    entry = record.entry
    return entry.type == "constraint" or entry.is_protected or standing_group(record) is not None


def _days_cold(record: Record, use: Use, now: datetime) -> int:
    """An undated entry that was never used has no known age."""
    seen = _last_seen(record, use)
    is_slight = use.count < FEW_USES and record.entry.weight <= LOW_IMPORTANCE and use.feedback <= 0
    return (now - seen).days if seen and is_slight and now - seen >= COLD_AFTER else 0


def _last_seen(record: Record, use: Use) -> datetime | None:
    return max(filter(None, (use.last_used, record.entry.created_at)), default=None)
