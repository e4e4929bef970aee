"""Pins a statement's relative dates, such as "tomorrow", to the day on which it was said."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from enum import Enum, auto
from functools import cache
from itertools import product
from typing import NamedTuple

from claude_mem.capture.extractors.rules.clauses import has_wide_marks, masked
from claude_mem.core.entry import Entry
from claude_mem.core.languages import CHINESE, ENGLISH, LANGUAGES, Language, phrases
from claude_mem.core.phrases import Phrases
from claude_mem.core.scripts import KANA
from claude_mem.core.text import HAS_UNSPACED

POSSESSIVE = re.compile("'s|的|の")
IS_AN_EVENT = Phrases("is, am, are, will, 'll, 'm, 're, i, we", unless="is/are *ed")
"""Otherwise "in 7 days" counts from any day: "tokens expire in 7 days"."""
IS_A_STATE = Phrases("is/are/am/'m/'re *ed")
"""Its participle tells nothing of the past: "the office is closed today"."""


class _Role(Enum):
    """What a date is to its statement."""

    PAST = auto()
    START = auto()
    END = auto()


class _Mention(NamedTuple):
    """A relative date in a text, and the days that it may mean."""

    start: int
    end: int
    language: Language
    first: date
    last: date
    is_either: bool = False
    """It is the first or the last, as "next Friday" is, and not the days in between."""

    def __str__(self) -> str:
        joint = " or " if self.is_either else " to "
        joint = joint if self.language is ENGLISH else " / " if self.is_either else " – "
        return joint.join(map(str, sorted({self.first, self.last})))


def dated(entry: Entry, said_at: datetime) -> Entry:
    """Each date gets its day in brackets, and the entry expires with the last that is to come.

    In doubt the words stay as they are, since an entry is told with the day it was said anyway.
    """
    with suppress(OverflowError, ValueError):  # A timestamp at the very end of the calendar.
        return _dated(entry, said_at.astimezone().date())
    return entry


def _dated(entry: Entry, today: date) -> Entry:
    text, bare = entry.content, masked(entry.content)
    last_days: list[date] = []
    lasts = entry.type == "task"  # One that is overdue is still to be done.
    for mention in sorted(_mentions(bare, today), key=lambda one: -one.end):
        if (role := _role_of(mention, bare, today)) is None:
            continue
        end = mention.end + 2 * bare.startswith("'s", mention.end)
        note = f"（{mention}）" if has_wide_marks(text) else f" ({mention})"
        text = text[:end] + note + text[end:]
        lasts |= role is _Role.START
        last_days += [mention.last] if role is _Role.END else []
    if lasts or not last_days:
        return entry.replace(content=text)
    midnight = datetime.combine(max(last_days) + timedelta(days=1), time.min)
    return entry.replace(content=text, expires_at=midnight.astimezone(UTC))


def _role_of(mention: _Mention, bare: str, today: date) -> _Role | None:
    """None if it may mean another day each time, as in "the job loads yesterday's orders"."""
    language, around = mention.language, f"{bare[: mention.start]}§{bare[mention.end :]}"

    def has(listed: str) -> bool:
        return bool(_list(listed, language).search(around))

    if has(language.since):
        return _Role.START
    is_an_object = mention.start and POSSESSIVE.match(bare, mention.end)
    is_a_name = language is ENGLISH and mention.start and bare[mention.start].isupper()
    if has(language.recurs) or is_a_name or (is_an_object and not has(language.myself)):
        return None
    if mention.first <= today <= mention.last and has(language.any_day):
        return None
    if mention.first <= today and has(language.happened) and not IS_A_STATE.search(bare):
        return _Role.PAST
    return None if mention.last < today else _Role.END


def _mentions(bare: str, today: date) -> Iterator[_Mention]:
    """The first reading of each stretch, which is the most exact."""
    taken: set[int] = set()
    for language in LANGUAGES:
        if language.day and not (language is CHINESE and KANA.search(bare)):
            weekdays = _list(language.weekday, language).find_all(bare)
            for mention in (*_weekdays(weekdays, language, today), *_others(bare, language, today)):
                span = range(mention.start, mention.end)
                # In 上周五, the week and the day share a character.
                is_cut = any(name.start() < mention.end < name.end() for name in weekdays)
                if taken.isdisjoint(span) and not is_cut:
                    taken.update(span)
                    yield mention


def _weekdays(
    names: Sequence[re.Match[str]], language: Language, today: date
) -> Iterator[_Mention]:
    """Only with "this" or "next", since a bare Friday may be every Friday."""
    for name, (marker, weeks) in product(names, ((language.this, 0), (language.next, 1))):
        before = _list(f"{marker} $", language).search(name.string[: name.start()])
        if before and (named := _parsed(name[0], language, today)):
            days = named.weekday() - today.weekday()
            in_that_week = today + timedelta(days=days, weeks=weeks)
            coming = today + timedelta(days=days % 7 or 7 * weeks)
            # Chinese, Japanese and Korean name the week. Elsewhere it may be the coming such day.
            first = in_that_week if HAS_UNSPACED.match(marker) else coming
            last = max(first, in_that_week)
            yield _Mention(before.start(), name.end(), language, first, last, is_either=True)


def _others(bare: str, language: Language, today: date) -> Iterator[_Mention]:
    spans = {language.day: _that_day, language.week: _its_week, language.month: _its_month}
    if language is not ENGLISH or IS_AN_EVENT.search(bare):
        spans[language.days_ahead] = _that_day
    for listed, span_of in spans.items():
        for found in _list(listed, language).find_all(bare):
            if day := _parsed(found[0], language, today):
                yield _Mention(found.start(), found.end(), language, *span_of(day))


def _that_day(day: date) -> tuple[date, date]:
    return day, day


def _its_week(day: date) -> tuple[date, date]:
    monday = day - timedelta(days=day.weekday())
    return monday, monday + timedelta(days=6)


def _its_month(day: date) -> tuple[date, date]:
    return day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])


def _parsed(words: str, language: Language, today: date) -> date | None:
    import dateparser

    words = words.strip().lower()
    for pattern, replacement in language.respelled:
        words = re.sub(pattern, replacement, words)
    base = datetime.combine(today, time(12))
    settings = {"RELATIVE_BASE": base, "TIMEZONE": "UTC", "RETURN_AS_TIMEZONE_AWARE": False}
    moment: datetime | None = dateparser.parse(words, languages=[language.code], settings=settings)
    return moment and moment.date()


@cache
def _list(listed: str, language: Language) -> Phrases:
    return phrases(lambda _: listed, [language])
