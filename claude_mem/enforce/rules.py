"""The live entries that carry a guard, and what this user has noted of each."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import msgspec

from claude_mem.core.entry import Record, Scope
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.fields import compile_patterns
from claude_mem.core.guard import Breach, Guard, GuardKind, Stop, read_guard, words_of
from claude_mem.core.protocols import Store
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import digest_of, one_line, shorten
from claude_mem.enforce.languages import languages_for
from claude_mem.privacy.redaction import redact

OFF, STOPS = "guards-off", "guard-stops"
LAST_STOPS = 5
LONGEST_SHOWN = 200


@dataclass(frozen=True, eq=False)
class Rule:
    """An entry with its guard, which forbids nothing if it could not be read."""

    record: Record
    place: str
    guard: Guard
    error: str | None = None

    @classmethod
    def of(cls, record: Record, place: str) -> "Rule":
        try:
            return cls(record, place, read_guard(record.entry.guard, record.entry.paths))
        except InputError as error:
            return cls(record, place, Guard(), str(error))

    @cached_property
    def key(self) -> str:
        return _key(self.record.scope, self.record.id)

    @cached_property
    def commands(self) -> list[tuple[str, list[str]]]:
        return [(command, words_of(command)) for command in self.guard.command]

    @cached_property
    def languages(self) -> list[str]:
        return languages_for(self.record.entry.paths)

    @property
    def is_about_files(self) -> bool:
        return bool(self.guard.edit or self.guard.code or self.guard.text)

    def covers(self, path: str) -> bool:
        """The last pattern that matches decides. Git would let `src/**` overrule `!src/old/`."""
        patterns = self.record.entry.paths
        for pattern in reversed(patterns):
            if compile_patterns((pattern.removeprefix("!"),)).match_file(path):
                return not pattern.startswith("!")
        return all(pattern.startswith("!") for pattern in patterns)

    def breach(
        self,
        kind: GuardKind,
        file: str | None,
        line: int | None = None,
        text: str = "",
        pattern: str = "",
    ) -> Breach:
        """The line may be the very secret that the guard is there to stop."""
        shown = shorten(one_line(redact(text[: 10 * LONGEST_SHOWN])), LONGEST_SHOWN) if text else ""
        record = self.record
        return Breach(
            id=record.id,
            scope=record.scope,
            rule=record.entry.content,
            kind=kind,
            file=file,
            line=line,
            text=shown,
            pattern=pattern,
        )

    def fault(self, cause: str) -> Problem:
        return Problem(self.place, None, f"the guard of {self.record.id} {cause}", "guard")


def rules_in(snapshot: Snapshot) -> list[Rule]:
    """Personal ones come first, so that a repo's cannot use up their time."""
    ordered = sorted(snapshot.guarded, key=lambda record: (record.scope == "project", record.id))
    return [Rule.of(record, snapshot.place_of(record)) for record in ordered]


def ended_since(known: Iterable[str], snapshot: Snapshot) -> tuple[set[str], list[str | None]]:
    """One whose successor has a guard has not ended. One that is gone altogether has no id."""
    live = {_key(record.scope, record.id) for record in snapshot.guarded}
    if not (missing := set(known) - live):
        return live, []
    stored = {_key(record.scope, record.id): record for record in snapshot.distinct}
    return live, [
        old.id if old else None
        for old in map(stored.get, sorted(missing))
        if not (old and any(head.entry.guard for head in snapshot.heads(old)))
    ]


class _Stops(msgspec.Struct):
    """What one guard has refused."""

    count: int = 0
    last: list[Stop] = []


class _AllStops(msgspec.Struct):
    """By the keys of their rules."""

    of: dict[str, _Stops] = {}


class _Off(msgspec.Struct):
    """The keys of the rules that this user has switched off."""

    keys: set[str] = set()


class RuleNotes:
    """Never in the repo. A rule is known here by a digest, which leaves nothing to forget."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def switched_off(self, rules: Iterable[Rule]) -> set[str]:
        notes = (self._store.notes(scope) for scope in {rule.record.scope for rule in rules})
        return {key for one in notes for key in one.read(OFF, _Off).keys}

    def switch(self, record: Record, *, on: bool) -> None:
        def change(off: _Off) -> None:
            (off.keys.discard if on else off.keys.add)(_key(record.scope, record.id))

        self._store.notes(record.scope).change(OFF, _Off, change)

    def stops(self, rules: Collection[Rule]) -> list[tuple[int, list[Stop]]]:
        scopes = {rule.record.scope for rule in rules}
        noted = {scope: self._store.notes(scope).read(STOPS, _AllStops).of for scope in scopes}
        found = (noted[rule.record.scope].get(rule.key, _Stops()) for rule in rules)
        return [(stops.count, stops.last) for stops in found]

    def count(self, breaches: Iterable[Breach], at: datetime) -> None:
        """One call is one stop, however many of its lines break the rule."""
        for breach in {(one.scope, one.id): one for one in breaches}.values():

            def add(noted: _AllStops, breach: Breach = breach) -> None:
                stops = noted.of.setdefault(_key(breach.scope, breach.id), _Stops())
                stops.count += 1
                stops.last = [Stop(at, breach.file or breach.pattern), *stops.last][:LAST_STOPS]

            self._store.notes(breach.scope).change(STOPS, _AllStops, add)

    def purge(self, records: Collection[Record]) -> None:
        keys = {_key(record.scope, record.id) for record in records}

        def drop(noted: _AllStops) -> None:
            noted.of = {key: stops for key, stops in noted.of.items() if key not in keys}

        is_shared = any(record.scope == "project" for record in records)
        for notes in self._store.all_notes(of_everyone=is_shared) if keys else ():
            if not keys.isdisjoint(notes.read(STOPS, _AllStops).of):
                notes.change(STOPS, _AllStops, drop)


def _key(scope: Scope, id: str) -> str:
    return digest_of(f"{scope}/{id.casefold()}", 20)
