"""How relevant a memory must be before it is worth Claude's attention."""

import math

from claude_mem.index.view import Matcher

BAR = 1.05
MEASURED_BARS = {"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": 1.3}
"""For models whose chance matches run higher than the probes foretell."""
KEYWORDS_ONLY_BAR = 0.52
MOST_OF_THE_WORDS = 0.7
REFERENCE_ENTRIES = 70
SIZE_EFFECT = 0.1
SIZE_EFFECT_RANGE = (-0.25, 0.15)
CROWD_EFFECT = 0.7
CROWD_PRIOR = 16
MOST_CROWDING = 0.6


def bar_for(matcher: Matcher, model: str) -> float:
    """The bar rises with the odds of a chance match.

    Those grow with the size of the store, and with how like the whole store the prompt is.
    """
    if not matcher.has_meaning:
        # A prompt of one common word can score no more than that word is worth.
        return min(KEYWORDS_ONLY_BAR, MOST_OF_THE_WORDS * matcher.full_keyword_score or 1)
    entries = max(1, len(matcher.view.live))
    low, high = SIZE_EFFECT_RANGE
    size = min(max(SIZE_EFFECT * math.log(entries / REFERENCE_ENTRIES), low), high)
    crowding = matcher.usual_similarity * entries / (entries + CROWD_PRIOR)
    bar = MEASURED_BARS.get(model.partition("@")[0], BAR)
    return bar + size + CROWD_EFFECT * min(crowding, MOST_CROWDING)
