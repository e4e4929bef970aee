"""What a list's headings say of each item: under "never:", an item means its opposite."""

import re
from dataclasses import dataclass

from claude_mem.capture.rules import limits
from claude_mem.capture.rules.clauses import EDGES, clauses_of, joined, masked, without_from_now_on
from claude_mem.capture.rules.languages import request_in, signs_for
from claude_mem.capture.rules.retractions import DECLINES, DISOWNS
from claude_mem.capture.rules.signs import any_of
from claude_mem.text import HAS_UNSPACED

LONGEST_HEADING = 300
DEEPEST_LIST = 6
LONGEST_BARE_HEADING_WORDS = 3

POINTS_AHEAD = any_of(
    r"\b(?:these|the following|below|things|what (?:not )?to|list of)\b|以下|下面|下列|如下"
    r"|这些|这几"
)
EMPTY_WORDS = any_of(
    r"\b(?:these|this|those|the|following|below|a|an|few|some|couple|of|two|three|four|five|\d+|all"
    r"|more|other|new|important|key|quick|things?|points?|facts?|items?|notes?|rules?|list|details"
    r"|conventions?|guidelines?|please|follow|here|here'?s|are|is|my|our|to|do|also|too|and)\b",
    r"以下|下面|下列|如下|这些?|[一两二三四五几\d]+[点条个件项]|规[则矩范]|约定|事[项情]?|内容|信息"
    r"|要[点求]|遵[守循]|注意|请|的|都|要",
    r"[\s,:;.!，：；。！、-]",
)
GOVERNS_THE_ITEM = re.compile(
    r"(?!(?:the )?(?:things|what|stuff|list))(.*\b(?:never|always|ever|don'?t|not|not to"
    r"|must|should|avoid|use|using))"
    r"(?: do(?:ing)?)?(?: (?:any of |all of )?(?:these|the following)(?: things)?)?",
    re.IGNORECASE,
)
ORDERS = any_of(
    r"^(?:[^,]+, )?(?:please |you (?:must|should) )?(?:never|always|(?:do not|don'?t) ever)\b",
    r"禁止|严禁|永远|一律",
)
DISAPPROVES = any_of(
    r"\b(?:not|no|don'?ts?|avoid|stop|bad|wrong|worst|old|former|outdated|obsolete|deprecated"
    r"|dropped|retired|rejected|myths?|mistakes?|anti-?patterns?|ideas?|options?|proposals?)\b",
    r"不|别|避免|错误|反例|反面|废弃|过时|旧|误区|备选",
)


@dataclass(frozen=True)
class Heading:
    text: str
    lead: str
    """What it says beyond the request itself."""
    is_request: bool
    is_void: bool
    """Its items are not to be kept, whatever they say."""
    disapproves: bool
    """Short of a request, its items are then examples and not the user's rules."""
    is_a_limit: bool


def heading_of(sentence: str, *, has_a_list: bool) -> Heading | None:
    """`has_a_list` says that the next line is an item, so that it may do without a colon."""
    has_colon = sentence.endswith((":", "："))
    if not (has_colon or has_a_list) or len(sentence) > LONGEST_HEADING:
        return None
    signs, bare, lead = signs_for(sentence), masked(sentence), _lead_of(sentence)
    clauses = [one for one in clauses_of(lead, signs) if one.core]
    said = [one for one in clauses if not limits.is_a_limit(one, signs)]
    is_a_fragment = not said or len(lead.split()) <= LONGEST_BARE_HEADING_WORDS
    if not (has_colon or POINTS_AHEAD.search(bare) or (is_a_fragment and _is_open(sentence))):
        return None
    is_a_task = bool(said and signs.requests.search(said[-1].core))
    if is_a_task and len(said) > 1:
        return None  # The rule is whole, and the list belongs to the task after it.
    is_request, rest = bool(request_in(bare) or ORDERS.search(bare)), masked(lead)
    is_disowned = DECLINES.search(bare) or DISOWNS.search(bare)
    doubts = (DISAPPROVES, signs.doubts, signs.asks_a_question)
    return Heading(
        sentence,
        lead,
        is_request=is_request,
        is_void=bool(is_disowned or signs.passes.search(rest)),
        disapproves=any(doubt.search(rest) for doubt in doubts),
        is_a_limit=not said,
    )


def under(lead: str, item: str) -> str:
    if not lead:
        return item
    if (verb := GOVERNS_THE_ITEM.fullmatch(lead)) and item[:1].islower():
        return f"{verb[1]} {item}"
    return f"{lead}{'：' if HAS_UNSPACED.search(lead) else ': '}{item}"


class Outline:
    """The headings above the current line, each with the depth of its first item."""

    def __init__(self) -> None:
        self._open: list[tuple[Heading, int]] = []
        self._awaiting: Heading | None = None

    def open(self, heading: Heading) -> None:
        self._awaiting = heading

    def pass_paste(self) -> None:
        """A marked list goes on after an example, and still under its heading."""
        self._open = self._open if self._open and self._open[-1][1] else []

    def pass_blank_line(self) -> None:
        if self._open and self._open[-1][1] == 0:
            self._open = []

    def above(self, depth: int, *, is_heading: bool) -> list[Heading]:
        """Moves on to a line of that depth."""
        if self._awaiting:
            self._open = [*self._open[-DEEPEST_LIST:], (self._awaiting, depth)]
            self._awaiting = None
        else:
            self._open = [(one, at) for one, at in self._open if at <= depth]
            if is_heading and len(self._open) > 1 and self._open[-2][1] == depth:
                self._open.pop()  # A sibling of the last heading, at its items' depth.
        return [heading for heading, _ in self._open]


def _is_open(sentence: str) -> bool:
    is_long = len(HAS_UNSPACED.findall(sentence)) > limits.LONGEST_CHINESE_LABEL
    return not (is_long or sentence.endswith((".", "!", "?", "。", "！", "？")))


def _lead_of(heading: str) -> str:
    signs, lead = signs_for(heading), heading
    if ask := signs.asks.search(masked(heading)):
        lead = f"{heading[: ask.start()]} {heading[ask.end() :].lstrip()}"
    lead = without_from_now_on(lead.strip(), signs)
    lead = joined(clauses_of(lead, signs)).strip(EDGES)
    return lead if EMPTY_WORDS.sub("", lead) else ""
