"""What was kept out of one conversation, held in this process to know it when it is repeated."""

from collections.abc import Callable, Set

from claude_mem.capture.sources.messages import Message
from claude_mem.core.conversation import Turn
from claude_mem.episodes.withheld import telling_terms, without_terms
from claude_mem.privacy.private_tags import TAG, find_private
from claude_mem.privacy.redaction import Redactor


class Discretion:
    def __init__(self, contacts: bool) -> None:
        self.redactor = Redactor(contacts)
        self._terms: set[int] = set()
        self._withheld_turns: set[str] = set()

    def must_read(self, turn: Turn) -> bool:
        """Whether something was kept out of it that would not be known again."""
        if turn.is_withheld:
            return turn.id not in self._withheld_turns
        return turn.had_secret and turn.id not in self.redactor.turns_with_secrets

    def withhold(self, turn: str, text: str) -> None:
        self._withheld_turns.add(turn)
        self.redactor.redact(text, turn)
        self._terms |= telling_terms(text)

    def redact(self, message: Message, text: str, kept: Callable[[], Set[int]]) -> str:
        """`kept` gives the terms of the conversation's file, which few turns need."""
        redacted = self.redactor.redact(text, message.id)
        if message.role != "user":
            return without_terms(redacted, self._terms, kept()) if self._terms else redacted
        for part in find_private(text):
            self._terms |= telling_terms(TAG.sub("", text[part.start : part.end]))
        return redacted
