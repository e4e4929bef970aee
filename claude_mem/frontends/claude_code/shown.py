"""What each conversation has been shown. Losing it only means that something is said twice."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from claude_mem.core import durable, service_client
from claude_mem.core.errors import failing_as
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code.event import Event

if TYPE_CHECKING:
    from claude_mem.core.results import Episode, Item, Recall

LOCK_SECONDS = 2
KEPT_SECONDS = 30 * 24 * 3_600


class Shown:
    """Digests of the entries and episodes that one conversation has been given."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._marks: set[bytes] = set()
        with suppress(FileNotFoundError):
            self._marks.update(file.read_bytes().split() if file else ())

    @classmethod
    @contextmanager
    def of(cls, event: Event) -> Iterator[Self]:
        """Locked, because Claude reads several files at once."""
        from claude_mem.core import locks

        if event.canary or not event.session:
            yield cls(None)
            return
        file = _folder(event.workspace) / digest_of(f"{event.session} {event.agent}", 20)
        with locks.locked(file.with_suffix(".lock"), LOCK_SECONDS):
            with failing_as(f"read {file}"):
                if event.name == "SessionStart":
                    _begin(event, file)
                shown = cls(file)
            yield shown

    def has(self, item: "Item") -> bool:
        return _mark(item) in self._marks

    def has_episode(self, episode: "Episode") -> bool:
        return _episode_mark(episode) in self._marks

    @property
    def pointers(self) -> int:
        return sum(mark.startswith(b"pointer") for mark in self._marks)

    def add(self, recall: "Recall") -> None:
        new = [*map(_mark, recall.relevant + recall.standing), *map(_episode_mark, recall.episodes)]
        if self._file and (marks := b"".join(mark + b"\n" for mark in new)):
            with open(self._file, "ab", opener=durable.for_its_owner) as file:
                file.write(marks)


def last_start(workspace: Workspace) -> float | None:
    """When a conversation last began in this project."""
    file = _start_file(workspace)
    return file.stat().st_mtime if file.exists() else None


def _begin(event: Event, file: Path) -> None:
    if event.source != "resume":  # Any other start has an empty context, or only a summary.
        file.unlink(missing_ok=True)
    _start_file(event.workspace).touch(durable.OWNER_ONLY_FILE)
    for other in file.parent.iterdir():
        with suppress(FileNotFoundError):
            if other.stem != file.stem and time.time() - other.stat().st_mtime > KEPT_SECONDS:
                other.unlink()


def _mark(item: "Item") -> bytes:
    """An entry that was edited since is news again. A digest leaves nothing to forget."""
    corrected = f" {item.correction.id}" if item.correction else ""
    return digest_of(f"{item.scope} {item.id} {item.content}{corrected}").encode()


def _episode_mark(episode: "Episode") -> bytes:
    """A job that has gone on since is news again, and so is each personal statement in it."""
    which = episode.text if episode.told_as == "statement" else (episode.at, episode.reverted_by)
    return f"{episode.told_as}:{digest_of(f'{episode.id} {which}')}".encode()


def _folder(workspace: Workspace) -> Path:
    return Path(service_client.service_file(workspace.base_home, "shown"))


def _start_file(workspace: Workspace) -> Path:
    return _folder(workspace) / f"{workspace.project.key if workspace.project else 'global'}.start"
