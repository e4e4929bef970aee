"""Refuses what a route would ignore, since its answer would look as if it had been heeded."""

from typing import Any

import msgspec
from fastapi import HTTPException, Request

from claude_mem.core.text import printable, shorten


async def refuse_unknown(request: Request) -> None:
    """By the route's own description. A body that the route reads is checked by its model."""
    described = request.app.openapi()["paths"][request.scope["route"].path_format]
    operation = described[request.method.lower()]
    known = {p["name"]: p for p in operation.get("parameters", ()) if p["in"] == "query"}
    for name in request.query_params:
        if name not in known:
            takes = ", ".join(known) or "nothing"
            raise _refusal(f"query.{name}", f"No such parameter. The query takes {takes}")
        if len(request.query_params.getlist(name)) > 1 and not _is_list(known[name]["schema"]):
            raise _refusal(f"query.{name}", "Give it only once")
    if "requestBody" not in operation and (body := await request.body()).strip():
        request.state.project = _project_in(body)


def _project_in(body: bytes) -> str | None:
    """Any request may name its project in its body."""
    try:
        fields = msgspec.json.decode(body, type=dict[str, Any] | None) or {}
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise _refusal("body", "This route reads only the query") from None
    project = fields.pop("project", None)
    if fields:
        raise _refusal(f"body.{min(fields)}", "This route reads only the query")
    if not isinstance(project, str | None):
        raise _refusal("body.project", "Input should be a valid string")
    return project


def _is_list(schema: dict[str, Any]) -> bool:
    return any(one.get("type") == "array" for one in schema.get("anyOf", [schema]))


def _refusal(place: str, fault: str) -> HTTPException:
    return HTTPException(422, f"{shorten(printable(place), 60)}: {fault}.")
