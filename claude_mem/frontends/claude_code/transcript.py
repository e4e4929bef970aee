"""What Claude Code's transcript says became of the context that our hooks gave."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from claude_mem.core.block import TAG

CONTEXT, BOUNDARY, STOPPED = "hook_additional_context", "compact_boundary", "preventContinuation"
LAG_SECONDS = 0.3


def wait_for(is_written: Callable[[], bool]) -> None:
    """Claude Code writes its transcript, and reports its files, without waiting for either."""
    deadline = time.monotonic() + LAG_SECONDS
    while not is_written() and time.monotonic() < deadline:
        time.sleep(0.02)


def size_of(transcript: Path | None) -> int:
    with suppress(OSError):
        return transcript.stat().st_size if transcript else 0
    return 0


def has_begun(transcript: Path | None) -> bool:
    """A fork's holds only bookkeeping for a moment, before its parent's rows are copied."""
    kinds = "user", "attachment"
    return any(row.get("type") in kinds for row in _rows(transcript, 0, *kinds))


def blocks_in(transcript: Path | None) -> list[str]:
    """Those that Claude still has before it."""
    blocks: list[str] = []
    for row in _rows(transcript, 0, CONTEXT, BOUNDARY):
        blocks = [] if row.get("subtype") == BOUNDARY else blocks + _blocks(row)
    return blocks


def was_blocked(transcript: Path | None, offset: int) -> bool | None:
    """Of the prompt that was sent when it had this size. None if it does not say yet."""
    verdict = None
    for row in _rows(transcript, offset, CONTEXT, STOPPED):
        if _blocks(row) and row["attachment"].get("hookEvent") == "UserPromptSubmit":
            return False
        verdict = True if row.get(STOPPED) else verdict
    return verdict


def _blocks(row: dict[str, Any]) -> list[str]:
    added = row.get("attachment")
    texts = added.get("content") if isinstance(added, dict) and added.get("type") == CONTEXT else []
    listed = texts if isinstance(texts, list) else [texts]
    return [text for text in listed if isinstance(text, str) and text.startswith(TAG)]


def _rows(transcript: Path | None, offset: int, *words: str) -> Iterator[dict[str, Any]]:
    """Only the few that hold one of these words are parsed."""
    if transcript is None or not transcript.is_file():
        return
    quoted = [json.dumps(word).encode() for word in words]
    with suppress(OSError), transcript.open("rb") as file:
        file.seek(offset)
        for line in file:
            if line.startswith(b"{") and any(word in line for word in quoted):
                with suppress(ValueError, RecursionError):  # The last may be half written.
                    yield json.loads(line)
