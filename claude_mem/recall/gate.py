"""How relevant a memory must be before it is worth Claude's attention."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from claude_mem.index.index import Matcher, share_of_cues
from claude_mem.recall.rerank import Scored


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
BAR = 1.434
WEIGHTS = Signs(
    spread=-2.986, blandness=1.098, everyday_words=0.719, cues=-0.017, length=-0.084, size=0.153
)
BAR_RANGE = (1.05, 2.2)
"""Whatever a repo's entries are, they cannot move the bar further. Lower, a tiny store would answer
prompts that share no more than a verb with it."""
LEAST_BAR_WITHOUT_TOKENS = 0.7
"""For other models. It is the comparison of tokens that makes much of one shared word."""
CLOSE_CALL = 0.4
"""A memory that is further behind the best one is seldom relevant, though it passes the bar."""
OTHER_WORDS, OTHER_MEANING, FOR_CUES = 0.45, 0.55, 0.15
"""Unless it matches so much of the prompt that the best one does not."""

LEADERS = 3
SPREAD_PRIOR = 16
REFERENCE_ENTRIES, MOST_ENTRIES = 70, 1_000
KEYWORDS_ONLY_BAR = 0.52
KEYWORDS_ONLY_SCALE = 0.45
MOST_OF_THE_WORDS = 0.7


def bar_for(matcher: Matcher, ranked: Sequence[Scored]) -> float:
    if not matcher.has_meaning:
        # A prompt of one common word can score no more than that word is worth.
        return min(KEYWORDS_ONLY_BAR, MOST_OF_THE_WORDS * matcher.full_keyword_score or 1)
    signs = signs_of(matcher, ranked)
    bar = BAR + sum(weight * sign for weight, sign in zip(WEIGHTS, signs, strict=True))
    least = BAR_RANGE[0] if matcher.query.tokens else LEAST_BAR_WITHOUT_TOKENS
    return min(max(bar, least), BAR_RANGE[1])


def needed_beside(best: Scored, other: Scored, matcher: Matcher) -> float:
    """What the other one needs, apart from the bar."""
    needed = unaided(best) - CLOSE_CALL * (1 if matcher.has_meaning else KEYWORDS_ONLY_SCALE)
    is_on_another_subject = other.relevance < needed and (
        matcher.keywords_beyond(other.entry, best.entry) >= OTHER_WORDS
        or matcher.meaning_beyond(other.entry, best.entry)
        >= OTHER_MEANING + FOR_CUES * share_of_cues(other.entry)
    )
    return 0 if is_on_another_subject else needed


def unaided(one: Scored) -> float:
    """That an entry's paths match says nothing on how well the others answer the prompt."""
    return one.relevance - one.parts["path"]


def signs_of(matcher: Matcher, ranked: Sequence[Scored]) -> Signs:
    entries = max(1, len(matcher.view.live))
    best = ranked[0].entry if ranked else None
    return Signs(
        spread=matcher.spread() * (entries - 1) / (entries + SPREAD_PRIOR),
        blandness=matcher.blandness(one.record for one in ranked[:LEADERS]),
        everyday_words=matcher.everyday_keywords(best) if best else 0.0,
        cues=share_of_cues(best) if best else 0.0,
        length=math.log1p(len(matcher.query.terms)),
        size=math.log(min(entries, MOST_ENTRIES) / REFERENCE_ENTRIES),
    )
