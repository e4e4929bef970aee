"""One memory, as its file holds it."""

import re
import secrets
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, TypeAlias, get_args

import msgspec
from msgspec import Meta

from claude_mem.core import limits
from claude_mem.core.patterns import regex
from claude_mem.core.text import digest_of

Kind: TypeAlias = Literal["constraint", "preference", "decision", "fact", "task"]
Scope: TypeAlias = Literal["project", "private", "global", "session"]
Shelf: TypeAlias = Literal["entries", "archive", "inbox"]
Status: TypeAlias = Literal["live", "pending", "superseded", "archived", "expired"]

KINDS: tuple[Kind, ...] = get_args(Kind)
SCOPES: tuple[Scope, ...] = get_args(Scope)
DEFAULT_IMPORTANCE: dict[Kind, float] = dict(zip(KINDS, (0.9, 0.6, 0.7, 0.5, 0.5), strict=True))
TASK_LIFETIME = timedelta(days=14)
COOLING_OFF = timedelta(hours=1)
SURE_ENOUGH = 0.8
BY_CLAUDE = {"via": "mcp"}
"""The `source` of an entry that Claude wrote with its tool."""
REPLACED = "replaced"
"""In `source`: the gist of each entry that it supersedes, so that a later edit to one shows."""
CONFIRMED = "confirmed"
"""In an archived entry's `source`: the gist with which someone agreed that it belongs there."""
SPEAKER = "speaker"
"""In `source`: whom the entry is about, if a conversation names its speakers."""
TASK_EXPIRY = "lapses"
"""In `source`: the expiry that a task was given, unless that follows from `created_at`."""
UNMERGED = "-unmerged"
"""Both sides of a git conflict supersede their file's id with this ending, and so are disputed."""
THEIRS = "-theirs"
"""Ends the id of the other branch's side."""
DERIVED = "derived"
"""The location of a record that follows from an imported file's change, and is not stored yet."""
SAFE_ID = regex(r'(?!\.)[^\x00-\x1f/\\:*?"<>|\ud800-\udfff]{1,80}')
"""A global id becomes a file's name when its entry is archived."""
ID_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
SLUG_CHARACTERS = 40

Label: TypeAlias = Annotated[str, Meta(max_length=limits.LABEL_CHARACTERS)]
Labels: TypeAlias = Annotated[tuple[Label, ...], Meta(max_length=limits.LABELS_PER_FIELD)]


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A memory. Its id is its file's name without .json."""

    content: Annotated[
        str,
        Meta(
            min_length=1,
            max_length=limits.CONTENT_CHARACTERS,
            description="What holds, and why. It should make sense on its own.",
        ),
    ]
    type: Annotated[Kind, Meta(description="A task is work in progress.")] = "fact"
    cues: Annotated[
        Labels, Meta(description="Situations in which it matters, in other words than its own.")
    ] = ()
    tags: Annotated[Labels, Meta(description="Entities and topics.")] = ()
    paths: Annotated[
        Labels, Meta(description="The files it applies to: gitignore patterns from the root.")
    ] = ()
    importance: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None, Meta(description="By default, set by its type.")
    ] = None
    pinned: Annotated[bool, Meta(description="Always offered, and never archived.")] = False
    guard: Any = None
    """As its file has it, so that a mistake in it costs only the check. See `read_guard`."""
    supersedes: Annotated[Labels, Meta(description="Ids in this scope that it replaces.")] = ()
    related: Annotated[Labels, Meta(description="Ids in this scope to recall with it.")] = ()
    created_at: Annotated[datetime | None, Meta(description="When it was learned.")] = None
    expires_at: Annotated[datetime | None, Meta(description="Not recalled after this.")] = None
    cites: Annotated[tuple[dict[str, Any], ...], Meta(description="Code that it rests on.")] = ()
    source: Annotated[dict[str, Any], Meta(description="Where it was first said.")] = {}
    metadata: Annotated[dict[str, Any], Meta(description="Your own data.")] = {}
    unknown: dict[str, Any] = {}
    """Fields that this version does not know. They are written back beside the others."""

    @property
    def weight(self) -> float:
        return DEFAULT_IMPORTANCE[self.type] if self.importance is None else self.importance

    @property
    def indexed_text(self) -> str:
        return "\n".join((self.content, *self.cues))

    @property
    def gist(self) -> str:
        """A digest of what it tells Claude, and where. Cues and tags are no part of that."""
        return digest_of("\n".join((self.type, self.content, *self.paths)), 10)

    @property
    def is_protected(self) -> bool:
        """Nothing retires it unless somebody asks for that."""
        return self.pinned or self.guard is not None

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def replace(self, **changes: Any) -> "Entry":
        return msgspec.structs.replace(self, **changes)

    def with_cues(self, cues: tuple[str, ...]) -> "Entry":
        return self.replace(cues=self.cues + cues) if cues else self

    def dated(self, now: datetime) -> "Entry":
        """This entry as it is first written."""
        second = now.replace(microsecond=0)
        # A chosen expiry must not be mistaken for the one that a task is given.
        made = now if self.expires_at == second + TASK_LIFETIME else second
        entry = self.replace(created_at=self.created_at or made)
        return entry if entry.expires_at or not entry.lapses else entry.renewed(now)

    @property
    def lapses(self) -> bool:
        return self.type == "task" and not self.pinned

    def renewed(self, now: datetime) -> "Entry":
        """With the expiry that a task is given, counted from `now`."""
        end = now.replace(microsecond=0) + TASK_LIFETIME
        is_plain = self.created_at == end - TASK_LIFETIME
        mark = {} if is_plain else {TASK_EXPIRY: msgspec.to_builtins(end)}
        source = {key: value for key, value in self.source.items() if key != TASK_EXPIRY}
        return self.replace(expires_at=end, source=source | mark)

    def without_task_expiry(self, *, was_task: bool = False) -> "Entry":
        """The expiry that a task was given goes once it is pinned, or is no longer a task."""
        end, made = self.expires_at, self.created_at
        if end is None or self.lapses:
            return self
        # In a file, a time on the hour was more likely chosen by a person.
        is_ours = made and end - made == TASK_LIFETIME and (was_task or end.minute or end.second)
        if not (is_ours or self.source.get(TASK_EXPIRY) == msgspec.to_builtins(end)):
            return self
        source = {key: value for key, value in self.source.items() if key != TASK_EXPIRY}
        return self.replace(expires_at=None, source=source)

    def to_fields(self) -> dict[str, Any]:
        """What its file holds: known fields in a stable order, without defaults, then the rest."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        unknown: dict[str, Any] = fields.pop("unknown", {})
        if self.importance == DEFAULT_IMPORTANCE[self.type]:
            del fields["importance"]
        return {name: value for name, value in fields.items() if value != ()} | unknown


class Record(msgspec.Struct, frozen=True, gc=False):
    """An entry as a store holds it."""

    id: str
    scope: Scope
    shelf: Shelf
    location: str
    """Means something to its store alone, which needs it if two entries can have one id."""
    entry: Entry
    folder: str = ""
    """What people have filed it under, which an export keeps."""
    length: int = 0
    """The number of its search terms, so that ranking need not count them."""
    key: int = 0
    """Its number in snapshots. Each new or changed record gets a higher one than any before."""

    @property
    def name(self) -> tuple[Scope, str]:
        return self.scope, self.id.casefold()

    @property
    def live_from(self) -> datetime | None:
        """When an entry in the inbox goes live by itself, if it does."""
        confidence, created = self.entry.source.get("confidence"), self.entry.created_at
        is_sure = isinstance(confidence, int | float) and confidence >= SURE_ENOUGH
        ripens = (self.scope, self.shelf) == ("private", "inbox") and is_sure
        return created + COOLING_OFF if ripens and created and created.year < 9999 else None

    @property
    def is_rejected(self) -> bool:
        return self.shelf == "archive" and bool(self.entry.source.get("rejected"))

    def is_pending(self, now: datetime) -> bool:
        return self.shelf == "inbox" and not (self.live_from and self.live_from <= now)


def new_id(content: str, made: datetime | str) -> str:
    """From when it was `made`, or from a seed, with which it is the same anywhere and any day."""
    from anyascii import anyascii

    # Transliteration capitalises each Chinese syllable, which is where the hyphens go.
    spelled = "".join(c if c.isascii() else _spell(anyascii(c)) for c in content[:120])
    words = "-".join(re.findall(r"[a-z0-9]+", spelled.lower().replace("'", "")))
    if len(words) > SLUG_CHARACTERS:
        words = words[: SLUG_CHARACTERS + 1].rpartition("-")[0]
    if isinstance(made, str):
        day, drawn = "", bytes.fromhex(digest_of(made, 12))
    else:
        day, drawn = f"{made.astimezone():%Y%m%d}-", secrets.token_bytes(6)
    suffix = "".join(ID_ALPHABET[byte % len(ID_ALPHABET)] for byte in drawn)
    return f"{day}{words or 'memory'}-{suffix}"


def utc_now() -> datetime:
    return datetime.now(UTC)


def _spell(letters: str) -> str:
    return f" {letters} " if len(letters) > 1 and letters.istitle() else letters
