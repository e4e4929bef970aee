"""How well each episode, turn and personal statement matches a prompt. Pure, given a snapshot."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from claude_mem.episodes.snapshot import EpisodeSnapshot, Floats, Ints, Mask
from claude_mem.episodes.words import (
    PAIR_WEIGHT,
    as_personal,
    is_character,
    is_pair,
    mark,
    specificity,
    substance,
)

SATURATION, LENGTH_EFFECT = 1.2, 0.6
UNSEEN = 20
"""Counted into every history, so that in a short one a word is not common for being met twice."""
UNSEEN_LENGTH = 6_000
"""The same in terms."""
UNSEEN_RATE = 0.3
"""How often a term that only one episode has is taken to occur elsewhere."""
USUAL_LENGTH, LEAST_LENGTH = 150, 40
LONG_LENGTH = 450
"""A longer text holds ordinary words that a short history cannot show to be ordinary."""
MOST_POSTINGS = 100_000
"""The rarest terms are looked up until so many are reached. The others would add little."""

CHARACTER_SHARE = 0.67
"""Of what a pair of characters counts for, since one alone is more often met by chance."""
LEAST_SUBJECT = 1.5

# Of a search for turns.
NEIGHBOURS = {1: 0.4, -1: 0.2, 2: 0.2, -2: 0.1}
"""A turn shares in the score of the one before it, which it answers, and of those around."""
WEIGHT_OF_CONVERSATION = 0.6
WEIGHT_OF_SPEAKER = 0.3
WEIGHT_OF_LENGTH = 0.1
WEIGHT_OF_MEANING = 0.5
LEAST_MEANING = 0.8
"""For a turn that shares no word with the query to be listed at all."""


class Scores:
    """One query's scores against the episodes, each worked out when it is first needed."""

    def __init__(
        self, snapshot: EpisodeSnapshot, terms: Iterable[int], similarities: Floats | None = None
    ) -> None:
        """`similarities` are by passage, and not a number where there is no vector."""
        if similarities is None:
            similarities = np.full(len(snapshot.passages), np.nan)
        self.snapshot = snapshot
        asked = set(terms)
        self.terms = {term for term in asked if not is_character(term)}
        # The vector of a prompt with next to no subject is close to anything.
        self.similarities = similarities * min(1, substance(self.terms) / LEAST_SUBJECT)
        self._holders: dict[int, Ints] = {}
        self._terms = dict(sorted(((t, snapshot.count(t)) for t in asked), key=lambda p: p[::-1]))
        room = MOST_POSTINGS
        for term, count in self._terms.items():
            if room > 0 and count:
                turns = snapshot.turns_holding(term)
                self._holders[term] = turns[snapshot.is_live[snapshot.document_of_turn[turns]]]
                room -= count

    @cached_property
    def _by_document(self) -> tuple[Floats, dict[int, float]]:
        """A term counts by how unlikely it is in a text that long, so commits and jobs compare."""
        snapshot = self.snapshot
        lengths = snapshot.columns["length"] + LEAST_LENGTH
        total = snapshot.live_length + UNSEEN_LENGTH
        most = -math.log(UNSEEN_RATE * USUAL_LENGTH / total)
        scores, weights = np.zeros(len(lengths)), {}
        for term, turns in self._holders.items():
            found, times = _runs(snapshot.document_of_turn[turns])
            rate = (max(len(found) - 1, 0) + UNSEEN_RATE) / total
            surprise = -np.log1p(-np.exp(-rate * lengths[found])) / most
            repeated = np.sqrt(times * (SATURATION + 1) / (times + SATURATION))
            share = CHARACTER_SHARE if is_character(term) else 1
            scores[found] += share * specificity(term) * surprise * repeated
            weights[term] = specificity(term) * -math.log1p(-math.exp(-rate * USUAL_LENGTH)) / most
        return scores / np.sqrt(np.maximum(lengths / LONG_LENGTH, 1)) / self._scale, weights

    @cached_property
    def _scale(self) -> float:
        """Characters ask nothing of a history in another language."""
        return _scale(t for t, count in self._terms.items() if count or not is_character(t))

    def matches(self, terms: Iterable[int]) -> bool:
        return any(term in self._terms and specificity(term) >= PAIR_WEIGHT / 2 for term in terms)

    def statement_keywords(self, turns: Ints) -> Floats:
        """Of what the user says of themself in each of these turns."""
        scores, count = np.zeros(len(self.snapshot.turn_lengths)), len(turns) + UNSEEN
        for term in self._terms:
            if len(found := self.snapshot.turns_holding(as_personal(term))):
                scores[found] += specificity(term) * math.log(
                    count / (len(found) + 0.5), count / 1.5
                )
        return scores[turns] / _scale(self.terms)

    @property
    def keywords(self) -> Floats:
        """By document, scaled so that prompts of any length can be compared."""
        return self._by_document[0]

    @property
    def weights(self) -> Mapping[int, float]:
        """How telling each of the prompt's terms is, from 0 to 1."""
        return self._by_document[1]

    @cached_property
    def turn_keywords(self) -> Floats:
        snapshot = self.snapshot
        return self._bm25(None, snapshot.turn_lengths, snapshot.is_live[snapshot.document_of_turn])

    @cached_property
    def meaning(self) -> Floats:
        """By document: that of its request and outcome, or not a number."""
        passages, found = self.snapshot.passages, np.full(len(self.snapshot.documents), np.nan)
        used = ~(passages["is_personal"] | np.isnan(self.similarities))
        found[self.snapshot.owner_of_passage[used]] = self.similarities[used]
        return found

    def best_turns(
        self, words: Sequence[str], allowed: Mask, limit: int
    ) -> list[tuple[int, float]]:
        """With no gate. `words` may name a speaker or a date."""
        snapshot = self.snapshot
        owners, lengths = snapshot.document_of_turn, snapshot.turn_lengths
        dated = Scores(snapshot, [mark("date", word) for word in words])
        closest = np.full(len(owners), np.nan)
        np.fmax.at(closest, snapshot.passages["turn"], self.similarities)
        usual = np.nanmedian(closest) if np.isfinite(closest).sum() > UNSEEN else 0.0
        own = self.turn_keywords + WEIGHT_OF_MEANING * np.fmax(closest - usual, 0)
        _, of_document = np.unique(snapshot.columns["source"], return_inverse=True)
        conversations = of_document[owners]
        scores = own + dated.turn_keywords
        for offset, share in NEIGHBOURS.items():
            scores += (
                share * np.roll(own, offset) * (np.roll(conversations, offset) == conversations)
            )
        sizes = np.bincount(conversations, lengths * snapshot.is_live[owners])
        for one in (self, dated):
            whole = one._bm25(conversations, sizes, sizes > 0)
            scores += WEIGHT_OF_CONVERSATION * whole[conversations]
        is_found = (self.keywords + dated.keywords > 0)[owners] | (closest >= LEAST_MEANING)
        for word in words:
            scores[spoken := snapshot.turns_holding(mark("speaker", word))] += WEIGHT_OF_SPEAKER
            is_found[spoken] = True
        scores += WEIGHT_OF_LENGTH * np.log(np.clip(lengths, 1, 40))
        found = np.flatnonzero(is_found & allowed[owners])
        order = np.lexsort((-snapshot.at[owners[found]], -scores[found].round(4)))
        return [(int(turn), round(float(scores[turn]), 4)) for turn in found[order[:limit]]]

    def _bm25(self, groups: Ints | None, lengths: Ints | Floats, is_live: Mask) -> Floats:
        """By turn, or by group of turns."""
        count, scores = int(is_live.sum()), np.zeros(len(lengths))
        usual = max(lengths[is_live].sum() / max(count, 1), 1)
        total = 1.0 + sum(not times for times in self._terms.values())
        for turns in self._holders.values():
            found, times = _runs(turns if groups is None else np.sort(groups[turns]))
            rarity = math.log((count + UNSEEN) / (len(found) + 0.5), (count + UNSEEN) / 1.5)
            damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths[found] / usual)
            scores[found] += rarity * times * (SATURATION + 1) / (times + damping)
            total += rarity
        return scores / math.sqrt(total)


def _scale(terms: Iterable[int]) -> float:
    """Pairs of characters that span two words are rarely met again, so they ask for less."""
    return math.sqrt(1 + sum(specificity(t) * (PAIR_WEIGHT if is_pair(t) else 1) for t in terms))


def _runs(rising: Ints) -> tuple[Ints, Ints]:
    """Each value once, and how often it is there."""
    starts = np.flatnonzero(np.diff(rising, prepend=-1))
    return rising[starts], np.diff(starts, append=len(rising))
