"""Model-written prompts such as any session is full of, whatever the project.

They show what prompts have in common, which says nothing about any one of them.
"""

from collections import Counter
from functools import cache
from pathlib import Path

from claude_mem.core.terms import characters_of, terms_of

PROMPTS_FOR_HALF = 4


@cache
def everyday_prompts() -> list[str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines]


def commonness(term: str) -> float:
    """0 for a word that no everyday prompt has, and near 1 for one that many have."""
    return _commonness(_prompts_by_term()[term])


def everyday_terms() -> dict[str, float]:
    """Each with its commonness."""
    return {term: _commonness(count) for term, count in _prompts_by_term().items()}


def everyday_characters() -> dict[str, float]:
    counts = Counter(one for prompt in everyday_prompts() for one in set(characters_of(prompt)))
    return {character: _commonness(count) for character, count in counts.items()}


def _commonness(prompts: int) -> float:
    return prompts / (prompts + PROMPTS_FOR_HALF)


@cache
def _prompts_by_term() -> Counter[str]:
    return Counter(term for prompt in everyday_prompts() for term in set(terms_of(prompt)))
