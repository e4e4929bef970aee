"""Decides which sentences of a user's message last, and what kind of memory each one is."""

from claude_mem.capture.candidate import (
    Candidate,
    holds_everywhere,
    names_the_project,
    new_candidate,
)
from claude_mem.capture.kinds import kind_of
from claude_mem.capture.readers.messages import Message
from claude_mem.capture.rules import audience, finding
from claude_mem.capture.rules.clauses import masked
from claude_mem.capture.rules.found import LEAST_TERMS, Found, Sign
from claude_mem.capture.rules.languages import signs_for
from claude_mem.capture.rules.revising import Findings
from claude_mem.capture.rules.scorer import chance_to_last
from claude_mem.capture.rules.sentences import Sentence, sentences_in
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
    findings = Findings()
    for sentence in sentences_in(turn.text if turn.role == "user" else ""):
        if not findings.revise_by(sentence):
            findings.add(sentence, _lasting_in(sentence, len(turn.text)))
    may_share = not audience.IS_CONFIDENTIAL.search(masked(turn.text))
    kept = filter(_is_substantial, findings.all())
    return [_candidate(found, may_share=may_share).said_in(turn) for found in kept]


def _lasting_in(sentence: Sentence, message_length: int) -> Found | None:
    found = finding.find(sentence)
    is_kept = found and _is_substantial(found) and _lasts(found, sentence, message_length)
    return found if is_kept else None


def _lasts(found: Found, sentence: Sentence, message_length: int) -> bool:
    if found.sign is Sign.ASKED:
        return True
    longest = LONGEST_UNSIGNED_CHAT if found.sign is Sign.UNSIGNED else LONGEST_CHAT
    least = LEAST_CHANCE.get(found.sign, LEAST_CHANCE_WITH_A_SIGN)
    return message_length <= longest and chance_to_last(sentence, found.sign.name) >= least


def _is_substantial(found: Found) -> bool:
    longest = LONGEST_ASKED if found.sign is Sign.ASKED else LONGEST_INFERRED
    is_on_talking = audience.ABOUT_TALKING.match(found.statement)  # "Be concise" is whole.
    has_enough = is_on_talking or len(set(terms_of(found.statement))) >= LEAST_TERMS
    return bool(has_enough) and len(found.statement) <= longest


def _candidate(found: Found, *, may_share: bool) -> Candidate:
    is_asked = found.sign in (Sign.ASKED, Sign.ORDERED)
    words = masked(found.quote)
    return new_candidate(
        Entry(found.statement, _kind(found)),
        quote=found.quote,
        confidence=found.sign.value,
        is_asked=is_asked,
        is_shared=may_share and names_the_project(words),
        is_general=holds_everywhere(words) and (is_asked or found.sign is Sign.LIKED),
    )


def _kind(found: Found) -> Kind:
    if found.sign is Sign.ASKED and signs_for(found.quote).open_task.search(masked(found.quote)):
        return "task"
    by_sign: dict[Sign, Kind] = {Sign.DECIDED: "decision", Sign.LIKED: "preference"}
    kind = by_sign.get(found.sign) or kind_of(found.statement)
    # A standing order must open every conversation, however mildly it was put.
    return "constraint" if found.sign is Sign.ORDERED and kind in ("fact", "preference") else kind
