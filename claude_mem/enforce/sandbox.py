"""Runs the parsers in a child process, since a pattern or a file can make them hang or crash."""

import atexit
import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from claude_mem.core import limits, service_client, system
from claude_mem.core.errors import failing_as
from claude_mem.enforce.commands import Command

MOST_DEATHS = 3
MOST_IDLE = 2

_idle: list[subprocess.Popen[bytes]] = []
_inherited: list[subprocess.Popen[bytes]] = []


@dataclass(frozen=True)
class Failure:
    """Stands for the answer to a step."""

    cause: str
    is_invalid: bool = False
    """It would fail on any file."""


def run(source: object, steps: Sequence[object], seconds: float) -> list[Any]:
    """An answer for each step. The one that ends a worker fails, and a new worker does the rest."""
    answers: list[Any] = []
    for _ in range(MOST_DEATHS):
        if len(answers) == len(steps):
            break
        worker, began = _take(), time.monotonic()
        try:
            _ask(worker, {"source": source, "steps": steps[len(answers) :], "seconds": seconds})
            while len(answers) < len(steps):
                answers.append(_answer_of(worker))
        except (OSError, msgspec.DecodeError):
            is_late = time.monotonic() - began >= seconds
            answers.append(Failure("ran out of time" if is_late else "crashed its parser"))
            _end(worker)
        else:
            (_idle.append if len(_idle) < MOST_IDLE else _end)(worker)
    return answers + [Failure("was not tried, after others failed")] * (len(steps) - len(answers))


def commands_in(line: str, seconds: float) -> list[Command] | Failure:
    if len(line) > limits.GUARDED_BYTES:
        return Failure("found too much text")
    text = line.replace("\0", "").encode(errors="replace").decode()
    commands: list[Command] | Failure = run(None, [[text]], seconds)[0]
    return commands


def _ask(worker: subprocess.Popen[bytes], job: object) -> None:
    assert worker.stdin
    worker.stdin.write(service_client.encoded(job))
    worker.stdin.flush()


def _answer_of(worker: subprocess.Popen[bytes]) -> Any:
    assert worker.stdout
    answer = msgspec.json.decode(worker.stdout.readline())
    return Failure(answer, is_invalid=True) if isinstance(answer, str) else answer


def _take() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    with failing_as("start the process that checks guards"):
        return subprocess.Popen(
            system.python_running("from claude_mem.enforce.worker import main; main()"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=Path(__file__).anchor,
            env=os.environ | {"RUST_BACKTRACE": "0"},  # One for each refused pattern takes long.
            **system.detached(),
        )


def _end(worker: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), worker:
        worker.kill()


@atexit.register
def _end_all() -> None:
    while _idle:
        _end(_idle.pop())


def _disown() -> None:
    """They are the parent's. Their objects stay, since dropping one warns that it still runs."""
    _inherited.extend(_idle)
    _idle.clear()


system.after_fork(_disown)
