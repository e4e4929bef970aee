"""Finds what a request to remember asks to have kept."""

import re
from itertools import takewhile

from claude_mem.capture.rules import limits
from claude_mem.capture.rules.clauses import (
    Clause,
    clauses_of,
    masked,
    statement_of,
    without_from_now_on,
)
from claude_mem.capture.rules.extent import extent_of
from claude_mem.capture.rules.found import LEAST_TERMS, LONGEST_SENTENCE, Found, Sign
from claude_mem.capture.rules.sentences import Sentence
from claude_mem.capture.rules.signs import Signs
from claude_mem.index.terms import terms_of

REMINDS = re.compile(r"\b(?:forget|in mind)\b(?!\s?:| that)|别忘|不要忘|记得", re.IGNORECASE)
"""Said as often of the task at hand as of something to keep."""


def around_a_request(request: Sentence, ask: re.Match[str]) -> Found | None:
    """What is to be kept comes after the request or, failing that, stands next to it."""
    sentence, previous, following, signs = (
        request.text,
        request.previous,
        request.following,
        request.signs,
    )
    before, after = sentence[: ask.start()], sentence[ask.end() :]
    is_polite = re.search(r"\b(?:can|could|would|will) you\b", ask[0], re.IGNORECASE)
    has_statement = ask[0].endswith(("that", ":")) or signs.states.search(masked(after).strip())
    is_question = re.search("[?？]$", sentence) and not (is_polite and has_statement)
    if is_question or signs.doubts.search(masked(before)):
        return None
    is_announcing = not re.search(r"\b(?:that|it)\b", ask[0], re.IGNORECASE)
    nearby = [following, previous] if is_announcing else [previous, following]
    places = [(after.rstrip("?"), sentence), (before, sentence)]
    places += [
        (text, f"{text} {sentence}" if text is previous else f"{sentence} {text}")
        for text in nearby
    ]
    limit = _limit_ending(before, signs)
    for text, quote in places:
        is_said = len(set(terms_of(statement_of(clauses_of(text, signs), signs)))) >= LEAST_TERMS
        is_a_heading = text is following and text.endswith((":", "："))
        if is_said and not is_a_heading and len(text) <= LONGEST_SENTENCE:
            if text is not before:
                return asked(limit + text.lstrip(), quote, signs)
            if limit.strip() != before.strip():
                return asked(text, quote, signs)
    return None


def _limit_ending(text: str, signs: Signs) -> str:
    """The "On staging, " of "On staging, remember that ..."."""
    clauses = [clause for clause in clauses_of(text, signs) if clause.core]

    def is_a_limit(clause: Clause) -> bool:
        may_address = clause.joint.strip() == "," and clause.core.isascii()  # "Sam, remember ..."
        is_plain = limits.CONDITION.search(clause.core) or limits.SETTING.search(clause.core)
        return limits.is_a_limit(clause, signs) and bool(is_plain or not may_address)

    found = takewhile(is_a_limit, reversed(clauses))
    return "".join(clause.text + (clause.joint or " ") for clause in reversed(list(found)))


def asked(text: str, quote: str, signs: Signs) -> Found | None:
    clauses = clauses_of(without_from_now_on(text, signs), signs)
    first = next((at for at, clause in enumerate(clauses) if clause.core), 0)
    chosen = extent_of(clauses, first, Sign.ASKED, signs)
    words = " ".join(clause.bare for clause in chosen)
    is_passing = signs.passes.search(words) and not signs.open_task.search(masked(quote))
    is_lasting = re.search(r"future|later|next|memory|以后|下次|每次", quote, re.IGNORECASE)
    is_reminder = REMINDS.search(quote) and (is_passing or _is_of_this_task(words, signs))
    if ((is_passing or is_reminder) and not is_lasting) or re.search(r"[?？]|you just|刚才", words):
        return None
    return Found(statement_of(chosen, signs), Sign.ASKED, quote)


def _is_of_this_task(words: str, signs: Signs) -> bool:
    names_a_thing = re.match(r"(?:the|your|my|an?) ", words.strip(), re.IGNORECASE)
    return bool(
        signs.points.search(words) or (names_a_thing and not signs.states.search(words.strip()))
    )
