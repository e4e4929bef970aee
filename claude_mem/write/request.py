"""What every source of entries hands to the planner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from claude_mem.core.entry import BY_CLAUDE, Entry, Record, Scope
from claude_mem.core.errors import InputError
from claude_mem.core.protocols import Store
from claude_mem.core.results import Sighting
from claude_mem.core.snapshot import Snapshot

Origin: TypeAlias = Literal[
    "add",
    "tool",  # Claude's `remember`.
    "capture",  # The user asked for it in a conversation.
    "inference",  # It was found in a conversation, unasked.
    "share",
    "accept",
    "restore",
    "import",
    "removal",  # Its rule has left the file that it was imported from.
    "backup",
    "tidy",
    "suggestion",
]
STATEMENTS: tuple[Origin, ...] = ("add", "tool", "capture", "inference", "share", "accept")
"""Someone has just said these, so their words can retire an entry. The rest must name it."""
UNREVIEWED: tuple[Origin, ...] = ("tool", "capture", "inference", "share")
"""Whoever makes these may not know what the team has."""


@dataclass(frozen=True)
class WriteRequest:
    """An entry that is to be stored, from whatever source."""

    entry: Entry
    scope: Scope
    origin: Origin
    replaces: Sequence[Record] = ()
    """What the caller asked to have replaced."""
    outdates: Sequence[Record] = ()
    """What the source has worked out that it replaces. Nobody has asked for that."""
    record: Record | None = None
    """The entry's own record, if it has one already, as in the inbox or in a backup."""
    said: Sighting | None = None
    is_typed: bool = True
    """False if nobody chose its type, so that it may take that of the entry it replaces."""


def addition(
    entry: Entry, scope: Scope | None, store: Store, snapshot: Snapshot, *, is_typed: bool = True
) -> WriteRequest:
    """The request for an entry that a caller has given, whose ids may be shortened."""
    replaces = snapshot.find_together(entry.supersedes, scope)
    target = scope or (replaces[0].scope if replaces else store.default_scope)
    if target == "project" and scope is None and not store.workspace.is_owner:
        raise InputError(
            f'{replaces[0].id} is the team\'s. To replace it for all, give the scope "project".'
        )
    entry = entry.replace(supersedes=(), related=snapshot.spell_out(entry.related, target))
    # Claude's tool and the page come through `Memory.add` too, and are known by their sources.
    origin: Origin = (
        "tool" if is_claudes(entry) else "share" if "episode" in entry.source else "add"
    )
    return WriteRequest(entry, target, origin, replaces, is_typed=is_typed)


def is_claudes(entry: Entry) -> bool:
    return BY_CLAUDE.items() <= entry.source.items()
