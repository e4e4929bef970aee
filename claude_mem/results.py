"""What Memory returns. Attributes here are the keys of the JSON that the front ends print."""

from datetime import date, datetime
from typing import Any, Literal, Self, TypeAlias

from msgspec import Struct

from claude_mem.entry import Kind, Record, Scope, Status
from claude_mem.text import counted

Action: TypeAlias = Literal["added", "duplicate", "superseded", "pending", "rejected"]


class Item(Struct, frozen=True, kw_only=True):
    """A stored memory."""

    id: str
    content: str
    type: Kind
    scope: Scope
    status: Status
    cues: list[str]
    tags: list[str]
    paths: list[str]
    importance: float
    pinned: bool
    supersedes: list[str]
    related: list[str]
    created_at: datetime | None
    expires_at: datetime | None
    cites: list[dict[str, Any]]
    source: dict[str, Any]
    metadata: dict[str, Any]
    extra: dict[str, Any]
    """The fields of its file that this version does not know."""
    disputed_with: list[str]
    """Live entries that replaced the same ancestor."""
    file: str | None
    """None for a session's note."""


class Hit(Item, frozen=True, kw_only=True):
    """A memory that a search or a recall found."""

    score: float
    parts: dict[str, float]
    """What the score is the sum of."""
    routes: list[str]
    """How it was found."""


class Outcome(Struct, frozen=True, kw_only=True):
    """What became of something that was offered as a memory."""

    action: Action
    id: str | None
    """None when nothing was written."""
    content: str
    type: Kind
    scope: Scope
    similar: list[str] = []
    """Live entries that it may repeat or contradict."""
    retired: list[str] = []
    """Entries that went to the archive. Restoring one undoes that."""
    reason: str | None = None

    @classmethod
    def of(cls, action: Action, record: Record, **details: Any) -> Self:
        entry = record.entry
        return cls(
            action=action,
            id=record.id,
            content=entry.content,
            type=entry.type,
            scope=record.scope,
            **details,
        )


class Recall(Struct, frozen=True, kw_only=True):
    """The memories to show Claude."""

    relevant: list[Hit]
    """Those that passed the gate for this prompt."""
    standing: list[Hit]
    """Those that hold whatever the prompt is."""
    text: str
    """Both, as a block for a prompt. Empty when there is nothing to say."""
    omitted: int = 0
    """How many a briefing had no room for."""
    gate: float | None = None
    """The relevance that a memory needed."""
    near_misses: list[Hit] = []
    """With explain=True, the best of those that were left out."""


class Sighting(Struct, frozen=True, kw_only=True):
    """One time that a memory was said."""

    at: datetime
    session: str | None = None
    turn: str | None = None
    quote: str | None = None
    """The user's words. None if they were not from a conversation, or have been forgotten."""
    source: dict[str, Any] = {}
    """What the caller of `add` gave as its source."""


class Spending(Struct, frozen=True):
    """What was asked of Claude on one day, by UTC."""

    day: date
    calls: int
    tokens: int
    """Input and output. A call that got no answer in time counts as its input."""
    cap: int

    def __str__(self) -> str:
        return f"{counted(self.calls, 'call')}, {self.tokens:,} of {self.cap:,} tokens"


class Finding(Struct, frozen=True):
    """One line of the doctor's report."""

    subject: str
    state: Literal["ok", "warning", "failed"]
    detail: str
