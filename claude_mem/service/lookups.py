"""Both ends of a search or a recall that a command leaves to the service, which has it loaded."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec

from claude_mem.core import service_client
from claude_mem.core.errors import MemError

if TYPE_CHECKING:
    from claude_mem.service.pool import Pool

Result = TypeVar("Result")

PATIENCE_SECONDS = 3
START_SECONDS = 2
"""Begun any later, a recall might be counted both here and by the command that gave up on it."""


def ask(
    method: Literal["search", "recall"], text: str, options: Mapping[str, Any], kind: type[Result]
) -> Result | None:
    """None if the command has to do it by itself."""
    variables = {name: value for name, value in os.environ.items() if name.startswith("CMEM_")}
    lookup: dict[str, Any] = {
        "method": method,
        "text": text,
        "options": options,
        "cwd": os.getcwd(),
    }
    lookup |= {"variables": variables, "start_by": time.time() + START_SECONDS}
    answer = service_client.ask(
        service_client.home_folder(),
        {"lookup": lookup, "build": service_client.build()},
        PATIENCE_SECONDS,
    )
    return msgspec.convert(answer["result"], kind) if answer else None


def answer(request: Mapping[str, Any], pool: "Pool") -> dict[str, Any]:
    from claude_mem.core.settings import load_config
    from claude_mem.core.wait import Wait
    from claude_mem.core.workspace import Workspace

    with suppress(MemError):
        workspace = Workspace.find(Path(request["cwd"]))
        files = workspace.home_config_files, workspace.repo_config_file
        config = load_config(*files, request["variables"])
        # Claude is asked only with the command's own credentials.
        if config.problems or config.settings.confirm_relevance:
            return {}
        with pool.borrow(workspace, config) as memory:
            memory.search("")  # Waits for a first indexing, which may take long.
            session = memory.session()  # Other clients may have left something there.
            if session.notes or session.turns or time.time() > request["start_by"]:
                return {}
            at_once = memory.waiting(Wait.NEVER)
            method = at_once.search if request["method"] == "search" else at_once.recall
            return {"result": msgspec.to_builtins(method(request["text"], **request["options"]))}
    return {}
