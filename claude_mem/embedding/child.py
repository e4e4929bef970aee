"""The parent's side of the worker process."""

import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from claude_mem.core.errors import ModelError
from claude_mem.embedding.encoder import Encoder, Role, Vectors, unit_rows
from claude_mem.embedding.manifest import Manifest

PACKAGE_PARENT = Path(__file__).parents[2]
# Running under -P keeps the working folder, which may be a stranger's repo, off the import path.
BOOTSTRAP = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from claude_mem.embedding.worker import main; sys.exit(main(*sys.argv[2:]))"
)
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}

_children: weakref.WeakSet[subprocess.Popen[str]] = weakref.WeakSet()


def end_children() -> None:
    """For a process that is about to exit without waiting for its threads."""
    for child in list(_children):
        child.terminate()


def prepare_in_child(model: str, revision: str, folder: Path) -> None:
    with _start("prepare", model, revision, str(folder), environment=QUIET) as child:
        answer, _ = child.communicate()
    if child.returncode != 0:
        _read_answer(answer)


class ChildEncoder(Encoder):
    """Encodes with the original model, in a process that ends when its input closes."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.identity = manifest.identity
        self._child = _start("serve", str(folder), environment=QUIET | OFFLINE)
        self._one_at_a_time = threading.Lock()

    def encode(self, texts: Sequence[str], role: Role) -> Vectors:
        assert self._child.stdin
        assert self._child.stdout
        with self._one_at_a_time:
            with suppress(BrokenPipeError):  # The child's last line says why it ended.
                self._child.stdin.write(json.dumps({"texts": list(texts), "role": role}) + "\n")
                self._child.stdin.flush()
            return unit_rows(_read_answer(self._child.stdout.readline())["vectors"])

    def close(self) -> None:
        self._child.terminate()
        with suppress(BrokenPipeError), self._child:
            pass


def _start(*arguments: str, environment: dict[str, str]) -> subprocess.Popen[str]:
    child = subprocess.Popen(
        [sys.executable, "-P", "-c", BOOTSTRAP, str(PACKAGE_PARENT), *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | environment,
        encoding="utf-8",
    )
    _children.add(child)
    return child


def _read_answer(line: str) -> dict[str, Any]:
    if not line.endswith("\n"):
        raise ModelError("the model's process ended without an answer")
    answer: dict[str, Any] = json.loads(line)
    if "error" in answer:
        raise ModelError(answer["error"])
    return answer
