"""The way into the store for one entry: compare, decide, write, and note where it came from."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from claude_mem.backends.files.store import write
from claude_mem.core.entry import Record, utc_now
from claude_mem.core.results import Outcome, Sighting
from claude_mem.core.snapshot import Snapshot
from claude_mem.index.index import Index
from claude_mem.write.dry_run import DryRun
from claude_mem.write.neighbours import Comparison, Judge, Neighbour
from claude_mem.write.plan import Plan, WriteRequest, carry_out, outcome_of, plan_for
from claude_mem.write.sources import Sources
from claude_mem.write.statements.compare import Relation, is_covered
from claude_mem.write.transaction import Transaction

BY_CLAUDE = {"via": "mcp"}
"""The source of an entry that Claude wrote with its tool."""
LONGEST_ANSWER = timedelta(minutes=15)


class Writer:
    def __init__(self, index: Index, model: str, judge: Judge | None) -> None:
        self._index = index
        self._model = model
        self._judge = judge
        self._sightings = Sources(index.layout)

    def keep(
        self, offer: WriteRequest, sighting: Sighting | None = None, outdates: Sequence[Record] = ()
    ) -> Outcome:
        """With a `sighting` it is from a conversation, where Claude may say what it `outdates`."""
        self._index.layout.require_writable(offer.scope)
        snapshot = self._index.recent_snapshot()
        comparison = self._compare(offer, snapshot, outdates, self._judge)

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
        outcome, record = write(self._index, offer.scope, admit, concerned)
        if sighting is None and outcome.action == "duplicate":
            sighting = Sighting(at=utc_now().replace(microsecond=0), source=offer.entry.source)
        if record and sighting:
            self._sightings.add(record, [sighting])
        return outcome

    def rehearse(
        self, offer: WriteRequest, rehearsal: DryRun, outdates: Sequence[Record]
    ) -> Outcome:
        snapshot = self._index.snapshot()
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
    ) -> Comparison:
        comparison = Comparison(self._index, offer.entry)
        if snapshot.records:
            comparison.consult(self._model, None if offer.replaces or outdates else judge)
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
    return plan.twin if plan.twin and plan.twin.file else None
