"""Tells a writer whether anyone else has written since its last turn, or left one unfinished."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from claude_mem.backends.files.entry_files import EntryFiles
from claude_mem.backends.files.setup import note_identity, require_known_format
from claude_mem.core import locks
from claude_mem.core.entry import Record, Scope
from claude_mem.core.errors import ConflictError, InputError, NotFoundError, failing_as
from claude_mem.core.text import digest_of
from claude_mem.write.transaction import Transaction

if TYPE_CHECKING:
    from claude_mem.index.index import Index


class Turns:
    """A clock would not do: two writers can have their turns within one tick."""

    def __init__(self) -> None:
        self._name = secrets.token_hex(8)

    def take(self, lock_file: Path) -> bool:
        """Call it under the lock, before writing. True if the last turn was also this writer's."""
        file, name = lock_file.with_suffix(".turn"), f"{self._name}{os.getpid():16}".encode()
        with failing_as(f"write {file}"):
            if not file.exists():
                mode = file.parent.stat().st_mode & 0o666  # As open as the lock is.
                file.touch(mode)
                file.chmod(mode)
            with file.open("r+b") as stream:
                if stream.read(len(name)) == name:
                    return True
                stream.seek(0)
                stream.write(name)
        return False


class Unfinished:
    """A file that is there from the start of a turn to its end, so only a crash costs a search."""

    def __init__(self, lock_file: Path, folder: Path) -> None:
        # Worktrees share the lock, but each has files of its own to put in order.
        self._file = lock_file.with_suffix(f".{digest_of(str(folder), 8)}.unfinished")

    def is_marked(self) -> bool:
        return os.path.lexists(self._file)

    @contextmanager
    def marked(self) -> Iterator[None]:
        with failing_as(f"write {self._file}"):
            if not self.is_marked():
                self._file.touch()
        try:
            yield
        except (InputError, NotFoundError, ConflictError):  # Refused, and not cut short.
            self._clear()
            raise
        self._clear()

    def _clear(self) -> None:
        with failing_as(f"remove {self._file}"):
            self._file.unlink(missing_ok=True)


Result = TypeVar("Result")


def write(
    index: "Index",
    scope: Scope,
    job: Callable[[Transaction], Result],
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

    def new_editor() -> Transaction:
        # Another process's write may be done before its event reaches this one's watcher.
        if not index.turns.take(lock_file) or concerning is None:
            index.hint(None)
        for record in concerning or ():
            index.hint(record.file)
        return Transaction(index.recent_snapshot(), EntryFiles(layout, scope, index.hint))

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

    return locks.write(lock_file, under_lock)
