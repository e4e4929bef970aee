"""One conversation, whether a program handed it over or it is being read from a file."""

import itertools
import os
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Protocol, TypeAlias

from claude_mem.capture.sources.files import Bookmark, FileReader
from claude_mem.capture.sources.messages import LONGEST_ID, Message
from claude_mem.core.errors import InputError
from claude_mem.core.text import digest_of, printable

BUFFER_BYTES = 2**17
"""A transcript's lines are longer than the usual buffer."""

Row: TypeAlias = tuple[Sequence[Message], Bookmark | None]
"""Some messages, and where to carry on after them."""


class Conversation(Protocol):
    """A source of turns. Capture asks it for those after the bookmark that it gave last time."""

    session: str
    is_named: bool = True
    """False if `session` is only a guess, made from how it opens."""
    place: str = ""
    """The name under which its bookmark is kept."""
    written_at: datetime | None = None
    """No turn is later than this."""
    first_turn: str | None = None
    """Of a transcript, whose turns keep their ids when it is forked."""

    def rows(self, start: Bookmark | None, seen: Container[str]) -> Iterator[Row]:
        """From a bookmark on, given the ids of the messages before it."""

    def reread(self) -> Iterator[Message]:
        """From its start, without disturbing `rows`. Nothing, if it cannot be read twice."""


class MessageList(Conversation):
    """Messages that a program handed over."""

    def __init__(self, messages: Sequence[Message], session_id: str | None) -> None:
        self.session, self.is_named = _identify(session_id, messages[0] if messages else None, "")
        self._messages = messages

    def rows(self, start: Bookmark | None, seen: Container[str]) -> Iterator[Row]:
        yield self._messages, None

    def reread(self) -> Iterator[Message]:
        return iter(self._messages)


class Transcript(Conversation):
    """JSON or JSON Lines in a pipe or, given its `path`, in a file, which is read up to `end`."""

    def __init__(
        self,
        stream: BinaryIO,
        session_id: str | None,
        path: Path | None = None,
        end: int | None = None,
    ) -> None:
        self._reader = FileReader(stream, str(path or "the input"))
        self._path = path if path and stream.seekable() else None
        self._end = end
        first = self._reader.first_message()
        if self._path:
            self.place = digest_of(str(self._path.resolve()))
            self.written_at = datetime.fromtimestamp(os.fstat(stream.fileno()).st_mtime, UTC)
        self.session, self.is_named = _identify(session_id, first, self.place)
        self.first_turn = first.id if first and first.session else None

    def rows(self, start: Bookmark | None, seen: Container[str]) -> Iterator[Row]:
        for messages in itertools.chain(self._reader.rows(start, seen), [[]]):
            bookmark = self._reader.bookmark() if self._path else None
            if bookmark and self._end is not None and self._reader.offset > self._end:
                return
            yield messages, bookmark

    def reread(self) -> Iterator[Message]:
        if self._path:
            with of_file(self._path, None) as again:
                for messages, _ in again.rows(None, frozenset()):
                    yield from messages


@dataclass(frozen=True)
class Beginning:
    """A file as it was when it had this size."""

    path: str
    size: int

    def __fspath__(self) -> str:
        return self.path


@contextmanager
def of_file(file: "os.PathLike[str] | BinaryIO", session_id: str | None) -> Iterator[Conversation]:
    if not isinstance(file, os.PathLike):
        yield Transcript(file, session_id)
        return
    path = Path(file).expanduser()
    try:
        stream = path.open("rb", buffering=BUFFER_BYTES)
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from error
    with stream:
        yield Transcript(
            stream, session_id, path, file.size if isinstance(file, Beginning) else None
        )


def read_session_id(session_id: object) -> str:
    is_text = isinstance(session_id, str) and session_id == printable(session_id)
    if not (is_text and isinstance(session_id, str) and 0 < len(session_id) <= LONGEST_ID):
        raise InputError(f"A session's id is text of 1 to {LONGEST_ID} characters.")
    return session_id


def _identify(session_id: str | None, first: Message | None, place: str) -> tuple[str, bool]:
    if session_id is not None:
        return read_session_id(session_id), True
    if first and first.session:
        return first.session, True
    opening = first.plain_id or first.id if first else ""
    return digest_of(f"{place}\n{opening}", 12), False
