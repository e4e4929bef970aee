"""Since when the user has had Claude on. Turns from before are never sent."""

from datetime import datetime, timedelta

import msgspec

from claude_mem.core.entry import utc_now
from claude_mem.core.protocols import Store

NOTE = "claude-since"
UNSEEN_SWITCH = timedelta(minutes=5)
"""A variable or a hand edit is noticed only at the next capture, after the turn that it is for."""


class _Consent(msgspec.Struct):
    """The note of when it was turned on."""

    since: datetime | None = None


def note_switch(store: Store, *, is_on: bool, unseen: timedelta = timedelta()) -> datetime | None:
    notes = store.notes("user")
    if not is_on:
        notes.delete(NOTE)
        return None
    consent = notes.read(NOTE, _Consent)
    if consent.since is None or consent.since.tzinfo is None:
        consent.since = utc_now() - unseen
        notes.write(NOTE, consent)
    return consent.since
