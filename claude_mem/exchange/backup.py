"""Our own export, a line of JSON for each entry, and the import that brings them back."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec

from claude_mem.core import system
from claude_mem.core.entry import SAFE_ID, Entry, Record, Scope, Shelf, utc_now
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.fields import READERS, read_entry
from claude_mem.core.lineage import Name
from claude_mem.core.protocols import Store
from claude_mem.core.results import Outcome, Sighting, Use
from claude_mem.core.settings import FORMAT
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import printable
from claude_mem.privacy.redaction import redact, secret_in
from claude_mem.write.apply import carry_out, outcome_of
from claude_mem.write.compare import Relation
from claude_mem.write.plan import Neighbour, Plan, plan_for
from claude_mem.write.request import WriteRequest
from claude_mem.write.sources import Sources
from claude_mem.write.transaction import Transaction, write

logger = logging.getLogger(__name__)

FILE_NAME = re.compile(rf"(?![. ])[^{re.escape(system.reserved_in_names())}]+")
LONGEST_NAME, LONGEST_FOLDER = 255 - len(".json"), 1_000


class _Place(msgspec.Struct, omit_defaults=True):
    """What a line holds beside the entry's own fields."""

    format: int
    id: str
    scope: Literal["project", "private", "global"]
    shelf: Shelf
    folder: str = ""
    extra: dict[str, Any] = {}
    use: Use | None = None
    said: list[Sighting] = []


@dataclass(frozen=True)
class Saved:
    """One line of an export."""

    place: _Place
    entry: Entry


def lines(store: Store, snapshot: Snapshot, scopes: Collection[Scope]) -> Iterator[bytes]:
    """Use and quotes go only with personal entries, so an export of the project can be shared."""
    records = sorted((r for r in snapshot.distinct if r.scope in scopes), key=lambda r: r.location)
    personal = [record for record in records if record.scope != "project"]
    uses, sightings = store.usage.of(personal), Sources(store)
    for record in records:
        place = _Place(
            FORMAT,
            record.id,
            record.scope,  # type: ignore[arg-type]
            record.shelf,
            record.folder,
            record.entry.unknown,
            uses.get(record.name),
            sightings.of(record) if record.scope != "project" else [],
        )
        fields = record.entry.replace(unknown={}).to_fields()
        given = {name: value for name, value in fields.items() if value not in ((), {})}
        yield msgspec.json.encode({"id": record.id} | given | msgspec.to_builtins(place)) + b"\n"


def is_ours(row: object) -> bool:
    return isinstance(row, dict) and {"format", "shelf"} <= row.keys()


def read(
    file: Path, rows: Iterable[tuple[int, Any]], scope: Scope | None, default: Scope
) -> list[Saved]:
    """With `scope` they all go there, and otherwise the team's go to `default`.

    What is pending cannot go to the team.
    """
    saved = []
    for number, row in rows:
        try:
            one = _read_row(row, file)
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"{Problem(str(file), number, str(error))}.") from error
        if target := scope or (default if one.place.scope == "project" else None):
            is_pending = one.place.shelf == "inbox" and scope == "project"
            one.place.scope = "private" if is_pending else target  # type: ignore[assignment]
        if fault := _unsafe(one.place):
            raise InputError(f"{Problem(str(file), number, fault)}.")
        saved.append(one)
    return saved


def restore(store: Store, saved: Sequence[Saved], *, dry_run: bool) -> list[Outcome]:
    """An id that is taken keeps the entry that it has: the store is newer than its backup."""
    scopes = dict.fromkeys(one.place.scope for one in saved)
    if scopes.keys() - {"global"} and not store.has_project:
        # The usual advice, --scope global, would make them hold in every project.
        raise InputError(
            "The export holds a project's memories, and there is no .claude-mem folder here. "
            "Import it in that project, after `cmem init`."
        )
    for scope in scopes:
        store.require_writable(scope)
    if dry_run:
        return [outcome_of(plan, None) for plan in _plans(saved, store.snapshot())]
    outcomes = []
    for scope in scopes:
        of_scope = [one for one in saved if one.place.scope == scope]
        outcomes += write(store, scope, partial(_put_back, of_scope))
    held = {(one.scope, one.id) for one in outcomes if one.action != "rejected"}
    places = [one.place for one in saved if (one.place.scope, one.place.id) in held]
    _put_back_notes(places, store)
    return outcomes


def _put_back_notes(places: Sequence[_Place], store: Store) -> None:
    """For each entry that has none, since an import that was cut short may have put it there."""
    firsts: dict[Name, _Place] = {(p.scope, p.id.casefold()): p for p in reversed(places)}
    records, sightings = store.snapshot().named(firsts), Sources(store)
    used = store.usage.of(records)
    store.usage.add({name: p.use for name, p in firsts.items() if p.use and name not in used})
    for record in records:
        if (said := firsts[record.name].said) and not sightings.of(record):
            sightings.add(record, said)


def _read_row(row: object, file: Path) -> Saved:
    if isinstance(row, dict) and row.get("format", FORMAT) != FORMAT:
        raise InputError(f"has format {row['format']!r}, and this claude_mem reads format {FORMAT}")
    place = msgspec.convert(row, _Place)
    assert isinstance(row, dict)
    fields = place.extra | {name: value for name, value in row.items() if name in READERS}
    entry = read_entry(fields)
    if kind := secret_in(entry):
        logger.warning("left what looks like a secret out of %s in %s: %s", place.id, file, kind)
        entry = read_entry(_redacted(fields))
    if place.use and place.use.last_used and place.use.last_used.tzinfo is None:
        raise InputError("has a time of use without a zone")
    place.said = [msgspec.structs.replace(s, quote=s.quote and redact(s.quote)) for s in place.said]
    return Saved(place, entry)


def _redacted(value: Any, label: str = "") -> Any:
    if isinstance(value, dict):
        return {redact(key): _redacted(part, f"{key}: ") for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    if not isinstance(value, str):
        return value
    return redact(label + value).removeprefix(label) or "[removed: private]"


def _unsafe(place: _Place) -> str | None:
    """These become a path."""
    names = [place.id, *filter(None, place.folder.split("/"))]
    pattern = SAFE_ID if place.scope == "global" else FILE_NAME
    if not all(pattern.fullmatch(name) and name == printable(name) for name in names):
        return "has an id or a folder that cannot be a file's name"
    longest = max(map(system.name_length, names))
    if longest > LONGEST_NAME or system.name_length(place.folder) > LONGEST_FOLDER:
        return "has an id or a folder that is too long for a file's name"
    if (place.scope, place.shelf) == ("project", "inbox"):
        return "is in the project's inbox, and there is none"
    return None


def _put_back(saved: Sequence[Saved], transaction: Transaction) -> list[Outcome]:
    plans = _plans(saved, transaction.snapshot)
    return [outcome_of(plan, carry_out(plan, transaction)) for plan in plans]


def _plans(saved: Sequence[Saved], snapshot: Snapshot) -> Iterator[Plan]:
    """Exports overlap, if only in global memory, so each line also meets those before it."""
    now, earlier = utc_now(), dict[Name, list[Record]]()
    for one in saved:
        place = one.place
        record = Record(place.id, place.scope, place.shelf, "", one.entry, place.folder)
        namesakes = earlier.setdefault(record.name, [])
        # Two files with one id were in the store like that, and both come back.
        rivals = [
            other
            for other in namesakes
            if other.entry == record.entry
            or (other.shelf, other.folder) == (place.shelf, place.folder)
        ]
        holders = [Neighbour(r, Relation.ALIKE) for r in snapshot.named([record.name]) or rivals]
        request = WriteRequest(one.entry, place.scope, "backup", record=record)
        yield plan_for(request, holders, snapshot, now)
        namesakes.append(record)
