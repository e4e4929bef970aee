"""The one place where a store is chosen, and the parts are put together around it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from claude_mem.backends.files.conversations import expire_conversations
from claude_mem.backends.files.layout import Layout
from claude_mem.backends.files.moves import follow_repo
from claude_mem.backends.files.setup import create_store
from claude_mem.backends.files.store import FileStore
from claude_mem.backends.files.tokens import TokenFiles
from claude_mem.backends.user_store import UserStore
from claude_mem.capture.executor import CaptureExecutor
from claude_mem.core.errors import ClosedError, MemError, Problem
from claude_mem.core.protocols import Store
from claude_mem.core.results import Change
from claude_mem.core.session import Sessions
from claude_mem.core.settings import Config
from claude_mem.core.shell import to_install
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.tokens import Tokens
from claude_mem.core.workspace import CONFIG_FILE, Workspace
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
    from claude_mem.enforce.enforcer import Enforcer

__all__ = [
    "Parts",
    "assemble",
    "assemble_user",
    "create_store",
    "expire_conversations",
    "open_store",
    "open_tokens",
]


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

    @cached_property
    def enforcer(self) -> "Enforcer":
        """Its modules are loaded on first use, since most stores have no guard."""
        from claude_mem.enforce.enforcer import Enforcer

        return Enforcer(self.store, is_on=self.config.settings.guards)

    def require_open(self) -> None:
        if self.is_closed:
            raise ClosedError()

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
    """The owner's. A named user's is laid over it."""
    if workspace.database:
        _require_driver()
        from claude_mem.backends.postgres.store import open_database_store

        return open_database_store(workspace)
    follow_repo(layout := Layout.of(workspace))
    return FileStore(layout)


def open_tokens(workspace: Workspace) -> Tokens:
    if workspace.database:
        _require_driver()
        from claude_mem.backends.postgres.tokens import TokenRows

        return TokenRows(workspace)
    return TokenFiles(workspace.base_home)


def _require_driver() -> None:
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        command = to_install("claude-mem-store[postgres]")
        raise MemError(f"A database needs PostgreSQL's driver, which this installs: `{command}`")


def assemble_user(owner: Parts, workspace: Workspace, sessions: Sessions | None = None) -> Parts:
    """They share the model and the project's index, unless their own settings name another."""
    has_settings = not workspace.database and (workspace.home / CONFIG_FILE).exists()
    config = workspace.load_config() if has_settings else owner.config
    own, usual = ((s.model, s.model_name) for s in (config.settings, owner.config.settings))
    team = owner.index.vectors if own == usual else None
    return assemble(UserStore(owner.store, workspace), config, sessions, team)


def assemble(
    store: Store, config: Config, sessions: Sessions | None = None, team: VectorSync | None = None
) -> Parts:
    settings = config.settings
    store.follow(SourceFollower(store))
    encoders = team.encoders if team else EncoderSource(settings, store.workspace)
    index = Index(store, VectorSync(encoders, store.vectors, team))
    history = History(store, index, settings)
    claude = Claude(store, settings)
    adviser = Adviser(claude) if claude.is_on else None
    writer = Writer(store, index, adviser.judge if adviser else None)
    recaller = Recaller(index, history, config, adviser)
    sessions = store.sessions(settings) or sessions or Sessions()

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
