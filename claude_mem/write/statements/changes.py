"""Recognises the same statement with one value or its negation changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from claude_mem.write.statements import lexicon, slots
from claude_mem.write.statements.parsing import Statement, Token, words_of
from claude_mem.write.statements.plurality import is_one_of_many

ENVIRONMENTS = words_of(lexicon.ENVIRONMENTS)
NEGATIONS = frozenset({"not", "without"})
OPPOSITE_MARKS = [{"before", "after"}, {"ago", "later"}]
NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis")
BESIDE_A_NUMBER = words_of(lexicon.BESIDE_A_NUMBER) | {"max", "may"}
MOST_REWORDED = 2


@dataclass(frozen=True)
class Side:
    statement: Statement
    own: list[Token]
    """The tokens that the other statement lacks."""

    def only(self, tokens: Sequence[Token]) -> "Side":
        return replace(self, own=list(tokens))

    @property
    def is_in_condition(self) -> bool:
        return slots.is_in_condition(self.statement, self.own[0])

    @property
    def ends_its_phrase(self) -> bool:
        return slots.ends_its_phrase(self.statement, self.own[-1])


def is_changed(old: Side, new: Side) -> bool:
    tests = (_is_negated, _is_turned_around, _has_another_number, _has_another_value)
    return any(test(old, new) for test in tests) or _is_rebuilt_around_a_value(old, new)


def has_rival_values(old: Side, new: Side) -> bool:
    """Two tools for one job, or two amounts of one kind, said of something in common."""
    families = {token.family for token in old.own} & {token.family for token in new.own} - {""}
    shortest = min(len(old.statement.core), len(new.statement.core))
    return bool(families) and weight_of(_shared(old)) >= max(1, shortest // 4)


def _is_negated(old: Side, new: Side) -> bool:
    negated = [side.only([t]) for side in (old, new) for t in side.own if t.text in NEGATIONS]
    old, new = (s.only([t for t in s.own if t.text not in NEGATIONS | {"may"}]) for s in (old, new))
    if len(negated) > 1 or any(side.is_in_condition for side in negated):
        return False
    if not old.own and not new.own:
        return bool(negated)
    # "Not optional" for "required" keeps the claim, and keeping the newer is right either way.
    if len(old.own) != 1 or len(new.own) != 1:
        return False
    is_alternative = bool(negated) and old.own[0].family == new.own[0].family != ""
    return (
        (_are_opposites(old.own[0], new.own[0]) or is_alternative)
        and old.own[0].part == "word"
        and all(side.ends_its_phrase and not side.is_in_condition for side in (old, new))
    )


def _is_turned_around(old: Side, new: Side) -> bool:
    """Only signed images, or never unsigned ones."""
    grammar = NEGATIONS | {"only", "may", "if", "unless", "later", "after"}
    words = [token for side in (old, new) for token in side.own if token.text not in grammar]
    has_opposites = len(words) == 2 and _are_opposites(*words)
    marks = [token.text for side in (old, new) for token in side.own]
    negations = sum(mark in NEGATIONS | {"unless"} for mark in marks) + has_opposites
    return "only" in marks and negations == 2 and (has_opposites or not words)


def _are_opposites(one: Token, other: Token) -> bool:
    shorter, longer = sorted((one.spelling.lower(), other.spelling.lower()), key=len)
    return len(shorter) > 3 and longer in (prefix + shorter for prefix in NEGATING_PREFIXES)


def _has_another_number(old: Side, new: Side) -> bool:
    old, new = (s.only([t for t in s.own if t.text not in BESIDE_A_NUMBER]) for s in (old, new))
    if len(old.own) != 1 or len(new.own) != 1 or not _are_like_numbers(old.own[0], new.own[0]):
        return False
    return all(slots.is_an_amount(side.statement, side.own[0]) for side in (old, new))


def _are_like_numbers(one: Token, other: Token) -> bool:
    return (
        one.part == other.part == "number" and len({one.family, other.family} - {"", "count"}) < 2
    )


def _has_another_value(old: Side, new: Side) -> bool:
    if not (old.own and new.own and _is_one_span(old) and _is_one_span(new)):
        return False
    tokens, (gone, *_), (come, *_) = [*old.own, *new.own], old.own, new.own
    if {token.text for token in tokens} in OPPOSITE_MARKS:
        return True
    # A ban on one thing leaves room for a ban on another.
    if old.statement.has("not") or any(token.part == "mark" for token in tokens):
        return False
    is_a_place = {gone.text, come.text} & ENVIRONMENTS and not old.statement.has("from")
    if is_a_place or old.is_in_condition or new.is_in_condition:
        return False
    if is_one_of_many(old.statement, gone) or is_one_of_many(new.statement, come):
        return False
    if gone.family == come.family != "" and gone.part != "number":
        is_bare = all(token.part == "number" for token in (*old.own[1:], *new.own[1:]))
        return is_bare and all(slots.is_a_choice(side.statement, side.own) for side in (old, new))
    are_names = all(token.part != "word" for token in tokens) and gone.part == come.part == "name"
    # A tool with a lower-case name is known by standing where another tool stood.
    are_names |= "name" in (gone.part, come.part) and slots.follows_a_participle(
        old.statement, gone
    )
    return all(
        side.ends_its_phrase and slots.fills_a_slot(side.statement, side.own[0], is_name=are_names)
        for side in (old, new)
    )


def _is_rebuilt_around_a_value(old: Side, new: Side) -> bool:
    """A new value in a sentence that is built another way, about the same subject.

    Two true statements about neighbouring things tend to be built alike, so those never pass.
    """
    values = [[t for t in side.own if t.part in ("name", "number")] for side in (old, new)]
    if any(len(of_side) != 1 for of_side in values) or old.statement.has("not", "if"):
        return False
    (gone,), (come,) = values
    for side in (old, new):
        words = [
            t
            for t in side.own
            if t.part not in ("name", "number") and t.text not in BESIDE_A_NUMBER
        ]
        subject = slots.subject_of(side.statement)
        if weight_of(words) > MOST_REWORDED or any(
            t in subject or t.family or t.text in ENVIRONMENTS or t.part == "mark" for t in words
        ):
            return False
    if weight_of(_shared(old)) < 2:
        return False
    if gone.part == come.part == "name":
        if is_one_of_many(old.statement, gone) or is_one_of_many(new.statement, come):
            return False
        is_one_job = gone.family == come.family != "" and gone.family != "language"
        picks = [slots.is_a_choice(s.statement, [v]) for s, v in ((old, gone), (new, come))]
        is_rebuilt = (gone is old.statement.tokens[0]) != (come is new.statement.tokens[0])
        return (
            is_one_job
            and (all(picks) or (any(picks) and is_rebuilt))
            and _differs_in_verb_only(old, new)
        )
    in_order = [[token.text for token in _shared(side)] for side in (old, new)]
    return (
        _are_like_numbers(gone, come)
        and in_order[0] != in_order[1]
        and slots.is_an_amount(old.statement, gone)
        and slots.is_an_amount(new.statement, come)
    )


def _differs_in_verb_only(old: Side, new: Side) -> bool:
    """What follows "for" or "in" is a purpose or a place, and another one is another subject."""
    return not any(
        slots.token_before(side.statement, token).part == "preposition"
        for side in (old, new)
        for token in side.own
        if token.part == "word"
    )


def _shared(side: Side) -> list[Token]:
    return [t for t in side.statement.core if t not in side.own and t.part in ("word", "name")]


def weight_of(tokens: Sequence[Token]) -> float:
    """In words: a Chinese one mostly takes two characters."""
    return sum(0.5 if len(token.text) == 1 and not token.text.isascii() else 1 for token in tokens)


def _is_one_span(side: Side) -> bool:
    statement = side.statement
    first, last = statement.position(side.own[0]), statement.position(side.own[-1])
    between = [token for token in statement.tokens[first : last + 1] if token in statement.core]
    return len(between) == len(side.own) and weight_of(side.own) <= 3
