"""The records that a search may return, in the forms that the keyword and vector searches take."""

from collections.abc import Iterable

import numpy as np


class Selection:
    def __init__(self, keys: Iterable[int], last_key: int, without: Iterable[int] = ()) -> None:
        self.mask = np.zeros(last_key + 1, dtype=np.bool_)
        self.mask[np.fromiter(keys, dtype=np.int64)] = True
        self.mask[np.fromiter(without, dtype=np.int64)] = False
        self.keys = np.flatnonzero(self.mask)

    def __len__(self) -> int:
        return len(self.keys)

    def __contains__(self, key: int) -> bool:
        return bool(self.mask[key])
