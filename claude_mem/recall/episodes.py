"""Finds the episodes for a prompt, an error, a file or the start of a conversation."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from claude_mem.core.results import Episode
from claude_mem.core.wait import Wait
from claude_mem.episodes import failures, signs
from claude_mem.episodes.documents import Passage
from claude_mem.episodes.history import History
from claude_mem.episodes.record import EpisodeRecord
from claude_mem.episodes.snapshot import EpisodeSnapshot, Floats, Ints, Mask
from claude_mem.episodes.words import (
    characters_in,
    mark,
    number_of,
    subject_size,
    substance,
    term_set,
)
from claude_mem.index.index import Query
from claude_mem.recall import episode_gate as gate
from claude_mem.recall import quoting
from claude_mem.recall.episode_scores import Scores
from claude_mem.recall.quoter import LEAST_SUBSTANCE, Quoter, gist_of
from claude_mem.repo import commits

QUOTATION_TOKENS, DOUBTFUL_TOKENS = 650, 350
BEST_SHARE = 0.55
HAND_OFF_TOKENS = 260
CARRIED_TOKENS = 900
FILE_TOKENS = 90
GIST_TOKENS = 200
MOST_POINTERS = 2
EMBEDDED_BY_A_READER = 256
JOBS_TRIED = 4
LONGEST_CHORE, LONGEST_REMARK = 3, 12
"""In telling words: of the request, and of the whole exchange."""


@dataclass(frozen=True)
class Recipient:
    """The conversation that is to be told."""

    session: str | None = None
    has: Callable[[Episode], bool] | None = None
    """True of an episode that it has been told already."""
    wait: Wait = Wait.ALWAYS

    def is_news(self, record: EpisodeRecord, told_as: str = "quotation") -> bool:
        return not (self.has and self.has(record.episode("", told_as=told_as)))


@dataclass(frozen=True)
class Match:
    """An episode with its relevance and its time."""

    record: EpisodeRecord
    relevance: float
    at: float


class Ratings(NamedTuple):
    """How each episode bears on one prompt."""

    scores: Scores
    relevance: Floats
    allowed: Mask


class EpisodeFinder:
    """Chooses the episodes to tell, and has them quoted."""

    def __init__(self, history: History) -> None:
        self._history = history

    def search(self, ask: Callable[[], Query], limit: int, session: str | None) -> list[Episode]:
        """The best turns, with no gate."""
        self._history.indexer.invalidate()
        snapshot = self._history.snapshot()
        if not len(snapshot.live):  # Then no model is needed.
            return []
        query, allowed = ask(), snapshot.is_live
        if session is not None:
            allowed = allowed & snapshot.of_source(self._history.conversations.name_of(session))
        best = self._scores(snapshot, query, Wait.ALWAYS).best_turns(query.terms, allowed, limit)
        owners = [int(snapshot.document_of_turn[turn]) for turn, _ in best]
        records = {r.document.id: r for r in self._history.read(snapshot, owners)}
        return [
            record.episode(turn.text, turn, score=score)
            for (position, score), owner in zip(best, owners, strict=True)
            if (record := records.get(snapshot.documents[owner].id))
            for turn in [record.turns[position - snapshot.columns["first_turn"][owner]]]
        ]

    def newest(self, limit: int, session: str | None = None) -> list[Episode]:
        """Each with a few words on how it ended."""
        self._history.indexer.invalidate()
        snapshot = self._history.snapshot()
        live = snapshot.live
        if session is not None:
            live = live[snapshot.of_source(self._history.conversations.name_of(session))[live]]
        records = self._history.read(snapshot, live[:limit])
        return [record.episode(gist_of(record, GIST_TOKENS)) for record in records]

    def rate(
        self, snapshot: EpisodeSnapshot, query: Query, files: Sequence[str], recipient: Recipient
    ) -> Ratings:
        scores = self._scores(snapshot, query, recipient.wait, files)
        relevance = gate.relevance_of(scores, files) / self._history.settings.gate
        return Ratings(scores, relevance, self._allowed(snapshot, recipient))

    def similar_jobs(self, ratings: Ratings) -> list[EpisodeRecord]:
        """The best few, though they need not be worth quoting."""
        scores, relevance, allowed = ratings
        is_job = allowed & ~scores.snapshot.columns["is_commit"]
        leaders = gate.leaders(relevance, is_job & (relevance >= gate.SIMILAR), gate.SIMILAR_JOBS)
        return self._history.read(scores.snapshot, leaders)

    def match(self, ratings: Ratings, quoter: Quoter) -> list[Match]:
        """The episodes that pass the gate, the best first, and the later ones that amend it."""
        scores, relevance, allowed = ratings
        snapshot = scores.snapshot
        leaders = gate.leaders(relevance, allowed & (relevance >= 1))
        matches = self._matches(leaders, relevance, scores, quoter)
        if not matches or matches[0].relevance < 1:
            return []
        best = matches[0]
        close = [one for one in matches if gate.is_close(one.relevance, best.relevance)]
        # An amendment speaks of the outcome, and so may share few words with the prompt.
        is_later = allowed & (snapshot.at > best.at) & (relevance >= gate.AMENDMENT_RELEVANCE)
        if not is_later.any():
            return close
        alike = Scores(snapshot, _all_terms_of(best.record)).keywords
        is_later &= alike >= gate.AMENDMENT_LIKENESS * alike.max()
        amendments = self._matches(gate.leaders(alike, is_later, 2), relevance, scores, quoter)
        return close + [one for one in amendments if one.relevance and one not in close]

    def _matches(
        self, positions: Ints, relevance: Floats, scores: Scores, quoter: Quoter
    ) -> list[Match]:
        """The best first. A match in words that an entry has taken over does not count."""
        by_id = {scores.snapshot.documents[at].id: at for at in positions}
        matches = []
        for whole in self._history.read(scores.snapshot, positions):
            if record := quoter.own_part(whole):
                before, after = (
                    quoting.weight_of(_all_terms_of(one), scores.weights) for one in (whole, record)
                )
                is_whole = 2 * after >= before or bool(quoter.entries_of(record))
                at = by_id[record.document.id]
                matches.append(
                    Match(record, float(relevance[at]) * is_whole, scores.snapshot.at[at])
                )
        return sorted(matches, key=lambda one: -one.relevance)

    def tell(
        self, matches: Sequence[Match], scores: Scores, recipient: Recipient, quoter: Quoter
    ) -> None:
        """The best match and the newest are quoted, and a few others only named."""
        if not matches:
            return
        best, newest = matches[0], max(matches, key=lambda one: one.at)
        second = next(
            (one for one in matches[1:] if gate.is_a_rival(one.relevance, best.relevance)), None
        )
        quoted = [newest, best] if newest.at > best.at else [best, *filter(None, [second])]
        pointed = [one for one in matches if one not in quoted][:MOST_POINTERS]
        quoted = [one for one in quoted if recipient.is_news(one.record)]
        for one in quoted:
            share = 1 if one is quoted[-1] else BEST_SHARE if one is best else 1 - BEST_SHARE
            most = QUOTATION_TOKENS if best.relevance >= gate.SURE else DOUBTFUL_TOKENS
            tokens = min(most, int(quoter.block.room * share))
            if not quoter.quote(one.record, scores.weights, tokens, score=round(one.relevance, 4)):
                return  # An older one must not come without the one that may amend it.
        for one in sorted(pointed, key=lambda one: -one.at):
            if recipient.is_news(one.record) and recipient.is_news(one.record, "pointer"):
                quoter.point(one.record, score=round(one.relevance, 4))

    def tell_statements(self, scores: Scores, recipient: Recipient, quoter: Quoter) -> None:
        """What the user has said of themself that bears on the prompt, the newest first."""
        snapshot, history = scores.snapshot, self._history
        passing = gate.statements_passing(
            scores, self._allowed(snapshot, recipient), history.settings.gate
        )
        owners = snapshot.owner_of_passage[list(passing)].tolist()
        records = {record.document.id: record for record in history.read(snapshot, owners)}
        found = []
        for (at, relevance), owner in zip(passing.items(), owners, strict=True):
            position, digest, *_ = snapshot.passages[at].item()
            if record := records.get(snapshot.documents[owner].id):
                turn = record.turns[position - snapshot.columns["first_turn"][owner]]
                said = signs.sentences_in(turn.text)
                sentence = next((one for one in said if Passage(0, one).digest == digest), "")
                # Keywords are by turn, and only a vector is by sentence.
                is_meant = np.isfinite(scores.similarities[at]) or scores.matches(
                    term_set(sentence)
                )
                if is_meant and quoter.is_own(record, sentence):
                    found.append((turn.at, at, quoter.statement(record, turn, sentence, relevance)))
        for *_, episode in sorted(found, reverse=True):
            is_repeated = any(episode.text == one.text for one in quoter.block.episodes)
            if not (is_repeated or (recipient.has and recipient.has(episode))):
                quoter.block.offer(episode)

    def last_job(
        self, snapshot: EpisodeSnapshot, recipient: Recipient, quoter: Quoter
    ) -> EpisodeRecord | None:
        """Closing remarks and chores come with the job that they follow."""
        last: EpisodeRecord | None = None
        for job in self._last_jobs(snapshot, recipient, quoter):
            if last and job.session != last.session:
                break
            last = replace(job, turns=[*job.turns, *last.turns], reply=None) if last else job
            if not _is_an_afterword(job):
                break
        return last

    def _last_jobs(
        self, snapshot: EpisodeSnapshot, recipient: Recipient, quoter: Quoter
    ) -> Iterator[EpisodeRecord]:
        """On this branch, in another conversation, and more than a greeting."""
        branch = commits.current_branch(self._history.workspace.project)
        is_other = ~snapshot.columns["is_commit"]
        if recipient.session:
            is_other &= ~snapshot.of_source(self._history.conversations.name_of(recipient.session))
        jobs = snapshot.live[is_other[snapshot.live]].tolist()
        on_branch = (
            at for at in jobs if not branch or snapshot.documents[at].branch in (branch, None)
        )
        for at, _ in zip(on_branch, range(JOBS_TRIED), strict=False):
            for record in filter(None, map(quoter.own_part, self._history.read(snapshot, [at]))):
                is_answered = any(turn.role == "assistant" for turn in record.turns)
                if is_answered and substance(_terms_of(record)) >= 2 * LEAST_SUBSTANCE:
                    yield record

    def carry_on(
        self,
        snapshot: EpisodeSnapshot,
        subject: Sequence[str],
        recipient: Recipient,
        quoter: Quoter,
    ) -> bool:
        """Tells the last job in full, unless the prompt names some other subject."""
        last = self.last_job(snapshot, recipient, quoter)
        named = set(map(number_of, subject))
        if last is None or 2 * substance(named & _terms_of(last)) < substance(named):
            return False
        return not recipient.is_news(last) or quoter.hand_off(last, CARRIED_TOKENS, is_whole=True)

    def tell_solution(self, output: str, recipient: Recipient, quoter: Quoter) -> None:
        """The newest job that met the same error and went on to deal with it."""
        snapshot = self._history.snapshot(recipient.wait)
        lines = failures.error_lines(output) if len(snapshot.live) else []
        subject = set().union(*map(failures.subject_of, lines))
        digests, allowed = failures.error_digests(output), self._allowed(snapshot, recipient)
        holders = [snapshot.documents_holding(mark("error", digest)) for digest in digests]
        met, times = np.unique(
            np.concatenate([np.zeros(0, np.int64), *holders]), return_counts=True
        )
        met = met[np.lexsort((-snapshot.at[met], -times))]
        weights = dict.fromkeys(subject, 1.0)
        for whole in self._history.read(snapshot, met[allowed[met]][:JOBS_TRIED]):
            if _deals_with(whole, digests, subject) and (record := quoter.own_part(whole)):
                if recipient.is_news(record):
                    quoter.quote(record, weights, QUOTATION_TOKENS, "it met the same error")
                return
        # The user may have pasted it, or a commit may explain it.
        for line in reversed(lines):
            own = failures.subject_of(line)
            scores = Scores(snapshot, own)
            for whole in self._history.read(snapshot, gate.leaders(scores.keywords, allowed)[:2]):
                if _quotes(whole, line) and (record := quoter.own_part(whole)):
                    if recipient.is_news(record):
                        quoter.quote(record, weights, QUOTATION_TOKENS, "it names this error")
                    return

    def tell_of_file(self, path: str, recipient: Recipient, quoter: Quoter) -> None:
        """In a line: the last commit that was about this file and said why."""
        snapshot = self._history.snapshot(recipient.wait)
        found, columns = snapshot.documents_holding(mark("path", path)), snapshot.columns
        found = found[columns["is_commit"][found] & columns["is_explained"][found]]
        found = found[np.argsort(-snapshot.at[found], kind="stable")]
        for record in self._history.read(snapshot, found[:1]):
            if recipient.is_news(record) and recipient.is_news(record, "pointer"):
                quoter.point(record, FILE_TOKENS)

    def _scores(
        self, snapshot: EpisodeSnapshot, query: Query, wait: Wait, files: Iterable[str] = ()
    ) -> Scores:
        vectors = self._history.vectors
        if query.vector is not None and vectors.owed(snapshot):
            wait.accept_less()
            if wait is Wait.ALWAYS:
                sum(vectors.embed_owed(snapshot, EMBEDDED_BY_A_READER))
        terms = [*map(number_of, query.terms), *(mark("path", file) for file in files)]
        terms += characters_in(query.text)
        return Scores(snapshot, terms, vectors.similarities(snapshot, query.vector))

    def _allowed(self, snapshot: EpisodeSnapshot, recipient: Recipient) -> Mask:
        """A conversation has its own words before it, until it is compacted."""
        allowed: Mask = snapshot.is_live & snapshot.columns["is_explained"]
        if recipient.session:
            name = self._history.conversations.name_of(recipient.session)
            compacted_at = snapshot.sources[name].compacted_at if name in snapshot.sources else 0
            for at in np.flatnonzero(snapshot.of_source(name)).tolist():
                allowed[at] &= snapshot.documents[at].began < (compacted_at or -math.inf)
        return allowed


def _terms_of(record: EpisodeRecord) -> set[int]:
    return term_set(" ".join(turn.text for turn in record.turns))


def _is_an_afterword(record: EpisodeRecord) -> bool:
    asked = " ".join(turn.text for turn in record.turns if turn.role == "user")
    last = record.turns[-1]
    is_work = any(turn.edited for turn in record.turns) or signs.awaits_a_reply(last.text)
    is_a_remark = not is_work and subject_size(_terms_of(record)) <= LONGEST_REMARK
    return is_a_remark or subject_size(term_set(asked)) < LONGEST_CHORE


def _all_terms_of(record: EpisodeRecord) -> set[int]:
    return _terms_of(record).union(*(characters_in(turn.text) for turn in record.turns))


def _deals_with(record: EpisodeRecord, digests: Sequence[str], subject: set[int]) -> bool:
    """A slip on the way to something else, such as a mistyped path, is never spoken of."""

    def answers() -> Iterator[str]:
        is_met = False
        for turn in record.turns:
            is_met = is_met or not set(turn.errors).isdisjoint(digests)
            if is_met and turn.role == "assistant":
                yield turn.text

    return any(term_set(text) & subject or signs.CONCLUDES.search(text) for text in answers())


def _quotes(record: EpisodeRecord, line: str) -> bool:
    terms = term_set(line)
    needed = max(3, math.ceil(0.75 * len(terms)))
    said = (part for turn in record.turns for part in turn.text.splitlines())
    return any(len(terms & term_set(part)) >= needed for part in said)
