"""Tells a word that is a statement's value from one that says what the statement is about.

"Redis" is the value in "sessions are stored in Redis", and can change. "Staging" in "the timeout in
staging" is not: another word there makes another statement, and both may hold.
"""

from collections.abc import Sequence
from itertools import takewhile

from claude_mem.write.statements import lexicon
from claude_mem.write.statements.parsing import EDGE, Statement, Token, words_of

ATTRIBUTES = words_of(lexicon.ATTRIBUTES) | {"max", "min"}
JOBS = words_of(lexicon.JOBS)
LABELS = words_of(lexicon.LABELS) | {"#"}
MANY_OBJECTS = words_of(lexicon.MANY_OBJECTS)
MANY_QUALITIES = words_of("branch name 分支 名称")
ONE_PLACE = words_of(lexicon.ONE_PLACE) | {"live"}
COMPARISONS = frozenset({"max", "min", "above", "below"})
LEADS_TO_A_NUMBER = frozenset({"is", "=", ":", "to", "at", "of", "thing", "after", "live"})
LEADS_TO_A_PLACE = frozenset({"in", "on", "at", "to", "with", "by", "as", "from", "live", "only"})


def token_before(statement: Statement, token: Token) -> Token:
    return (EDGE, *statement.tokens)[statement.position(token)]


def subject_of(statement: Statement) -> list[Token]:
    """The words that it opens with, as far as anything that could be its verb."""
    opening = list(takewhile(lambda t: t.part in ("word", "name"), statement.tokens))
    if not all(token.spelling.isascii() for token in opening):
        return opening
    if (
        opening
        and opening[0].part == "name"
        and len(opening) > 1
        and opening[1].spelling.endswith("s")
    ):
        return opening[:1]
    is_followed_by_verb = statement.tokens[len(opening) :][:1] and (
        statement.tokens[len(opening)].part in ("mark", "light")
    )
    return opening if is_followed_by_verb else opening[:2]


def ends_its_phrase(statement: Statement, token: Token) -> bool:
    """False for a word that describes the next one, as in "public APIs"."""
    rest = [t for t in _after(statement, token) if t.text != "。"]
    if len(rest) <= 2 and not any(other.spelling.isascii() for other in rest):
        return True
    return rest[0].part not in ("word", "name") and rest[0].text not in ("is", "have", "may")


def is_in_condition(statement: Statement, token: Token) -> bool:
    def clause(tokens: Sequence[Token]) -> set[str]:
        return {t.text for t in takewhile(lambda t: t.part != "break" and t.text != "then", tokens)}

    opens = clause(_before(statement, token)[::-1]) & {"if", "unless"}
    return bool(opens) or "upon" in clause(_after(statement, token))


def is_an_amount(statement: Statement, number: Token) -> bool:
    """False for a number that names something, as in "worker 3" or "if it returns 404"."""
    before, later = token_before(statement, number), _after(statement, number)
    if _numbers_a_thing(before, number, later):
        return False
    if before.text in COMPARISONS:
        return True
    has_subject = any(t.part in ("word", "name", "light") for t in _before(statement, number))
    if number.family or not has_subject:
        return has_subject
    if is_in_condition(statement, number) or (before.text in LABELS and not before.family):
        return False
    if before.text in LEADS_TO_A_NUMBER:
        return True
    is_a_version = number.spelling[0] in "vV" or "." in number.text
    if before.text in ATTRIBUTES or before.part == "name" or is_a_version:
        # "Runs on Node 18" gives a version, and "Node 18 lacks fetch" is about one.
        is_subject = statement.position(number) == 1 and later[:1] and later[0].part != "break"
        is_listed = statement.has("not", *MANY_OBJECTS - {"have", "test"}) and not statement.has(
            "min"
        )
        is_listed |= any(token.spelling == "tested" for token in statement.tokens)
        return not is_listed and (
            not is_subject
            or statement.has("live", "use")
            or (later[0].text == "is" and len(later) > 3)
        )
    counted = list(takewhile(lambda token: token.part == "word", later))[:2]
    is_plural = any(t.spelling.endswith("s") or not t.spelling.isascii() for t in counted)
    return bool(counted) and (is_plural or number.text == "1" or before.part != "word")


def _numbers_a_thing(before: Token, number: Token, later: Sequence[Token]) -> bool:
    """An ordinal, or the end of a subject that its verb follows: "flag 4 controls checkout"."""
    following, then = (*later, EDGE, EDGE)[:2]
    if before.spelling.endswith("第") or following.spelling == "号":
        return True
    if before.part != "word" or before.text in ATTRIBUTES or before.spelling.endswith(("s", "ed")):
        return False
    if not before.spelling.isascii():
        return not number.family and any(token.text in ("is", "in", "use") for token in later)
    return following.spelling.endswith("s") and then.part in ("word", "name")


def is_a_choice(statement: Statement, span: Sequence[Token]) -> bool:
    """For one of a set of alternatives: true if it is what is picked, not what is talked about."""
    value, earlier = span[0], _before(statement, span[0])
    if not earlier:
        # "Jest runs the tests" picks it, and "Jest is slow" does not.
        verb = (*_after(statement, span[-1]), EDGE)[0]
        is_doing = value.part == "name" and verb.text in ONE_PLACE | {"use"}
        return is_doing or value.family in ("switch", "merging")
    before = earlier[-1]
    if before.text == "for" or (value.part == "name" and _takes_many(earlier)):
        return False
    if before.text in ("in", "on", "at") and value.family in ("language", "runtime", "database"):
        return fills_a_slot(statement, value, is_name=True)
    if value.family == "language":
        return len(earlier) > 1 and ends_its_phrase(statement, span[-1])
    if before.text in ("use", "is", "prefer", "with"):
        return True
    is_before_chinese_verb = before.part != "word" and not statement.core[-1].spelling.isascii()
    return is_before_chinese_verb or ends_its_phrase(statement, span[-1])


def fills_a_slot(statement: Statement, value: Token, *, is_name: bool) -> bool:
    """True where a statement has room for one value only."""
    earlier = [token for token in _before(statement, value) if token.text != "thing"]
    subject, before = (EDGE, EDGE, *earlier)[-2:]
    if before.text == "use":
        # A tool for a purpose leaves no room for another, while just using one does.
        later = _after(statement, value)
        has_purpose = any(token.part in ("word", "light") for token in later)
        return is_name and (has_purpose or subject.text in JOBS)
    if subject is EDGE:
        return False
    if before.text == "=" or subject.spelling in ("set", "设", "设置"):
        return before.text in ("=", "is", "to")
    if before.text in ("is", ":"):
        return (is_name and before.text == "is") or _names_an_attribute(earlier, value)
    if before.text == "to" and subject.text == "default":
        return True
    if not is_name or _takes_many(earlier):
        return False
    if before.spelling in ("named", "called"):
        return True
    if follows_a_participle(statement, value):
        return True
    if before.text == "with" and statement.tokens[0].part == "word" and not statement.has("is"):
        return True
    has_verb = any(token.text in ONE_PLACE for token in earlier)
    has_verb |= before.spelling in ("在", "从") or subject.text == "is"
    return has_verb and before.text in LEADS_TO_A_PLACE


def follows_a_participle(statement: Statement, value: Token) -> bool:
    verb, before = (EDGE, EDGE, *_before(statement, value))[-2:]
    return before.text in ("with", "by") and verb.spelling.endswith("ed")


def _names_an_attribute(earlier: Sequence[Token], value: Token) -> bool:
    """A default has one value, while a branch or a name can have many qualities."""
    subject, verb = earlier[-2:]
    if verb.spelling == "are" or value.spelling.endswith(("ed", "ing", "able", "ible")):
        return False
    is_default = any(token.text == "default" for token in earlier)
    return subject.text in ATTRIBUTES and (is_default or subject.text not in MANY_QUALITIES)


def _takes_many(earlier: Sequence[Token]) -> bool:
    verb = next((token for token in reversed(earlier) if token.part != "preposition"), EDGE)
    is_a_noun = verb.spelling in ("tests", "dependencies", "deps", "imports")
    return verb.text in MANY_OBJECTS and not is_a_noun


def _before(statement: Statement, token: Token) -> Sequence[Token]:
    return statement.tokens[: statement.position(token)]


def _after(statement: Statement, token: Token) -> Sequence[Token]:
    return statement.tokens[statement.position(token) + 1 :]
