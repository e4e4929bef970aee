"""One question to Claude, and the ways in which it can fail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from claude_mem.core.errors import ModelError
from claude_mem.core.limits import CUE_CHARACTERS
from claude_mem.core.patterns import regex
from claude_mem.core.shell import sdk_advice
from claude_mem.core.text import one_line, shorten
from claude_mem.privacy.redaction import kinds_removed, redact

ANSWER_TOKENS = 4_096
"""The small model thinks before it answers, and that counts too."""
BAD_REQUEST_STATUSES = (400, 413, 422)
IS_COUNT = regex(r"(?!max)\w*put_?tokens", re.IGNORECASE)
CUES = """three short requests or symptoms for which someone would need this memory
  without knowing of it, in its language but in other words than its own."""


@dataclass(frozen=True)
class Question:
    """What Claude is asked, and the JSON Schema of the answer."""

    instructions: str
    text: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """What Claude answered, and what that cost."""

    answer: object
    tokens: int
    fault: str | None = None
    """Why there is no answer, though the call was made and paid for."""


class NoReplyError(ModelError):
    """The call failed or ran out of time."""

    def __init__(self, message: str, *, may_be_billed: bool = False) -> None:
        super().__init__(message)
        self.may_be_billed = may_be_billed

    @classmethod
    def caused_by(cls, error: Exception) -> Self:
        cause = shorten(one_line(redact(str(error))), 300).rstrip(".")
        return cls(f"Claude could not be asked: {cause}")


class BadRequestError(NoReplyError):
    """The server will not take this question, however often it is asked."""


class BadAnswerError(ModelError):
    """Claude answered, and the answer is of no use. Asking the same again may cost the same."""


def tokens_in(usage: dict[str, Any] | None) -> int:
    counts = (count for name, count in (usage or {}).items() if IS_COUNT.fullmatch(name))
    return sum(count for count in counts if isinstance(count, int) and count > 0)


def object_of(**properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def array_of(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def one_of(*choices: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(choices)}


TEXT, NUMBER, INTEGER, FLAG = ({"type": t} for t in ("string", "number", "integer", "boolean"))


def tidy_labels(labels: Sequence[str], most: int) -> tuple[str, ...]:
    lines = (one_line(redact(label)) for label in labels if len(label) <= CUE_CHARACTERS)
    return tuple(dict.fromkeys(line for line in lines if line and not kinds_removed(line)))[:most]


def require_sdk() -> None:
    if advice := sdk_advice():
        raise NoReplyError(advice)
