"""Turns a statement into tokens that keep what it claims and lose how it was spelled."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias

from claude_mem.core import stack
from claude_mem.core.terms import stem
from claude_mem.core.text import UNSPACED
from claude_mem.write.statements import lexicon, quantities
from claude_mem.write.statements.decisions import without_deciding

Part: TypeAlias = Literal["word", "name", "number", "mark", "preposition", "light", "break"]

CONTRACTIONS = [
    (re.compile(pattern, re.IGNORECASE), spelled)
    for pattern, spelled in {
        r"\bcan'?t\b|\bcan not\b": "cannot",
        r"\bwon't\b": "will not",
        r"\b(do|does|did|is|are|should|must|has|have|need)n'?t\b": r"\1 not",
        r"\b(it|that|there)'s\b": r"\1 is",
        r"(?<=\w)'re\b": " are",
        r"(?<=\w)'(?:s|ve|ll)\b|(?<=\ws)'(?=\s)": "",
        r"\b(?:has|have) been\b": "is",
        r"\b(is|are|be|stays?) on(?= (?:in|for|by|on|at|during)\b|[.,;]|$)": r"\1 enabled",
        r"\b(max|min|approx|incl|env|config)\.(?=\s[a-z])": r"\1",
        r"\bconfigurations?\b": "config",
        r"\bnon-(?=[a-z])": "non ",
        r"(?<=[a-z]{3})is(e[ds]?|ing|ations?)\b": r"iz\1",
        r"(?<=[a-z]{3})our(s?)\b": r"or\1",
        r"(?<=[a-z]{3})ogue(s?)\b": r"og\1",
        r"(?<=[cm]e[nt])tre(s?)\b|(?<=me)tre(s?)\b": r"ter\1\2",
        r"\bw/(?=\s)": "with",
        r"(?<=[a-z]{2})\((s)\)": r"\1",
    }.items()
]
REASON = re.compile(
    r"[,;]?\s(?:because|since(?! \d| v\d)|so that|otherwise|due to)\s|, so\s|[,;]?(?:因为|否则"
    r"|以免|原因是)",
    re.IGNORECASE,
)
FRONTED_REASON = re.compile(
    r"^(?:because\s|since\s(?!v?\d)|因为|由于)([^,]+),\s?(?:所以)?(.+)", re.IGNORECASE
)
_LETTER = rf"[^\W{UNSPACED}]"
WORD = re.compile(
    rf"[@~.$/#-]{{0,2}}(?!(?<=#)\d){_LETTER}+(?:(?:[./:=@\\-]|::|://){_LETTER}+)*(?:\(\)|/|\+\+|#)?"
)
PLAIN_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
DERIVED = re.compile(r"(?:ainer|ation|ment|ancy)s?$")
"""A container, a location or a management is no light verb, though its stem is one."""
BREAKS = ",;:.!?()。、—–"
QUOTES = "`\"'“”‘’「」《》"


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    part: Part
    family: str = ""
    """A technology's job, a number's dimension, or the set of alternatives that a word is from."""
    spelling: str = ""


EDGE = Token("", "break")
"""Stands for the token before the first, or after the last."""


@dataclass(frozen=True)
class Statement:
    tokens: tuple[Token, ...]
    reason: tuple[str, ...]

    @cached_property
    def strict(self) -> list[str]:
        return [token.text for token in self.tokens if token.part != "break" and token.text != "is"]

    @cached_property
    def core(self) -> list[Token]:
        """Without the words that another wording of the same claim might do without."""
        return [token for token in self.tokens if _is_core(token)]

    def has(self, *texts: str) -> bool:
        return any(token.text in texts for token in self.tokens)

    def position(self, token: Token) -> int:
        return next(at for at, other in enumerate(self.tokens) if other is token)


def _key(phrase: str) -> str:
    return " ".join(stem(word) for word in phrase.replace("_", " ").split())


def _vocabulary() -> tuple[dict[str, Token | None], dict[str, Token]]:
    """Grammar is looked up as it is spelled, and other words by their stems."""
    exact: dict[str, Token | None] = {}
    stemmed: dict[str, Token] = {}
    classes = " ".join(
        (
            *(lexicon.WHOLE_WORDS, lexicon.ATTRIBUTES, lexicon.ONE_PLACE, lexicon.LABELS),
            *(lexicon.JOBS, lexicon.OFFERING, lexicon.ONE_AMONG_OTHERS, lexicon.PLATFORMS),
            *(lexicon.PARTS, *lexicon.WORK_OF.values()),
        )
    )
    stemmed |= {word: Token(word, "word") for word in classes.split() if not word.isascii()}
    for spellings in (group.split("/") for group in lexicon.SYNONYMS.split()):
        stemmed |= dict.fromkeys(map(_key, spellings), Token(_key(spellings[0]), "word"))
    for family, values in lexicon.ALTERNATIVES.items():
        for spellings in (value.split("/") for value in values.split()):
            token = Token(_key(spellings[0]), "word", family)
            stemmed |= dict.fromkeys(map(_key, spellings), token)
    stemmed |= {_key(noun): Token("thing", "light") for noun in lexicon.LIGHT_NOUNS.split()}
    for text, verbs in lexicon.LIGHT_VERBS.items():
        stemmed |= {_key(verb): Token(text, "light") for verb in verbs.split()}
    for *negations, opposite in (group.split("/") for group in lexicon.OPPOSITES.split()):
        stemmed |= dict.fromkeys(map(_key, negations), Token(f"un-{opposite}", "word"))
    exact["required"] = Token("requir", "word", "need")
    exact |= dict.fromkeys(word.replace("_", " ") for word in lexicon.SILENT.split())
    tables: dict[Part, dict[str, str]] = {
        "preposition": lexicon.PREPOSITIONS,
        "mark": lexicon.MARKS,
    }
    for part, table in tables.items():
        for text, words in table.items():
            exact |= {word.replace("_", " "): Token(text, part) for word in words.split()}
    return exact, stemmed


EXACT, STEMMED = _vocabulary()
OPPOSITES = {t.text: STEMMED[t.text[3:]] for t in STEMMED.values() if t.text.startswith("un-")}
LONGEST_PHRASE = 3
UNSPACED_WORD = re.compile(
    "|".join(sorted((w for w in (*EXACT, *STEMMED) if not w.isascii()), key=len, reverse=True))
    + f"|[{UNSPACED}]"
)


def words_of(listing: str) -> frozenset[str]:
    """The texts that the words of a listing have as tokens."""
    found = ((STEMMED.get(_key(word)), _key(word)) for word in listing.split())
    return frozenset(token.text if token else key for token, key in found)


ADDITIVE = words_of("also too another additionally 也 还 另 又")


@lru_cache(maxsize=4_096)
def parse(content: str) -> Statement:
    claim, reason = claim_and_reason(content)
    return Statement(tokens_of(claim), tuple(t.text for t in tokens_of(reason) if _is_core(t)))


def claim_and_reason(content: str) -> tuple[str, str]:
    text = FRONTED_REASON.sub(r"\2, because \1", normalised(content))
    claim, *reason = REASON.split(text, maxsplit=1)
    return claim, "".join(reason)


def normalised(content: str) -> str:
    text = unicodedata.normalize("NFKC", content).replace("’", "'").replace("**", "")
    text = without_deciding(text)
    for pattern, spelled in CONTRACTIONS:
        text = pattern.sub(spelled, text)
    return quantities.with_figures(text)


def tokens_of(text: str) -> tuple[Token, ...]:
    pieces = list(_pieces(text))
    tokens: list[Token] = []
    at = 0
    while at < len(pieces):
        token, length = _longest_phrase(pieces[at : at + LONGEST_PHRASE])
        at += length
        if token is not None and token.part == "word" and _is_compound(token):
            tokens += tokens_of(token.spelling.lower().replace("-", " "))
        elif token is not None and token.text in OPPOSITES:
            tokens += [Token("not", "mark"), OPPOSITES[token.text]]
        elif token is not None:
            tokens.append(token)
    return tuple(tokens)


def _is_compound(token: Token) -> bool:
    """A hyphenated word that the vocabulary does not list, which is read as its parts."""
    return (
        "-" in token.spelling
        and token.text == stem(token.spelling.lower().replace("-", ""))
        and _key(token.spelling.lower()) not in STEMMED
    )


def _is_core(token: Token) -> bool:
    return token.part in ("word", "name", "number", "mark") and token.text not in (
        "is",
        "by",
        "and",
    )


def _pieces(text: str) -> Iterator[Token]:
    """Words are left as they are spelled, to be looked up as phrases."""
    at, starts_sentence = 0, True
    while at < len(text):
        piece, end = _piece_at(text, at, starts_sentence)
        at = end
        if piece is not None:
            starts_sentence = piece.spelling in ".!?:"
            yield piece


def _piece_at(text: str, at: int, starts_sentence: bool) -> tuple[Token | None, int]:
    character = text[at]
    if character.isspace():
        return None, at + 1
    if found := stack.TECHNOLOGY.match(text, at):
        name, job = stack.identify(found[0])
        return Token(stem(name), "name", job, found[0]), found.end()
    word = WORD.match(text, at)
    found = quantities.QUANTITY.match(text, at)
    if found and (word is None or found.end() >= word.end() or "-" in word[0][1:]):
        quantity = quantities.read_quantity(found)
        return Token(quantity.text, "number", quantity.dimension, found[0]), found.end()
    if word:
        is_quoted = at > 0 and text[at - 1] in QUOTES and text[word.end() :][:1] in QUOTES
        return _word(word[0], starts_sentence, is_quoted), word.end()
    if found := UNSPACED_WORD.match(text, at):
        return Token(found[0], "word", spelling=found[0]), found.end()
    is_shown = text[at - 1 : at] == "`" == text[at + 1 : at + 2] or text[at : at + 2] == "!="
    if character in QUOTES + "-" and not is_shown:
        return None, at + 1
    part: Part = "break" if character in BREAKS and not is_shown else "name"
    text_of = {"&": "and", "=": "="}.get(character, character)
    return Token(text_of, "word" if character == "&" else part, spelling=character), at + 1


def _word(spelling: str, starts_sentence: bool, is_quoted: bool) -> Token:
    folded = spelling.casefold()
    if not PLAIN_WORD.fullmatch(spelling):
        text = folded.removeprefix("./").rstrip("/")
        is_listed = text in STEMMED or text in EXACT or text == "snake_case"
        return Token(
            text.replace("_", "") if is_listed else text,
            "word" if is_listed else "name",
            "",
            spelling,
        )
    has_capitals = spelling[1:] != folded[1:] or (spelling != folded and not starts_sentence)
    is_grammar = folded in EXACT and len(folded) > 1 and not is_quoted
    if (has_capitals or is_quoted) and not is_grammar and spelling != "I":
        return Token(folded, "name", spelling=spelling)
    return Token(folded, "word", spelling=spelling)


def _longest_phrase(pieces: list[Token]) -> tuple[Token | None, int]:
    first = pieces[0]
    if first.part not in ("word", "name") or first.family:
        return first, 1
    for length in range(len(pieces), 0, -1):
        phrase = " ".join(piece.text for piece in pieces[:length])
        if phrase in EXACT and first.part == "word":
            known = EXACT[phrase]
        elif "_" not in phrase and (known := STEMMED.get(_key(phrase))):
            if known.part == "light" and (first.part == "name" or DERIVED.search(first.text)):
                break
            known = replace(known, part=first.part) if known.part == "word" else known
        else:
            continue
        return known and replace(known, spelling=first.spelling), length
    if PLAIN_WORD.fullmatch(first.text):
        return replace(first, text=stem(first.text.replace("-", ""))), 1
    return first, 1
