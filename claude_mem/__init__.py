"""Memory for Claude, kept as JSON files in your repo."""

from importlib import import_module
from typing import TYPE_CHECKING

from claude_mem.errors import InputError, MemError, ModelError, NotFoundError, StoreError

if TYPE_CHECKING:
    from claude_mem.memory import Memory
    from claude_mem.results import Hit, Item, Outcome, Recall

__version__ = "0.1.0"
__all__ = [
    "Hit",
    "InputError",
    "Item",
    "MemError",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Outcome",
    "Recall",
    "StoreError",
]


def __getattr__(name: str) -> object:
    """Load names on first use, so that importing the package costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "claude_mem.memory" if name == "Memory" else "claude_mem.results"
    return getattr(import_module(module), name)
