"""What Memory returns. Attributes here are the keys of the JSON that the front ends print."""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, TypedDict

from msgspec import Struct

from claude_mem.core.age import day_of
from claude_mem.core.entry import Kind, Record, Scope, Status
from claude_mem.core.guard import Guarded
from claude_mem.core.text import counted

Action: TypeAlias = Literal["added", "duplicate", "superseded", "pending", "rejected"]
Stage: TypeAlias = Literal["commits", "transcripts", "meaning"]
OnProgress: TypeAlias = Callable[[Stage, int, int], object]
"""Is told how much of a stage is done, and of how much."""


class Correction(Struct, frozen=True):
    """What the user has since said against a memory. `id` names it in the inbox."""

    id: str
    at: datetime | None
    content: str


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
    guard: Any = None
    """What it forbids, as its file has it."""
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
    stale: list[str]
    """What has happened to the code that it cites."""
    revision: str
    """Changes whenever one of its fields does."""
    file: str | None
    """None for a session's note."""
    correction: Correction | None = None


Skip: TypeAlias = Callable[[Item], bool]
"""True of a memory that its reader has from elsewhere, and that should leave room for another."""


class Revision(Item, frozen=True, kw_only=True):
    """A link in a chain of memories, with what git knows of it."""

    author: str | None
    """None until it is committed, and for a personal memory."""
    committed_at: datetime | None
    edited_by: str | None
    edited_at: datetime | None


class Hit(Item, frozen=True, kw_only=True):
    """A memory that a search or a recall found."""

    score: float
    parts: dict[str, float]
    """What the score is the sum of."""
    routes: list[str]
    """How it was found."""
    older_than: list[str] = []
    """Newer entries that may contradict it. They come first, unless the reader has them already."""
    needed: float | None = None
    """With explain=True: the relevance that it needed, which depends on the best match's."""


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
    spared: list[str] = []
    """Pinned, guarded or shared entries that it would replace if asked. `reason` says how."""
    reason: str | None = None
    """Why it was rejected or, if it was kept beside an entry that it would replace, what to do."""

    @property
    def is_withdrawal(self) -> bool:
        """The user asked not to have something kept, and `reason` says what was done."""
        return self.action == "rejected" and not self.content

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


class Utterance(Struct, frozen=True, kw_only=True):
    """One turn of a past conversation."""

    id: str
    role: Literal["user", "assistant"]
    name: str | None
    at: datetime
    text: str


class Episode(Struct, frozen=True, kw_only=True):
    """One job in a past conversation, or one commit."""

    id: str
    kind: Literal["conversation", "commit"]
    at: datetime
    text: str
    """The turn that a search found, the quotation that was told, or all of it."""
    title: str
    """How it began: the start of the request, or the commit's subject."""
    session: str | None = None
    commit: str | None = None
    branch: str | None = None
    paths: list[str] = []
    """The files that it changed."""
    reverted_by: str | None = None
    resume: str | None = None
    """The command that resumes its conversation in Claude Code."""
    turn: str | None = None
    """With `role` and `name`: the turn that `text` is from, if it is from one."""
    role: Literal["user", "assistant"] | None = None
    name: str | None = None
    score: float | None = None
    told_as: Literal["quotation", "pointer", "statement", "hand-off"] | None = None
    turns: list[Utterance] = []
    """Only when one episode is asked for by its id."""


class Learned(Struct, frozen=True, kw_only=True):
    """What one run of `learn` read that was new."""

    commits: int = 0
    conversations: int = 0
    turns: int = 0
    skipped: list[str] = []
    """Why each file that is no transcript was passed over."""


class EpisodeCounts(Struct, frozen=True):
    """How much of the past is kept."""

    conversations: int = 0
    jobs: int = 0
    commits: int = 0

    def __str__(self) -> str:
        jobs, commits = counted(self.jobs, "job"), counted(self.commits, "commit")
        return f"{jobs} in {counted(self.conversations, 'conversation')}, and {commits}"


class Recall(Struct, frozen=True, kw_only=True):
    """The memories to show Claude."""

    relevant: list[Hit]
    """Those that passed the gate for this prompt."""
    standing: list[Hit]
    """Those that hold whatever the prompt is."""
    text: str
    """All that is told, as a block for a prompt. Empty when there is nothing to say."""
    episodes: list[Episode] = []
    """The past conversations and commits that it quotes."""
    omitted: int = 0
    """How many a briefing had no room for."""
    gate: float | None = None
    """The relevance that the best memory needed."""
    near_misses: list[Hit] = []
    """With explain=True, the best of those that were left out."""
    arrived: list[Item] = []
    """In a briefing: the team's memories that are new since this person's last one."""
    changed: list[Item] = []
    """Likewise, those that were edited or replace an earlier one."""


class Retrieved(list[Hit]):
    """A recall's entries as one list, which still knows the episodes that go with them."""

    def __init__(self, recall: Recall) -> None:
        super().__init__([*recall.relevant, *recall.standing])
        self.recall = recall

    @property
    def is_unchanged(self) -> bool:
        return self == [*self.recall.relevant, *self.recall.standing]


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


class Use(Struct, frozen=True):
    """What one person has had of a memory."""

    count: int = 0
    last_used: datetime | None = None
    feedback: int = 0
    """How many times more it was called useful than not."""


class Used(Item, frozen=True, kw_only=True):
    """A memory with its use."""

    use: Use


class Day(Struct, frozen=True):
    """One of the user's days in one project."""

    day: date
    recalls: int = 0
    answered: int = 0
    """The recalls that found something relevant."""
    tokens: int = 0
    """Given to Claude as memories, on the high side."""
    spent: int = 0
    """Asked of Claude for memory, by all projects."""

    @classmethod
    def of(cls, recall: "Logged", *, has_uses: bool) -> Self:
        """What one recall adds to its day. Only prompts are counted as recalls."""
        is_prompt, is_answered = recall.kind == "prompt", has_uses or bool(recall.episodes)
        return cls(day_of(recall.at), int(is_prompt), int(is_prompt and is_answered), recall.tokens)


class Stats(Struct, frozen=True, kw_only=True):
    """What is kept, and how it has been used."""

    live: int
    by_type: dict[Kind, int]
    by_scope: dict[Scope, int]
    by_status: dict[Status, int]
    most_used: list[Used]
    never_used: list[Item]
    """The oldest. Standing memories are given unasked, so they are not among them."""
    never_used_count: int
    tokens_injected: int
    tokens_spent: int
    days: list[Day]
    episodes: EpisodeCounts = EpisodeCounts()
    guards: list[Guarded] = []


class Reason(Struct, frozen=True):
    """Why one memory was given."""

    id: str
    scope: Scope
    is_relevant: bool
    """Otherwise it is a standing one."""
    score: float
    parts: dict[str, float]
    routes: list[str]
    content: str | None = None
    """Its words today. The log holds none."""


class Logged(Struct, frozen=True, kw_only=True):
    """One recall."""

    at: datetime
    kind: Literal["prompt", "briefing", "file", "error"]
    subject: str
    """The file, or the redacted start of the prompt if anything was relevant to it."""
    session: str | None
    gate: float | None
    tokens: int
    memories: list[Reason]
    episodes: list[str] = []
    """The ids of those that were told."""


class Topic(Struct, frozen=True):
    """Memories that are about one thing."""

    label: str
    memories: list[Item]
    """The most typical first."""


class Proposal(Struct, frozen=True, kw_only=True):
    """One thing that tidying would do, or has done."""

    action: Literal["archive", "merge", "flag"]
    memories: list[Item]
    reason: str
    content: str | None = None
    """What a merge puts in their place."""
    is_done: bool = False
    fix: str | None = None
    """For a flag, which is left to a person: a command that settles it."""


class Finding(Struct, frozen=True):
    """One line of the doctor's report."""

    subject: str
    state: Literal["ok", "warning", "failed"]
    detail: str


class Copied(Struct, frozen=True):
    """How much a store held that was copied."""

    users: int
    entries: int
    conversations: int


class Change(Struct, frozen=True):
    """What a watcher saw happen to an entry's file."""

    kind: Literal["added", "changed", "removed", "broken"]
    subject: str
    """The entry's id, or the broken file with its line and fault."""
    scope: Scope | None = None


class FilterOptions(TypedDict, total=False):
    """Several types or scopes mean any of them, and several tags mean all of them."""

    type: str | Iterable[str] | None
    scope: str | Iterable[str] | None
    tag: str | Iterable[str] | None
    path: str | Path | None
    since: str | date | None
    until: str | date | None
