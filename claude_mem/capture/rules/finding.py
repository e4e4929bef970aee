"""Finds what in one sentence might last, by the signs that it shows, and cuts it down to that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from claude_mem.capture.rules.clauses import Clause, clauses_of, joined, masked, statement_of
from claude_mem.capture.rules.sentences import Sentence
from claude_mem.capture.rules.signs import Signs
from claude_mem.index.terms import terms_of

LEAST_TERMS = 2
DEPENDS = re.compile(
    r"(?:so|with|on|across|for us)\b|所以|因此|全库|以后(?:不再|都|也)", re.IGNORECASE
)
IN_THE_CONVERSATION = re.compile(
    r"\b(?:those|these|here'?s|you are|you'?re|help me|(?-i:THIS))\b|[:：]$|给我|我要",
    re.IGNORECASE,
)
REMINDS = re.compile(r"\b(?:forget|in mind)\b(?!\s?:| that)|别忘|不要忘|记得", re.IGNORECASE)
"""Said as often of the task at hand as of something to keep."""


class Sign(Enum):
    """Each with the confidence that it gives."""

    ASKED = 1.0
    ORDERED = 0.95
    DECIDED = 0.86
    CUSTOMARY = 0.85
    LIKED = 0.8
    MENTIONED = 0.75
    UNSIGNED = 0.7
    """It shows no sign, so only the scorer can speak for it."""


@dataclass(frozen=True)
class Found:
    statement: str
    sign: Sign
    quote: str


def find(sentence: Sentence) -> Found | None:
    signs, clauses = sentence.signs, sentence.clauses
    if sentence.heading:
        return _asked(sentence.text, f"{sentence.heading} {sentence.text}", signs)
    if ask := signs.asks.search(sentence.bare):
        return _around_a_request(sentence, ask)
    if signs.asks_a_question.search(sentence.bare):
        return None
    for at, clause in enumerate(clauses):
        if sign := _sign_of(clause, clauses, sentence.previous, signs):
            chosen = _extent(clauses, at, sign, signs)
            if not _is_vetoed(clauses[: at + 1], chosen, sign, signs):
                return _whole(sentence, chosen, sign)
    return _unsigned(sentence)


def _unsigned(sentence: Sentence) -> Found | None:
    signs, clauses = sentence.signs, sentence.clauses
    telling = [at for at, clause in enumerate(clauses) if clause.core]
    is_talk = sentence.is_item or IN_THE_CONVERSATION.search(sentence.bare)
    if not telling or is_talk or signs.doubts.search(sentence.bare):
        return None
    stated = (at for at in telling if not _is_about_the_moment(clauses[at], signs))
    if (first := next(stated, None)) is None:
        return None
    chosen = _extent(clauses, first, Sign.UNSIGNED, signs)
    if any(_is_a_task(clause, signs) for clause in clauses[first:]):
        return None  # What leads up to a request is that request's background.
    if signs.passes.search(" ".join(clause.bare for clause in clauses[:first] + chosen[:1])):
        return None
    return _whole(sentence, chosen, Sign.UNSIGNED)


def _is_about_the_moment(clause: Clause, signs: Signs) -> bool:
    return _is_a_task(clause, signs) or bool(signs.corrects.match(clause.core))


def _is_a_task(clause: Clause, signs: Signs) -> bool:
    return bool(signs.requests.search(clause.core) or signs.points.search(clause.core))


def _around_a_request(request: Sentence, ask: re.Match[str]) -> Found | None:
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
    for text, quote in places:
        if len(set(terms_of(statement_of(clauses_of(text, signs), signs)))) >= LEAST_TERMS:
            return _asked(text, quote, signs)
    return None


def _asked(text: str, quote: str, signs: Signs) -> Found | None:
    clauses = clauses_of(_without_from_now_on(text, signs), signs)
    first = next((at for at, clause in enumerate(clauses) if clause.core), 0)
    chosen = _extent(clauses, first, Sign.ASKED, signs)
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


def _extent(clauses: Sequence[Clause], at: int, sign: Sign, signs: Signs) -> list[Clause]:
    """The clause with the sign, what leads up to it, and what follows until the talk moves on."""

    def is_hollow(clause: Clause) -> bool:
        rest = signs.from_now_on.sub("", clause.core).strip()
        return len(terms_of(rest)) < LEAST_TERMS or bool(signs.leads_on.search(rest))

    first = last = at
    is_comment = is_hollow(clauses[at]) or signs.refers_back.search(clauses[at].core)
    if at and _needs_what_came_before(clauses[at], clauses[at - 1], signs):
        first -= 1
    is_last = not any(clause.core for clause in clauses[at + 1 :])
    if (
        first == at > 0
        and is_comment
        and (is_last or sign is Sign.CUSTOMARY)
        and not signs.leads_on.search(clauses[at].core)
    ):
        first -= 1
    while first and signs.leads_on.search(clauses[first - 1].core):
        first -= 1
    while last + 1 < len(clauses):
        is_awaited = all(map(is_hollow, clauses[first : last + 1]))
        if signs.requests.search(clauses[last + 1].core) and not is_awaited:
            break
        last += 1
    return list(clauses[first : last + 1])


def _needs_what_came_before(clause: Clause, earlier: Clause, signs: Signs) -> bool:
    """A conclusion needs its ground, and "on all our endpoints" needs what holds there."""
    is_dependent = DEPENDS.match(clause.bare.strip()) and earlier.joint.strip() in (",", "，")
    return bool(is_dependent and earlier.core) and not _is_about_the_moment(earlier, signs)


def _is_vetoed(
    so_far: Sequence[Clause], chosen: Sequence[Clause], sign: Sign, signs: Signs
) -> bool:
    # A request in front has its own time and place, but a bare lead-in such as "for now" governs.
    lead_in = [clause for clause in so_far if not signs.requests.search(clause.core)]
    for clause in (*lead_in, *chosen):
        bare = signs.from_now_on.sub(" ", clause.bare)
        if signs.doubts.search(bare) or signs.passes.search(bare):
            return True
    opening = [
        clause
        for clause in lead_in
        if signs.leads_on.search(clause.core) or clause.core[:4] == "for "
    ]
    main = [so_far[-1], *opening, *(chosen[:1] if sign is not Sign.ORDERED else ())]
    is_explicit = any(signs.from_now_on.search(clause.bare) for clause in chosen)
    return not is_explicit and any(signs.points.search(clause.core) for clause in main)


def _whole(sentence: Sentence, chosen: Sequence[Clause], sign: Sign) -> Found | None:
    """With the neighbouring sentence that it needs in order to stand alone."""
    signs, previous, following = sentence.signs, sentence.previous, sentence.following
    text = _without_from_now_on(joined(chosen), signs)
    statement, quote = statement_of(clauses_of(text, signs), signs), sentence.text
    if signs.refers_back.search(masked(text)):
        is_weak = sign in (Sign.MENTIONED, Sign.UNSIGNED)
        if is_weak or not previous or signs.requests.search(masked(previous)):
            return None
        statement = _joined(statement_of(clauses_of(previous, signs), signs), statement)
        quote = f"{previous} {quote}"
    elif sign is Sign.DECIDED and following and _is_a_reason(following, signs):
        statement = _joined(statement, statement_of(clauses_of(following, signs), signs))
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


def _without_from_now_on(text: str, signs: Signs) -> str:
    return signs.from_now_on.sub(lambda found: " " * found[0].isascii(), text).strip()


def _joined(first: str, second: str) -> str:
    return f"{first}{'' if first.endswith('。') else ' '}{second}".strip()
