"""Finds the lasting sentences of one message from a user."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from claude_mem.capture import prose
from claude_mem.capture.candidate import (
    Candidate,
    holds_everywhere,
    names_the_project,
    new_candidate,
)
from claude_mem.capture.kinds import kind_of
from claude_mem.capture.readers.messages import Message
from claude_mem.capture.rules.chinese import CHINESE
from claude_mem.capture.rules.clauses import Clause, clauses_of, joined, masked, statement_of
from claude_mem.capture.rules.english import ENGLISH
from claude_mem.capture.rules.signs import Signs
from claude_mem.entry import Entry, Kind
from claude_mem.index.terms import terms_of
from claude_mem.text import HAS_UNSPACED, sentences_of

LIST_MARKER = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+|\d{1,2}、")
LONGEST_CHAT = 1_500
"""A longer message is mostly pasted, so only a request to remember counts in it."""
LONGEST_INFERRED = 300
LONGEST_ASKED = 1_000
LEAST_TERMS = 2


class Sign(Enum):
    """Each with the confidence that it gives."""

    ASKED = 1.0
    ORDERED = 0.95
    DECIDED = 0.86
    CUSTOMARY = 0.85
    LIKED = 0.8
    MENTIONED = 0.72


@dataclass(frozen=True)
class Found:
    statement: str
    sign: Sign
    quote: str


def candidates_of(turn: Message) -> list[Candidate]:
    """`turn` has been cleaned. The assistant's yields none."""
    is_long = len(turn.text) > LONGEST_CHAT
    return [
        _candidate(found).said_in(turn)
        for found in _in_message(turn.text if turn.role == "user" else "")
        if (found.sign is Sign.ASKED or not is_long) and _is_substantial(found)
    ]


def _in_message(text: str) -> Iterator[Found]:
    heading, previous, is_quoting = "", "", False
    for line in filter(None, text.split("\n")):
        is_item = LIST_MARKER.match(line)
        line = line[is_item.end() :] if is_item else line
        if line == prose.PASTED:
            heading = previous = ""
        elif heading and (is_item or heading == previous):
            if found := _asked(line, f"{heading} {line}", _signs_for(line)):
                yield found
            previous = line
        elif _opens_a_list(line):
            heading = previous = line
        elif not is_quoting:
            heading, sentences = "", sentences_of(line)
            for at, sentence in enumerate(sentences):
                signs, bare = _signs_for(sentence), masked(sentence)
                source = prose.NAMES_A_SOURCE.search(bare)
                ask = signs.asks.search(bare)
                if source and not (ask and ask.start() < source.end()):
                    is_quoting = True
                    break
                yield from _in_sentence(sentence, previous, sentences[at + 1 : at + 2], signs)
                previous = sentence


def _opens_a_list(line: str) -> bool:
    signs, bare = _signs_for(line), masked(line)
    found = signs.asks.search(bare) or signs.from_now_on.search(bare)
    return line.endswith((":", "：")) and found is not None and len(bare) - found.end() < 25


def _signs_for(text: str) -> Signs:
    return CHINESE if len(HAS_UNSPACED.findall(masked(text))) > 1 else ENGLISH


def _in_sentence(
    sentence: str, previous: str, following: Sequence[str], signs: Signs
) -> Iterator[Found]:
    bare = masked(sentence)
    if ask := signs.asks.search(bare):
        yield from _around_a_request(sentence, ask, previous, following, signs)
        return
    if signs.asks_a_question.search(bare):
        return
    clauses = clauses_of(sentence, signs)
    for at, clause in enumerate(clauses):
        if sign := _sign_of(clause, clauses, previous, signs):
            chosen = _extent(clauses, at, sign, signs)
            if _is_vetoed(clauses[: at + 1], chosen, sign, signs):
                continue
            if found := _whole(Found("", sign, sentence), chosen, previous, following, signs):
                yield found
            return


def _around_a_request(
    sentence: str, ask: re.Match[str], previous: str, following: Sequence[str], signs: Signs
) -> Iterator[Found]:
    """What is to be kept comes after the request or, failing that, stands next to it."""
    before, after = sentence[: ask.start()], sentence[ask.end() :]
    is_polite = re.search(r"\b(?:can|could|would|will) you\b", ask[0], re.IGNORECASE)
    has_statement = ask[0].endswith(("that", ":")) or signs.states.search(masked(after).strip())
    is_question = re.search("[?？]$", sentence) and not (is_polite and has_statement)
    if is_question or signs.doubts.search(masked(before)):
        return
    is_announcing = not re.search(r"\b(?:that|it)\b", ask[0], re.IGNORECASE)
    nearby = [*following, previous] if is_announcing else [previous, *following]
    places = [(after.rstrip("?"), sentence), (before, sentence)]
    places += [
        (text, f"{text} {sentence}" if text is previous else f"{sentence} {text}")
        for text in nearby
    ]
    for text, quote in places:
        if len(set(terms_of(statement_of(clauses_of(text, signs), signs)))) >= LEAST_TERMS:
            if found := _asked(text, quote, signs):
                yield found
            return


def _asked(text: str, quote: str, signs: Signs) -> Found | None:
    clauses = clauses_of(signs.from_now_on.sub(" ", text).strip(), signs)
    first = next((at for at, clause in enumerate(clauses) if clause.core), 0)
    chosen = _extent(clauses, first, Sign.ASKED, signs)
    words = " ".join(clause.bare for clause in chosen)
    is_passing = signs.passes.search(words) and not signs.open_task.search(masked(quote))
    is_lasting = re.search(r"future|later|next|memory|以后|下次|每次", quote, re.IGNORECASE)
    if (is_passing and not is_lasting) or re.search(r"[?？]|you just|刚才", words):
        return None
    return Found(statement_of(chosen, signs), Sign.ASKED, quote)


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
    is_last = not any(clause.core for clause in clauses[at + 1 :])
    if (
        first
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


def _whole(
    found: Found, chosen: Sequence[Clause], previous: str, following: Sequence[str], signs: Signs
) -> Found | None:
    """With the neighbouring sentence that it needs in order to stand alone."""
    text = signs.from_now_on.sub(" ", joined(chosen)).strip()
    statement, quote = statement_of(clauses_of(text, signs), signs), found.quote
    if signs.refers_back.search(masked(text)):
        if not previous or signs.requests.search(masked(previous)) or found.sign is Sign.MENTIONED:
            return None
        statement = _joined(statement_of(clauses_of(previous, signs), signs), statement)
        quote = f"{previous} {quote}"
    elif found.sign is Sign.DECIDED and following and _is_a_reason(following[0], signs):
        statement = _joined(statement, statement_of(clauses_of(following[0], signs), signs))
        quote = f"{quote} {following[0]}"
    return replace(found, statement=statement, quote=quote)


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


def _joined(first: str, second: str) -> str:
    return f"{first}{'' if first.endswith('。') else ' '}{second}".strip()


def _is_substantial(found: Found) -> bool:
    longest = LONGEST_ASKED if found.sign is Sign.ASKED else LONGEST_INFERRED
    return len(set(terms_of(found.statement))) >= LEAST_TERMS and len(found.statement) <= longest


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
    if found.sign is Sign.ASKED and _signs_for(found.quote).open_task.search(masked(found.quote)):
        return "task"
    by_sign: dict[Sign, Kind] = {Sign.DECIDED: "decision", Sign.LIKED: "preference"}
    kind = by_sign.get(found.sign) or kind_of(found.statement)
    return "constraint" if found.sign is Sign.ORDERED and kind == "fact" else kind
