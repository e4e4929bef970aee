"""AsyncMemory, which makes each call to a Memory on another thread."""

import asyncio
import contextvars
import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from concurrent import futures
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeAlias, TypeVar

from claude_mem.core.errors import InputError, MemError, NotFoundError
from claude_mem.core.session import Session
from claude_mem.memory import Memory

logger = logging.getLogger(__name__)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Awaited: TypeAlias = Coroutine[Any, Any, Result]

THREADS = 32
"""More than there are processors, since most calls wait for a lock, a disk or a database."""
COPIED_LEVELS = 6
"""Down to the blocks of a message's content. A bound, since a value may hold itself."""


class _Calls:
    """The calls to one Memory. Its threads are its own, and it is tied to no event loop."""

    def __init__(self) -> None:
        self._closing: futures.Future[None] | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._threads = ThreadPoolExecutor(THREADS, "cmem-async")
        self._abandoned: set[futures.Future[Any]] = set()
        """Those that are running, though their callers were cancelled."""
        self._failure: BaseException | None = None

    async def make(self, call: Callable[[], Result], *, after_abandoned: bool = False) -> Result:
        self._notice_fork()
        with self._lock:
            if self._closing:
                raise MemError("This AsyncMemory is closed. Open another with AsyncMemory.open.")
            earlier = list(self._abandoned) if after_abandoned else []
            future = self._threads.submit(contextvars.copy_context().run, _after, earlier, call)
        return await self._result_of(future)

    def close(self, last: Callable[[], object]) -> futures.Future[None]:
        """`last` runs when every call has ended, and cannot be cancelled."""

        def finish() -> None:
            self._threads.shutdown()
            last()
            if self._failure:
                raise self._failure

        self._notice_fork()
        with self._lock:
            if not self._closing:
                closer = ThreadPoolExecutor(1, "cmem-async")
                self._closing = closer.submit(finish)
                closer.shutdown(wait=False)
            return self._closing

    async def closed(self, last: Callable[[], object]) -> None:
        await self._result_of(self.close(last), may_cancel=False)

    async def _result_of(self, future: futures.Future[Result], may_cancel: bool = True) -> Result:
        ended: futures.Future[None] = futures.Future()
        ended.set_running_or_notify_cancel()
        future.add_done_callback(lambda _: ended.set_result(None))
        try:
            await asyncio.wrap_future(ended)
        except asyncio.CancelledError:
            if not (may_cancel and future.cancel()):
                with self._lock:
                    self._abandoned.add(future)
                future.add_done_callback(self._note_end)
            raise
        return future.result()

    def _note_end(self, future: futures.Future[Any]) -> None:
        """Logged now, since a server may not close for weeks. A refusal has changed nothing."""
        if error := future.exception():
            logger.error("a call failed after its caller was cancelled: %s", error)
        with self._lock:
            self._abandoned.discard(future)
            if not isinstance(error, InputError | NotFoundError):
                self._failure = self._failure or error

    def _notice_fork(self) -> None:
        """A child has none of its parent's threads."""
        if self._pid != os.getpid():
            self._start_afresh()


def _after(earlier: list[futures.Future[Any]], call: Callable[[], Result]) -> Result:
    futures.wait(earlier)
    return call()


def _copied(value: Any, levels: int = COPIED_LEVELS) -> Any:
    """A caller that was cancelled goes on, and may change its lists while the call reads them."""
    if levels and type(value) is dict:
        return {key: _copied(part, levels - 1) for key, part in value.items()}
    if levels and type(value) in (list, tuple, set, deque):
        return type(value)(_copied(part, levels - 1) for part in value)
    return value


def _bound(function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Callable[[], Result]:
    return partial(function, *_copied(args), **_copied(kwargs))


def _awaited(
    method: Callable[Concatenate[Memory, Arguments], Result], *, after_abandoned: bool = False
) -> Callable[Concatenate["AsyncMemory", Arguments], Awaited[Result]]:
    @wraps(method)
    async def call(
        self: "AsyncMemory", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        # By name, since a user's view has methods of its own.
        own: Callable[..., Result] = getattr(self._memory, method.__name__)
        bound = _bound(own, *args, **kwargs)
        return await self._calls.make(bound, after_abandoned=after_abandoned)

    return call


def _awaited_static(function: Callable[Arguments, Result]) -> Callable[Arguments, Awaited[Result]]:
    @wraps(function)
    async def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        calls = _Calls()
        try:
            return await calls.make(_bound(function, *args, **kwargs))
        finally:
            calls.close(lambda: None)

    return call


class _Opening(Coroutine[Any, Any, "AsyncMemory"]):
    """A coroutine that also works in `async with`."""

    def __init__(self, opening: "Awaited[AsyncMemory]") -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, None, "AsyncMemory"]:
        return self._opening.__await__()

    def send(self, value: Any) -> Any:
        return self._opening.send(value)

    def throw(self, *error: Any) -> Any:
        return self._opening.throw(*error)

    def close(self) -> None:
        self._opening.close()

    async def __aenter__(self) -> "AsyncMemory":
        self._opened = await self._opening
        return self._opened

    async def __aexit__(self, *exception: object) -> None:
        await self._opened.close()


def _opener(open: Callable[Arguments, Memory]) -> Callable[Arguments, _Opening]:
    async def opened(*args: Arguments.args, **kwargs: Arguments.kwargs) -> "AsyncMemory":
        calls = _Calls()
        with ExitStack() as unless_opened:
            held = ExitStack()
            unless_opened.callback(calls.close, held.close)
            memory = AsyncMemory(
                await calls.make(lambda: held.enter_context(open(*args, **kwargs)))
            )
            unless_opened.pop_all()
        memory._calls = calls
        return memory

    @wraps(open)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> _Opening:
        return _Opening(opened(*args, **kwargs))

    return call


class AsyncMemory:
    """A Memory whose methods are awaited. A cancelled call never starts, or runs to its end."""

    def __init__(self, memory: Memory) -> None:
        """Closing this closes `memory`."""
        self._memory = memory
        self._calls = _Calls()
        self._is_view = False

    init = staticmethod(_awaited_static(Memory.init))
    copy = staticmethod(_awaited_static(Memory.copy))
    open = staticmethod(_opener(Memory.open))

    def for_user(self, name: str, *, read_only: bool = False) -> "AsyncMemory":
        """One user's memory. It costs nothing, so it need be neither awaited nor closed."""
        view = AsyncMemory(self._memory.for_user(name, read_only=read_only))
        view._calls, view._is_view = self._calls, True
        return view

    async def run(self, job: Callable[[Memory], Result]) -> Result:
        """Call `job` with the plain Memory, on a thread. Cancelling cannot stop it halfway."""
        return await self._calls.make(partial(job, self._memory))

    async def session(self, session_id: str | None = None) -> Session:
        """As it is now, so that reading it never waits for a database."""
        return await self.run(lambda memory: memory.session(session_id).as_of_now())

    async def close(self, *, final: bool = True) -> None:
        """Wait for every call and close. Then raise the failure of a cancelled call, if any."""
        close = partial(self._memory.close, final=final)
        if self._is_view:  # Its threads are the original's, and stay.
            await self._calls.make(close, after_abandoned=True)
        else:
            await self._calls.closed(close)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    users = _awaited(Memory.users)
    export_user = _awaited(Memory.export_user)
    recall = _awaited(Memory.recall)
    briefing = _awaited(Memory.briefing)
    retrieve = _awaited(Memory.retrieve)
    build_prompt = _awaited(Memory.build_prompt)
    search = _awaited(Memory.search)
    list = _awaited(Memory.list)
    get = _awaited(Memory.get)
    history = _awaited(Memory.history)
    sources = _awaited(Memory.sources)
    add = _awaited(Memory.add)
    edit = _awaited(Memory.edit)  # type: ignore[arg-type]  # A change could be named self.
    confirm = _awaited(Memory.confirm)
    archive = _awaited(Memory.archive)
    restore = _awaited(Memory.restore)
    settle = _awaited(Memory.settle)
    import_files = _awaited(Memory.import_files)
    export = _awaited(Memory.export)
    capture = _awaited(Memory.capture)
    extract_and_store = _awaited(Memory.extract_and_store)
    capture_later = _awaited(Memory.capture_later)
    inbox = _awaited(Memory.inbox)
    accept = _awaited(Memory.accept)
    reject = _awaited(Memory.reject)
    share = _awaited(Memory.share)
    episodes = _awaited(Memory.episodes)
    episode = _awaited(Memory.episode)
    share_episode = _awaited(Memory.share_episode)
    recall_error = _awaited(Memory.recall_error)
    learn = _awaited(Memory.learn)
    has_learned = _awaited(Memory.has_learned)
    note_compaction = _awaited(Memory.note_compaction)
    guards = _awaited(Memory.guards)
    switch_guard = _awaited(Memory.switch_guard)
    try_guard = _awaited(Memory.try_guard)
    check_diff = _awaited(Memory.check_diff)
    check = _awaited(Memory.check)
    tidy = _awaited(Memory.tidy)
    undo_tidy = _awaited(Memory.undo_tidy)
    enrich = _awaited(Memory.enrich)
    spending = _awaited(Memory.spending)
    stats = _awaited(Memory.stats)
    log = _awaited(Memory.log)
    topics = _awaited(Memory.topics)
    feedback = _awaited(Memory.feedback)
    revision = _awaited(Memory.revision)
    reindex = _awaited(Memory.reindex)

    # These wait for cancelled calls, or one of those could write after them.
    flush = _awaited(Memory.flush, after_abandoned=True)
    end_session = _awaited(Memory.end_session, after_abandoned=True)
    forget = _awaited(Memory.forget, after_abandoned=True)
    forget_all = _awaited(Memory.forget_all, after_abandoned=True)
    forget_user = _awaited(Memory.forget_user, after_abandoned=True)
    forget_episode = _awaited(Memory.forget_episode, after_abandoned=True)
