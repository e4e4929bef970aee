"""Finds a value that directly follows its label. There, even a plain word can be a secret."""

import re
from collections.abc import Iterator

from claude_mem.core.text import UNSPACED
from claude_mem.privacy import labels
from claude_mem.privacy.labels import VALUE, span_of, value_of
from claude_mem.privacy.sketch import Cues, Sketch
from claude_mem.privacy.spans import Span
from claude_mem.privacy.values import UUID, is_no_secret, looks_like_key, may_be_password
from claude_mem.privacy.words import describes, is_shop_talk, passphrase_at

_END_OF_NAME = (
    r"(?:[_-]?(?:prod(?:uction)?|stag(?:e|ing)|dev|test|local|admin|root|old|new|\d\d?))?"
    r"""["'`*\]]{0,3}(?: ?[(（][^()（）\n]{1,30}[)）])?"""
)
_WHICH_ONE = r"(?: (?:for|of|to|on|in|at|(?:that )?(?:we|i|you) used?) [\w .'@/-]{1,40}?)?"
_IS = (
    rf"{_END_OF_NAME}(?:{_WHICH_ONE}"
    r"(?:\s(?:is|was|remains|(?:should|will) be|has been|(?P<to>to))|['’]s)"
    r"(?:\s(?:now|just|still|always|(?:(?:re)?set|changed) to))?:?\s++"
    rf"|{_WHICH_ONE}[ \t]*+(?P<sign>=>|:=|=(?!=)|[:：＝])(?:\*\*|__)?[^\S\n]*+"
    r"|\s?(?:[就都还也]|默认|统一|现在|已经?)?(?:是|为|(?:[改换设]|[设重]置|修改)[成为]了?)"
    r"[:：]?[^\S\n]*+|(?P<element>>)(?=[^<\n]{1,200}</)"
    r"|(?P<space>[ \t]++|(?<=[^\x00-\x7f])))"
)
PASSWORD = re.compile(rf"(?P<label>{labels.PASSWORD}){_IS}{VALUE}", re.IGNORECASE)
KEY = re.compile(
    rf"(?:{labels.KEY}s?|(?P<plain>(?<![a-z_-])key)|key|authorization: basic){_IS}{VALUE}",
    re.IGNORECASE,
)
PIN = re.compile(
    r"(?<![a-z])(?:(?:pin(?: ?(?:code|number|码))?|cv[vc]|(?:door|access|unlock) code)"
    rf"{_IS}|(?-i:PIN)\W{{1,5}})" + r"""["'`“「【]?(?P<bare>\d{4,12})(?![a-z\d]|[.-]\d)""",
    re.IGNORECASE,
)
PIN_CUES = Cues(" pin", " cv", later={" code": 7})
UNSPACED_PASSWORD = re.compile(
    rf"(?:密码|口令)(?:是|为(?=\D{{2,10}}\d))[:：]?\s?(?P<bare>[{UNSPACED}]{{4,8}}"
    rf"|[{UNSPACED}]{{2,8}}\d[!-~]{{1,20}})(?=[，。；！\s]|$)"
)
IS_PASSPHRASE = re.compile(labels.PASSPHRASE, re.IGNORECASE)

ENDS_CLAUSE = re.compile(
    r"[ \t]{0,9}(?:$|[\r\n,;，。；！、()（—吧哦啊呀哈了别请]|不要|记[住得一]"
    r"|(?:and|but|so|btw|for|on|if|now)\b)"
)
# "Changing the password is risky" and "Forgot password: e-mail" do not say what the password is.
NOT_THE_SUBJECT = re.compile(
    r"(?:\b(?:(?!staging|testing|billing)[a-z]{2,}ing|about|with|of) (?:the|an?|your) (?:\w+ )?"
    r"|(?<!the )\b(?:forgot(?:ten)?|reset|change|confirm|show|invalid|wrong)[ _-]?"
    r"|忘记|找回|重置|修改)$",
    re.IGNORECASE,
)
SETS_IT = re.compile(r"\b(?:(?:re)?set|chang|updat|rotat|switch)\w* [\w' -]{0,30}$", re.IGNORECASE)


def find_labelled(sketch: Sketch) -> Iterator[Span]:
    # What was taken for one label's value may be the next label, as in "secret key: ...".
    for found in sketch.matches(PASSWORD, labels.PASSWORD_CUES, overlapping=True):
        if phrase := _passphrase(found):
            yield Span(found.start("bare"), found.start("bare") + len(phrase), "password")
        if _is_password(found):
            yield span_of(found, "password")
    for found in sketch.matches(KEY, labels.KEY_CUES, overlapping=True):
        if _is_key(found):
            yield span_of(found, "key or token")
    for found in sketch.matches(PIN, PIN_CUES):
        if not (found["to"] or found["space"]) or found[0].startswith("PIN"):
            yield span_of(found, "password")
    for found in sketch.matches(UNSPACED_PASSWORD, labels.PASSWORD_CUES):
        if not is_shop_talk(found["bare"]):
            yield span_of(found, "password")


def _passphrase(found: re.Match[str]) -> str:
    if found["quoted"] or not _says_what_it_is(found):
        return ""
    is_expected = bool(IS_PASSPHRASE.match(found["label"]))
    return passphrase_at(found.string, found.start("bare"), is_expected=is_expected)


def _is_password(found: re.Match[str]) -> bool:
    value = value_of(found)
    if len(value) < 4 or is_no_secret(value):
        return False
    if not _says_what_it_is(found) and not found["sign"]:
        if found["to"] or " " in value:
            return False
        is_option = found.string.endswith("--", 0, found.start()) and not describes(value)
        return may_be_password(value) or (is_option and _is_last(found))
    if found["quoted"]:
        is_sentence = " " in value or not value.isascii()
        return not (is_shop_talk(value) if is_sentence else describes(value))
    if found["sign"] == "=" or found["element"] or not re.fullmatch(r"[A-Za-z-]+!?", value):
        return True
    is_plain_password = _says_what_it_is(found) and not describes(value.rstrip("!"))
    return may_be_password(value) or (is_plain_password and _is_last(found))


def _says_what_it_is(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 40) : found.start()]
    if found["to"]:
        return bool(SETS_IT.search(before))
    return found["space"] is None and not NOT_THE_SUBJECT.search(before)


def _is_last(found: re.Match[str]) -> bool:
    is_closed = found["bare"] != value_of(found).rstrip("!")
    return is_closed or bool(ENDS_CLAUSE.match(found.string, found.end()))


def _is_key(found: re.Match[str]) -> bool:
    value = value_of(found)
    if " " in value:
        return False
    if UUID.fullmatch(value):
        return not found["plain"]
    if found["plain"] or found["space"] is not None:
        return looks_like_key(value, shortest=16)
    has_numbered_run = any(re.search(r"\d", run) for run in re.findall(r"[A-Za-z0-9]{8,}", value))
    if found["sign"] == "=" and has_numbered_run:
        return not is_no_secret(value)
    return looks_like_key(value, shortest=8)
