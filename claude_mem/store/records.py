"""All records at one moment, with lookups that a change updates instead of building them anew."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from claude_mem.entry import Record

Label = TypeVar("Label", bound=Hashable)
Labeller: TypeAlias = Callable[[Record], Label | None]
Groups: TypeAlias = dict[Label, tuple[Record, ...]]


class Records(dict[int, Record]):
    """By key, in rising order. Never modified once it is shared: a change makes another."""

    def __init__(self, records: Mapping[int, Record] = {}) -> None:
        super().__init__(records)
        self._groupings: dict[Labeller[Any], Groups[Any]] = {}

    @property
    def last_key(self) -> int:
        return next(reversed(self), 0)

    def grouped(self, label_of: Labeller[Label]) -> Groups[Label]:
        """Kept for as long as the records are, so `label_of` must be a module's function."""
        if label_of not in self._groupings:
            self._groupings[label_of] = _grouped(self.values(), label_of)
        return self._groupings[label_of]

    def changed(self, added: Mapping[int, Record], gone: Collection[int]) -> "Records":
        after = Records(self)
        after.update(added)
        removed = [after.pop(key) for key in gone]
        for label_of, before in self._groupings.copy().items():
            groups = after._groupings[label_of] = before.copy()
            for label in _grouped(removed, label_of):
                groups[label] = tuple(record for record in groups[label] if record.key in after)
                if not groups[label]:
                    del groups[label]
            for label, new in _grouped(added.values(), label_of).items():
                groups[label] = groups.get(label, ()) + new
        return after


def _grouped(records: Iterable[Record], label_of: Labeller[Label]) -> Groups[Label]:
    groups = defaultdict(list)
    for record in records:
        if (label := label_of(record)) is not None:
            groups[label].append(record)
    return {label: tuple(group) for label, group in groups.items()}
