"""The routes for remembering, recalling, and changing one memory."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response

from claude_mem.core.results import Item, Outcome, Recall
from claude_mem.frontends.http import bodies
from claude_mem.frontends.http.caller import Caller, Filters, Seen, Within, gives, named, new_router
from claude_mem.frontends.http.paging import page_of

router = new_router()


@router.post("/remember", **gives(list[Outcome]))
def remember(caller: Caller, body: bodies.Dialogue) -> Response:
    """Keep a conversation's episodes and entries. Turns that were sent before are passed over."""
    with caller.memory(body) as memory:
        return caller.json(
            memory.capture(body.dialogue, body.session_id, final=body.final, dry_run=body.dry_run)
        )


@router.post("/recall", **gives(Recall))
def recall(caller: Caller, body: bodies.Query) -> Response:
    """The few memories and episodes that matter for a prompt, and their text for Claude."""
    with caller.memory(body) as memory:
        return caller.json(
            memory.recall(
                body.query,
                limit=body.top_k,
                session_id=body.session_id,
                files=body.files,
                explain=body.explain,
                dry_run=body.dry_run,
            )
        )


@router.get("/memories", **gives(list[Item]))
def list_memories(
    caller: Caller,
    filters: Filters,
    q: Annotated[str, Query(description="Search for this, with no gate.")] = "",
    all: Annotated[bool, Query(description="Not only live entries.")] = False,
    limit: Annotated[int | None, Query(ge=1, le=100_000)] = None,
    session_id: Annotated[str | None, Query(description="Also this session's notes.")] = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    """Newest first, or with `q` the best 20 first."""
    with caller.memory() as memory:
        if q:
            search = partial(memory.search, q, archived=all, session_id=session_id, **filters)
            return caller.json(page_of(search, offset, limit or 20))
        return caller.json(memory.list(all=all, session_id=session_id, **filters)[offset:][:limit])


@router.post("/memories", **gives(Outcome, 201))
def create_memory(caller: Caller, body: bodies.NewMemory) -> Response:
    """The status is 200 if it was known already."""
    with caller.memory(body) as memory:
        outcome = memory.add(**body.given())
        return caller.json(outcome, 200 if outcome.action == "duplicate" else 201)


@router.get("/memories/{id}", **gives(Item))
def get_memory(caller: Caller, id: str, scope: Within = None) -> Response:
    with caller.memory() as memory:
        return caller.json(named(memory, id, scope))


@router.patch("/memories/{id}", **gives(Item))
def change_memory(caller: Caller, id: str, body: bodies.Changes, scope: Within = None) -> Response:
    """Change it in place. For a change of mind, create one that `supersedes` it."""
    with caller.memory(body) as memory:
        item = named(memory, id, scope, body.revision)
        seen = item if body.revision else None
        return caller.json(memory.edit(item.id, scope=item.scope, expect=seen, **body.given()))


@router.delete("/memories/{id}", **gives(Item))
def forget_memory(caller: Caller, id: str, scope: Within = None, revision: Seen = None) -> Response:
    """Destroy it, and purge it from every cache. This cannot be undone."""
    with caller.memory() as memory:
        item = named(memory, id, scope, revision)
        seen = item if revision else None
        return caller.json(memory.forget(item.id, scope=item.scope, expect=seen))
