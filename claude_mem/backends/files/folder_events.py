"""Says which files change under some folders: by inotify where there is that, else by watchdog."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

from claude_mem.core import system

if TYPE_CHECKING:
    from watchdog.observers.api import ObservedWatch

OnEvent: TypeAlias = Callable[[Path, Path | None], None]
"""Gets a watched folder and a file under it, or None if the folder has to be watched anew."""


class FolderEvents(Protocol):
    """A source of events."""

    def watch(self, folder: Path) -> None:
        """With its subfolders. Raises OSError."""

    def unwatch(self, folder: Path) -> None: ...

    def collect(self) -> None:
        """Pass on the events that are waiting."""

    def close(self) -> None: ...


def folder_events(on_event: OnEvent) -> FolderEvents:
    return _Inotify(on_event) if system.HAS_INOTIFY else _Watchdog(on_event)


class _Inotify(FolderEvents):
    """The kernel queues an event before the write returns, so after `collect` none is late."""

    def __init__(self, on_event: OnEvent) -> None:
        from inotify_simple import INotify, flags

        self._on_event = on_event
        self._open, self._flags = INotify, flags
        self._inotify: INotify | None = None
        self._places: dict[int, tuple[Path, Path]] = {}
        """For each of the kernel's watches, the folder that was asked for and its subfolder."""
        self._lock = threading.Lock()

    def watch(self, folder: Path) -> None:
        flags = self._flags
        mask = flags.CREATE | flags.MODIFY | flags.ATTRIB | flags.DELETE | flags.DELETE_SELF
        mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
        places = [folder]
        for place in places:
            with self._lock:
                self._inotify = self._inotify or self._open()
                self._places[self._inotify.add_watch(place, mask)] = folder, place
            with os.scandir(place) as listing:
                inner = (one for one in listing if one.is_dir(follow_symlinks=False))
                places += (Path(one) for one in inner if not one.name.startswith("."))

    def unwatch(self, folder: Path) -> None:
        with self._lock:
            for number, (top, _) in list(self._places.items()):
                if top == folder and self._inotify:
                    del self._places[number]
                    with suppress(OSError):  # It went with its folder.
                        self._inotify.rm_watch(number)

    def collect(self) -> None:
        with self._lock:
            for event in self._inotify.read(timeout=0) if self._inotify else ():
                if event.mask & self._flags.Q_OVERFLOW:
                    for folder, _ in self._places.values():
                        self._on_event(folder, None)
                elif event.wd in self._places:
                    folder, place = self._places[event.wd]
                    is_file = event.name and not event.mask & self._flags.ISDIR
                    self._on_event(folder, place / event.name if is_file else None)

    def close(self) -> None:
        with self._lock:
            if self._inotify:
                self._inotify.close()
            self._inotify = None


class _Watchdog(FolderEvents):
    """Its events come on a thread of its own, a moment after the change."""

    def __init__(self, on_event: OnEvent) -> None:
        from watchdog.observers import Observer

        self._on_event = on_event
        self._watches: dict[Path, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def watch(self, folder: Path) -> None:
        from watchdog import events

        on_event = self._on_event

        class Handler(events.FileSystemEventHandler):
            def on_any_event(self, event: events.FileSystemEvent) -> None:
                for path in filter(None, (event.src_path, event.dest_path)):
                    on_event(folder, None if event.is_directory else Path(os.fsdecode(path)))

            def on_events_lost(self, event: events.EventsLostEvent) -> None:
                on_event(folder, None)

        changes: list[type[events.FileSystemEvent]] = [
            events.FileCreatedEvent,
            events.FileModifiedEvent,
            events.FileMovedEvent,
            events.FileDeletedEvent,
            events.DirCreatedEvent,
            events.DirMovedEvent,
            events.DirDeletedEvent,
            events.EventsLostEvent,
        ]
        self._watches[folder] = self._observer.schedule(
            Handler(), str(folder), recursive=True, event_filter=changes
        )

    def unwatch(self, folder: Path) -> None:
        if watch := self._watches.pop(folder, None):
            self._observer.unschedule(watch)

    def collect(self) -> None:
        """None are kept waiting."""

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
