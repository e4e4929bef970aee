"""Finds the entries that a search or a prompt calls for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Protocol, TypeAlias

import msgspec

from claude_mem.core.entry import Entry, Record, utc_now
from claude_mem.core.lineage import Name
from claude_mem.core.protocols import Store
from claude_mem.core.results import Hit, Recall
from claude_mem.core.session import Turn, mark_of
from claude_mem.core.settings import Config
from claude_mem.core.snapshot import Snapshot
from claude_mem.embedding.encoder import Embedding
from claude_mem.index.index import Index, Query
from claude_mem.index.vectors import VectorIndex
from claude_mem.recall import gate, prompt
from claude_mem.recall.answer import in_turn, is_within_quota, passing, with_needs
from claude_mem.recall.briefing import NewerThan, unranked
from claude_mem.recall.filters import Filter
from claude_mem.recall.newer import Newer, NewerIndex
from claude_mem.recall.request import Request
from claude_mem.recall.rerank import Scored, rerank
from claude_mem.recall.routes import Candidate, Routes, standing_group
from claude_mem.recall.shortlist import Shortlist, hit_of, newest_first
from claude_mem.write.compare import CLOSE_LIKENESS

NEAR_MISSES = 5
CACHED_EMBEDDINGS = 2_000
MOST_SAVED = 2
NEARLY_AS_RELEVANT = 0.8

Queries: TypeAlias = Callable[[str], Query]


class Advice(Protocol):
    """A second opinion on a prompt, and on what was found for it."""

    def rewrite(self, prompt: str, turns: Sequence[Turn]) -> str | None: ...

    def confirm(self, prompt: str, memories: Sequence[str]) -> list[bool]: ...


class EntryFinder:
    """Ranks and gates the entries, and fills the budget with those that pass."""

    def __init__(self, index: Index, store: Store, config: Config, advice: Advice | None) -> None:
        self._newer = NewerIndex(index)
        self._advice = advice
        self._index = index
        self._store = store
        self._usage = store.usage
        self._config = config
        self._embeddings: dict[int, Embedding | None] = {}

    def search(self, snapshot: Snapshot, request: Request, limit: int) -> list[Hit]:
        if not request.text or not (snapshot.records or request.session.notes):
            return []
        query = self._index.query(snapshot, request.text, request.wait)
        files = prompt.files_named(query.text, request.files, self._store.workspace)
        matcher = self._index.match(snapshot, query)
        routes = Routes(matcher, request.wanted, self._config.settings.weight_keywords)
        found = routes.for_prompt(files, limit) + routes.session(self._notes(snapshot, request))
        ranked = [one for one in self._rank(found) if matcher.has_meaning or _matches(one)]
        return _in_search_order(ranked[:limit], matcher.view.snapshot)

    def recall(
        self, snapshot: Snapshot, request: Request, query: Queries
    ) -> tuple[Recall, list[Record]]:
        """With the records of those that are told for the prompt's sake."""
        for text in self._readings(request):
            recall, shown = self._recall(snapshot, request, query(text))
            if shown:
                break
        if shown and self._advice and self._config.settings.confirm_relevance:
            verdicts = self._advice.confirm(text, [record.entry.content for record in shown])
            if not all(verdicts):
                confirmed = {record.name for record in compress(shown, verdicts)}
                return self._recall(snapshot, replace(request, confirmed=confirmed), query(text))
        return recall, shown

    def saved_in(
        self,
        entries: Iterable[Record],
        score: float,
        known: Sequence[Hit],
        snapshot: Snapshot,
        request: Request,
        most: int | None,
    ) -> list[Hit]:
        """A quotation leaves out the words that became an entry, so that entry comes with it."""
        saved = (r for old in entries for r in (old, *snapshot.heads(old)))
        if not (live := [record for record in saved if snapshot.status(record) == "live"]):
            return []
        tests, told = list(filter(None, (request.skip, request.is_shown))), {h.id for h in known}
        shortlist = Shortlist(
            snapshot,
            self._config.settings.budget,
            lambda item: item.id in told or any(test(item) for test in tests),
            self.newer_in(snapshot, request),
            lambda record: unranked(record, "newer"),
        )
        room = MOST_SAVED if most is None else min(most, MOST_SAVED)
        found = (Scored(record, ["episode"], {"episode": score}, score, score) for record in live)
        return shortlist.hits(shortlist.fill(found, lambda told, _: len(told) < room))

    def newer_in(
        self, snapshot: Snapshot, request: Request | None = None, vectors: VectorIndex | None = None
    ) -> NewerThan:
        """What the request's filter keeps out stays out."""
        wanted = request.wanted if request else Filter()
        notes = list(request.session.notes.values()) if request else []

        def newer_than(record: Record) -> list[Newer]:
            found = self._newer.newer_than(record, snapshot, notes)
            if vectors:
                found = [*found, *self._newer.in_other_words(record, snapshot, vectors)]
            return [one for one in found if wanted.admits(one.record, snapshot.status(one.record))]

        return newer_than

    def _readings(self, request: Request) -> list[str]:
        """What the prompt may be about, the likeliest first."""
        text, turns = request.text, list(request.session.turns)
        readings = [text] if prompt.subject_terms(text) else []
        if prompt.is_short(text):
            readings += prompt.with_recent_turns(text, turns)
        may_rewrite = self._config.settings.rewrite_prompts and turns and prompt.is_vague(text)
        rewritten = self._advice.rewrite(text, turns) if self._advice and may_rewrite else None
        return [*filter(None, [rewritten]), *readings] or [""]

    def _recall(
        self, snapshot: Snapshot, request: Request, query: Query
    ) -> tuple[Recall, list[Record]]:
        notes = self._notes(snapshot, request)
        files = prompt.files_named(query.text, request.files, self._store.workspace)
        matcher = self._index.match(snapshot, query)
        config = self._config
        if request.limit is not None:
            config = config.but(relevant_limit=request.limit, recall_limit=request.limit)
        snapshot, settings = matcher.view.snapshot, config.settings
        routes = Routes(matcher, request.wanted, self._config.settings.weight_keywords)
        session = routes.session(notes)
        cued = (
            matcher.match_unindexed(
                record, self._embed(record.entry.with_cues(cues), snapshot, request), cues
            )
            for record, cues in request.learned_cues
        )
        found = routes.for_prompt(files, settings.relevant_limit, cued) + session
        always = [note for note in session if request.standing and standing_group(note.record)]
        standing = [
            one
            for one in routes.standing(settings.recall_limit, request.standing) + always
            if mark_of(one.record.id, one.record.entry.content) not in request.briefed
        ]
        uses = self._usage.of(candidate.record for candidate in found + standing)
        now = utc_now()
        ranked = rerank(found, self._config, uses, now)
        bar = gate.bar_for(matcher, ranked)
        shortlist = Shortlist(
            snapshot,
            settings.budget,
            request.skip,
            self.newer_in(snapshot, request, matcher.vectors),
            lambda record: rerank([routes.newer(record)], self._config, uses, now)[0],
            query.terms,
        )
        taken = shortlist.fill(
            passing(with_needs(request.allowed(ranked), matcher, bar, config)),
            lambda told, _: len(told) < min(settings.relevant_limit, settings.recall_limit),
            lambda r: self._rank(routes.rivals(r)) + request.allowed(self._rank(routes.related(r))),
            is_for_the_prompt=True,
        )
        room = settings.recall_limit - len(taken)
        untold = [one for one in standing if not shortlist.has(one.record)]
        always_told = shortlist.fill(
            in_turn(rerank(untold, self._config, uses, now)),
            lambda told, record: len(told) < room and is_within_quota(told, record, config),
        )
        recall = Recall(
            relevant=shortlist.hits(taken),
            standing=shortlist.hits(always_told),
            text=shortlist.text([*taken, *always_told]),
            gate=round(bar * settings.gate, 4),
        )
        if request.explain:
            needs = {
                one.record.name: round(n, 4) for one, n in with_needs(ranked, matcher, bar, config)
            }
            missed = [one for one in ranked if not shortlist.has(one.record)][:NEAR_MISSES]
            recall = _explained(recall, [hit_of(one, snapshot) for one in missed], needs)
        return recall, taken

    def _rank(self, candidates: list[Candidate]) -> list[Scored]:
        if not candidates:
            return []
        uses = self._usage.of(candidate.record for candidate in candidates)
        return rerank(candidates, self._config, uses, utc_now())

    def _notes(self, snapshot: Snapshot, request: Request) -> list[tuple[Record, Embedding | None]]:
        notes = list(request.session.notes.values())
        return [(note, self._embed(note.entry, snapshot, request)) for note in notes]

    def _embed(self, entry: Entry, snapshot: Snapshot, request: Request) -> Embedding | None:
        """For one that is in no index."""
        if len(self._embeddings) > CACHED_EMBEDDINGS:
            self._embeddings = {}
        known, text = self._embeddings, entry.indexed_text
        if known.get(name := hash(text)) is None:
            known[name] = self._index.vectors.embed(snapshot, text, "document", request.wait)
        return known[name]


def _explained(recall: Recall, missed: list[Hit], needs: dict[Name, float]) -> Recall:
    relevant, near_misses = (
        [msgspec.structs.replace(h, needed=needs.get((h.scope, h.id.casefold()))) for h in hits]
        for hits in (recall.relevant, missed)
    )
    return msgspec.structs.replace(recall, relevant=relevant, near_misses=near_misses)


def _in_search_order(ranked: Sequence[Scored], snapshot: Snapshot) -> list[Hit]:
    """A search looks one entry up, so a newer one goes ahead only if it matches about as well."""
    scored = {id(one.record): one for one in ranked}

    def goes_ahead(newer: Newer, older: Record) -> bool:
        needed = NEARLY_AS_RELEVANT * scored[id(older)].relevance
        is_live = snapshot.status(newer.record) == "live"
        is_close = newer.likeness >= CLOSE_LIKENESS
        return is_live and is_close and scored[id(newer.record)].relevance >= needed

    records = newest_first([one.record for one in ranked], snapshot, goes_ahead)
    return [hit_of(scored[id(record)], snapshot) for record in records]


def _matches(one: Scored) -> bool:
    return one.relevance > 0 or "path" in one.routes
