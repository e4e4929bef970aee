"""What recall asks of the layer above it."""

from collections.abc import Sequence
from typing import Protocol

from claude_mem.core.session import Turn


class Advice(Protocol):
    """A second opinion on a prompt, and on what was found for it."""

    def rewrite(self, prompt: str, turns: Sequence[Turn]) -> str | None: ...

    def confirm(self, prompt: str, memories: Sequence[str]) -> list[bool]: ...
