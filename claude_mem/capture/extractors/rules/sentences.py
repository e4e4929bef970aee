"""Walks a user's message, and gives each sentence that is the user's own with its headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from claude_mem.capture.extractors.rules import signs
from claude_mem.capture.extractors.rules.clauses import (
    EDGES,
    clauses_of,
    masked,
    split,
    statement_of,
)
from claude_mem.capture.extractors.rules.quoting import AWAITS_MORE, LIST_MARKER, Quoting
from claude_mem.capture.extractors.rules.retractions import DECLINES, DISOWNS
from claude_mem.capture.extractors.rules.signs import any_of
from claude_mem.capture.prose import PASTED, QUOTED_BLOCK
from claude_mem.core.text import HAS_UNSPACED

LONGEST_SENTENCE = 1_200
LONGEST_HEADING = 300
DEEPEST_LIST = 6
PASTES = (PASTED, QUOTED_BLOCK)
COLONS = (":", "：")

IN_QUOTES = re.compile(r"(?<!\w)\"(?=\S)[^\"]*\"|“[^“”]*”|「[^「」]*」", re.ASCII)
POINTS_AHEAD = any_of(r"\b(?:these|the following|below|things)\b|以下|下[面列]|如下|这[些几]")
EMPTY_WORDS = any_of(
    r"\b(?:these|this|the|following|below|a|few|some|two|three|\d+|all|things?|points?|facts?|notes?"
    r"|rules?|conventions?|follow|here|are|my|our|to|do|too)\b|[\s,:;.!，：；。！、-]",
    r"以下|下[面列]|如下|这些?|[一两三四五几\d]+[点条个件项]|规[则矩范]|约定|事[项情]?|内容|遵守|[的都要]",
)
GOVERNS_THE_ITEM = any_of(
    r"(?!(?:the )?(?:things|what))(.*\b(?:never|always|ever|don'?t|not|not to|must|should|avoid"
    r"|use))(?: do)?(?: (?:any of )?(?:these|the following)(?: things)?)?"
)
ORDERS = any_of(r"^(?:[^,]+, )?(?:please |you must )?(?:never|always)\b|禁止|严禁|永远|一律")
DISAPPROVES = any_of(
    r"\b(?:not|no|don'?ts?|avoid|bad|wrong|old|outdated|deprecated|rejected|myths?|mistakes?"
    r"|anti-?patterns?|ideas?|options?|proposals?)\b|不|别|避免|错误|反例|废弃|过时|旧|备选"
)
"""Short of a request, the items under it are examples and not the user's rules."""


@dataclass(frozen=True)
class Sentence:
    text: str
    request: str
    """The heading that asks for the list which it is in to be kept."""
    lead: str
    """What the headings above it say of it: under "never:", an item means its opposite."""
    is_item: bool


@dataclass(frozen=True)
class _Heading:
    text: str
    lead: str
    """What it says beyond the request itself."""
    is_request: bool
    depth: int
    """That of its first item. A line has depth 0 unless it is indented or has a list's mark."""


def sentences_in(text: str) -> Iterator[Sentence]:
    whole = IN_QUOTES.sub(lambda quote: quote[0].replace("\n", " "), text)
    lines = [_with_depth(line) for line in whole.split("\n")]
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
            if ahead in PASTES and (line.endswith(COLONS) or AWAITS_MORE.search(line)):
                yield from _under(above, texts[:-1], quoting, depth, last)
                quoting.own_part(texts[-1])  # "The command is" says nothing without the paste.
            elif heading:
                yield from _under(above, texts[:-1], quoting, depth, last)
                above += [heading] if quoting.own_part(heading.text) else []
            else:
                yield from _under(above, texts, quoting, depth, last)
            line = texts[-1]
        last = line or last


def under(lead: str, item: str) -> str:
    if (verb := GOVERNS_THE_ITEM.fullmatch(lead)) and item[:1].islower():
        return f"{verb[1]} {item}"
    return f"{lead}{'：' if HAS_UNSPACED.search(lead) else ': '}{item}" if lead else item


def _under(
    above: list[_Heading], texts: list[str], quoting: Quoting, depth: int, last: str
) -> Iterator[Sentence]:
    request = " ".join(one.text for one in above) * any(one.is_request for one in above)
    vetoes = [DECLINES, DISOWNS, signs.PASSES]
    vetoes += [] if request else [DISAPPROVES, signs.SUPPOSES, signs.QUESTION]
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
    if ask := signs.REQUEST.search(bare):
        rest = f"{sentence[: ask.start()]} {sentence[ask.end() :].lstrip()}"
    clauses = clauses_of(rest)
    lead = statement_of(clauses).rstrip(EDGES)
    is_open = len(lead.split()) <= 3 and len(HAS_UNSPACED.findall(lead)) <= 12
    if not (has_colon or POINTS_AHEAD.search(bare) or (is_open and sentence[-1].isalnum())):
        return None
    if sum(not one.is_a_limit for one in clauses) > 1 and signs.TASK.search(clauses[-1].core):
        return None  # The rule is whole, and the list belongs to the task after it.
    is_request = bool(signs.request_in(bare) or ORDERS.search(bare))
    return _Heading(sentence, lead if EMPTY_WORDS.sub("", lead) else "", is_request, next_depth)
