"""Which memories a search may return."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Self, get_args

from claude_mem.core.age import beside
from claude_mem.core.entry import KINDS, SCOPES, Kind, Record, Scope, Status
from claude_mem.core.errors import InputError
from claude_mem.core.fields import compile_patterns, read_argument, read_choice, read_day_or_time
from claude_mem.core.provenance import FORGOTTEN
from claude_mem.core.results import FilterOptions
from claude_mem.core.workspace import Workspace

LIVE: frozenset[Status] = frozenset({"live"})
EVERY_STATUS: frozenset[Status] = frozenset(get_args(Status))


@dataclass(frozen=True)
class Filter:
    """The options of a search, read and checked."""

    statuses: frozenset[Status] = LIVE
    types: frozenset[Kind] = frozenset()
    scopes: frozenset[Scope] = frozenset()
    tags: frozenset[str] = frozenset()
    path: str | None = None
    since: date | None = None
    until: date | None = None

    @classmethod
    def read(
        cls, options: FilterOptions, workspace: Workspace, also: Iterable[Status] = ()
    ) -> Self:
        if unknown := options.keys() - FilterOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        path, since, until = options.get("path"), options.get("since"), options.get("until")
        in_repo = workspace.in_repo(path) if path else None
        if path and in_repo is None:
            raise InputError(f"{path} is not in this project.")
        return cls(
            LIVE | frozenset(also),
            frozenset(
                read_argument("type", read_choice, v, KINDS) for v in _many(options.get("type"))
            ),
            frozenset(
                read_argument("scope", read_choice, v, SCOPES) for v in _many(options.get("scope"))
            ),
            frozenset(tag.strip().casefold() for tag in _many(options.get("tag"))),
            in_repo,
            read_argument("since", read_day_or_time, since) if since else None,
            read_argument("until", read_day_or_time, until) if until else None,
        )

    def admits(self, record: Record, status: Status) -> bool:
        entry, created = record.entry, record.entry.created_at
        since, until = self.since, self.until
        return (
            status in self.statuses
            and (status == "live" or not entry.source.get(FORGOTTEN))
            and (not self.types or entry.type in self.types)
            and (not self.scopes or record.scope in self.scopes)
            and (not self.tags or self.tags <= {tag.casefold() for tag in entry.tags})
            and (since is None or (created is not None and beside(since, created) >= since))
            and (until is None or (created is not None and beside(until, created) <= until))
            and (self.path is None or applies_to(entry.paths, self.path))
        )


def applies_to(patterns: tuple[str, ...], path: str) -> bool:
    """`path` is a file or a folder, from the repo's root."""
    if not patterns:
        return False
    spec = compile_patterns(patterns)
    may_be_folder = "." not in path.rpartition("/")[2][1:]
    return spec.match_file(path) or (may_be_folder and spec.match_file(f"{path}/"))


def _many(value: str | Iterable[str] | None) -> Iterable[str]:
    return [value] if isinstance(value, str) else value or ()
