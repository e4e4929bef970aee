"""What an imported entry's `source` says about the file that it follows."""

from typing import Any, NamedTuple

from claude_mem.core.entry import Entry, Record

HASH = "hash"
"""Of the imported words, so that a person's later edits to the entry are left alone."""
EDITION = "edition"
"""A digest of the whole file at that time. While that holds, the file has no new rule."""
ALSO = "also"
"""The other files that have the very same rule, each with its `file`, `origin` and `hash`."""
REMOVED = "removed"
"""Its rule has left the file, so it comes back if that does. The edition that lacked it."""
FORGOTTEN = "forgotten"
"""It only stands in for an entry that was forgotten, to keep that rule from being imported."""


class SourceFile(NamedTuple):
    """A tracked file names no path of this machine, so files from elsewhere go by a digest."""

    file: str
    origin: str = ""

    @classmethod
    def of(cls, source: dict[str, Any]) -> "SourceFile":
        return cls(str(source.get("file", "")), str(source.get("origin", "")))

    @property
    def fields(self) -> dict[str, str]:
        return {name: value for name, value in self._asdict().items() if value}


def hash_of(entry: Entry) -> str:
    return str(entry.source.get(HASH, ""))


def hashes_of(entry: Entry) -> dict[SourceFile, str]:
    """In its own file, and in each of the others."""
    others = also if isinstance(also := entry.source.get(ALSO), list) else []
    sources = (one for one in (*others, entry.source) if isinstance(one, dict) and HASH in one)
    return {SourceFile.of(source): str(source[HASH]) for source in sources}


def detached(entry: Entry) -> Entry:
    """It still names its file, and no longer follows it."""
    ties = HASH, EDITION, ALSO, REMOVED
    return entry.replace(source={key: one for key, one in entry.source.items() if key not in ties})


def stand_in(record: Record) -> tuple[str, Entry] | None:
    """The id and the entry that keep a rule out, once its entry is forgotten."""
    source = record.entry.source
    if HASH not in source or source.get(REMOVED) or source.get(FORGOTTEN):
        return None
    kept = {key: source[key] for key in (HASH, ALSO) if key in source} | {FORGOTTEN: True}
    content = "A rule that was forgotten. Delete this file to let it be imported again."
    id = "forgotten-" + "".join(filter(str.isalnum, hash_of(record.entry)))[:40]
    return id, Entry(content, source=SourceFile.of(source).fields | kept)
