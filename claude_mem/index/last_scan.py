"""Decides whether an addition may rely on the last comparison of every file with the catalog."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from claude_mem.store import scan
from claude_mem.store.layout import Layout

ALWAYS_SCANNED_FILES = 500
TRUSTED_FOR_SCANS = 50
"""In times its own duration, so that scans take the same small share of a run of any size."""


class LastScan:
    """What it can miss is a file that was edited in place, or in a subfolder, moments ago."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folders: dict[str, int] | None = None
        self._trusted_until = 0.0

    @contextmanager
    def renewed(self) -> Iterator[None]:
        self._folders = None
        started, folders = time.monotonic(), scan.folder_stamps(self._layout)
        yield
        self._trusted_until = started + TRUSTED_FOR_SCANS * (time.monotonic() - started)
        self._folders = folders

    def holds(self, files: int, *, is_watched: bool) -> bool:
        is_recent = is_watched or time.monotonic() < self._trusted_until
        is_worth_it = files > ALWAYS_SCANNED_FILES and is_recent
        return is_worth_it and self._folders == scan.folder_stamps(self._layout)

    def note_own_write(self) -> None:
        if self._folders is not None:
            self._folders = scan.folder_stamps(self._layout)
