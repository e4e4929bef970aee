"""Cursor's agent transcripts, where what the user typed is one tagged part of their message."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any

from claude_mem.capture.sources.blocks import fields_of, texts_in
from claude_mem.core.patterns import regex

OPENING, CLOSING = "<user_query>", "</user_query>"
STAMP = regex(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")


def as_row(row: Mapping[str, Any]) -> Mapping[str, Any]:
    if "role" not in row or "content" in row or "content" not in fields_of(row.get("message")):
        return row
    text = "\n".join(texts_in(row["message"]["content"]))
    if row["role"] != "user":
        return {**row, "content": text}
    # An attached file comes first, and may hold anything, so the last such tag is Cursor's own.
    context, is_tagged, typed = text.rpartition(OPENING)
    if not is_tagged and text.lstrip().startswith("<") and text.rstrip().endswith(">"):
        typed = ""
    return {"timestamp": _time_in(context), **row, "content": typed.partition(CLOSING)[0]}


def _time_in(context: str) -> datetime | None:
    if found := STAMP.search(context):
        clock, sign, hours, minutes = found.groups("0")
        with suppress(ValueError):
            offset = timedelta(hours=int(hours), minutes=int(minutes))
            zone = timezone(-offset if sign == "-" else offset)
            return datetime.strptime(clock, "%b %d, %Y, %I:%M %p").replace(tzinfo=zone)
    return None
