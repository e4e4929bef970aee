"""Decodes only those fields of a transcript's row that are read. They are a small part of it."""

from collections.abc import Mapping
from typing import Any, TypedDict

import msgspec


class _Input(TypedDict, total=False):
    """Of a call to a tool."""

    file_path: Any
    notebook_path: Any
    plan: Any


class _Block(TypedDict, total=False):
    """One block of a message's content."""

    type: Any
    text: Any
    id: Any
    name: Any
    input: _Input
    tool_use_id: Any
    is_error: Any
    content: Any


class _Body(TypedDict, total=False):
    """The message in a row."""

    model: Any
    content: str | list[_Block]


class _Attachment(TypedDict, total=False):
    """What was sent while Claude was working."""

    type: Any
    commandMode: Any
    prompt: Any
    origin: Any
    isMeta: Any


class _Result(TypedDict, total=False):
    """A tool's result, as the client noted it."""

    questions: Any
    answers: Any
    annotations: Any
    plan: Any


class _Row(TypedDict, total=False):
    """One line of a transcript."""

    type: Any
    role: Any
    content: Any
    messages: Any
    message: _Body
    attachment: _Attachment
    uuid: Any
    sessionId: Any
    timestamp: Any
    created_at: Any
    create_time: Any
    created: Any
    name: Any
    cwd: Any
    gitBranch: Any
    origin: Any
    promptSource: Any
    isMeta: Any
    isSidechain: Any
    isCompactSummary: Any
    isApiErrorMessage: Any
    toolUseResult: _Result | list[Any] | str | None
    permissionDecision: Any
    userFeedback: Any
    holdsPersonsWords: Any


_DECODER = msgspec.json.Decoder(_Row)


def skimmed(line: bytes) -> Mapping[str, Any] | None:
    """None unless it is a sound row of Claude Code's. Any other needs the lenient parser."""
    try:
        row = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    is_known = "sessionId" in row and ("isSidechain" in row or ("type" in row and "message" in row))
    return row if is_known and "role" not in row else None
