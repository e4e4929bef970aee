"""Which episodes and personal statements are worth Claude's attention. Pure, given the scores.

Relevance is a score over its bar, so 1 passes. The more there is to choose from, the higher the
best chance match comes, and so the bars rise with the logarithm of that number.
"""

import math
from collections.abc import Sequence

import numpy as np

from claude_mem.episodes.signs import PLAIN
from claude_mem.episodes.snapshot import Floats, Ints, Mask
from claude_mem.episodes.words import everyday_share, mark
from claude_mem.recall.episode_scores import Scores

CANDIDATES = 6
BAR, BAR_RISE = 1.2, 0.07
"""For keywords plus meaning."""
KEYWORDS_BAR, KEYWORDS_BAR_RISE, KEYWORDS_BAR_RISES_FROM = 0.58, 0.04, 100
SURE_KEYWORDS = 1.6
"""So many times their bar pass whatever the meaning is, as an error's own words do."""
FEW_COMMITS = 3
FOR_A_QUIET_FILE, FOR_A_BUSY_FILE = 1.0, 0.3
SURE = 1.2
"""Most wrong matches that pass are below it, so these get fewer words."""
SIMILAR, SIMILAR_JOBS = 0.5, 4
"""Such jobs lend their prompts to their entries as cues."""
CLOSE_SHARE, RIVAL_SHARE = 0.6, 0.8
AMENDMENT_RELEVANCE, AMENDMENT_LIKENESS = 0.2, 0.18
"""A later episode needs little relevance of its own if its words are so like the best match's."""

STATEMENT_BAR, STATEMENT_BAR_RISE = 0.5, 0.135
STATEMENT_KEYWORDS_BAR = 0.45
WEIGHT_OF_STATEMENT_KEYWORDS = 0.3
FOR_PLAIN_WORDS = 0.15
FOR_SHOP_TALK, USUAL_EVERYDAY_SHARE = 1.0, 0.15
"""A prompt that sounds like work on code seldom turns on who the user is."""
STATEMENT_SHARE = 0.55
MOST_STATEMENTS = 8


def relevance_of(scores: Scores, files: Sequence[str]) -> Floats:
    """By document."""
    snapshot = scores.snapshot
    count = max(int((snapshot.is_live & snapshot.columns["is_explained"]).sum()), 1)
    rise = KEYWORDS_BAR_RISE * max(math.log(count / KEYWORDS_BAR_RISES_FROM), 0)
    by_keywords = scores.keywords / (KEYWORDS_BAR + rise)
    by_both = (scores.keywords + scores.meaning) / (BAR + BAR_RISE * math.log(count))
    relevance = np.where(
        np.isnan(by_both), by_keywords, np.fmax(by_both, by_keywords / SURE_KEYWORDS)
    )
    for file in files:
        found = snapshot.documents_holding(mark("path", file))
        found = found if len(found) else snapshot.documents_holding(mark("file name", file))
        found = found[(snapshot.columns["is_commit"] & snapshot.columns["is_explained"])[found]]
        bonus = FOR_A_QUIET_FILE if len(found) <= FEW_COMMITS else FOR_A_BUSY_FILE
        relevance[found] = np.maximum(relevance[found], 0) + bonus
    return relevance


def leaders(relevance: Floats, allowed: Mask, count: int = CANDIDATES) -> Ints:
    """The best first."""
    found = np.flatnonzero(allowed & (relevance > 0))
    if len(found) > count:
        found = found[np.argpartition(-relevance[found], count)[:count]]
    return found[np.argsort(-relevance[found], kind="stable")]


def is_close(relevance: float, best: float) -> bool:
    return relevance >= max(1, CLOSE_SHARE * best)


def is_a_rival(relevance: float, best: float) -> bool:
    return relevance >= max(1, RIVAL_SHARE * best)


def statements_passing(scores: Scores, allowed: Mask, gate: float) -> dict[int, float]:
    """By passage, the best first. The best is often not the one that matters, so a few go."""
    snapshot = scores.snapshot
    personal = snapshot.statements[allowed[snapshot.owner_of_passage[snapshot.statements]]]
    if not len(personal):
        return {}
    passages, meaning = snapshot.passages[personal], scores.similarities[personal]
    keywords = scores.statement_keywords(passages["turn"])
    by_both = (
        meaning
        + WEIGHT_OF_STATEMENT_KEYWORDS * keywords
        + FOR_PLAIN_WORDS * (passages["plainness"] == PLAIN)
    )
    by_both /= STATEMENT_BAR + STATEMENT_BAR_RISE * math.log(len(personal) + 1)
    relevance = np.where(np.isnan(by_both), keywords / STATEMENT_KEYWORDS_BAR, by_both) / gate
    relevance /= 1 + FOR_SHOP_TALK * max(everyday_share(scores.terms) - USUAL_EVERYDAY_SHARE, 0)
    if relevance.max() < 1:
        return {}
    chosen = leaders(relevance, relevance >= STATEMENT_SHARE * relevance.max(), MOST_STATEMENTS)
    return dict(zip(personal[chosen].tolist(), relevance[chosen].round(4).tolist(), strict=True))
