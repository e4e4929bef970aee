"""Keeps out of Claude's later answers what the user withheld, though Claude words it anew."""

from collections import deque
from collections.abc import Collection, Iterable, Set

from msgspec.structs import replace

from claude_mem.episodes.conversations import Turn
from claude_mem.episodes.withdrawals import WORDS_OF_ASKING
from claude_mem.episodes.words import is_everyday, substance, term_set
from claude_mem.text import sentences_of

GAP = "[…]"
MOST_PASSAGES = 200
WORDS_PER_CHANCE_HIT, MOST_CHANCE_HITS = 15, 2
"""A long passage shares a word or two with sentences that tell nothing of it."""


class WithheldWords:
    def __init__(self) -> None:
        self._passages: deque[set[int]] = deque(maxlen=MOST_PASSAGES)

    def __bool__(self) -> bool:
        return bool(self._passages)

    def add(self, passage: str) -> None:
        terms = term_set(passage) - term_set(WORDS_OF_ASKING)
        self._passages.append({term for term in terms if not is_everyday(term)})

    def removed_from(self, text: str, kept: Set[int]) -> str:
        """Sentence by sentence. Words that are `kept` anyway give nothing away."""
        lines = text.split("\n")
        for at, line in enumerate(lines):
            for sentence in sentences_of(line):
                if self._gives_away(term_set(sentence) - kept, kept):
                    lines[at] = lines[at].replace(sentence, GAP, 1)
        return "\n".join(lines)

    def _gives_away(self, terms: Set[int], kept: Set[int]) -> bool:
        return any(
            len(shared) > min(substance(passage - kept) // WORDS_PER_CHANCE_HIT, MOST_CHANCE_HITS)
            for passage in self._passages
            if (shared := passage & terms)
        )


def terms_in(turns: Iterable[Turn]) -> set[int]:
    return {term for turn in turns for term in term_set(turn.text)}


def taking_back(ids: Collection[str], turns: list[Turn]) -> list[Turn]:
    """Without these turns, and without what Claude has repeated of them since."""
    first = next((at for at, turn in enumerate(turns) if turn.id in ids), len(turns))
    before, since, words = turns[:first], turns[first:], WithheldWords()
    for turn in since:
        if turn.role == "user" and turn.id in ids:
            words.add(turn.text)
    kept = terms_in(before + [t for t in since if t.role == "user" and t.id not in ids])
    return before + [
        turn.blanked(is_taken_back=True)
        if turn.id in ids
        else replace(turn, text=words.removed_from(turn.text, kept))
        for turn in since
    ]
