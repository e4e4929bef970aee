"""Works through the queue of transcripts, and tries again later what fails."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from claude_mem.core.errors import ModelError
from claude_mem.core.results import Outcome
from claude_mem.core.wait import Wait
from claude_mem.frontends.claude_code import jobs, notices
from claude_mem.frontends.claude_code.hook import VARIABLES
from claude_mem.frontends.service.starting import CMEM
from claude_mem.service.pool import Pool

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
TRANSCRIPT_SECONDS = 2
"""Claude Code may create the file a little after the hook."""
FIRST_RETRY_SECONDS = 60
GIVE_UP_SECONDS = 14 * 24 * 3_600


class Worker:
    def __init__(self, home: Path, pool: Pool) -> None:
        self.is_busy = False
        self._home = home
        self._pool = pool
        self._access: dict[str, dict[str, str]] = {}
        self._retries: dict[Path, tuple[float, float]] = {}
        """By a batch's newest file, so a new turn is tried at once: when, and after what wait."""
        self._child: subprocess.Popen[bytes] | None = None
        self._stirred = threading.Event()
        self._is_stopped = False
        self.learn({name: os.environ[name] for name in os.environ if name.startswith(VARIABLES)})
        threading.Thread(target=self._run, name="cmem-worker", daemon=True).start()

    def learn(self, variables: Mapping[str, str]) -> None:
        """A job for Claude waits until a hook brings the very keys that it was queued with."""
        digest, access = jobs.access_of(variables)
        self._access[digest] = access

    def stir(self) -> None:
        self._stirred.set()

    def stop(self) -> None:
        """What is cut off stays in the queue."""
        self._is_stopped = True
        if self._child:
            self._child.terminate()

    def _run(self) -> None:
        while not self._is_stopped:
            self._stirred.clear()
            for batch in jobs.waiting(self._home):
                retry_at, waited = self._retries.get(batch.files[-1], (0, FIRST_RETRY_SECONDS / 2))
                if time.monotonic() < retry_at or self._is_stopped:
                    continue
                try:
                    self._work_on(batch)
                except Exception as error:  # noqa: BLE001 - the thread's edge; the job stays queued.
                    logger.warning("will try %s again: %s", batch.job.transcript, error)
                    self._retries[batch.files[-1]] = time.monotonic() + 2 * waited, 2 * waited
                finally:
                    self.is_busy = False
            self._stirred.wait(POLL_SECONDS)

    def _work_on(self, batch: jobs.Batch) -> None:
        if (batch.age < TRANSCRIPT_SECONDS and batch.has_lapsed) or batch.awaits_the_answer:
            return
        if batch.has_lapsed or batch.age > GIVE_UP_SECONDS:
            if os.path.isfile(batch.job.transcript):
                logger.warning("gave up on %s for %s", batch.job.transcript, batch.folder)
            batch.remove()
        elif not (workspace := batch.workspace()).has_store:
            return  # A checkout took it away, and another may bring it back.
        elif batch.is_free:
            self.is_busy = True
            with self._pool.borrow(workspace, batch.config()) as memory:
                notices.leave_captured(workspace, batch.run(memory.waiting(Wait.BRIEFLY)))
        elif not batch.is_latest:
            batch.remove()  # Claude gets its turns in one piece, with the latest call.
        elif batch.job.access in self._access:
            self.is_busy = True
            self._capture_in_child(batch)

    def _capture_in_child(self, batch: jobs.Batch) -> None:
        """There the SDK and the claude command find the hook's variables, and no other's.

        By the time that it has started, the transcript also has Claude's last answer.
        """
        job = batch.job
        variables = {
            name: os.environ[name] for name in os.environ if not name.startswith(VARIABLES)
        }
        variables |= {
            **self._access[job.access],
            **dict(job.settings),
            "CMEM_HOME": str(self._home),
        }
        options = [
            *["--ongoing"] * (not batch.is_final),
            *[f"--session={job.session}"] * bool(job.session),
        ]
        with subprocess.Popen(
            [*CMEM, "capture", "--json", "-C", batch.folder, *options, job.transcript],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=variables,
        ) as self._child:
            printed, _ = self._child.communicate()
        if printed:
            notices.leave_captured(
                batch.workspace(), msgspec.json.decode(printed, type=list[Outcome])
            )
        if self._child.returncode:
            raise ModelError("`cmem capture` failed")
        batch.remove()
