"""What all routes share: whose memory a request opens, and how results are sent."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPBearer
from starlette.convertors import PathConvertor, register_url_convertor

from claude_mem.core.database_url import read_database_url
from claude_mem.core.errors import ConflictError, InputError, NotFoundError, Problem
from claude_mem.core.guard import Trial
from claude_mem.core.results import (
    Episode,
    FilterOptions,
    Item,
    Logged,
    Outcome,
    Recall,
    Revision,
    Sighting,
    Stats,
    Topic,
    Use,
)
from claude_mem.core.text import printable_json
from claude_mem.core.tokens import Grant
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.http import bodies
from claude_mem.frontends.http.unknown import refuse_unknown
from claude_mem.memory import Memory


class Access(msgspec.Struct, frozen=True):
    """What the holder of a token is told of it."""

    user: str | None = None
    """None for the owner."""
    may_write: bool = True
    """Of the project's memory."""
    project: str | None = None
    """The name of its folder. None if there is no store, and so only global memory."""


RESULTS = (
    Trial,
    Access,
    Episode,
    Item,
    Logged,
    Outcome,
    Problem,
    Recall,
    Revision,
    Sighting,
    Stats,
    Topic,
    Use,
)
SCHEMA_PLACE = "#/components/schemas/{name}"


class _Text(PathConvertor):
    """The rest of a path. Starlette's own drops a final line break, which changes a name."""

    regex = "(?s:.*)"


register_url_convertor("text", _Text())


@dataclass
class _Caller:
    """Who sent a request, and which project and user it is about."""

    request: Request
    project: Annotated[str | None, Query(description=bodies.PROJECT)] = None
    user: Annotated[str | None, Query(description=bodies.USER)] = None

    @property
    def grant(self) -> Grant | None:
        grant: Grant | None = self.request.state.grant
        return grant

    @contextmanager
    def memory(self, body: bodies.Body | None = None) -> Iterator[Memory]:
        if self.grant and getattr(body, "cites", None):  # A hash would tell them about the file.
            raise HTTPException(403, "Only the owner may cite the files on this machine.")
        with self.request.app.state.pool.borrow(self.workspace(body)) as memory:
            yield memory

    @contextmanager
    def all_users(self) -> Iterator[Memory]:
        if self.grant and not self.grant.is_app:
            raise HTTPException(403, "A user's token opens only that user's memory.")
        if self._given("user", None) is not None:
            raise InputError('This route takes no "user". A name goes in its path.')
        with self.request.app.state.pool.borrow(self._owners(None)) as memory:
            if self.grant and memory.shares_users():
                raise HTTPException(
                    403,
                    "This HOME also has the users of other projects, so only its owner may list, "
                    "export or forget them. Give the app a CMEM_HOME of its own.",
                )
            yield memory

    def json(self, result: object, status: int = 200) -> Response:
        shown = _without_files(result, self.grant) if self.grant else result
        data = printable_json(msgspec.json.encode(shown).decode())
        return Response(data, status, media_type="application/json")

    def workspace(self, body: bodies.Body | None = None) -> Workspace:
        grant, user, workspace = self.grant, self._given("user", body), self._owners(body)
        if grant is None:
            return workspace if user is None else workspace.for_user(user)
        if not grant.is_app and user is not None:
            raise HTTPException(403, "A user's token cannot name a user.")
        if grant.is_app and user is None:
            raise InputError('With an app\'s token, each request must name its "user".')
        workspace = workspace.for_user(grant.user if user is None else user)
        return dataclasses.replace(workspace, is_read_only=not grant.may_write)

    def _owners(self, body: bodies.Body | None) -> Workspace:
        project, place = self._given("project", body), self.request.app.state.place
        if read_database_url(place):
            if project:
                raise InputError('This service is on a database, so it takes no "project".')
        elif self.grant:
            if project and Path(project) != Path(self.grant.project):
                raise HTTPException(403, "This token opens one project, and that is another.")
            return self.grant.workspace()
        elif project and ("\0" in project or not Path(project).is_absolute()):
            raise InputError('"project" must be the full path of a folder.')
        return Workspace.find(project or place)

    def _given(self, name: str, body: bodies.Body | None) -> str | None:
        in_body: str | None = getattr(body or getattr(self.request.state, "body", None), name, None)
        in_query: str | None = getattr(self, name)
        if name == "project":
            in_body, in_query = (str(Path(one)) if one else None for one in (in_body, in_query))
        if None not in (in_body, in_query) and in_body != in_query:
            raise InputError(f'The body and the query each give another "{name}".')
        return in_query if in_body is None else in_body


Caller = Annotated[_Caller, Depends()]
Within = Annotated[str | None, Query(description="Where to look, if two scopes have this id.")]
Seen = Annotated[str | None, Query(description=bodies.REVISION)]
Many = Annotated[list[str] | None, Query()]


def _filters(
    type: Many = None,
    scope: Many = None,
    tag: Many = None,
    path: Annotated[str | None, Query(description="Those whose paths match this file.")] = None,
    since: Annotated[str | None, Query(description="Created on this day or later.")] = None,
    until: Annotated[str | None, Query(description="Created on this day or earlier.")] = None,
) -> FilterOptions:
    return FilterOptions(type=type, scope=scope, tag=tag, path=path, since=since, until=until)


Filters = Annotated[FilterOptions, Depends(_filters)]


def new_router() -> APIRouter:
    # The guard has checked the token. HTTPBearer only gives /docs its Authorize button.
    return APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(refuse_unknown)])


def gives(kind: object, status: int = 200) -> dict[str, Any]:
    (schema,), _ = msgspec.json.schema_components([kind], ref_template=SCHEMA_PLACE)
    content = {"application/json": {"schema": schema}}
    return {"status_code": status, "responses": {status: {"content": content}}}


def named(memory: Memory, id: str, scope: str | None, revision: str | None = None) -> Item:
    """A program gives whole ids. Sent again, a DELETE must not find another that is like it."""
    missing = NotFoundError(f'No memory has the id "{id}".')
    try:
        item = memory.get(id, scope=scope)
    except NotFoundError:
        raise missing from None
    if item.id.casefold() != id.casefold():
        raise missing
    if revision and revision != item.revision:
        raise ConflictError(f"{item.id} has changed since it was read. Look at it again.")
    return item


def _without_files(result: object, grant: Grant) -> object:
    if isinstance(result, list):
        return [_without_files(one, grant) for one in result]
    if isinstance(result, Item):
        return msgspec.structs.replace(result, file=None)
    if isinstance(result, Episode):
        return msgspec.structs.replace(result, resume=None)
    if isinstance(result, Problem):
        message = grant.without_places(result.message)
        return dataclasses.replace(result, file=Path(result.file).name, message=message)
    if isinstance(result, Recall | Stats | Topic):
        parts = msgspec.structs.asdict(result)
        return msgspec.structs.replace(
            result, **{name: _without_files(part, grant) for name, part in parts.items()}
        )
    return result
