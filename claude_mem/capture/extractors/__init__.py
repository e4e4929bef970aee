"""What finds statements worth keeping in the turns of a conversation."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from claude_mem.capture.candidate import Candidate
    from claude_mem.capture.sources.messages import Message


class Extractor(Protocol):
    """Proposes entries. It writes nothing: the capturer checks each one and passes it on."""

    def extract(self, turns: Sequence["Message"]) -> Iterable["Candidate"]:
        """The turns are redacted already. On a ModelError they are kept for the next capture."""
