"""What a reader makes of one file."""

from dataclasses import dataclass, field
from pathlib import Path

from claude_mem.core.entry import Entry


@dataclass
class Document:
    path: Path
    entries: list[Entry] = field(default_factory=list)
    title: str = ""
    refusal: str | None = None
    """Why nothing in it holds, such as an ADR's status."""
    replaces: list[Path] = field(default_factory=list)
    """Other documents that it says it supersedes."""
    left_out: int = 0
    is_personal: bool = False
    """It is one person's, so it goes to the team only if they say so."""
