"""Puts an episode into the words that Claude is told, without what entries have taken over."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from claude_mem.core.age import day_of
from claude_mem.core.block import SHORT_HASH, Quotations
from claude_mem.core.conversation import Turn
from claude_mem.core.entry import Record
from claude_mem.core.results import Episode, Recall
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import (
    estimate_tokens,
    one_line,
    sentences_of,
    shorten,
    speaker_of,
    within_tokens,
)
from claude_mem.episodes.record import EpisodeRecord
from claude_mem.episodes.words import substance, term_set
from claude_mem.recall import quoting
from claude_mem.recall.quoting import Excerpt, Weights
from claude_mem.write.sources import Sources

LABEL_TOKENS = 40
LEAST_TOKENS = 40
POINTER_TOKENS = 60
REVERT_TOKENS = 90
REPLY_TOKENS = 70
PATHS_NAMED = 2
COVERED_SHARE = 0.6
LEAST_SUBSTANCE = 2


class Quoter:
    """Fills the part of one block that quotes episodes."""

    def __init__(
        self, snapshot: Snapshot, sources: Sources, block: Quotations, told: Iterable[str]
    ) -> None:
        """`told` are the notes that stand before the quotations."""
        self.block = block
        self._snapshot = snapshot
        self._sources = sources
        self._told = list(map(term_set, told))

    def added_to(self, recall: Recall) -> Recall:
        if not (episodes := self.block.episodes):
            return recall
        return msgspec.structs.replace(recall, episodes=episodes, text=self.block.text())

    def entries_of(self, record: EpisodeRecord) -> list[Record]:
        """Those that Claude saved during the job."""
        return self._snapshot.with_ids(id for turn in record.turns for id in turn.saved)

    def own_part(self, record: EpisodeRecord) -> EpisodeRecord | None:
        """An entry may have been changed or retired since, so it alone speaks for its words."""
        if record.commit:
            return record
        taken = self._taken_over(record)
        turns = [turn for one in record.turns if (turn := _without(one, taken)).text]
        if turns != list(record.turns):
            left = term_set(" ".join(turn.text for turn in turns))
            if substance(left) < 2 * LEAST_SUBSTANCE:
                return None
        return replace(record, turns=turns, reply=record.reply and _without(record.reply, taken))

    def is_own(self, record: EpisodeRecord, sentence: str) -> bool:
        return not _is_covered(sentence, self._taken_over(record))

    def quote(
        self, record: EpisodeRecord, weights: Weights, tokens: int, *labels: str, **details: Any
    ) -> bool:
        tokens = min(tokens, self.block.room) - LABEL_TOKENS - 10 * len(labels)
        if tokens < LEAST_TOKENS:
            return False
        if record.commit:
            return self._commit(record, weights, tokens, labels, told_as="quotation", **details)
        reply: Excerpt = []
        if record.reply:
            reply = [
                (record.reply, quoting.abridge(record.reply.text, min(REPLY_TOKENS, tokens // 3)))
            ]
        excerpt = quoting.quote_outcome(
            record.turns, weights, tokens - estimate_tokens(_lines(reply))
        )
        text = _lines(
            excerpt + reply if excerpt and excerpt[-1][0] is record.turns[-1] else excerpt
        )
        return self.block.offer(record.episode(text, told_as="quotation", **details), *labels)

    def point(self, record: EpisodeRecord, tokens: int = POINTER_TOKENS, **details: Any) -> bool:
        """Only its subject, since a part of its outcome could mislead."""
        if record.commit:
            return self._commit(record, {}, tokens, ["in brief"], told_as="pointer", **details)
        text = f"{_speaker(record.turns[0])}: {record.title}"
        return self.block.offer(record.episode(text, told_as="pointer", **details), "opening only")

    def hand_off(self, record: EpisodeRecord, tokens: int, *, is_whole: bool) -> bool:
        tokens = min(tokens, self.block.room) - 2 * LABEL_TOKENS
        if tokens < LEAST_TOKENS:
            return False
        excerpt = quoting.quote_outcome(record.turns, {}, tokens, with_end=True)
        episode = record.episode(_lines(excerpt), told_as="quotation" if is_whole else "hand-off")
        edited = [f"edited {_listed(episode.paths)}"] if episode.paths else []
        return self.block.offer(episode, "where the last conversation stopped", *edited)

    def statement(self, record: EpisodeRecord, turn: Turn, sentence: str, score: float) -> Episode:
        text = f"{_speaker(turn)}: {one_line(sentence)}"
        return record.episode(text, turn, told_as="statement", score=score)

    def _taken_over(self, record: EpisodeRecord) -> list[set[int]]:
        snapshot, ids = self._snapshot, {turn.id for turn in (*record.turns, record.reply) if turn}
        made = [
            r for r in snapshot.made_from(record.session, ids) if snapshot.status(r) != "pending"
        ]
        quotes = (seen.quote or "" for one in made for seen in self._sources.of(one))
        texts = [*quotes, *(one.entry.content for one in (*made, *self.entries_of(record)))]
        return [*map(term_set, texts), *self._told]

    def _commit(
        self,
        record: EpisodeRecord,
        weights: Weights,
        tokens: int,
        labels: Sequence[str],
        **details: Any,
    ) -> bool:
        assert record.commit
        lines, labels = [], list(labels)
        if revert := record.reverted_by:
            labels.append(f"REVERTED on {day_of(revert.at)} by {revert.hash[:SHORT_HASH]}")
            if reason := quoting.abridge(revert.prose, min(REVERT_TOKENS, tokens // 3)):
                lines.append(f"Why it was reverted: {reason}")
            tokens -= 15 + min(REVERT_TOKENS, tokens // 3) * len(lines)
        if record.commit.paths:
            labels.append(f"for {_listed(record.commit.paths)}")
        subject = within_tokens(one_line(record.commit.subject), POINTER_TOKENS // 2 + tokens // 4)
        body = quoting.abridge(
            record.commit.prose,
            max(tokens - len(subject) // 3 - 30 * (details["told_as"] != "pointer"), 1),
            lambda piece: quoting.weight_of(term_set(piece), weights),
        )
        text = "\n".join(filter(None, [f"{subject} — {body}" if body else subject, *lines]))
        return self.block.offer(record.episode(text, **details), *labels)


def gist_of(record: EpisodeRecord, tokens: int) -> str:
    """How it ended, for a list or as the draft of an entry."""
    if record.commit:
        return quoting.abridge(
            f"{record.commit.subject.rstrip('.。')}.\n{record.commit.prose}", tokens
        )
    excerpt = quoting.quote_ending(record.turns, tokens)
    is_one_voice = len({turn.role for turn, _ in excerpt}) == 1
    return " ".join(text for _, text in excerpt) if is_one_voice else _lines(excerpt)


def _is_covered(sentence: str, taken: Sequence[set[int]]) -> bool:
    own = term_set(sentence)
    return any(0 < COVERED_SHARE * len(own) <= len(own & terms) for terms in taken)


def _without(turn: Turn, taken: Sequence[set[int]]) -> Turn:
    if not any(terms & term_set(turn.text) for terms in taken):
        return turn
    lines = [sentences_of(line) for line in turn.text.splitlines()]
    kept = [[one for one in line if not _is_covered(one, taken)] for line in lines]
    text = "\n".join(map(" ".join, kept)).strip()
    return turn if kept == lines else msgspec.structs.replace(turn, text=text)


def _lines(excerpt: Excerpt) -> str:
    return "\n".join(f"{_speaker(turn)}: {one_line(text)}" for turn, text in excerpt if text)


def _speaker(turn: Turn) -> str:
    return speaker_of(turn.role, turn.name)


def _listed(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - PATHS_NAMED} more" * (len(paths) > PATHS_NAMED)
    return " ".join(shorten(path, 60) for path in paths[:PATHS_NAMED]) + more
