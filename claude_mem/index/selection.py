"""The records that a search may return, in the forms that the keyword and vector searches take."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


class Selection:
    def __init__(self, keys: Iterable[int], last_key: int) -> None:
        self.keys = np.fromiter(keys, dtype=np.int64)
        self.mask = np.zeros(last_key + 1, dtype=np.bool_)
        self.mask[self.keys] = True

    def __len__(self) -> int:
        return len(self.keys)

    def __contains__(self, key: int) -> bool:
        return bool(self.mask[key])

    @cached_property
    def bitmap(self) -> NDArray[np.uint8]:
        return np.packbits(self.mask, bitorder="little")
