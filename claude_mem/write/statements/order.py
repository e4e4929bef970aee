"""What it means when two statements have the same words in another order."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise

from claude_mem.write.statements import lexicon
from claude_mem.write.statements.parsing import Statement, words_of

CLAUSE_MARKS = frozenset({"if", "unless", "before", "after", "from"})
PREPOSITIONS = frozenset(lexicon.PREPOSITIONS)
RANKING = words_of("override prefer precede priority than") | {
    *("not", "over", "before", "after", "first", "then", "ago", "later", "above", "below"),
}
JOINERS = frozenset({"and", "or", ",", "、"})
LONGEST_SEARCHED = 60


class Swap(Enum):
    NONE = auto()
    LIST = auto()
    """A and B, or B and A."""
    PRECEDENCE = auto()
    """A before B, or B before A: only one can hold."""
    ROLES = auto()
    """A calls B, and B calls A: both can hold."""


def swap_between(old: Statement, new: Statement) -> Swap:
    if len(old.tokens) > LONGEST_SEARCHED:
        return Swap.ROLES
    old_words, new_words = _with_commas(old), _with_commas(new)
    old_core, new_core = ([token.text for token in one.core] for one in (old, new))
    is_ranked = _ranking(old_core) != _ranking(new_core)
    pivots = list(_pivots(old_words, new_words))
    if not is_ranked and any(pivot[0] in ("and", "or") for pivot in pivots if len(pivot) == 1):
        return Swap.LIST
    if is_ranked:
        return Swap.PRECEDENCE
    if any(set(pivot) <= JOINERS for pivot in pivots) or _is_one_list(old_words, new_words):
        return Swap.NONE
    if old.has("by") != new.has("by"):
        # A passive exchanges the two sides by itself, so there the same order turns them.
        is_turned = old_core == new_core and old_core[0].isascii() and not old.has("use", "live")
    elif old.has("is") != new.has("is"):
        is_turned = False
    else:
        is_turned = any(
            len(pivot) == 1 or not pivot[0].isascii() for pivot in _pivots(old_core, new_core)
        )
        is_turned |= any(old.tokens[0].text != pivot[0] for pivot in pivots)
    return Swap.ROLES if is_turned else Swap.NONE


def _ranking(words: Sequence[str]) -> Sequence[str]:
    """The words whose order is a ranking. "A cannot call B" only says what is denied."""
    if RANKING.intersection(words) - {"not"}:
        return words
    return [word for before, word in pairwise(words) if before == "not"]


def _with_commas(statement: Statement) -> list[str]:
    tokens = statement.tokens
    return [t.text for t in tokens if t.text in JOINERS or (t.part != "break" and t.text != "is")]


def _is_one_list(old: Sequence[str], new: Sequence[str]) -> bool:
    def items(words: Sequence[str]) -> list[str]:
        return sorted(" ".join("|" if word in JOINERS else word for word in words).split("|"))

    old, new = _without_common_ends(old, new)
    return [item.strip() for item in items([" ", *old, " "])] == [
        item.strip() for item in items([" ", *new, " "])
    ] and not JOINERS.isdisjoint(old)


def _pivots(old: Sequence[str], new: Sequence[str]) -> Iterator[Sequence[str]]:
    """Each M for which `old` is A M B and `new` is B M A, with the same words around them."""
    old, new = _without_common_ends(old, new)
    size = len(old)
    if size != len(new):
        return
    for first in range(1, size - 1):
        if old[:first] == new[size - first :]:
            for second in range(1, size - first):
                middle = old[first : size - second]
                if old[size - second :] == new[:second] and middle == new[second : size - first]:
                    yield middle


def _without_common_ends(
    old: Sequence[str], new: Sequence[str]
) -> tuple[Sequence[str], Sequence[str]]:
    while old and new and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new
