"""The words that each memory came from, and when it was said again. Never kept in the repo."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import msgspec

from claude_mem.backends.files.layout import Layout
from claude_mem.core import durable, locks
from claude_mem.core.durable import change_note, read_note
from claude_mem.core.entry import Record
from claude_mem.core.results import Sighting
from claude_mem.core.text import digest_of, holds_any

MOST_SIGHTINGS = 20


class _Seen(msgspec.Struct):
    sightings: list[Sighting] = []


class Sources:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def of(self, record: Record) -> list[Sighting]:
        return [] if record.scope == "session" else read_note(self._file(record), _Seen).sightings

    def add(self, record: Record, sightings: Iterable[Sighting]) -> None:
        """The first one stays, since it is where the memory came from, and so do the latest."""

        def extend(seen: _Seen) -> None:
            for sighting in sightings:
                is_turn = sighting.turn is not None
                places = ((known.session, known.turn) for known in seen.sightings)
                if not (is_turn and (sighting.session, sighting.turn) in places):
                    seen.sightings.append(sighting)
            del seen.sightings[1 : 1 - MOST_SIGHTINGS]

        self._locked(lambda: change_note(self._file(record), _Seen, extend))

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

        def purge() -> None:
            own = set(map(self._file, records))
            shared = {_name(record) for record in records if record.scope == "project"}
            for folder in self._layout.notes_folders(of_everyone=bool(shared)):
                for file in sorted(folder.glob("sources/*.json")):
                    if file in own or file.name in shared:
                        durable.remove_file(file)
                    else:
                        change_note(file, _Seen, clean)

        self._locked(purge)

    def unquote(self, sessions: Collection[str], turns: Collection[str]) -> None:
        """Drop the words of these turns, and keep only that they were said."""

        def clean(seen: _Seen) -> None:
            seen.sightings = [
                msgspec.structs.replace(one, quote=None)
                if one.session in sessions and one.turn in turns
                else one
                for one in seen.sightings
            ]

        def unquote() -> None:
            for folder in self._layout.notes_folders():
                for file in sorted(folder.glob("sources/*.json")):
                    change_note(file, _Seen, clean)

        self._locked(unquote)

    def _file(self, record: Record) -> Path:
        return self._layout.notes_folder(record.scope) / "sources" / _name(record)

    def _locked(self, job: Callable[[], None]) -> None:
        locks.write(self._layout.base_home / "locks" / "sources.lock", job)


def _name(record: Record) -> str:
    return f"{record.scope}-{digest_of(record.name[1], 20)}.json"
