"""The episodes' index in memory: which turns hold each term. A change makes a new one."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Protocol, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from claude_mem.core.conversation import Header, Turn
from claude_mem.episodes.documents import Document, subject_name

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Postings: TypeAlias = NDArray[np.uint64]
"""Sorted, with a term in the upper half of each and a turn in the lower."""

MOST_RECENT_POSTINGS = 200_000
SHORTEST_HASH = 7
DOCUMENT_COLUMNS = np.dtype(
    [
        ("key", "i8"),
        ("source", "i8"),
        ("first_turn", "i8"),
        ("length", "f8"),
        ("at", "f8"),
        ("is_commit", "?"),
        ("is_explained", "?"),
        ("is_about_code", "?"),
    ]
)
PASSAGE_COLUMNS = np.dtype(
    [("turn", "i8"), ("digest", "i8"), ("is_personal", "?"), ("plainness", "i1")]
)


class Source(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What the index knows of one conversation as a whole, as Unix times."""

    compacted_at: float
    captured_at: float
    """Of its oldest turn that still has words."""

    @staticmethod
    def of(header: Header | None, turns: Iterable[Turn]) -> "Source":
        compacted_at = header.compacted_at.timestamp() if header and header.compacted_at else 0
        return Source(compacted_at, min((t.age_mark for t in turns if t.text), default=math.inf))


@dataclass(frozen=True, eq=False)
class EpisodeSnapshot:
    """All episodes at one moment, known by their positions. Those that have gone are masked."""

    documents: Sequence[Document] = ()
    columns: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, DOCUMENT_COLUMNS))
    passages: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, PASSAGE_COLUMNS))
    document_of_turn: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    turn_lengths: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    settled: Postings = field(default_factory=lambda: np.zeros(0, np.uint64))
    recent: Postings = field(default_factory=lambda: np.zeros(0, np.uint64))
    """Kept apart, so that a new turn does not have all the others sorted again."""
    is_stored: Mask = field(default_factory=lambda: np.zeros(0, np.bool_))
    sources: Mapping[str, Source] = field(default_factory=dict)
    commits: Mapping[str, int] = field(default_factory=dict)
    """Those that HEAD leads to and that were not forgotten, each with its depth."""

    @property
    def last_key(self) -> int:
        return int(self.columns["key"][-1]) if self.documents else 0

    @cached_property
    def oldest_capture(self) -> float:
        return min((source.captured_at for source in self.sources.values()), default=math.inf)

    @cached_property
    def depth(self) -> Ints:
        """How far behind HEAD each commit is, or -1 if it may not be told. A job's is 0."""
        depth = np.zeros(len(self.documents), np.int64)
        commits = np.flatnonzero(self.columns["is_commit"]).tolist()
        depth[commits] = [self.commits.get(self.documents[at].source, -1) for at in commits]
        return depth

    @cached_property
    def is_live(self) -> Mask:
        return self.is_stored & (self.depth >= 0)

    @cached_property
    def at(self) -> Floats:
        """When each ended. Commits of the same second are in git's order."""
        at: Floats = self.columns["at"] - self.depth * 1e-6
        return at

    @cached_property
    def live(self) -> Ints:
        """Newest first."""
        order = np.argsort(self.at, kind="stable")[::-1]
        return order[self.is_live[order]]

    @cached_property
    def live_length(self) -> float:
        return float(self.columns["length"][self.is_live].sum())

    @cached_property
    def owner_of_passage(self) -> Ints:
        owners: Ints = self.document_of_turn[self.passages["turn"]]
        return owners

    @cached_property
    def statements(self) -> Ints:
        """The passages in which a user speaks of themself.

        A job may only happen to show no code. So the more of its conversation is about code,
        the plainer a statement must be.
        """
        owners, passages = self.owner_of_passage, self.passages
        if not len(found := np.flatnonzero(passages["is_personal"] & self.is_live[owners])):
            return found
        _, sources = np.unique(self.columns["source"], return_inverse=True)
        votes = np.bincount(sources, np.where(self.columns["is_about_code"], 1, -1) * self.is_live)
        meant: Ints = found[passages["plainness"][found] > np.sign(votes)[sources[owners[found]]]]
        return meant

    @cached_property
    def reverted_by(self) -> dict[int, int]:
        """A revert that was itself reverted counts for nothing."""
        found: dict[int, int] = {}
        awaited: dict[str, int] = {}
        commits = np.flatnonzero(self.columns["is_commit"] & self.is_live)
        for at in commits[np.argsort(self.depth[commits])].tolist():
            document = self.documents[at]
            if not (awaited or document.reverts):
                continue
            names = document.source[:SHORTEST_HASH], subject_name(document.checksum)
            if by := [awaited[name] for name in names if name in awaited]:
                found[at] = by[0]
                awaited.pop(names[1], None)  # An older one with that subject is another commit.
            else:
                short = (n if " " in n else n[:SHORTEST_HASH] for n in document.reverts)
                awaited |= dict.fromkeys(short, at)
        return found

    def of_source(self, name: str) -> Mask:
        is_of_it: Mask = self.columns["source"] == hash(name)
        return is_of_it

    def count(self, term: int) -> int:
        return sum(map(len, self._slices(term)))

    def turns_holding(self, term: int) -> Ints:
        """In rising order, each as often as it holds the term."""
        return (np.concatenate(self._slices(term)) & np.uint64(2**32 - 1)).astype(np.int64)

    def documents_holding(self, term: int) -> Ints:
        holders = np.unique(self.document_of_turn[self.turns_holding(term)])
        return holders[self.is_live[holders]]

    def extended(
        self, rows: Iterable[tuple[int, Document, bytes]], stored_keys: Sequence[int]
    ) -> "EpisodeSnapshot":
        documents, columns, passages, terms = [], [], [], bytearray()
        first_new = turn = len(self.turn_lengths)
        for key, one, data in rows:
            documents.append(one)
            flags = one.is_commit, one.is_explained, one.is_about_code
            columns.append((key, hash(one.source), turn, one.length, one.at, *flags))
            passages += [(turn + passage[0], *passage[1:]) for passage in one.passages]
            terms += data
            turn += len(one.sizes)
        lengths = np.fromiter(chain.from_iterable(one.sizes for one in documents), np.int64)
        owners = np.arange(len(documents)).repeat([len(one.sizes) for one in documents] or 0)
        recent = np.concatenate([self.recent, np.frombuffer(terms, np.uint32)])
        recent[len(self.recent) :] <<= np.uint64(32)
        recent[len(self.recent) :] |= np.arange(first_new, turn, dtype=np.uint32).repeat(lengths)
        settled = self.settled
        if len(recent) > MOST_RECENT_POSTINGS:
            settled = np.concatenate([settled, recent]) if len(settled) else recent
            recent = np.zeros(0, np.uint64)
            settled.sort()
        recent.sort()
        all_columns = np.concatenate([self.columns, np.array(columns, DOCUMENT_COLUMNS)])
        return replace(
            self,
            documents=[*self.documents, *documents],
            columns=all_columns,
            passages=np.concatenate([self.passages, np.array(passages, PASSAGE_COLUMNS)]),
            document_of_turn=np.concatenate([self.document_of_turn, owners + len(self.documents)]),
            turn_lengths=np.concatenate([self.turn_lengths, lengths]),
            settled=settled,
            recent=recent,
            is_stored=np.isin(all_columns["key"], stored_keys, assume_unique=True),
        )

    def _slices(self, term: int) -> list[Postings]:
        bounds = np.array([term << 32, term << 32 | 2**32 - 1], np.uint64)
        return [one[slice(*one.searchsorted(bounds))] for one in (self.settled, self.recent)]


class EpisodeIndex(Protocol):
    """A store's cache of the episodes in its conversations and, if it has a repo, its commits.

    `jobs.split` and `documents.of_job` say what goes into it. A method with a body is optional.
    """

    snapshot: EpisodeSnapshot
    """The last one that `refresh` gave."""

    def refresh(self, seconds: float | None = None) -> EpisodeSnapshot:
        """Given `seconds`, it waits for nobody, and what it has no time for is `owed`."""

    def forks_of(self, first_turn: str) -> list[str]:
        """The conversations that begin with this turn."""

    def load_vectors(self, model: str, digests: Collection[int]) -> dict[int, bytes]: ...

    def save_vectors(self, model: str, vectors: Mapping[int, tuple[str, bytes]]) -> None:
        """Each with its conversation, so that it can go when its words do."""

    def index(self, *names: str) -> None:
        """After a write to these conversations. What they have lost must leave the index."""
        self.refresh()

    def update(self, on_commits: Callable[[int, int], object] = lambda done, of: None) -> int:
        """Indexes all that is new, if possible without loading it. Gives the commits read."""
        self.refresh()
        return 0

    @property
    def owed(self) -> int:
        return 0

    @property
    def is_behind(self) -> bool:
        """A quick guess at whether `refresh` would have work to do."""
        return False

    def invalidate(self) -> None:
        """The next refresh may rely on no earlier look at the conversations."""
        return

    def discard(self) -> None:
        """Drops everything, vectors too."""
        return
