"""Small JSON files in HOME that record what happened. Unlike a cache, they cannot be rebuilt."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from claude_mem import jsonfile
from claude_mem.errors import StoreError, failing_as
from claude_mem.store import durable

Note = TypeVar("Note")


def read_note(file: Path, kind: type[Note]) -> Note:
    """A file that is not there yet reads as `kind()`."""
    with failing_as(f"read {file}"):
        try:
            return msgspec.json.decode(file.read_bytes().decode("utf-8-sig"), type=kind)
        except FileNotFoundError:
            return kind()
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise StoreError(f"{file} is damaged ({error}). Mend or delete it.") from error


def write_note(file: Path, note: object) -> None:
    durable.write_file(file, jsonfile.dump(msgspec.to_builtins(note)), private=True)


def change_note(file: Path, kind: type[Note], change: Callable[[Note], object]) -> None:
    """`change` alters the note in place. The caller holds the lock that guards the file."""
    note = read_note(file, kind)
    before = msgspec.json.encode(note)
    change(note)
    if msgspec.json.encode(note) != before:
        write_note(file, note)
