"""Tells a writer whether anyone else has written since its last turn, or left one unfinished."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from claude_mem.errors import ConflictError, InputError, NotFoundError, failing_as
from claude_mem.text import digest_of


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
