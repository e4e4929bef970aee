"""A conversation with Claude that recalls before each turn and captures after it."""

import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, Self

from claude_mem.core.errors import InputError
from claude_mem.core.results import Outcome
from claude_mem.core.text import estimate_tokens
from claude_mem.memory import Memory

if TYPE_CHECKING:
    import anthropic

CHAT_MODEL = "claude-sonnet-5-6"
CACHED = {"cache_control": {"type": "ephemeral"}}
MOST_HISTORY_TOKENS = 100_000


class Chat:
    """Memories go into the newest message only, so all that is before it can stay cached."""

    def __init__(
        self,
        memory: Memory,
        client: "anthropic.Anthropic | None" = None,
        *,
        model: str = CHAT_MODEL,
        system: str = "",
        session_id: str | None = None,
        recent_turns: int = 20,
        max_tokens: int = 8_192,
    ) -> None:
        """Without a `client`, it uses the settings' key, and a failed call is a ModelError."""
        if recent_turns < 1:
            raise InputError(f"recent_turns must be at least 1, not {recent_turns}.")
        self.session_id = session_id or str(uuid.uuid4())
        self.history: list[dict[str, str]] = []
        """The recent messages, without the memories that went with them."""
        self.captured: Future[list[Outcome]] | None = None
        """What the last exchange gave, once its capture is done."""
        self._memory = memory
        self._client = client
        self._recent_turns = recent_turns
        self._options: dict[str, Any] = {"model": model, "max_tokens": max_tokens}
        if system:
            self._options["system"] = [{"type": "text", "text": system, **CACHED}]

    def send(self, text: str, on_text: Callable[[str], object] | None = None) -> str:
        """Claude's answer. With `on_text` it is streamed. If the call fails, nothing is kept."""
        if not (isinstance(text, str) and text.strip()):
            raise InputError("A message to Claude must be text, and not empty.")
        memories = self._memory.recall(text, session_id=self.session_id).text
        answer = self._ask([*self._stable_part(), _message("user", memories, text)], on_text)
        exchange = [{"role": "user", "content": text}, {"role": "assistant", "content": answer}]
        if answer.strip():  # The API refuses an empty message, and would do so for ever after.
            self.history += exchange
            self._trim()
        turns = [message | {"uuid": uuid.uuid4().hex[:12]} for message in exchange]
        self.captured = self._memory.capture_later(turns, self.session_id)
        return answer

    def close(self) -> None:
        """Capture the last turns. The Memory stays open."""
        self._memory.end_session(self.session_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stable_part(self) -> list[Any]:
        messages = [_message(one["role"], one["content"]) for one in self.history]
        if messages:
            messages[-1]["content"][-1] |= CACHED
        return messages

    def _ask(self, messages: list[Any], on_text: Callable[[str], object] | None) -> str:
        with nullcontext(self._client) if self._client else self._memory.claude_client() as client:
            if on_text is None:
                reply = client.messages.create(messages=messages, **self._options)
            else:
                with client.messages.stream(messages=messages, **self._options) as stream:
                    for piece in stream.text_stream:
                        on_text(piece)
                    reply = stream.get_final_message()
        return "".join(block.text for block in reply.content if block.type == "text")

    def _trim(self) -> None:
        """By half at a time: dropping a turn at each step would miss the cache at each step."""
        before = len(self.history)
        if len(self.history) > 4 * self._recent_turns:
            del self.history[: -2 * self._recent_turns]
        while len(self.history) > 2 and self._history_tokens() > MOST_HISTORY_TOKENS:
            del self.history[: len(self.history) // 4 * 2]
        if len(self.history) < before:
            self._memory.note_compaction(self.session_id)

    def _history_tokens(self) -> int:
        return sum(estimate_tokens(message["content"]) for message in self.history)


def _message(role: str, *texts: str) -> dict[str, Any]:
    return {"role": role, "content": [{"type": "text", "text": text} for text in texts if text]}
