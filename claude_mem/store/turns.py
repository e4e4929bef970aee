"""Tells a writer whether anyone else has written since its own last turn."""

import os
import secrets
from pathlib import Path

from claude_mem.errors import failing_as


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
