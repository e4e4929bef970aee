"""What Claude's calls to tools did, for the next message to tell."""

import re
from collections.abc import Mapping
from typing import Any

from claude_mem.text import both_ends, printable

EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
REMEMBERING = ("mcp__cmem__remember", "mcp__plugin_cmem_cmem__remember")
REMEMBERED = re.compile(r"Remembered as (\S{1,200}) \(")
FAILED = re.compile(r"Exit code \d+")
LONGEST_FAILURE = 2_000
LONGEST_PATH = 4_096
MOST_FACTS = 200


class Calls:
    """Pairs each call with its result, which comes in a later row."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, str]] = {}
        self._facts: dict[str, dict[str, None]] = {}

    @property
    def is_settled(self) -> bool:
        return not (self._open or self._facts)

    def begin(self, call: Mapping[str, Any]) -> None:
        name, given = call.get("name"), call.get("input")
        if name in ("Bash", *EDITORS, *REMEMBERING) and len(self._open) < MOST_FACTS:
            given = given if isinstance(given, Mapping) else {}
            path = given.get("file_path") or given.get("notebook_path")
            self._open[str(call.get("id"))] = str(name), path if isinstance(path, str) else ""

    def end(self, result: Mapping[str, Any], output: str) -> None:
        name, path = self._open.pop(str(result.get("tool_use_id")), ("", ""))
        if result.get("is_error"):
            if name == "Bash" and FAILED.match(output):
                self._note("failures", both_ends(output, LONGEST_FAILURE - 1))
        elif name in EDITORS and 0 < len(path) <= LONGEST_PATH:
            self._note("edited", printable(path))
        elif name in REMEMBERING and (found := REMEMBERED.match(output)):
            self._note("saved", found[1])

    def abandon(self) -> None:
        self._open.clear()

    def take_facts(self) -> dict[str, Any]:
        facts, self._facts = self._facts, {}
        return {field: tuple(values) for field, values in facts.items()}

    def _note(self, field: str, value: str) -> None:
        if len(values := self._facts.setdefault(field, {})) < MOST_FACTS:
            values[value] = None
