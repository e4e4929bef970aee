"""Captures on another thread, one after the other, and lets no failure go unseen."""

import asyncio
import logging
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from claude_mem.core.errors import ModelError
from claude_mem.core.results import Outcome

logger = logging.getLogger(__name__)


class LaterOutcomes(Future[list[Outcome]]):
    """A Future that can also be awaited. It cannot be cancelled, since that would lose turns."""

    was_heeded = False

    def result(self, timeout: float | None = None) -> list[Outcome]:
        self.exception(timeout)
        return super().result()

    def exception(self, timeout: float | None = None) -> BaseException | None:
        error = super().exception(timeout)
        self.was_heeded = True
        return error

    def __await__(self) -> Generator[Any, None, list[Outcome]]:
        return asyncio.wrap_future(self).__await__()


class Background:
    def __init__(self) -> None:
        # Python waits for this thread when it exits, so queued captures outlive a missing close.
        self._executor = ThreadPoolExecutor(1, "cmem-capture")
        self._unsettled: set[LaterOutcomes] = set()
        self._lock = threading.Lock()

    def submit(self, job: Callable[[], list[Outcome]]) -> LaterOutcomes:
        later = LaterOutcomes()
        later.set_running_or_notify_cancel()
        with self._lock:
            self._unsettled.add(later)
        self._executor.submit(self._run, job, later)
        return later

    def wait(self) -> None:
        with self._lock:
            unsettled = list(self._unsettled)
        wait(unsettled)

    def flush(self) -> None:
        """Wait for all, and raise a failure that nobody has looked at."""
        self.wait()
        with self._lock:
            failed = [later for later in self._unsettled if later.done()]
            self._unsettled.difference_update(failed)
        for later in failed:
            if not later.was_heeded:
                later.result()

    def close(self) -> None:
        self._executor.shutdown()

    def _run(self, job: Callable[[], list[Outcome]], later: LaterOutcomes) -> None:
        try:
            outcomes = job()
        except ModelError as error:  # Its turns are kept, so it is no failure to raise later.
            logger.warning("%s", error)
            self._settle(later)
            later.set_exception(error)
        except Exception as error:  # noqa: BLE001 - the thread's edge; `flush` raises it.
            later.set_exception(error)
        else:
            self._settle(later)
            later.set_result(outcomes)

    def _settle(self, later: LaterOutcomes) -> None:
        with self._lock:
            self._unsettled.discard(later)
