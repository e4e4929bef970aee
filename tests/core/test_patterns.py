"""Patterns are compiled when they are first used."""

import gc
import re
import subprocess
import sys

from claude_mem import Memory  # noqa: F401 - with the patterns of all its parts.
from claude_mem.capture.extractors import local  # noqa: F401
from claude_mem.core.patterns import LazyPattern, regex

COUNT_COMPILED = """
import re, sys
compile, lengths = re.compile, []
def counting(pattern, flags=0):
    if sys._getframe(1).f_globals["__name__"].startswith("claude_mem"):
        lengths.append(len(pattern))
    return compile(pattern, flags)
re.compile = counting
import claude_mem.memory
print(sum(lengths))
"""


def test_a_lazy_pattern_works_like_a_compiled_one():
    pattern = regex(r"(?P<word>a+)", re.IGNORECASE)
    assert (pattern.sub("x", "bAab"), pattern.search("bAab")["word"]) == ("bxb", "Aa")
    assert pattern.flags == re.compile(pattern.pattern, re.IGNORECASE).flags


def test_every_lazy_pattern_compiles():
    patterns = [one for one in gc.get_objects() if type(one) is LazyPattern]
    assert len(patterns) > 100
    assert all(pattern.groups >= 0 for pattern in patterns)


def test_importing_memory_compiles_few_patterns():
    characters = subprocess.check_output([sys.executable, "-c", COUNT_COMPILED])
    assert int(characters) < 5_000
