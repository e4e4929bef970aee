"""Cuts text into sentences and clauses, and puts chosen clauses together as a statement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from claude_mem.capture.extractors.rules import signs
from claude_mem.capture.extractors.rules.signs import any_of
from claude_mem.core.text import HAS_UNSPACED, SENTENCE_END, UNSPACED

QUOTED = re.compile(
    r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|「[^「」]*」|(?<!\w)'[^']{8,}'(?!\w)|\([^()]*\)"
    r"|\[removed: [^\]]{0,80}\]"
)
ENDS_IN_QUOTES = re.compile(r"(?<=[.!?][\"”)])\s+(?=[A-Z])|(?<=[。！？][”」])(?![，,。的])")
CLAUSE_END = re.compile(
    rf"[,;:]\s+|[，；：]\s*|(?<=[{UNSPACED}])[,;:]|[,;](?=[{UNSPACED}])|\s[-–]++\s+|\s?—+\s*"
)
EDGES = " \t,;:，；：.。!！-–—"
OPENING_FILLERS = any_of(
    r"(?:\s|(?:ok(?:ay)?|so|and|also|oh|ah|hey|well|yeah|yep|yes|alright|ugh|um+|hm+|btw|by the way"
    r"|fyi|heads[ -]up|actually|nope|nah|please|pls|anyway|but|one more thing|(?:no+|wait|sorry"
    r"|thanks|wrong|right|exactly|important|note|(?:good|great|nice|cool|perfect)(?: \w+)?)$)\b"
    r"|对了|另外|还有|其实|哦|嗯|啊|请(?![求假])|(?:好的?|行|对|不对|[搞弄]?[错反]了|算了|注意)$)*+"
)
CLOSING_FILLERS = any_of(r"(?: (?:btw|by the way|please|pls|thanks|lol)|[哈啊呀哦啦嘛])$")
CHATTER = any_of(
    r"\b(?:i|you|we|it|he|she|they|that|this|there|again|now|then|claude|\w+ed|\w+ly)\b",
    signs.HAS_A_VERB,
    r"[我你了吧是有没不很太又都会要谢记]",
)
SURELY_NO_NAME = any_of(
    r"(?:the|an?|we|our|i|my|you|all|any|every|each|no|nothing|always|never|do|don'?t|use|keep|put"
    r"|run|write|show|ask|prefer|avoid|stop|only|in|on|for|if|when|whenever|except|unless|these"
    r"|before|after|this|there|add|make|answer|reply|explain|give|be|call|tell"
    r"|[a-z]{2,}(?:ing|ed|tions?|ments?))(?=[ '’:])"
)
"""A first word that may be given a capital: pnpm is not Pnpm."""
LONGEST_LABEL = 24


@dataclass(frozen=True)
class Clause:
    whole: str
    """As it was typed, with what joins it to the next one."""
    start: int
    """Where its opening fillers end."""
    core: str
    """Without fillers, and with what is quoted blanked out, so that quoted words give no sign."""

    @property
    def is_a_setting(self) -> bool:
        """Whether it says when or where what follows holds: "If CI is red," or "In tests,"."""
        words = without_from_now_on(self.core)
        is_a_place = signs.SETTING.search(words) and not signs.TASK.search(words)
        return bool(is_a_place or signs.CONDITION.search(words))

    @property
    def is_a_limit(self) -> bool:
        """A setting, or a few words without a verb that name the subject, as "Staging:" does."""
        words = without_from_now_on(self.core)
        is_talk = CHATTER.search(words) or signs.TASK.search(words)
        return self.is_a_setting or (0 < len(words.encode()) <= LONGEST_LABEL and not is_talk)


def masked(text: str) -> str:
    """As long as `text`, so that a position means the same in both."""
    return QUOTED.sub(lambda q: q[0][0] + "x" * (len(q[0]) - 2) + q[0][-1], text.replace("’", "'"))


def split(line: str) -> list[str]:
    """Into sentences. A quotation stays whole, so that no sentence in it passes for the user's."""
    bare = masked(line)
    ends = {found.end() for found in SENTENCE_END.finditer(bare)}
    ends |= {one.end() for one in ENDS_IN_QUOTES.finditer(line) if bare[one.start() - 1] != "x"}
    parts = (line[start:end].strip() for start, end in pairwise([0, *sorted(ends), len(line)]))
    return [part for part in parts if part] or [line]


def clauses_of(sentence: str) -> list[Clause]:
    """Those that hold more than fillers."""
    bare, clauses = masked(sentence), []
    for start, end in pairwise([0, *(one.end() for one in CLAUSE_END.finditer(bare)), len(bare)]):
        words = bare[start:end].rstrip(EDGES)
        opening = fillers.end() if (fillers := OPENING_FILLERS.match(words)) else 0
        if core := CLOSING_FILLERS.sub("", words[opening:]):
            clauses.append(Clause(sentence[start:end], opening, core))
    return clauses


def extent_of(clauses: Sequence[Clause], at: int) -> Sequence[Clause]:
    """A clause with the limits before it, and with what follows until the talk moves on."""
    first, end = at, at + 1
    if at and re.match("so |所以|因此", clauses[at].whole):
        first -= not signs.TASK.search(clauses[at - 1].core)  # A conclusion needs its ground.
    for earlier in reversed(range(first)):
        clause = clauses[earlier]
        may_label = earlier == first - 1 and (not earlier or clause.whole.rstrip()[-1] in ":：")
        if clause.is_a_setting or (may_label and clause.is_a_limit):
            first = earlier
        elif signs.TASK.search(clause.core):
            break
    while end < len(clauses) and not _moves_on(clauses[end], clauses[first:end]):
        end += 1
    return clauses[first:end]


def statement_of(clauses: Sequence[Clause]) -> str:
    """Only the first loses its opening fillers: in a later one, "so" and "but" carry meaning."""
    text = "".join(clause.whole for clause in clauses)[clauses[0].start :] if clauses else ""
    return finished(CLOSING_FILLERS.sub("", without_from_now_on(text).rstrip(EDGES)))


def finished(text: str) -> str:
    """As a sentence, with a capital and a full stop."""
    text = text.rstrip(EDGES).lstrip(",;:，；： ")
    if quoted := re.fullmatch(r'["“]([^"“”]*)["”]', text):
        return finished(quoted[1].strip())
    if SURELY_NO_NAME.match(text):
        text = text[0].upper() + text[1:]
    text = re.sub(r"(?<![\w`./-])i(?=['’](?:m|d|ll|ve)\b| [a-z]{2})", "I", text)
    return text and text + ("。" if HAS_UNSPACED.search(text) else ".")


def without_from_now_on(text: str) -> str:
    def gap(found: re.Match[str]) -> str:
        return ", " if found[0].startswith(",") else " " * found[0].isascii()

    return " ".join(signs.FROM_NOW_ON.sub(gap, text).split())


def in_sequence(first: str, second: str) -> str:
    return f"{first}{'' if first.endswith('。') else ' '}{second}".strip()


def _moves_on(clause: Clause, before: Sequence[Clause]) -> bool:
    is_awaited = signs.CONDITION.search(before[-1].core) or all(
        one.is_a_limit or not without_from_now_on(one.core) for one in before
    )
    is_listed = any(one.whole.rstrip().endswith((":", "：")) for one in before)
    is_in_a_series = clause.core.isascii() and " " not in clause.core
    narrows = signs.EXCEPTION.search(clause.whole) or signs.REMEDY.search(clause.core)
    belongs = is_awaited or is_listed or is_in_a_series or narrows
    return bool(signs.TASK.search(clause.core)) and not belongs
