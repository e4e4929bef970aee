"""Starts the service, finds out whether it runs, and stops it."""

import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from claude_mem.core import durable, service_client, system
from claude_mem.core.errors import MemError, StoreError
from claude_mem.core.workspace import Workspace

ANSWER_SECONDS = 5
HANDOVER_SECONDS = 15
START_SECONDS = 20
"""If it is not up by then, the next hook tries again."""
LONGEST_LOG = 1024 * 1024
# Under -P, a stranger's repo is not on the import path.
CMEM = (sys.executable, "-P", "-m", "claude_mem")


def status(home: Path) -> dict[str, Any] | None:
    """Its pid, version, is_outdated and, if it was started by hand, url."""
    return service_client.ask(
        home, {"status": True, "build": service_client.build()}, ANSWER_SECONDS
    )


def stop(home: Path) -> bool:
    """False if none was running. It has let go of everything by the time that this returns."""
    while is_starting(home) and not service_client.is_listening(home):
        time.sleep(0.05)
    has_answered = service_client.ask(home, {"stop": True}, ANSWER_SECONDS) is not None
    if _lock_file(home).exists():
        with hold_lock(home, HANDOVER_SECONDS):
            pass
    return has_answered


def hold_lock(home: Path, seconds: float) -> AbstractContextManager[object]:
    from claude_mem.core import locks  # Slow to import, and a hook only starts the service.

    try:
        return locks.locked(_lock_file(home), seconds)
    except StoreError as error:
        if not isinstance(error.__cause__, TimeoutError):
            raise
        address = service_client.service_file(home, "address.json")
        raise MemError(f"A service is still running. Its process id is in {address}.") from error


def start(workspace: Workspace) -> None:
    """Once, however many hooks ask."""
    home = workspace.base_home
    if not _claim(home):
        return
    if service_client.is_listening(home):
        note_started(home)
        return
    spawn(workspace, ["serve", "--on-demand"], service_client.client_variables())


def spawn(workspace: Workspace, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
    """A command that outlives this process. Its errors go to the service's log."""
    home, folder = workspace.base_home, workspace.require_project().store.parent
    log = log_file(home)
    durable.make_folder(log.parent, private=True)
    log.touch(durable.OWNER_ONLY_FILE)
    with log.open("ab" if log.stat().st_size < LONGEST_LOG else "wb") as errors:
        child = subprocess.Popen(
            [*CMEM, *arguments, "-C", folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=home,
            env=child_environment(home, variables),
            **system.detached(),
        )
    threading.Thread(target=child.wait, daemon=True).start()  # Or the service would keep a zombie.


def child_environment(home: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """A client's, with nothing of this process's, which another client may have started."""
    return {**variables, "CMEM_HOME": str(home), "PYTHONUTF8": "1"}


def is_starting(home: Path) -> bool:
    with suppress(FileNotFoundError):
        return abs(time.time() - _marker(home).stat().st_mtime) < START_SECONDS
    return False


def note_started(home: Path) -> None:
    _marker(home).unlink(missing_ok=True)


def log_file(home: Path) -> Path:
    return Path(service_client.service_file(home, "log"))


def _claim(home: Path) -> bool:
    """Only spares the machine a crowd of processes. The service's own lock keeps it single."""
    marker = _marker(home)
    durable.make_folder(marker.parent, private=True)
    if marker.exists() and not is_starting(home):
        marker.unlink(missing_ok=True)
    try:
        marker.touch(durable.OWNER_ONLY_FILE, exist_ok=False)
    except FileExistsError:
        return False
    return True


def _lock_file(home: Path) -> Path:
    return Path(service_client.service_file(home, "lock"))


def _marker(home: Path) -> Path:
    return Path(service_client.service_file(home, "starting"))
