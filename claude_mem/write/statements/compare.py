"""How a new statement stands to an old one, judged by their words and never by a cosine."""

from collections import Counter
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby

from claude_mem.core.terms import terms_of
from claude_mem.write.statements import changes, nuances, order, switches
from claude_mem.write.statements.differences import differences
from claude_mem.write.statements.letter_case import differ_in_case
from claude_mem.write.statements.parsing import Statement, parse
from claude_mem.write.statements.rewording import Cosine, is_reworded
from claude_mem.write.statements.spelling import is_mistyped, squashed

LONGEST_COMPARED = 600
"""In characters. A longer text says several things, and must outlive a change to one."""
LEAST_OVERLAP = 0.4


class Relation(Enum):
    SAME = auto()
    RESTATED = auto()
    """The same claim in other words. If that is a mistake, keeping the newer does less harm."""
    UPDATE = auto()
    UNCLEAR = auto()
    APART = auto()


def relate(old: str, new: str, cosine: Cosine | None = None) -> Relation:
    if squashed(old) == squashed(new):
        return Relation.UNCLEAR if differ_in_case(old, new) else Relation.SAME
    is_short = max(len(old), len(new)) <= LONGEST_COMPARED
    if is_short and (relation := _by_their_words(old, new, cosine)):
        return _with_nuances(relation, old, new)
    return Relation.UNCLEAR if _overlap(old, new) >= LEAST_OVERLAP else Relation.APART


@lru_cache(maxsize=4_096)
def contradicts(old: str, new: str) -> bool:
    return relate(old, new) is Relation.UPDATE


def is_covered(text: str, *, by: str) -> bool:
    """True if `by` has every word that counts, and no negation of its own."""
    own, other = ({t.text for t in parse(one[:LONGEST_COMPARED]).core} for one in (text, by))
    return own <= other and ("not" in own) == ("not" in other)


def figures_in(text: str) -> set[str]:
    return {t.text for t in parse(text[:LONGEST_COMPARED]).core if t.part == "number"}


def _by_their_words(old: str, new: str, cosine: Cosine | None) -> Relation | None:
    before, after = parse(old), parse(new)
    if not (before.core and after.core):
        return None
    own = differences(before, after)
    if not any(own):
        return _with_reasons(_of_equal_words(before, after), before, after)
    was, now = changes.Side(before, own[0]), changes.Side(after, own[1])
    if changes.is_changed(was, now) or switches.replaces(old, new):
        return Relation.UPDATE
    may_be_reworded = cosine is not None and before.reason == after.reason
    if is_mistyped(old, new) or (
        cosine and may_be_reworded and is_reworded(was, now, old, new, cosine)
    ):
        return Relation.RESTATED
    if switches.mentions_dropped(old, new) or changes.has_rival_values(was, now):
        return Relation.UNCLEAR
    return None


def _with_nuances(relation: Relation, old: str, new: str) -> Relation:
    """Equal tokens do not prove that two statements are about the same thing."""
    if differ_in_case(old, new) or nuances.has_moved_focus(parse(old), parse(new)):
        return Relation.UNCLEAR
    if relation is not Relation.UPDATE and nuances.are_in_contrast(old, new):
        return Relation.UNCLEAR
    if relation is Relation.SAME and nuances.differ_in_force(old, new):
        return Relation.RESTATED
    return relation


def _of_equal_words(old: Statement, new: Statement) -> Relation:
    if old.strict == new.strict or _phrases(old) == _phrases(new):
        return Relation.UPDATE if _changes_in_number(old, new) else Relation.SAME
    swap = order.swap_between(old, new)
    if swap is order.Swap.PRECEDENCE:
        return Relation.UPDATE
    if swap is order.Swap.ROLES or _differ_in_verb(old, new):
        return Relation.UNCLEAR
    return Relation.SAME if swap is order.Swap.LIST else Relation.RESTATED


def _differ_in_verb(old: Statement, new: Statement) -> bool:
    """Needing a thing is not the same as using or keeping it, though all these verbs are light."""
    verbs = [{t.text for t in one.tokens if t.part == "light"} - {"thing"} for one in (old, new)]
    is_in_order = [t.text for t in old.core] == [t.text for t in new.core]
    return is_in_order and all(verbs) and ("have" in verbs[0]) != ("have" in verbs[1])


def _phrases(statement: Statement) -> Counter[tuple[str, ...]]:
    """Equal when only whole clauses have moved, each with the word that introduces it."""
    phrases, number = [], 0
    for token in statement.tokens:
        introduces = token.part == "preposition" or token.text in order.CLAUSE_MARKS
        number += introduces or token.part == "break"
        if token.part != "break" and token.text != "is":
            phrases.append((number, token.text))
    grouped = [tuple(text for _, text in group) for _, group in groupby(phrases, lambda p: p[0])]
    introduced = [g for g in grouped if g[0] in order.CLAUSE_MARKS | order.PREPOSITIONS]
    # With two clauses of either kind, which goes with which could have changed.
    if len(grouped) - len(introduced) > 1 or len({g[0] for g in introduced}) < len(introduced):
        return Counter([tuple(statement.strict)])
    return Counter(grouped)


def _changes_in_number(old: Statement, new: Statement) -> bool:
    """Users for user, as the last word, can be the change that is meant."""
    last, other = old.core[-1].spelling.casefold(), new.core[-1].spelling.casefold()
    return f"{last}s" == other or f"{other}s" == last


def _with_reasons(relation: Relation, old: Statement, new: Statement) -> Relation:
    if relation not in (Relation.SAME, Relation.RESTATED) or old.reason == new.reason:
        return relation
    if not old.reason:
        return Relation.RESTATED
    return Relation.SAME if relation is Relation.SAME and not new.reason else Relation.UNCLEAR


def _overlap(old: str, new: str) -> float:
    old_terms, new_terms = set(terms_of(old)), set(terms_of(new))
    return 2 * len(old_terms & new_terms) / (len(old_terms) + len(new_terms) or 1)
