"""Finds e-mail addresses and phone numbers."""

import re
from collections.abc import Iterator

from claude_mem.privacy.spans import Span

# git@host, logo@2x.png and name@1.2.patch are not addresses.
EMAIL = re.compile(
    r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?!\dx\.|\d+\.\d)"
    r"(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![\w-])",
    re.ASCII,
)
DIGITS = re.compile(r"(?<![\w.:/=#-])[+(]?\d[\d ().-]{5,22}\d(?![\w/]|[.:-]\d)", re.ASCII)
GROUPED = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}|0\d{2,3}-\d{7,8}")
CHINESE_MOBILE = re.compile(r"(?:86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}")
CALLED_A_PHONE = re.compile(r"(?:phone|mobile|cell|tel|call|whatsapp|电话|手机)\D{0,20}$", re.I)
DATE = re.compile(r"\d{4}[.-]\d\d?[.-]\d\d?\b")


def find_contacts(text: str) -> Iterator[Span]:
    if "@" in text:
        yield from (Span(*found.span(), "e-mail address") for found in EMAIL.finditer(text))
    for found in DIGITS.finditer(text):
        if _is_phone(found[0], text[max(0, found.start() - 30) : found.start()]):
            yield Span(*found.span(), "phone number")


def _is_phone(digits: str, before: str) -> bool:
    """Bare digits are far more often a size, an id or a time, so they need a form or a label."""
    if digits.startswith("+"):
        import phonenumbers

        return phonenumbers.is_possible_number_string(digits, "ZZ")
    if GROUPED.fullmatch(digits) or CHINESE_MOBILE.fullmatch(digits):
        return True
    is_labelled = CALLED_A_PHONE.search(before) and not DATE.match(digits)
    return bool(is_labelled) and sum(map(str.isdigit, digits)) >= 8
