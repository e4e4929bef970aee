"""Search terms as numbers, so that the index of episodes holds no words that could outlive them."""

import zlib
from array import array
from collections.abc import Iterable, Set
from functools import cache

import numpy as np

from claude_mem.core.terms import characters_of, terms_of
from claude_mem.core.text import HAS_UNSPACED
from claude_mem.embedding.everyday import everyday_characters, everyday_terms

CACHED_WORDS = 150_000
LONGEST_CACHED = 60
PAIR_WEIGHT = 0.5
"""Every other pair of Chinese characters spans the edge of a word."""
WORDS_PER_PAIR, TELLING_WORDS_PER_PAIR = 0.56, 0.36
"""Measured on the same conversations in Chinese and English."""
EVERYDAY_SPECIFICITY = 0.6


class _Words(dict[str, bytes]):
    """Most words have been met before, and looking one up is far quicker than stemming it."""

    def __missing__(self, word: str) -> bytes:
        data = pack(map(number_of, terms_of(word)))
        if len(self) > CACHED_WORDS:
            self.clear()
        if len(word) <= LONGEST_CACHED:
            self[word] = data
        return data


_words = _Words()


def number_of(term: str) -> int:
    """Its last bits are 01 for a pair of characters from a script without spaces."""
    number = zlib.crc32(term.encode(errors="replace"))
    return number & ~3 | 1 if HAS_UNSPACED.match(term) else number & ~1


def characters_in(text: str) -> list[int]:
    """Their last bits are 11. They serve to compare texts, and add nothing to a text's size."""
    return [ord(character) << 2 | 3 for character in characters_of(text)]


def is_pair(term: int) -> bool:
    return term & 3 == 1


def is_character(term: int) -> bool:
    return term & 3 == 3


def mark(kind: str, value: str) -> int:
    """A term that no text can hold: a path, an error, a speaker or a date."""
    return number_of(f"{kind} {value}")


def as_personal(term: int) -> int:
    """The same word, where a user says it of themself."""
    return term ^ 0x5BD1E994


def pack(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def packed_terms(text: str) -> bytes:
    return b"".join(map(_words.__getitem__, text.split()))


def packed_for_matching(text: str) -> bytes:
    return packed_terms(text) + pack(characters_in(text))


def length_of(packed: bytes) -> float:
    """In words, so that a text is as long in one language as in another."""
    kinds = np.bincount(np.frombuffer(packed, np.uint32) & 3, minlength=4)
    return float(kinds[0] + kinds[2] + WORDS_PER_PAIR * kinds[1])


def unpack(data: bytes) -> set[int]:
    return set(memoryview(data).cast("I"))


def term_set(text: str) -> set[int]:
    return unpack(packed_terms(text))


def specificity(term: int) -> float:
    """1 for a word that no everyday prompt has, and near 0 for one that many have."""
    return (PAIR_WEIGHT if term & 1 else 1) - _everyday().get(term, 0.0)


def is_everyday(term: int) -> bool:
    return specificity(term) <= EVERYDAY_SPECIFICITY * (PAIR_WEIGHT if term & 1 else 1)


def substance(terms: Set[int]) -> float:
    """About how many of them say something on a subject."""
    everyday, pairs = _everyday(), sum(map((1).__and__, terms))
    common = sum(map(everyday.__getitem__, filter(everyday.__contains__, terms)))
    return len(terms) - (1 - PAIR_WEIGHT) * pairs - common


def subject_size(terms: Set[int]) -> float:
    """Their substance in words, so that a request says as much in one language as in another."""
    if not (unspaced := set(filter((1).__and__, terms))):
        return substance(terms)
    pairs = substance(set(filter(is_pair, unspaced))) / PAIR_WEIGHT
    return substance(terms - unspaced) + TELLING_WORDS_PER_PAIR * pairs


def everyday_share(terms: Set[int]) -> float:
    """How much of a text is the everyday talk of people who write code."""
    whole = len(terms) - (1 - PAIR_WEIGHT) * sum(map((1).__and__, terms))
    return 1 - substance(terms) / whole if terms else 1.0


def likeness(first: Set[int], second: Set[int]) -> float:
    """A cosine in which everyday words count for little."""
    shared = first & second
    return substance(shared) / (substance(first) * substance(second)) ** 0.5 if shared else 0.0


def is_like(first: Set[int], second: Set[int], least: float) -> bool:
    """Most texts that are asked about are alike, which their sizes are enough to show."""
    is_plain = substance(first & second) ** 2 > least**2 * len(first) * len(second)
    return is_plain or likeness(first, second) >= least


@cache
def _everyday() -> dict[int, float]:
    numbers = {number_of(term): share for term, share in everyday_terms().items()}
    numbers |= {characters_in(one)[0]: share for one, share in everyday_characters().items()}
    return {term: share * (PAIR_WEIGHT if term & 1 else 1) for term, share in numbers.items()}
