"""Keeps a stranger's text from acting on a shell or a terminal."""

import json
import shlex

from claude_mem.core.text import UNPRINTABLE


def undo_command(id: str, verb: str = "restore") -> str:
    """An id is any file's name, and this is there to be pasted."""
    return shlex.join(["cmem", verb, *["--"] * id.startswith("-"), id])


def escaped(json_text: str) -> bytes:
    """The same JSON, with escapes for all that a terminal acts on."""
    return UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], json_text).encode()
