"""Finds passwords by their place in a URL, a command or a user and password pair."""

import re
from collections.abc import Iterator

from claude_mem.privacy.labels import LOGIN_CUES, VALUE, span_of, value_of
from claude_mem.privacy.sketch import Cues, Sketch
from claude_mem.privacy.spans import Span
from claude_mem.privacy.values import is_no_secret, looks_like_password, may_be_password
from claude_mem.privacy.words import describes

IN_URL = re.compile(r"://(?P<user>[^\s/:\[]{0,100}):(?P<bare>(?:(?!://)[!-~]){1,200})@(?=[\w\[])")
PORT_AND_PATH = re.compile(r"(?:\d{1,5}|\$\{?\w+\}?)[/?]")
WITHOUT_SCHEME = re.compile(
    r"(?<![\w./:-])(?!mailto:|npm:)[\w.-]{1,60}+(?P<mark>[:/])(?P<bare>(?!//)[!#-&(-~]{1,100})"
    r"@(?:(?P<driver>(?:tcp|unix)?\(|/)|(?!sha\d|v?\d+(?:\.\d+){0,2}(?![\d.]))\w)",
    re.ASCII,
)

_OPTIONS = r"\b(?:[^\n|;&]|(?<=\\)\n){0,160}?\s"
IN_COMMAND = re.compile(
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
AFTER_OPTION = re.compile(
    r"(?:\s(?:-[pP]|--pass|--auth)[ =]|\bAUTH |(?i:\bidentified by )"
    r"|\becho (?=\S{1,100} ?\| ?sudo -S)|\s(?:-u|--user)[ =]['\"]?[\w.@-]{1,60}:)" + VALUE
)
# Each of those two needs one of these.
OPTION = re.compile(r"-(?<=\s-)(?:[aPpSUuw]|-[apu])")
COMMAND_CUES = Cues("auth ", "identified ", "password ")
PAIR = re.compile(
    r"(?:\b(?:(?:log|sign) ?in|creds|credentials|user(?:name)?/pass(?:word)?)"
    r"(?: is| are| with| as|:)|(?:[账帐][号户](?:[和/]?密码)?|[账帐]密|用户名[和/]?密码)[是为:：]?)"
    r"\s{0,3}(?P<user>[\w.@-]{1,60})\s?/\s?" + VALUE,
    re.IGNORECASE | re.ASCII,
)
ACCOUNT = re.compile(r"admin\w*|root|test\w*|guest|demo|postgres|sa|.+@.+")


def find_logins(sketch: Sketch) -> Iterator[Span]:
    text = sketch.text
    if "@" in text:
        for found in IN_URL.finditer(text):
            if _is_in_url(found):
                yield Span(*found.span("bare"), "password in a URL")
        for found in WITHOUT_SCHEME.finditer(text):
            if _is_before_host(found):
                yield Span(*found.span("bare"), "password in a URL")
    if sketch.has(OPTION) or sketch.starts(COMMAND_CUES):
        for found in IN_COMMAND.finditer(text):
            if len(value_of(found)) > 3 and not is_no_secret(value_of(found)):
                yield span_of(found, "password")
        for found in AFTER_OPTION.finditer(text):
            if looks_like_password(value_of(found)):
                yield span_of(found, "password")
    for found in sketch.matches(PAIR, LOGIN_CUES):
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
    is_role = re.fullmatch(r"editor|viewer|member|owner|staff|superuser", value) or describes(value)
    is_account = user == value or ACCOUNT.fullmatch(user)
    return bool(is_account) and len(value) > 3 and not (is_role or is_no_secret(value))
