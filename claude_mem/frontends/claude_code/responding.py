"""What each hook does. The same in the service as in a hook that has none."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from claude_mem.core.errors import MemError
from claude_mem.core.settings import Config
from claude_mem.core.text import one_line, shorten
from claude_mem.core.wait import Wait
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code import jobs, notices
from claude_mem.frontends.claude_code.event import CAPTURING, Event
from claude_mem.frontends.claude_code.shown import Shown

if TYPE_CHECKING:
    from claude_mem.memory import Memory

logger = logging.getLogger(__name__)

Deliver: TypeAlias = Callable[[dict[str, Any]], None]
Borrow: TypeAlias = Callable[[Workspace, Config], AbstractContextManager["Memory"]]

CATCH_UP_SECONDS = 2.0
MID_TURN = ("PreToolUse", "PostToolUseFailure")


def respond(event: Event, borrow: Borrow, deliver: Deliver) -> None:
    """Calls `deliver` once. Nothing counts as shown until that has returned."""
    if event.calls_for_nothing:
        deliver({})
    elif event.name in CAPTURING:
        jobs.enqueue(event)
        deliver({})
    elif event.name == "PostToolUse":
        deliver(_for_the_user(notices.take(event.workspace)))
    else:
        _inject(event, borrow, deliver)


@contextmanager
def telling_faults(request: Mapping[str, Any], deliver: Deliver) -> Iterator[None]:
    """The person is told, and not Claude. A fault of every file read would drown the screen."""
    try:
        yield
    except MemError as error:
        is_told = request["hook_event_name"] not in MID_TURN
        deliver({"systemMessage": f"cmem: {shorten(one_line(str(error)), 500)}"} if is_told else {})


def _inject(event: Event, borrow: Borrow, deliver: Deliver) -> None:
    from claude_mem.frontends.claude_code.context import context_for

    with borrow(event.workspace, event.config) as memory:
        if event.name == "SessionStart":
            _catch_up(event.workspace, borrow)
        with Shown.of(event) as shown:
            recall = context_for(event, memory.waiting(Wait.BRIEFLY), shown)
            reply: dict[str, Any] = {}
            if recall.text:
                output = {"hookEventName": event.name, "additionalContext": recall.text}
                reply["hookSpecificOutput"] = output
            if event.name not in MID_TURN and not event.canary:
                lines = [*notices.of_the_team(recall), *notices.take(event.workspace)]
                reply |= _for_the_user(lines + _learn_if_new(event, memory))
            deliver(reply)
            shown.add(recall)


def _for_the_user(lines: Sequence[str]) -> dict[str, Any]:
    return {"systemMessage": "cmem: " + "\n".join(lines)} if lines else {}


def _learn_if_new(event: Event, memory: "Memory") -> list[str]:
    """For those who got the hooks from a teammate, the plugin or `install --user`."""
    settings = event.config.settings
    may_start = event.workspace.has_store and settings.auto_learn and settings.autostart
    if event.name != "SessionStart" or not may_start or memory.has_learned():
        return []
    from claude_mem.frontends.claude_code import first_run

    first_run.start_learning(event.workspace, event.variables)
    return [first_run.LEARNING, first_run.TO_TURN_OFF]


def _catch_up(workspace: Workspace, borrow: Borrow) -> None:
    """What the last conversation left in the queue belongs in this one's briefing."""

    def run() -> None:
        for batch in batches:
            try:
                if batch.is_free:
                    with borrow(batch.workspace(), batch.config()) as memory:
                        notices.leave_captured(workspace, batch.run(memory.waiting(Wait.BRIEFLY)))
            except MemError as error:
                logger.warning("%s stays queued: %s", batch.job.transcript, error)

    batches = jobs.waiting_in(workspace)
    if batches:
        thread = threading.Thread(target=run, name="cmem-catch-up", daemon=True)
        thread.start()
        thread.join(CATCH_UP_SECONDS)
