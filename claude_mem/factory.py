"""The one place where a store is chosen, and the parts are put together around it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from claude_mem.backends.files.conversations import expire_conversations
from claude_mem.backends.files.layout import Layout
from claude_mem.backends.files.moves import follow_repo
from claude_mem.backends.files.setup import create_store
from claude_mem.backends.files.store import FileStore
from claude_mem.capture.executor import CaptureExecutor
from claude_mem.core.errors import Problem
from claude_mem.core.protocols import Store
from claude_mem.core.results import Change
from claude_mem.core.session import Sessions
from claude_mem.core.settings import Config
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.workspace import Workspace
from claude_mem.embedding.loading import EncoderSource
from claude_mem.episodes.history import History
from claude_mem.exchange.following import SourceFollower
from claude_mem.index.index import Index
from claude_mem.index.vectors import VectorSync
from claude_mem.llm.advice import Adviser
from claude_mem.llm.client import Claude
from claude_mem.recall.recaller import Recaller
from claude_mem.write.apply import Writer

if TYPE_CHECKING:
    from claude_mem.capture.capturer import Capturer

__all__ = ["Parts", "assemble", "create_store", "expire_conversations", "open_store"]


@dataclass
class Parts:
    """All that stands behind one open Memory."""

    store: Store
    config: Config
    index: Index
    history: History
    claude: Claude
    writer: Writer
    recaller: Recaller
    sessions: Sessions
    captures: CaptureExecutor
    reported: set[Problem] = field(default_factory=set)
    """What the user has been warned of."""
    is_closed: bool = False

    def watch(self, on_change: Callable[[Change], None] | None = None) -> None:
        """Keeps the indexes and the model ready for the next prompt."""

        def warm_up(snapshot: Snapshot, stopped: threading.Event) -> None:
            if self.history.keep_up() or snapshot.records:
                self.index.warm_up(snapshot, stopped)

        self.store.watch(on_change, warm_up)

    def close(self, *, final: bool = True) -> None:
        was_closed, self.is_closed = self.is_closed, True
        try:
            if not was_closed:
                self.captures.close(final=final)
        finally:
            self.history.close()
            self.store.close()


def open_store(workspace: Workspace) -> Store:
    follow_repo(layout := Layout.of(workspace))
    return FileStore(layout)


def assemble(store: Store, config: Config, sessions: Sessions | None = None) -> Parts:
    settings = config.settings
    store.follow(SourceFollower(store))
    index = Index(store, VectorSync(EncoderSource(settings, store.workspace), store.vectors))
    history = History(store, index, settings)
    claude = Claude(store, settings)
    adviser = Adviser(claude) if claude.is_on else None
    writer = Writer(store, index, adviser.judge if adviser else None)
    recaller = Recaller(index, history, config, adviser)
    sessions = sessions or Sessions()

    def make_capturer() -> "Capturer":
        """Its modules are loaded on first use, since most commands capture nothing."""
        from claude_mem.capture.capturer import Capturer
        from claude_mem.capture.extractors.claude import ClaudeExtractor
        from claude_mem.capture.extractors.local import LocalExtractor
        from claude_mem.upkeep.forgetting import take_back

        return Capturer(
            config,
            writer,
            history,
            partial(take_back, history),
            local=LocalExtractor(store, index),
            remote=ClaudeExtractor(claude, store, index),
        )

    captures = CaptureExecutor(make_capturer, sessions)
    return Parts(store, config, index, history, claude, writer, recaller, sessions, captures)
