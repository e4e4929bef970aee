"""The default model's tokenizer, in a tenth of the memory that the `tokenizers` library needs.

That library holds all 400,000 merges. In this vocabulary any two tokens that spell a third are
merged, in the order of that third one's id, so the ids alone say it all.
"""

import heapq
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import regex

PRINTABLE = (*range(33, 127), *range(161, 173), *range(174, 256))
"""In tokenizer.json these bytes are their Latin-1 letters, and the others follow from U+0100."""


class _Vocabulary(msgspec.Struct):
    """All that the tokenizer needs."""

    ids: dict[bytes, int]
    word: str
    """A pattern. No token reaches across two of its matches."""
    added: dict[str, int]
    added_pattern: str
    first: int
    last: int


class BytePairTokenizer:
    """Gives the same ids as the tokenizer.json that its file was written from."""

    def __init__(self, file: Path) -> None:
        self._vocabulary = known = msgspec.msgpack.decode(file.read_bytes(), type=_Vocabulary)
        self._word = regex.compile(known.word)
        self._added = regex.compile(known.added_pattern)
        self._unknown = bytes(byte for byte in range(256) if bytes([byte]) not in known.ids)

    def __call__(self, text: str) -> list[int]:
        known = self._vocabulary
        tokens = [known.first]
        for at, part in enumerate(self._added.split(text)):
            if at % 2:
                tokens.append(known.added[part])
            else:
                words = (word.encode(errors="replace") for word in self._word.findall(part))
                tokens += chain.from_iterable(map(self._merged, words))
        return [*tokens, known.last]

    def _merged(self, word: bytes) -> list[int]:
        """With a heap, since a line of Chinese is one word."""
        ids = self._vocabulary.ids
        if word in ids:
            return [ids[word]]
        word = word.translate(None, self._unknown)
        ends = {at: at + 1 for at in range(len(word))}
        starts = {end: start for start, end in ends.items()}
        merges: list[tuple[int, int, int, int]] = []

        def offer(middle: int) -> None:
            if middle in starts and middle in ends:
                start, end = starts[middle], ends[middle]
                if (id := ids.get(word[start:end])) is not None:
                    heapq.heappush(merges, (id, start, middle, end))

        for at in ends:
            offer(at)
        while merges:
            _, start, middle, end = heapq.heappop(merges)
            if ends.get(start) == middle and ends.get(middle) == end:
                del ends[middle]
                ends[start], starts[end] = end, start
                offer(start)
                offer(end)
        return [ids[word[start:end]] for start, end in ends.items()]


class _Model(msgspec.Struct):
    """Without its merges, which are most of the file."""

    vocab: dict[str, int]


class _Original(msgspec.Struct):
    """tokenizer.json."""

    model: _Model
    pre_tokenizer: dict[str, Any]
    post_processor: dict[str, Any]
    added_tokens: list[dict[str, Any]]


def write_vocabulary(tokenizer: Path, file: Path) -> None:
    original = msgspec.json.decode(tokenizer.read_bytes(), type=_Original)
    spelled = dict(enumerate(sorted(set(range(256)).difference(PRINTABLE)), 256))
    added = {token["content"]: token["id"] for token in original.added_tokens}
    patterns = (
        (r"(?<!\w){}(?!\w)" if token["single_word"] else "{}").format(
            regex.escape(token["content"])
        )
        for token in original.added_tokens
    )
    first, _, last = (step.get("SpecialToken") for step in original.post_processor["single"])
    vocabulary = _Vocabulary(
        ids={t.translate(spelled).encode("latin-1"): id for t, id in original.model.vocab.items()},
        word=original.pre_tokenizer["pretokenizers"][0]["pattern"]["Regex"],
        added=added,
        added_pattern=f"({'|'.join(patterns)})",
        first=added[first["id"]],
        last=added[last["id"]],
    )
    file.write_bytes(msgspec.msgpack.encode(vocabulary))
