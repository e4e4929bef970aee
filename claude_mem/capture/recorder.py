"""Writes a conversation's new turns to the store, without what must not be kept."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import chain, islice, takewhile
from operator import attrgetter
from typing import TypeAlias

import msgspec

from claude_mem.capture.extractors.rules.clauses import lays_down_a_rule
from claude_mem.capture.prose import INJECTED
from claude_mem.capture.sources.conversation import Conversation
from claude_mem.capture.sources.messages import Message
from claude_mem.core.conversation import Header, Turn, exchange_around
from claude_mem.core.entry import utc_now
from claude_mem.core.errors import InputError
from claude_mem.core.settings import FORMAT
from claude_mem.core.text import sentences_of
from claude_mem.episodes import failures
from claude_mem.episodes.history import History
from claude_mem.episodes.withdrawals import (
    KEEP_THE_TURN,
    Reach,
    Withdrawal,
    is_withheld,
    withdrawals_in,
)
from claude_mem.episodes.withheld import telling_terms, terms_in, without_terms
from claude_mem.episodes.words import term_set
from claude_mem.privacy.redaction import TAG, Redactor, find_private
from claude_mem.repo import commits

TakeBack: TypeAlias = Callable[[Sequence[tuple[str, Turn]]], Collection[str]]
"""Forgets the entries that came from these turns, and gives their ids."""

LONGEST_TURN = 8_000
LONGEST_READ = 100_000
"""Far more than is kept, so that no secret is cut out of its shape before it is looked for."""
CHARACTERS_AT_ONCE = 2_000_000
SAME_BRANCH_FOR = timedelta(hours=1)
"""A turn that names no branch, and is this new, was said on the one that is checked out."""
NEVER = datetime.min.replace(tzinfo=UTC)
CUT = "\n[…]\n"
OUR_BLOCK = re.compile(r"<memories>\n.*?</memories>", re.DOTALL)


class Withheld:
    """What was kept out of one conversation, held in memory to know it when it is repeated."""

    def __init__(self, contacts: bool) -> None:
        self.redactor = Redactor(contacts)
        self._terms: set[int] = set()
        self._withheld_turns: set[str] = set()

    def must_read(self, turn: Turn) -> bool:
        """Whether something was kept out of it that would not be known again."""
        if turn.is_withheld:
            return turn.id not in self._withheld_turns
        return turn.had_secret and turn.id not in self.redactor.turns_with_secrets

    def add(self, turn: str, text: str) -> None:
        self._withheld_turns.add(turn)
        self.redactor.redact(text, turn)
        self._terms |= telling_terms(text)

    def redact(self, message: Message, text: str, kept: Callable[[], Set[int]]) -> str:
        """`kept` gives the terms of the conversation's file, which few turns need."""
        redacted = self.redactor.redact(text, message.id)
        if message.role != "user":
            return without_terms(redacted, self._terms, kept()) if self._terms else redacted
        for part in find_private(text):
            self._terms |= telling_terms(TAG.sub("", text[part.start : part.end]))
        return redacted


class Recorder:
    """Records one conversation. Give it the turns in order, and then call `finish`."""

    def __init__(
        self,
        history: History,
        conversation: Conversation,
        made_entry: Callable[[str], bool],
        withheld: Withheld,
        *,
        is_dry_run: bool = False,
    ) -> None:
        """`made_entry` tells whether an entry came from the turn with that id.

        A dry run holds the new turns in memory, and only notes what it would take back.
        """
        self.count = 0
        self._is_dry_run = is_dry_run
        self.taken_back: list[tuple[str, Turn]] = []
        """The turns whose entries must go, each with its session."""
        self.reaches: set[Reach] = set()
        """Of what the new turns asked not to have kept."""
        self.removed = 0
        """The earlier turns that they took back."""
        self._history = history
        self._kept = kept = history.conversations
        self._conversation = conversation
        self._made_entry = made_entry
        self._name = name = kept.name_of(conversation.session)
        self._version = kept.version(name)
        header = kept.header(name)
        if not header and (problem := kept.problem(name)) and problem.line == 1:
            raise InputError(f"{problem}. It says whether this conversation may be kept.")
        self._header = header or Header(FORMAT, conversation.session, history.settings.episode_days)
        self._has_words: dict[str, bool] = {}
        self._last_has_words = True
        self._withheld = copy.deepcopy(withheld) if is_dry_run else withheld
        self._new: list[Turn] = []
        self._terms: Counter[int] | None = None
        for turn in kept.turns(name):
            self._note(turn)
        forks = history.indexer.forks_of(conversation.first_turn) if conversation.first_turn else []
        self._forks = {name, *forks}
        self._of_forks = {turn.id for one in forks if one != name for turn in kept.turns(one)}
        self._branch = cache(partial(commits.current_branch, history.workspace.project))
        self._size = 0
        self._marks: dict[str, object] = {}
        self._is_out_of_order = False
        if not self._header.is_off_the_record:
            self._read_again()

    @property
    def is_forgotten(self) -> bool:
        return self._header.forgotten_at is not None

    def has(self, message: Message) -> bool:
        return message.id in self._has_words

    def add(self, message: Message, *, is_wanted: bool = True) -> bool:
        """False if the user does not want it remembered in any way."""
        text, header = message.text.replace("\r\n", "\n").replace("\\\n", "\n"), self._header
        if "<" in text:
            text = (INJECTED if message.role == "user" else OUR_BLOCK).sub("", text).strip()
        if self.has(message):
            self._is_out_of_order |= bool(self._new)
            self._last_has_words = self._has_words[message.id]
            return not (header.is_off_the_record or _declines(text, message))
        if not text:
            return not header.is_off_the_record
        now, is_own = utc_now(), message.id not in self._of_forks
        turn = Turn(message.id, message.role, message.at or self._conversation.written_at or now)
        asked = list(withdrawals_in(text)) if message.role == "user" and is_own else []
        reaches = {one.reach for one in asked if self._withdraw(one, turn.at)}
        self.reaches |= reaches
        header = self._header
        is_barred = header.is_off_the_record or turn.at <= (header.forgotten_at or NEVER)
        # An answer repeats what it answers.
        is_echo = message.role != "user" and not self._last_has_words
        is_kept = is_wanted and is_own and self._history.settings.episode_days
        if asked and header.is_off_the_record:  # So each later capture clears the log too.
            turn = turn.blanked(is_taken_back=True)
        elif reaches:
            turn = turn.blanked(is_withheld=True)
            self._withheld.add(turn.id, _ends(text, LONGEST_READ))
        elif is_kept and not (is_barred or is_echo):
            turn = self._with_words(turn, message, text, now)
        self._note_marks(message, turn.at)
        self._note(turn)
        self._new.append(turn)
        self.count += bool(turn.text)
        self._size += len(turn.text) + 100
        if self._size > CHARACTERS_AT_ONCE:
            self.write()
        return not (is_barred or is_echo or (reaches and _declines(text, message)))

    def exchange_before(self, message: Message) -> list[Message]:
        """The user's turn before this one, and its answers. Nothing, if that turn was withheld."""
        said: Iterable[Message]
        if self._history.settings.episode_days:
            turns = chain(self._on_disk(), self._new)
            said = (Message(t.id, t.role, t.text, at=t.at, name=t.name) for t in turns)
        else:
            said = self._conversation.reread()
        exchange: list[Message] = []
        for one in takewhile(lambda one: one.id != message.id, said):
            exchange = [one] if one.role == "user" else exchange and [*exchange, one]
        return exchange if exchange and not is_withheld(exchange[0].text) else []

    def redacted(self, message: Message, text: str) -> str:
        return self._withheld.redact(message, _ends(text, LONGEST_READ), self._kept_terms)

    def finish(self) -> None:
        """The turns are on disk, and keywords find them."""
        self.write()
        if self._has_words and not self._is_dry_run:
            self._history.indexer.index(self._name)

    def _with_words(self, turn: Turn, message: Message, text: str, now: datetime) -> Turn:
        withheld = self._withheld
        text = _ends(self.redacted(message, text), LONGEST_TURN).strip()
        if self._terms is not None:
            self._terms.update(term_set(text))
        return Turn(
            turn.id,
            turn.role,
            turn.at,
            text,
            message.name and withheld.redactor.redact(message.name),
            message.branch or (self._branch() if now - turn.at < SAME_BRANCH_FOR else None),
            tuple(filter(None, map(self._history.in_repo, message.edited))),
            tuple({d: None for one in message.failures for d in failures.error_digests(one)}),
            message.saved,
            now.replace(microsecond=0),
            turn.id in withheld.redactor.turns_with_secrets,
            fetched=message.fetched,
        )

    def _read_again(self) -> None:
        """A new answer may repeat what was kept out of a turn, and nothing of that is on disk."""
        turns = {turn.id: turn for turn in self._on_disk() if self._withheld.must_read(turn)}
        found = (message for message in self._conversation.reread() if message.id in turns)
        for message in islice(found, len(turns)):
            if turns[message.id].is_withheld:
                self._withheld.add(message.id, _ends(message.text, LONGEST_READ))
            else:
                self.redacted(message, message.text)

    def _on_disk(self) -> Iterator[Turn]:
        """A fork's first turns are in the file of the conversation that it came from."""
        return (turn for name in self._forks for turn in self._kept.turns(name))

    def _kept_terms(self) -> Set[int]:
        if self._terms is None:
            self._terms = terms_in(chain(self._on_disk(), self._new))
        return self._terms.keys()

    def _take_back(self, name: str, ids: Collection[str]) -> None:
        if self._is_dry_run:
            known = {turn.id for _, turn in self.taken_back}
            unwritten = [(self._header.session, turn) for turn in self._new if turn.id in ids]
            found = [*self._history.turns_named(name, ids), *unwritten]
            taken = [(session, turn) for session, turn in found if turn.id not in known]
        else:
            taken = self._history.take_back(name, ids)
        for session, turn in taken:
            self.taken_back.append((session, turn))
            self.removed += bool(turn.text)
            if self._terms:
                self._terms -= terms_in([turn])
            if turn.role == "user":
                self._withheld.add(turn.id, turn.text)

    def _note_marks(self, message: Message, at: datetime) -> None:
        header = self._header
        if message.cwd and not (header.folder or header.forgotten_at):
            self._mark(folder=message.cwd)
        if message.follows_compaction and (header.compacted_at or NEVER) < at:
            self._mark(compacted_at=at)

    def _mark(self, **marks: object) -> None:
        self._marks |= marks
        self._header = msgspec.structs.replace(self._header, **marks)

    def _note(self, turn: Turn) -> None:
        self._has_words[turn.id] = self._last_has_words = bool(turn.text)
        if turn.is_taken_back:
            self.taken_back.append((self._header.session, turn))

    def _withdraw(self, withdrawal: Withdrawal, at: datetime) -> bool:
        """True if the turn that asks for it must not be kept either."""
        reach, history = withdrawal.reach, self._history
        if reach in (Reach.NOTHING, Reach.THIS_TURN):
            return reach is Reach.THIS_TURN
        if reach is Reach.CONVERSATION:
            self._mark(is_off_the_record=True)
        self.write()
        if withdrawal.subject:
            is_personal = reach is Reach.OWN_SUBJECT
            about = history.turns_about(withdrawal.subject, self._name, at, is_personal=is_personal)
            for place, turn in enumerate(self._new):  # Only a dry run has any left.
                if turn.role == "user" and set() < term_set(withdrawal.subject) <= term_set(
                    turn.text
                ):
                    exchange = (self._new[n].id for n in exchange_around(self._new, place))
                    about.setdefault(self._name, set()).update(exchange)
            self._terms = None  # Later answers lose words too.
            for name, ids in about.items():
                self._take_back(name, ids)
            return bool(about) or not is_personal
        turns = [*self._kept.turns(self._name), *self._new]
        if turns and reach is not Reach.CONVERSATION:
            turns = turns[exchange_around(turns, len(turns) - 1).start :]
        if reach in KEEP_THE_TURN and not any(t.saved or self._made_entry(t.id) for t in turns):
            return False
        if reach is Reach.LAST_REQUEST and _did_work(turns):
            return False
        self._take_back(self._name, {turn.id for turn in turns})
        return True

    def write(self) -> None:
        """The turns are on disk, for the caller to have indexed."""
        if self._is_dry_run or not (self._new or self._marks):
            return
        kept, name, new = self._kept, self._name, self._new
        with kept.locked():
            header = msgspec.structs.replace(kept.header(name) or self._header, **self._marks)
            if (
                kept.version(name) != self._version
            ):  # Another process has added to it, or forgot it.
                known, since = {turn.id for turn in kept.turns(name)}, header.forgotten_at or NEVER
                new = [t if t.at > since else t.blanked() for t in new if t.id not in known]
            if self._is_out_of_order:  # It was resumed, and captured, before `learn` came to it.
                kept.write(header, sorted([*kept.turns(name), *new], key=attrgetter("at")))
            else:
                kept.append(header, new)
            self._header, self._version = header, kept.version(name)
        self._new, self._size, self._marks = [], 0, {}


def _did_work(exchange: Sequence[Turn]) -> bool:
    asked = (one for one in sentences_of(exchange[0].text) if not lays_down_a_rule(one))
    return any(turn.edited for turn in exchange) or next(asked, None) is not None


def _declines(text: str, message: Message) -> bool:
    reaches = (one.reach for one in withdrawals_in(text if message.role == "user" else ""))
    return Reach.THIS_TURN in reaches


def _ends(text: str, characters: int) -> str:
    """Cut between words, since half of a secret is one that nothing recognises."""
    if len(text) <= characters:
        return text
    half = characters // 2
    first, last = re.sub(r"[!-~]{1,500}\Z", "", text[:half][-500:]), text[-half:]
    return text[: half - 500] + first + CUT + re.sub(r"\A[!-~]{1,500}", "", last)
