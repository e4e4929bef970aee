"""One question to Claude, and the ways in which it can fail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from claude_mem.core.errors import ModelError
from claude_mem.core.text import one_line
from claude_mem.privacy.redaction import kinds_removed, redact

ANSWER_TOKENS = 4_096
"""The small model thinks before it answers, and that counts too."""
LONGEST_LABEL = 200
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


class BadAnswerError(ModelError):
    """Claude answered, and the answer is of no use. Asking the same again may cost the same."""


def tokens_in(usage: dict[str, Any] | None) -> int:
    counts = (count for name, count in (usage or {}).items() if name.endswith("put_tokens"))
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
    lines = (one_line(redact(label)) for label in labels if len(label) <= LONGEST_LABEL)
    return tuple(dict.fromkeys(line for line in lines if line and not kinds_removed(line)))[:most]
