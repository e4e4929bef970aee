"""The single writer: one queue and one thread in a process, and a file lock across processes."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import filelock

from claude_mem.core import durable, limits, system
from claude_mem.core.errors import StoreError, failing_as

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
        must_drain = lock_file not in _queues and not _start_thread(lock_file)
        _queues.setdefault(lock_file, []).append((job, future))
    try:
        if must_drain:
            _drain(lock_file)
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, a job that has not started never does.


def _start_thread(lock_file: Path) -> bool:
    try:
        threading.Thread(target=_drain, args=[lock_file], name="cmem-writer", daemon=True).start()
    except RuntimeError:  # Python is shutting down, and background capture is finishing.
        return False
    return True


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


def locked(lock_file: Path, seconds: float) -> AbstractContextManager[object]:
    durable.make_folder(lock_file.parent, private=True)
    with failing_as(f"lock {lock_file}"):
        # The lock is as open as its folder: a git dir may be shared, and HOME is not.
        lock = filelock.FileLock(lock_file, mode=lock_file.parent.stat().st_mode & 0o666 | 0o600)
        try:
            return lock.acquire(timeout=seconds, poll_interval=POLL_SECONDS)
        except filelock.Timeout as error:
            raise StoreError(
                f"Another process has held {lock_file} for {seconds:g} seconds. "
                "Nothing was written; try again."
            ) from error


def _run_batch(lock_file: Path, batch: Waiting) -> None:
    with locked(lock_file, limits.LOCK_WAIT_SECONDS):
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


system.after_fork(_forget_parents_threads)
