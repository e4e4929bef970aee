"""The way into the store for one entry: compare, decide, write, and note where it came from."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from claude_mem.core.entry import BY_CLAUDE, Record, utc_now
from claude_mem.core.errors import InputError
from claude_mem.core.protocols import Store
from claude_mem.core.results import Outcome, Sighting
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.wait import Wait
from claude_mem.index.index import Index
from claude_mem.privacy.redaction import admitted
from claude_mem.write import inbox
from claude_mem.write.dry_run import DryRun
from claude_mem.write.neighbours import Comparison, Judge, Neighbour
from claude_mem.write.plan import Plan, WriteRequest, carry_out, outcome_of, plan_for, restore
from claude_mem.write.sources import Sources
from claude_mem.write.statements.compare import Relation, is_covered
from claude_mem.write.transaction import Transaction, write

LONGEST_ANSWER = timedelta(minutes=15)


class Writer:
    def __init__(self, store: Store, index: Index, model: str, judge: Judge | None) -> None:
        self._store = store
        self._index = index
        self._model = model
        self._judge = judge
        self._sightings = Sources(store)

    def keep(
        self,
        offer: WriteRequest,
        sighting: Sighting | None = None,
        outdates: Sequence[Record] = (),
        wait: Wait = Wait.ALWAYS,
    ) -> Outcome:
        """With a `sighting` it is from a conversation, where Claude may say what it `outdates`."""
        self._store.require_writable(offer.scope)
        snapshot = self._store.snapshot(may_lag=True)
        comparison = self._compare(offer, snapshot, outdates, self._judge, wait)

        def admit(transaction: Transaction) -> tuple[Outcome, Record | None]:
            current = replace(offer, replaces=[transaction.find(old) for old in offer.replaces])
            neighbours = comparison.neighbours(transaction.snapshot)
            kept = sighting and (
                _kept_by_claude(current, neighbours, sighting)
                or _held_more_widely(current, neighbours, transaction.snapshot)
            )
            if kept:
                return Outcome.of("duplicate", kept), kept
            return carry_out(plan_for(current, neighbours, transaction.snapshot), transaction)

        alike = snapshot.worded_like(offer.entry.content, but_for=())
        concerned = [*offer.replaces, *comparison.found, *alike]
        outcome, record = write(self._store, offer.scope, admit, concerned)
        if sighting is None and outcome.action == "duplicate":
            sighting = Sighting(at=utc_now().replace(microsecond=0), source=offer.entry.source)
        if record and sighting:
            self._sightings.add(record, [sighting])
        return outcome

    def share(self, record: Record) -> Outcome:
        """The team's copy is written first, so that a failure loses nothing."""
        status = self._store.snapshot().status(record)
        if record.scope != "private" or status not in ("pending", "live"):
            what = f"a {record.scope} memory" if record.scope != "private" else status
            raise InputError(f"{record.id} is {what}. Only a private one that holds can be shared.")
        entry = admitted(record.entry)
        source = {k: v for k, v in entry.source.items() if k not in ("confidence", "corrects")}
        offered = entry.replace(source=source, supersedes=(), related=(), created_at=None)
        outcome = self.keep(WriteRequest(offered, "project"))
        sightings = self._sightings
        sightings.add(self._store.snapshot().find(str(outcome.id), "project"), sightings.of(record))

        def put_away(transaction: Transaction) -> None:
            released, _ = transaction.release(transaction.find(record))
            mark = {"shared_as": outcome.id}
            transaction.retire(
                [transaction.update(released, lambda old: old.replace(source=old.source | mark))]
            )

        write(self._store, "private", put_away)
        return outcome

    def accept(self, record: Record, content: str | None) -> Outcome:
        return write(
            self._store, record.scope, lambda change: inbox.accept(change, record, content)
        )

    def reject(self, record: Record) -> Record:
        return write(self._store, record.scope, lambda change: inbox.reject(change, record))

    def restore(self, record: Record) -> Outcome:
        return write(self._store, record.scope, lambda change: restore(change, record))

    def rehearse(
        self, offer: WriteRequest, rehearsal: DryRun, outdates: Sequence[Record]
    ) -> Outcome:
        snapshot = self._store.snapshot()
        pretended = rehearsal.added_like(offer.entry.content)
        found = self._compare(offer, snapshot, outdates, None).neighbours(snapshot, pretended)
        neighbours = [one for one in found if not rehearsal.has_retired(one.record)]
        if wider := _held_more_widely(offer, neighbours, snapshot):
            return Outcome.of("duplicate", wider)
        plan = plan_for(offer, neighbours, snapshot)
        rehearsal.retire(plan.retired)
        if not (plan.twin or plan.refusal):
            rehearsal.add(plan.entry, offer.scope, "inbox" if plan.is_pending else "entries")
        return outcome_of(plan, offer.scope, _stored_twin(plan), snapshot)

    def _compare(
        self,
        offer: WriteRequest,
        snapshot: Snapshot,
        outdates: Sequence[Record],
        judge: Judge | None,
        wait: Wait = Wait.ALWAYS,
    ) -> Comparison:
        comparison = Comparison(self._index, offer.entry, wait)
        if snapshot.records:
            comparison.consult(snapshot, self._model, None if offer.replaces or outdates else judge)
        comparison.take_as_outdated(outdates)
        return comparison


def _kept_by_claude(
    offer: WriteRequest, neighbours: Sequence[Neighbour], said: Sighting
) -> Record | None:
    """Told to remember something, Claude does so in its own words before the turn is captured."""
    for one in neighbours:
        entry = one.record.entry
        is_claudes = BY_CLAUDE.items() <= entry.source.items() and one.record.shelf == "entries"
        is_its_answer = entry.created_at and said.at <= entry.created_at <= said.at + LONGEST_ANSWER
        may_agree = is_claudes and is_its_answer and one.relation is not Relation.UPDATE
        if may_agree and is_covered(offer.entry.content, by=entry.content):
            return one.record
    return None


def _held_more_widely(
    offer: WriteRequest, neighbours: Sequence[Neighbour], snapshot: Snapshot
) -> Record | None:
    """A private copy of what the team or every project has would only go stale beside it."""
    contradicted = any(
        one.record.scope == "private" and one.relation is not Relation.UNCLEAR for one in neighbours
    )
    wider = (
        one.record
        for one in neighbours
        if one.relation is Relation.SAME and snapshot.status(one.record) == "live"
    )
    return None if offer.scope != "private" or contradicted else next(wider, None)


def _stored_twin(plan: Plan) -> Record | None:
    return plan.twin if plan.twin and plan.twin.location else None
