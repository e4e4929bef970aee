"""A statement that an extractor found in a conversation, and where it belongs."""

import msgspec

from claude_mem.capture.extractors.rules import lexicon
from claude_mem.capture.extractors.rules.clauses import masked
from claude_mem.capture.kinds import is_hard
from claude_mem.capture.sources.messages import Message
from claude_mem.capture.stack import TECHNOLOGY, names_a_stack
from claude_mem.core.entry import SPEAKER, Entry, Scope
from claude_mem.core.terms import terms_of
from claude_mem.core.text import shorten, speaker_of
from claude_mem.privacy.redaction import MARKER, kinds_removed

LEAST_CONFIDENCE = 0.7
HARD_IMPORTANCE = 0.9
TERMS_BESIDE_A_SECRET = 5
LONGEST_QUOTE = 1_000


class Candidate(msgspec.Struct, frozen=True):
    """An entry that an extractor proposes, with its scope and its evidence."""

    entry: Entry
    scope: Scope
    is_asked: bool
    """The user asked for it to be kept, or gave a standing order. Otherwise it is inferred."""
    confidence: float | None
    """Claude's. The rules give none, so what they infer never goes live by itself."""
    quote: str
    replaces: tuple[str, ...] = ()
    turn: Message | None = None
    """The one that holds the quote, without its text."""
    corrects: str | None = None
    """The live entry that it contradicts, as SCOPE/ID."""

    @property
    def grounds(self) -> dict[str, float | str]:
        """What the source of an inferred entry records besides the turn."""
        known = {"confidence": self.confidence, "corrects": self.corrects}
        return {name: one for name, one in known.items() if one is not None and not self.is_asked}

    def said_in(self, turn: Message | None) -> "Candidate":
        """What a named speaker says of themself holds for them alone, so it gets their name."""
        entry = self.entry
        if turn and turn.name and (self.scope == "global" or lexicon.SAYS_I.search(self.quote)):
            speaker = speaker_of(turn.role, turn.name)
            is_named = entry.content.startswith(speaker) and not lexicon.SAYS_I.search(
                entry.content
            )
            content = entry.content if is_named else f"{speaker}: {entry.content}"
            entry = entry.replace(content=content, source={SPEAKER: speaker})
        without_text = turn and msgspec.structs.replace(turn, text="")
        return msgspec.structs.replace(self, entry=entry, turn=without_text)

    def refusal(self, importance_floor: float) -> str | None:
        content = self.entry.content
        if self.turn is None:
            return "the user did not say the words that it quotes"
        rest = MARKER.sub(" ", content)
        if (kinds := kinds_removed(content)) and len(set(terms_of(rest))) < TERMS_BESIDE_A_SECRET:
            return f"it is about something that is never kept ({', '.join(kinds)})"
        if self.confidence is not None and self.confidence < LEAST_CONFIDENCE:
            return f"its confidence of {self.confidence:g} is too low"
        if self.entry.weight < importance_floor and not self.is_asked:
            return f"its importance of {self.entry.weight:g} is below importance_floor"
        return None


def is_for_the_team(words: str) -> bool:
    """A remark about a teammate is not."""
    is_private = lexicon.IS_CONFIDENTIAL.search(words) or lexicon.IS_PERSONAL.search(words)
    return bool(lexicon.NAMES_THE_TEAM.search(words)) and not is_private


def is_for_everywhere(words: str) -> bool:
    """Where the words name this project, it takes plain words about the others to outweigh it."""
    here = lexicon.NAMES_THE_TEAM.search(words)
    if every := lexicon.SAYS_EVERY_PROJECT.search(words):
        return not (here and here.end() <= every.start())
    is_implied = lexicon.ORDERS_EVERYWHERE.search(words) or lexicon.ABOUT_TALKING.search(words)
    is_said = lexicon.SAYS_EVERYWHERE.search(words) or (
        is_implied and not lexicon.ABOUT_A_PROGRAM.search(words)
    )
    return bool(is_said) and not here


def new_candidate(
    entry: Entry,
    *,
    quote: str,
    confidence: float | None,
    is_asked: bool,
    is_shared: bool,
    is_general: bool,
) -> Candidate:
    """Nothing reaches the team unasked, and only preferences free of any stack go everywhere."""
    if (is_hard(entry.content) or is_hard(quote)) and entry.type != "task":
        entry = entry.replace(importance=max(entry.weight, HARD_IMPORTANCE))
    if is_shared and lexicon.IS_OF_A_PERSON.search(words := TECHNOLOGY.sub("x", masked(quote))):
        is_shared = bool(lexicon.ASKS_TO_SHARE.search(words))
    scope: Scope = "project" if is_asked and is_shared and not is_general else "private"
    if is_general and entry.type != "task" and not names_a_stack(entry.content):
        entry, scope = entry.replace(type="preference", importance=entry.weight), "global"
    return Candidate(entry, scope, is_asked, confidence, shorten(quote, LONGEST_QUOTE))
