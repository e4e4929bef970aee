"""How far each conversation has been captured, and its turns that are waiting for Claude."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta

import msgspec

from claude_mem.capture.candidate import Candidate
from claude_mem.capture.sources.files import Bookmark
from claude_mem.capture.sources.messages import Message
from claude_mem.core.entry import utc_now
from claude_mem.core.protocols import Notes, Store
from claude_mem.core.text import digest_of, holds_any

GROUP = "conversations"
MOST_SEEN = 20_000
KEPT_FOR = timedelta(days=365)
WAIT_SECONDS = 600
"""The holder may be waiting for Claude, several times over."""


class Progress(msgspec.Struct, omit_defaults=True):
    """The note on one conversation."""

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


class ProgressNotes:
    """One user's note on each conversation in one project."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @contextmanager
    def holding(self, session: str, first_turn: str | None = None) -> Iterator[Progress]:
        """One process at a time works on a conversation, so that no turn is taken twice."""
        with self._notes.locked(name := _name(session), WAIT_SECONDS):
            progress = self._notes.read(name, Progress)
            if self._store.has_project and not progress.session:
                progress.answers = self._store.notes("global").read(name, Progress).answers
            if first_turn and not progress.seen:
                progress.seen = self._seen_with(first_turn)
            progress.session = session
            yield progress

    def sweep(self) -> None:
        """Claude Code deletes a transcript after a month, so one this old will not come again."""
        for name in self._notes.names(GROUP, before=utc_now() - KEPT_FOR):
            if not self._notes.read(name, Progress).waiting:
                self._notes.delete(name)

    def save(self, progress: Progress) -> None:
        del progress.seen[:-MOST_SEEN]
        name = _name(progress.session)
        if progress not in (self._notes.read(name, Progress), Progress(progress.session)):
            self._notes.write(name, progress)

    def seen_in(self, session: str) -> set[str]:
        return set(self._notes.read(_name(session), Progress).seen)

    def with_waiting_turns(self) -> dict[str, int]:
        found = (self._notes.read(name, Progress) for name in self._notes.names(GROUP))
        return {one.session: count for one in found if (count := one.waiting_user_turns)}

    def purge(self, texts: Collection[str], session: str | None) -> None:
        """What was seen stays seen, so that the same turns do not bring a memory back."""
        for notes in self._store.all_notes():
            for name in notes.names(GROUP):
                if _purged(notes.read(name, Progress), texts, session):
                    with notes.locked(name, WAIT_SECONDS):
                        _purged(progress := notes.read(name, Progress), texts, session)
                        notes.write(name, progress)

    @property
    def _notes(self) -> Notes:
        return self._store.notes(self._store.personal_scope)

    def _seen_with(self, turn: str) -> list[str]:
        """A forked conversation repeats turns that were captured, and perhaps forgotten since."""
        names = self._notes.names(GROUP, holding=turn)
        seen = (id for name in names for id in self._notes.read(name, Progress).seen)
        return list(dict.fromkeys(seen))


def _name(session: str) -> str:
    return f"{GROUP}/{digest_of(session, 20)}"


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
