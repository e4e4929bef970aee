"""LangChain's messages: as objects, or as `messages_to_dict` or `dumpd` saves them."""

from collections.abc import Mapping
from typing import Any

from claude_mem.capture.sources.blocks import fields_of

KINDS = ("human", "ai", "chat", "system", "tool", "function")


def as_row(row: Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(kind := row.get("type"), str):
        return row
    body = fields_of(row.get("data") or row.get("kwargs")) or row
    if "content" not in body:
        return row
    if kind == "constructor" and isinstance(path := row.get("id"), list) and path:
        kind = str(path[-1])
    kind = kind.lower().removesuffix("chunk").removesuffix("message")
    if kind not in KINDS:
        return row
    return {**row, **body, "role": body.get("role") or kind}
