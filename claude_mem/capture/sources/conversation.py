"""One conversation, whether a program handed it over or it is being read from a file."""

import itertools
import os
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeAlias

from claude_mem.capture.sources.files import Bookmark, FileReader
from claude_mem.capture.sources.messages import LONGEST_ID, Message
from claude_mem.core.errors import InputError
from claude_mem.core.text import digest_of, printable

BUFFER_BYTES = 2**17
"""A transcript's lines are longer than the usual buffer."""

Row: TypeAlias = tuple[Sequence[Message], Bookmark | None]
"""Some messages, and where to carry on after them."""


@dataclass(frozen=True)
class Conversation:
    session: str
    is_named: bool
    """False if `session` is only a guess, made from how it opens."""
    rows: Callable[[Bookmark | None, Container[str]], Iterator[Row]]
    """From a bookmark on, given the ids of the messages before it."""
    place: str = ""
    """The name under which its bookmark is kept."""
    written_at: datetime | None = None
    """No turn is later than this."""
    first_turn: str | None = None
    """Of a transcript, whose turns keep their ids when it is forked."""
    reread: Callable[[], Iterator[Message]] = lambda: iter(())
    """From its start, without disturbing `rows`. A pipe cannot be."""


@dataclass(frozen=True)
class Beginning:
    """A file as it was when it had this size."""

    path: str
    size: int

    def __fspath__(self) -> str:
        return self.path


def of_messages(messages: Sequence[Message], session_id: str | None) -> Conversation:
    session, is_named = _identify(session_id, messages[0] if messages else None, "")
    return Conversation(
        session, is_named, lambda start, seen: iter([(messages, None)]), reread=messages.__iter__
    )


@contextmanager
def of_file(file: "os.PathLike[str] | BinaryIO", session_id: str | None) -> Iterator[Conversation]:
    if not isinstance(file, os.PathLike):
        yield _of_stream(FileReader(file, "the input"), "", session_id)
        return
    path = Path(file).expanduser()
    try:
        stream = path.open("rb", buffering=BUFFER_BYTES)
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from error
    with stream:
        place = digest_of(str(path.resolve())) if stream.seekable() else ""
        end = file.size if isinstance(file, Beginning) else None
        conversation = _of_stream(FileReader(stream, str(path)), place, session_id, end)
        written_at = datetime.fromtimestamp(os.fstat(stream.fileno()).st_mtime, UTC)
        if place:
            conversation = replace(
                conversation, written_at=written_at, reread=partial(_all_of, path)
            )
        yield conversation


def _all_of(file: Path) -> Iterator[Message]:
    with of_file(file, None) as conversation:
        for messages, _ in conversation.rows(None, frozenset()):
            yield from messages


def read_session_id(session_id: object) -> str:
    is_text = isinstance(session_id, str) and session_id == printable(session_id)
    if not (is_text and isinstance(session_id, str) and 0 < len(session_id) <= LONGEST_ID):
        raise InputError(f"A session's id is text of 1 to {LONGEST_ID} characters.")
    return session_id


def _of_stream(
    reader: FileReader, place: str, session_id: str | None, end: int | None = None
) -> Conversation:
    def rows(start: Bookmark | None, seen: Container[str]) -> Iterator[Row]:
        for messages in itertools.chain(reader.rows(start, seen), [[]]):
            bookmark = reader.bookmark() if place else None
            if bookmark and end is not None and reader.offset > end:
                return
            yield messages, bookmark

    first = reader.first_message()
    first_turn = first.id if first and first.session else None
    return Conversation(*_identify(session_id, first, place), rows, place, first_turn=first_turn)


def _identify(session_id: str | None, first: Message | None, place: str) -> tuple[str, bool]:
    if session_id is not None:
        return read_session_id(session_id), True
    if first and first.session:
        return first.session, True
    opening = first.plain_id or first.id if first else ""
    return digest_of(f"{place}\n{opening}", 12), False
