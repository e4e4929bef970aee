"""Tells a value that is one of many ("available in French") from the only one ("written in")."""

from collections.abc import Sequence

from claude_mem.write.statements import lexicon
from claude_mem.write.statements.parsing import EDGE, Statement, Token, words_of
from claude_mem.write.statements.slots import ATTRIBUTES, ONE_PLACE

ONE_AMONG_OTHERS = words_of(lexicon.ONE_AMONG_OTHERS)
OFFERING = words_of(lexicon.OFFERING)
DISTRIBUTING = ("publish", "releas", "ship", "list", "export", "sync", "发布", "导出")
PLATFORMS = words_of(lexicon.PLATFORMS)
SETTING = ONE_PLACE | words_of(lexicon.SETS_A_LANGUAGE_OR_CURRENCY) | {"is", "use"}
EITHER_OR = frozenset({"switch", "need", "truth", "consent"})
DATES = frozenset({"weekday", "month"})
LIKING = frozenset({"like", "likes", "喜欢"})
SUPPORTING = frozenset({"supports", "支持"})
RUNNING = frozenset({"run", "runs", "running", "运行", "跑"})


def is_one_of_many(statement: Statement, value: Token) -> bool:
    if statement.has(*ONE_AMONG_OTHERS) or _speaks_of_one_such(statement):
        return True
    if value.family in EITHER_OR or statement.has("only", "default"):
        return False
    earlier = statement.tokens[: statement.position(value)]
    if statement.has("may") or _is_offered(earlier):
        return True
    verb = _verb_before(earlier)
    if value.family in DATES:
        states = {"was", "were", "open", "closed", "off"}
        return any(token.spelling in states for token in statement.tokens)
    if verb.spelling.lower().startswith(DISTRIBUTING):
        return value.part == "name" or value.family == "tongue"
    if verb is not statement.tokens[0] and _is_a_plain_object(value, verb):
        return True
    if value.family in ("tongue", "currency"):
        return not any(token.text in SETTING for token in (verb, *_chinese_in(statement)))
    if earlier and earlier[-1].text == "by" and verb.spelling in ("used", "called", "read"):
        return True
    return _is_a_platform(statement, value, verb)


def _speaks_of_one_such(statement: Statement) -> bool:
    """As "one of the databases" does, or "a supported language", or "there is a translation"."""
    texts = [token.text for token in statement.tokens[:2]]
    return texts == ["1", "of"] or texts[0] == "is" or statement.tokens[0].spelling == "supported"


def _is_offered(earlier: Sequence[Token]) -> bool:
    """The nearest verb decides: in "support tickets are kept in Jira" nothing is supported."""
    if any(token.spelling in SUPPORTING for token in earlier):
        return True
    for token in reversed(earlier):
        if token.text in OFFERING or token.spelling in LIKING:
            return token.spelling not in ("tests", "dependencies", "deps", "imports")
        if token.text in ONE_PLACE | ATTRIBUTES | {"is", "use"} or token.part == "break":
            break
    return False


def _verb_before(earlier: Sequence[Token]) -> Token:
    words = (t for t in reversed(earlier) if t.part != "preposition" and t.text != "by")
    return next(words, EDGE)


def _chinese_in(statement: Statement) -> list[Token]:
    """In Chinese the verb may stand on either side of its value."""
    return [token for token in statement.tokens if not token.spelling.isascii()]


def _is_a_plain_object(value: Token, verb: Token) -> bool:
    """One thing exposes, highlights or syncs with many. Few verbs pick one, as "uses" does."""
    if value.part != "name" and value.family not in ("tongue", "currency"):
        return False
    if verb.spelling == "handles" or (verb.spelling == "writes" and value.family == "language"):
        return True
    is_a_verb = verb.part == "word" and verb.spelling.endswith("s") and bool(value.family)
    return is_a_verb and verb.text not in SETTING | ATTRIBUTES


def _is_a_platform(statement: Statement, value: Token, verb: Token) -> bool:
    """A service has one host, while a program runs on as many systems as it likes."""
    is_run = any(token.spelling in RUNNING for token in (verb, *_chinese_in(statement)))
    if verb.spelling == "live" and statement.has("is"):
        return True
    if value.text in PLATFORMS or value.family == "runtime":
        return is_run or verb.text not in ("is", "use")
    return is_run and value.part == "name" and value.spelling.isalpha() and not value.family
