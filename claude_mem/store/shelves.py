"""Writes, moves and removes the entries of one scope. Callers hold that scope's lock."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from claude_mem import jsonfile, limits
from claude_mem.entry import Entry, Record, Scope, Shelf
from claude_mem.errors import InputError, Problem, StoreError, failing_as
from claude_mem.jsonfile import BrokenFileError
from claude_mem.store import durable, news, reading
from claude_mem.store.layout import GLOBAL_FILE, Layout


class Shelves:
    def __init__(self, layout: Layout, scope: Scope, on_change: Callable[[str], None]) -> None:
        self.scope = scope
        self._layout = layout
        self._on_change = on_change
        # In the git dir, `git add` cannot take the draft of a writer that was killed.
        self._drafts = layout.require_project().git_dir if scope == "project" else None

    def create(self, name: str, entry: Entry, shelf: Shelf = "entries", folder: str = "") -> Record:
        data = _within_limit(entry)
        if (self.scope, shelf) == ("global", "entries"):
            items, _ = self._read_global()
            self._write_global([*items, {"id": name} | entry.to_fields()])
            return Record(name, self.scope, shelf, GLOBAL_FILE, entry)
        news.note_met(self._layout, [Record(name, self.scope, shelf, "", entry)])
        file = self._place(shelf, f"{folder}/{name}.json".lstrip("/"), data)
        return Record(name, self.scope, shelf, file, entry)

    def update(self, record: Record, change: Callable[[Entry], Entry]) -> Record:
        """Apply `change` to the entry as it is on disk now, because editors take no lock."""
        if record.file == GLOBAL_FILE:
            items, at, before = self._find_global(record)
        else:
            before = self._read(record)[1]
        after = change(before)
        if after != before:
            data = _within_limit(after)
            if record.file == GLOBAL_FILE:
                items[at] = {"id": record.id} | after.to_fields()
                self._write_global(items)
            else:
                if after.gist != before.gist:
                    news.note_met(self._layout, [msgspec.structs.replace(record, entry=after)])
                self._write(record.file, data)
        return Record(record.id, record.scope, record.shelf, record.file, after, record.key)

    def move(self, record: Record, shelf: Shelf) -> Record:
        """The destination is written first, so a crash leaves two copies and never none."""
        if record.file == GLOBAL_FILE:
            items, at, entry = self._find_global(record)
            fields = {key: value for key, value in items[at].items() if key != "id"}
            file = self._place(shelf, f"{record.id}.json", jsonfile.dump(fields))
        else:
            data, entry = self._read(record)
            if (self.scope, shelf) == ("global", "entries"):
                file = self.create(record.id, entry).file
            else:
                file = self._place(shelf, record.file.split("/", 2)[2], data)
        if self._current(record) != entry:
            raise StoreError(f"{record.id} was edited while it was being moved. Try again.")
        self.remove(record)
        return Record(record.id, record.scope, shelf, file, entry)

    def remove(self, record: Record) -> None:
        if record.file == GLOBAL_FILE:
            items, at, _ = self._find_global(record)
            self._write_global(items[:at] + items[at + 1 :])
            return
        path = self._path(record.file)
        if self.scope == "project" and _is_alone(path):
            # Git would take the move of a last file for a renamed folder, and send new files along.
            durable.write_file(path.with_name(".gitkeep"), b"", private=False, drafts=self._drafts)
        durable.remove_file(path)
        self._on_change(record.file)

    def sweep(self) -> None:
        durable.sweep(self._layout.folder_of(self.scope), deep=True)
        if self.scope == "global":
            durable.sweep(self._layout.path_of(GLOBAL_FILE).resolve().parent)
        elif self._drafts:
            durable.sweep(self._drafts)

    def require_writable(self) -> None:
        """Fail before a change of several steps takes its first."""
        if self.scope == "global":
            self._read_global()

    def _current(self, record: Record) -> Entry:
        return self._find_global(record)[2] if record.file == GLOBAL_FILE else self._read(record)[1]

    def _place(self, shelf: Shelf, name: str, data: bytes) -> str:
        """Never overwrite: if the name is taken, a numbered subfolder keeps the id as it is."""
        for attempt in itertools.count(1):
            file = f"{self.scope}/{shelf}/{f'{attempt}/' if attempt > 1 else ''}{name}"
            path = self._path(file)
            with failing_as(f"read {path}"):
                # An equal file is written again: whoever left it may not have lived to sync it.
                if not path.exists() or (path.is_file() and path.read_bytes() == data):
                    self._write(file, data)
                    break
        return file

    def _path(self, file: str) -> Path:
        path = self._layout.path_of(file)
        if self.scope == "project" and path.resolve() != path:
            raise StoreError(f"{path} is behind a link, and links in a store are not followed.")
        return path

    def _write(self, file: str, data: bytes) -> None:
        path = self._path(file)
        target = path.resolve() if file == GLOBAL_FILE else path
        durable.write_file(target, data, private=self.scope != "project", drafts=self._drafts)
        self._on_change(file)

    def _read(self, record: Record) -> tuple[bytes, Entry]:
        try:
            data = reading.read_bytes(self._layout, record.file)
            return data, reading.parse_entry(data)
        except FileNotFoundError as error:
            raise StoreError(f"{record.id} was removed meanwhile.") from error
        except BrokenFileError as error:
            raise self._refusal(Problem(record.file, error.line, str(error))) from error

    def _read_global(self) -> tuple[list[dict[str, Any]], list[Record]]:
        try:
            items, contents = reading.parse_global(reading.read_bytes(self._layout, GLOBAL_FILE))
        except FileNotFoundError:
            return [], []
        except BrokenFileError as error:
            raise self._refusal(Problem(GLOBAL_FILE, error.line, str(error))) from error
        if contents.problems:
            raise self._refusal(contents.problems[0])
        pairs = zip(items, contents.records, strict=True)
        return [{"id": r.id} | item | {"id": r.id} for item, r in pairs], contents.records

    def _find_global(self, record: Record) -> tuple[list[dict[str, Any]], int, Entry]:
        items, records = self._read_global()
        named = [at for at, other in enumerate(records) if other.id == record.id]
        if not named:
            raise StoreError(f"{record.id} was removed meanwhile.")
        at = next((at for at in named if records[at].entry == record.entry), named[0])
        return items, at, records[at].entry

    def _write_global(self, items: list[dict[str, Any]]) -> None:
        data = jsonfile.dump(items)
        if len(data) > limits.GLOBAL_BYTES:
            raise StoreError(f"{GLOBAL_FILE} is full. Archive or forget some global memories.")
        self._write(GLOBAL_FILE, data)

    def _refusal(self, problem: Problem) -> StoreError:
        located = Problem(str(self._layout.path_of(problem.file)), problem.line, problem.message)
        return StoreError(f"{located}. Fix that file first; it was left as it is.")


def _within_limit(entry: Entry) -> bytes:
    data = jsonfile.dump(entry.to_fields())
    if len(data) > limits.ENTRY_BYTES:
        raise InputError(f"An entry may take {limits.ENTRY_BYTES // 1024} KB, and this is larger.")
    return data


def _is_alone(path: Path) -> bool:
    with failing_as(f"list {path.parent}"):
        others = (other.name for other in path.parent.iterdir() if other != path)
        return not any(name == ".gitkeep" or name.endswith(".json") for name in others)
