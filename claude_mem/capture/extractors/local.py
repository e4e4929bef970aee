"""The extractor that needs no Claude: the rules, and statements that contradict an entry."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

import msgspec

from claude_mem.capture.candidate import Candidate, new_candidate
from claude_mem.capture.extractors import Extractor
from claude_mem.capture.extractors.contradictions import (
    CHANGE,
    NewFigure,
    dropped_in,
    is_contradicted,
    plain_statement,
)
from claude_mem.capture.extractors.rules.clauses import masked
from claude_mem.capture.extractors.rules.extraction import LONGEST_CHAT, candidates_of
from claude_mem.capture.extractors.rules.sentences import standing_sentences
from claude_mem.capture.sources.messages import Message
from claude_mem.core.age import is_old_news
from claude_mem.core.entry import SPEAKER, Entry, Record
from claude_mem.core.protocols import Store
from claude_mem.core.scripts import as_listed
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import speaker_of
from claude_mem.index.index import Index
from claude_mem.write.compare import Relation, relate

NEIGHBOURS = 8


class LocalExtractor(Extractor):
    """What the rules find in each of the user's turns, and then what that turn corrects."""

    def __init__(self, store: Store, index: Index) -> None:
        self._store = store
        self._index = index

    def extract(
        self, turns: Sequence[Message], before: Callable[[], Sequence[Message]] | None = None
    ) -> Iterator[Candidate]:
        """A single turn may come with a way to get the exchange that it answers."""
        for turn in turns:
            found = candidates_of(turn)
            yield from (one for one in found if one.is_asked)
            corrections = list(self._corrections(turn, found, before))
            quotes = {one.quote for one in corrections}
            yield from (one for one in found if not one.is_asked and one.quote not in quotes)
            yield from corrections

    def _corrections(
        self,
        turn: Message,
        found: Sequence[Candidate],
        before: Callable[[], Sequence[Message]] | None,
    ) -> Iterator[Candidate]:
        if turn.role != "user" or len(turn.text) > LONGEST_CHAT:
            return
        for sentence in standing_sentences(turn.text):
            text = sentence.text
            if sentence.is_item or any(one.is_asked and text in one.quote for one in found):
                continue
            # Further on in a turn, "it" is something that the turn itself has named.
            if before and turn.text.startswith(text) and (figure := NewFigure.of(text)):
                yield from self._of_a_figure(figure, text, turn, before())
            elif statement := plain_statement(text):
                yield from self._of_a_statement(statement, text, turn)

    def _of_a_statement(self, statement: str, sentence: str, turn: Message) -> Iterator[Candidate]:
        is_marked = bool(CHANGE.search(masked(sentence)))
        snapshot, new = self._store.snapshot(may_lag=True), as_listed(statement)
        waiting = _waiting(snapshot)
        corrected = [
            one
            for one, old in self._near(snapshot, statement, turn)
            if is_contradicted(as_listed(old), new, is_marked=is_marked)
            # To say an entry again is to take back the correction that waits for it.
            or (_name(one) in waiting and relate(as_listed(old), new) is Relation.SAME)
        ]
        # A new value that fits several entries says of none that it is the one.
        if len(corrected) == 1 or (corrected and dropped_in(new)):
            yield from _suggestion(statement, sentence, turn, corrected[0], waiting, snapshot.now)

    def _of_a_figure(
        self, new: NewFigure, sentence: str, turn: Message, before: Sequence[Message]
    ) -> Iterator[Candidate]:
        """It corrects the entry that was just given, or once more the one just corrected."""
        snapshot, exchange = self._store.snapshot(may_lag=True), " ".join(m.text for m in before)
        waiting = _waiting(snapshot)
        made = snapshot.made_from(turn.session or "", [one.id for one in before[:1]])
        again = {name: one for name, one in waiting.items() if one in made}
        query = " ".join([*(one.entry.content for one in again.values()), exchange])
        fits = [
            (record, old)
            for record, old in self._near(snapshot, query[:LONGEST_CHAT], turn)
            if _name(record) in again or new.answers(old, exchange)
        ]
        if len(fits) == 1:
            ((record, old),) = fits
            statement = new.in_place_of(old)
            if statement and (statement != old or _name(record) in waiting):
                yield from _suggestion(statement, sentence, turn, record, waiting, snapshot.now)

    def _near(self, snapshot: Snapshot, text: str, turn: Message) -> Iterator[tuple[Record, str]]:
        """The entries that this speaker may be correcting, each with its statement."""
        speaker = speaker_of(turn.role, turn.name)
        for hit in self._index.neighbours(snapshot, text, NEIGHBOURS):
            entry = hit.record.entry
            is_live = snapshot.status(hit.record) == "live" and entry.type != "task"
            if is_live and entry.source.get(SPEAKER, speaker) == speaker:
                yield hit.record, entry.content.removeprefix(f"{speaker}: ")


def _suggestion(
    statement: str,
    sentence: str,
    turn: Message,
    corrected: Record,
    waiting: dict[str, Record],
    now: datetime,
) -> Iterator[Candidate]:
    name = _name(corrected)
    older = [waiting[name]] if name in waiting else []
    said = Entry(statement, created_at=turn.at)
    if any(is_old_news(said, one, now) for one in (corrected, *older)):
        return
    candidate = new_candidate(
        Entry(statement, corrected.entry.type),
        quote=sentence,
        confidence=None,
        is_asked=False,
        is_shared=False,
        is_general=False,
    )
    replaces = tuple(one.id for one in older)
    yield msgspec.structs.replace(candidate, corrects=name, replaces=replaces).said_in(turn)


def _waiting(snapshot: Snapshot) -> dict[str, Record]:
    """The corrections in the inbox, by the names of their entries."""
    pending = (one for one in snapshot.inbox if snapshot.status(one) == "pending")
    return {str(one.entry.source.get("corrects")): one for one in pending}


def _name(record: Record) -> str:
    return f"{record.scope}/{record.id}"
