"""What recall asks of the layer above it."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from claude_mem.core.session import Turn

Contradicts: TypeAlias = Callable[[str, str], bool]
"""Whether the second statement changes what the first one says."""


class Advice(Protocol):
    def rewrite(self, prompt: str, turns: Sequence[Turn]) -> str | None: ...

    def confirm(self, prompt: str, memories: Sequence[str]) -> list[bool]: ...
