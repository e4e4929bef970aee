"""Finds secrets by the words around them, such as "password" and "API key"."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from string import ascii_letters

from claude_mem.core.languages import OTHERS, Language, plain_words
from claude_mem.core.patterns import regex
from claude_mem.core.text import HAS_UNSPACED, UNSPACED
from claude_mem.privacy.scanner import Keywords, Scanner, Span
from claude_mem.privacy.values import (
    DESCRIBES_ABROAD,
    RUN,
    UUID,
    VALUE,
    describes,
    has_jargon,
    is_no_secret,
    looks_like_key,
    looks_like_password,
    may_be_password,
    passphrase_at,
    span_of,
    trimmed,
    value_of,
)


def _either(listed: Iterable[str]) -> str:
    """A pattern for plain words of the language table."""
    parts = (re.escape(word).replace("_", "[ _-]?") for word in sorted(listed, key=len)[::-1])
    return "|".join(parts).replace(r"\*", r"[^\W\d_]{0,3}")


def _labels(column: Callable[[Language], str]) -> list[str]:
    """Also with their accents as separate characters, as text from macOS may have them."""
    listed = plain_words(column)
    return list(dict.fromkeys([*listed, *(unicodedata.normalize("NFD", one) for one in listed)]))


def _stems(labels: Iterable[str]) -> list[str]:
    return [label.rstrip("*").partition("_")[0] for label in labels]


_PASSWORDS = _labels(lambda language: language.password)
_KEYS = _labels(lambda language: language.key)
_LOGINS = _labels(lambda language: language.login)
_OF = _either(plain_words(lambda language: language.of))
_EQUALS = plain_words(lambda language: language.equals)
_SPACED_EQUALS = _either(word for word in _EQUALS if not HAS_UNSPACED.match(word))
_UNSPACED_EQUALS = _either(filter(HAS_UNSPACED.match, _EQUALS))
IS_ABROAD = regex(_either(plain_words(lambda language: language.password, OTHERS)), re.IGNORECASE)
"""A label in a language of which only the table's words are known."""

# Beside the table's labels, these are the spellings that code has.
PASSPHRASE = r"pass[ -]?phrase|(?:seed|recovery|secret) phrase|助记词"
PASSWORD = (
    rf"(?:{PASSPHRASE}|(?!(?<=1)pass|密码学|암호화)(?:{_either(_PASSWORDS)})"
    r"|(?<![a-z])(?:pwd|pw|psw|pswd|psk)(?![a-z])"
    r"|(?:_|(?-i:[a-z](?=Pass))|\b(?:db|store|key|require))pass(?![a-z])|(?-i:(?<=[a-z])Pwd))"
)
PASSWORD_KEYWORDS = Keywords(
    *_stems(_PASSWORDS), "pw", " ps", "助记", later={"pass": 7, "phrase": 9}
)
KEY = (
    r"(?:(?:api|access|secret|private|app|auth|signing|encryption|licen[cs]e|master|account"
    r"|subscription|admin|service|deploy)[ _-]?key|(?<=[a-z]_)key|token(?!i[sz])"
    rf"|sess(?:ion)?[ _-]?id|(?<![a-z])(?:ak|sk|sid)(?![a-z])|{_either(_KEYS)})"
)
KEY_KEYWORDS = Keywords(
    *_stems(_KEYS), "token", "auth", "sess", " ak ", " sk ", " sid ", later={"key": 13}
)

_END_OF_NAME = (
    r"(?:[_-]?(?:prod(?:uction)?|stag(?:e|ing)|dev|test|local|admin|root|old|new|\d\d?))?"
    r"""["'`*\]]{0,3}(?: ?[(（][^()（）\n]{1,30}[)）])?"""
)
_WHICH_ONE = rf"(?: (?:{_OF}|(?:that )?(?:we|i|you) used?) [\w .'@/-]{{1,40}}?)?"
_IS = (
    rf"{_END_OF_NAME}(?:{_WHICH_ONE}"
    rf"(?:\s(?:{_SPACED_EQUALS}|remains|(?:should|will) be|has been|(?P<to>to))|['’]s)"
    r"(?:\s(?:now|just|still|always|(?:(?:re)?set|changed) to))?:?\s++"
    rf"|{_WHICH_ONE}[ \t]*+(?P<sign>=>|:=|=(?!=)|[:：＝])(?:\*\*|__)?[^\S\n]*+"
    r"|\s?(?:[就都还也]|默认|统一|现在|已经?)?"
    rf"(?:{_UNSPACED_EQUALS}|(?:[改换设]|[设重]置|修改)[成为]了?)"
    r"[:：]?[^\S\n]*+|(?P<element>>)(?=[^<\n]{1,200}</)"
    r"|(?P<space>[ \t]++|(?<=[^\x00-\x7f])))"
)
PASSWORD_AND_VALUE = regex(rf"(?P<label>{PASSWORD}){_IS}{VALUE}", re.IGNORECASE)
KEY_AND_VALUE = regex(
    rf"(?:{KEY}s?|(?P<plain>(?<![a-z_-])key)|key|authorization: basic){_IS}{VALUE}",
    re.IGNORECASE,
)
PIN = regex(
    r"(?<![a-z])(?:(?:pin(?: ?(?:code|number|码))?|cv[vc]|(?:door|access|unlock) code)"
    rf"{_IS}|(?-i:PIN)\W{{1,5}})" + r"""["'`“「【]?(?P<bare>\d{4,12})(?![a-z\d]|[.-]\d)""",
    re.IGNORECASE,
)
PIN_KEYWORDS = Keywords(" pin", " cv", later={" code": 7})
UNSPACED_PASSWORD = regex(
    rf"(?:密码|口令)(?:是|为(?=\D{{2,10}}\d))[:：]?\s?(?P<bare>[{UNSPACED}]{{4,8}}"
    rf"|[{UNSPACED}]{{2,8}}\d[!-~]{{1,20}})(?=[，。；！\s]|$)"
)
# A value with other letters, such as Größe2031, is one only if it has a digit.
ACCENTED_PASSWORD = regex(
    rf"{PASSWORD}{_IS}[`\"'«„“]?(?=[!-~]{{0,40}}[À-ɏЀ-ӿ])(?=\D)(?=\S{{0,40}}\d)"
    r"(?P<bare>[!#-&(-+\--:<-_a-~À-ɏЀ-ӿ]{6,80})",
    re.IGNORECASE,
)
IS_PASSPHRASE = regex(PASSPHRASE, re.IGNORECASE)

ENDS_CLAUSE = regex(
    r"[ \t]{0,9}(?:$|[\r\n,;，。；！、()（—吧哦啊呀哈了别请]|不要|记[住得一]|です|입니다|이?야"
    r"|(?:and|but|so|btw|for|on|if|now)\b)"
)
# "Changing the password is risky" and "Forgot password: e-mail" do not say what the password is.
NOT_THE_SUBJECT = regex(
    r"(?:\b(?:(?!staging|testing|billing)[a-z]{2,}ing|about|with|of) (?:the|an?|your) (?:\w+ )?"
    r"|(?<!the )\b(?:forgot(?:ten)?|reset|change|confirm|show|invalid|wrong)[ _-]?"
    r"|忘记|找回|重置|修改)$",
    re.IGNORECASE,
)
SETS_IT = regex(r"\b(?:(?:re)?set|chang|updat|rotat|switch)\w* [\w' -]{0,30}$", re.IGNORECASE)

REACH = 120
SHORTEST_KEY = 16

# "Pass" is mostly a verb, or a round of work.
_PASS = r"(?<![a-z])pass(?=\W{0,3}[:：=]| is\b| ?[是为])"
PASSWORD_LABEL = regex(rf"{PASSWORD}|{_PASS}", re.IGNORECASE)
KEY_LABEL = regex(KEY, re.IGNORECASE)
LOGIN_LABEL = regex(
    r"\b(?:(?:log|sign)[ -]?in (?:as|with|using)|creds|credentials|user(?:name)?\W+\w+\W+pass)\b"
    rf"|\bauth ?[=:(]|(?u:{_either(_LOGINS)})",
    re.IGNORECASE | re.ASCII,
)
LOGIN_KEYWORDS = Keywords(*_stems(_LOGINS), "log", "sign", "cred", "user", "auth")

CHUNK = regex(r"(?:(?!&\w{1,30}=|</)[!#-&(-+\--:<=?-_a-{}~])++")
PLAIN_WORD = regex(r"[A-Za-z][a-z]{0,14}[.:?]?")
NAME_IN_FRONT = regex(r"(?:[*(\[]|[A-Za-z_.-]{1,60}+\**(?:[=:](?!//)|/(?!.*/)))*+")
# A sentence goes on after a colon or a YAML name, and into one that starts "It is".
SENTENCE_END = regex(
    r"(?:(?<!\.\.)(?<!e\.g)(?<!i\.e)[.!?](?=\s)|[。！？]|\n)"
    r"(?!\s*(?:it\b|(?:the )?new one|value\b|[就现]在?是|新的))",
    re.IGNORECASE,
)
AFTER_A_COLON = regex(r"(?:[:：=是为]|\bis)[*\s]*+(?![A-Z_]+=)(?:```\w*\s*)?")
NAMES_AN_ID = regex(
    r"(?:(?:\b(?:commit|sha\d*|md5|checksum|digest|fingerprint|revision|ticket|(?<!session )id)"
    r"|(?<!session)(?<!key)_id|提交|编号|单号)(?: is|[是为])?[ :：=`\"']*"
    r"|\b(?:user|host|branch|bucket|pod|class|function|table|column) `?)$",
    re.IGNORECASE | re.ASCII,
)
INTRODUCES = regex(
    rf"(?:\b(?:{_SPACED_EQUALS}|be|use|(?:(?:re)?set|changed|updated|rotated)(?: it)? to)"
    rf"(?: now| still)?|'s(?: now)?|{_UNSPACED_EQUALS}"
    r"|[:：=＝|成用→—–]了?|[-=]>| -)[\s*`\"'“‘「『【(（]*+(?:```\w*\s*)?(?:[\w.-]+/)?$",
    re.IGNORECASE,
)
NAMES_IT_AFTERWARDS = regex(
    r"[\s*`\"'”’」】]*(?:(?:is|was|as|for) (?:the|my|our|your|its|a) (?:[\w'-]+ ){0,3}"
    r"|(?:就?是|作为|当作?|做)\w{0,10})",
    re.IGNORECASE,
)
# In "the password reset timeout is 86400", the value belongs to another noun.
OTHER_SUBJECT = regex(
    rf"^s?[ _-](?!(?:{_OF}|{_SPACED_EQUALS}|we|i|you|they|that|which|has|had|should|will|must"
    r"|now|here|got|\w+ed|\w+ly|reset to)\b)[a-z]|^(?-i:[A-Z])|\b(?:and|but)\b(?! it)"
    r"|[,，;；](?!\s*(?:it\b|which|现在|新的|[就改]))|\b(?:user(?:name)?|host|port|server) is"
    r"|\b(?:is|are) (?:in|on|at|stored|kept)\b|长度|时间|有效期|次数|策略|规则|字段|算法|接口|页面"
    r"|服务[是为用]|端口|用户名|[存放]在|模块|分支|错误|迭代|版本|\n *(?!value)\w+ ?[:=]",
    re.IGNORECASE,
)
# In "密码用X加密", X is a method.
ENDS_PHRASE = regex(r"(?! ?(?:加密|哈希|传输|存储|找回|校验|生成|发送|[位次秒]))(?![ -]rounds)")
# "Use mailer2 as the password service" names no password.
IS_HEAD_NOUN = regex(r"(?! (?!for|of|on|in|to|and|now)[a-z])(?![a-z_]|服务|模块|字段|接口)")
TABLE = regex(r"(?:^[^|\n]*+\|.*+\n?){3,}", re.MULTILINE)
CELL = regex(r"[^|\n]+")
PASSWORD_HEADING = regex(rf"(?:{PASSWORD}|\bpass|\bpin)\W*$", re.IGNORECASE)


def find_labelled(scanner: Scanner) -> Iterator[Span]:
    """Values right after their label. There, even a plain word can be a secret."""
    # What was taken for one label's value may be the next label, as in "secret key: ...".
    for found in scanner.matches(PASSWORD_AND_VALUE, PASSWORD_KEYWORDS, overlapping=True):
        if phrase := _passphrase(found):
            yield Span(found.start("bare"), found.start("bare") + len(phrase), "password")
        if _is_password(found):
            yield span_of(found, "password")
    for found in scanner.matches(KEY_AND_VALUE, KEY_KEYWORDS, overlapping=True):
        if _is_key(found):
            yield span_of(found, "key or token")
    for found in scanner.matches(PIN, PIN_KEYWORDS):
        if not (found["to"] or found["space"]) or found[0].startswith("PIN"):
            yield span_of(found, "password")
    for found in scanner.matches(UNSPACED_PASSWORD, PASSWORD_KEYWORDS):
        if not has_jargon(found["bare"]):
            yield span_of(found, "password")
    if not scanner.text.isascii():
        for found in scanner.matches(ACCENTED_PASSWORD, PASSWORD_KEYWORDS):
            if found["space"] is None:
                yield span_of(found, "password")


def _passphrase(found: re.Match[str]) -> str:
    if found["quoted"] or not _says_what_it_is(found):
        return ""
    is_expected = bool(IS_PASSPHRASE.match(found["label"]))
    phrase = passphrase_at(found.string, found.start("bare"), is_expected=is_expected)
    if IS_ABROAD.fullmatch(found["label"]):  # Its grammar is unknown, so it takes a colon.
        return phrase if found["sign"] and not DESCRIBES_ABROAD.search(phrase) else ""
    return phrase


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
        return not (has_jargon(value) if is_sentence else describes(value))
    if (
        found["sign"] == "="
        or found["element"]
        or value.removesuffix("!").strip(ascii_letters + "-")
    ):
        return True
    word = value.rstrip("!")
    is_abroad = IS_ABROAD.fullmatch(found["label"])
    is_description = describes(word) or (is_abroad and DESCRIBES_ABROAD.fullmatch(word))
    is_plain_password = _says_what_it_is(found) and not is_description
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
    has_numbered_run = any(len(run) >= 8 and not run.isalpha() for run in RUN.findall(value))
    if found["sign"] == "=" and has_numbered_run:
        return not is_no_secret(value)
    return looks_like_key(value, shortest=8)


class Mentions:
    """Where one kind of label occurs in a text."""

    def __init__(self, text: str, labels: list[re.Match[str]]) -> None:
        self._text = text
        self._spans = [found.span() for found in labels]

    def words_before(self, start: int) -> str | None:
        """From the last label to a value, if they are in one sentence."""
        index = bisect_right(self._spans, start, key=lambda span: span[1])
        if not index or start - self._spans[index - 1][1] > REACH:
            return None
        words = self._text[self._spans[index - 1][1] : start]
        is_broken = SENTENCE_END.search(AFTER_A_COLON.sub(" ", words))
        return None if is_broken and re.search(r"\w|[.。] ", words) else words

    def words_after(self, end: int) -> str | None:
        """From a value to the next label, if they are in one sentence."""
        index = bisect_right(self._spans, end, key=lambda span: span[1])
        if index == len(self._spans) or not 0 <= self._spans[index][0] - end <= REACH:
            return None
        words = self._text[end : self._spans[index][0]]
        return None if SENTENCE_END.search(words) else words

    def are_near(self, start: int, end: int) -> bool:
        return self.words_before(start) is not None or self.words_after(end) is not None

    def point_at(self, start: int, end: int) -> bool:
        """The sentence says that this value is what the label names."""
        before, after = self.words_before(start), self.words_after(end)
        if before and INTRODUCES.search(before) and not OTHER_SUBJECT.search(before):
            return bool(ENDS_PHRASE.match(self._text, end))
        if not after or not NAMES_IT_AFTERWARDS.fullmatch(after):
            return False
        label = self._spans[bisect_right(self._spans, end, key=lambda span: span[1])]
        return bool(IS_HEAD_NOUN.match(self._text, label[1]))


def find_nearby(scanner: Scanner) -> Iterator[Span]:
    """Values that look like a secret, in a sentence or a table column that speaks of one."""
    text = scanner.text
    of_passwords = scanner.matches(PASSWORD_LABEL, PASSWORD_KEYWORDS)
    of_keys = scanner.matches(KEY_LABEL, KEY_KEYWORDS)
    of_logins = scanner.matches(LOGIN_LABEL, LOGIN_KEYWORDS)
    if not (every_label := of_passwords + of_keys + of_logins):
        return
    passwords, keys, logins = (Mentions(text, one) for one in (of_passwords, of_keys, of_logins))
    for start, end in _values_in(text, scanner.around(every_label, REACH)):
        value = text[start:end]
        if _is_nearby_password(value, start, passwords):
            kind = "password"
        elif _is_nearby_key(value, start, keys):
            kind = "key or token"
        elif logins.words_before(start) is not None and looks_like_password(value):
            kind = "password"
        else:
            continue
        if not NAMES_AN_ID.search(text[max(0, start - 24) : start]):
            yield Span(start, end, kind)
    if of_passwords and "|" in text:
        yield from _in_password_columns(text)


def _values_in(text: str, stretches: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    for chunk in (chunk for stretch in stretches for chunk in CHUNK.finditer(text, *stretch)):
        if 6 <= len(chunk[0]) <= 400 and not PLAIN_WORD.fullmatch(chunk[0]):
            name = NAME_IN_FRONT.match(chunk[0])
            start = chunk.start() + (name.end() if name else 0)
            yield start, start + len(trimmed(text[start : chunk.end()]))


def _is_nearby_password(value: str, start: int, mentions: Mentions) -> bool:
    end = start + len(value)
    if not mentions.are_near(start, end) or not may_be_password(value):
        return False
    return looks_like_password(value) or mentions.point_at(start, end)


def _is_nearby_key(value: str, start: int, mentions: Mentions) -> bool:
    end = start + len(value)
    if len(value) < SHORTEST_KEY or not mentions.are_near(start, end):
        return False
    if UUID.fullmatch(value) or (len(value) == 40 and not value.strip("0123456789abcdef")):
        return mentions.point_at(start, end)
    return looks_like_key(value, shortest=SHORTEST_KEY)


def _in_password_columns(text: str) -> Iterator[Span]:
    for table in TABLE.finditer(text):
        columns: set[int] | None = None
        position = table.start()
        for row in table[0].split("\n"):
            cells = list(CELL.finditer(text, position, position + len(row)))
            position += len(row) + 1
            if columns is None:
                columns = {n for n, cell in enumerate(cells) if PASSWORD_HEADING.search(cell[0])}
                continue
            for cell in (cell for n, cell in enumerate(cells) if n in columns):
                value = cell[0].strip(" \t\r`*")
                if CHUNK.fullmatch(value) and len(value) <= 200 and may_be_password(value):
                    start = cell.start() + cell[0].index(value)
                    yield Span(start, start + len(value), "password")
