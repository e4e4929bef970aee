"""How relevant a memory must be before it is worth Claude's attention."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from claude_mem.core.entry import Record
from claude_mem.index.index import Matcher


class Signs(NamedTuple):
    """What says, beside its score, whether the best match is more than chance."""

    spread: float
    """A prompt on the store's subjects is far closer to some entries than to others."""
    blandness: float
    """Notes on how to work come close to every other prompt."""
    everyday_words: float
    cues: float
    length: float
    size: float


# From `python -m benchmarks.fit_gate`.
BAR = 1.179
WEIGHTS = Signs(
    spread=-3.838, blandness=1.218, everyday_words=0.649, cues=-0.014, length=0.043, size=0.137
)
BAR_RANGE = (0.7, 2.2)
"""Whatever a repo's entries are, they cannot move the bar further."""
SHARE_OF_THE_BEST = 0.6
"""Once a memory has passed, what the others need is measured against it."""
BESIDE_RANGE = (0.8, 1.5)
"""A poor match brings no poorer ones, and a perfect one hides no good one on another subject."""

LEADERS = 3
SPREAD_PRIOR = 16
REFERENCE_ENTRIES, MOST_ENTRIES = 70, 1_000
KEYWORDS_ONLY_BAR = 0.52
MOST_OF_THE_WORDS = 0.7


def bar_for(matcher: Matcher, ranked: Sequence[Record]) -> float:
    if not matcher.has_meaning:
        # A prompt of one common word can score no more than that word is worth.
        return min(KEYWORDS_ONLY_BAR, MOST_OF_THE_WORDS * matcher.full_keyword_score or 1)
    signs = signs_of(matcher, ranked)
    bar = BAR + sum(weight * sign for weight, sign in zip(WEIGHTS, signs, strict=True))
    return _within(BAR_RANGE, bar)


def needed_beside(best: float) -> float:
    return _within(BESIDE_RANGE, SHARE_OF_THE_BEST * best)


def signs_of(matcher: Matcher, ranked: Sequence[Record]) -> Signs:
    entries = max(1, len(matcher.view.live))
    return Signs(
        spread=matcher.spread() * (entries - 1) / (entries + SPREAD_PRIOR),
        blandness=matcher.blandness(ranked[:LEADERS]),
        everyday_words=matcher.everyday_keywords(ranked[0]) if ranked else 0.0,
        cues=min(len(ranked[0].entry.cues), 3) / 3 if ranked else 0.0,
        length=math.log1p(len(matcher.query.terms)),
        size=math.log(min(entries, MOST_ENTRIES) / REFERENCE_ENTRIES),
    )


def _within(bounds: tuple[float, float], value: float) -> float:
    return min(max(value, bounds[0]), bounds[1])
