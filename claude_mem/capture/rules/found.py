"""What a sentence yields."""

from dataclasses import dataclass
from enum import Enum

LEAST_TERMS = 2
LONGEST_SENTENCE = 1_200
MOST_CLAUSES = 60
"""No memory is that long, and the bounds keep the time for a sentence small."""


class Sign(Enum):
    """Each with the confidence that it gives."""

    ASKED = 1.0
    ORDERED = 0.95
    DECIDED = 0.86
    CUSTOMARY = 0.85
    LIKED = 0.8
    MENTIONED = 0.75
    UNSIGNED = 0.7
    """It shows no sign, so only the scorer can speak for it."""


@dataclass(frozen=True)
class Found:
    statement: str
    sign: Sign
    quote: str
