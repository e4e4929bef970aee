"""The service's life: from taking the lock, through its requests, to leaving nothing behind."""

import os
import re
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any, TypeAlias

import claude_mem.memory  # noqa: F401 - or the first hook would wait for it.
from claude_mem import __version__
from claude_mem.core import service_client
from claude_mem.core.errors import MemError
from claude_mem.core.workspace import Workspace
from claude_mem.embedding import shared
from claude_mem.embedding.child import end_children
from claude_mem.service import control, lookups
from claude_mem.service.listener import Listener, Send
from claude_mem.service.maintenance import Maintenance
from claude_mem.service.pool import Borrow, Pool
from claude_mem.service.runner import LoadConfig
from claude_mem.service.worker import Worker

HandleHook: TypeAlias = Callable[[Mapping[str, Any], Borrow, Send], None]
"""Answers a hook's request, with a way to borrow a Memory and one to send the reply."""

TICK_SECONDS = 0.1
ROUND_SECONDS = 2
CLOSING_SECONDS = 3


class Service:
    """The resident process. It answers lookups itself, and is given what answers hooks."""

    def __init__(
        self,
        workspace: Workspace,
        handle_hook: HandleHook,
        hook_config: LoadConfig,
        *,
        url: str | None,
        idle_seconds: float | None,
    ) -> None:
        """A hook's has no `url`, and one that was started by hand is never idle."""
        self.pool = Pool(watch=True)
        self._workspace = workspace
        self._handle_hook = handle_hook
        self._hook_config = hook_config
        self._url = url
        self._idle_seconds = idle_seconds
        self._build = service_client.build()
        self._is_ending = False
        """Not an Event, whose lock a signal's handler could find taken by its own thread."""
        self._used_at = time.monotonic()

    def run(self, http_api: AbstractContextManager[None]) -> None:
        """The `http_api` is entered once the service is up, and left before it closes anything."""
        home = self._workspace.base_home
        with ExitStack() as stack:
            stack.enter_context(control.hold_lock(home, control.HANDOVER_SECONDS))
            os.environ["CMEM_HOME"] = str(home)
            os.chdir(Path.home().anchor)  # Or its first project could not be removed or unmounted.
            for name in (signal.SIGTERM, signal.SIGINT):
                signal.signal(name, self._end)
            stack.callback(self._close_pool)
            self._worker = Worker(home, self.pool.borrow, self._hook_config)
            stack.callback(self._worker.stop)
            self._listener = Listener(home, self._handle)
            stack.callback(self._listener.close)
            control.note_started(home)
            self._maintenance = Maintenance(self.pool, home)
            stack.callback(self._maintenance.stop)
            threading.Thread(target=self._maintain, name="cmem-maintenance", daemon=True).start()
            stack.enter_context(http_api)
            while not (self._is_ending or self._is_unwanted()):
                time.sleep(TICK_SECONDS)

    def _end(self, *signal_and_frame: object) -> None:
        self._is_ending = True

    def _is_unwanted(self) -> bool:
        if self._worker.is_busy or self._maintenance.is_busy:
            self._used_at = time.monotonic()
        if self._idle_seconds is None:
            return False
        is_idle = time.monotonic() - self._used_at > self._idle_seconds
        return is_idle or not self._listener.can_be_found

    def _maintain(self) -> None:
        workspace = self._workspace
        with suppress(MemError):  # Whoever asks about this project is told the same.
            if workspace.has_store:
                with self.pool.borrow(workspace, self._hook_config(workspace, os.environ)):
                    pass
        while not self._maintenance.is_stopped:
            time.sleep(ROUND_SECONDS)
            self._maintenance.run_due()

    def _close_pool(self) -> None:
        """A watcher may be in the middle of a download, which is not worth waiting for."""
        end_children()
        closing = threading.Thread(target=self.pool.close, daemon=True)
        closing.start()
        closing.join(CLOSING_SECONDS)
        end_children()

    def _handle(self, request: dict[str, Any], send: Send) -> None:
        if "status" in request:
            is_outdated = _replaces(request.get("build"), self._build)
            status = {"pid": os.getpid(), "version": __version__, "url": self._url}
            send(status | {"is_outdated": is_outdated})
            return
        self._used_at = time.monotonic()
        if "stop" in request or (not self._url and _replaces(request.get("build"), self._build)):
            self._listener.close()
            send({})
            self._end()
        elif "encode" in request:
            send(shared.lend(request["encode"]))
        elif "lookup" in request:
            is_alike = request["build"] == self._build
            send(lookups.answer(request["lookup"], self.pool) if is_alike else {})
        else:
            hook = request["hook"]
            self._worker.add_environment(hook["variables"], hook.get("session_id", ""))
            self._handle_hook(hook, self.pool.borrow, lambda r: send({"reply": r}))
            self._worker.wake()


def _replaces(build: Mapping[str, Any] | None, own: Mapping[str, Any]) -> bool:
    """Of two installations only the newer does, or they would end each other's service in turn."""

    def numbers(of: Mapping[str, Any]) -> list[int]:
        return list(map(int, re.findall(r"\d+", of["version"])))

    if build is None:
        return False
    return build != own if build["folder"] == own["folder"] else numbers(build) > numbers(own)
