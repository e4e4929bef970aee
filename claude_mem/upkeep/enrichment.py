"""Gives entries the cues and tags that they lack, which Claude writes."""

from collections.abc import Iterator, Sequence
from functools import partial

import msgspec

from claude_mem.core.entry import SCOPES, Entry, Record
from claude_mem.core.errors import InputError, ModelError
from claude_mem.core.protocols import Store
from claude_mem.core.text import shorten
from claude_mem.llm.call import CUES, INTEGER, TEXT, array_of, object_of, tidy_labels
from claude_mem.llm.client import Claude, well_formed
from claude_mem.write.transaction import Transaction, write

BATCH = 15
LEAST_CUES, USUAL_CUES = 2, 3
"""An import may give a rule its file's description as one cue, which is not enough."""
INSTRUCTIONS = f"""\
You get numbered `memories` about a person's work. They are found again by what people ask an
assistant. Give one item for each memory:
- number: the memory's.
- cues: {CUES}
- tags: up to five entities or topics."""
SCHEMA = object_of(number=INTEGER, cues=array_of(TEXT), tags=array_of(TEXT))


class _Labels(msgspec.Struct):
    """One item of Claude's answer."""

    number: int
    cues: list[str] = []
    tags: list[str] = []


def lacks_labels(record: Record) -> bool:
    return not (record.entry.cues and record.entry.tags)


def lacks_cues(record: Record) -> bool:
    return len(record.entry.cues) < LEAST_CUES


def add_cues(store: Store, given: Sequence[tuple[Record, Sequence[str]]]) -> list[Record]:
    """Gives the entries that gained any. They keep the cues that they have."""

    def add(transaction: Transaction) -> list[Record]:
        changed = []
        for record, cues in given:
            if record.scope == transaction.scope and (old := _unchanged(record, transaction)):
                new = transaction.update(old, partial(_with_cues, tidy_labels(cues, USUAL_CUES)))
                changed += [new] * (new.entry != old.entry)
        return changed

    scopes = [scope for scope in SCOPES if any(record.scope == scope for record, _ in given)]
    return [record for scope in scopes for record in write(store, scope, add)]


def _with_cues(cues: Sequence[str], entry: Entry) -> Entry:
    return entry.with_cues(tuple(cue for cue in cues if cue not in entry.cues))


def enrich(claude: Claude, store: Store, records: Sequence[Record]) -> list[Record]:
    """Each batch is written as it is answered, so a failure loses none that was paid for."""
    if not claude.is_on:
        raise InputError("Claude is off. `cmem config extractor api` or `claude-cli` turns it on.")
    done: list[Record] = []
    try:
        done.extend(_enriched(claude, store, records))
    except ModelError as error:
        progress = f"{len(done):,} of {len(records):,} are done; run it again for the rest"
        raise ModelError(f"{error}. {progress}.") from error
    return done


def _enriched(claude: Claude, store: Store, records: Sequence[Record]) -> Iterator[Record]:
    for start in range(0, len(records), BATCH):
        batch = dict(enumerate(records[start : start + BATCH], 1))
        memories = [
            {"number": n, "content": shorten(r.entry.content, 1_000)} for n, r in batch.items()
        ]
        for labels in well_formed(
            claude.ask(INSTRUCTIONS, {"memories": memories}, SCHEMA), _Labels
        ):
            if record := batch.pop(labels.number, None):
                yield from write(store, record.scope, partial(_label, record, labels))


def _label(record: Record, labels: _Labels, transaction: Transaction) -> list[Record]:
    def fill(entry: Entry) -> Entry:
        if entry.content != record.entry.content:
            return entry
        return entry.replace(
            cues=entry.cues or tidy_labels(labels.cues, 3),
            tags=entry.tags or tidy_labels(labels.tags, 5),
        )

    old = _unchanged(record, transaction)
    return [new] if old and (new := transaction.update(old, fill)).entry != old.entry else []


def _unchanged(record: Record, transaction: Transaction) -> Record | None:
    """As it is stored now, unless someone has edited or removed it since it was read."""
    named = transaction.snapshot.named([record.name])
    return next((one for one in named if one.entry == record.entry), None)
