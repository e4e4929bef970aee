"""The content of a message or of a tool's result: text, or a list of blocks."""

from collections.abc import Iterator, Mapping
from typing import Any

FIELDS = (dict, Mapping)
"""A dict is a Mapping, but is known for one much sooner by its own name."""
TEXT_BLOCKS = ("text", "input_text", "output_text")
NO_MESSAGE: Mapping[str, Any] = {"role": "system"}
"""A row of a known format that holds nobody's words."""


def plain(value: Any) -> Any:
    """The SDKs' own messages and blocks are pydantic models."""
    return value.model_dump() if hasattr(value, "model_dump") else value


def texts_in(content: object) -> list[str]:
    texts = []
    for given in content if isinstance(content, (list, tuple)) else [content]:
        block = plain(given)
        if isinstance(block, str):
            texts.append(block)
        elif isinstance(block, FIELDS) and block.get("type", "text") in TEXT_BLOCKS:
            texts += [text] if isinstance(text := block.get("text"), str) else []
    return texts


def fields_of(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def each_of(value: object) -> Iterator[Mapping[str, Any]]:
    return map(fields_of, value if isinstance(value, list) else ())
