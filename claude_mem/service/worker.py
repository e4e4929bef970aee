"""The service's thread for the capture queue."""

import itertools
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path

import msgspec

from claude_mem.core import service_client
from claude_mem.core.errors import UnfinishedError
from claude_mem.core.results import Outcome
from claude_mem.service import control, queue
from claude_mem.service.pool import Borrow
from claude_mem.service.runner import LoadConfig, Runner

POLL_SECONDS = 0.5


class Worker:
    """Keeps a Runner going, and holds in memory the credentials that clients have brought."""

    def __init__(self, home: Path, borrow: Borrow, load_config: LoadConfig) -> None:
        self._home = home
        self._runner = Runner(borrow, load_config, self._capture_in_child)
        self._credentials: dict[str, dict[str, str]] = {}
        self._child: subprocess.Popen[bytes] | None = None
        self._woken = threading.Event()
        self._is_stopped = False
        self.add_credentials(service_client.client_variables())
        threading.Thread(target=self._run, name="cmem-worker", daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self._runner.is_busy

    def add_credentials(self, variables: Mapping[str, str]) -> None:
        """A job for Claude waits until a client brings the very keys that it was queued with."""
        digest, credentials = queue.credentials_in(variables)
        self._credentials[digest] = credentials

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """What is cut off stays in the queue."""
        self._is_stopped = True
        if self._child:
            self._child.terminate()

    def _run(self) -> None:
        while not self._is_stopped:
            self._woken.clear()
            batches = queue.waiting(self._home)
            self._runner.run(itertools.takewhile(lambda _: not self._is_stopped, batches))
            self._woken.wait(POLL_SECONDS)

    def _capture_in_child(self, batch: queue.Batch) -> list[Outcome] | None:
        """There the SDK and the claude command find the client's variables, and no other's."""
        job = batch.job
        if job.access not in self._credentials:
            return None
        variables = control.environment_with(self._credentials[job.access] | dict(job.settings))
        options = [
            *["--ongoing"] * (not batch.is_final),
            *[f"--session={job.session}"] * bool(job.session),
        ]
        with subprocess.Popen(
            [*control.CMEM, "capture", "--json", "-C", batch.folder, *options, job.transcript],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=variables | {"CMEM_HOME": str(self._home)},
        ) as self._child:
            printed, _ = self._child.communicate()
        outcomes = msgspec.json.decode(printed or b"[]", type=list[Outcome])
        if self._child.returncode:
            raise UnfinishedError("`cmem capture` failed", outcomes)
        return outcomes
