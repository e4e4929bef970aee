"""Has a fork wait for other threads' work, whose locks the child would find held for ever."""

import threading
import time
import weakref

from claude_mem.core import system

PATIENCE_SECONDS = 30


class ForkGuard:
    """No fork happens while another thread holds `lock`. Long work ends early on `interrupt`."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.interrupt = threading.Event()
        with _registering:
            _guards[self] = None


_guards: weakref.WeakKeyDictionary[ForkGuard, None] = weakref.WeakKeyDictionary()
_registering = threading.RLock()
_held: list[ForkGuard] = []


def _hold_all() -> None:
    """All or none, since a thread that holds one may be waiting for another."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        _registering.acquire()
        for guard in list(_guards):
            if not guard.lock.acquire(blocking=False):
                break
            _held.append(guard)
        else:
            return
        if time.monotonic() > deadline:
            return
        _release_all()
        guard.interrupt.set()
        if guard.lock.acquire(timeout=PATIENCE_SECONDS):
            guard.lock.release()
        guard.interrupt.clear()


def _release_all() -> None:
    while _held:
        _held.pop().lock.release()
    _registering.release()


system.around_fork(_hold_all, _release_all)
