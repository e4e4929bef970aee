"""Runs a search or a recall from end to end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from claude_mem.config import Config
from claude_mem.entry import Record, utc_now
from claude_mem.index.encoders.base import Vectors
from claude_mem.index.index import Index
from claude_mem.index.view import Matcher
from claude_mem.recall import gate, prompt
from claude_mem.recall.answer import Answer
from claude_mem.recall.filters import Filter
from claude_mem.recall.rerank import Scored, rerank
from claude_mem.recall.routes import Candidate, Routes, standing_group
from claude_mem.results import Hit, Recall
from claude_mem.session import Session
from claude_mem.store.roster import Roster
from claude_mem.store.usage import Usage

NEAR_MISSES = 5
CACHED_NOTES = 2_000


@dataclass(frozen=True)
class Request:
    text: str
    wanted: Filter
    session: Session
    files: Sequence[str] = ()
    explain: bool = False


class Recaller:
    def __init__(self, index: Index, usage: Usage, config: Config) -> None:
        self._index = index
        self._usage = usage
        self._config = config
        self._note_vectors: dict[tuple[str, int], Vectors | None] = {}

    def search(self, roster: Roster, request: Request, limit: int) -> list[Hit]:
        if not request.text or not (roster.records or request.session.notes):
            return []
        query, notes = self._index.query(request.text), self._notes(request.session)
        files = prompt.files_named(query.text, request.files, self._index.layout)

        def find(matcher: Matcher) -> list[Hit]:
            routes = Routes(matcher, request.wanted)
            found = routes.for_prompt(files, limit) + routes.session(notes)
            ranked = [one for one in self._rank(found) if matcher.has_meaning or _matches(one)]
            return _hits(matcher.view.roster, ranked[:limit])

        return self._index.search(query, find)

    def recall(self, roster: Roster, request: Request) -> Recall:
        if not (roster.records or request.session.notes):
            return Recall(relevant=[], standing=[], text="")
        texts = [request.text] if prompt.subject_terms(request.text) else []
        if prompt.is_short(request.text):
            texts += prompt.with_recent_turns(request.text, list(request.session.turns))
        recall, shown = self._recall(request, texts[0] if texts else "")
        for text in texts[1:]:
            if not shown:
                recall, shown = self._recall(request, text)
        self._usage.count(shown, utc_now())
        return recall

    def _recall(self, request: Request, text: str) -> tuple[Recall, list[Record]]:
        query = self._index.query(text)
        notes = self._notes(request.session)
        files = prompt.files_named(query.text, request.files, self._index.layout)
        return self._index.search(query, lambda m: self._answer(m, request, files, notes))

    def _answer(
        self,
        matcher: Matcher,
        request: Request,
        files: Sequence[str],
        notes: Sequence[tuple[Record, Vectors | None]],
    ) -> tuple[Recall, list[Record]]:
        roster, settings = matcher.view.roster, self._config.settings
        routes = Routes(matcher, request.wanted)
        session = routes.session(notes)
        ranked = self._rank(routes.for_prompt(files, settings.relevant_limit) + session)
        bar = gate.bar_for(matcher, settings.model)
        answer = Answer(roster, self._config)
        answer.take_relevant(
            ranked, bar, lambda r: self._rank(routes.rivals(r)) + self._rank(routes.related(r))
        )
        standing_notes = [note for note in session if standing_group(note.record)]
        answer.take_standing(self._rank(routes.standing(settings.recall_limit) + standing_notes))
        taken = [one.record for one in answer.relevant]
        missed = [one for one in ranked if one.record not in taken] if request.explain else []
        recall = Recall(
            relevant=_hits(roster, answer.relevant),
            standing=_hits(roster, answer.standing),
            text=answer.block.text(),
            gate=round(bar * settings.gate, 4),
            near_misses=_hits(roster, missed[:NEAR_MISSES]),
        )
        return recall, taken

    def _rank(self, candidates: list[Candidate]) -> list[Scored]:
        if not candidates:
            return []
        uses = self._usage.counts(candidate.record for candidate in candidates)
        return rerank(candidates, self._config, uses, utc_now())

    def _notes(self, session: Session) -> list[tuple[Record, Vectors | None]]:
        if len(self._note_vectors) > CACHED_NOTES:
            self._note_vectors = {}
        vectors, notes = self._note_vectors, []
        for note in list(session.notes.values()):
            name = note.id, hash(note.entry.indexed_text)
            if vectors.get(name) is None:
                vectors[name] = self._index.embed(note.entry.indexed_text, "document")
            notes.append((note, vectors[name]))
        return notes


def _matches(one: Scored) -> bool:
    return one.relevance > 0 or "path" in one.routes


def _hits(roster: Roster, ranked: Iterable[Scored]) -> list[Hit]:
    return [
        Hit(
            **roster.describe(one.record),
            score=round(one.score, 4),
            parts={name: round(part, 4) for name, part in one.parts.items()},
            routes=one.routes,
        )
        for one in ranked
    ]
