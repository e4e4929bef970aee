"""Finds e-mail addresses and phone numbers."""

import re
from collections.abc import Iterator
from itertools import pairwise

from claude_mem.privacy.phones import find_phones
from claude_mem.privacy.sketch import Sketch
from claude_mem.privacy.spans import Span

# One character for one, so that positions hold in the original.
TO_ASCII = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys("\u00a0\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)
HAS_WIDE = re.compile(f"[{re.escape(''.join(map(chr, TO_ASCII)))}]")
# git@host, noreply@host, logo@2x.png, name@1.2.patch and user@host:/path are nobody's address.
EMAIL = re.compile(
    r"(?<![\w.+-])(?!(?:git|root|ubuntu|ec2-user|no-?reply)@)[\w.+-]{1,64}@(?!\dx\.|\d+\.\d)"
    r"(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![\w-]|\.[A-Za-z]|:[/~]|:\d{2,5}\b)",
    re.ASCII,
)
IN_URL = re.compile(r"://(?:[^\s/:]*:[^\s/]*)?$")
REMOTE_COMMAND = re.compile(
    r".*\b(?:(?:auto)?ssh(?:-copy-id|fs)?|scp|sftp|rsync|mosh)(?![\w-])", re.IGNORECASE | re.ASCII
)
ARGUMENT = re.compile(r"-.*|.*[./].*[^.]|\.|in|to|into|as|(?:登录|连接?)?到?")


def find_contacts(sketch: Sketch) -> Iterator[Span]:
    if not sketch.text.isascii() and sketch.has(HAS_WIDE):
        sketch = Sketch(sketch.text.translate(TO_ASCII))
    text = sketch.text
    if "@" in text:
        for found in EMAIL.finditer(text):
            if not _is_login(text[max(0, found.start() - 120) : found.start()]):
                yield Span(*found.span(), "e-mail address")
    yield from find_phones(sketch)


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
