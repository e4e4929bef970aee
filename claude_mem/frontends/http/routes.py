"""The API's routes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPBearer

from claude_mem.errors import InputError, NotFoundError
from claude_mem.frontends.http import bodies
from claude_mem.frontends.http.tokens import Grant
from claude_mem.memory import Memory
from claude_mem.results import Item, Outcome, Recall
from claude_mem.store.layout import Layout

RESULTS = (Item, Outcome, Recall)
SCHEMA_PLACE = "#/components/schemas/{name}"

# The guard has checked the token. This only gives the OpenAPI page its Authorize button.
router = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))])


@dataclass
class _Caller:
    request: Request
    project: Annotated[str | None, Query(description=bodies.PROJECT)] = None

    @property
    def grant(self) -> Grant | None:
        grant: Grant | None = self.request.state.grant
        return grant

    @contextmanager
    def memory(self, body: bodies.Body | None = None) -> Iterator[Memory]:
        layout = self._layout((body and body.project) or self.project)
        with self.request.app.state.pool.borrow(layout) as memory:
            yield memory

    def json(self, result: object, status: int = 200) -> Response:
        shown = _without_files(result) if self.grant else result
        return Response(msgspec.json.encode(shown), status, media_type="application/json")

    def _layout(self, project: str | None) -> Layout:
        if self.grant:
            if project and Path(project) != Path(self.grant.project):
                raise HTTPException(403, "This token opens one project, and that is another.")
            return self.grant.layout()
        if project and ("\0" in project or not Path(project).is_absolute()):
            raise InputError('"project" must be the full path of a folder.')
        return Layout.find(Path(project or self.request.app.state.folder))


Caller = Annotated[_Caller, Depends()]
Within = Annotated[str | None, Query(description="Where to look, if two scopes have this id.")]
Many = Annotated[list[str] | None, Query()]


def _gives(kind: object, status: int = 200) -> dict[str, Any]:
    (schema,), _ = msgspec.json.schema_components([kind], ref_template=SCHEMA_PLACE)
    content = {"application/json": {"schema": schema}}
    return {"status_code": status, "responses": {status: {"content": content}}}


@router.post("/remember", **_gives(list[Outcome]))
def remember(caller: Caller, body: bodies.Dialogue) -> Response:
    """Keep what is worth keeping in a conversation. Turns that were sent before are passed over."""
    with caller.memory(body) as memory:
        return caller.json(
            memory.capture(body.dialogue, body.session_id, final=body.final, dry_run=body.dry_run)
        )


@router.post("/recall", **_gives(Recall))
def recall(caller: Caller, body: bodies.Query) -> Response:
    """The few memories that matter for a prompt, and their text for Claude."""
    with caller.memory(body) as memory:
        return caller.json(
            memory.recall(
                body.query, limit=body.top_k, session_id=body.session_id, files=body.files
            )
        )


@router.get("/memories", **_gives(list[Item]))
def list_memories(
    caller: Caller,
    q: Annotated[str, Query(description="Search for this, with no gate.")] = "",
    all: Annotated[bool, Query(description="Not only live entries.")] = False,
    type: Many = None,
    scope: Many = None,
    tag: Many = None,
    limit: Annotated[int | None, Query(ge=1, le=100_000)] = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    """Newest first, or with `q` the best 20 first."""
    with caller.memory() as memory:
        items = (
            memory.search(q, offset + (limit or 20), archived=all, type=type, scope=scope, tag=tag)
            if q
            else memory.list(all=all, type=type, scope=scope, tag=tag)
        )
        return caller.json(items[offset:][:limit])


@router.post("/memories", **_gives(Outcome, 201))
def create_memory(caller: Caller, body: bodies.NewMemory) -> Response:
    """The status is 200 if it was known already."""
    with caller.memory(body) as memory:
        outcome = memory.add(**body.given())
        return caller.json(outcome, 200 if outcome.action == "duplicate" else 201)


@router.get("/memories/{id}", **_gives(Item))
def get_memory(caller: Caller, id: str, scope: Within = None) -> Response:
    with caller.memory() as memory:
        return caller.json(_named(memory, id, scope))


@router.patch("/memories/{id}", **_gives(Item))
def change_memory(caller: Caller, id: str, body: bodies.Changes, scope: Within = None) -> Response:
    """Change it in place. For a change of mind, create one that `supersedes` it."""
    with caller.memory(body) as memory:
        item = _named(memory, id, scope)
        return caller.json(memory.edit(item.id, scope=item.scope, **body.given()))


@router.delete("/memories/{id}", **_gives(Item))
def forget_memory(caller: Caller, id: str, scope: Within = None) -> Response:
    """Destroy it, and purge it from every cache. This cannot be undone."""
    with caller.memory() as memory:
        item = _named(memory, id, scope)
        return caller.json(memory.forget(item.id, scope=item.scope))


def _named(memory: Memory, id: str, scope: str | None) -> Item:
    """A program gives whole ids. Sent again, a DELETE must not find another that is like it."""
    missing = NotFoundError(f'No memory has the id "{id}".')
    try:
        item = memory.get(id, scope=scope)
    except NotFoundError:
        raise missing from None
    if item.id.casefold() != id.casefold():
        raise missing
    return item


def _without_files(result: object) -> object:
    """Where the server keeps its files is the owner's business."""
    if isinstance(result, list):
        return list(map(_without_files, result))
    if isinstance(result, Recall):
        hits = {name: _without_files(getattr(result, name)) for name in ("relevant", "standing")}
        return msgspec.structs.replace(result, **hits)
    return msgspec.structs.replace(result, file=None) if isinstance(result, Item) else result
