"""Fits a new entry in among those of its scope."""

import unicodedata
from collections.abc import Sequence

from claude_mem.entry import Entry, Record
from claude_mem.results import Action, Outcome
from claude_mem.store.editor import Editor


def wording_of(entry: Entry) -> tuple[str, frozenset[str]]:
    """Equal for entries that say the same thing, to the word, about the same files."""
    words = unicodedata.normalize("NFKC", entry.content).casefold().split()
    return " ".join(words).rstrip(".。!"), frozenset(entry.paths)


def admit(editor: Editor, entry: Entry, replaces: Sequence[Record]) -> Outcome:
    roster, wording = editor.roster, wording_of(entry)
    replaces = [editor.find(old) for old in replaces]
    retired = [old.id for old in replaces]
    peers = (r for r in roster.live if r.scope == editor.scope and r not in replaces)
    twin = next((record for record in peers if wording_of(record.entry) == wording), None)
    if twin is None:
        record = editor.add(entry, replaces)
    else:
        offered = entry.replace(supersedes=tuple(retired))
        record = editor.update(twin, lambda kept: reinforced(kept, offered))
        editor.retire(replaces)
    rivals = {head.id for old in replaces for head in roster.heads(old)} - {record.id, *retired}
    action: Action = "superseded" if replaces else "added" if twin is None else "duplicate"
    return Outcome.of(action, record, retired=retired, similar=sorted(rivals))


def restore(editor: Editor, record: Record) -> Outcome:
    record = editor.find(record)
    if editor.roster.status(record) == "live":
        return Outcome.of("duplicate", record)
    restored, retired = editor.restore(record)
    return Outcome.of(
        "superseded" if retired else "added", restored, retired=[r.id for r in retired]
    )


def reinforced(kept: Entry, offered: Entry) -> Entry:
    """What was said again adds to the entry, and takes nothing from it."""
    lists = ("cues", "tags", "related", "supersedes")
    return kept.replace(
        **{
            name: tuple(dict.fromkeys(getattr(kept, name) + getattr(offered, name)))
            for name in lists
        },
        type=offered.type if kept.type == "fact" and offered.type != "task" else kept.type,
        importance=kept.importance if offered.importance is None else offered.importance,
        pinned=kept.pinned or offered.pinned,
        expires_at=offered.expires_at or kept.expires_at,
        metadata=kept.metadata | offered.metadata,
    )


def inheriting(entry: Entry, old: Entry, *, keep_type: bool) -> Entry:
    """A new value for an old subject matters where and when the old one did."""
    return entry.replace(
        type=entry.type if keep_type else old.type,
        cues=entry.cues or old.cues,
        paths=entry.paths or old.paths,
        pinned=entry.pinned or old.pinned,
    )
