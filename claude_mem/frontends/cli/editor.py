"""Edits a copy of an entry in the user's editor, so that a bad save harms nothing."""

import os
import tempfile
from pathlib import Path

import click
import msgspec

from claude_mem.core import jsonfile, limits
from claude_mem.core.errors import InputError, MemError, Problem
from claude_mem.core.fields import READERS, parse_entry, read_entry
from claude_mem.core.results import Item
from claude_mem.memory import Memory


def edit_in_editor(memory: Memory, id: str, scope: str | None) -> Item:
    item = memory.get(id, scope=scope)
    fields = msgspec.to_builtins(item)
    before = jsonfile.dump(
        read_entry(item.extra | {name: fields[name] for name in READERS}).to_fields()
    )
    descriptor, name = tempfile.mkstemp(prefix="cmem-", suffix=".json")
    draft = Path(name)
    with os.fdopen(descriptor, "wb") as file:
        file.write(before)
    try:
        click.edit(filename=name)
        after = jsonfile.read_limited(draft, limits.ENTRY_BYTES)
        if after != before:
            entry = parse_entry(after)
            changes = {field: getattr(entry, field) for field in READERS}
            item = memory.edit(id, scope=scope, expect=item, extra=entry.unknown, **changes)
    except (MemError, click.ClickException) as error:
        fault = Problem(name, getattr(error, "line", None), str(error).rstrip("."))
        raise InputError(
            f"{fault}. Nothing was saved; your draft is still in that file."
        ) from error
    draft.unlink()
    return item
