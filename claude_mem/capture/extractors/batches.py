"""Holds turns back until enough have gathered, and gives them to Claude a batch at a time."""

import logging
from collections.abc import Iterator, Sequence

from claude_mem.capture.candidate import Candidate
from claude_mem.capture.cursor import Progress
from claude_mem.capture.extractors import Extractor
from claude_mem.capture.sources.messages import Message
from claude_mem.core.errors import ModelError
from claude_mem.core.text import digest_of
from claude_mem.llm.call import BadAnswerError, BadRequestError

logger = logging.getLogger(__name__)

BATCH_CHARACTERS = 24_000
MOST_WAITING_CHARACTERS = 2_000_000
MOST_BAD_ANSWERS = 3


class Batches:
    """The waiting turns of one conversation, for the length of one capture."""

    def __init__(self, progress: Progress, remote: Extractor, local: Extractor) -> None:
        self._progress = progress
        self._remote = remote
        self._local = local
        self._characters = sum(len(turn.text) for turn in progress.waiting)
        self.failure: ModelError | None = None
        """After one, Claude is not asked again in this capture."""

    @property
    def is_overfull(self) -> bool:
        return self._characters > MOST_WAITING_CHARACTERS

    def add(self, turn: Message) -> None:
        self._progress.waiting.append(turn)
        self._characters += len(turn.text)

    def is_due(self, every: int) -> bool:
        """What the user asked to have kept does not wait."""
        progress = self._progress
        asked = (one.is_asked for one in self._local.extract(progress.waiting))
        return progress.waiting_user_turns >= every or any(asked)

    def candidates(self, *, of_all: bool) -> Iterator[Candidate]:
        """Of each full batch, or of all. Its turns wait until all of its candidates are handled."""
        progress = self._progress
        while progress.waiting and not self.failure and (of_all or self._has_full_batch()):
            batch = self._next_batch()
            name = digest_of(" ".join(turn.id for turn in batch))
            if name not in progress.answers:
                if (answer := self._answer(batch)) is None:
                    return
                progress.answers[name] = answer
            yield from progress.answers[name]
            del progress.waiting[: len(batch)]
            self._characters -= sum(len(turn.text) for turn in batch)

    def _has_full_batch(self) -> bool:
        return self._characters > BATCH_CHARACTERS

    def _next_batch(self) -> list[Message]:
        """Half as long after each useless answer, since too much may be why it was cut off."""
        room, batch = BATCH_CHARACTERS >> self._progress.bad_answers, list[Message]()
        for turn in self._progress.waiting:
            if (room := room - len(turn.text)) < 0 and batch:
                break
            batch.append(turn)
        return batch

    def _answer(self, batch: Sequence[Message]) -> list[Candidate] | None:
        progress = self._progress
        if all(turn.role != "user" for turn in batch):
            return []
        try:
            answer = list(self._remote.extract(batch))
        except ModelError as error:
            progress.bad_answers += isinstance(error, BadAnswerError)
            if progress.bad_answers < MOST_BAD_ANSWERS and not isinstance(error, BadRequestError):
                self.failure = error
                return None
            # Otherwise one turn that is always refused would hold up all that follow it.
            logger.warning("%s. That was the last try, so the local rules read those turns", error)
            answer = list(self._local.extract(batch))
        progress.bad_answers = 0
        return answer
