"""The extractor that needs no Claude."""

from collections.abc import Iterator, Sequence

from claude_mem.capture.candidate import Candidate
from claude_mem.capture.corrections import with_corrections
from claude_mem.capture.extractors import Extractor
from claude_mem.capture.sources.messages import Message
from claude_mem.core.protocols import Store
from claude_mem.index.index import Index


class LocalExtractor(Extractor):
    """What the rules find in each of the user's turns, and then what that turn corrects."""

    def __init__(self, store: Store, index: Index) -> None:
        self._store = store
        self._index = index

    def extract(self, turns: Sequence[Message]) -> Iterator[Candidate]:
        for turn in turns:
            yield from with_corrections(turn, self._store, self._index)
