"""What each hook does, in the service or else in the hook's own process."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from claude_mem.core.errors import MemError, StoreError
from claude_mem.core.shell import sdk_advice
from claude_mem.core.text import one_line, shorten
from claude_mem.core.wait import Wait
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code import guarding
from claude_mem.frontends.claude_code.event import CAPTURING, Event, hook_config
from claude_mem.frontends.claude_code.guard_files import may_be_guarded, unchecked
from claude_mem.service import control, notices, queue
from claude_mem.service.pool import Borrow, Pool

if TYPE_CHECKING:
    from claude_mem.memory import Memory

Deliver: TypeAlias = Callable[[dict[str, Any]], None]

CATCH_UP_SECONDS = 2.0
MID_TURN = ("PreToolUse", "PostToolUseFailure", "SubagentStart")
HELD = (
    "cmem did not run this yet, because it changes a file whose rules you had not seen. They are "
    "in the <memories> block. If the call keeps to them, make it again and it will go through."
)


def handle(request: Mapping[str, Any], borrow: Borrow, deliver: Deliver) -> None:
    """Calls `deliver` once. Nothing counts as shown until that has returned."""
    with _reporting_errors(request, deliver):
        _respond(Event.read(request), borrow, deliver)


def handle_without_service(
    request: Mapping[str, Any], deliver: Deliver, defer: Callable[[Callable[[], None]], None]
) -> None:
    """By keywords only. `defer` gets what starts the service, before anything can run late."""
    pool = Pool(watch=False)
    with _reporting_errors(request, deliver):
        event = Event.read(request)
        if event.workspace.project and event.config.settings.autostart:
            defer(partial(control.start, event.workspace))
        _respond(event, lambda where, config: pool.borrow(where, config.but(model="none")), deliver)


@contextmanager
def _reporting_errors(request: Mapping[str, Any], deliver: Deliver) -> Iterator[None]:
    """The person is told, and not Claude. An error for every file read would drown the screen."""
    try:
        yield
    except MemError as error:
        cause = shorten(one_line(str(error)), 500)
        if request["hook_event_name"] not in MID_TURN:
            deliver(_for_the_user([cause]))
        else:
            deliver(unchecked(cause) if may_be_guarded(request) else {})


def _respond(event: Event, borrow: Borrow, deliver: Deliver) -> None:
    """Guards speak first, so that nothing else can hold a refusal up."""
    ruling = guarding.rule_on(event, borrow)
    if "permissionDecision" in ruling.reply.get("hookSpecificOutput", ()):
        deliver(ruling.reply)
    else:
        _tell(event, borrow, lambda reply: deliver(_joined(ruling.reply, reply)))
    if ruling.stopped:
        with suppress(StoreError), borrow(ruling.workspace, event.config) as memory:
            memory.count_stops(ruling.stopped)  # As with recalls, a read-only HOME counts none.


def _joined(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    joined = {**first, **second}
    for key in first.keys() & second.keys() - {"hookEventName"}:
        parts = first[key], second[key]
        joined[key] = "\n".join(parts) if isinstance(parts[0], str) else _joined(*parts)
    return joined


def _tell(event: Event, borrow: Borrow, deliver: Deliver) -> None:
    if event.calls_for_nothing:
        deliver({})
    elif event.name in CAPTURING and event.transcript:
        queue.enqueue(
            event.workspace,
            event.transcript,
            event.session,
            event.variables,
            final=event.name != "Stop",
            last_words=event.last_words,
        )
        deliver({})
    elif event.name == "PostToolUse":
        deliver(_for_the_user(notices.take(event.workspace)))
    else:
        _inject(event, borrow, deliver)


def _inject(event: Event, borrow: Borrow, deliver: Deliver) -> None:
    from claude_mem.frontends.claude_code.context import Chooser
    from claude_mem.frontends.claude_code.shown import Shown

    with borrow(event.workspace, event.config) as memory:
        if event.name == "SessionStart":
            _catch_up(event.workspace, borrow)
        with Shown.of(event) as shown:
            if shown.is_answered:
                deliver({})
                return
            shown.catch_up()
            context = Chooser(event, memory.waiting(Wait.BRIEFLY), shown).choose()
            output = {"additionalContext": context.text} if context.text else {}
            if context.holds_call:
                output |= {"permissionDecision": "deny", "permissionDecisionReason": HELD}
            reply = (
                {"hookSpecificOutput": {"hookEventName": event.name, **output}} if output else {}
            )
            lines = [line for recall in context.recalls for line in notices.of_the_team(recall)]
            deliver(reply | _for_the_user(lines + _housekeeping(event, memory)))
            shown.add(context.recalls, context.from_the_client)


def _housekeeping(event: Event, memory: "Memory") -> list[str]:
    """What to tell the user. In a read-only HOME none of it can be done."""
    lines: list[str] = []
    if event.name in MID_TURN or event.canary:
        return lines
    with suppress(OSError, StoreError):
        lines += notices.take(event.workspace)
        lines += guarding.ended_guards(event, memory)
        if event.name == "SessionStart":
            from claude_mem.frontends.claude_code.upgrade import upgrade_hooks

            if event.config.settings.extractor == "api":
                lines += filter(None, [sdk_advice()])
            lines += upgrade_hooks(event)
            lines += _learn_if_new(event, memory)
    return lines


def _for_the_user(lines: Sequence[str]) -> dict[str, Any]:
    return {"systemMessage": "cmem: " + "\n".join(lines)} if lines else {}


def _learn_if_new(event: Event, memory: "Memory") -> list[str]:
    """For those who got the hooks from a teammate, the plugin or `install --user`."""
    settings = event.config.settings
    may_start = event.workspace.has_store and settings.auto_learn and settings.autostart
    if not may_start or memory.has_learned():
        return []
    from claude_mem.frontends.claude_code import first_run

    first_run.start_learning(event.workspace, event.variables)
    return [first_run.LEARNING, first_run.TO_TURN_OFF]


def _catch_up(workspace: Workspace, borrow: Borrow) -> None:
    """What the last conversation left in the queue belongs in this one's briefing."""
    if batches := queue.waiting_in(workspace):
        from claude_mem.service.runner import Runner

        run = Runner(borrow, hook_config).run
        thread = threading.Thread(target=run, args=[batches], name="cmem-catch-up", daemon=True)
        thread.start()
        thread.join(CATCH_UP_SECONDS)
