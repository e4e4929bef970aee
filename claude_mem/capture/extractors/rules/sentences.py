"""Picks out of a message the sentences that are the user's own, and that it does not take back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import dropwhile

from claude_mem.capture.extractors.rules import lexicon
from claude_mem.capture.extractors.rules.clauses import (
    COLONS,
    EDGES,
    LIST_MARKER,
    clauses_of,
    is_work,
    lays_down_a_rule,
    masked,
    request_in,
    split,
    statement_of,
)
from claude_mem.capture.extractors.rules.quoting import (
    Quoting,
    hands_over_the_above,
    is_a_plain_question,
    leads_in,
)
from claude_mem.capture.prose import PASTED, QUOTED_BLOCK
from claude_mem.core.text import HAS_UNSPACED

LONGEST_SENTENCE = 1_200
LONGEST_HEADING = 300
DEEPEST_LIST = 6
PASTES = (PASTED, QUOTED_BLOCK)

COMMA = re.compile("[,;，；]")
IN_QUOTES = re.compile(r"(?<!\w)\"(?=\S)[^\"]*\"|“[^“”]*”|「[^「」]*」", re.ASCII)


@dataclass(frozen=True)
class Sentence:
    """One of the user's sentences, with what the headings above it add."""

    text: str
    request: str
    """The heading that asks for the list which it is in to be kept."""
    lead: str
    """What the headings above it say of it: under "never:", an item means its opposite."""
    is_item: bool


@dataclass(frozen=True)
class _Heading:
    """A line that introduces a list."""

    text: str
    lead: str
    """What it says beyond the request itself."""
    is_request: bool
    depth: int
    """That of its first item. A line has depth 0 unless it is indented or has a list's mark."""


def standing_sentences(text: str) -> list[Sentence]:
    """The user's own, but for those that the message takes back, disowns or declines."""
    kept: list[Sentence] = []
    is_declined = False
    for sentence in _sentences_in(text):
        words = sentence.text
        if kept and _takes_back_the_last(words):
            del kept[0 if _takes_back_all(words) else _start_of_last(kept, sentence) :]
        is_void = is_declined and not request_in(masked(words))
        is_declined = _declines_outright(words)
        if not (is_void or _is_void(words, is_asked=bool(sentence.request))):
            kept.append(sentence)
    return kept


def _start_of_last(kept: Sequence[Sentence], retraction: Sentence) -> int:
    """It reaches back over remarks, to the last rule, task or question, or to a whole list."""
    at = len(kept) - 1
    while at and not (
        kept[at].request or is_work(kept[at].text) or lays_down_a_rule(kept[at].text)
    ):
        at -= 1
    while at and not retraction.is_item and "" != kept[at].request == kept[at - 1].request:
        at -= 1
    return at


def _sentences_in(text: str) -> Iterator[Sentence]:
    whole = IN_QUOTES.sub(lambda quote: quote[0].replace("\n", " "), text)
    lines = [_with_depth(line) for line in whole.split("\n")]
    worded = [line for line, _ in lines if line]
    if hands_over_the_above(worded):
        return
    is_asked_about = len(worded) > 2 and is_a_plain_question(worded[-1])
    later = iter([*[line for line in lines if line[0]][1:], ("", 0)])
    quoting, last = Quoting(), ""
    above: list[_Heading] = []
    for line, depth in lines:
        ahead, ahead_depth = next(later) if line else ("", 0)
        if line in PASTES:
            quoting.pass_paste(is_closed=line == QUOTED_BLOCK)
        elif not line:
            quoting.pass_blank_line()
        if line in ("", *PASTES):  # A marked list goes on after a gap or an example.
            above = above if above and (above[-1].depth or last == above[-1].text) else []
        elif quoting.is_own or not (last == ahead == PASTED):
            texts = split(line)
            heading = None if ahead in ("", *PASTES) else _heading(texts[-1], depth, ahead_depth)
            above = [one for one in above[-DEEPEST_LIST:] if one.depth <= depth]
            if heading and len(above) > 1 and above[-2].depth == depth:
                above.pop()  # Its sibling, as "Do:" is to "Don't:".
            if ahead in PASTES and (line.endswith(COLONS) or lexicon.AWAITS_MORE.search(line)):
                yield from _under(above, texts[:-1], quoting, depth, last)
                quoting.own_part(texts[-1])  # "The command is" says nothing without the paste.
            elif heading:
                yield from _under(above, texts[:-1], quoting, depth, last)
                above += [heading] if quoting.own_part(heading.text) else []
            else:
                yield from _under(above, texts, quoting, depth, last)
                may_lead_in = quoting.is_own and not depth and ahead not in ("", *PASTES)
                if may_lead_in and leads_in(line, is_asked_about=is_asked_about and not last):
                    quoting.pass_lead_in()
            line = texts[-1]
        last = line or last


def under(lead: str, item: str) -> str:
    verb = lexicon.STANDS_FOR_THE_ITEM.sub("", lead).rstrip()
    if lexicon.GOVERNS_THE_ITEM.search(verb) and item[:1].islower():
        return f"{verb} {item}"
    return f"{lead}{'：' if HAS_UNSPACED.search(lead) else ': '}{item}" if lead else item


def _under(
    above: list[_Heading], texts: list[str], quoting: Quoting, depth: int, last: str
) -> Iterator[Sentence]:
    request = " ".join(one.text for one in above) * any(one.is_request for one in above)
    vetoes = [lexicon.DECLINES, lexicon.DISOWNS, lexicon.TEMPORARY]
    vetoes += [] if request else [lexicon.DISAPPROVES, lexicon.SUPPOSES, lexicon.QUESTION]
    is_void = any(veto.search(masked(one.lead)) for one in above for veto in vetoes)
    leads = [h.lead for h in above if request or all(c.is_a_limit for c in clauses_of(h.lead))]
    # Without marks, only the first line is surely what the heading announced.
    is_asked = bool(request and texts and (depth or above[-1].text == last))
    for own in [" ".join(texts)] if is_asked else map(quoting.own_part, texts):
        if own and not is_void and len(own) <= LONGEST_SENTENCE:
            lead = reduce(under, filter(None, leads), "")
            yield Sentence(own, request * is_asked, lead, is_item=bool(depth))


def _with_depth(line: str) -> tuple[str, int]:
    text = line.lstrip()
    marker = LIST_MARKER.match(text)
    return text[marker.end() :] if marker else text, len(line) - len(text) + bool(marker)


def _heading(sentence: str, depth: int, next_depth: int) -> _Heading | None:
    has_colon = sentence.endswith(COLONS)
    if not (has_colon or next_depth > depth) or len(sentence) > LONGEST_HEADING:
        return None
    bare, rest = masked(sentence), sentence
    if ask := lexicon.REQUEST.search(bare):
        rest = f"{sentence[: ask.start()]} {sentence[ask.end() :].lstrip()}"
    clauses = clauses_of(rest)
    lead = statement_of(clauses).rstrip(EDGES)
    is_open = len(lead.split()) <= 3 and len(HAS_UNSPACED.findall(lead)) <= 12
    if not (has_colon or lexicon.POINTS_AHEAD.search(bare) or (is_open and sentence[-1].isalnum())):
        return None
    if sum(not one.is_a_limit for one in clauses) > 1 and lexicon.TASK.search(clauses[-1].core):
        return None  # The rule is whole, and the list belongs to the task after it.
    is_request = bool(request_in(bare) or lexicon.HEADS_ORDERS.search(bare))
    says_more = any(map(str.isalpha, lexicon.EMPTY_WORDS.sub("", lead)))
    return _Heading(sentence, lead if says_more else "", is_request, next_depth)


def _is_void(sentence: str, *, is_asked: bool) -> bool:
    """At its start a retraction concerns the sentence before, and what follows it may stand."""
    bare = rest = _with_asides(sentence)
    while opening := lexicon.RETRACTS.match(rest):
        rest = rest[opening.end() :]
    if lexicon.RETRACTS.search(rest) or lexicon.DECLINES.search(bare):
        return True
    if is_asked or not (disowning := lexicon.DISOWNS.search(bare)):
        return False
    # It reaches to the end of its clause, so "forget black, from now on use ruff" is an order.
    request = request_in(bare)
    gap = bare[disowning.end() : request.start() + 1] if request else ""
    return not (request and (request.start() < disowning.start() or COMMA.search(gap)))


def _takes_back_all(sentence: str) -> bool:
    return bool(lexicon.RETRACTS_ALL.search(COMMA.split(masked(sentence))[0]))


def _takes_back_the_last(sentence: str) -> bool:
    return bool(lexicon.RETRACTS.match(_with_asides(sentence))) or _declines_outright(sentence)


def _declines_outright(sentence: str) -> bool:
    """A bare "don't save this" may mean the sentence before it or the one after."""
    declined = lexicon.DECLINES.search(bare := masked(sentence))
    rest = bare[declined.end() :].strip(" .。!！") if declined else None
    return rest in ("", "that", "this", "it")


def _with_asides(sentence: str) -> str:
    """What is quoted is blanked out, but "(just kidding)" is the user's own."""
    bare = masked(sentence.replace("(", "（")).replace("（", "(")
    return "".join(dropwhile(lambda mark: not mark.isalnum(), bare))
