"""The session layer: what one conversation holds in process memory."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from claude_mem.core.entry import Entry, Record, new_id, utc_now
from claude_mem.core.errors import NotFoundError
from claude_mem.core.results import Outcome
from claude_mem.core.text import both_ends

RECENT_TURNS = 20
TURN_CHARACTERS = 4_000
MOST_SESSIONS = 1_000


@dataclass(frozen=True, slots=True)
class Turn:
    """One recent message."""

    role: str
    text: str


@dataclass
class Session:
    """One conversation's recent turns, notes and working state."""

    turns: deque[Turn] = field(default_factory=lambda: deque(maxlen=RECENT_TURNS))
    notes: dict[str, Record] = field(default_factory=dict)
    quoted: set[str] = field(default_factory=set)
    """The episodes that it has been told."""
    briefed: set[tuple[str, str]] | None = None
    """The id and content of each memory in its briefing, once it has had one."""
    state: dict[str, Any] = field(default_factory=dict)
    """An agent's working state. It is the caller's own, and is never recalled."""

    def add_turn(self, role: str, text: str) -> None:
        self.turns.append(Turn(role, both_ends(text, TURN_CHARACTERS)))

    def catch_up(self, turns: Iterable[tuple[str, str]]) -> None:
        """Add the turns, by role and text, that it does not have yet."""
        for role, text in turns:
            if Turn(role, both_ends(text, TURN_CHARACTERS)) not in list(self.turns):
                self.add_turn(role, text)

    def add_note(self, entry: Entry) -> Outcome:
        if strangers := set(entry.supersedes) - self.notes.keys():
            raise NotFoundError(f'This session has no note with the id "{min(strangers)}".')
        retired = [self.notes.pop(old).id for old in entry.supersedes]
        notes = list(self.notes.values())
        if twin := next((note for note in notes if note.entry.content == entry.content), None):
            return Outcome.of("duplicate", twin, retired=retired)
        now = utc_now()
        note = Record(new_id(entry.content, now), "session", "entries", "", entry.dated(now))
        self.notes[note.id] = note
        return Outcome.of("superseded" if retired else "added", note, retired=retired)

    def update_note(self, note: Record, change: Callable[[Entry], Entry]) -> Record:
        self.notes[note.id] = Record(note.id, "session", "entries", "", change(note.entry))
        return self.notes[note.id]


class Sessions:
    """The sessions used most recently. None names the one that callers without an id share."""

    def __init__(self) -> None:
        self._sessions: OrderedDict[str | None, Session] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, session_id: str | None) -> Session:
        with self._lock:
            session = self._sessions.setdefault(session_id, Session())
            self._sessions.move_to_end(session_id)
            if len(self._sessions) > MOST_SESSIONS:
                self._sessions.popitem(last=False)
            return session

    def end(self, session_id: str | None) -> None:
        with self._lock:
            self._sessions.pop(session_id, None)

    def note(self, note_id: str) -> Record | None:
        with self._lock:
            return next(filter(None, (s.notes.get(note_id) for s in self._sessions.values())), None)

    def holding(self, note: Record) -> Session | None:
        with self._lock:
            return next((s for s in self._sessions.values() if note.id in s.notes), None)
