"""Groups memories by what they are about, the same way each time, and names each group."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from claude_mem.core.entry import Record
from claude_mem.core.results import Topic
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.embedding.encoder import Vectors, unit_rows
from claude_mem.index.index import Index
from claude_mem.upkeep.topic_names import PLAIN_TERMS, headings_of, names_for

MOST_TOPICS = 24
HASHED_WIDTH = 512
ROUNDS = 30
SECTION_PULL = 1.5
LEAST_SCATTER = 0.01


def topics(
    index: Index, snapshot: Snapshot, records: Sequence[Record], count: int | None
) -> list[Topic]:
    groups = clusters(index, records, count)
    return [
        Topic(label, list(map(snapshot.item, group)))
        for label, group in zip(names_for(groups), groups, strict=True)
    ]


def clusters(
    index: Index, records: Sequence[Record], count: int | None = None
) -> list[list[Record]]:
    """The largest first, and in each the most typical first."""
    records = sorted(records, key=lambda record: (record.entry.content, record.name))
    usual = min(MOST_TOPICS, math.ceil(math.sqrt(len(records) / 1.5)))
    count = min(count or usual, len(records))
    if count < 2:
        return [records] if records else []
    vectors = index.vectors.vectors_of(records)
    vectors = _by_words(records) if vectors is None else vectors
    vectors = _drawn_to_their_sections(unit_rows(vectors - vectors.mean(axis=0)), records)
    centres = _settled(vectors, np.stack([part.mean(axis=0) for part in _split(vectors, count)]))
    nearest = _nearest(vectors, centres)
    closeness = (vectors * centres[nearest]).sum(axis=1).round(3)
    groups: dict[int, list[Record]] = {}
    for at in np.argsort(-closeness, kind="stable").tolist():
        groups.setdefault(nearest[at], []).append(records[at])
    return sorted(groups.values(), key=len, reverse=True)


def _drawn_to_their_sections(vectors: Vectors, records: Sequence[Record]) -> Vectors:
    """Whoever wrote a file has said what belongs together in it."""
    sections = defaultdict(list)
    for at, record in enumerate(records):
        if headings := headings_of(record):
            sections[str(record.entry.source.get("file")), headings].append(at)
    for places in sections.values():
        vectors[places] += SECTION_PULL * vectors[places].mean(axis=0)
    return unit_rows(vectors)


def _split(vectors: Vectors, count: int) -> list[Vectors]:
    """Halves the most scattered part along its main axis, again and again.

    From random starts, as is usual for k-means, one new entry would rearrange every group.
    """
    parts = [(_scatter(vectors), vectors)]
    while len(parts) < count:
        parts.sort(key=lambda part: part[0])
        if parts[-1][0] < LEAST_SCATTER:
            break
        part = parts.pop()[1]
        centred = part - part.mean(axis=0)
        axis = centred[np.linalg.norm(centred, axis=1).round(3).argmax()]
        for _ in range(ROUNDS):
            axis = unit_rows((centred @ axis @ centred)[None])[0]
        side = centred @ axis > 0
        centres = _settled(part, np.stack([part[~side].mean(axis=0), part[side].mean(axis=0)]))
        side = _nearest(part, centres) == 1
        parts += [(_scatter(half), half) for half in (part[side], part[~side])]
    return [part for _, part in parts]


def _settled(vectors: Vectors, centres: Vectors) -> Vectors:
    before = None
    for _ in range(ROUNDS):
        if np.array_equal(nearest := _nearest(vectors, centres), before):  # type: ignore[arg-type]
            break
        before = nearest
        centres = np.stack([vectors[nearest == one].mean(axis=0) for one in np.unique(nearest)])
    return centres


def _nearest(vectors: Vectors, centres: Vectors) -> NDArray[np.intp]:
    closeness = 2 * vectors @ centres.T - (centres**2).sum(axis=1)
    return np.asarray(closeness.argmax(axis=1))


def _scatter(vectors: Vectors) -> float:
    return round(float(vectors.var(axis=0).sum()) * len(vectors), 3)


def _by_words(records: Sequence[Record]) -> Vectors:
    """Without a model: each word that two entries share, weighed by its rarity."""
    bags = [set(terms_of(" ".join((r.entry.indexed_text, *r.entry.tags)))) for r in records]
    holders = Counter(term for bag in bags for term in bag - PLAIN_TERMS)
    rows = np.zeros((len(records), HASHED_WIDTH), dtype=np.float32)
    for row, bag in zip(rows, bags, strict=True):
        for term in (term for term in sorted(bag) if holders[term] > 1):
            code = zlib.crc32(term.encode())
            rarity = math.log(1 + len(records) / holders[term])
            row[code % HASHED_WIDTH] += rarity if code >> 31 else -rarity
    return unit_rows(rows)
