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
MOST_ENVIRONMENTS = 1_000


class Worker:
    """Keeps a Runner going, and holds in memory the environments that clients have brought."""

    def __init__(self, home: Path, borrow: Borrow, load_config: LoadConfig) -> None:
        self._home = home
        self._runner = Runner(borrow, load_config, self._capture_in_child)
        self._environments: dict[tuple[str, str], Mapping[str, str]] = {}
        """By their access and their conversation, the latest last."""
        self._environments_lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._woken = threading.Event()
        self._is_stopped = False
        self.add_environment(service_client.client_variables(), "")
        threading.Thread(target=self._run, name="cmem-worker", daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self._runner.is_busy

    def add_environment(self, variables: Mapping[str, str], session: str) -> None:
        """A job for Claude waits until a client brings the very keys that it was queued with."""
        key = queue.access_of(variables), session
        with self._environments_lock:
            self._environments.pop(key, None)
            self._environments[key] = variables
            if len(self._environments) > MOST_ENVIRONMENTS:
                del self._environments[next(iter(self._environments))]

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

    def _environment_of(self, job: queue.Job) -> dict[str, str] | None:
        """Its own conversation's or, if that has ended unseen, another's with the same access."""
        with self._environments_lock:
            alike = {key[1]: one for key, one in self._environments.items() if key[0] == job.access}
        if not alike:
            return None
        variables = alike.get(job.session, next(reversed(alike.values())))
        others = {n: value for n, value in variables.items() if not queue.IS_SETTING.fullmatch(n)}
        return control.child_environment(self._home, others | dict(job.settings))

    def _capture_in_child(self, batch: queue.Batch) -> list[Outcome] | None:
        """There the SDK and the claude command find the client's variables, and no other's."""
        job = batch.job
        if (environment := self._environment_of(job)) is None:
            return None
        options = [
            *["--ongoing"] * (not batch.is_final),
            *[f"--session={job.session}"] * bool(job.session),
        ]
        with subprocess.Popen(
            [*control.CMEM, "capture", "--json", "-C", batch.folder, *options, job.transcript],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=environment,
        ) as self._child:
            printed, _ = self._child.communicate()
        outcomes = msgspec.json.decode(printed or b"[]", type=list[Outcome])
        if self._child.returncode:
            raise UnfinishedError("`cmem capture` failed", outcomes)
        return outcomes
