"""Counts what is kept, and how it has been used."""

from collections import Counter
from collections.abc import Mapping
from datetime import date

import msgspec

from claude_mem.core.entry import KINDS
from claude_mem.core.guard import Guarded
from claude_mem.core.protocols import Store, UsageStore
from claude_mem.core.results import Day, EpisodeCounts, Logged, Stats, Use, Used
from claude_mem.core.snapshot import Snapshot
from claude_mem.recall.routes import standing_group
from claude_mem.upkeep.pairs import age_of

MOST_USED = 10


def stats(
    store: Store,
    snapshot: Snapshot,
    spent: Mapping[date, int],
    episodes: EpisodeCounts,
    guards: list[Guarded],
    limit: int,
) -> Stats:
    """`limit` is how many of the never used are listed."""
    usage = store.usage
    live, uses = snapshot.live, usage.of(snapshot.live)
    counts = {record.name: uses.get(record.name, Use()).count for record in live}
    used = sorted((r for r in live if counts[r.name]), key=lambda r: (-counts[r.name], r.id))
    # A standing memory is given in every briefing, which counts as no use.
    unused = sorted((r for r in live if not (counts[r.name] or standing_group(r))), key=age_of)
    days = {day.day: day for day in usage.days()}
    for day, tokens in spent.items():
        days[day] = msgspec.structs.replace(days.get(day, Day(day)), spent=tokens)
    types, scopes = Counter(r.entry.type for r in live), Counter(r.scope for r in live)
    return Stats(
        live=len(live),
        by_type={kind: types[kind] for kind in KINDS},
        by_scope={scope: scopes[scope] for scope in store.scopes},
        by_status=dict(Counter(map(snapshot.status, snapshot.distinct)).most_common()),
        most_used=[Used(**snapshot.describe(r), use=uses[r.name]) for r in used[:MOST_USED]],
        never_used=list(map(snapshot.item, unused[:limit])),
        never_used_count=len(unused),
        tokens_injected=sum(day.tokens for day in days.values()),
        tokens_spent=sum(spent.values()),
        days=[days[day] for day in sorted(days)],
        episodes=episodes,
        guards=guards,
    )


def log(snapshot: Snapshot, usage: UsageStore, limit: int) -> list[Logged]:
    """The log holds ids only, so the words are those that each memory has now."""

    def with_words(logged: Logged) -> Logged:
        reasons = [
            msgspec.structs.replace(reason, content=named[0].entry.content if named else None)
            for reason in logged.memories
            for named in [snapshot.named([(reason.scope, reason.id.casefold())])]
        ]
        return msgspec.structs.replace(logged, memories=reasons)

    return list(map(with_words, usage.log(limit)))
