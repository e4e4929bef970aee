"""Finds e-mail addresses and phone numbers."""

import re
from collections.abc import Iterator
from itertools import pairwise

from claude_mem.core.patterns import regex
from claude_mem.privacy.scanner import Scanner, Span

# One character for one, so that positions hold in the original.
TO_ASCII = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys("\u00a0\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)
HAS_WIDE = regex(f"[{re.escape(''.join(map(chr, TO_ASCII)))}]")
# git@host, noreply@host, logo@2x.png, name@1.2.patch and user@host:/path are nobody's address.
EMAIL = regex(
    r"(?<![\w.+-])(?!(?:git|root|ubuntu|ec2-user|no-?reply)@)[\w.+-]{1,64}@(?!\dx\.|\d+\.\d)"
    r"(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![\w-]|\.[A-Za-z]|:[/~]|:\d{2,5}\b)",
    re.ASCII,
)
IN_URL = regex(r"://(?:[^\s/:]*:[^\s/]*)?$")
REMOTE_COMMAND = regex(
    r".*\b(?:(?:auto)?ssh(?:-copy-id|fs)?|scp|sftp|rsync|mosh)(?![\w-])", re.IGNORECASE | re.ASCII
)
ARGUMENT = regex(r"-.*|.*[./].*[^.]|\.|in|to|into|as|(?:登录|连接?)?到?")

PHONE_NUMBER = "phone number"
_START = r"(?<![A-Za-z0-9_+])(?<!\d\.)"
_END = r"(?![A-WYZa-wyz0-9_]|[.:]\d)"
INTERNATIONAL = regex(
    r"(?<![0-9+])(?:\+|(?<![\w.-])00(?=[1-9]\d{0,2}[ -]))\d{1,15}(?:[ ().-]{1,3}\d{1,12}){0,6}",
    re.ASCII,
)
DIALLING_CODES = regex(r"\+[0-9]"), regex(r"00[1-9]")
FEWEST_DIGITS = 7
CHINESE_MOBILE = r"(?:86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
NORTH_AMERICAN = (
    r"(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]?|\d{3}[.-]\d{3}[.-]|[2-9]\d\d [2-9]\d\d[ -])\d{4}"
)
WITH_TRUNK_ZERO = (
    r"(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ -])(?:[1-9]\d{2,3}[ -]\d{3,4}|[1-9]\d{5,7})"
    r"|0[1-9][ .-][1-9]\d(?:[ .-]\d\d){3}|07\d{9}"
)
NATIONAL = regex(
    rf"(?:{_START}|(?i:(?<=tel)|(?<=[vw]x)))"
    rf"(?:{CHINESE_MOBILE}|{NORTH_AMERICAN}|{WITH_TRUNK_ZERO})"
    rf"{_END}(?!-\d{{5}}|-\w+-)",
    re.ASCII,
)
DIGITS = regex(
    rf"{_START}(?:\(\d{{1,4}}\) ?)?(?:\d{{7,13}}|\d{{1,6}}(?:[ .-]\d{{2,8}}){{1,4}}){_END}",
    re.ASCII,
)
CALLED_A_PHONE = regex(
    r"(?:(?:(?<![a-z])(?:(?:tele|cell)?phone|tel|fax|whatsapp|landline|hotline)(?![a-z])"
    r"|(?:\b(?:my|his|her|their|our|your|contact|office|home|work|mobile|cell)|'s) (?:new )?number"
    r"|电话|手机(?!端)|座机|热线|传真|联系方式|(?:我|他|她)的?号码)[^\d\n]{0,20}"
    r"|(?:\b(?:mobile|mob|cell)(?: is)?|\b(?:call|ring|dial|text|reach(?:ed|able)?|contact)"
    r"(?: (?:me|us|him|her|them)|(?: \w+){0,2} (?:at|on))?|联系[^\x00-\x7f]{0,4}|拨打|致电)"
    r"[ :.]{0,3})$",
    re.IGNORECASE | re.ASCII,
)
CALLED_SO_AFTERWARDS = regex(
    r" is (?:my|his|her|our|their) (?:number|phone|mobile|cell)|是.{1,4}的(?:电话|手机)"
)
CALLED_AN_ID = regex(
    r"(?:[#=]|/[\w.-]*/|[a-z]/|\d-|(?:(?<![a-z])(?:id|order|build|run|job|ticket|version|size"
    r"|invoice|sku|bytes|count|total)|(?-i:Id)|订单|单号|编号|流水号|时间戳)"
    r"(?: number)?(?: is|号?[是为]?)[ :\"-]{0,4})$",
    re.IGNORECASE | re.ASCII,
)
JOINS_A_LIST = regex(r" ?(?:[/,;、或和-]|or|and|或者)? ?")
DATE_OR_ADDRESS = regex(
    r"(?:19|20)\d\d([.-]?)[01]\d\1[0-3]\d\b|\d\d[.-]\d\d[.-]\d{4}\b|\d{1,3}(?:\.\d{1,3}){3}$"
    r"|\d+\.\d+$"
)


def find_contacts(scanner: Scanner) -> Iterator[Span]:
    if not scanner.text.isascii() and scanner.has(HAS_WIDE):
        scanner = Scanner(scanner.text.translate(TO_ASCII))
    text = scanner.text
    if "@" in text:
        for found in EMAIL.finditer(text):
            if not _is_login(text[max(0, found.start() - 120) : found.start()]):
                yield Span(*found.span(), "e-mail address")
    yield from _find_phones(scanner)


def _is_login(before: str) -> bool:
    """It is user@host in a URL, or after a command such as ssh with only arguments between."""
    line = before.rpartition("\n")[2]
    if not (command := REMOTE_COMMAND.match(line)):
        return bool(IN_URL.search(line))
    words = line[command.end() :].rstrip("`'\"").split()
    return all(
        ARGUMENT.fullmatch(word) or previous.startswith("-")
        for previous, word in pairwise(["", *words])
    )


def _find_phones(scanner: Scanner) -> Iterator[Span]:
    """Digits are more often a size or an id, so they need a form or a label."""
    text = scanner.text
    for found in INTERNATIONAL.finditer(text) if any(map(scanner.has, DIALLING_CODES)) else ():
        if length := _length_of_international(found[0]):
            yield Span(found.start(), found.start() + length, PHONE_NUMBER)
    if not scanner.has_digits(FEWEST_DIGITS, between=b" ().-"):
        return
    candidates = [*NATIONAL.finditer(text), *DIGITS.finditer(text)]
    last_end = 0
    for found in sorted(candidates, key=re.Match.start):
        if found.start() >= last_end and _is_phone(found, last_end):
            yield Span(*found.span(), PHONE_NUMBER)
            last_end = found.end()


def _is_phone(found: re.Match[str], last_end: int) -> bool:
    text, start = found.string, found.start()
    if sum(map(str.isdigit, found[0])) < FEWEST_DIGITS or DATE_OR_ADDRESS.match(found[0]):
        return False
    if last_end and JOINS_A_LIST.fullmatch(text, last_end, start):
        return True
    before = text[max(0, start - 40) : start]
    if CALLED_A_PHONE.search(before) or CALLED_SO_AFTERWARDS.match(text, found.end()):
        return True
    is_national = found.re.pattern == NATIONAL.pattern
    return is_national and not (CALLED_AN_ID.search(before) or _are_sizes(found[0]))


def _are_sizes(digits: str) -> bool:
    """As in "256 512 1024"."""
    groups = digits.split()
    return len(groups) > 1 and all(
        group.isdigit() and (int(group) % 32 == 0 or int(group) % 50 == 0) for group in groups
    )


def _length_of_international(digits: str) -> int:
    """Digits that follow a number, as in "(24 hours)", are not part of it."""
    import phonenumbers

    ends = [group.end() for group in re.finditer(r"\d+", digits) if group.end() > 7]
    possible = 0
    for end in reversed(ends):
        number = "+" + digits[:end].removeprefix("00").removeprefix("+")
        if phonenumbers.is_possible_number_string(number, "ZZ"):
            if phonenumbers.is_valid_number(phonenumbers.parse(number)):
                return end
            possible = possible or end
    return possible
