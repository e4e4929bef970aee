"""The signs that one language gives of a lasting statement, and of one that only looks like it."""

import re
from dataclasses import dataclass
from typing import TypeAlias

Pattern: TypeAlias = re.Pattern[str]


def any_of(*patterns: str) -> Pattern:
    return re.compile("|".join(f"(?:{one})" for one in patterns), re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Signs:
    """All but `asks` and the vetoes are tried on one clause at a time."""

    asks: Pattern
    """A request to keep something. It is no part of what is kept."""
    from_now_on: Pattern
    """Opens a standing order, and is no part of it either."""
    orders: Pattern
    decides: Pattern
    customs: Pattern
    tastes: Pattern
    warns: Pattern
    """A fact mentioned for the listener's sake. The weakest sign."""
    corrects: Pattern
    contrasts: Pattern
    """What makes a correction more than "that is wrong"."""
    is_ours: Pattern
    """Ties a general statement to this team, or says that it has no exceptions."""
    states: Pattern
    """A general statement, which a correction or an aside must hold to count."""
    asks_a_question: Pattern
    doubts: Pattern
    """Suppositions, and other people's rules."""
    passes: Pattern
    """What holds for a while only."""
    points: Pattern
    """At something that only this conversation can identify."""
    requests: Pattern
    """A clause that asks for work, or carries the conversation on."""
    leads_on: Pattern
    """A clause that the next one completes."""
    refers_back: Pattern
    fillers: Pattern
    """Words to drop from either end of a statement."""
    opens_plainly: Pattern
    """A first word that is surely no name, and so may be given a capital."""
    open_task: Pattern
    full_stop: str
