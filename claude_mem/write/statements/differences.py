"""The words that one statement has and the other lacks, once mere spellings are set aside."""

from collections import Counter
from collections.abc import Sequence

from claude_mem.write.statements import lexicon
from claude_mem.write.statements.parsing import Statement, Token, words_of

WEAK = words_of(lexicon.WEAK)


def differences(old: Statement, new: Statement) -> tuple[list[Token], list[Token]]:
    gone, come = _only_in(old, new), _only_in(new, old)
    if _is_respelled(gone, come) or _is_respelled(come, gone):
        return [], []
    shared = {token.text for token in old.core} & {token.text for token in new.core}
    if not (gone and come) and all(_is_weak(token, shared) for token in (*gone, *come)):
        return [], []
    return gone, come


def _is_weak(token: Token, shared: set[str]) -> bool:
    is_repeated = token.part == "word" and token.text in shared
    return is_repeated or token.text in WEAK


def _only_in(one: Statement, other: Statement) -> list[Token]:
    left = Counter(token.text for token in other.core)
    only = []
    for token in one.core:
        left[token.text] -= 1
        if left[token.text] < 0:
            only.append(token)
    return only


def _is_respelled(one: Sequence[Token], other: Sequence[Token]) -> bool:
    """True if `one` is a single word: `other` run together, or its initials."""
    if len(one) != 1 or not other or any(t.part in ("number", "mark") for t in (*one, *other)):
        return False
    word, words = one[0].spelling.lower(), [token.spelling.lower() for token in other]
    is_acronym = one[0].spelling.isupper() and word == "".join(w[0] for w in words)
    return len(words) > 1 and (is_acronym or word == "".join(words))
