"""Recognises one wording in two spellings."""

import re
import unicodedata

from claude_mem.core.text import HAS_UNSPACED
from claude_mem.write.statements.parsing import normalised

FREE_SPACING = re.compile(r"(?<=[a-z])-(?=[a-z])(?![\w-]*[`/.])|(?<!\d)\s+|\s+(?!\d)")
FLAG = re.compile(r"(?<![a-z\d-])--?[a-z][a-z-]*")
SHORTEST_TYPO = 6
LEAST_RESPELLED_CHARACTERS = 3
"""One character with the same sound may be another word, as 买 and 卖 are."""


def squashed(text: str) -> str:
    """Without the case, spacing, hyphens and closing marks that people vary freely."""
    text = unicodedata.normalize("NFKC", text).strip().rstrip(".。!")
    return FREE_SPACING.sub("", text.casefold()) + " ".join(FLAG.findall(text.casefold()))


def is_mistyped(old: str, new: str) -> bool:
    """True if they differ only by slips inside long words, or by being in traditional script."""
    if HAS_UNSPACED.search(old):
        return _sounds_the_same(squashed(old), squashed(new))
    old_words, new_words = (
        normalised(text).replace("`", "").casefold().rstrip(". ").split() for text in (old, new)
    )
    return len(old_words) == len(new_words) and all(
        one == other or _is_a_slip(one, other) or _is_a_slip(other, one)
        for one, other in zip(old_words, new_words, strict=True)
    )


def _is_a_slip(word: str, typed: str) -> bool:
    slips = (
        slip
        for at in range(2, len(word) - 1)
        for slip in (
            word[:at] + word[at + 1 :],
            word[:at] + word[at + 1] + word[at] + word[at + 2 :],
        )
    )
    return word.isalpha() and len(word) >= SHORTEST_TYPO and typed in slips


def _sounds_the_same(old: str, new: str) -> bool:
    from anyascii import anyascii

    changed = {pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]}
    is_respelled = len(old) == len(new) and len(changed) >= LEAST_RESPELLED_CHARACTERS
    return is_respelled and all(anyascii(one) == anyascii(other) for one, other in changed)
