"""The routes for looking after a memory, which the page is built on."""

from typing import Annotated, Literal

from fastapi import Query, Response

from claude_mem.core.errors import Problem
from claude_mem.core.guard import Guarded, Trial
from claude_mem.core.results import Item, Logged, Outcome, Revision, Sighting, Stats, Topic, Use
from claude_mem.frontends.http import bodies
from claude_mem.frontends.http.caller import (
    Access,
    Caller,
    Filters,
    Seen,
    Within,
    gives,
    named,
    new_router,
)

router = new_router()


@router.get("/memories/{id}/history", **gives(list[Revision]))
def history(caller: Caller, id: str, scope: Within = None) -> Response:
    """With all that it replaced and all that replaced it, oldest first."""
    with caller.memory() as memory:
        item = named(memory, id, scope)
        return caller.json(memory.history(item.id, scope=item.scope))


@router.get("/memories/{id}/sources", **gives(list[Sighting]))
def sources(caller: Caller, id: str, scope: Within = None) -> Response:
    """When you said it, and in what words."""
    with caller.memory() as memory:
        item = named(memory, id, scope)
        return caller.json(memory.sources(item.id, scope=item.scope))


@router.post("/memories/{id}/feedback", **gives(Use))
def feedback(caller: Caller, id: str, useful: bool = True, scope: Within = None) -> Response:
    with caller.memory() as memory:
        item = named(memory, id, scope)
        return caller.json(memory.feedback(item.id, useful=useful, scope=item.scope))


@router.post("/memories/{id}/guard", **gives(Item))
def switch_guard(caller: Caller, id: str, on: bool = True, scope: Within = None) -> Response:
    """Switch its guard on or off, for you alone."""
    with caller.memory() as memory:
        item = named(memory, id, scope)
        return caller.json(memory.switch_guard(item.id, on=on, scope=item.scope))


@router.post("/memories/{id}/{action}", **gives(Item))
def act(
    caller: Caller,
    id: str,
    action: Literal["archive", "restore", "accept", "reject", "share", "confirm", "settle"],
    scope: Within = None,
    revision: Seen = None,
) -> Response:
    """Answers with the entry as it is now, which after restore or share may be a new one."""
    with caller.memory() as memory:
        item = named(memory, id, scope, revision)
        checks = {"expect": item} if revision and action in ("archive", "settle") else {}
        done = getattr(memory, action)(item.id, scope=item.scope, **checks)
        is_outcome = isinstance(done, Outcome)
        return caller.json(memory.get(done.id, scope=done.scope) if is_outcome else done)


@router.get("/memories/{id}/{action}/preview", **gives(Outcome))
def preview(
    caller: Caller, id: str, action: Literal["restore", "share"], scope: Within = None
) -> Response:
    """What the action would do, such as which entries it would retire. Nothing is written."""
    with caller.memory() as memory:
        item = named(memory, id, scope)
        return caller.json(getattr(memory, action)(item.id, scope=item.scope, dry_run=True))


@router.get("/guards", **gives(list[Guarded]))
def guards(caller: Caller) -> Response:
    """With what each has stopped for you."""
    with caller.memory() as memory:
        return caller.json(memory.guards())


@router.post("/guards/try", **gives(Trial))
def try_guard(caller: Caller, body: bodies.GuardTrial) -> Response:
    """What a guard matches in the repo today. Only the owner is shown the repo's lines."""
    with caller.memory(body) as memory:
        trial = memory.try_guard(body.guard, body.paths, examples=body.examples, file=body.file)
        return caller.json(trial)


@router.get("/problems", **gives(list[Problem]))
def problems(caller: Caller) -> Response:
    """What `cmem check` finds."""
    with caller.memory() as memory:
        return caller.json(memory.check())


@router.get("/stats", **gives(Stats))
def stats(caller: Caller, limit: Annotated[int, Query(ge=1, le=100_000)] = 10) -> Response:
    """`limit` is how many of the never used entries are listed."""
    with caller.memory() as memory:
        return caller.json(memory.stats(limit))


@router.get("/log", **gives(list[Logged]))
def log(caller: Caller, limit: Annotated[int, Query(ge=1, le=100_000)] = 20) -> Response:
    """The latest recalls, newest first."""
    with caller.memory() as memory:
        return caller.json(memory.log(limit))


@router.get("/topics", **gives(list[Topic]))
def topics(caller: Caller, filters: Filters) -> Response:
    with caller.memory() as memory:
        return caller.json(memory.topics(**filters))


@router.get("/access", **gives(Access))
def access(caller: Caller) -> Response:
    """Whose token this is, which project it opens, and whether it may change that one's memory."""
    workspace = caller.workspace()
    name = workspace.require_project().store.parent.name if workspace.has_store else None
    name = "database" if workspace.database else name
    return caller.json(Access(workspace.user, not workspace.is_read_only, name))


@router.get("/revision", **gives(str))
def revision(caller: Caller) -> Response:
    """Changes whenever a memory, an episode or a broken file does."""
    with caller.memory() as memory:
        return caller.json(memory.revision())
