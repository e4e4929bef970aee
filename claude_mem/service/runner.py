"""Works through the capture queue: for the service, for a new conversation, or on request."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from claude_mem.capture.sources.conversation import Beginning
from claude_mem.core.errors import InputError, UnfinishedError
from claude_mem.core.results import Outcome
from claude_mem.core.settings import Config
from claude_mem.core.wait import Wait
from claude_mem.core.workspace import Workspace
from claude_mem.service import notices
from claude_mem.service.pool import Borrow
from claude_mem.service.queue import Batch

if TYPE_CHECKING:
    from claude_mem.memory import Memory

logger = logging.getLogger(__name__)

LoadConfig: TypeAlias = Callable[[Workspace, Mapping[str, str]], Config]

FIRST_RETRY_SECONDS = 60
GIVE_UP_SECONDS = 14 * 24 * 3_600


@dataclass
class Runner:
    """Captures batches in order, each with its own settings, and decides when to try again."""

    borrow: Borrow
    load_config: LoadConfig = Workspace.load_config
    with_claude: Callable[[Batch], list[Outcome] | None] = lambda batch: None
    """Captures a batch that needs Claude, or gives None if it has no credentials for that."""
    tell: Callable[[Workspace, list[Outcome]], None] = notices.leave_captured
    wait: Wait = Wait.BRIEFLY
    is_busy: bool = field(default=False, init=False)
    _retries: dict[Path, tuple[float, float]] = field(default_factory=dict, init=False)
    """By a batch's newest file, so a new turn is tried at once: when, and after what delay."""

    def run(self, batches: Iterable[Batch]) -> bool:
        """False if one failed. A batch stays queued until it is captured or given up on."""
        has_failed = False
        for batch in batches:
            retry_at, delay = self._retries.get(batch.last.file, (0, FIRST_RETRY_SECONDS / 2))
            if time.monotonic() < retry_at or batch.is_being_written:
                continue
            try:
                self._settle(batch)
            except Exception as error:  # noqa: BLE001 - one job must not hold up the others.
                logger.warning("could not capture %s: %s", batch.job.transcript, error)
                self._retries[batch.last.file] = time.monotonic() + 2 * delay, 2 * delay
                has_failed = True
            finally:
                self.is_busy = False
        return not has_failed

    def _settle(self, batch: Batch) -> None:
        """Even an old batch gets one more try, for nothing may have run since it was queued.

        If Claude still fails, or its credentials have not come, the local rules read it.
        """
        is_done, is_last_try = False, batch.age > GIVE_UP_SECONDS
        try:
            with suppress(UnfinishedError) if is_last_try else nullcontext():
                is_done = batch.is_orphaned or self._capture(batch)
            if is_last_try and not is_done:
                is_done = self._capture(batch, CMEM_EXTRACTOR="rules")
        finally:
            if is_done or is_last_try:
                batch.remove()
                if not is_done:
                    logger.warning("gave up on %s for %s", batch.job.transcript, batch.folder)

    def _capture(self, batch: Batch, **settings: str) -> bool:
        """False if it has to wait."""
        workspace = Workspace.find(batch.folder)
        if not workspace.has_store:
            return False  # A checkout took it away, and another may bring it back.
        config = self.load_config(workspace, dict(batch.job.settings) | settings)
        outcomes: list[Outcome] | None = []
        self.is_busy = True
        try:
            if config.settings.extractor == "rules":
                with self.borrow(workspace, config) as memory:
                    outcomes = capture(batch, memory.waiting(self.wait))
            elif batch.is_latest:  # Claude gets a conversation's turns in one piece.
                outcomes = self.with_claude(batch)
        except UnfinishedError as error:
            self.tell(workspace, error.done)
            raise
        self.tell(workspace, outcomes or [])
        return outcomes is not None


def capture(batch: Batch, memory: "Memory") -> list[Outcome]:
    job = batch.job
    talk = Path(job.transcript) if batch.is_latest else Beginning(job.transcript, batch.last.size)
    try:
        return memory.capture(talk, job.session or None, final=batch.is_final)
    except InputError as error:  # No later try would make it a transcript.
        logger.warning("captured nothing: %s", error)
        return []
