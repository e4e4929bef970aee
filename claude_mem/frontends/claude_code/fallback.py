"""A hook's work while the service is down: keywords only, in the hook's own process."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from claude_mem.frontends.claude_code import responding
from claude_mem.frontends.claude_code.event import Event
from claude_mem.frontends.service import starting
from claude_mem.service.pool import Pool


def respond(
    request: Mapping[str, Any],
    deliver: responding.Deliver,
    note_starter: Callable[[Callable[[], None]], None],
) -> None:
    """`note_starter` is given what starts the service, before anything that could run late."""
    pool = Pool(watch=False)
    with responding.telling_faults(request, deliver):
        event = Event.read(request)
        if event.workspace.project and event.config.settings.autostart:
            note_starter(partial(starting.start, event.workspace))
        responding.respond(
            event,
            lambda workspace, config: pool.borrow(workspace, config.but(model="none")),
            deliver,
        )
