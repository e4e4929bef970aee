"""Finds what is wrong in a store. Needs no model."""

from collections.abc import Iterator

from claude_mem.errors import Problem
from claude_mem.store.layout import CONFIG_FILE
from claude_mem.store.roster import Roster

NEARLY_JSON = (".json.txt", ".jsonc", ".json5", ".jsn")


def problems_among(roster: Roster) -> list[Problem]:
    """What no single file shows."""
    return [*_clashing_ids(roster), *_misplaced_files(roster)]


def _clashing_ids(roster: Roster) -> Iterator[Problem]:
    for records in roster.by_name.values():
        if len(records) > 1:
            first, *others = sorted(str(roster.layout.path_of(r.file)) for r in records)
            for other in others:
                holder = "another item" if other == first else first
                message = f'has the id "{records[0].id}", and so has {holder}; rename one of them'
                yield Problem(other, None, message)


def _misplaced_files(roster: Roster) -> Iterator[Problem]:
    if not roster.layout.has_store:
        return
    store = roster.layout.folder_of("project")
    for file in sorted(store.glob("[!.]*.json")):
        if file.name != CONFIG_FILE and not file.name.endswith(".schema.json"):
            yield Problem(str(file), None, "is not read; memories go in entries/")
    if not (store / "entries").is_symlink():
        for file in sorted((store / "entries").rglob("[!.]*")):
            if file.name.lower().endswith(NEARLY_JSON):
                yield Problem(str(file), None, "is not read; a memory's name must end in .json")
