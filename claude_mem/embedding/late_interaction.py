"""Compares a prompt with a note token by token, which shows what one vector for each blurs.

Each token of the prompt finds its closest in the note, as in ColBERT. A token is its state in a
late layer of the default model, kept as one bit for each dimension.
"""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from claude_mem.embedding.encoder import Role, Vectors
from claude_mem.embedding.everyday import PROMPTS_FOR_HALF

WORDS = 6
"""Of 64 bits, for the model's 384 dimensions."""
QUERY_TOKEN = np.dtype([("signs", "<u8", WORDS), ("large", "<u8", WORDS), ("weight", "<f8")])
"""A prompt's token also says which dimensions are large. They count three times."""
LARGE = 0.9
"""In standard deviations."""
UNRELATED, SPAN = 0.184, 0.124
"""With these, the probes' prompts get 0 for unrelated notes and 1 for their answers."""
USUAL_TOKENS, FOR_LENGTH = 20, 0.3
"""A longer note has a close token for anything."""
MOST = 2.2
"""More comes only from the very same words, which keywords weigh better."""
PAIRS_AT_ONCE = 100_000


class TokenStatistics:
    """Learns what tokens are usually like, from the texts that calibrate the model."""

    def __init__(self) -> None:
        self._states: list[Vectors] = []
        self._prompts: list[set[int]] = []

    def add(self, ids: Sequence[int], states: Vectors, role: Role) -> bytes:
        self._states.append(states)
        self._prompts.append(set(ids) if role == "query" else set())
        return b""

    def write(self, file: Path) -> None:
        states = np.vstack(self._states).astype(np.float64)
        counts = np.array(sorted(Counter(id for ids in self._prompts for id in ids).items()))
        np.savez(file, mean=states.mean(axis=0), deviation=states.std(axis=0), counts=counts)


class TokenPacker:
    """Turns the states of a text's tokens into bits."""

    def __init__(self, file: Path) -> None:
        with np.load(file) as saved:
            self._mean, self._deviation = saved["mean"], saved["deviation"]
            self._counts = dict(saved["counts"].tolist())

    def __call__(self, ids: Sequence[int], states: Vectors, role: Role) -> bytes:
        centred = states - self._mean
        if role == "document":
            return _bits(centred > 0).tobytes()
        tokens = np.empty(len(ids), QUERY_TOKEN)
        tokens["signs"] = _bits(centred > 0)
        tokens["large"] = _bits(abs(centred) > LARGE * self._deviation)
        tokens["weight"] = [(1 + self._counts.get(id, 0) / PROMPTS_FOR_HALF) ** -0.5 for id in ids]
        return tokens.tobytes()


def similarities(query: bytes, notes: Sequence[bytes]) -> NDArray[np.float64]:
    """On the scale of Calibration. Every text must have a token."""
    lengths = np.array([len(note) // (8 * WORDS) for note in notes])
    scaled = _shares(query, notes).sum(axis=0) - UNRELATED / SPAN
    return np.asarray(np.minimum(scaled - FOR_LENGTH * np.log(lengths / USUAL_TOKENS), MOST))


def gain(query: bytes, note: bytes, over: bytes) -> float:
    """What a note adds to another's similarity, in those tokens of the prompt that it fits best."""
    own, other = _shares(query, [note, over]).T
    return float(np.maximum(own - other, 0).sum())


def _shares(query: bytes, notes: Sequence[bytes]) -> NDArray[np.float64]:
    """What each token of the prompt gives to each note."""
    asked = np.frombuffer(query, QUERY_TOKEN)
    dimensions = 64 * WORDS + 2 * np.bitwise_count(asked["large"]).sum(axis=1, keepdims=True)
    lengths = np.array([len(note) // (8 * WORDS) for note in notes])
    step = math.ceil(PAIRS_AT_ONCE / len(asked) / lengths.mean())
    distances = np.hstack(
        [
            _least_distances(asked, b"".join(notes[at : at + step]), lengths[at : at + step])
            for at in range(0, len(notes), step)
        ]
    )
    weights = asked["weight"][:, None] / asked["weight"].sum() / SPAN
    return np.asarray(weights * (1 - 2 * distances / dimensions))


def _least_distances(
    asked: NDArray[np.void], notes: bytes, lengths: NDArray[np.int64]
) -> NDArray[np.uint16]:
    """By the prompt's token and by note."""
    distances = np.zeros((len(asked), lengths.sum()), np.uint16)
    for at, signs in enumerate(np.frombuffer(notes, "<u8").reshape(-1, WORDS).T.copy()):
        differing = asked["signs"][:, at, None] ^ signs
        large = differing & asked["large"][:, at, None]
        distances += np.bitwise_count(differing) + 2 * np.bitwise_count(large)
    return np.minimum.reduceat(distances, lengths.cumsum() - lengths, axis=1)


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    return np.packbits(flags, axis=1).view("<u8")
