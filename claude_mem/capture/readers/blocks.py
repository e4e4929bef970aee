"""The content of a message or of a tool's result: text, or a list of blocks."""

from collections.abc import Mapping
from typing import Any

TEXT_BLOCKS = ("text", "input_text", "output_text")


def plain(value: Any) -> Any:
    """The SDKs' own messages and blocks are pydantic models."""
    return value.model_dump() if hasattr(value, "model_dump") else value


def texts_in(content: object) -> list[str]:
    texts = []
    for block in map(plain, content if isinstance(content, list | tuple) else [content]):
        is_text_block = isinstance(block, Mapping) and block.get("type", "text") in TEXT_BLOCKS
        if isinstance(text := block.get("text") if is_text_block else block, str):
            texts.append(text)
    return texts
