"""Lets a caller with a deadline use keywords until the model and the vectors are ready."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_hurried = ContextVar("hurried", default=False)


def is_hurried() -> bool:
    return _hurried.get()


@contextmanager
def hurried() -> Iterator[None]:
    token = _hurried.set(True)
    try:
        yield
    finally:
        _hurried.reset(token)
