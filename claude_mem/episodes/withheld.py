"""Keeps what the user withheld out of Claude's later answers, though Claude phrases it anew.

Only the words go, and not their sentences: an ordinary word may be met again by chance.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Set

from msgspec.structs import replace

from claude_mem.core.conversation import Turn
from claude_mem.core.patterns import regex
from claude_mem.core.terms import TOKEN
from claude_mem.episodes.withdrawals import without_requests
from claude_mem.episodes.words import is_everyday, number_of, term_set

GAP = "[…]"
GAPS = regex(rf"(?:{re.escape(GAP)})+")


def telling_terms(passage: str) -> set[int]:
    return {term for term in term_set(without_requests(passage)) if not is_everyday(term)}


def without_terms(text: str, withheld: Set[int], kept: Set[int]) -> str:
    """A word that is `kept` anyway gives nothing away."""

    def discreet(token: re.Match[str]) -> str:
        if not (run := token[1]):
            return token[0] if gone.isdisjoint(term_set(token[0])) else GAP
        starts = {at for at in range(len(run) - 1) if number_of(run[at : at + 2]) in gone}
        return "".join(GAP if starts & {at, at - 1} else one for at, one in enumerate(run))

    gone = {term for term in term_set(text) & withheld if term not in kept}
    return GAPS.sub(GAP, TOKEN.sub(discreet, text)) if gone else text


def terms_in(turns: Iterable[Turn]) -> Counter[int]:
    return Counter(term for turn in turns for term in term_set(turn.text))


def taking_back(ids: Collection[str], turns: list[Turn]) -> list[Turn]:
    """Without these turns, and without what Claude has repeated of them since."""
    first = next((at for at, turn in enumerate(turns) if turn.id in ids), len(turns))
    before, since = turns[:first], turns[first:]
    said = [turn for turn in since if turn.role == "user"]
    withheld = {term for turn in said if turn.id in ids for term in telling_terms(turn.text)}
    is_last = all(turn.id in ids for turn in since)
    kept = terms_in([] if is_last else before + [turn for turn in said if turn.id not in ids])
    return before + [
        turn.blanked(is_withheld=True, is_taken_back=True)
        if turn.id in ids
        else replace(turn, text=without_terms(turn.text, withheld, kept.keys()))
        for turn in since
    ]
