"""Puts entries and episodes together in one answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec

from claude_mem.core.block import Quotations, render
from claude_mem.core.results import Hit, Item, Recall, Skip
from claude_mem.core.settings import Config
from claude_mem.core.snapshot import Snapshot
from claude_mem.episodes.history import History
from claude_mem.episodes.snapshot import EpisodeSnapshot
from claude_mem.index.index import Index
from claude_mem.recall import prompt
from claude_mem.recall.briefing import brief, brief_on_file
from claude_mem.recall.entries import Advice, EntryFinder
from claude_mem.recall.episodes import HAND_OFF_TOKENS, EpisodeFinder, Ratings, Recipient
from claude_mem.recall.filters import LIVE, Filter
from claude_mem.recall.learned_cues import cues_from
from claude_mem.recall.log import RecallLog
from claude_mem.recall.quoter import Quoter
from claude_mem.recall.request import Request
from claude_mem.recall.suggestions import suggest_episodes
from claude_mem.write.news import take_news
from claude_mem.write.sources import Sources


class Recaller:
    """Answers searches, prompts and briefings from the entries and the episodes."""

    def __init__(
        self, index: Index, history: History, config: Config, advice: Advice | None
    ) -> None:
        self._index = index
        self._history = history
        self._entries = EntryFinder(index, history.store, config, advice)
        self._episodes = EpisodeFinder(history)
        self._store = history.store
        self._log = RecallLog(history.store.usage, config.settings)
        self._config = config

    def search(self, snapshot: Snapshot, request: Request, limit: int) -> list[Hit]:
        return self._entries.search(snapshot, request, limit)

    def recall(self, snapshot: Snapshot, request: Request) -> Recall:
        # Filters are about entries, so a recall with one wants nothing else.
        is_filtered = replace(request.wanted, statuses=LIVE) != Filter()
        episodes = EpisodeSnapshot() if is_filtered else self._history.snapshot(request.wait)
        has_entries = bool(snapshot.records or request.session.notes)
        if not (has_entries or len(episodes.live)):
            return _nothing()
        query = cache(lambda text: self._index.query(snapshot, text, request.wait))
        ratings = None
        if len(episodes.live) and prompt.subject_terms(request.text):
            files = prompt.files_named(request.text, request.files, self._store.workspace)
            ratings = self._episodes.rate(episodes, query(request.text), files, request.recipient)
        if ratings and snapshot.records:
            jobs = self._episodes.similar_jobs(ratings)
            request = replace(request, learned_cues=cues_from(jobs, snapshot))
        recall, shown = (
            self._entries.recall(snapshot, request, query) if has_entries else (_nothing(), [])
        )
        known = [*recall.relevant, *recall.standing]
        if is_shown := request.is_shown:
            shown = [r for r, hit in zip(shown, recall.relevant, strict=True) if not is_shown(hit)]
            recall = _without(recall, is_shown, self._config.settings.budget)
        if len(episodes.live) and request.text:
            recall = self._with_episodes(recall, known, snapshot, episodes, request, ratings)
        if not request.dry_run:
            self._log.note("prompt", request.text, recall, shown, request.session_id)
            quoted = request.session.quoted if request.session_id else set()
            suggest_episodes(self._history, recall, quoted)
        return recall

    def brief(
        self, snapshot: Snapshot, skip: Skip | None, recipient: Recipient, *, hand_off: bool
    ) -> Recall:
        """The `hand_off` says where the last conversation stopped."""
        budget, episodes = (
            self._config.settings.briefing_budget,
            self._history.snapshot(recipient.wait),
        )
        last = hand_off and self._episodes.last_job(
            episodes, recipient, self._quoter(snapshot, _nothing(), 0)
        )
        kept_free = min(HAND_OFF_TOKENS, budget // 4) if last else 0
        recall = brief(snapshot, budget - kept_free, skip, self._entries.newer_in(snapshot))
        quoter = self._quoter(snapshot, recall, budget)
        if last and (last := quoter.own_part(last)):
            quoter.hand_off(last, HAND_OFF_TOKENS, is_whole=False)
            recall = quoter.added_to(recall)
        self._log.note("briefing", "", recall, [], None)
        arrived, changed = map(snapshot.items, take_news(self._store, snapshot))
        return msgspec.structs.replace(recall, arrived=arrived, changed=changed)

    def brief_on_file(
        self,
        snapshot: Snapshot,
        files: Sequence[str | Path],
        skip: Skip | None,
        recipient: Recipient,
    ) -> Recall:
        budget = self._config.settings.briefing_budget
        paths = list(filter(None, map(self._store.workspace.in_repo, files)))
        recall, shown = brief_on_file(
            snapshot, paths, budget, skip, self._entries.newer_in(snapshot)
        )
        if paths:
            quoter = self._quoter(snapshot, recall, budget)
            self._episodes.tell_of_file(paths[0], recipient, quoter)
            recall = quoter.added_to(recall)
        self._log.note("file", " ".join(paths), recall, shown, None)
        return recall

    def recall_error(self, snapshot: Snapshot, output: str, recipient: Recipient) -> Recall:
        quoter = self._quoter(snapshot, _nothing(), self._config.settings.budget)
        self._episodes.tell_solution(output, recipient, quoter)
        recall = quoter.added_to(_nothing())
        self._log.note("error", "", recall, [], recipient.session)
        return recall

    def _with_episodes(
        self,
        recall: Recall,
        known: list[Hit],
        snapshot: Snapshot,
        episodes: EpisodeSnapshot,
        request: Request,
        ratings: Ratings | None,
    ) -> Recall:
        """`known` are the entries that bear on the prompt, whether told now or before."""
        finder, recipient, text = self._episodes, request.recipient, request.text
        budget = self._config.settings.budget
        most = request.limit and request.limit - len(recall.relevant) - len(recall.standing)
        quoter = self._quoter(snapshot, recall, budget, known, most)
        if prompt.asks_to_carry_on(text, list(request.session.turns)):
            subject = prompt.subject_beside_carrying_on(text)
            if finder.carry_on(episodes, subject, recipient, quoter) or not subject:
                return quoter.added_to(recall)
        if ratings is None:
            return recall
        matches, scores = finder.match(ratings, quoter), ratings.scores
        new: list[Hit] = []
        if matches:
            saved, score = quoter.entries_of(matches[0].record), matches[0].relevance
            new = self._entries.saved_in(saved, score, known, snapshot, request, most)
        if new:
            newer = {id for hit in new for id in hit.older_than}
            relevant = [*recall.relevant, *(h for h in recall.standing if h.id in newer), *new]
            standing = [hit for hit in recall.standing if hit.id not in newer]
            notes = render([*relevant, *standing], budget)
            recall = msgspec.structs.replace(
                recall, relevant=relevant, standing=standing, text=notes
            )
            quoter = self._quoter(snapshot, recall, budget, known + new, most and most - len(new))
        finder.tell_statements(scores, recipient, quoter)
        finder.tell(matches, scores, recipient, quoter)
        return quoter.added_to(recall)

    def _quoter(
        self,
        snapshot: Snapshot,
        recall: Recall,
        budget: int,
        known: Sequence[Item] = (),
        most: int | None = None,
    ) -> Quoter:
        items = known or [*recall.relevant, *recall.standing]
        told = [one.content for item in items for one in (item, item.correction) if one]
        return Quoter(snapshot, Sources(self._store), Quotations(recall.text, budget, most), told)


def _nothing() -> Recall:
    return Recall(relevant=[], standing=[], text="")


def _without(recall: Recall, is_shown: Callable[[Item], bool], budget: int) -> Recall:
    relevant, standing = (
        [hit for hit in hits if not is_shown(hit)] for hits in (recall.relevant, recall.standing)
    )
    text = render([*relevant, *standing], budget)
    return msgspec.structs.replace(recall, relevant=relevant, standing=standing, text=text)
