"""global.json, the one file that holds many entries: reading it, and changing it in bulk."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from claude_mem.core import jsonfile, limits
from claude_mem.core.entry import SAFE_ID, Entry, Record
from claude_mem.core.errors import Problem, StoreError
from claude_mem.core.fields import FieldError, read_entry
from claude_mem.core.jsonfile import BrokenFileError
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import GLOBAL_FILE

_last_read: dict[str, Record] = {}
"""By the item as text. A change to a large file leaves nearly all its items as they were."""


def parse_global(data: bytes) -> tuple[list[Any], list[Record], list[Problem]]:
    """The array as it stands, and what it holds. One bad item does not hide the others."""
    global _last_read
    text = jsonfile.decode(data)
    items = jsonfile.parse(text) if text.strip() else []
    if not isinstance(items, list):
        raise BrokenFileError('must hold an array: [{"content": "..."}]', 1)
    records, problems, known, read = [], [], _last_read, dict[str, Record]()
    lines: list[dict[str | None, int]] = []
    for position, item in enumerate(items):
        try:
            record = known.get(spelled := repr(item)) or _record_of(item)
        except FieldError as error:
            lines = lines or jsonfile.key_lines(text)
            of_item = lines[position] if position < len(lines) else {}
            line = of_item.get(error.field) or of_item.get(None, 1)
            problems.append(Problem(GLOBAL_FILE, line, f"item {position + 1}: {error}"))
        else:
            records.append(read.setdefault(spelled, record))
    _last_read = read
    return items, records, problems


def _record_of(item: object) -> Record:
    entry = read_entry(item)
    unknown = dict(entry.unknown)
    given = unknown.pop("id", None)
    name = "" if given is None else str(given).strip()
    if name and not (isinstance(given, str | int) and SAFE_ID.fullmatch(name)):
        raise FieldError("id", "must be usable as a file's name, with 80 characters at most")
    name = name or f"global-{digest_of(entry.content, 10)}"
    return Record(name, "global", "entries", GLOBAL_FILE, entry.replace(unknown=unknown))


@dataclass(eq=False)
class Item:
    """One item of the array."""

    id: str
    entry: Entry
    fields: dict[str, Any]
    """As its author wrote them, until it is changed."""
    saved: Entry | None
    """As the file has it."""
    is_removed: bool = False


class GlobalItems:
    """The array while the lock is held. Changes gather here, and `save` writes them at once."""

    def __init__(
        self,
        read: Callable[[], bytes],
        write: Callable[[bytes], None],
        refusal: Callable[[Problem], StoreError],
    ) -> None:
        self._read, self._write, self._refusal = read, write, refusal
        self._changed: dict[Item, None] = {}
        self._data = b""
        self._items: list[Item] = []
        self._by_id: dict[str, list[Item]] = {}
        self._load()

    def find(self, record: Record) -> Item:
        named = [item for item in self._by_id[record.id] if not item.is_removed]
        if not named:
            raise StoreError(f"{record.id} was removed meanwhile.")
        return next((item for item in named if item.entry == record.entry), named[0])

    def add(self, id: str, entry: Entry) -> None:
        self._append(item := Item(id, entry, {}, None))
        self.change(item, entry)

    def change(self, item: Item, entry: Entry) -> None:
        item.entry, item.fields = entry, {"id": item.id} | entry.to_fields()
        self._changed[item] = None

    def remove(self, item: Item) -> None:
        item.is_removed = True
        self._changed[item] = None

    def save(self, *, with_removals: bool) -> None:
        due = [
            item
            for item in self._changed
            if item.entry != item.saved or (with_removals and item.is_removed)
        ]
        if not due:
            return
        if self._bytes() != self._data:
            self._take_in_edits()
        if with_removals:
            self._items = [item for item in self._items if not item.is_removed]
        data = jsonfile.dump([item.fields for item in self._items])
        if len(data) > max(limits.GLOBAL_BYTES, len(self._data)):
            raise StoreError(f"{GLOBAL_FILE} is full. Archive or forget some global memories.")
        self._write(data)
        self._data = data
        for item in due:
            item.saved = item.entry
        self._changed = {i: None for i in self._changed if i.is_removed and not with_removals}

    def _bytes(self) -> bytes:
        try:
            return self._read()
        except FileNotFoundError:
            return b""
        except BrokenFileError as error:
            raise self._refusal(Problem(GLOBAL_FILE, error.line, str(error))) from error

    def _load(self) -> None:
        self._data = self._bytes()
        try:
            items, records, problems = parse_global(self._data)
        except BrokenFileError as error:
            raise self._refusal(Problem(GLOBAL_FILE, error.line, str(error))) from error
        if problems:
            raise self._refusal(problems[0])
        self._items, self._by_id = [], defaultdict(list)
        for fields, record in zip(items, records, strict=True):
            named = {"id": record.id}
            self._append(Item(record.id, record.entry, named | fields | named, record.entry))

    def _append(self, item: Item) -> None:
        self._items.append(item)
        self._by_id[item.id].append(item)

    def _take_in_edits(self) -> None:
        """An editor takes no lock, and may have saved the file since it was read."""
        self._load()
        ours: dict[Item, Item] = {}
        for item in self._changed:
            if item.saved is None:
                self._append(item)
                continue
            same = (one for one in self._by_id[item.id] if _is_same(one.entry, item.saved))
            if (theirs := next((one for one in same if one not in ours), None)) is None:
                raise StoreError(f"{item.id} was edited while it was being changed. Try again.")
            ours[theirs] = item
        self._items = [ours.get(item, item) for item in self._items]
        self._by_id = defaultdict(list)
        for item in self._items:
            self._by_id[item.id].append(item)


def _is_same(one: Entry, other: Entry) -> bool:
    return one.to_fields() == other.to_fields()
