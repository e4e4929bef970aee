"""Cuts text into sentences and clauses, and puts chosen clauses together as a statement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from claude_mem.capture.extractors.rules import lexicon
from claude_mem.core.scripts import HAN, KANA, as_listed
from claude_mem.core.text import SENTENCE_END, UNSPACED

QUOTED = re.compile(
    r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|「[^「」]*」|(?<!\w)'[^']{8,}'(?!\w)|\([^()]*\)"
    r"|\[removed: [^\]]{0,80}\]"
)
ENDS_IN_QUOTES = re.compile(r"(?<=[.!?][\"”)])\s+(?=[A-Z])|(?<=[。！？][”」])(?![，,。的])")
CLAUSE_END = re.compile(
    rf"[,;:]\s+|[，；：]\s*|(?<=[{UNSPACED}])[,;:]|[,;](?=[{UNSPACED}])|\s[-–]++\s+|\s?—+\s*"
)
EDGES = " \t,;:，；：.。!！-–—"
LIST_MARKER = re.compile(r"(?:[-*•+]|\d{1,2}[.)])\s+|\d{1,2}、|\d{1,2}[.)）](?=[一-鿿])|（\d）")
LOWER_CASE_I = re.compile(r"(?<![\w`./-])i(?=['’](?:m|d|ll|ve)\b| [a-z]{2})")
COLONS = (":", "：")
LONGEST_LABEL = 24


@dataclass(frozen=True)
class Clause:
    """A part of a sentence, between two commas or the like."""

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
        is_a_place = lexicon.SETTING.search(words) and not lexicon.TASK.search(words)
        return bool(is_a_place or lexicon.CONDITION.search(words))

    @property
    def is_a_limit(self) -> bool:
        """A setting, or a few words without a verb that name the subject, as "Staging:" does."""
        words = without_from_now_on(self.core)
        is_talk = any(
            one.search(words) for one in (lexicon.CHATTER, lexicon.HAS_A_VERB, lexicon.TASK)
        )
        return self.is_a_setting or (0 < len(words.encode()) <= LONGEST_LABEL and not is_talk)


def masked(text: str) -> str:
    """As long as `text`, so that a position means the same in both."""
    text = as_listed(text).replace("’", "'")
    return QUOTED.sub(lambda quote: quote[0][0] + "x" * (len(quote[0]) - 2) + quote[0][-1], text)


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
        rest = words.lstrip()
        while filler := lexicon.OPENING_FILLERS.match(rest):
            if lexicon.GOES_ON.match(rest, filler.end()):
                break
            rest = rest[filler.end() :].lstrip()
        if core := _without_closing_filler(rest):
            clauses.append(Clause(sentence[start:end], len(words) - len(rest), core))
    return clauses


def extent_of(clauses: Sequence[Clause], at: int) -> Sequence[Clause]:
    """A clause with the limits before it, and with what follows until the talk moves on."""
    first, end = at, at + 1
    if at and lexicon.CONCLUDES.match(clauses[at].whole):
        first -= not lexicon.TASK.search(clauses[at - 1].core)  # A conclusion needs its ground.
    for earlier in reversed(range(first)):
        clause = clauses[earlier]
        may_label = earlier == first - 1 and (not earlier or clause.whole.rstrip()[-1] in ":：")
        if clause.is_a_setting or (may_label and clause.is_a_limit):
            first = earlier
        elif lexicon.TASK.search(clause.core):
            break
    while end < len(clauses) and not _moves_on(clauses[end], clauses[first:end]):
        end += 1
    return clauses[first:end]


def statement_of(clauses: Sequence[Clause]) -> str:
    """Only the first loses its opening fillers: in a later one, "so" and "but" carry meaning."""
    text = "".join(clause.whole for clause in clauses)[clauses[0].start :] if clauses else ""
    return finished(_without_closing_filler(without_from_now_on(text).rstrip(EDGES)))


def finished(text: str) -> str:
    """As a sentence, with a capital and a full stop."""
    text = text.rstrip(EDGES).lstrip(",;:，；：、 ")
    inside = text[1:-1]
    if text.startswith(('"', "“")) and text.endswith(('"', "”")) and not set(inside) & set('"“”'):
        return finished(inside.strip())
    if lexicon.SURELY_NO_NAME.match(text):
        text = text[0].upper() + text[1:]
    text = LOWER_CASE_I.sub("I", text)
    return text and text + ("。" if has_wide_marks(text) else ".")


def has_wide_marks(text: str) -> bool:
    """Chinese and Japanese do, and Korean does not."""
    return bool(HAN.search(text) or KANA.search(text))


def without_from_now_on(text: str) -> str:
    return " ".join(lexicon.FROM_NOW_ON.sub("", text).split())


def in_sequence(first: str, second: str) -> str:
    return f"{first}{'' if first.endswith('。') else ' '}{second}".strip()


def request_in(bare: str) -> re.Match[str] | None:
    """The words that ask for something to be kept, or to hold from now on."""
    return lexicon.REQUEST.search(bare) or lexicon.FROM_NOW_ON.search(bare)


def lays_down_a_rule(line: str) -> bool:
    bare = masked(line.strip())
    bare = bare[marker.end() :] if (marker := LIST_MARKER.match(bare)) else bare
    return any(request_in(one) or lexicon.ORDER.match(one) for one in split(bare))


def is_work(sentence: str) -> bool:
    """A task or a question."""
    is_a_task = any(lexicon.TASK.search(clause.core) for clause in clauses_of(sentence))
    return is_a_task or bool(lexicon.QUESTION.search(masked(sentence)))


def is_its_remedy(words: str, rule: str) -> bool:
    is_another_way = lexicon.ONE_WAY.search(rule) and lexicon.ANOTHER_WAY.search(words)
    return bool((is_another_way or lexicon.REMEDY.search(words)) and lexicon.FORBIDS.search(rule))


def _without_closing_filler(words: str) -> str:
    filler = lexicon.CLOSING_FILLER.search(words)
    return words[: filler.start()] if filler else words


def _moves_on(clause: Clause, before: Sequence[Clause]) -> bool:
    is_awaited = lexicon.CONDITION.search(before[-1].core) or all(
        one.is_a_limit or not without_from_now_on(one.core) for one in before
    )
    is_listed = any(one.whole.rstrip().endswith(COLONS) for one in before)
    is_in_a_series = clause.core.isascii() and " " not in clause.core
    narrows = lexicon.EXCEPTION.search(clause.whole) or lexicon.REMEDY.search(clause.core)
    is_remedy = is_its_remedy(clause.core, before[-1].core)
    belongs = is_awaited or is_listed or is_in_a_series or narrows or is_remedy
    return bool(lexicon.TASK.search(clause.core)) and not belongs
