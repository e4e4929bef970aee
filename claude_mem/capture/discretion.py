"""What was kept out of one conversation, held in this process to know it when it is repeated."""

from collections.abc import Callable, Set

from claude_mem.capture.readers.messages import Message
from claude_mem.episodes.withheld import WithheldWords
from claude_mem.privacy.private_tags import TAG, find_private
from claude_mem.privacy.redaction import Redactor


class Discretion:
    def __init__(self, contacts: bool) -> None:
        self.redactor = Redactor(contacts)
        self._words = WithheldWords()
        self._withheld_turns: set[str] = set()

    def knows(self, turn: str) -> bool:
        """Whether something was kept out of that turn, and would be known again."""
        return turn in self._withheld_turns or turn in self.redactor.turns_with_secrets

    def withhold(self, turn: str, text: str) -> None:
        self._withheld_turns.add(turn)
        self.redactor.redact(text, turn)
        self._words.add(text)

    def redact(self, message: Message, text: str, kept: Callable[[], Set[int]]) -> str:
        """`kept` gives the terms of the conversation's file, which few turns need."""
        redacted = self.redactor.redact(text, message.id)
        if message.role != "user":
            return self._words.removed_from(redacted, kept()) if self._words else redacted
        for part in find_private(text):
            self._words.add(TAG.sub("", text[part.start : part.end]))
        return redacted
