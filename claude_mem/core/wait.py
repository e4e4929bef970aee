"""How long a caller will wait for the model and the indexes to be ready."""

from enum import Enum, auto

from claude_mem.core.errors import NotReadyError


class Wait(Enum):
    """An argument of every read that could have to wait."""

    ALWAYS = auto()
    BRIEFLY = auto()
    """A prompt is waiting, so keywords and what is indexed already will do."""
    NEVER = auto()
    """The full answer at once or NotReadyError, for a caller that can get it another way."""

    def accept_less(self) -> None:
        """Call this before giving less than the full answer."""
        if self is Wait.NEVER:
            raise NotReadyError("The full answer is not at hand yet.")
