"""Picks the signs of the language that a text is in."""

import re

from claude_mem.capture.rules.chinese import CHINESE
from claude_mem.capture.rules.clauses import masked
from claude_mem.capture.rules.english import ENGLISH
from claude_mem.capture.rules.signs import Signs
from claude_mem.text import HAS_UNSPACED


def signs_for(text: str) -> Signs:
    return CHINESE if len(HAS_UNSPACED.findall(masked(text))) > 1 else ENGLISH


def request_in(bare: str) -> re.Match[str] | None:
    """The words that ask for something to be kept, or to hold from now on."""
    signs = signs_for(bare)
    return signs.asks.search(bare) or signs.from_now_on.search(bare)
