"""A stretch of text that must go."""

from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: str
