"""Which of the team's memories one person has met, so that a briefing can tell them the rest."""

from collections.abc import Iterable
from pathlib import Path

from claude_mem.backends.files.layout import Layout
from claude_mem.core import durable
from claude_mem.core.entry import Record
from claude_mem.core.errors import failing_as
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import digest_of

HAS_BEEN_HERE = "*"


def note_met(layout: Layout, records: Iterable[Record]) -> None:
    """Nothing is ever taken out, so going back to another branch brings no news."""
    _append(layout, [_mark(record) for record in records if record.scope == "project"])


def take_news(snapshot: Snapshot) -> tuple[list[Record], list[Record]]:
    """What arrived and what changed since this was last asked. The first time, nothing has."""
    layout = snapshot.layout
    if not layout.has_store:
        return [], []
    with failing_as(f"read {_file(layout)}"):
        text = _file(layout).read_text("ascii", "replace") if _file(layout).exists() else ""
    marks = set(text.split())
    unmet = [r for r in snapshot.live if r.scope == "project" and _mark(r) not in marks]
    if HAS_BEEN_HERE not in marks:
        _append(layout, [*map(_mark, unmet), HAS_BEEN_HERE])
        return [], []
    note_met(layout, unmet)
    names = {mark.partition(":")[0] for mark in marks}

    def is_known(record: Record) -> bool:
        chain = (record.name, *snapshot.lineage.ancestors(record.name))
        return any(digest_of(name, 10) in names for _, name in chain)

    return [r for r in unmet if not is_known(r)], [r for r in unmet if is_known(r)]


def _mark(record: Record) -> str:
    return f"{digest_of(record.name[1], 10)}:{record.entry.gist}"


def _append(layout: Layout, marks: list[str]) -> None:
    if marks:
        file = _file(layout)
        durable.make_folder(file.parent, private=True)
        with failing_as(f"write {file}"), open(file, "ab", opener=durable.for_its_owner) as stream:
            # The line break comes first, to end a mark that a full disk cut short.
            stream.write("".join(f"\n{mark}" for mark in marks).encode())


def _file(layout: Layout) -> Path:
    return layout.notes_folder("private") / "met.txt"
