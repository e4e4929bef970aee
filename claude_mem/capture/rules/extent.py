"""How far a lasting statement reaches within its sentence."""

import re
from collections.abc import Sequence

from claude_mem.capture.rules import limits
from claude_mem.capture.rules.clauses import Clause, without_from_now_on
from claude_mem.capture.rules.found import LEAST_TERMS, Sign
from claude_mem.capture.rules.signs import Signs
from claude_mem.index.terms import terms_of

DEPENDS = re.compile(
    r"(?:so|with|on|across|for us)\b|所以|因此|全库|以后(?:不再|都|也)", re.IGNORECASE
)


def extent_of(clauses: Sequence[Clause], at: int, sign: Sign, signs: Signs) -> list[Clause]:
    """The clause with the sign, what leads up to it, and what follows until the talk moves on."""

    def is_hollow(clause: Clause) -> bool:
        rest = without_from_now_on(clause.core, signs)
        return len(terms_of(rest)) < LEAST_TERMS or _awaits_more(clause, signs)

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
    for earlier in reversed(range(first)):
        if limits.is_a_limit(clauses[earlier], signs):
            first = earlier
        elif without_from_now_on(clauses[earlier].core, signs):
            break
    is_awaited = all(map(is_hollow, clauses[first : last + 1]))
    is_listed = False
    for clause in clauses[last + 1 :]:
        moves_on = signs.requests.search(clause.core) and not is_awaited
        is_listed = is_listed or clauses[last].joint.strip() in (":", "：")
        if moves_on and not is_listed and not limits.narrows(clause, clauses[last], signs):
            break
        is_awaited = is_awaited and is_hollow(clause)
        last += 1
    return list(clauses[first : last + 1])


def _awaits_more(clause: Clause, signs: Signs) -> bool:
    rest = without_from_now_on(clause.core, signs)
    return any(one.search(rest) for one in (signs.leads_on, limits.CONDITION, limits.SETTING))


def _needs_what_came_before(clause: Clause, earlier: Clause, signs: Signs) -> bool:
    """A conclusion needs its ground, and "on all our endpoints" needs what holds there."""
    is_dependent = DEPENDS.match(clause.bare.strip()) and earlier.joint.strip() in (",", "，")
    return bool(is_dependent and earlier.core) and not is_about_the_moment(earlier, signs)


def is_about_the_moment(clause: Clause, signs: Signs) -> bool:
    return is_a_task(clause, signs) or bool(signs.corrects.match(clause.core))


def is_a_task(clause: Clause, signs: Signs) -> bool:
    return bool(signs.requests.search(clause.core) or signs.points.search(clause.core))
