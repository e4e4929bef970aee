"""Once a day, tidies each project in use and removes old conversations. Closes idle projects."""

import logging
import time
from pathlib import Path

from claude_mem.core.errors import MemError
from claude_mem.core.settings import Config
from claude_mem.core.workspace import Workspace
from claude_mem.factory import expire_conversations
from claude_mem.service import notices
from claude_mem.service.pool import Pool

logger = logging.getLogger(__name__)

UNUSED_SECONDS = 4 * 3_600
TIDY_SECONDS = 24 * 3_600


class Maintenance:
    """The service's periodic tasks, and when each was last done."""

    def __init__(self, pool: Pool, home: Path) -> None:
        self._home = home
        self._swept_at = 0.0
        self._pool = pool
        self._tidied_at: dict[Workspace, float] = {}

    def run_due(self) -> None:
        for workspace, config in self._pool.opened():
            is_due = time.time() - self._tidied_at.get(workspace, 0) > TIDY_SECONDS
            if is_due and config.settings.auto_tidy:
                self._tidied_at[workspace] = time.time()
                try:
                    self._tidy(workspace, config)
                except MemError as error:
                    logger.warning("will tidy again tomorrow: %s", error)
        self._pool.trim(UNUSED_SECONDS)
        if time.time() - self._swept_at > TIDY_SECONDS:
            self._swept_at = time.time()
            try:
                expire_conversations(self._home, is_ordered=False)
            except MemError as error:
                logger.warning("will remove old conversations tomorrow: %s", error)

    def _tidy(self, workspace: Workspace, config: Config) -> None:
        """It only archives. Merging is for a person to approve, and would spend unasked."""
        personal = [scope for scope in workspace.scopes if scope != "project"]
        with self._pool.borrow(workspace, config) as memory:
            done = memory.tidy(apply=True, scope=personal, compare=False)
        if count := sum(proposal.is_done for proposal in done):
            notices.leave_tidied(workspace, count)
