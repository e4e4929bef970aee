"""Groups memories by what they are about, and names each group by its most telling words."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from claude_mem.core.entry import Record
from claude_mem.core.results import Topic
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import TOKEN, terms_of
from claude_mem.embedding.encoder import Vectors, unit_rows
from claude_mem.index.index import Index

MOST_TOPICS = 24
HASHED_WIDTH = 512
LABEL_WORDS = 3
TAG_WEIGHT = 2
# Most rules have some of these, whatever they are about.
PLAIN_TERMS = frozenset(
    terms_of(
        "use never always every new one need get keep go run make set instead without via per "
        "必须 使用 不要 禁止 统一 所有 一律 需要 不能 不得 通过 进行 只能 不用 直接"
    )
)


def topics(
    index: Index, snapshot: Snapshot, records: Sequence[Record], count: int | None
) -> list[Topic]:
    groups = clusters(index, records, count)
    words = {record.key: _words(record) for record in records}
    holders = Counter(term for of_record in words.values() for term in of_record)
    return [
        Topic(
            _label([words[record.key] for record in group], holders, len(records)),
            list(map(snapshot.item, group)),
        )
        for group in groups
    ]


def clusters(
    index: Index, records: Sequence[Record], count: int | None = None
) -> list[list[Record]]:
    """The largest first, and in each the most typical first."""
    import faiss

    records = sorted(records, key=lambda record: record.name)
    usual = min(MOST_TOPICS, math.ceil(math.sqrt(len(records) / 1.5)))
    count = min(count or usual, len(records))
    if count < 2:
        return [records] if records else []
    vectors = index.vectors.vectors_of(records)
    vectors = _by_words(records) if vectors is None else vectors
    vectors = unit_rows(vectors - vectors.mean(axis=0))
    means = faiss.Kmeans(
        vectors.shape[1], count, nredo=8, spherical=True, seed=1, min_points_per_centroid=1
    )
    means.train(vectors)
    closeness, nearest = means.assign(vectors)
    groups: dict[int, list[Record]] = {}
    for at in np.argsort(-closeness, kind="stable").tolist():
        groups.setdefault(nearest[at], []).append(records[at])
    return sorted(groups.values(), key=len, reverse=True)


def _by_words(records: Sequence[Record]) -> Vectors:
    """Without a model: each word that two entries share, weighed by its rarity."""
    bags = [set(terms_of(" ".join((r.entry.indexed_text, *r.entry.tags)))) for r in records]
    holders = Counter(term for bag in bags for term in bag - PLAIN_TERMS)
    rows = np.zeros((len(records), HASHED_WIDTH), dtype=np.float32)
    for row, bag in zip(rows, bags, strict=True):
        for term in (term for term in bag if holders[term] > 1):
            code = zlib.crc32(term.encode())
            rarity = math.log(1 + len(records) / holders[term])
            row[code % HASHED_WIDTH] += rarity if code >> 31 else -rarity
    return unit_rows(rows)


def _words(record: Record) -> dict[str, tuple[str, int]]:
    """For each term, how it is spelled here and how much it says."""
    words: dict[str, tuple[str, int]] = {}
    for unspaced, token in TOKEN.findall(record.entry.content):
        terms = terms_of(unspaced or token)
        if unspaced:
            words |= {term: (term, 1) for term in terms if len(term) > 1}
        elif terms and len(token) > 1 and not token[0].isdigit():
            words.setdefault(terms[-1], (token.lower() if token.istitle() else token, 1))
    words |= {"".join(terms_of(tag)[-1:]) or tag: (tag, TAG_WEIGHT) for tag in record.entry.tags}
    return {term: word for term, word in words.items() if term not in PLAIN_TERMS}


def _label(group: list[dict[str, tuple[str, int]]], holders: Counter[str], total: int) -> str:
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for words in group:
        for term, (spelling, weight) in words.items():
            counts[term] += weight
            spellings.setdefault(term, spelling)
    chosen: list[str] = []
    for term in sorted(counts, key=lambda t: -(counts[t] - 0.9) * math.log(1 + total / holders[t])):
        word = spellings[term]
        if len(chosen) < LABEL_WORDS and not any(_overlap(word, other) for other in chosen):
            chosen.append(word)
    return ", ".join(chosen) or "other"


def _overlap(one: str, other: str) -> bool:
    """Two pairs of characters that share one are mostly parts of one longer word."""
    shorter, longer = sorted((one.casefold(), other.casefold()), key=len)
    return shorter in longer or (not shorter.isascii() and not set(shorter).isdisjoint(longer))
