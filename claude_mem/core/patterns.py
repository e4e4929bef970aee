"""Regular expressions that cost nothing until they are used.

A prompt or a command loads hundreds, and needs a few. Compiling all takes longer than its work.
"""

import re
from typing import AnyStr, cast


class LazyPattern:
    """Has a compiled pattern's methods, but is no match's `re` and no argument for `re.sub`."""

    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile`, for a module's constants."""
    return cast("re.Pattern[AnyStr]", LazyPattern(pattern, flags))
