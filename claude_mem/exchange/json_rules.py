"""Cuts a rule file that is written in JSON into passages. Its keys are their headings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from claude_mem.capture.kinds import kind_of
from claude_mem.core import jsonfile, limits
from claude_mem.core.phrases import Phrases
from claude_mem.core.text import printable, shorten
from claude_mem.exchange.markdown import LABEL_CHARACTERS, OTHER_SPACE
from claude_mem.exchange.passages import Passage, passages_of
from claude_mem.exchange.size import LONGEST_NAME, TOO_DEEP
from claude_mem.exchange.tags import is_bad_example, is_binding, words_of
from claude_mem.privacy.redaction import redact

START = re.compile(r'\s*+(?:(?://|#)[^\n]*+\s*+)*+(?:\{\s*+["}/]|\[\s*+(?:"[^\n]*"\s*[,\]]|\{))')
FENCED = re.compile(r"\s*+```jsonc?[ \t]*\n")
STRING_OR_SLACK = re.compile(
    r'(?P<kept>"(?:[^"\\]|\\.)*+"?|(?P<bracket>[\[\]{}]))'
    r"|(?://|#)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|,(?=\s*+(?://[^\n]*+\s*+)*+[\]}])"
)
"""Nothing parses these files, so people leave comments and trailing commas in them."""
SAYS_NOTHING = Phrases(
    "(cursor) rule(s), instruction(s), description, text, content, item(s), 规则"
)
NAMES = ("name", "title", "category", "id")
MOST_NAMES = 50


def split(text: str) -> tuple[str, str]:
    """The JSON that it starts with, if any, and the Markdown after that."""
    if FENCED.match(text) and text.count("```") == 2:
        text = re.sub("```(?:jsonc?)?", "", text)
    if not START.match(text):
        return "", text
    depth = 0
    for found in STRING_OR_SLACK.finditer(text):
        if bracket := found["bracket"]:
            depth += 1 if bracket in "[{" else -1
            if depth > limits.NESTING:
                raise jsonfile.BrokenFileError(TOO_DEEP, text.count("\n", 0, found.start()) + 1)
            if not depth:
                return text[: found.end()], text[found.end() :]
    return text, ""


def passages_in(text: str) -> Iterator[Passage]:
    strict = STRING_OR_SLACK.sub(lambda found: found["kept"] or "\n" * found[0].count("\n"), text)
    return _passages(jsonfile.parse(strict), Passage())


def _passages(value: Any, context: Passage) -> Iterator[Passage]:
    if not isinstance(value, dict | list):
        yield from passages_of(_text(value), context)
    elif isinstance(value, dict):
        for key, part in value.items():
            if isinstance(part, dict | list):
                yield from _passages(part, _under(key, context))
            elif _text(part) and key != "$schema":
                own = _under(key, context) if _changes_meaning(key) else None
                yield from passages_of(_text(part) if own else _field(key, part), own or context)
    elif _are_bare_names(value):
        yield from passages_of("; ".join(map(_text, value)), context)
    else:
        for item in filter(None, value):
            read = _one_rule if isinstance(item, dict) else _passages
            yield from read(item, context)


def _one_rule(fields: dict[str, Any], context: Passage) -> Iterator[Passage]:
    """An object in a list describes one rule, or names a group of them."""
    if fields.get("enabled") is False:
        return
    plain = {key: part for key, part in fields.items() if not isinstance(part, dict | list)}
    nested = {key: part for key, part in fields.items() if key not in plain}
    name = next((key for key in NAMES if isinstance(plain.get(key), str)), None)
    if name and len(fields) > 1:
        context = _under(plain.pop(name), context)
    said = sorted(plain.items(), key=lambda field: bool(_label(field[0])))
    yield from passages_of("; ".join(_field(*one) for one in said if _text(one[1])), context)
    yield from _passages(nested, context)


def _under(key: str, context: Passage) -> Passage:
    if _changes_meaning(key):
        return replace(context.led_by(words_of(key).capitalize()), wrapped_in=words_of(key))
    if not (label := _label(key)):
        return context
    if context.wrapped_in:
        return context.led_by(label)
    return replace(context, headings=(*context.headings, label))


def _changes_meaning(key: str) -> bool:
    words = words_of(key[:LABEL_CHARACTERS])
    return len(words) < LONGEST_NAME and (is_bad_example(words) or is_binding(words))


def _label(key: str) -> str:
    label = shorten(redact(_text(key)), LABEL_CHARACTERS)
    return "" if SAYS_NOTHING.fullmatch(words_of(label)) else label


def _field(key: str, value: object) -> str:
    return ": ".join(filter(None, (_label(key), _text(value))))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else OTHER_SPACE.sub(" ", printable(str(value))).strip()


def _are_bare_names(items: list[Any]) -> bool:
    return 1 < len(items) <= MOST_NAMES and all(
        not isinstance(item, dict | list)
        and len(text := _text(item)) < LONGEST_NAME
        and not text.endswith((".", "。"))
        and kind_of(text) == "fact"
        for item in items
    )
