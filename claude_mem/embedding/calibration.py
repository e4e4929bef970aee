"""Puts any model's vectors on one scale: 0 for unrelated texts, 1 for a prompt and its answer."""

from collections.abc import Callable, Sequence

import numpy as np

from claude_mem.embedding.encoder import Role, Vectors, unit_rows
from claude_mem.embedding.everyday import everyday_prompts
from claude_mem.embedding.probes import PROBES

NOTE_CENTRING = 0.9
"""The notes are few, so not all that they have in common is common to every note."""
LEAST_SPAN = 0.05
NEAREST_EVERYDAY = 10


def embed_landmarks(encode: Callable[[Sequence[str], Role], Vectors]) -> Vectors:
    """The probes' notes, then their prompts, then the everyday prompts."""
    prompts, notes = zip(*PROBES, strict=True)
    return np.vstack([encode(notes, "document"), encode([*prompts, *everyday_prompts()], "query")])


class Calibration:
    """What all prompts or all notes have in common is taken out. The rest tells them apart."""

    def __init__(self, landmarks: Vectors) -> None:
        notes, prompts, everyday = np.split(landmarks, [len(PROBES), 2 * len(PROBES)])
        self.width = int(notes.shape[1])
        self._common: dict[Role, Vectors] = {
            "query": everyday.mean(axis=0),
            "document": NOTE_CENTRING * notes.mean(axis=0),
        }
        self._everyday = self.place(everyday, "query")
        notes = self.place(notes, "document")
        cosines = cosines_of(self.place(prompts, "query"), notes)
        topics = np.arange(len(PROBES)) % (len(PROBES) // 2)
        unrelated = cosines[topics[:, None] != topics]
        self._zero = float(unrelated.mean())
        self._span = max(float(cosines.diagonal().mean()) - self._zero, LEAST_SPAN)
        self.usual_spread = float(unrelated.std()) / self._span
        """Of a prompt's similarity to notes that have nothing to do with it."""
        self._usual_blandness = 0.0
        self._usual_blandness = self.blandness(notes)

    def place(self, vectors: Vectors, role: Role) -> Vectors:
        return unit_rows(vectors - self._common[role])

    def scaled(self, cosines: Vectors) -> Vectors:
        return (cosines - np.float32(self._zero)) / np.float32(self._span)

    def blandness(self, notes: Vectors) -> float:
        """How much closer than other notes these come to everyday prompts."""
        cosines = cosines_of(self._everyday, notes).T
        nearest = -np.partition(-cosines, NEAREST_EVERYDAY)[:, :NEAREST_EVERYDAY]
        return float(nearest.mean()) / self._span - self._usual_blandness


def cosines_of(rows: Vectors, columns: Vectors) -> Vectors:
    """einsum keeps BLAS, whose idle threads spin on the encoder's cores, out of it."""
    cosines: Vectors = np.einsum("ik,jk->ij", rows, columns)
    return cosines
