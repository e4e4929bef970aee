"""Finding out whether the service runs, ending it, and taking its place."""

import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from claude_mem import link
from claude_mem.errors import MemError, StoreError
from claude_mem.frontends.service import starting
from claude_mem.store import writer

ANSWER_SECONDS = 5
HANDOVER_SECONDS = 15


def status(home: Path) -> dict[str, Any] | None:
    """Its pid, version, is_outdated and, if it was started by hand, url."""
    return link.ask(home, {"status": True, "build": link.build()}, ANSWER_SECONDS)


def stop(home: Path) -> bool:
    """False if none was running. It has let go of everything by the time that this returns."""
    while starting.is_starting(home) and not link.is_listening(home):
        time.sleep(0.05)
    has_answered = link.ask(home, {"stop": True}, ANSWER_SECONDS) is not None
    if _lock_file(home).exists():
        with hold_lock(home, HANDOVER_SECONDS):
            pass
    return has_answered


def hold_lock(home: Path, seconds: float) -> AbstractContextManager[object]:
    try:
        return writer.locked(_lock_file(home), seconds)
    except StoreError as error:
        if not isinstance(error.__cause__, TimeoutError):
            raise
        address = link.service_file(home, "address.json")
        raise MemError(f"A service is still running. Its process id is in {address}.") from error


def _lock_file(home: Path) -> Path:
    return Path(link.service_file(home, "lock"))
