"""Since when the user has had Claude on. Turns from before are never sent."""

from datetime import datetime, timedelta

import msgspec

from claude_mem.backends.files.layout import Layout
from claude_mem.core import durable
from claude_mem.core.durable import read_note, write_note
from claude_mem.core.entry import utc_now

FILE = "claude-since.json"
UNSEEN_SWITCH = timedelta(minutes=5)
"""A variable or a hand edit is noticed only at the next capture, after the turn that it is for."""


class _Consent(msgspec.Struct):
    since: datetime | None = None


def note_switch(layout: Layout, *, is_on: bool, unseen: timedelta = timedelta()) -> datetime | None:
    file = layout.home / FILE
    if not is_on:
        if file.exists():
            durable.remove_file(file)
        return None
    consent = read_note(file, _Consent)
    if consent.since is None or consent.since.tzinfo is None:
        consent.since = utc_now() - unseen
        write_note(file, consent)
    return consent.since
