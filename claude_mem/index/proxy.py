"""Lets the service answer for a command: at once and just as the command would, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from claude_mem.index.haste import hurried

_is_on = ContextVar("proxy", default=False)


class _DeclinedError(Exception):
    pass


def is_on() -> bool:
    return _is_on.get()


def decline() -> None:
    """For when the command would have something to tell its user, or to wait for."""
    if is_on():
        raise _DeclinedError


@contextmanager
def unless_declined() -> Iterator[None]:
    token = _is_on.set(True)
    try:
        with hurried(), suppress(_DeclinedError):
            yield
    finally:
        _is_on.reset(token)
