"""Decides what a new entry does to the ones like it, and does that."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from claude_mem.core.entry import Entry, Record, Scope
from claude_mem.core.results import Action, Outcome
from claude_mem.core.snapshot import Snapshot
from claude_mem.write.neighbours import Neighbour
from claude_mem.write.statements.compare import Relation
from claude_mem.write.statements.letter_case import with_prose_folded
from claude_mem.write.transaction import Transaction

MOST_SIMILAR = 5
REPEATING = (Relation.SAME, Relation.RESTATED)
OUTDATING = (Relation.UPDATE, Relation.RESTATED)


@dataclass(frozen=True)
class WriteRequest:
    entry: Entry
    scope: Scope
    replaces: Sequence[Record] = ()
    """What the caller said that it replaces."""
    is_inferred: bool = False
    is_typed: bool = True
    """False if nobody chose its type, so that it may take that of the entry it replaces."""


@dataclass
class Plan:
    entry: Entry
    twin: Record | None = None
    """The entry that says it already."""
    replaces: list[Record] = field(default_factory=list)
    """Live entries. A pending entry retires them only when it goes live."""
    drops: list[Record] = field(default_factory=list)
    """Pending entries that it outdates, which go at once."""
    similar: list[str] = field(default_factory=list)
    is_pending: bool = False
    refusal: str | None = None

    @property
    def retired(self) -> list[Record]:
        return self.drops if self.is_pending else [*self.replaces, *self.drops]


def wording_of(entry: Entry) -> tuple[str, frozenset[str]]:
    """Equal for entries that say the same thing, to the word, about the same files."""
    words = with_prose_folded(unicodedata.normalize("NFKC", entry.content)).split()
    return " ".join(words).rstrip(".。!"), frozenset(entry.paths)


def plan_for(offer: WriteRequest, neighbours: Sequence[Neighbour], snapshot: Snapshot) -> Plan:
    named = {old.name for old in offer.replaces}
    others = [one for one in neighbours if one.record.name not in named]
    live = [one for one in others if snapshot.status(one.record) == "live"]
    peers = [
        one for one in others if one.record.scope == offer.scope and not one.record.is_rejected
    ]
    twins = sorted(
        (one for one in peers if one.relation is Relation.SAME), key=lambda one: one not in live
    )
    plan = Plan(offer.entry, twins[0].record if twins else None, list(offer.replaces))
    was_rejected = any(one.record.is_rejected and one.relation in REPEATING for one in others)
    if offer.is_inferred and was_rejected and not twins:
        return Plan(offer.entry, refusal="it was rejected before")
    outdated = [one for one in peers if one.relation in OUTDATING]
    plan.drops = [one.record for one in outdated if one not in live]
    if not (twins and twins[0] in live) and not offer.replaces:
        plan.replaces = _sure_to_be_outdated([one for one in outdated if one in live], snapshot)
    if offer.is_inferred and (name := offer.entry.source.get("corrects")):
        plan.replaces = [old for old in _corrected(name, offer.scope, snapshot) if old != plan.twin]
        waiting = (r for r in snapshot.inbox if r.is_pending(snapshot.now) and r != plan.twin)
        plan.drops = [old for old in waiting if old.entry.source.get("corrects") == name]
    elif plan.twin and twins[0] not in live:
        promised = {(offer.scope, old.casefold()) for old in plan.twin.entry.supersedes}
        still_live = (old for old in snapshot.named(promised) if snapshot.status(old) == "live")
        plan.replaces += [old for old in still_live if old not in plan.replaces]
    repeated = [one.record for one in peers if one.relation in REPEATING]
    plan.is_pending = _must_wait(offer, repeated, snapshot) and not (twins and twins[0] in live)
    if replaced := [*plan.replaces, *plan.drops]:
        is_restated = replaced[0] in repeated
        plan.entry = _succeeding(offer, replaced[0].entry, is_restated=is_restated)
    rivals = [head for old in offer.replaces for head in snapshot.heads(old)]
    similar = (r for r in (*rivals, *(one.record for one in live)) if r != plan.twin)
    ids = (record.id for record in similar if record.name not in {r.name for r in plan.retired})
    plan.similar = list(dict.fromkeys(ids))[:MOST_SIMILAR]
    return plan


def carry_out(plan: Plan, transaction: Transaction) -> tuple[Outcome, Record | None]:
    if plan.refusal:
        return outcome_of(plan, transaction.scope, None, transaction.snapshot), None
    older = [*plan.replaces, *plan.drops]
    if plan.twin is None:
        record = transaction.add(plan.entry, older, "inbox" if plan.is_pending else "entries")
    else:
        offered = plan.entry.replace(supersedes=tuple(old.id for old in older))
        if offered.type == plan.twin.entry.type == "task" and plan.twin.entry.expires_at:
            offered = offered.dated(transaction.now)
        record = transaction.update(plan.twin, lambda kept: reinforced(kept, offered))
        if record.shelf == "inbox" and not plan.is_pending:
            record = transaction.move(record, "entries")
    if plan.twin or plan.is_pending:
        transaction.retire(plan.retired)
    return outcome_of(plan, transaction.scope, record, transaction.snapshot), record


def outcome_of(plan: Plan, scope: Scope, record: Record | None, snapshot: Snapshot) -> Outcome:
    is_released = plan.twin and plan.twin.is_pending(snapshot.now) and not plan.is_pending
    action: Action = "added"
    if plan.refusal:
        action = "rejected"
    elif plan.replaces and not plan.is_pending:
        action = "superseded"
    elif plan.twin and not is_released:
        action = "duplicate"
    elif plan.is_pending:
        action = "pending"
    entry = record.entry if record else plan.entry
    return Outcome(
        action=action,
        id=record.id if record else None,
        content=entry.content,
        type=entry.type,
        scope=scope,
        similar=plan.similar,
        retired=[old.id for old in plan.retired],
        reason="it was waiting in the inbox" if is_released else plan.refusal,
    )


def restore(transaction: Transaction, record: Record) -> Outcome:
    record = transaction.find(record)
    if transaction.snapshot.status(record) == "live":
        return Outcome.of("duplicate", record)
    restored, retired = transaction.restore(record)
    return Outcome.of(
        "superseded" if retired else "added", restored, retired=[r.id for r in retired]
    )


def reinforced(kept: Entry, offered: Entry) -> Entry:
    """What was said again adds to the entry, and takes nothing from it."""
    lists = ("cues", "tags", "related", "supersedes")
    joined = {
        name: tuple(dict.fromkeys(getattr(kept, name) + getattr(offered, name))) for name in lists
    }
    importance = kept.importance if offered.importance is None else offered.importance
    expires_at = offered.expires_at or kept.expires_at
    if _is_captured(offered):  # Nobody chose these values, so they overrule nothing.
        importance = kept.importance
        expires_at = kept.expires_at and expires_at
        joined["cues"] = kept.cues or offered.cues
    cited = [cite.get("path") for cite in offered.cites]
    return kept.replace(
        **joined,
        type=offered.type if kept.type == "fact" and offered.type != "task" else kept.type,
        importance=importance,
        pinned=kept.pinned or offered.pinned,
        expires_at=expires_at,
        metadata=kept.metadata | offered.metadata,
        cites=(*(cite for cite in kept.cites if cite.get("path") not in cited), *offered.cites),
    )


def _sure_to_be_outdated(outdated: Sequence[Neighbour], snapshot: Snapshot) -> list[Record]:
    """If it would replace several entries that stand side by side, it may be one more of them."""
    records = [one.record for one in outdated]
    is_one_dispute = records and all(r in snapshot.rivals.get(records[0].name, ()) for r in records)
    return records if len(records) == 1 or is_one_dispute else []


def _corrected(name: str, scope: Scope, snapshot: Snapshot) -> list[Record]:
    """The entry that a correction's SCOPE/ID names, if it is live and in that scope."""
    its_scope, _, id = name.casefold().partition("/")
    named = snapshot.named([(scope, id)]) if its_scope == scope else []
    return [record for record in named if snapshot.status(record) == "live"]


def _must_wait(offer: WriteRequest, repeated: Sequence[Record], snapshot: Snapshot) -> bool:
    """What Claude finds in two conversations is proven, unless it is global. The rules' is not."""
    source = offer.entry.source
    waiting = (record.entry.source for record in repeated if record.is_pending(snapshot.now))
    is_seen_twice = "confidence" in source and any(
        "confidence" in first and first.get("session") != source.get("session") for first in waiting
    )
    return offer.is_inferred and not (is_seen_twice and offer.scope == "private")


def _succeeding(offer: WriteRequest, old: Entry, *, is_restated: bool) -> Entry:
    """A new value for an old subject matters where and when the old one did."""
    entry = offer.entry
    if is_restated:
        kept = old.replace(supersedes=(), created_at=None)
        kept = kept.replace(expires_at=None) if kept.type == "task" else kept
        return reinforced(kept, entry).replace(content=entry.content, source=entry.source)
    return entry.replace(
        type=entry.type if offer.is_typed else old.type,
        cues=entry.cues or old.cues,
        paths=entry.paths or old.paths,
        pinned=entry.pinned or old.pinned,
    )


def _is_captured(entry: Entry) -> bool:
    return "turn" in entry.source
