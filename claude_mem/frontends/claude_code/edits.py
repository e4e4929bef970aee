"""Works out what a file will hold once one of Claude Code's editing tools has run."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from claude_mem.core import limits
from claude_mem.core.guard import Rewrite, read_text

STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
"""Edit finds curly quotes by straight ones."""


def rewrite_of(tool: str, given: Mapping[str, Any], file: Path) -> Rewrite:
    before = read_text(file)
    if tool == "Write":
        after = _text(given, "content")
    elif tool == "NotebookEdit":
        before, after = _with_cell(before, given)
    elif before is None:
        return Rewrite(file, None, None)
    else:
        edits = given.get("edits") if tool == "MultiEdit" else [given]
        after = before = before.replace("\r\n", "\n")
        for edit in edits if isinstance(edits, list) else ():
            if isinstance(edit, Mapping) and len(after) <= limits.GUARDED_BYTES:
                before, after = _edited(before, after, edit)
    return Rewrite(file, before, after if len(after) <= limits.GUARDED_BYTES else None)


def _edited(before: str, after: str, edit: Mapping[str, Any]) -> tuple[str, str]:
    old, new = _text(edit, "old_string"), _text(edit, "new_string")
    if not old:
        return before, after + new
    if old not in after:
        start = after.translate(STRAIGHT_QUOTES).find(old.translate(STRAIGHT_QUOTES))
        if start < 0:  # The tool may yet find it, so the two pieces are compared by themselves.
            return f"{before}\n{old}", f"{after}\n{new}"
        old = after[start : start + len(old)]
    most = limits.GUARDED_BYTES // (len(new) + 1) + 1 if len(new) > len(old) else -1
    return before, after.replace(old, new, most if edit.get("replace_all") else 1)


def _with_cell(text: str | None, given: Mapping[str, Any]) -> tuple[str, str]:
    """Notebooks of that cell alone, since the others' output can take megabytes."""
    notebook: Any = None
    with suppress(ValueError, RecursionError):
        notebook = json.loads(text or "")
    notebook = notebook if isinstance(notebook, dict) else {}
    cells = notebook.get("cells")
    cells = [one for one in cells if isinstance(one, dict)] if isinstance(cells, list) else []
    wanted, mode = str(given.get("cell_id")), given.get("edit_mode")
    found = [cell for cell in cells if cell.get("id") == wanted]
    if not found and (number := re.fullmatch(r"(?:cell-)?(\d{1,9})", wanted)):
        found = cells[int(number[1]) :]
    old = {} if mode == "insert" or not found else found[0]
    new = {
        "cell_type": given.get("cell_type") or old.get("cell_type", "code"),
        "source": "" if mode == "delete" else _text(given, "new_source"),
    }
    about = notebook.get("metadata", {})
    old = {name: old[name] for name in new if name in old}
    before, after = (json.dumps({"cells": [one], "metadata": about}) for one in (old, new))
    return before, after


def _text(given: Mapping[str, Any], name: str) -> str:
    value = given.get(name)
    return value.replace("\r\n", "\n") if isinstance(value, str) else ""
