"""Reads JSON and JSON Lines a row at a time, and carries on where the last read ended."""

import itertools
import logging
from collections.abc import Container, Iterator
from typing import BinaryIO

import msgspec

from claude_mem.capture.sources.messages import Message, Rows
from claude_mem.capture.sources.skim import skimmed
from claude_mem.core import jsonfile, limits
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.jsonfile import BrokenFileError
from claude_mem.core.patterns import regex
from claude_mem.core.text import counted, digest_of

logger = logging.getLogger(__name__)

FINGERPRINT_BYTES = 2_048
FAULTS_SHOWN = 3
LIMIT = f"{limits.MESSAGE_BYTES // 2**20} MB"
OPENS_A_DOCUMENT = regex(rb'(?:\xef\xbb\xbf)?\s*(?:\[|\{\s*$|\{.*"messages"\s*:\s*\[)')
UNFINISHED_ROW = regex(rb"(?:\xef\xbb\xbf)?\s*\{[^\n]*+\Z")
NO_MESSAGES = 'holds no messages like {"role": "user", "content": "..."}'


class Bookmark(msgspec.Struct, frozen=True):
    """Where to carry on in a file."""

    offset: int = 0
    lines: int = 0
    fingerprint: str = ""
    """Of what lay before the offset. If that has changed, the file is read from its start."""


class FileReader:
    """Reads the messages of one file or pipe."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.name = name
        self._stream = stream
        self._offset = self._lines = 0
        self._head = self._tail = b""
        """Both ends of what lies before the offset."""
        self._settled = 0, 0, b""
        self._begun: Iterator[list[Message]] = iter(())

    @property
    def offset(self) -> int:
        return self._offset

    def bookmark(self) -> Bookmark:
        """After the last row that was given out, or before rows that a later message needs."""
        offset, lines, tail = self._settled
        return Bookmark(offset, lines, digest_of(self._head[:offset] + tail) if offset else "")

    def first_message(self) -> Message | None:
        """It tells which conversation this is, and so where to carry on."""
        rows = self._read(Bookmark(), Rows())
        first = next(rows, [])
        self._begun = itertools.chain([first], rows)
        return first[0] if first else None

    def rows(self, start: Bookmark | None, seen: Container[str]) -> Iterator[list[Message]]:
        """Each row's messages. Call `first_message` before."""
        if start and start.offset and self._stream.seekable():
            head, tail = self._ends(start.offset)
            if start.fingerprint == digest_of(head + tail):
                self._stream.seek(start.offset)
                self._head, self._tail = head, tail
                return self._read(start, Rows(seen))
        return self._begun

    def _read(self, start: Bookmark, rows: Rows) -> Iterator[list[Message]]:
        self._offset, self._lines = start.offset, start.lines
        self._settled = self._offset, self._lines, self._tail
        faults, skipped, has_rows = list[Problem](), 0, False
        for row in self._parsed():
            has_rows = True
            if isinstance(row, Problem):
                skipped += 1
                faults = [*faults, row][:FAULTS_SHOWN]
            messages = rows.read(row)
            if rows.is_settled:
                self._settled = self._offset, self._lines, self._tail
            if messages:
                yield messages
        if has_rows and not (rows.is_recognised or start.offset):
            strange = Problem(self.name, None, NO_MESSAGES)
            raise InputError(f"{faults[0] if faults else strange}.")
        if rows.unknown_role:
            logger.warning('skipping what "%s" said: it is no known role', rows.unknown_role)
        for fault in faults:
            logger.warning("skipping %s", fault)
        if skipped > len(faults):
            logger.warning("skipped %s in all", counted(skipped, "line"))

    def _parsed(self) -> Iterator[object]:
        """The value of each row, or the Problem with it."""
        is_first = not self._offset
        while line := self._stream.readline(limits.MESSAGE_BYTES + 1):
            if line[:1] != b"{" and not line.strip(b"\xef\xbb\xbf \t\r\n"):
                self._pass(line)
                continue
            number = self._lines + 1
            try:
                row = _parse(line)
            except BrokenFileError as error:
                if is_first and OPENS_A_DOCUMENT.match(line[:1_000]):
                    yield self._document(line)
                    return
                row = Problem(self.name, number, str(error))
                looks_whole = is_first and line.rstrip().endswith(b"}")
                is_short = len(line) <= limits.MESSAGE_BYTES
                if is_short and UNFINISHED_ROW.match(line) and not looks_whole:
                    logger.info("left for later, as it may be half written: %s", row)
                    return
                while not line.endswith(b"\n") and (rest := self._stream.readline(2**20)):
                    self._pass(line)
                    line = rest
            self._pass(line)
            is_first = False
            yield row

    def _pass(self, line: bytes) -> None:
        if self._offset < FINGERPRINT_BYTES:
            self._head += line[: FINGERPRINT_BYTES - self._offset]
        self._tail = (self._tail + line[-FINGERPRINT_BYTES:])[-FINGERPRINT_BYTES:]
        self._offset += len(line)
        self._lines += line.endswith(b"\n")

    def _document(self, first_line: bytes) -> object:
        """Plain JSON has no place to carry on from, so the bookmark stays at its start."""
        data = first_line + self._stream.read(limits.MESSAGE_BYTES)
        if len(data) > limits.MESSAGE_BYTES:
            raise InputError(f"{self.name} is over {LIMIT}. Save it with one message on each line.")
        try:
            return _parse(data)
        except BrokenFileError as error:
            problem = Problem(self.name, self._lines + (error.line or 1), str(error))
            raise InputError(f"{problem}.") from error

    def _ends(self, offset: int) -> list[bytes]:
        position, size, ends = self._stream.tell(), min(offset, FINGERPRINT_BYTES), []
        for start in (0, offset - size):
            self._stream.seek(start)
            ends.append(self._stream.read(size))
        self._stream.seek(position)
        return ends


def _parse(data: bytes) -> object:
    if len(data) > limits.MESSAGE_BYTES:
        raise BrokenFileError(f"is longer than the limit of {LIMIT}")
    if b"\0" in data[:8]:
        raise BrokenFileError("is not UTF-8; save it again as UTF-8", 1)
    return skimmed(data) or jsonfile.parse(jsonfile.decode(data))
