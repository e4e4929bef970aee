"""When an entry was said, which decides the newer of two."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from claude_mem.core.entry import Entry, Record
from claude_mem.core.errors import InputError
from claude_mem.core.fields import read_time

UNDATED = float("-inf")
CLOCK_SKEW = timedelta(days=1)


def said_at(source: Mapping[str, Any], created_at: datetime | None) -> datetime | None:
    """An entry that was captured from last month's transcript is a month old."""
    if "at" in source:
        with suppress(InputError):
            return read_time(source["at"])
    return created_at


def timestamp_of(moment: datetime) -> str:
    """As a source's "at" holds it."""
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def second_of(entry: Entry) -> float:
    moment = said_at(entry.source, entry.created_at)
    return moment.timestamp() // 1 if moment else UNDATED


def is_old_news(new: Entry, old: Record, now: datetime) -> bool:
    """Capturing last month's transcript must not undo what was settled last week."""
    return UNDATED < second_of(new) < recency(old, now)[0]


def recency(record: Record, now: datetime) -> tuple[float, bool, float]:
    """Higher for a newer entry. A date in the future gives a repo's entry no advantage."""
    second, created = second_of(record.entry), record.entry.created_at
    if record.scope == "project" and second > (now + CLOCK_SKEW).timestamp():
        return UNDATED, False, UNDATED
    return second, record.scope == "session", created.timestamp() if created else UNDATED
