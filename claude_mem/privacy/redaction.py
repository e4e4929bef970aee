"""Takes out of a text what must not be kept, or refuses the text."""

import itertools
import re
from collections.abc import Iterator

from claude_mem.core.entry import Entry
from claude_mem.core.errors import InputError
from claude_mem.privacy.contacts import find_contacts
from claude_mem.privacy.echoes import MOST_REMEMBERED, Echoes
from claude_mem.privacy.labelled import find_labelled
from claude_mem.privacy.logins import find_logins
from claude_mem.privacy.nearby import find_nearby
from claude_mem.privacy.private_tags import CLOSED, TAG, UNCLOSED, find_private
from claude_mem.privacy.sketch import Sketch
from claude_mem.privacy.spans import Span
from claude_mem.privacy.tokens import find_tokens

PRIVATE_KEY = re.compile(
    r"(?:-{4,5} ?)?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-*+"
    r"(?:(?:\s|\\n)*+(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z-]{4,20}: [^\n]*+))++"
    r"(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{0,15}+(?:\s|\\n)*+(?:=\w{4}\s*+)?-++ ?END [A-Z0-9 ]{1,50}-*+)?"
)
OWN_SOURCE_KEYS = ("replaced", "shared_as", "reworded_as")
MARKER = re.compile(r"\[removed: ([^\]\n]{1,40})\]")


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
    sketch = Sketch(without_private(text))
    return _without(
        sketch.text, [*_secrets_in(sketch), *(find_contacts(sketch) if contacts else ())]
    )


class Redactor:
    """Redacts the texts of one conversation in order, and what they repeat of earlier secrets."""

    def __init__(self, contacts: bool) -> None:
        self._contacts = contacts
        # Apart, so that a long passage does not push the secrets out.
        self._secrets, self._passages = Echoes(), Echoes()
        self.turns_with_secrets: set[str] = set()

    def redact(self, text: str, turn: str = "") -> str:
        for part in find_private(text):
            self.turns_with_secrets.add(turn)
            passage = Sketch(TAG.sub("", text[part.start : part.end]))
            self._passages.remember(passage.text, CLOSED, "")
            self._secrets_in(passage)
        sketch = Sketch(text := without_private(text))
        if spans := self._secrets_in(sketch):
            self.turns_with_secrets.add(turn)
        spans += find_contacts(sketch) if self._contacts else ()
        return _without(text, [*spans, *self._secrets.find(text), *self._passages.find(text)])

    def _secrets_in(self, sketch: Sketch) -> list[Span]:
        spans = list(_secrets_in(sketch))
        kept = MARKER.sub("", _without(sketch.text, spans)).lower() if spans else ""
        for span in spans[-MOST_REMEMBERED:]:
            self._secrets.remember(sketch.text[span.start : span.end], span.kind, kept)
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
        if secret := next(itertools.chain(_secrets_in(Sketch(text)), find_private(text)), None):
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


def _secrets_in(sketch: Sketch) -> Iterator[Span]:
    if "PRIVATE KEY" in (text := sketch.text):
        yield from (Span(*key.span(), "private key") for key in PRIVATE_KEY.finditer(text))
    yield from find_tokens(sketch)
    yield from find_logins(sketch)
    yield from find_labelled(sketch)
    yield from find_nearby(sketch)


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
