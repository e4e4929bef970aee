"""Takes secrets, contact details and <private> parts out of a text, or refuses the text."""

import itertools
import re
from collections.abc import Iterator

from claude_mem.core.entry import Entry
from claude_mem.core.errors import InputError
from claude_mem.core.patterns import regex
from claude_mem.privacy.contacts import find_contacts
from claude_mem.privacy.formats import find_logins, find_private_keys, find_tokens
from claude_mem.privacy.labelled import find_labelled, find_nearby
from claude_mem.privacy.scanner import Scanner, Span
from claude_mem.privacy.values import describes, looks_like_password

CLOSED, UNCLOSED = "private", "unclosed private"
TAG = regex(
    r"<\s?(?P<closes>/?)\s?private"
    r"""(?P<attributes>\s(?:=\s?"[^"\n]{0,200}"|=\s?'[^'\n]{0,200}'|[^<>]){0,2000}+)?(?<!/)>""",
    re.IGNORECASE,
)

MOST_REMEMBERED = 200
LONGEST_REMEMBERED = 2_000
SHORTEST_REMEMBERED = 4
ORDINARY = regex(r"[A-Za-z][a-z]*(?:[-_][a-z]+)*|[A-Z]+|\d{1,5}|[\W_]+|[ -~]{1,5}")
QUOTATION_MARKS = "`\"'*“”‘’「」"

OWN_SOURCE_KEYS = ("replaced", "shared_as", "reworded_as")
MARKER = regex(r"\[removed: ([^\]\n]{1,40})\]")


def find_private(text: str) -> Iterator[Span]:
    """Tags nest, and one that is never closed reaches to the end."""
    if "<" not in text:
        return
    depth = start = 0
    for tag in _tags_in(text):
        if not depth:
            start = tag.start()
        depth = max(0, depth + (-1 if tag["closes"] else 1))
        if not depth:
            yield Span(start, tag.end(), CLOSED)
    if depth:
        yield Span(start, len(text), UNCLOSED)


def _tags_in(text: str) -> Iterator[re.Match[str]]:
    tags = [tag for tag in TAG.finditer(text) if not _is_in_backticks(tag)]
    last_closing = max((tag.start() for tag in tags if tag["closes"]), default=-1)
    for tag in tags:
        # With nothing to close it, <private key> is a placeholder.
        words = (tag["attributes"] or "").strip()
        if not words or "=" in words or tag.start() <= last_closing:
            yield tag


def _is_in_backticks(tag: re.Match[str]) -> bool:
    """There the tag is being talked about, not used."""
    return tag.string.endswith("`", 0, tag.start()) and tag.string.startswith("`", tag.end())


class KnownSecrets:
    """Finds a secret again where a later text repeats it without its label."""

    def __init__(self) -> None:
        self._kinds: dict[str, str] = {}

    def remember(self, value: str, kind: str, kept: str) -> None:
        """`kept` is the rest of its text, lowered. A word that is there too is only a name."""
        for whole in value.splitlines():
            line = whole.strip()[:LONGEST_REMEMBERED]
            if (
                len(line) >= SHORTEST_REMEMBERED
                and not describes(line)
                and not _is_name(line, kept)
            ):
                self._kinds.pop(line, None)
                self._kinds[line] = kind
                if len(self._kinds) > MOST_REMEMBERED:
                    del self._kinds[next(iter(self._kinds))]

    def find(self, text: str) -> Iterator[Span]:
        for value, kind in self._kinds.items():
            end = 0
            while (start := text.find(value, end)) >= 0:
                end = start + len(value)
                if _is_echo(value, text[start - 1 : start] or " ", text[end : end + 1] or " "):
                    yield Span(start, end, kind)


def _is_name(value: str, kept: str) -> bool:
    return bool(ORDINARY.fullmatch(value)) and value.lower() in kept


def _is_echo(value: str, before: str, after: str) -> bool:
    """An ordinary word may have been a false hit, so it goes only where it is quoted."""
    if ORDINARY.fullmatch(value):
        return before in QUOTATION_MARKS and after in QUOTATION_MARKS
    is_inside_word = any(edge.isascii() and edge.isalnum() for edge in (before, after))
    return not (is_inside_word and value.isascii()) or looks_like_password(value)


def without_private(text: str) -> str:
    """A tag that is never closed hides all the rest."""
    kept, position = [], 0
    for part in find_private(text):
        kept.append(text[position : part.start])
        position = part.end
    return "".join(kept) + text[position:]


def has_unclosed_private(text: str) -> bool:
    return any(part.kind == UNCLOSED for part in find_private(text))


def redact(text: str, *, contacts: bool = False) -> str:
    scanner = Scanner(without_private(text))
    return _without(
        scanner.original, [*_secrets_in(scanner), *(find_contacts(scanner) if contacts else ())]
    )


class Redactor:
    """Redacts the texts of one conversation in order, and what they repeat of earlier secrets."""

    def __init__(self, contacts: bool) -> None:
        self._contacts = contacts
        # Apart, so that a long passage does not push the secrets out.
        self._secrets, self._passages = KnownSecrets(), KnownSecrets()
        self.turns_with_secrets: set[str] = set()

    def redact(self, text: str, turn: str = "") -> str:
        for part in find_private(text):
            self.turns_with_secrets.add(turn)
            passage = Scanner(TAG.sub("", text[part.start : part.end]))
            self._passages.remember(passage.original, CLOSED, "")
            self._secrets_in(passage)
        scanner = Scanner(text := without_private(text))
        if spans := self._secrets_in(scanner):
            self.turns_with_secrets.add(turn)
        spans += find_contacts(scanner) if self._contacts else ()
        return _without(text, [*spans, *self._secrets.find(text), *self._passages.find(text)])

    def _secrets_in(self, scanner: Scanner) -> list[Span]:
        spans = list(_secrets_in(scanner))
        kept = MARKER.sub("", _without(scanner.original, spans)).lower() if spans else ""
        for span in spans[-MOST_REMEMBERED:]:
            self._secrets.remember(scanner.original[span.start : span.end], span.kind, kept)
        return spans


def _without(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        if span.start >= position:
            kept += [text[position : span.start], f"[removed: {span.kind}]"]
        position = max(position, span.end)
    return "".join(kept) + text[position:]


def kinds_removed(text: str) -> list[str]:
    return list(dict.fromkeys(MARKER.findall(text)))


def admitted(entry: Entry) -> Entry:
    """An entry that someone asked to have stored: without its private parts, and never a secret."""
    entry = _public_part(entry)
    if kind := secret_in(entry):
        raise InputError(
            f"This holds a secret ({kind}), so nothing was stored. "
            "Say where the secret is kept instead, such as the name of its variable."
        )
    return entry


def secret_in(entry: Entry) -> str | None:
    """The kind of the first one in any field. Ids and digests are ours, and only look random."""
    source = {key: value for key, value in entry.source.items() if key not in OWN_SOURCE_KEYS}
    fields = entry.replace(type="fact", created_at=None, cites=(), supersedes=(), source=source)
    known = fields.replace(unknown={}).to_fields().values()
    for text in _texts_in([*known, fields.unknown]):
        if secret := next(itertools.chain(_secrets_in(Scanner(text)), find_private(text)), None):
            return secret.kind
    return None


def _public_part(entry: Entry) -> Entry:
    if has_unclosed_private(entry.content):
        raise InputError(
            "A <private> tag is never closed, so nothing was stored. "
            "Close it with </private>, or put it in backticks if you mean the tag itself."
        )
    content = without_private(entry.content).strip()
    if not content:
        raise InputError("All of it is marked <private>, so nothing was stored.")
    labels = {
        name: tuple(filter(None, (without_private(text).strip() for text in getattr(entry, name))))
        for name in ("cues", "tags")
    }
    objects = {name: _stripped(getattr(entry, name)) for name in ("source", "metadata", "unknown")}
    return entry.replace(content=content, **labels, **objects)


def _secrets_in(scanner: Scanner) -> Iterator[Span]:
    yield from find_private_keys(scanner.text)
    yield from find_tokens(scanner)
    yield from find_logins(scanner)
    yield from find_labelled(scanner)
    yield from find_nearby(scanner)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, part in value.items():
            yield from [key, part, f"{key}: {part}"] if isinstance(part, str) else _texts_in(part)
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _texts_in(part)


def _stripped(value: object) -> object:
    if isinstance(value, dict):
        return {key: _stripped(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_stripped, value))
    return without_private(value) if isinstance(value, str) else value
