"""Claude through the Messages API, or any server that speaks it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anthropic
import msgspec

from claude_mem.core.settings import Settings
from claude_mem.llm.call import (
    ANSWER_TOKENS,
    BAD_REQUEST_STATUSES,
    BadRequestError,
    NoReplyError,
    Question,
    Reply,
    tokens_in,
)
from claude_mem.llm.providers import new_client

SMALL_MODEL = "claude-haiku-5-5"
FAULTS = {
    "max_tokens": "its answer was cut off",
    "refusal": "it refused",
    "model_context_window_exceeded": "the turns did not fit its context",
}


class _Block(msgspec.Struct):
    """One block of an answer's content."""

    type: str
    text: str = ""


class _Message(msgspec.Struct):
    """The SDK does not check a reply, and a compatible server may leave much of it out."""

    content: list[_Block]
    stop_reason: str | None = None
    usage: dict[str, Any] | None = None


@contextmanager
def failing_plainly() -> Iterator[None]:
    try:
        yield
    except anthropic.APITimeoutError as error:
        raise NoReplyError("Claude did not answer in time", may_be_billed=True) from error
    except anthropic.AnthropicError as error:
        is_lasting = getattr(error, "status_code", None) in BAD_REQUEST_STATUSES
        raise (BadRequestError if is_lasting else NoReplyError).caused_by(error) from error
    except TypeError as error:
        if "authentication" not in str(error):  # This is how the SDK says that it has no key.
            raise
        raise NoReplyError("Claude needs a key in ANTHROPIC_API_KEY or claude_key") from error


def ask(question: Question, settings: Settings) -> Reply:
    with failing_plainly(), new_client(settings) as client:
        # The SDK would obey any Retry-After, however long. Callers try again at their next turn.
        once = client.with_options(max_retries=0, timeout=settings.claude_timeout)
        response = once.messages.with_raw_response.create(
            model=settings.claude_model or SMALL_MODEL,
            max_tokens=ANSWER_TOKENS,
            system=question.instructions,
            messages=[{"role": "user", "content": question.text}],
            output_config={"format": {"type": "json_schema", "schema": question.schema}},
        )
        try:
            message = msgspec.json.decode(response.http_response.read(), type=_Message)
        except msgspec.DecodeError as error:
            raise NoReplyError(f"The server did not answer with a message: {error}") from error
    tokens = tokens_in(message.usage)
    if (reason := message.stop_reason) != "end_turn":
        return Reply(None, tokens, FAULTS.get(reason or "", f"it stopped with {reason}"))
    text = "".join(block.text for block in message.content if block.type == "text")
    try:
        return Reply(msgspec.json.decode(text), tokens)
    except (msgspec.DecodeError, RecursionError):
        return Reply(None, tokens, "its answer was not JSON")
