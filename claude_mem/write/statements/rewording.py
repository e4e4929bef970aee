"""Recognises the same claim with a word or two exchanged for others that no list pairs up.

The encoder is only the last witness. It finds buyers as close to sellers as any synonym, so the
statements must first agree in every number, name and negation, and in what they are about.
"""

from collections.abc import Callable
from itertools import groupby
from typing import TypeAlias

from claude_mem.write.statements import slots
from claude_mem.write.statements.changes import ENVIRONMENTS, Side, weight_of
from claude_mem.write.statements.parsing import ADDITIVE, STEMMED, Token

Cosine: TypeAlias = Callable[[str, str], float]

LOOSE_MARKS = frozenset({"if", "upon", "may", "then"})
MOST_WORDS = 3
ALIKE, NEARLY_EQUAL = 0.8, 0.92
SYNONYMS = 0.33


def is_reworded(old: Side, new: Side, old_text: str, new_text: str, cosine: Cosine) -> bool:
    if not all(map(_is_only_wording, (*old.own, *new.own))):
        return False
    old, new = (side.only([t for t in side.own if t.part != "mark"]) for side in (old, new))
    if any(weight_of(side.own) > MOST_WORDS or _narrows(side) for side in (old, new)):
        return False
    if not (old.own and new.own):
        # A word that only one of them has makes that one the narrower claim.
        return not (old.own or new.own) and cosine(old_text, new_text) >= ALIKE
    # Two true statements about neighbouring things tend to be built alike.
    if _frame(old) == _frame(new) and not all(map(_is_in_the_middle, (old, new))):
        return False
    whole = cosine(old_text, new_text)
    if whole >= NEARLY_EQUAL or whole < ALIKE:
        return whole >= NEARLY_EQUAL
    return _frame(old) != _frame(new) and cosine(_spelled(old), _spelled(new)) >= SYNONYMS


def _is_only_wording(token: Token) -> bool:
    if token.part == "mark":
        return token.text in LOOSE_MARKS
    is_word = token.part == "word" or (token.part == "name" and token.text in STEMMED)
    return is_word and not token.family and token.text not in ENVIRONMENTS | ADDITIVE


def _narrows(side: Side) -> bool:
    """True if its own words say where, when or for whom it holds."""
    statement = side.statement
    subject = slots.subject_of(statement)
    for token in side.own:
        before = slots.token_before(statement, token)
        is_placed = before.part == "preposition" or before.text in ("after", "before", "from")
        is_in_subject = token in subject[:2] and statement.has("is", "live", "use", "have", "may")
        is_condition = slots.is_in_condition(statement, token)
        if (
            token.spelling.isascii()
            and token.part == "word"
            and (is_placed or is_in_subject or is_condition)
        ):
            return True
    return False


def _is_in_the_middle(side: Side) -> bool:
    """As a verb is: with words in common both before it and after it."""
    core = side.statement.core
    is_one_word = len(side.own) == 1 and side.own[0].spelling.endswith(("s", "ed"))
    return is_one_word and core[0] not in side.own and core[-1] not in side.own


def _frame(side: Side) -> list[str]:
    tokens = (token for token in side.statement.tokens if token.part != "break")
    return [text for text, _ in groupby("_" if t in side.own else t.text for t in tokens)]


def _spelled(side: Side) -> str:
    return "".join(t.spelling + " " * t.spelling.isascii() for t in side.own).strip()
