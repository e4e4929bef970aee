"""How far each conversation has been captured, and its turns that are waiting for Claude."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from claude_mem.backends.files.layout import Layout
from claude_mem.capture.candidate import Candidate
from claude_mem.capture.sources.files import Bookmark
from claude_mem.capture.sources.messages import Message
from claude_mem.core import locks
from claude_mem.core.durable import read_note, write_note
from claude_mem.core.entry import Scope
from claude_mem.core.errors import failing_as
from claude_mem.core.text import digest_of, holds_any

MOST_SEEN = 20_000
KEPT_SECONDS = 365 * 24 * 3_600
WAIT_SECONDS = 600
"""The holder may be waiting for Claude, several times over."""


class Progress(msgspec.Struct, omit_defaults=True):
    session: str = ""
    seen: list[str] = []
    """The ids of the latest turns that were taken in."""
    latest: str = ""
    """A digest of the user's last words."""
    bookmarks: dict[str, Bookmark] = {}
    waiting: list[Message] = []
    """Redacted already."""
    answers: dict[str, list[Candidate]] = {}
    """Claude's, for turns that a dry run, a failed write or a missing store left uncaptured."""
    bad_answers: int = 0

    @property
    def waiting_user_turns(self) -> int:
        return sum(turn.role == "user" for turn in self.waiting)


class Conversations:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    @contextmanager
    def holding(self, session: str, first_turn: str | None = None) -> Iterator[Progress]:
        """One process at a time works on a conversation, so that no turn is taken twice."""
        with self._holding(self._file(session)) as progress:
            if self._layout.has_store and not progress.session:
                progress.answers = read_note(self._file(session, "global"), Progress).answers
            if first_turn and not progress.seen:
                progress.seen = self._seen_with(first_turn)
            progress.session = session
            yield progress

    def sweep(self) -> None:
        """Claude Code deletes a transcript after a month, so one this old will not come again."""
        for file in self._folder().glob("*.json"):
            with failing_as(f"remove {file}"), suppress(FileNotFoundError):
                is_old = time.time() - file.stat().st_mtime > KEPT_SECONDS
                if is_old and not read_note(file, Progress).waiting:
                    file.unlink()
                    file.with_suffix(".lock").unlink()

    def save(self, progress: Progress) -> None:
        del progress.seen[:-MOST_SEEN]
        file = self._file(progress.session)
        if progress != read_note(file, Progress) and progress != Progress(progress.session):
            write_note(file, progress)

    def seen_in(self, session: str) -> set[str]:
        return set(read_note(self._file(session), Progress).seen)

    def with_waiting_turns(self) -> dict[str, int]:
        notes = (read_note(file, Progress) for file in sorted(self._folder().glob("*.json")))
        return {note.session: count for note in notes if (count := note.waiting_user_turns)}

    def purge(self, texts: Collection[str], session: str | None) -> None:
        """What was seen stays seen, so that the same turns do not bring a memory back."""
        for folder in self._layout.notes_folders():
            for file in sorted(folder.glob("conversations/*.json")):
                if _purged(read_note(file, Progress), texts, session):
                    with self._holding(file) as progress:
                        _purged(progress, texts, session)
                        write_note(file, progress)

    @contextmanager
    def _holding(self, file: Path) -> Iterator[Progress]:
        with locks.locked(file.with_suffix(".lock"), WAIT_SECONDS):
            yield read_note(file, Progress)

    def _seen_with(self, turn: str) -> list[str]:
        """A forked conversation repeats turns that were captured, and perhaps forgotten since."""
        seen: list[str] = []
        for file in self._folder().glob("*.json"):
            with failing_as(f"read {file}"), suppress(FileNotFoundError):
                if f'"{turn}"'.encode() in file.read_bytes():
                    seen += read_note(file, Progress).seen
        return list(dict.fromkeys(seen))

    def _folder(self, scope: Scope = "private") -> Path:
        layout = self._layout
        return layout.notes_folder(scope if layout.has_store else "global") / "conversations"

    def _file(self, session: str, scope: Scope = "private") -> Path:
        return self._folder(scope) / f"{digest_of(session, 20)}.json"


def _purged(progress: Progress, texts: Collection[str], session: str | None) -> bool:
    def must_go(*words: str) -> bool:
        return progress.session == session or holds_any("\n".join(words), texts)

    before = len(progress.waiting), len(progress.answers)
    progress.waiting = [turn for turn in progress.waiting if not must_go(turn.text)]
    progress.answers = {
        batch: found
        for batch, found in progress.answers.items()
        if not any(must_go(one.entry.content, one.quote) for one in found)
    }
    return before != (len(progress.waiting), len(progress.answers))
