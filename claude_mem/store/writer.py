"""The single writer: one queue and one thread in a process, and a file lock across processes."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import filelock

from claude_mem import limits
from claude_mem.errors import StoreError, failing_as
from claude_mem.store import durable

Result = TypeVar("Result")
Waiting: TypeAlias = list[tuple[Callable[[], Any], Future[Any]]]

POLL_SECONDS = 0.005

_queues: dict[Path, Waiting] = {}
"""A lock file is in here for as long as its thread runs."""
_queues_lock = threading.Lock()


def write(lock_file: Path, job: Callable[[], Result]) -> Result:
    """Run `job` under the lock, and return once it is done."""
    future: Future[Result] = Future()
    with _queues_lock:
        if lock_file not in _queues:
            threading.Thread(
                target=_drain, args=[lock_file], name="cmem-writer", daemon=True
            ).start()
        _queues.setdefault(lock_file, []).append((job, future))
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, a job that has not started never does.


def _drain(lock_file: Path) -> None:
    while True:
        with _queues_lock:
            batch, _queues[lock_file] = _queues[lock_file], []
            if not batch:
                del _queues[lock_file]
                return
        try:
            _run_batch(lock_file, batch)
        except Exception as error:  # noqa: BLE001 - the thread's edge; each caller gets it.
            for _, future in batch:
                if not future.done() and future.set_running_or_notify_cancel():
                    future.set_exception(error)


def _run_batch(lock_file: Path, batch: Waiting) -> None:
    durable.make_folder(lock_file.parent, private=True)
    with failing_as(f"lock {lock_file}"):
        # The lock is as open as its folder: a git dir may be shared, and HOME is not.
        lock = filelock.FileLock(lock_file, mode=lock_file.parent.stat().st_mode & 0o666)
        try:
            held = lock.acquire(timeout=limits.LOCK_WAIT_SECONDS, poll_interval=POLL_SECONDS)
        except filelock.Timeout as error:
            raise StoreError(
                f"Another process has held {lock_file} for {limits.LOCK_WAIT_SECONDS} seconds. "
                "Nothing was written; try again."
            ) from error
    with held:
        for job, future in batch:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:  # noqa: BLE001 - raised again in its caller.
                    future.set_exception(error)


def _forget_parents_threads() -> None:
    global _queues_lock
    _queues_lock = threading.Lock()
    _queues.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_threads)
