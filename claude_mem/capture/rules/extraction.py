"""Decides which sentences of a user's message last, and what kind of memory each one is."""

from claude_mem.capture.candidate import (
    Candidate,
    holds_everywhere,
    names_the_project,
    new_candidate,
)
from claude_mem.capture.kinds import kind_of
from claude_mem.capture.readers.messages import Message
from claude_mem.capture.rules import finding
from claude_mem.capture.rules.clauses import masked
from claude_mem.capture.rules.finding import Found, Sign
from claude_mem.capture.rules.scorer import chance_to_last
from claude_mem.capture.rules.sentences import Sentence, sentences_in, signs_for
from claude_mem.entry import Entry, Kind
from claude_mem.index.terms import terms_of

LONGEST_CHAT = 1_500
"""A longer message is mostly pasted or a task's brief, so only a request to remember counts."""
LONGEST_UNSIGNED_CHAT = 250
LONGEST_INFERRED = 300
LONGEST_ASKED = 1_000
LEAST_CHANCE = {Sign.ORDERED: 0.2, Sign.UNSIGNED: 0.8}
LEAST_CHANCE_WITH_A_SIGN = 0.4


def candidates_of(turn: Message) -> list[Candidate]:
    """`turn` has been cleaned. The assistant's yields none."""
    kept: list[Found] = []
    for sentence in sentences_in(turn.text if turn.role == "user" else ""):
        found = finding.find(sentence)
        if not (found and _is_substantial(found) and _lasts(found, sentence, len(turn.text))):
            continue
        # A sentence that its neighbour took along is not kept a second time.
        kept = [one for one in kept if one.quote not in found.quote]
        if not any(sentence.text in one.quote for one in kept):
            kept.append(found)
    return [_candidate(found).said_in(turn) for found in kept]


def _lasts(found: Found, sentence: Sentence, message_length: int) -> bool:
    if found.sign is Sign.ASKED:
        return True
    longest = LONGEST_UNSIGNED_CHAT if found.sign is Sign.UNSIGNED else LONGEST_CHAT
    least = LEAST_CHANCE.get(found.sign, LEAST_CHANCE_WITH_A_SIGN)
    return message_length <= longest and chance_to_last(sentence, found.sign.name) >= least


def _is_substantial(found: Found) -> bool:
    longest = LONGEST_ASKED if found.sign is Sign.ASKED else LONGEST_INFERRED
    has_enough = len(set(terms_of(found.statement))) >= finding.LEAST_TERMS
    return has_enough and len(found.statement) <= longest


def _candidate(found: Found) -> Candidate:
    is_asked = found.sign in (Sign.ASKED, Sign.ORDERED)
    words = masked(found.quote)
    return new_candidate(
        Entry(found.statement, _kind(found)),
        quote=found.quote,
        confidence=found.sign.value,
        is_asked=is_asked,
        is_shared=names_the_project(words),
        is_general=holds_everywhere(words) and (is_asked or found.sign is Sign.LIKED),
    )


def _kind(found: Found) -> Kind:
    if found.sign is Sign.ASKED and signs_for(found.quote).open_task.search(masked(found.quote)):
        return "task"
    by_sign: dict[Sign, Kind] = {Sign.DECIDED: "decision", Sign.LIKED: "preference"}
    kind = by_sign.get(found.sign) or kind_of(found.statement)
    return "constraint" if found.sign is Sign.ORDERED and kind == "fact" else kind
