"""Puts any model's vectors on one scale: 0 for unrelated texts, 1 for a prompt and its answer."""

import numpy as np

from claude_mem.index.encoders.base import Role, Vectors, unit_rows
from claude_mem.index.probes import PROBES

CENTRING = 0.9
"""How much of what all texts have in common is taken out. The rest tells them apart better."""
LEAST_SPAN = 0.05


class Space:
    def __init__(self, identity: str, prompts: Vectors, notes: Vectors) -> None:
        """`prompts` and `notes` are the vectors of the two sides of PROBES."""
        self.identity = identity
        self.width = int(notes.shape[1])
        self._common: dict[Role, Vectors] = {
            "query": CENTRING * prompts.mean(axis=0),
            "document": CENTRING * notes.mean(axis=0),
        }
        cosines = self.place(prompts, "query") @ self.place(notes, "document").T
        topics = np.arange(len(PROBES)) % (len(PROBES) // 2)
        unrelated = cosines[topics[:, None] != topics]
        self._zero = float(unrelated.mean())
        self._span = max(float(cosines.diagonal().mean()) - self._zero, LEAST_SPAN)

    def place(self, vectors: Vectors, role: Role) -> Vectors:
        return unit_rows(vectors - self._common[role])

    def similarity(self, cosine: float) -> float:
        return (cosine - self._zero) / self._span
