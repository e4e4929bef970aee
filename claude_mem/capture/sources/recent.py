"""The last few turns of a transcript, without reading the rest."""

from contextlib import suppress
from pathlib import Path

import msgspec

from claude_mem.capture.prose import INJECTED
from claude_mem.capture.sources.messages import Rows
from claude_mem.core.session import Session
from claude_mem.privacy.redaction import without_private

TAIL_BYTES = 1024 * 1024
MOST_TURNS = 8


def recent_turns(transcript: Path) -> list[tuple[str, str]]:
    """Each one's role and text, oldest first. Claude Code writes the file only after a prompt."""
    if not transcript.is_file():
        return []
    with transcript.open("rb") as file:
        file.seek(max(0, transcript.stat().st_size - TAIL_BYTES))
        lines = file.read(TAIL_BYTES).splitlines()
    turns: list[tuple[str, str]] = []
    while lines and len(turns) < MOST_TURNS:
        with suppress(ValueError, RecursionError):  # The first line and the last may be cut.
            messages = Rows().read(msgspec.json.decode(lines.pop()))
            turns[:0] = [(one.role, INJECTED.sub("", one.text).strip()) for one in messages]
    return turns


def load_turns(session: Session, transcript: Path, prompt: str) -> None:
    """Gives the session the turns before `prompt`, in place of those that it has."""
    if turns := [turn for turn in recent_turns(transcript) if turn != ("user", prompt)]:
        session.turns.clear()
    for role, text in turns:
        session.add_turn(role, without_private(text))
