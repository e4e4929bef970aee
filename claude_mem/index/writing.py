"""Runs a change under a scope's lock, against the store as the disk holds it then."""

from collections.abc import Callable
from typing import TypeVar

from claude_mem.entry import Scope
from claude_mem.errors import InputError
from claude_mem.index.index import Index
from claude_mem.store import writer
from claude_mem.store.editor import Editor
from claude_mem.store.identity import note_identity
from claude_mem.store.shelves import Shelves

Result = TypeVar("Result")


def write(index: Index, scope: Scope, job: Callable[[Editor], Result]) -> Result:
    layout = index.layout
    if scope == "session":
        raise InputError("A session's note has no file, so it can only be edited or forgotten.")
    layout.require_writable(scope)

    def new_editor() -> Editor:
        # Another process's write may be done before its event reaches this one's watcher.
        return Editor(index.roster(scan_all=True), Shelves(layout, scope, index.hint))

    def under_lock() -> Result:
        if scope != "private":
            return job(new_editor())
        note_identity(layout)
        editor = new_editor()
        return job(new_editor() if editor.release_cooled_off() else editor)

    return writer.write(layout.lock_of(scope), under_lock)
