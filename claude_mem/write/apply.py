"""Takes a request through its steps: find its neighbours, plan, and carry the plan out."""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import msgspec

from claude_mem.core.entry import Entry, Record, utc_now
from claude_mem.core.lineage import Name
from claude_mem.core.protocols import Store
from claude_mem.core.results import Outcome, Sighting
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.wait import Wait
from claude_mem.index.index import Index
from claude_mem.write.compare import Words, likeness, wording
from claude_mem.write.neighbours import PER_ROUTE, Judge, NeighbourSearch
from claude_mem.write.plan import Plan, plan_for
from claude_mem.write.request import STATEMENTS, WriteRequest
from claude_mem.write.sources import Sources
from claude_mem.write.transaction import Transaction, write

Place: TypeAlias = tuple[Name, str]
"""With the location, since two entries can have one id."""
UNWRITTEN = "(dry run)"
"""The location of a record that only a dry run has."""


def carry_out(plan: Plan, transaction: Transaction) -> Record | None:
    """The record that holds the entry, if any. It is written before anything is retired."""
    twin = plan.twin
    if twin and twin.scope == transaction.scope:
        change = partial(_changed, before=twin.entry, after=plan.entry)
        record = transaction.change(twin, change, plan.shelf)
    elif plan.action in ("duplicate", "rejected"):
        return twin
    elif plan.id:
        record = transaction.put(plan.id, plan.entry, plan.shelf, plan.folder)
    else:
        record = transaction.add(plan.entry, plan.supersedes, plan.shelf)
    transaction.retire([old for old in plan.retired if old != twin])
    return record


def outcome_of(plan: Plan, record: Record | None) -> Outcome:
    entry = record.entry if record else plan.entry
    return Outcome(
        action=plan.action,
        id=record.id if record and record.location != UNWRITTEN else plan.id,
        content=entry.content,
        type=entry.type,
        scope=plan.scope,
        similar=list(dict.fromkeys(other.id for other in plan.similar)),
        retired=[old.id for old in plan.retired],
        spared=[old.id for old in plan.spared],
        reason=plan.reason,
    )


class Writer:
    """Writes one request at a time, and notes when each was said."""

    def __init__(self, store: Store, index: Index, judge: Judge | None) -> None:
        self.store = store
        self.index = index
        self._judge = judge

    def write(self, request: WriteRequest, wait: Wait = Wait.ALWAYS) -> Outcome:
        self.store.require_writable(request.scope)
        snapshot, search = self.store.snapshot(may_lag=True), NeighbourSearch(self.index, request)
        is_settled = request.replaces or request.outdates
        search.consult_models(snapshot, wait, None if is_settled else self._judge)

        def under_lock(transaction: Transaction) -> tuple[Plan, Record | None]:
            current = replace(request, replaces=[transaction.find(old) for old in request.replaces])
            neighbours = search.neighbours(transaction.snapshot)
            plan = plan_for(current, neighbours, transaction.snapshot, transaction.now)
            return plan, carry_out(plan, transaction)

        same = snapshot.worded_like(request.entry.content, but_for=())
        concerned = [*request.replaces, *search.found, *same]
        plan, record = write(self.store, request.scope, under_lock, concerned)
        said = request.said
        if said is None and plan.action == "duplicate":
            said = Sighting(at=utc_now().replace(microsecond=0), source=request.entry.source)
        if record and said:
            Sources(self.store).add(record, [said])
        return outcome_of(plan, record)

    def dry_run(self) -> "Batch":
        return Batch(self.index, self.store.snapshot())


class Batch:
    """Requests in a row against one snapshot, of which each sees what those before it did.

    Without a transaction it is a dry run: the plans are made, and not carried out.
    """

    def __init__(
        self, index: Index, snapshot: Snapshot, transaction: Transaction | None = None
    ) -> None:
        self.snapshot = snapshot
        self._index = index
        self._transaction = transaction
        self._now = transaction.now if transaction else utc_now()
        self._gone: set[Place] = set()
        self._added: dict[Place, Record] = {}
        self._additions = 0
        self._by_wording: dict[Words, list[Place]] = defaultdict(list)
        self._by_term: dict[str, deque[Place]] = defaultdict(lambda: deque(maxlen=PER_ROUTE))
        """Only the latest, so that a long batch takes time in step with its length."""

    def write(self, request: WriteRequest, wait: Wait | None = None) -> Outcome:
        """Given how long to `wait` for the model, it also compares by meaning."""
        return self.carry_out(self.plan(request, wait))

    def plan(self, request: WriteRequest, wait: Wait | None = None) -> Plan:
        search = NeighbourSearch(self._index, request)
        if wait:
            search.consult_models(self.snapshot, wait, None)
        stored = (one for one in search.neighbours(self.snapshot) if self._holds(one.record))
        added = search.compared(self._added_like(request))
        return plan_for(request, [*added, *stored], self.snapshot, self._now)

    def carry_out(self, plan: Plan) -> Outcome:
        record = carry_out(plan, self._transaction) if self._transaction else self._pretend(plan)
        self.leave_out(plan.retired)
        if record and record.shelf != "archive" and record != plan.twin:
            self.leave_out([plan.twin] if plan.twin else [])
            self._added[place := _place(record)] = record
            self._by_wording[wording(record.entry.content)].append(place)
            for term in set(terms_of(record.entry.content)):
                self._by_term[term].append(place)
        return outcome_of(plan, record)

    def leave_out(self, records: Iterable[Record]) -> None:
        """No later request has these for neighbours."""
        for place in map(_place, records):
            self._gone.add(place)
            self._added.pop(place, None)

    def _holds(self, stored: Record) -> bool:
        return _place(stored) not in self._gone

    def _added_like(self, request: WriteRequest) -> list[Record]:
        content = request.entry.content
        places = list(self._by_wording.get(wording(content), ()))
        if request.origin in STATEMENTS:
            places += (one for term in terms_of(content) for one in self._by_term.get(term, ()))
        records = [self._added[place] for place in dict.fromkeys(places) if place in self._added]
        return heapq.nlargest(PER_ROUTE, records, key=lambda r: likeness(r.entry.content, content))

    def _pretend(self, plan: Plan) -> Record | None:
        if plan.action == "rejected":
            return None
        if twin := plan.twin:
            return msgspec.structs.replace(twin, entry=plan.entry, shelf=plan.shelf)
        self._additions += 1
        entry = plan.entry.dated(self._now)
        return Record(f"new-{self._additions}", plan.scope, plan.shelf, UNWRITTEN, entry)


def _place(record: Record) -> Place:
    return record.name, record.location


def _changed(stored: Entry, before: Entry, after: Entry) -> Entry:
    """Only the fields that the plan changes, so that a hand edit of a moment ago stays."""
    names = (
        name for name in Entry.__struct_fields__ if getattr(before, name) != getattr(after, name)
    )
    return stored.replace(**{name: getattr(after, name) for name in names})
