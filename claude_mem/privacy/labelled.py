"""Finds secrets that have no shape of their own, by what is said in front of them."""

import re
from collections.abc import Iterator

from claude_mem.privacy.spans import Span
from claude_mem.text import UNSPACED

_VALUE = (
    r"""(?:[`"'“‘「](?P<quoted>[^`"'”’」\n]{1,200})[`"'”’」]"""
    r"""|(?P<bare>[!#-&(-+\--:<-_a-~][!#-&(-+\--_a-~]{0,199}))"""
)
_OF_SOMETHING = r"(?: (?:for|of|to|on|in|at) [\w .'@/-]{1,40}?)?"
_IS = (
    rf"""["'`*]{{0,2}}(?:{_OF_SOMETHING}(?:\s(?:is|was|remains|to)|['’]s)"""
    r"(?:\s(?:now|just|still|always|set to|changed to))?:?\s+"
    rf"|{_OF_SOMETHING}\s?(?P<sign>=>|:=|[=:：])[ \t]*"
    r"|\s?(?:[就都还也]|默认|统一|现在|已经?)?(?:是|为|用|[改换设][成为]了?|设置[成为])[:：]?\s?"
    r"|(?P<space>\s|(?<=[^\x00-\x7f])))"
)
PASSWORD = re.compile(
    rf"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|pw|pin code)|_pass|密码|口令){_IS}{_VALUE}",
    re.IGNORECASE,
)
KEY = re.compile(
    rf"(?:(?P<plain>(?<![a-z_-])key)|key|token|secret|credentials?|bearer|authorization: basic"
    rf"|密钥|秘钥|私钥|令牌|凭证){_IS}{_VALUE}",
    re.IGNORECASE,
)
IN_URL = re.compile(r"://[^\s/:@]{0,100}:(?P<bare>[^\s/]{1,200})@(?=[\w\[])")
AFTER_USER = re.compile(
    r"(?:\s(?:-u|--user)[ =]['\"]?[\w.@-]{1,60}:|\bmysql(?:dump)?\b[^\n]{0,80}?\s-p"
    r"|(?:\b(?:log ?in|creds|credentials)(?: is| are| with| as|:)|[账帐]号(?:和?密码)?[是为:：]?)"
    r"\s?[\w.@-]{1,60}\s?/\s?)" + _VALUE,
    re.IGNORECASE,
)
UNSPACED_PASSWORD = re.compile(
    rf"(?:密码|口令)(?:是|为)[:：]?\s?(?P<bare>[{UNSPACED}]{{2,8}}[!-~]{{0,20}})(?=[，。；！\s]|$)"
)
DESCRIBES = re.compile(
    "[的在用由从不必存要空错啥吗位个]|通过|加密|明文|密文|什么|多少|一样|随机|默认|哈希|敏感|动态"
)

NAMES_A_PLACE = re.compile(
    r"\$[{(]?[A-Za-z_]+[})]?$|\$\{|%\w+%$|[<{\[]|[~.]{0,2}/[\w.-]+/|\w+://|\.env"
    r"|[A-Z]+\d?(?:_[A-Z]+\d*)+$|[A-Za-z_]+(?:\.[A-Za-z_]+)+(?:$|[(\[])|[A-Za-z_]+[(\[]"
    r"|[a-z_-]+(?:/[a-z_.-]+)+$"
)
STANDS_IN = re.compile(
    r"(?:[*x.•_-]+|(?:my|db|user)?[_-]?(?:pass(?:word|wd)?|pwd|pw|secret)|your.*|.*[_-]here"
    r"|.*\.\.\.|str(?:ing)?|text|none|null|nil|true|false|undefined|redacted|example|placeholder|"
    r"(?:[bs]crypt|argon2\w*|pbkdf2|sha-?\d+|md5|aes(?:-?\d+)?|base64|utf-?8|sm[234]|1password"
    r"|bitwarden|vault|\d+\+?-(?:char|bit|byte|digit)s?)(?:-[a-z]+)*|\d{1,2}(?:-\d{1,3}|\+))$",
    re.IGNORECASE,
)
IS_A_QUALITY = re.compile(
    r"(?:[a-z-]*(?:ed|ing|ly|[ai]ble|al|ive|ory|ary|ous|ent|ant|less|ful|valid|correct|secure)"
    r"|wrong|right|empty|blank|weak|strong|long|short|same|fine|okay|safe|private|public|unique"
    r"|random|hidden|unknown|known|sent|kept|reset|unset|gone|lost|stale|there|here|elsewhere"
    r"|plaintext|cleartext|shown|given|forgotten|below|above|expire|change|login|continue|good)$",
    re.IGNORECASE,
)
ENDS_CLAUSE = re.compile(r"\s*(?:$|[\n,;，。；、)]|[^\x00-\x7f]|(?:and|but|so|btw|for|on|if)\b)")
CLOSING_MARKS = ".:;?)"


def find_labelled(text: str) -> Iterator[Span]:
    for found in _overlapping(PASSWORD, text):
        if _is_password(found):
            yield _span(found, "password")
    for found in _overlapping(KEY, text):
        if _is_key(found):
            yield _span(found, "key or token")
    for found in IN_URL.finditer(text):
        if not _is_no_secret(_value(found)):
            yield _span(found, "password in a URL")
    for found in AFTER_USER.finditer(text):
        if not _is_no_secret(_value(found)) and len(_value(found)) > 3:
            yield _span(found, "password")
    for found in UNSPACED_PASSWORD.finditer(text):
        if not DESCRIBES.search(found["bare"]):
            yield _span(found, "password")


def _overlapping(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """What was taken for one label's value may be the next label, as in "secret key: ..."."""
    position = 0
    while found := pattern.search(text, position):
        yield found
        position = found.start() + 2


def _is_password(found: re.Match[str]) -> bool:
    value = _value(found)
    if len(value) < 4 or _is_no_secret(value):
        return False
    if found["space"] is not None:
        return bool(re.search(r"\d", value)) and len(value) >= 6 and " " not in value
    if found["quoted"]:
        return not IS_A_QUALITY.match(value)
    if found["sign"] == "=" or not re.fullmatch(r"[A-Za-z][a-z]*(?:-[a-z]+){0,2}", value):
        return True
    is_last = found["bare"] != value or ENDS_CLAUSE.match(found.string, found.end())
    return bool(is_last) and not IS_A_QUALITY.match(value)


def _is_key(found: re.Match[str]) -> bool:
    value = _value(found)
    if " " in value or _is_no_secret(value):
        return False
    if re.fullmatch(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value, re.IGNORECASE):
        return not found["plain"]
    # Cache keys and column names are words joined by marks; a secret has one long mixed run.
    least = 16 if found["plain"] or found["space"] is not None else 8
    runs = [run for run in re.findall(r"[A-Za-z0-9+/]+", value) if len(run) >= least]
    mixed = (len(re.findall(r"\d+|[A-Z]+", run)) for run in runs if re.search(r"\d", run))
    is_assigned = found["sign"] == "=" and not found["plain"]
    return any(changes >= 3 or is_assigned for changes in mixed) or any(len(r) >= 32 for r in runs)


def _is_no_secret(value: str) -> bool:
    return bool(NAMES_A_PLACE.match(value) or STANDS_IN.match(value))


def _value(found: re.Match[str]) -> str:
    return found.groupdict().get("quoted") or found["bare"].rstrip(CLOSING_MARKS)


def _span(found: re.Match[str], kind: str) -> Span:
    start = found.start("bare" if found["bare"] else "quoted")
    return Span(start, start + len(_value(found)), kind)
