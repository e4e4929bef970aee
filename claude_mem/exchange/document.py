"""What a reader makes of one file: a document, with an entry for each passage."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from claude_mem.capture.kinds import is_hard, kind_of
from claude_mem.core.entry import Entry, Kind
from claude_mem.core.fields import read_entry
from claude_mem.core.phrases import Phrases
from claude_mem.exchange.passages import Passage

HEADING_KINDS: dict[Kind, Phrases] = {
    "task": Phrases(
        "^ todo(s)/to-do/to_do/in_progress/open_tasks/next_steps $", "^ 待办 * $, ^ 进行中 $"
    ),
    "decision": Phrases("decision(s), 决策, 选型"),
    "constraint": Phrases(
        """don't(s), do not, never, forbidden, prohibited, mandatory, constraints, invariants,
        non-negotiable(s), hard/strict/critical/golden rule(s)""",
        "约束, 禁止, 红线, 铁律, 强制",
    ),
    "preference": Phrases(
        """convention(s), style, guidelines, principles, best practices, standards, preferences,
        rules""",
        "规范, 风格, 约定, 原则, 要求, 规则",
    ),
}
CHECKLIST = Phrases("checklist(s), before, 清单, 检查, 前")


@dataclass
class Document:
    """One imported file, and the entries that it holds."""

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


def entry_of(passage: Passage, **fields: Any) -> Entry:
    source = {"section": " > ".join(passage.headings)} if passage.headings else {}
    return read_entry(
        {"content": passage.content, "type": _kind(passage), "source": source} | fields
    )


def _kind(passage: Passage) -> Kind:
    nearest = [*passage.headings[-1:], *passage.lead_ins]
    by_context = next(
        (kind for kind, words in HEADING_KINDS.items() if any(map(words.search, nearest))), None
    )
    own = kind_of(passage.prose)
    if own == "task" and any(map(CHECKLIST.search, nearest)):
        return "preference"  # A checklist is gone through every time, and is never done.
    if by_context == "task" or own in ("task", "constraint"):
        return "task" if by_context == "task" else own
    if not passage.prose:
        return "fact"
    if any(map(is_hard, passage.lead_ins)):
        return "constraint"
    return by_context or own
