"""Chooses the words of an episode to quote: how it ended, and as much of the way there as fits."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import TypeAlias

from claude_mem.core.conversation import Line, Turn, exchange_around
from claude_mem.core.patterns import regex
from claude_mem.core.text import estimate_tokens, sentences_of, within_tokens
from claude_mem.episodes import jobs, signs
from claude_mem.episodes.words import substance, term_set

Weights: TypeAlias = Mapping[int, float]
"""How telling each of a prompt's terms is."""
Excerpt: TypeAlias = list[tuple[Turn, str]]

TOKENS_PER_LINE = 6
OPENING_TOKENS = 45
TURN_TOKENS = 110
LEAST_TOKENS = 25
LEAST_TO_SAY = 3
OUTCOME_SHARE = 0.55
EAGER_SPLIT = 2
PART_SHARE = 0.4
SHORT_CODE = 160
LONGEST_ITEM = 300

GAPS = regex(r"…(?: …)+")
FENCE = regex(r"```[\w+-]*\n?(.*?)(?:```|\Z)", re.DOTALL)
ITEM = regex(r"(?:[-*•]\s|\W{0,4}(?:option |方案 ?)?(?:[A-E]|\d)(?:[.):：、）]|\*\*| [-—–]))", re.I)
LABEL = regex(r"\W{0,6}(?:option |方案 ?)?([A-E1-5一二三四五])(?![A-Za-z\d])", re.IGNORECASE)
CHOICE = regex(
    r"(?<![A-Za-z\d'’])([B-Eb-eA1-5]|a(?! \w)|first|second|third|fourth|fifth)(?![A-Za-z\d])"
    r"|(?:第|方案)([一二三四五])"
)
POSITIONS = ("a 1 first 一", "b 2 second 二", "c 3 third 三", "d 4 fourth 四", "e 5 fifth 五")


def quote_outcome(
    turns: Sequence[Turn], weights: Weights, tokens: int, *, with_end: bool = False
) -> Excerpt:
    """`with_end` adds the last that was said, for someone who is to carry on from there."""
    turns = _on_subject(turns, weights)
    terms = [term_set(turn.text) for turn in turns]
    subject = weights.keys() | terms[0]
    wanted = _ending(turns, terms, subject, tokens)
    outcome = min(wanted)
    if with_end:
        last = max((at for at, one in enumerate(terms) if substance(one) >= 2), default=0)
        wanted = dict.fromkeys(wanted, min(TURN_TOKENS, tokens // 3))
        wanted.setdefault(max(last, outcome), min(TURN_TOKENS, tokens // 3))
    wanted.setdefault(0, OPENING_TOKENS)
    for at in range(outcome - 1, 0, -1):
        if _leads_to_it(turns, terms, at, subject):
            wanted[at] = TURN_TOKENS
    return _fitted(turns, wanted, weights, tokens)


def quote_ending(turns: Sequence[Turn], tokens: int) -> Excerpt:
    """The outcome with its cause and any objection to it, but not the way there."""
    terms = [term_set(turn.text) for turn in turns]
    outcome = jobs.outcome_of(turns, terms, terms[0])
    objections = (at for at in range(outcome + 1, len(turns)) if _objects(turns[at]))
    answered = [at for one in objections for at in {one, exchange_around(turns, one)[-1]}]
    causes = range(outcome - 1, exchange_around(turns, outcome).start, -1)
    wanted = [*answered, outcome, *(at for at in causes if signs.CONCLUDES.search(turns[at].text))]
    return _fitted(
        turns, dict.fromkeys(wanted, max(tokens // len(wanted), LEAST_TOKENS)), {}, tokens
    )


def abridge(text: str, tokens: int, worth: Callable[[str], float] = lambda piece: 0) -> str:
    """Its most telling sentences, in their order."""
    pieces = list(_pieces(text))
    kept: dict[int, str] = {}

    def rank(at: int) -> float:
        bonus = bool(signs.CONCLUDES.search(pieces[at]) or signs.OBJECTS.search(pieces[at]))
        return worth(pieces[at]) + bonus + (at == 0) * 0.5 - at / len(pieces) / 2

    for at in sorted(range(len(pieces)), key=rank, reverse=True):
        if estimate_tokens(pieces[at]) < tokens or not kept:
            kept[at] = within_tokens(pieces[at], tokens)
            tokens -= estimate_tokens(kept[at]) + 1
    return GAPS.sub("…", " ".join(kept.get(at, "…") for at in range(len(pieces))))


def weight_of(terms: Set[int], weights: Weights) -> float:
    return sum(weights[term] for term in weights.keys() & terms)


def _on_subject(turns: Sequence[Turn], weights: Weights) -> Sequence[Turn]:
    """A job may hold a side task that was not different enough to be split off.

    What follows the match stays until a proposal has had its reply: a first guess is in the
    prompt's words, and what refutes it often shares none of them.
    """
    parts = [
        [said.line.turn for said in part]
        for part in jobs.split((Line(turn, 0, b"") for turn in turns), EAGER_SPLIT)
    ]
    worth = [weight_of(term_set(" ".join(t.text for t in part)), weights) for part in parts]
    near = [at for at, one in enumerate(worth) if one >= PART_SHARE * max(worth)]
    last = max(near[-1] + 1, *(at for at, part in enumerate(parts) if not at or _objects(part[0])))
    while last < len(parts) and signs.awaits_a_reply(parts[last][-1].text):
        last += 1
    return [turn for part in parts[near[0] : last + 1] for turn in part]


def _ending(
    turns: Sequence[Turn], terms: Sequence[Set[int]], subject: Set[int], tokens: int
) -> dict[int, int]:
    """The outcome and what the user said after it, so no proposal comes without its overruling."""
    outcome = jobs.outcome_of(turns, terms, subject)
    later = [at for at in range(outcome + 1, len(turns)) if _adds_to(turns, terms, at, outcome)]
    while len(later) * (LEAST_TOKENS + TOKENS_PER_LINE) > tokens / 2:
        outcome = later.pop(0)
    for_each = min(TURN_TOKENS, tokens // (2 * len(later) or 1) - TOKENS_PER_LINE)
    return dict.fromkeys(later, for_each) | {outcome: int(tokens * OUTCOME_SHARE)}


def _objects(turn: Turn) -> bool:
    return turn.role == "user" and bool(signs.OBJECTS.search(turn.text))


def _adds_to(turns: Sequence[Turn], terms: Sequence[Set[int]], at: int, outcome: int) -> bool:
    """Of a turn after the outcome. Thanks, chores and their answers do not."""
    exchange = exchange_around(turns, at)
    request = turns[exchange.start]
    if at != exchange.start:
        is_last = at == exchange[-1] and substance(terms[at]) >= 2
        is_asked_for = exchange.start < outcome or _adds_to(turns, terms, exchange[0], outcome)
        return is_last and is_asked_for
    is_reply = at == outcome + 1 and (signs.ANSWERS.match(request.text) or _choice(request.text))
    said = max(substance(terms[at]), substance(terms[exchange[-1]]) / 2)
    return bool(is_reply or _objects(request) or said >= LEAST_TO_SAY)


def _leads_to_it(turns: Sequence[Turn], terms: Sequence[Set[int]], at: int, on: Set[int]) -> bool:
    """Of a turn before the outcome: all that the user said, and the answers that it needs."""
    if turns[at].role == "user":
        return True
    reply = turns[at + 1]
    if reply.role == "user" and substance(terms[at + 1]) < 2 * LEAST_TO_SAY:
        return True
    is_on_subject = substance(terms[at] & on) >= 1
    is_a_finding = reply.role != "user" and not signs.NARRATES.search(turns[at].text[:200])
    return is_on_subject and bool(is_a_finding or signs.CONCLUDES.search(turns[at].text))


def _fitted(
    turns: Sequence[Turn], wanted: Mapping[int, int], weights: Weights, tokens: int
) -> Excerpt:
    """`wanted` gives each turn's share, the most needed first. What is left over goes to those."""
    costs = {at: sum(estimate_tokens(p) + 1 for p in _pieces(turns[at].text)) for at in wanted}
    shares: dict[int, int] = {}
    for at, most in wanted.items():
        share = min(costs[at], most, tokens - TOKENS_PER_LINE)
        if share < min(costs[at], most, LEAST_TOKENS):
            break
        shares[at] = share
        tokens -= share + TOKENS_PER_LINE
    for at in sorted(shares, key=lambda at: -wanted[at]) * 3:
        more = min(costs[at] - shares[at], tokens, shares[at])
        shares[at], tokens = shares[at] + more, tokens - more
    return [(turns[at], _abridged(turns, at, shares[at], weights)) for at in sorted(shares)]


def _abridged(turns: Sequence[Turn], at: int, tokens: int, weights: Weights) -> str:
    reply = turns[at + 1].text if at + 1 < len(turns) and turns[at + 1].role == "user" else ""
    chosen = _option(turns[at].text, _choice(reply))
    nearby = term_set(f"{turns[at - 1].text if at else ''} {reply}")

    def worth(piece: str) -> float:
        terms = term_set(piece)
        own = weight_of(terms, weights) + substance(terms & nearby) + substance(terms) / 4
        return 100 * (piece == chosen) + own / (1 + len(terms) / 25)

    return abridge(turns[at].text, tokens, worth)


def _pieces(text: str) -> Iterator[str]:
    """Sentences, a list's items, and code that is short enough to be part of a sentence."""

    def code(found: re.Match[str]) -> str:
        words = " ".join(found[1].split())
        return f"`{words}`" if 0 < len(words) <= SHORT_CODE else ""

    for line in FENCE.sub(code, text).splitlines():
        if any(map(str.isalnum, line := " ".join(line.split()))):
            is_item = ITEM.match(line) and len(line) <= LONGEST_ITEM
            yield from [line] if is_item else sentences_of(line)


def _choice(reply: str) -> str | None:
    """The "B" of "go with B"."""
    found = CHOICE.search(reply) if len(reply) < SHORT_CODE else None
    return (found[1] or found[2]).lower() if found else None


def _option(text: str, choice: str | None) -> str | None:
    if choice is None:
        return None
    place = next(at for at, names in enumerate(POSITIONS) if choice in names.split())
    pieces = list(_pieces(text))
    labels = ((piece, LABEL.match(piece)) for piece in pieces)
    labelled = (p for p, label in labels if label and label[1].lower() in POSITIONS[place].split())
    items = list(filter(ITEM.match, pieces))
    return next(labelled, items[place] if place < len(items) else None)
