"""Small words that the comparison of words passes over, though they can change a claim."""

import re
from collections.abc import Sequence

from claude_mem.write.statements import lexicon
from claude_mem.write.statements.parsing import Statement, words_of

FOCUSING = words_of("even alone mostly mainly also 也 才") | {"only"}


def _any_of(words: str) -> re.Pattern[str]:
    spellings = (word.replace("_", " ") for word in words.split("/"))
    choices = (rf"\b{word}\b" if word.isascii() else word for word in spellings)
    return re.compile("|".join(choices), re.IGNORECASE | re.ASCII)


CONTRASTS = [[_any_of(side) for side in line.split()] for line in lexicon.CONTRASTS.splitlines()]
FORCES = [_any_of("must/必须/务必"), _any_of("should/ought_to/应该")]


def has_moved_focus(old: Statement, new: Statement) -> bool:
    """As from "only admins can delete users" to "admins can only delete users"."""
    shared = {token.text for token in old.core} & {token.text for token in new.core}
    return any(
        _in_focus(old, word, shared) != _in_focus(new, word, shared) for word in shared & FOCUSING
    )


def are_in_contrast(old: str, new: str) -> bool:
    """True if one has "my" where the other has "your", or the like."""
    return any(_take_other_sides(sides, old, new) for sides in CONTRASTS)


def differ_in_force(old: str, new: str) -> bool:
    """True if what should be done now must be, or the reverse."""
    return _take_other_sides(FORCES, old, new)


def _in_focus(statement: Statement, word: str, shared: set[str]) -> list[str]:
    """What follows each use of the word, of all that both statements say."""
    texts = [token.text for token in statement.core if token.text in shared - {"may"}]
    return [after for text, after in zip(texts, [*texts[1:], ""], strict=True) if text == word]


def _take_other_sides(sides: Sequence[re.Pattern[str]], old: str, new: str) -> bool:
    in_old, in_new = ({side for side in sides if side.search(text)} for text in (old, new))
    return bool(in_old - in_new and in_new - in_old)
