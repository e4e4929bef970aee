"""Every record at one moment, with what follows from them: status, disputes, and ids."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from claude_mem.entry import Record, Scope, Status
from claude_mem.errors import InputError, NotFoundError
from claude_mem.results import Item
from claude_mem.store import citations
from claude_mem.store.layout import Layout
from claude_mem.store.lineage import Lineage, Name
from claude_mem.text import digest_of

SHORTEST_ID = 3
CHOICES_SHOWN = 5


class Roster:
    """Never changes, so threads share it and each derived value is worked out once."""

    def __init__(self, layout: Layout, records: Mapping[int, Record], now: datetime) -> None:
        self.layout = layout
        self.records = records
        self.now = now

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.records.values(), self.now)

    @cached_property
    def inbox(self) -> list[Record]:
        return [record for record in self.records.values() if record.shelf == "inbox"]

    @cached_property
    def next_change(self) -> datetime | None:
        """When time alone will change a status."""
        times = [record.entry.expires_at for record in self.records.values()]
        times += [record.live_from for record in self.inbox]
        return min((time for time in times if time and time > self.now), default=None)

    @cached_property
    def live(self) -> list[Record]:
        live = [record for record in self.records.values() if self.status(record) == "live"]
        return [r for r in live if r.shelf != "inbox" or r in self.by_name[r.name]]

    @cached_property
    def live_with_paths(self) -> list[Record]:
        return [record for record in self.live if record.entry.paths]

    @cached_property
    def by_name(self) -> dict[Name, list[Record]]:
        """A move that was cut short leaves two equal copies. Only the current one counts."""
        named: dict[Name, list[Record]] = {}
        for record in self.records.values():
            named.setdefault(record.name, []).append(record)
        for name, records in named.items():
            if len(records) > 1:
                current = [record.entry for record in records if record.shelf == "entries"]
                named[name] = [r for r in records if r.shelf == "entries" or r.entry not in current]
        return named

    @property
    def distinct(self) -> list[Record]:
        return [record for records in self.by_name.values() for record in records]

    @cached_property
    def rivals(self) -> dict[Name, list[Record]]:
        """For each disputed entry, all sides of its dispute."""
        heads = {record.name: record for record in self.live if record.entry.supersedes}
        rivals: dict[Name, list[Record]] = {}
        for group in self.lineage.disputes(heads):
            sides = [heads[name] for name in sorted(group)]
            rivals.update(dict.fromkeys(group, sides))
        return rivals

    def status(self, record: Record) -> Status:
        if record.shelf == "inbox" and record.is_pending(self.now):
            return "pending"
        if record.shelf == "archive":
            return "superseded" if self.lineage.successors(record.name) else "archived"
        if self.lineage.superseded and record.name in self.lineage.superseded:
            return "superseded"
        return "expired" if record.entry.has_expired(self.now) else "live"

    def named(self, names: Iterable[Name]) -> list[Record]:
        return [record for name in sorted(names) for record in self.by_name.get(name, ())]

    def worded_like(self, content: str, but_for: Sequence[Record]) -> list[Record]:
        """A keyword search can miss even these: among many alike, or if all words are common."""
        wanted = content.casefold()
        same = (r for r in self.distinct if len(r.entry.content) == len(content))
        return [r for r in same if r.entry.content.casefold() == wanted and r not in but_for]

    def heads(self, record: Record) -> list[Record]:
        """The current entries that replaced `record`, directly or not."""
        later = self.named(self.lineage.descendants(record.name))
        return [other for other in later if self.status(other) in ("live", "expired")]

    def history(self, record: Record) -> list[Record]:
        """The whole chain that `record` is part of, oldest first."""
        lineage = self.lineage
        names = {record.name} | lineage.ancestors(record.name) | lineage.descendants(record.name)
        return sorted(
            self.named(names) or [record], key=lambda other: len(lineage.ancestors(other.name))
        )

    def find(self, reference: str, scope: Scope | None = None) -> Record:
        """The one record that an id, a shortened id, or a file's path names."""
        wanted = reference.strip().casefold()
        records = [record for record in self.distinct if scope in (None, record.scope)]
        found = (
            [record for record in records if record.name[1] == wanted]
            or self._at_path(records, reference)
            or [record for record in records if _abbreviates(wanted, record.name[1])]
        )
        if not found:
            where = f"{scope} " if scope else ""
            raise NotFoundError(
                f'No {where}memory has the id "{reference}". `cmem list --all` shows the ids.'
            )
        if len(found) > 1:
            clash = len({record.name[1] for record in found}) == 1
            choices = [str(self.layout.path_of(r.file)) if clash else r.id for r in found]
            raise InputError(
                f'"{reference}" could be any of {len(found)} memories. Name one of '
                f"{', '.join(sorted(choices)[:CHOICES_SHOWN])}"
                f"{', ...' if len(found) > CHOICES_SHOWN else '.'}"
            )
        return found[0]

    def find_together(self, references: Iterable[str], scope: Scope | None) -> list[Record]:
        """Records that one entry is to replace, which must share its scope."""
        records = list({(r := self.find(one, scope)).key: r for one in references}.values())
        if len({record.scope for record in records}) > 1:
            raise InputError("A memory can supersede only memories of one scope, its own.")
        return records

    def spell_out(self, references: Iterable[str], scope: Scope) -> tuple[str, ...]:
        """Whole ids for shortened ones. One that names nothing is legal, and stays as it is."""
        ids = []
        for reference in references:
            try:
                ids.append(self.find(reference, scope).id)
            except NotFoundError:
                ids.append(reference)
        return tuple(ids)

    def items(self, records: Iterable[Record]) -> list[Item]:
        """Newest first, and the undated last."""
        undated = datetime.min.replace(tzinfo=UTC)
        by_id = sorted(records, key=lambda record: record.id)
        by_age = sorted(by_id, key=lambda record: record.entry.created_at or undated, reverse=True)
        return list(map(self.item, by_age))

    def item(self, record: Record) -> Item:
        return Item(**self.describe(record))

    def describe(self, record: Record) -> dict[str, Any]:
        entry = record.entry
        rivals = self.rivals.get(record.name, ()) if entry.supersedes else ()
        return {
            "id": record.id,
            "content": entry.content,
            "type": entry.type,
            "scope": record.scope,
            "status": self.status(record),
            "cues": list(entry.cues),
            "tags": list(entry.tags),
            "paths": list(entry.paths),
            "importance": entry.weight,
            "pinned": entry.pinned,
            "supersedes": list(entry.supersedes),
            "related": list(entry.related),
            "created_at": entry.created_at,
            "expires_at": entry.expires_at,
            "cites": copy.deepcopy(list(entry.cites)) if entry.cites else [],
            "source": copy.deepcopy(entry.source) if entry.source else {},
            "metadata": copy.deepcopy(entry.metadata) if entry.metadata else {},
            "extra": copy.deepcopy(entry.unknown) if entry.unknown else {},
            "disputed_with": [rival.id for rival in rivals if rival.name != record.name],
            "stale": self.staleness(record),
            "revision": digest_of(msgspec.json.encode(entry.replace(importance=entry.weight)), 12),
            "file": str(self.layout.path_of(record.file)) if record.file else None,
        }

    def staleness(self, record: Record) -> list[str]:
        """Looked at anew each time, since the code is not watched."""
        cites = record.entry.cites if record.scope != "global" else ()
        return citations.faults(self.layout, cites) if cites else []

    def revision(self) -> str:
        """Changes whenever any item would."""
        return digest_of(repr([self._stamp, *map(self.staleness, self._citing)]))

    @cached_property
    def _stamp(self) -> str:
        return digest_of(msgspec.json.encode([list(self.records.values()), self.next_change]))

    @cached_property
    def _citing(self) -> list[Record]:
        return [record for record in self.live if record.entry.cites]

    def _at_path(self, records: list[Record], reference: str) -> list[Record]:
        path = Path(reference)
        if path.suffix.lower() != ".json":
            return []
        named = [record for record in records if record.name[1] == path.stem.casefold()]
        if path.name == reference:
            return named
        return [r for r in named if self.layout.path_of(r.file) == path.expanduser().resolve()]


def _abbreviates(short: str, name: str) -> bool:
    """A short id is the start of the id, or of any part of it that follows a hyphen."""
    return len(short) >= SHORTEST_ID and f"-{short}" in f"-{name}"
