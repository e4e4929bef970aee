"""Every entry at one moment, with what follows from them: status, disputes and ids."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import msgspec

from claude_mem.core.entry import DERIVED, REPLACED, SCOPES, THEIRS, Record, Scope, Status
from claude_mem.core.errors import ConflictError, InputError, NotFoundError
from claude_mem.core.lineage import Lineage, Name
from claude_mem.core.results import Correction, Item
from claude_mem.core.text import digest_of

Label = TypeVar("Label", bound=Hashable)
Labeller: TypeAlias = Callable[[Record], Label | None]
Groups: TypeAlias = dict[Label, tuple[Record, ...]]


class Layers(NamedTuple):
    """What a named user's records are made of, so that the project is indexed once for all."""

    team: "Snapshot"
    """The owner's. Its project's records keep their keys, and its other records are left out."""
    own: "Snapshot"
    offset: int
    """Is added to the keys of `own`."""


class Records(dict[int, Record]):
    """By key, in rising order. Never modified once it is shared: a change makes another."""

    def __init__(self, records: Mapping[int, Record] = {}, epoch: object = None) -> None:
        super().__init__(records)
        self.epoch = epoch
        """A key means the same record for as long as this is the same object."""
        self.layers: Layers | None = None
        self._groupings: dict[Labeller[Any], Groups[Any]] = {}

    @property
    def last_key(self) -> int:
        return next(reversed(self), 0)

    def grouped(self, label_of: Labeller[Label]) -> Groups[Label]:
        """Kept for as long as the records are, so `label_of` must be a module's function."""
        if label_of not in self._groupings:
            self._groupings[label_of] = _grouped(self.values(), label_of)
        return self._groupings[label_of]

    def changed(self, added: Mapping[int, Record], gone: Collection[int]) -> "Records":
        after = Records(self, self.epoch)
        after.update(added)
        removed = [after.pop(key) for key in gone]
        for label_of, before in self._groupings.copy().items():
            groups = after._groupings[label_of] = before.copy()
            for label in _grouped(removed, label_of):
                groups[label] = tuple(record for record in groups[label] if record.key in after)
                if not groups[label]:
                    del groups[label]
            for label, new in _grouped(added.values(), label_of).items():
                groups[label] = groups.get(label, ()) + new
        return after


def _grouped(records: Iterable[Record], label_of: Labeller[Label]) -> Groups[Label]:
    groups = defaultdict(list)
    for record in records:
        if (label := label_of(record)) is not None:
            groups[label].append(record)
    return {label: tuple(group) for label, group in groups.items()}


SHELVES_BY_RANK = ("entries", "archive", "inbox")
SHORTEST_ID = 3
CHOICES_SHOWN = 5


class RecordFiles(Protocol):
    """What only a store in a checkout can say about a record."""

    def file_of(self, record: Record) -> str: ...

    def staleness(self, record: Record) -> list[str]:
        """What has happened to the code that it cites."""


_serials = itertools.count()


class Snapshot:
    """All entries at one moment. It never changes, so threads share it without a lock."""

    def __init__(self, records: Records, now: datetime, files: RecordFiles | None = None) -> None:
        self.records = records
        self.now = now
        self.serial = next(_serials)
        """Higher for a snapshot that was made later."""
        self._files = files

    def is_current(self, records: Records, now: datetime) -> bool:
        """Whether it would be made just the same today."""
        return records is self.records and not (self.next_change and self.next_change <= now)

    def with_records(self, records: Records, now: datetime) -> "Snapshot":
        return Snapshot(records, now, self._files)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self._eventful, self.now, self.is_protected)

    @property
    def derived(self) -> Sequence[Record]:
        """What follows from changes to imported files. Each overrules a stored one of its name."""
        return self.records.grouped(_is_derived).get(True, ())

    def stored_under(self, derived: Record) -> Record | None:
        stored = [record for record in self._all_named(derived.name) if not _is_derived(record)]
        return next(iter(_counted(stored)), None)

    def as_stored(self) -> "Snapshot":
        """Without what is derived. It is not for searching."""
        if not (keys := [record.key for record in self.derived]):
            return self
        return self.with_records(self.records.changed({}, keys), self.now)

    @cached_property
    def _overruled(self) -> dict[int, Record]:
        namesakes = (r for one in self.derived for r in self._all_named(one.name))
        return {record.key: record for record in namesakes if not _is_derived(record)}

    @cached_property
    def inbox(self) -> list[Record]:
        return [record for record in self._eventful if record.shelf == "inbox"]

    @cached_property
    def corrections(self) -> dict[str, Correction]:
        """The newest one for each entry that has any, by SCOPE/ID."""
        marked = (r for r in self.records.values() if "corrects" in r.entry.source)
        pending = (r for r in marked if self.status(r) in ("pending", "live"))
        return {
            str(r.entry.source["corrects"]).casefold(): Correction(
                r.id, r.entry.created_at, r.entry.content
            )
            for r in sorted(pending, key=lambda r: r.entry.created_at or self.now)
        }

    @cached_property
    def _by_session(self) -> dict[object, list[Record]]:
        found: dict[object, list[Record]] = {}
        for record in self.records.values():
            if isinstance(session := record.entry.source.get("session"), str):
                found.setdefault(session, []).append(record)
        return found

    def made_from(self, session: str | None, turns: Container[str]) -> list[Record]:
        """The entries of every status that came from these turns."""
        made = self._by_session.get(session, ())
        return [record for record in made if str(record.entry.source.get("turn")) in turns]

    def with_ids(self, ids: Iterable[str]) -> list[Record]:
        """In whichever scope."""
        folded = {id.casefold() for id in ids}
        return self.named((scope, id) for id in folded for scope in SCOPES)

    @cached_property
    def next_change(self) -> datetime | None:
        """When time alone will change a status."""
        times = [record.entry.expires_at for record in self._eventful]
        times += [record.live_from for record in self.inbox]
        return min((time for time in times if time and time > self.now), default=None)

    @cached_property
    def not_live(self) -> dict[int, Record]:
        superseded = (r for name in self.lineage.superseded for r in self._all_named(name))
        found = (*self._eventful, *superseded, *self._overruled.values())
        return {record.key: record for record in found if not self._is_live(record)}

    @cached_property
    def live(self) -> list[Record]:
        return [record for key, record in self.records.items() if key not in self.not_live]

    @cached_property
    def live_with_paths(self) -> list[Record]:
        return [record for record in self.live if record.entry.paths]

    @cached_property
    def guarded(self) -> list[Record]:
        """The live entries that have a guard."""
        records = self.records.grouped(_is_guarded).get(True, ())
        return [record for record in records if record.key not in self.not_live]

    @cached_property
    def by_name(self) -> dict[Name, Sequence[Record]]:
        return {name: _counted(group) for name, group in self.records.grouped(_name).items()}

    @property
    def distinct(self) -> list[Record]:
        return [record for records in self.by_name.values() for record in records]

    @cached_property
    def rivals(self) -> dict[Name, list[Record]]:
        """For each disputed entry, all sides of its dispute."""
        live = (r for r in self._eventful if r.entry.supersedes and self._is_live(r))
        heads = {record.name: record for record in sorted(live, key=_place)}
        rivals: dict[Name, list[Record]] = {}
        for group in self.lineage.disputes(heads):
            sides = [heads[name] for name in sorted(group)]
            rivals.update(dict.fromkeys(group, sides))
        return rivals

    def status(self, record: Record) -> Status:
        if record.shelf == "inbox" and record.is_pending(self.now):
            return "pending"
        if record.shelf == "archive" or record.key in self._overruled:
            return "superseded" if self.lineage.successors(record.name) else "archived"
        if self.lineage.superseded and record.name in self.lineage.superseded:
            return "superseded"
        return "expired" if record.entry.has_expired(self.now) else "live"

    def is_protected(self, name: Name) -> bool:
        return any(r.entry.is_protected and r.shelf != "archive" for r in self._all_named(name))

    def named(self, names: Iterable[Name]) -> list[Record]:
        return [record for name in sorted(names) for record in _counted(self._all_named(name))]

    def copies_of(self, record: Record) -> list[Record]:
        """Itself, and what a move that was cut short has left of it."""
        return [other for other in self._all_named(record.name) if other.entry == record.entry]

    def worded_like(self, content: str, but_for: Sequence[Record]) -> list[Record]:
        """A keyword search can miss even these: among many alike, or if all words are common."""
        wanted = content.casefold()
        alike = self.records.grouped(_wording).get(hash(wanted), ())
        same = self.named({record.name for record in alike})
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
        found = self.named((one, wanted) for one in SCOPES if scope in (None, one))
        if not found:
            records = [record for record in self.distinct if scope in (None, record.scope)]
            found = self._at_path(records, reference)
            found = found or [record for record in records if _abbreviates(wanted, record.name[1])]
        if not found:
            where = f"{scope} " if scope else ""
            raise NotFoundError(
                f'No {where}memory has the id "{reference}". `cmem list --all` shows the ids.'
            )
        if len(found) == 2 and found[0].location == found[1].location:
            found = [r for r in found if r.id != f"{min(found, key=_place).id}{THEIRS}"]
        if len(found) > 1:
            clash = len({record.name[1] for record in found}) == 1
            choices = [self.place_of(r) if clash else r.id for r in found]
            raise InputError(
                f'"{reference}" could be any of {len(found)} memories. Name one of '
                f"{', '.join(sorted(choices)[:CHOICES_SHOWN])}"
                f"{', ...' if len(found) > CHOICES_SHOWN else '.'}"
            )
        return found[0]

    def find_together(self, references: Iterable[str], scope: Scope | None) -> list[Record]:
        """Records that one entry is to replace, which must share its scope."""
        records = list({(r := self._to_replace(one, scope)).key: r for one in references}.values())
        if len({record.scope for record in records}) > 1:
            raise InputError("A memory can supersede only memories of one scope, its own.")
        return records

    def _to_replace(self, reference: str, scope: Scope | None) -> Record:
        try:
            return self.find(reference, scope)
        except NotFoundError:
            other = self.find(reference)
        raise NotFoundError(
            f'No {scope} memory has the id "{reference}". '
            f'To replace the {other.scope} one, give the scope "{other.scope}".'
        )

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
        by_id = sorted(records, key=_place)
        by_age = sorted(by_id, key=lambda record: record.entry.created_at or undated, reverse=True)
        return list(map(self.item, by_age))

    def item(self, record: Record) -> Item:
        return Item(**self.describe(record))

    def require_unchanged(self, record: Record, revision: str | None) -> None:
        if revision is not None and self.item(record).revision != revision:
            raise ConflictError(f"{record.id} has changed since it was read. Look at it again.")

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
            "guard": entry.guard and copy.deepcopy(entry.guard),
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
            "file": self.file_of(record),
            "correction": self.corrections.get("/".join(record.name)),
        }

    def file_of(self, record: Record) -> str | None:
        stored = self.stored_under(record) if _is_derived(record) else record
        return self._files.file_of(stored) if self._files and stored and stored.location else None

    def place_of(self, record: Record) -> str:
        """For a message, which points to its file if it has one."""
        return self.file_of(record) or f"{record.scope}/{record.id}"

    def staleness(self, record: Record) -> list[str]:
        """Looked at anew each time, since the code is not watched."""
        may_be_stale = record.entry.cites and record.scope != "global"
        return self._files.staleness(record) if self._files and may_be_stale else []

    def is_edited_since_replaced(self, record: Record) -> bool:
        """This needs no history, so it also holds after a rebase and in a shallow clone."""
        later = self.named(self.lineage.successors(record.name))
        notes = (successor.entry.source.get(REPLACED) for successor in later)
        gists = [note[record.id] for note in notes if isinstance(note, dict) and record.id in note]
        return record.shelf == "archive" and bool(gists) and record.entry.gist not in gists

    def revision(self) -> str:
        """Changes whenever any item would."""
        return digest_of(repr([self._stamp, *map(self.staleness, self._citing)]))

    @property
    def _eventful(self) -> Sequence[Record]:
        return self.records.grouped(_is_eventful).get(True, ())

    def _all_named(self, name: Name) -> Sequence[Record]:
        return self.records.grouped(_name).get(name, ())

    def _is_live(self, record: Record) -> bool:
        is_spare = record.shelf == "inbox" and record not in self.named([record.name])
        return self.status(record) == "live" and not is_spare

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
        return [r for r in named if self.file_of(r) == str(path.expanduser().resolve())]


def _name(record: Record) -> Name:
    return record.name


def _place(record: Record) -> tuple[str, str]:
    """An order that, unlike that of the keys, is the same however the index came about."""
    return record.id, record.location


def _wording(record: Record) -> int:
    return hash(record.entry.content.casefold())


def _is_derived(record: Record) -> bool | None:
    return record.location == DERIVED or None


def _is_guarded(record: Record) -> bool | None:
    return record.entry.guard is not None or None


def _is_eventful(record: Record) -> bool | None:
    """Any other record is live unless one of these supersedes it."""
    entry = record.entry
    return bool(record.shelf != "entries" or entry.supersedes or entry.expires_at) or None


def _counted(namesakes: Sequence[Record]) -> Sequence[Record]:
    """A move that was cut short leaves two equal copies. Only one of them counts."""
    if len(namesakes) < 2:
        return namesakes
    if derived := list(filter(_is_derived, namesakes)):
        return derived

    def is_left_over(record: Record) -> bool:
        ahead = SHELVES_BY_RANK[: SHELVES_BY_RANK.index(record.shelf)]
        return any(other.shelf in ahead and other.entry == record.entry for other in namesakes)

    return sorted((record for record in namesakes if not is_left_over(record)), key=_place)


def _abbreviates(short: str, name: str) -> bool:
    """A short id is the start of the id, or of any part of it that follows a hyphen."""
    return len(short) >= SHORTEST_ID and f"-{short}" in f"-{name}"
