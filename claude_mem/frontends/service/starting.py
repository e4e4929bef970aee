"""Starts the service from a hook, once however many hooks ask."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from claude_mem.core import durable, service_client
from claude_mem.core.workspace import Workspace

START_SECONDS = 20
"""If it is not up by then, the next hook tries again."""
LONGEST_LOG = 1024 * 1024
# Under -P, a stranger's repo is not on the import path.
CMEM = (sys.executable, "-P", "-m", "claude_mem")


def start(workspace: Workspace) -> None:
    home = workspace.base_home
    if not _claim(home):
        return
    if service_client.is_listening(home):
        note_started(home)
        return
    spawn(workspace, ["serve", "--on-demand"], os.environ)


def spawn(workspace: Workspace, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
    """A command that outlives this process. Its errors go to the service's log."""
    home, folder = workspace.base_home, workspace.require_project().store.parent
    # Claude Code's own variables would make a claude that the service runs think itself nested.
    variables = {name: value for name, value in variables.items() if name != "CLAUDECODE"}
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
            env=variables | {"CMEM_HOME": str(home), "PYTHONUTF8": "1"},
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    threading.Thread(target=child.wait, daemon=True).start()  # Or the service would keep a zombie.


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


def _marker(home: Path) -> Path:
    return Path(service_client.service_file(home, "starting"))
