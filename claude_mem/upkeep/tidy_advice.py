"""Asks Claude which entries are fragments of one thing, outdated, or at odds with each other."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import msgspec

from claude_mem.core.entry import Record, utc_now
from claude_mem.core.errors import ModelError
from claude_mem.core.protocols import Notes
from claude_mem.core.text import digest_of, one_line, printable, shorten
from claude_mem.index.index import Index
from claude_mem.llm.call import INTEGER, TEXT, array_of, object_of, one_of
from claude_mem.llm.client import Claude, well_formed
from claude_mem.privacy.redaction import kinds_removed, redact
from claude_mem.upkeep.forgetting import TIDY_ADVICE
from claude_mem.upkeep.tidy_rules import Step
from claude_mem.upkeep.topics import clusters
from claude_mem.write.compare import figures_in

logger = logging.getLogger(__name__)

BATCH = 40
LONGEST_FRAGMENT = 600
INSTRUCTIONS = """\
You get numbered `memories` about a person's work, with their dates, and `today`. List only what
needs attention. Most memories need none, and then the list is empty. Each item has the `numbers`
that it is about, a short `reason`, and a `finding`:
- fragments: two to five that are pieces of one statement, or repeat each other. Give as `content`
  one short statement in their language that keeps every name, number and condition, and adds
  nothing. Memories that only share a topic are no fragments.
- contradiction: two that cannot both be true.
- outdated: one whose own words say that its time has passed."""
SCHEMA = object_of(
    numbers=array_of(INTEGER),
    reason=TEXT,
    finding=one_of("fragments", "contradiction", "outdated"),
    content=TEXT,
)


class _Advice(msgspec.Struct):
    """One item of Claude's answer."""

    numbers: Annotated[list[int], msgspec.Meta(min_length=1, max_length=5)]
    finding: Literal["fragments", "contradiction", "outdated"]
    reason: str = ""
    content: Annotated[str, msgspec.Meta(max_length=2_000)] = ""


class _Answers(msgspec.Struct):
    """The note of what Claude has advised."""

    by_batch: dict[str, list[_Advice]] = {}
    """Kept so that --apply does what was proposed, and does not pay for it again."""


def advised(
    claude: Claude, index: Index, records: Sequence[Record], notes: Notes
) -> Iterator[Step]:
    """`records` are of one scope. Neighbours are shown together."""
    short = [record for record in records if len(record.entry.content) <= LONGEST_FRAGMENT]
    count = -(-len(short) // BATCH)
    ordered = [record for group in clusters(index, short, count or 1) for record in group]
    note = f"{records[0].scope}{TIDY_ADVICE}"
    earlier, answers = notes.read(note, _Answers).by_batch, _Answers()
    try:
        for start in range(0, len(ordered), BATCH):
            batch = dict(enumerate(ordered[start : start + BATCH], 1))
            material = _material(batch)
            name = digest_of(json.dumps([material["memories"], f"{utc_now():%Y-%m}"]))
            if name not in earlier:
                items = claude.ask(INSTRUCTIONS, material, SCHEMA)
                earlier[name] = list(map(_cleaned, well_formed(items, _Advice)))
            answers.by_batch[name] = earlier[name]
            yield from filter(None, (_step(advice, batch) for advice in earlier[name]))
    except ModelError as error:
        logger.warning("going on without the rest of Claude's advice. %s", error)
        answers.by_batch = earlier
    notes.write(note, answers)


def _material(batch: dict[int, Record]) -> dict[str, object]:
    memories = [
        {"number": number, "content": r.entry.content, "date": str(r.entry.created_at)[:10]}
        for number, r in batch.items()
    ]
    return {"today": f"{utc_now():%Y-%m-%d}", "memories": memories}


def _cleaned(advice: _Advice) -> _Advice:
    reason = shorten(one_line(redact(advice.reason)), 200)
    return _Advice(
        advice.numbers, advice.finding, reason, redact(printable(advice.content)).strip()
    )


def _step(advice: _Advice, batch: dict[int, Record]) -> Step | None:
    if not set(advice.numbers) <= batch.keys():
        return None
    records = [batch[number] for number in dict.fromkeys(advice.numbers)]
    reason = f"Claude finds {advice.finding}: {advice.reason}".rstrip(": .")
    if advice.finding == "outdated":
        return Step("flag", records, reason.replace("finds outdated", "finds it outdated"))
    if len(records) < 2:
        return None
    figures = set().union(*(figures_in(record.entry.content) for record in records))
    is_faithful = figures == figures_in(advice.content) and not kinds_removed(advice.content)
    is_one_place = len({frozenset(record.entry.paths) for record in records}) == 1
    if advice.finding == "fragments" and advice.content and is_faithful and is_one_place:
        return Step("merge", records, reason, advice.content)
    return Step("flag", records, reason)
