"""Finding out whether the service runs, ending it, and taking its place."""

import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from claude_mem.core import locks, service_client
from claude_mem.core.errors import MemError, StoreError
from claude_mem.frontends.service import starting

ANSWER_SECONDS = 5
HANDOVER_SECONDS = 15


def status(home: Path) -> dict[str, Any] | None:
    """Its pid, version, is_outdated and, if it was started by hand, url."""
    return service_client.ask(
        home, {"status": True, "build": service_client.build()}, ANSWER_SECONDS
    )


def stop(home: Path) -> bool:
    """False if none was running. It has let go of everything by the time that this returns."""
    while starting.is_starting(home) and not service_client.is_listening(home):
        time.sleep(0.05)
    has_answered = service_client.ask(home, {"stop": True}, ANSWER_SECONDS) is not None
    if _lock_file(home).exists():
        with hold_lock(home, HANDOVER_SECONDS):
            pass
    return has_answered


def hold_lock(home: Path, seconds: float) -> AbstractContextManager[object]:
    try:
        return locks.locked(_lock_file(home), seconds)
    except StoreError as error:
        if not isinstance(error.__cause__, TimeoutError):
            raise
        address = service_client.service_file(home, "address.json")
        raise MemError(f"A service is still running. Its process id is in {address}.") from error


def _lock_file(home: Path) -> Path:
    return Path(service_client.service_file(home, "lock"))
