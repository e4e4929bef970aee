"""Names each group of memories by what sets it apart: its headings, or its most telling words."""

import math
from collections import Counter
from collections.abc import Sequence

from claude_mem.core.entry import Record
from claude_mem.core.terms import TOKEN, terms_of
from claude_mem.core.text import HAS_UNSPACED, estimate_tokens

LABEL_WORDS = 3
TAG_WEIGHT = 2
HEADING_TOKENS = 14
"""A longer heading is a sentence, and no name."""
LONGEST_WORD = 6
# Most rules have some of these, whatever they are about.
PLAIN_TERMS = frozenset(
    terms_of(
        "use never always every new one need get keep go run make set instead without via per "
        "必须 使用 不要 禁止 统一 所有 一律 需要 不能 不得 通过 进行 只能 不用 直接"
    )
)

Words = dict[str, tuple[str, int]]
"""For each term, how it is spelled and how much it says."""


def names_for(groups: Sequence[Sequence[Record]]) -> list[str]:
    """What most of the memories have, such as a file's title, names none of the groups."""
    total = sum(map(len, groups))
    under = Counter(name for group in groups for r in group for name in set(headings_of(r)))
    shared = {name for name, count in under.items() if 2 * count > total and len(groups) > 1}
    words = [[_words(record) for record in group] for group in groups]
    holders = Counter(term for group in words for of_record in group for term in of_record)
    names: list[str] = []
    for group, of_group in zip(groups, words, strict=True):
        name = _by_headings(group, under, shared)
        names.append(name if name and name not in names else _by_words(of_group, holders, total))
    return names


def headings_of(record: Record) -> tuple[str, ...]:
    return tuple(filter(None, str(record.entry.source.get("section", "")).split(" > ")))


def _by_headings(group: Sequence[Record], under: Counter[str], shared: set[str]) -> str:
    """The few that are the group's own, if most of it stands under them."""
    left, chosen = list(map(headings_of, group)), list[str]()
    while len(chosen) < LABEL_WORDS and 4 * len(left) > len(group):
        counts = Counter(name for headings in left for name in dict.fromkeys(headings[::-1]))
        own = [
            name
            for name, count in counts.items()
            if 3 * count >= 2 * under[name]
            and name not in shared
            and estimate_tokens(name) <= HEADING_TOKENS
        ]
        if not own:
            break
        chosen.append(max(own, key=counts.__getitem__))
        left = [headings for headings in left if chosen[-1] not in headings]
    return ", ".join(chosen) if 2 * len(left) <= len(group) else ""


def _words(record: Record) -> Words:
    """Without the outer headings in front of it, which many groups have."""
    text, words = record.entry.content, Words()
    for heading in headings_of(record)[:-1]:
        text = text.removeprefix(f"{heading} > ")
    if len(headings_of(record)) == 1:
        text = text.removeprefix(f"{headings_of(record)[0]}:")
    for unspaced, token in TOKEN.findall(text):
        terms = terms_of(unspaced or token)
        if unspaced:
            words |= {term: (unspaced, 1) for term in terms if len(term) > 1}
        elif terms and len(token) > 1 and not token[0].isdigit():
            words.setdefault(terms[-1], (token.lower() if token.istitle() else token, 1))
    words |= {"".join(terms_of(tag)[-1:]) or tag: (tag, TAG_WEIGHT) for tag in record.entry.tags}
    return {term: word for term, word in words.items() if term not in PLAIN_TERMS}


def _by_words(group: Sequence[Words], holders: Counter[str], total: int) -> str:
    counts: Counter[str] = Counter()
    for words in group:
        counts.update({term: weight for term, (_, weight) in words.items()})

    def worth(term: str) -> float:
        own = min(1, counts[term] / holders[term])
        return (counts[term] - 0.9) * math.log(1 + total / holders[term]) * own

    chosen: list[str] = []
    for term in sorted(counts, key=worth, reverse=True):
        spellings = [words[term] for words in group if term in words]
        word, weight = max(spellings, key=lambda spelling: spelling[1])
        if weight != TAG_WEIGHT and HAS_UNSPACED.match(term):
            word = _whole_word(term, [run for run, _ in spellings])
        if not any(_overlap(word, other) for other in chosen):
            chosen.append(word)
        if len(chosen) == LABEL_WORDS:
            break
    return ", ".join(chosen) or "other"


def _whole_word(pair: str, runs: Sequence[str]) -> str:
    """A pair of characters may straddle two words, so it grows by those that always stand by it."""
    word = pair
    while len(runs) > 1 and len(word) < LONGEST_WORD and (at := runs[0].find(word)) >= 0:
        end = at + len(word)
        longer = (runs[0][max(0, at - 1) : end], runs[0][at : end + 1])
        always = (one for one in longer if one != word and all(one in run for run in runs))
        if (grown := next(always, None)) is None:
            break
        word = grown
    return word


def _overlap(one: str, other: str) -> bool:
    """Two pairs of characters that share one are mostly parts of one longer word."""
    shorter, longer = sorted((one.casefold(), other.casefold()), key=len)
    return shorter in longer or bool(HAS_UNSPACED.match(shorter) and set(shorter) & set(longer))
