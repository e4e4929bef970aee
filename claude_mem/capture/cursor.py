"""How far each conversation has been captured, and which of its turns are new."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta

import msgspec

from claude_mem.capture import prose
from claude_mem.capture.candidate import Candidate
from claude_mem.capture.sources.conversation import Conversation, Row
from claude_mem.capture.sources.files import Bookmark
from claude_mem.capture.sources.messages import Message
from claude_mem.core.entry import utc_now
from claude_mem.core.protocols import Notes, Store
from claude_mem.core.text import both_ends, digest_of, holds_any
from claude_mem.privacy.redaction import redact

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


ROWS_LOOKED_AHEAD = 50
LONGEST_REPLY = 1_500
"""The assistant's words only tell what the user's refer to."""


class TurnCursor:
    """Gives the turns of a conversation that its progress has not seen, and moves that on."""

    def __init__(self, conversation: Conversation, progress: Progress, *, is_free: bool) -> None:
        """`is_free` says that taking a turn twice costs nothing."""
        self._conversation = conversation
        self._progress = progress
        self._is_free = is_free
        self._seen = set(progress.seen)
        self.is_paused = False
        """Set it to stop at the end of the row. The next capture carries on from there."""

    def new_turns(self) -> Iterator[Message]:
        """A turn counts as taken in once the next one is asked for."""
        conversation, progress = self._conversation, self._progress
        start = progress.bookmarks.get(conversation.place)
        rows = conversation.rows(start, frozenset(self._seen))
        ahead = list(itertools.islice(rows, ROWS_LOOKED_AHEAD))
        again = self._said_again(ahead)
        for messages, bookmark in itertools.chain(ahead, rows):
            for message in messages:
                if self._was_seen_unstamped(message):
                    self._note(message.id, message)
                elif message is again or message.id not in self._seen:
                    name = self._unused(message.id) if message is again else message.id
                    yield msgspec.structs.replace(message, id=name, session=conversation.session)
                    self._note(name, message)
            if bookmark:
                progress.bookmarks[conversation.place] = bookmark
            if self.is_paused:
                return

    def _said_again(self, ahead: list[Row]) -> Message | None:
        """A caller that hands over only the latest turns gives no way to count repeats.

        Its "30 s" after "30 s" and "60 s" is a third turn, and not the first one again.
        """
        by_user = [one for messages, _ in ahead for one in messages if one.role == "user"]
        if len(ahead) == ROWS_LOOKED_AHEAD or not by_user or by_user[-1].id not in self._seen:
            return None
        *earlier, last = by_user
        if last.at:  # Said again, it would have another time and so another id.
            return None
        if not earlier and self._is_free and not self._conversation.is_named:
            return last
        latest = self._progress.latest
        comes_next = not earlier or digest_of(earlier[-1].text) == latest
        return last if comes_next and not last.session and digest_of(last.text) != latest else None

    def _was_seen_unstamped(self, message: Message) -> bool:
        """An id from words alone stands for one named or dated message: the first that asks."""
        if message.id in self._seen or message.plain_id not in self._seen:
            return False
        if (claim := f"{message.plain_id} claimed") in self._seen:
            return False
        self._progress.seen.append(claim)
        self._seen.add(claim)
        return True

    def _unused(self, name: str) -> str:
        while name in self._seen:
            name = digest_of(name, 12)
        return name

    def _note(self, name: str, message: Message) -> None:
        progress = self._progress
        progress.seen.append(name)
        self._seen.add(name)
        if message.role == "user":
            progress.latest = digest_of(message.text)
        if len(progress.seen) > 2 * MOST_SEEN:
            del progress.seen[:-MOST_SEEN]
            self._seen = set(progress.seen)


def cleaned(turn: Message, *, contacts: bool) -> Message:
    """Only what its writer said: no secrets, and nothing pasted or injected."""
    text = prose.own_words(prose.said(turn.text, contacts=contacts))
    text = both_ends(text, LONGEST_REPLY) if turn.role == "assistant" else text
    name = turn.name and redact(turn.name, contacts=contacts)
    text = "" if text == prose.PASTED else text
    return Message(turn.id, turn.role, text, turn.session, turn.at, name or None)
