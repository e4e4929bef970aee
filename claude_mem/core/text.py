"""Small facts about text that several layers share."""

import hashlib
import json
from collections.abc import Iterable

from claude_mem.core.patterns import regex

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002fa1f"
"""The scripts that put no spaces between words, as the inside of a character class."""

HAS_UNSPACED = regex(f"[{UNSPACED}]")
SENTENCE_END = regex(
    r"(?<=[。！？])(?![”’」）)])\s*|(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\s+"
)
# Terminal controls, direction overrides, and characters that a reviewer of a diff would not see.
UNPRINTABLE = regex(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)
COLOUR_CODE = regex(r"\x1b\[[0-9;]*m")


def digest_of(text: str | bytes, length: int = 16) -> str:
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return hashlib.sha256(data).hexdigest()[:length]


def is_whole_text(text: str) -> bool:
    """Half of a character, as a lone surrogate, can be stored nowhere."""
    return text.encode(errors="ignore").decode() == text


def printable_json(json_text: str) -> bytes:
    """The same JSON, with escapes for all that a terminal acts on."""
    return UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], json_text).encode()


def printable(text: str) -> str:
    if text.replace("\n", "").isprintable():  # Most text is, and this is much the quicker test.
        return text
    return UNPRINTABLE.sub("", COLOUR_CODE.sub("", text))


def one_line(text: str) -> str:
    lines = (" ".join(printable(line).split()) for line in text.splitlines())
    return " ↵ ".join(filter(None, lines))


def sentences_of(text: str) -> list[str]:
    return [sentence.strip() for sentence in SENTENCE_END.split(text) if sentence.strip()]


def folded(text: str) -> str:
    """Letters and digits only, for finding words again however they were typed."""
    return "".join(filter(str.isalnum, text.casefold()))


def holds_any(text: str | None, parts: Iterable[str]) -> bool:
    whole = folded(text or "")
    return any(part and part in whole for part in map(folded, parts))


def estimate_tokens(text: str) -> int:
    """On the high side: a token for three ASCII characters, and one for any other character."""
    plain = len(text.encode("ascii", errors="ignore"))
    return (plain + 2) // 3 + len(text) - plain


def shorten(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1].rstrip() + "…"


def as_given(value: object) -> str:
    """For a message that refuses it."""
    return shorten(repr(value), 60)


def within_tokens(text: str, tokens: int) -> str:
    while len(text) > 1 and (cost := estimate_tokens(text)) > tokens:
        text = shorten(text, max(1, min(len(text) - 1, len(text) * tokens // cost)))
    return text


def both_ends(text: str, characters: int) -> str:
    """A long prompt's request is at its start, or follows what was pasted."""
    half = characters // 2
    return text if len(text) <= characters else f"{text[:half]}\n{text[-half:]}"


def speaker_of(role: str | None, name: str | None) -> str:
    return shorten(one_line(name or ""), 40) or ("User" if role == "user" else "Claude")


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
