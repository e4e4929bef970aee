"""Decides what a write does to the entries like it. It reads a snapshot, and changes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from claude_mem.core.age import is_old_news, recency
from claude_mem.core.entry import Entry, Record, Scope, Shelf
from claude_mem.core.provenance import APPLIES, HASH, SourceFile, why_removed
from claude_mem.core.results import Action
from claude_mem.core.shell import settling
from claude_mem.core.snapshot import Snapshot
from claude_mem.write.compare import Relation, hold_apart, is_covered
from claude_mem.write.request import STATEMENTS, UNREVIEWED, WriteRequest, is_claudes

MOST_SIMILAR = 5
LONGEST_ANSWER = timedelta(minutes=15)
"""What Claude saves later than this after a request is no answer to it."""


@dataclass(frozen=True)
class Neighbour:
    """A stored entry, and how the words of a new one stand to it."""

    record: Record
    relation: Relation
    is_close: bool = field(default=True, compare=False)
    """False if they share a few words and no more, which is not worth a person's look."""


@dataclass(frozen=True)
class Plan:
    """All that one write is to do."""

    action: Action
    scope: Scope
    entry: Entry
    """As it is to be stored."""
    shelf: Shelf = "entries"
    twin: Record | None = None
    """The record that is to hold the entry. Without one, a new record is made."""
    id: str | None = None
    """With `folder`: where a backup had it."""
    folder: str = ""
    supersedes: Sequence[Record] = ()
    retired: Sequence[Record] = ()
    """What goes to the archive now. A pending entry retires a live one only when it goes live."""
    spared: Sequence[Record] = ()
    """What it would replace if somebody asked for that."""
    similar: Sequence[Record] = ()
    reason: str | None = None


def plan_for(
    request: WriteRequest, neighbours: Iterable[Neighbour], snapshot: Snapshot, now: datetime
) -> Plan:
    """`neighbours` are live, pending or rejected, the closest first."""
    if request.record and request.origin == "backup":
        return _put_back(request.record, [one.record for one in neighbours], now)
    if request.record and request.origin == "removal":
        return _taken_out(request, request.record)
    near = _Near(request, neighbours, snapshot, now)
    if kept := _kept_by_claude(request, near) or _held_more_widely(request, near, now):
        return Plan("duplicate", kept.scope, kept.entry, kept.shelf, kept)
    if request.origin == "restore" and near.twin and not request.outdates:
        return Plan("duplicate", request.scope, near.twin.entry, twin=near.twin)
    twin = request.record or near.twin
    if refusal := _refusal(request, near):
        return Plan("rejected", request.scope, request.entry, reason=refusal)

    was_live = twin is not None and snapshot.status(twin) == "live"
    is_pending = _must_wait(request, near) and not was_live
    outdated = [*request.replaces, *_outdated(request, near, twin, snapshot)]
    outdated = [old for old in _distinct(outdated) if old != twin]
    spared = [old for old in outdated if _is_protected(old, request)]
    replaced = [old for old in outdated if old not in spared]
    dropped = [old for old in _overtaken(request, near, snapshot) if old not in (twin, *outdated)]
    supersedes = [*replaced, *dropped]
    retired = dropped if is_pending else supersedes

    entry = _to_store(request, near, twin, supersedes, now)
    unnamed = {old.id.casefold() for old in spared}
    entry = entry.replace(
        supersedes=tuple(id for id in entry.supersedes if id.casefold() not in unnamed)
    )
    heads = [head for old in request.replaces for head in snapshot.heads(old)]
    close = [one.record for one in near.all if one.is_close and one.record in near.live]
    similar = [r for r in _distinct([*spared, *heads, *close]) if r not in (twin, *retired)]
    action: Action = "pending" if is_pending else "added"
    reason = _question(entry, spared)
    if replaced and not is_pending:
        action = "superseded"
    elif twin and (was_live or is_pending):
        action = "duplicate"
    if twin and not (request.record or was_live or is_pending):
        reason = reason or "it was waiting in the inbox"
    return Plan(
        action,
        request.scope,
        entry,
        "inbox" if is_pending else "entries",
        twin,
        supersedes=supersedes,
        retired=retired,
        spared=spared,
        similar=similar[:MOST_SIMILAR],
        reason=reason,
    )


def reinforced(kept: Entry, again: Entry) -> Entry:
    """What was said again adds to the entry, and takes nothing from it."""
    lists = ("cues", "tags", "related", "supersedes")
    joined = {
        name: tuple(dict.fromkeys(getattr(kept, name) + getattr(again, name))) for name in lists
    }
    importance = kept.importance if again.importance is None else again.importance
    expires_at = again.expires_at or kept.expires_at
    if "turn" in again.source:  # Nobody chose these values, so they overrule nothing.
        importance = kept.importance
        expires_at = kept.expires_at and expires_at
        joined["cues"] = kept.cues or again.cues
    if kept.guard is not None:  # An expiry would end its check.
        expires_at = kept.expires_at
    cited = [cite.get("path") for cite in again.cites]
    return kept.replace(
        **joined,
        type=again.type if kept.type == "fact" and again.type != "task" else kept.type,
        importance=importance,
        pinned=kept.pinned or again.pinned,
        guard=_both_guards(kept.guard, again.guard),
        expires_at=expires_at,
        metadata=kept.metadata | again.metadata,
        cites=(*(cite for cite in kept.cites if cite.get("path") not in cited), *again.cites),
    )


def _both_guards(kept: Any, again: Any) -> Any:
    if not (isinstance(kept, dict) and isinstance(again, dict)):
        return again or kept
    shared = (k for k in again if isinstance(again[k], list) and isinstance(kept.get(k), list))
    return (
        kept | again | {k: [*kept[k], *(p for p in again[k] if p not in kept[k])] for k in shared}
    )


class _Near:
    """A request's neighbours by status, with the relations that hold once all fields are read."""

    def __init__(
        self,
        request: WriteRequest,
        neighbours: Iterable[Neighbour],
        snapshot: Snapshot,
        now: datetime,
    ) -> None:
        named = {old.name for old in (*request.replaces, request.record) if old}
        related = (
            replace(one, relation=_relation(request.entry, one, now))
            for one in neighbours
            if one.record.name not in named
        )
        self.all = [one for one in related if one.relation is not Relation.APART]
        self.live, self.pending = (
            [one.record for one in self.all if snapshot.status(one.record) == status]
            for status in ("live", "pending")
        )
        self.rejected = [one.record for one in self.all if one.record.is_rejected]
        self._scope = request.scope
        holding = self.live + (self.pending if request.origin in STATEMENTS else [])
        self.twin = next(iter(self.peers(holding, Relation.SAME)), None)

    def that(self, records: Iterable[Record], relation: Relation) -> list[Record]:
        return [record for record in records if Neighbour(record, relation) in self.all]

    def peers(self, records: Iterable[Record], relation: Relation) -> list[Record]:
        """Those of the request's own scope."""
        return [record for record in self.that(records, relation) if record.scope == self._scope]


def _relation(new: Entry, neighbour: Neighbour, now: datetime) -> Relation:
    old, relation = neighbour.record.entry, neighbour.relation
    if relation is Relation.APART or hold_apart(old, new):
        return Relation.APART
    if HASH in new.source and old.source.get(APPLIES) != new.source.get(APPLIES):
        return Relation.APART  # One is given always, and the other on request.
    is_one_place = set(old.paths) == set(new.paths)
    if relation is Relation.SAME and is_one_place:
        return relation
    if HASH in new.source and SourceFile.of(old.source) == SourceFile.of(new.source):
        return Relation.APART  # The rules of one file hold together.
    is_one_kind = (old.type == "task") == (new.type == "task")
    may_replace = is_one_place and is_one_kind and not is_old_news(new, neighbour.record, now)
    return relation if may_replace else Relation.ALIKE


def _refusal(request: WriteRequest, near: _Near) -> str | None:
    if request.origin == "suggestion" and near.all:
        return "it is known already"
    was_rejected = near.that(near.rejected, Relation.SAME) and not near.twin
    return "it was rejected before" if request.origin == "inference" and was_rejected else None


def _must_wait(request: WriteRequest, near: _Near) -> bool:
    """What Claude finds in two conversations is proven, unless it is global. The rules' is not."""
    if request.origin not in ("inference", "suggestion"):
        return False
    source = request.entry.source
    waiting = (record.entry.source for record in near.peers(near.pending, Relation.SAME))
    is_seen_twice = "confidence" in source and any(
        "confidence" in first and first.get("session") != source.get("session") for first in waiting
    )
    return not (is_seen_twice and request.scope == "private" and not near.rejected)


def _outdated(
    request: WriteRequest, near: _Near, twin: Record | None, snapshot: Snapshot
) -> list[Record]:
    """The live entries that it makes untrue, though nobody asked to have them replaced."""
    if twin and snapshot.status(twin) == "live" and request.origin != "restore":
        return []
    if request.origin not in STATEMENTS:
        return list(request.outdates)
    named = list(twin.entry.supersedes) if twin else []
    if corrected := str(request.entry.source.get("corrects", "")):
        scope, _, id = corrected.partition("/")
        named += [id] * (scope == request.scope)
    promised = snapshot.named({(request.scope, id.casefold()) for id in named})
    promised = [old for old in promised if snapshot.status(old) == "live"]
    if corrected or request.replaces:
        return promised
    changed = near.peers(near.live, Relation.REPLACES)
    if found := [old for old in changed if old.name in {one.name for one in request.outdates}]:
        return promised + found
    # If it would replace several entries that stand side by side, it may be one more of them.
    is_one_dispute = changed and all(r in snapshot.rivals.get(changed[0].name, ()) for r in changed)
    unprotected = [old for old in changed if not _is_protected(old, request)]
    return promised + (changed if len(unprotected) <= 1 or is_one_dispute else [])


def _overtaken(request: WriteRequest, near: _Near, snapshot: Snapshot) -> list[Record]:
    """The pending entries that it makes untrue."""
    if request.origin not in STATEMENTS:
        return []
    if corrected := request.entry.source.get("corrects"):
        waiting = (r for r in snapshot.inbox if r.is_pending(snapshot.now))
        return [
            old
            for old in waiting
            if old.scope == request.scope and old.entry.source.get("corrects") == corrected
        ]
    return near.peers(near.pending, Relation.REPLACES)


def _is_protected(old: Record, request: WriteRequest) -> bool:
    if old in request.replaces:
        # Claude needs no permission for a private save, so its asking is not the user's.
        return old.entry.pinned and request.origin == "tool"
    if request.origin == "import" and old in request.outdates:
        return False  # Whoever changed the rule in its file has asked.
    if old.entry.pinned:
        # A successor inherits the pin, and restoring the pinned entry is how that is undone.
        return not (request.origin == "restore" and request.entry.pinned)
    if old.entry.guard is not None:
        return request.origin != "restore"
    return old.scope == "project" and request.origin in UNREVIEWED


def _question(entry: Entry, spared: Sequence[Record]) -> str | None:
    if not spared:
        return None
    kept = (
        f"{old.id} is "
        + ("pinned" if old.entry.pinned else "guarded" if old.entry.guard else "the team's")
        for old in spared
    )
    command = settling(spared, entry.content)
    return f"{' and '.join(kept)}, so it was kept too. To replace it: {command}"


def _to_store(
    request: WriteRequest,
    near: _Near,
    twin: Record | None,
    supersedes: Sequence[Record],
    now: datetime,
) -> Entry:
    entry, is_statement = request.entry, request.origin in STATEMENTS
    if is_statement and supersedes:
        # A new value matters where and when the old one did. A dispute's winner stays as it was.
        winner = next((r.entry for r in supersedes if r.entry.content == entry.content), None)
        old = winner or supersedes[0].entry
        if winner:
            entry = entry.replace(
                tags=entry.tags or winner.tags,
                cites=entry.cites or winner.cites,
                guard=entry.guard or winner.guard,
                importance=winner.importance if entry.importance is None else entry.importance,
            )
        entry = entry.replace(
            type=entry.type if request.is_typed else old.type,
            cues=entry.cues or old.cues,
            paths=entry.paths or old.paths,
            pinned=entry.pinned or old.pinned,
        )
    if twin is None:
        if request.origin == "inference" and near.rejected:  # It then waits for a person.
            entry = entry.replace(source=_without("confidence", entry))
        is_tied = any(
            record.entry.created_at and record.entry.created_at >= now.replace(microsecond=0)
            for record in near.live + near.pending
        )
        # Dates have whole seconds, unless recall needs more to tell which entry is the newer.
        return entry.replace(created_at=entry.created_at or now) if is_tied else entry
    if not request.record:
        entry = _said_again(twin, entry, near, now) if is_statement else twin.entry
    ids = dict.fromkeys((*entry.supersedes, *(old.id for old in supersedes)))
    return entry.replace(supersedes=tuple(ids))


def _said_again(twin: Record, again: Entry, near: _Near, now: datetime) -> Entry:
    kept = reinforced(twin.entry, again)
    if again.lapses and twin.entry.lapses and twin.entry.expires_at and not again.expires_at:
        kept = kept.renewed(now)
    if kept.type == "task" and again.type not in ("task", "fact"):  # It is no longer to lapse.
        kept = kept.replace(type=again.type, expires_at=again.expires_at)
    if not _goes_back(twin, again, near, now):
        return kept
    said = {"at": again.source["at"]} if "at" in again.source else {}
    return kept.replace(source=_without("at", kept) | said, created_at=now)


def _goes_back(twin: Record, again: Entry, near: _Near, now: datetime) -> bool:
    """Whether saying the twin again takes back an entry that was said in between."""
    return any(
        recency(other, now) > recency(twin, now) and not is_old_news(again, other, now)
        for other in near.live
        if not near.that([other], Relation.SAME)
    )


def _kept_by_claude(request: WriteRequest, near: _Near) -> Record | None:
    """Told to remember something, Claude does so in its own words before the turn is captured."""
    if request.said is None:
        return None
    asked, changed = request.said.at, near.that(near.live, Relation.REPLACES)
    for record in near.live:
        entry = record.entry
        is_its_answer = entry.created_at and asked <= entry.created_at <= asked + LONGEST_ANSWER
        may_agree = is_claudes(entry) and is_its_answer and record not in changed
        if may_agree and is_covered(request.entry.content, by=entry.content):
            return record
    return None


def _held_more_widely(request: WriteRequest, near: _Near, now: datetime) -> Record | None:
    """A private copy of what the team or every project has would only go stale beside it."""
    if request.said is None or request.scope != "private":
        return None
    if any(
        one.record.scope == "private" and one.relation is not Relation.ALIKE for one in near.all
    ):
        return None
    wider = near.that(near.live, Relation.SAME)
    return next((one for one in wider if not _goes_back(one, request.entry, near, now)), None)


def _put_back(saved: Record, namesakes: Sequence[Record], now: datetime) -> Plan:
    """An id that is taken keeps the entry that it has: the store is newer than its backup."""
    plan = Plan("added", saved.scope, saved.entry, saved.shelf, id=saved.id, folder=saved.folder)
    if any(other.entry.to_fields() == saved.entry.to_fields() for other in namesakes):
        return replace(plan, action="duplicate")
    if namesakes:
        return replace(plan, action="rejected", reason="the store has another version of it")
    if saved.shelf == "archive":
        return replace(plan, reason="into the archive")
    return replace(plan, action="pending") if saved.is_pending(now) else plan


def _taken_out(request: WriteRequest, record: Record) -> Plan:
    reason = why_removed(record.entry)
    return Plan(
        "superseded",
        record.scope,
        request.entry,
        "archive",
        record,
        retired=[record],
        reason=reason,
    )


def _without(key: str, entry: Entry) -> dict[str, object]:
    return {name: value for name, value in entry.source.items() if name != key}


def _distinct(records: Iterable[Record]) -> list[Record]:
    return list({(record.name, record.location): record for record in records}.values())
