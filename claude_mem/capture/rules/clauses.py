"""Cuts a sentence into clauses, and puts the chosen ones together again as a statement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from claude_mem.capture.rules.signs import Signs
from claude_mem.text import HAS_UNSPACED, UNSPACED

QUOTED = re.compile(
    r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|「[^「」]*」|(?<!\w)'[^']{8,}'(?!\w)|\([^()]*\)"
    r"|\[removed: [^\]]{0,80}\]"
)
CLAUSE_END = re.compile(
    rf"[,;:]\s+|[，；：]\s*|(?<=[{UNSPACED}])[,;:]|[,;](?=[{UNSPACED}])|\s(?=and i (?:suspect"
    r"|think|guess|bet)\b)|\s[-–]++\s+|\s?—+\s*"
)
EDGES = " \t,;:，；：.。!！-–—"


@dataclass(frozen=True)
class Clause:
    text: str
    bare: str
    """With what is quoted blanked out, so that quoted words give no sign."""
    core: str
    """`bare` without fillers."""
    opening: str
    """The fillers in front of `text`."""
    joint: str
    """What joined it to the next one."""


def masked(text: str) -> str:
    """As long as `text`, so that a position means the same in both."""
    plain = text.replace("’", "'")
    return QUOTED.sub(
        lambda found: f"{found[0][0]}{'x' * (len(found[0]) - 2)}{found[0][-1]}", plain
    )


def clauses_of(sentence: str, signs: Signs) -> list[Clause]:
    bare, clauses, start = masked(sentence), [], 0
    ends = [(found.start(), found.end()) for found in CLAUSE_END.finditer(bare)]
    for end, following in [*ends, (len(sentence), len(sentence))]:
        whole = bare[start:end].rstrip(".。!！ ")
        first, last = _without_fillers(whole, signs)
        text = sentence[start + first : start + last]
        opening = sentence[start : start + first].lstrip()
        clauses.append(Clause(text, whole, whole[first:last], opening, sentence[end:following]))
        start = following
    return clauses


def joined(clauses: Sequence[Clause]) -> str:
    """Only the first loses its opening fillers: in a later one, "so" and "but" carry meaning."""
    kept = [clause for clause in clauses if clause.text]
    return "".join(c.opening * (c is not kept[0]) + c.text + c.joint for c in kept).strip()


def statement_of(clauses: Sequence[Clause], signs: Signs) -> str:
    return finished(joined(clauses), signs)


def finished(text: str, signs: Signs) -> str:
    """As a sentence, with a capital and a full stop."""
    text = text.rstrip(EDGES).lstrip(",;:，；： ")
    if text[:1] in '"“' and text[-1:] in '"”' and not re.search('["“”]', text[1:-1]):
        text = text[1:-1].rstrip(EDGES)
    if not text:
        return ""
    # A name keeps its case: pnpm is not Pnpm. Only words that are surely words get a capital.
    if signs.opens_plainly.match(text):
        text = text[0].upper() + text[1:]
    text = re.sub(r"(?<![\w`./-])i(?=['’](?:m|d|ll|ve)\b| [a-z]{2})", "I", text)
    return text + (signs.full_stop if HAS_UNSPACED.search(text) else ".")


def without_from_now_on(text: str, signs: Signs) -> str:
    def gap(found: re.Match[str]) -> str:
        return ", " if found[0].startswith(",") else " " * found[0].isascii()

    return " ".join(signs.from_now_on.sub(gap, text).split())


def in_sequence(first: str, second: str) -> str:
    return f"{first}{'' if first.endswith('。') else ' '}{second}".strip()


def _without_fillers(clause: str, signs: Signs) -> tuple[int, int]:
    first, last = len(clause) - len(clause.lstrip()), len(clause)
    while (found := signs.fillers.search(clause[first:last])) and found[0]:
        if found.start() == 0:
            first += found.end()
        else:
            last = first + found.start()
    return first, last
