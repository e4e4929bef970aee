"""Counts what Claude is asked, and holds it under the daily cap across processes and users."""

from datetime import date

import msgspec

from claude_mem.core.entry import utc_now
from claude_mem.core.errors import ModelError
from claude_mem.core.protocols import Notes
from claude_mem.core.results import Spending

NOTE = "spending"
DAYS_KEPT = 90


class _Day(msgspec.Struct):
    """What one day has cost."""

    calls: int = 0
    tokens: int = 0


class _Days(msgspec.Struct):
    """The note on spending."""

    days: dict[date, _Day] = {}


class Budget:
    """The day's tokens, which all users of an installation share."""

    def __init__(self, notes: Notes, cap: int) -> None:
        self._notes = notes
        self._cap = cap

    def today(self) -> Spending:
        day = utc_now().date()
        spent = self._notes.read(NOTE, _Days).days.get(day, _Day())
        return Spending(day, spent.calls, spent.tokens, self._cap)

    def by_day(self) -> dict[date, int]:
        return {day: spent.tokens for day, spent in self._notes.read(NOTE, _Days).days.items()}

    def reserve(self, tokens: int) -> date:
        """The most that a call can cost is booked before it, so calls at once cannot overrun."""
        day = utc_now().date()

        def book(note: _Days) -> None:
            spent = note.days.setdefault(day, _Day())
            if spent.tokens + tokens > self._cap:
                raise ModelError(
                    f"Claude was not asked: {spent.tokens:,} tokens are spent today, the call may "
                    f"take {tokens:,}, and daily_tokens is {self._cap:,}"
                )
            spent.calls += 1
            spent.tokens += tokens
            note.days = dict(sorted(note.days.items())[-DAYS_KEPT:])

        self._notes.change(NOTE, _Days, book)
        return day

    def settle(self, day: date, reserved: int, used: int) -> None:
        def book(note: _Days) -> None:
            spent = note.days.setdefault(day, _Day())
            spent.tokens = max(0, spent.tokens - reserved) + used

        self._notes.change(NOTE, _Days, book)
