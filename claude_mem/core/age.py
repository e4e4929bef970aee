"""When an entry was said, which decides the newer of two, and which day that was."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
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


def day_of(moment: datetime) -> date:
    """In the user's zone. A date alone is stored as midnight in UTC, and is that day everywhere."""
    is_date_alone = moment.time() == time.min and not moment.utcoffset()
    with suppress(OverflowError, OSError, ValueError):  # The platform knows only so many years.
        return (moment if is_date_alone else moment.astimezone()).date()
    return moment.date()


def beside(bound: date, moment: datetime) -> date:
    """`moment` as it compares with `bound`, which is another moment or one of the user's days."""
    return moment if isinstance(bound, datetime) else day_of(moment)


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
