"""Runs a change under a scope's lock, against the store as the disk holds it then."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from claude_mem.entry import Record, Scope
from claude_mem.errors import InputError
from claude_mem.index.index import Index
from claude_mem.store import writer
from claude_mem.store.editor import Editor
from claude_mem.store.identity import note_identity
from claude_mem.store.setup import require_known_format
from claude_mem.store.shelves import Shelves
from claude_mem.store.turns import Unfinished

Result = TypeVar("Result")


def write(
    index: Index,
    scope: Scope,
    job: Callable[[Editor], Result],
    concerning: Sequence[Record] | None = None,
) -> Result:
    """If it is known which records the change is `concerning`, the others may go unread."""
    layout = index.layout
    if scope == "session":
        raise InputError("A session's note has no file, so it can only be edited or forgotten.")
    layout.require_writable(scope)
    require_known_format(layout)
    lock_file = layout.lock_of(scope)
    unfinished = Unfinished(lock_file, layout.folder_of(scope))

    def new_editor() -> Editor:
        # Another process's write may be done before its event reaches this one's watcher.
        if not index.turns.take(lock_file) or concerning is None:
            index.hint(None)
        for record in concerning or ():
            index.hint(record.file)
        return Editor(index.recent_roster(), Shelves(layout, scope, index.hint))

    def under_lock() -> Result:
        if unfinished.is_marked():
            index.hint(None)
            new_editor().recover()
        with unfinished.marked():
            if scope == "private":
                note_identity(layout)
            editor = new_editor()
            has_released = scope == "private" and editor.release_cooled_off()
            result = job(new_editor() if has_released else editor)
        index.last_scan.note_own_write()
        return result

    return writer.write(lock_file, under_lock)
