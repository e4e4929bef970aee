"""Finds secrets by their format: keys, tokens, and passwords in URLs, commands and logins."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from claude_mem.core.patterns import regex
from claude_mem.privacy.scanner import Keywords, Run, Scanner, Span
from claude_mem.privacy.values import (
    VALUE,
    describes,
    is_no_secret,
    looks_like_password,
    may_be_password,
    span_of,
    value_of,
)

SHORTEST = 20
TOKEN_RUN, WORD_RUN = Run("_+/=.:-"), Run("_-")
REST_OF_TOKEN = regex(r"(?:[.]?[\w+/=-])++", re.ASCII)
# Some of the library's patterns are quadratic, so they see one short piece at a time.
PIECE = regex(r"[^\n]{1,1000}(?:\s|\Z)|[^\n]{1000}")
READ_ELSEWHERE = ("Basic Auth Credentials", "Private Key", "Public IP (ipv4)")

# The library's slow patterns, by the shortest run of [\w-] that a match of theirs holds.
SHORTEST_RUNS = {
    "Cloudant Credentials": 24,
    "Discord Bot Token": 27,
    "Mailchimp Access Key": 32,
    "Telegram Bot Token": 35,
    "IBM Cloud IAM Key": 44,
    "IBM COS HMAC Credentials": 48,
    "SoftLayer Credentials": 64,
}

NEWER_SHAPES = {
    "Anthropic API key": r"sk-ant-[\w-]{16}",
    "API key": r"sk-(?=[\w-]{0,40}[A-Za-z0-9]{20})|(?:gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{30}",
    "GitHub token": r"github_pat_\w{20}|gh[pousr]_[A-Za-z0-9]{20}",
    "Google API key": r"AIza[\w-]{30}|ya29\.[\w-]{20}|GOCSPX-[\w-]{20}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30}",
    "npm token": r"npm_[A-Za-z0-9]{30}",
    "Stripe key": r"(?:[rs]k_(?:live|test)|whsec)_[A-Za-z0-9]{16}",
    "Slack token": r"(?:xox[a-z]|xapp)-\d[\w-]{12}",
    "Alibaba Cloud key": r"LTAI[A-Za-z0-9]{12}",
    "Tencent Cloud key": r"AKID[A-Za-z0-9]{20}",
    "Vault token": r"hv[sb]\.[\w-]{24}",
}
# In a path or after a digest's name, a random run is an id and opens nothing.
LONG_RUN = regex(r"(?<![A-Za-z0-9/+_-])[A-Za-z0-9+]{32,}+")
CHANGE_OF_CLASS = regex(r"(?=[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z])")
LEAST_CHANGES = 0.28
PRIVATE_KEY = regex(
    r"(?:-{4,5} ?)?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-*+"
    r"(?:(?:\s|\\n)*+(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z-]{4,20}: [^\n]*+))++"
    r"(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{0,15}+(?:\s|\\n)*+(?:=\w{4}\s*+)?-++ ?END [A-Z0-9 ]{1,50}-*+)?"
)

IN_URL = regex(r"://(?P<user>[^\s/:\[]{0,100}):(?P<bare>(?:(?!://)[!-~]){1,200})@(?=[\w\[])")
PORT_AND_PATH = regex(r"(?:\d{1,5}|\$\{?\w+\}?)[/?]")
WITHOUT_SCHEME = regex(
    r"(?<![\w./:-])(?!mailto:|npm:)[\w.-]{1,60}+(?P<mark>[:/])(?P<bare>(?!//)[!#-&(-~]{1,100})"
    r"@(?:(?P<driver>(?:tcp|unix)?\(|/)|(?!sha\d|v?\d+(?:\.\d+){0,2}(?![\d.]))\w)",
    re.ASCII,
)

_OPTIONS = r"\b(?:[^\n|;&]|(?<=\\)\n){0,160}?\s"
IN_COMMAND = regex(
    rf"(?:\b(?:(?:mysql\w*|mariadb\w*|7z|unrar|rar){_OPTIONS}-p"
    rf"|(?:sshpass(?=\s+-p)|mongo\w*|(?:docker|podman|registry|az|oc|cf) login){_OPTIONS}-p[ =]?"
    rf"|(?:redis|valkey)-cli{_OPTIONS}(?:-a|--pass|AUTH|auth) "
    rf"|(?:sqlcmd|bcp|mosquitto_\w+|ipmitool|(?:un)?zip){_OPTIONS}-P ?"
    rf"|ldap[a-z]+{_OPTIONS}-w ?|smbclient{_OPTIONS}-U ?[\w\\/.-]{{1,60}}%"
    rf"|(?:curl|https?){_OPTIONS}(?:-u|-a|--user|--auth)[ =]?['\"]?[\w.@-]{{1,60}}:)"
    r"|(?i:\bidentified (?:with \w{1,40} )?by |\b(?:with|encrypted|login) password )(?=['\"]))"
    + VALUE,
    re.ASCII,
)
# In other programs these options are as often a port, a folder or a group.
AFTER_OPTION = regex(
    r"(?:\s(?:-[pP]|--pass|--auth)[ =]|\bAUTH |(?i:\bidentified by )"
    r"|\becho (?=\S{1,100} ?\| ?sudo -S)|\s(?:-u|--user)[ =]['\"]?[\w.@-]{1,60}:)" + VALUE
)
# Each of those two needs one of these.
OPTION = regex(r"-(?<=\s-)(?:[aPpSUuw]|-[apu])")
COMMAND_KEYWORDS = Keywords("auth ", "identified ", "password ")
PAIR_KEYWORDS = Keywords("log", "sign", "cred", "user", "账", "帐", "用户名")
PAIR = regex(
    r"(?:\b(?:(?:log|sign) ?in|creds|credentials|user(?:name)?/pass(?:word)?)"
    r"(?: is| are| with| as|:)|(?:[账帐][号户](?:[和/]?密码)?|[账帐]密|用户名[和/]?密码)[是为:：]?)"
    r"\s{0,3}(?P<user>[\w.@-]{1,60})\s?/\s?" + VALUE,
    re.IGNORECASE | re.ASCII,
)
ACCOUNTS = ("root", "guest", "demo", "postgres", "sa")
ROLES = ("editor", "viewer", "member", "owner", "staff", "superuser")


def find_private_keys(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from (Span(*key.span(), "private key") for key in PRIVATE_KEY.finditer(text))


def find_tokens(scanner: Scanner) -> Iterator[Span]:
    """With detect-secrets' patterns, and a few newer ones."""
    if not scanner.has_run(TOKEN_RUN, SHORTEST):
        return
    text = scanner.text
    shaped = [one for piece in PIECE.finditer(text) for one in _shaped(piece)]
    long_runs = LONG_RUN.finditer(text) if scanner.has_run(TOKEN_RUN, 32) else ()
    random_runs = [run for run in long_runs if _is_random(run[0])]
    # Found once, since a long run may hold the start of a token many times over.
    runs = [run.span() for run in REST_OF_TOKEN.finditer(text)] if shaped or random_runs else []
    for kind, found in shaped:
        first = found.end() - len(found[0].lstrip(' \t=:"'))
        last = _end_of_token(runs, found.start() + len(found[0].rstrip(' \t\n"')))
        is_inside_word = first > 0 and text[first - 1].isascii() and text[first - 1].isalnum()
        if last - first >= SHORTEST and not is_inside_word:
            yield Span(first, last, kind)
    for run in random_runs:
        yield Span(run.start(), _end_of_token(runs, run.end()), "key or token")


def _shaped(piece: re.Match[str]) -> Iterator[tuple[str, re.Match[str]]]:
    scanner, text, (start, end) = Scanner(piece[0]), piece.string, piece.span()
    if scanner.has_run(TOKEN_RUN, SHORTEST):
        for kind, pattern in _patterns():
            if kind not in SHORTEST_RUNS or scanner.has_run(WORD_RUN, SHORTEST_RUNS[kind]):
                for found in pattern.finditer(text, start, end):
                    yield kind, found


def _end_of_token(runs: list[tuple[int, int]], position: int) -> int:
    begun = bisect_right(runs, position, key=lambda run: run[0])
    return max(position, runs[begun - 1][1]) if begun else position


def _is_random(run: str) -> bool:
    """A name in camel case changes class once a word, and a commit's hash has only one case."""
    has_all_classes = all(any(map(test, run)) for test in (str.islower, str.isupper, str.isdigit))
    return has_all_classes and len(CHANGE_OF_CLASS.findall(run)) >= LEAST_CHANGES * len(run)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    return [(kind, re.compile(shape, re.ASCII)) for kind, shape in NEWER_SHAPES.items()] + [
        (kind, pattern)
        for kind, detector in detectors.items()
        if kind not in READ_ELSEWHERE
        for pattern in getattr(detector, "denylist", ())
    ]


def find_logins(scanner: Scanner) -> Iterator[Span]:
    text = scanner.text
    if "@" in text:
        for found in IN_URL.finditer(text):
            if _is_in_url(found):
                yield Span(*found.span("bare"), "password in a URL")
        for found in WITHOUT_SCHEME.finditer(text):
            if _is_before_host(found):
                yield Span(*found.span("bare"), "password in a URL")
    if scanner.has(OPTION) or scanner.starts(COMMAND_KEYWORDS):
        for found in IN_COMMAND.finditer(text):
            if len(value_of(found)) > 3 and not is_no_secret(value_of(found)):
                yield span_of(found, "password")
        for found in AFTER_OPTION.finditer(text):
            if looks_like_password(value_of(found)):
                yield span_of(found, "password")
    for found in scanner.matches(PAIR, PAIR_KEYWORDS):
        if _is_pair(found["user"], value_of(found)):
            yield span_of(found, "password")


def _is_in_url(found: re.Match[str]) -> bool:
    """In host:8080/@scope/name, what follows the colon is a port."""
    value = found["bare"]
    if PORT_AND_PATH.match(value):
        is_host = "." in found["user"] or found["user"] == "localhost"
        return not is_host and looks_like_password(value)
    is_two_words = re.fullmatch(r"[A-Za-z]+[/.][A-Za-z]+|\d+", value)
    return bool(is_two_words) or looks_like_password(value) or not is_no_secret(value)


def _is_before_host(found: re.Match[str]) -> bool:
    value = found["bare"]
    if found["driver"] and found["mark"] == ":":
        return not is_no_secret(value)
    # "Contact:bob1984@mail.example" has the same form.
    return looks_like_password(value)


def _is_pair(user: str, value: str) -> bool:
    """A plain word counts after an account's name, and not in "Google/GitHub" or "admin/editor"."""
    if may_be_password(value):
        return True
    is_account = (
        user in (value, *ACCOUNTS) or user.startswith(("admin", "test")) or "@" in user[1:-1]
    )
    is_role = value in ROLES or describes(value)
    return is_account and len(value) > 3 and not (is_role or is_no_secret(value))
