"""How relevant a memory must be before it is worth Claude's attention."""

import math

from claude_mem.index.view import Matcher

BAR = 1.07
KEYWORDS_ONLY_BAR = 0.52
REFERENCE_ENTRIES = 70
SIZE_EFFECT = 0.1
SIZE_EFFECT_RANGE = (-0.25, 0.15)
CROWD_EFFECT = 0.6
CROWD_PRIOR = 16
MOST_CROWDING = 0.6


def bar_for(matcher: Matcher) -> float:
    """The bar rises with the odds of a chance match.

    Those grow with the size of the store, and with how like the whole store the prompt is.
    """
    if not matcher.has_meaning:
        return KEYWORDS_ONLY_BAR
    entries = max(1, len(matcher.view.live))
    low, high = SIZE_EFFECT_RANGE
    size = min(max(SIZE_EFFECT * math.log(entries / REFERENCE_ENTRIES), low), high)
    crowding = matcher.usual_similarity * entries / (entries + CROWD_PRIOR)
    return BAR + size + CROWD_EFFECT * min(crowding, MOST_CROWDING)
