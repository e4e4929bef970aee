"""What a reader makes of one file: a document, with an entry for each passage."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from claude_mem.capture.kinds import is_hard, kind_of
from claude_mem.core.entry import Entry, Kind
from claude_mem.core.fields import read_entry
from claude_mem.core.phrases import Phrases
from claude_mem.core.text import HAS_UNSPACED
from claude_mem.exchange.passages import Passage
from claude_mem.exchange.tags import is_bad_example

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
    was_named: bool = True
    """False if a team's folder or an include led to it, so no chosen scope was meant for it."""
    paths: tuple[str, ...] = ()
    includes: list[str] = field(default_factory=list)
    """What it names with @path."""
    includers: tuple[Path, ...] = ()
    """The chain of @path that led to it, if no tool would read it without that."""
    removed: list[str] = field(default_factory=list)
    """The kinds of secret that are marked as removed in it."""
    warnings: list[str] = field(default_factory=list)


def entry_of(passage: Passage, **fields: Any) -> Entry:
    source = {"section": " > ".join(passage.headings)} if passage.headings else {}
    return read_entry(
        {"content": passage.content, "type": _kind(passage), "source": source} | fields
    )


def _kind(passage: Passage) -> Kind:
    if passage.wrapped_in:
        return "fact" if is_bad_example(passage.wrapped_in) else "constraint"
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
    if any(map(is_hard, passage.lead_ins)) or any(map(_is_an_order, passage.headings[-1:])):
        return "constraint"
    return by_context or own


def _is_an_order(heading: str) -> bool:
    """A heading such as "Always" or "Verboten". A longer one only mentions a rule."""
    is_short = len(heading) <= 5 if HAS_UNSPACED.search(heading) else len(heading.split()) <= 2
    return is_short and is_hard(heading.capitalize())  # Capitals alone, as in IMPORTANT, are none.
