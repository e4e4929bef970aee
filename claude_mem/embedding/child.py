"""The parent's side of the worker process."""

import atexit
import os
import subprocess
import weakref
from pathlib import Path

from claude_mem.core import system
from claude_mem.core.errors import ModelError

BOOTSTRAP = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL);"  # Ctrl-C prints no traceback.
    "from claude_mem.embedding.worker import main; sys.exit(main(*sys.argv[2:]))"
)
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}

_children: weakref.WeakSet[subprocess.Popen[str]] = weakref.WeakSet()


@atexit.register
def end_children() -> None:
    """For a process that is about to exit without waiting for its threads."""
    for child in list(_children):
        child.terminate()


def prepare_in_child(model: str, revision: str, folder: Path) -> None:
    with subprocess.Popen(
        [*system.python_running(BOOTSTRAP), model, revision, folder],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        env=os.environ | QUIET,
        encoding="utf-8",
    ) as child:
        _children.add(child)
        cause, _ = child.communicate()
    if child.returncode != 0:
        raise ModelError(cause.strip() or "the model's process ended without an answer")
