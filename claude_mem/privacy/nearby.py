"""Finds a value that looks like a secret, in a sentence or a table column that speaks of one."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from claude_mem.privacy import labels
from claude_mem.privacy.sketch import Sketch
from claude_mem.privacy.spans import Span
from claude_mem.privacy.values import (
    UUID,
    looks_like_key,
    looks_like_password,
    may_be_password,
    trimmed,
)

REACH = 120
SHORTEST_KEY = 16
COMMIT_HASH = re.compile(r"[0-9a-f]{40}")

# "Pass" is mostly a verb, or a round of work.
_PASS = r"(?<![a-z])pass(?=\W{0,3}[:：=]| is\b| ?[是为])"
PASSWORD_LABEL = re.compile(rf"{labels.PASSWORD}|{_PASS}", re.IGNORECASE)
KEY_LABEL = re.compile(labels.KEY, re.IGNORECASE)
LOGIN_LABEL = re.compile(
    r"\b(?:(?:log|sign)[ -]?in (?:as|with|using)|creds|credentials|user(?:name)?\W+\w+\W+pass)\b"
    r"|\bauth ?[=:(]|登录|[账帐]号",
    re.IGNORECASE | re.ASCII,
)

CHUNK = re.compile(r"(?:(?!&\w{1,30}=|</)[!#-&(-+\--:<=?-_a-{}~])++")
PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,14}[.:?]?")
NAME_IN_FRONT = re.compile(r"(?:[*(\[]|[A-Za-z_.-]{1,60}+\**(?:[=:](?!//)|/(?!.*/)))*+")
# A sentence goes on after a colon or a YAML name, and into one that starts "It is".
SENTENCE_END = re.compile(
    r"(?:(?<!\.\.)(?<!e\.g)(?<!i\.e)[.!?](?=\s)|[。！？]|\n)"
    r"(?!\s*(?:it\b|(?:the )?new one|value\b|[就现]在?是|新的))",
    re.IGNORECASE,
)
AFTER_A_COLON = re.compile(r"(?:[:：=是为]|\bis)[*\s]*+(?![A-Z_]+=)(?:```\w*\s*)?")
NAMES_AN_ID = re.compile(
    r"(?:(?:\b(?:commit|sha\d*|md5|checksum|digest|fingerprint|revision|ticket|(?<!session )id)"
    r"|(?<!session)(?<!key)_id|提交|编号|单号)(?: is|[是为])?[ :：=`\"']*"
    r"|\b(?:user|host|branch|bucket|pod|class|function|table|column) `?)$",
    re.IGNORECASE | re.ASCII,
)
INTRODUCES = re.compile(
    r"(?:\b(?:is|was|be|use|(?:(?:re)?set|changed|updated|rotated)(?: it)? to)(?: now| still)?"
    r"|'s(?: now)?"
    r"|[:：=＝|是为成用→—–]了?|[-=]>| -)[\s*`\"'“‘「『【(（]*+(?:```\w*\s*)?(?:[\w.-]+/)?$",
    re.IGNORECASE,
)
NAMES_IT_AFTERWARDS = re.compile(
    r"[\s*`\"'”’」】]*(?:(?:is|was|as|for) (?:the|my|our|your|its|a) (?:[\w'-]+ ){0,3}"
    r"|(?:就?是|作为|当作?|做)\w{0,10})",
    re.IGNORECASE,
)
# In "the password reset timeout is 86400", the value belongs to another noun.
OTHER_SUBJECT = re.compile(
    r"^s?[ _-](?!(?:for|of|to|on|in|at|we|i|you|they|that|which|is|was|has|had|should|will|must"
    r"|now|here|got|\w+ed|\w+ly|reset to)\b)[a-z]|^(?-i:[A-Z])|\b(?:and|but)\b(?! it)"
    r"|[,，;；](?!\s*(?:it\b|which|现在|新的|[就改]))|\b(?:user(?:name)?|host|port|server) is"
    r"|\b(?:is|are) (?:in|on|at|stored|kept)\b|长度|时间|有效期|次数|策略|规则|字段|算法|接口|页面"
    r"|服务[是为用]|端口|用户名|[存放]在|模块|分支|错误|迭代|版本|\n *(?!value)\w+ ?[:=]",
    re.IGNORECASE,
)
# In "密码用X加密", X is a method.
ENDS_PHRASE = re.compile(
    r"(?! ?(?:加密|哈希|传输|存储|找回|校验|生成|发送|[位次秒]))(?![ -]rounds)"
)
# "Use mailer2 as the password service" names no password.
IS_HEAD_NOUN = re.compile(r"(?! (?!for|of|on|in|to|and|now)[a-z])(?![a-z_]|服务|模块|字段|接口)")
TABLE = re.compile(r"(?:^[^|\n]*+\|.*+\n?){3,}", re.MULTILINE)
CELL = re.compile(r"[^|\n]+")
PASSWORD_HEADING = re.compile(rf"(?:{labels.PASSWORD}|\bpass|\bpin)\W*$", re.IGNORECASE)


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


def find_nearby(sketch: Sketch) -> Iterator[Span]:
    text = sketch.text
    of_passwords = sketch.matches(PASSWORD_LABEL, labels.PASSWORD_CUES)
    of_keys = sketch.matches(KEY_LABEL, labels.KEY_CUES)
    of_logins = sketch.matches(LOGIN_LABEL, labels.LOGIN_CUES)
    if not (every_label := of_passwords + of_keys + of_logins):
        return
    passwords, keys, logins = (Mentions(text, one) for one in (of_passwords, of_keys, of_logins))
    for start, end in _values_in(text, sketch.around(every_label, REACH)):
        value = text[start:end]
        if _is_password(value, start, passwords):
            kind = "password"
        elif _is_key(value, start, keys):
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


def _is_password(value: str, start: int, mentions: Mentions) -> bool:
    end = start + len(value)
    if not mentions.are_near(start, end) or not may_be_password(value):
        return False
    return looks_like_password(value) or mentions.point_at(start, end)


def _is_key(value: str, start: int, mentions: Mentions) -> bool:
    end = start + len(value)
    if len(value) < SHORTEST_KEY or not mentions.are_near(start, end):
        return False
    if UUID.fullmatch(value) or COMMIT_HASH.fullmatch(value):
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
