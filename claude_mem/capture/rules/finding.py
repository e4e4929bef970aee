"""Finds what in one sentence might last, by the signs that it shows, and cuts it down to that."""

import re
from collections.abc import Sequence

from claude_mem.capture.rules import limits
from claude_mem.capture.rules.clauses import (
    Clause,
    clauses_of,
    finished,
    in_sequence,
    joined,
    masked,
    statement_of,
    without_from_now_on,
)
from claude_mem.capture.rules.extent import extent_of, is_a_task, is_about_the_moment
from claude_mem.capture.rules.found import LONGEST_SENTENCE, MOST_CLAUSES, Found, Sign
from claude_mem.capture.rules.languages import request_in, signs_for
from claude_mem.capture.rules.lists import under
from claude_mem.capture.rules.requests import around_a_request, asked
from claude_mem.capture.rules.retractions import DISOWNS, declines_outright, takes_itself_back
from claude_mem.capture.rules.sentences import Sentence
from claude_mem.capture.rules.signs import Signs

IN_THE_CONVERSATION = re.compile(
    r"\b(?:those|these|here'?s|you are|you'?re|help me|(?-i:THIS))\b|[:：]$|给我|我要",
    re.IGNORECASE,
)


def find(sentence: Sentence) -> Found | None:
    if len(sentence.text) > LONGEST_SENTENCE or len(sentence.clauses) > MOST_CLAUSES:
        return None
    is_declined = declines_outright(sentence.previous) and not request_in(sentence.bare)
    if is_declined or takes_itself_back(sentence.text) or _is_disowned(sentence):
        return None
    if sentence.heading:
        return _item(sentence)
    found = _by_its_signs(sentence)
    if found and sentence.lead:
        statement = _under_its_lead(sentence, found.statement)
        return Found(statement, found.sign, under(sentence.lead, found.quote))
    limit = finished(sentence.previous, sentence.signs)
    if found and limits.LIMITS_WHAT_FOLLOWS.search(limit) and sentence.previous not in found.quote:
        quote = f"{sentence.previous} {found.quote}"
        return Found(in_sequence(limit, found.statement), found.sign, quote)
    return found


def _is_disowned(sentence: Sentence) -> bool:
    """After a request, "ignore the rule on ..." is the thing to be kept."""
    disowning, request = DISOWNS.search(sentence.bare), request_in(sentence.bare)
    if not disowning or sentence.heading:
        return False
    # It reaches to the end of its clause, so "forget black, from now on use ruff" is an order.
    gap = sentence.bare[disowning.end() : request.start() + 1] if request else ""
    return not (request and (request.start() < disowning.start() or re.search("[,;，；]", gap)))


def _item(item: Sentence) -> Found | None:
    signs, quote = item.signs, f"{item.heading} {item.text}"
    ask = signs.asks.match(item.bare)
    found = asked(item.text[ask.end() :] if ask else item.text, quote, signs)
    if not (found and found.statement and item.lead):
        return found
    return Found(_under_its_lead(item, found.statement), Sign.ASKED, quote)


def _under_its_lead(sentence: Sentence, statement: str) -> str:
    is_as_typed = sentence.text.lower().startswith(statement[:-1][:12].lower())
    text = under(sentence.lead, sentence.text[0] + statement[1:] if is_as_typed else statement)
    return finished(text, signs_for(text))


def _by_its_signs(sentence: Sentence) -> Found | None:
    signs, clauses = sentence.signs, sentence.clauses
    if ask := signs.asks.search(sentence.bare):
        return around_a_request(sentence, ask)
    if signs.asks_a_question.search(sentence.bare):
        return None
    for at, clause in enumerate(clauses):
        is_order = limits.is_a_limited_order(
            clause, clauses[at - 1].core if at else "", sentence.bare
        )
        if (
            sign := Sign.ORDERED
            if is_order
            else _sign_of(clause, clauses, sentence.previous, signs)
        ):
            chosen = extent_of(clauses, at, sign, signs)
            if not _is_vetoed(clauses[: at + 1], chosen, sign, signs):
                return _whole(sentence, chosen, sign)
    return _unsigned(sentence)


def _unsigned(sentence: Sentence) -> Found | None:
    signs, clauses = sentence.signs, sentence.clauses
    telling = [at for at, clause in enumerate(clauses) if clause.core]
    is_talk = sentence.is_item or IN_THE_CONVERSATION.search(sentence.bare)
    if not telling or is_talk or signs.doubts.search(sentence.bare):
        return None
    stated = (at for at in telling if not is_about_the_moment(clauses[at], signs))
    if (first := next(stated, None)) is None:
        return None
    chosen = extent_of(clauses, first, Sign.UNSIGNED, signs)
    if any(is_a_task(clause, signs) for clause in clauses[first:]):
        return None  # What leads up to a request is that request's background.
    if signs.passes.search(" ".join(clause.bare for clause in clauses[:first] + chosen[:1])):
        return None
    return _whole(sentence, chosen, Sign.UNSIGNED)


def _sign_of(
    clause: Clause, sentence: Sequence[Clause], previous: str, signs: Signs
) -> Sign | None:
    core, bare = clause.core, clause.bare.strip()
    if signs.from_now_on.search(bare) or signs.orders.search(core or bare):
        return Sign.ORDERED
    if signs.decides.search(core) or signs.decides.search(bare):
        return Sign.DECIDED
    if signs.customs.search(core) or (not core and signs.customs.search(bare)):
        return Sign.CUSTOMARY
    if signs.tastes.search(core):
        return Sign.LIKED
    if not signs.states.search(core):
        return None
    if signs.is_ours.search(core) or any(signs.warns.search(c.bare.strip()) for c in sentence):
        return Sign.MENTIONED
    is_correcting = any(signs.corrects.search(t) for t in (sentence[0].bare, masked(previous)))
    contrasts = any(signs.contrasts.search(other.core) for other in sentence)
    return Sign.MENTIONED if is_correcting and contrasts else None


def _is_vetoed(
    so_far: Sequence[Clause], chosen: Sequence[Clause], sign: Sign, signs: Signs
) -> bool:
    # A request in front has its own time and place, but a bare lead-in such as "for now" governs.
    lead_in = [clause for clause in so_far if not signs.requests.search(clause.core)]
    for clause in (*lead_in, *chosen):
        bare = signs.from_now_on.sub(" ", clause.bare)
        bare = limits.REAL_IF.sub("", bare) if sign is Sign.ORDERED else bare
        if signs.doubts.search(bare) or signs.passes.search(bare):
            return True
    opening = [clause for clause in lead_in if limits.is_a_limit(clause, signs)]
    main = [so_far[-1], *opening, *(chosen[:1] if sign is not Sign.ORDERED else ())]
    is_explicit = any(signs.from_now_on.search(clause.bare) for clause in chosen)
    return not is_explicit and any(limits.is_of_the_moment(clause, signs) for clause in main)


def _whole(sentence: Sentence, chosen: Sequence[Clause], sign: Sign) -> Found | None:
    """With the neighbouring sentence that it needs in order to stand alone."""
    signs, previous, following = sentence.signs, sentence.previous, sentence.following
    text = without_from_now_on(joined(chosen), signs)
    statement, quote = statement_of(clauses_of(text, signs), signs), sentence.text
    if signs.refers_back.search(masked(text)):
        is_weak = sign in (Sign.MENTIONED, Sign.UNSIGNED)
        if is_weak or not previous or signs.requests.search(masked(previous)):
            return None
        statement = in_sequence(statement_of(clauses_of(previous, signs), signs), statement)
        quote = f"{previous} {quote}"
    elif sign is Sign.DECIDED and following and _is_a_reason(following, signs):
        statement = in_sequence(statement, statement_of(clauses_of(following, signs), signs))
        quote = f"{quote} {following}"
    return Found(statement, sign, quote)


def _is_a_reason(sentence: str, signs: Signs) -> bool:
    bare = masked(sentence)
    vetoes = (
        signs.requests,
        signs.asks_a_question,
        signs.passes,
        signs.asks,
        signs.customs,
        signs.orders,
    )
    return len(sentence) < 120 and not any(veto.search(bare) for veto in vetoes)
