"""The words that each memory came from, and when it was said again. Never kept in the repo."""

from collections.abc import Callable, Collection, Iterable

import msgspec

from claude_mem.core.entry import Record
from claude_mem.core.protocols import Notes, Store
from claude_mem.core.results import Sighting
from claude_mem.core.text import digest_of, holds_any

GROUP = "sources"
MOST_SIGHTINGS = 20


class _Seen(msgspec.Struct):
    """The note on one entry."""

    sightings: list[Sighting] = []


class Sources:
    """One user's notes on where each entry came from."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, record: Record) -> list[Sighting]:
        if record.scope == "session":
            return []
        return self._store.notes(record.scope).read(_name(record), _Seen).sightings

    def add(self, record: Record, sightings: Iterable[Sighting]) -> None:
        """The first one stays, since it is where the memory came from, and so do the latest."""

        def extend(seen: _Seen) -> None:
            for sighting in sightings:
                is_turn = sighting.turn is not None
                places = ((known.session, known.turn) for known in seen.sightings)
                if not (is_turn and (sighting.session, sighting.turn) in places):
                    seen.sightings.append(sighting)
            del seen.sightings[1 : 1 - MOST_SIGHTINGS]

        self._store.notes(record.scope).change(_name(record), _Seen, extend)

    def purge(
        self, records: Collection[Record], texts: Collection[str], session: str | None
    ) -> None:
        """Drop what was noted of `records` or in `session`, and any quote that holds a text."""

        def clean(seen: _Seen) -> None:
            seen.sightings = [
                msgspec.structs.replace(one, quote=None) if holds_any(one.quote, texts) else one
                for one in seen.sightings
                if session is None or one.session != session
            ]

        for record in records:
            self._store.notes(record.scope).delete(_name(record))
        shared = {_name(record) for record in records if record.scope == "project"}
        for notes in self._store.all_notes(of_everyone=bool(shared)):
            for name in notes.names(GROUP):
                if name in shared:
                    notes.delete(name)
                else:
                    _clean(notes, name, clean)

    def unquote(self, sessions: Collection[str], turns: Collection[str]) -> None:
        """Drop the words of these turns, and keep only that they were said."""

        def clean(seen: _Seen) -> None:
            seen.sightings = [
                msgspec.structs.replace(one, quote=None)
                if one.session in sessions and one.turn in turns
                else one
                for one in seen.sightings
            ]

        for notes in self._store.all_notes():
            for name in notes.names(GROUP):
                _clean(notes, name, clean)


def _name(record: Record) -> str:
    return f"{GROUP}/{record.scope}-{digest_of(record.name[1], 20)}"


def _clean(notes: Notes, name: str, clean: Callable[[_Seen], None]) -> None:
    """Most notes hold nothing that must go, and are not worth taking the lock for."""
    seen = notes.read(name, _Seen)
    before = seen.sightings
    clean(seen)
    if seen.sightings != before:
        notes.change(name, _Seen, clean)
