"""Both ends of a search or a recall that a command leaves to the service, which has it loaded."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec

from claude_mem import link
from claude_mem.errors import MemError

if TYPE_CHECKING:
    from claude_mem.frontends.pool import Pool

Result = TypeVar("Result")

PATIENCE_SECONDS = 3


def ask(
    method: Literal["search", "recall"], text: str, options: Mapping[str, Any], kind: type[Result]
) -> Result | None:
    """None if the command has to do it by itself."""
    variables = {name: value for name, value in os.environ.items() if name.startswith("CMEM_")}
    lookup = {"method": method, "text": text, "options": options, "cwd": os.getcwd()}
    request = {"lookup": lookup | {"variables": variables}, "build": link.build()}
    answer = link.ask(link.home_folder(), request, PATIENCE_SECONDS)
    return msgspec.convert(answer["result"], kind) if answer else None


def answer(request: Mapping[str, Any], pool: "Pool") -> dict[str, Any]:
    from claude_mem.config import load_config
    from claude_mem.index import proxy
    from claude_mem.store.layout import Layout

    with suppress(MemError), proxy.unless_declined():
        layout = Layout.find(Path(request["cwd"]))
        files = layout.home_config_files, layout.repo_config_file
        config = load_config(*files, request["variables"])
        # Claude is asked only with the command's own credentials.
        if config.problems or config.settings.confirm_relevance:
            proxy.decline()
        with pool.borrow(layout, config) as memory:
            method = memory.search if request["method"] == "search" else memory.recall
            return {"result": msgspec.to_builtins(method(request["text"], **request["options"]))}
    return {}
