"""Tells where capitals matter: -r is not -R, while JSON is json and NEVER is never."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from claude_mem.core import stack
from claude_mem.write.statements import lexicon
from claude_mem.write.statements.parsing import EXACT

TERM = re.compile(
    r"(?<![A-Za-z_])(?:(?<!\d)--?|[$%@\\.])?[A-Za-z_]\w*(?:[./]\w+)*(?:\(\)|=)?", re.A
)
SPEAKS_OF_NAMES = re.compile(
    r"\b(?:named?|called|spell\w*|variables?|var|env|constants?|class|enum|key|column|field|table"
    r"|format\w*|prefix|suffix|value|string|set|export|branch|tag|label|press)\b"
    r"|名|叫|变量|常量|枚举|字段|格式|前缀|后缀|值|设[置为成]|分支|标签",
    re.IGNORECASE | re.ASCII,
)
WRITTEN_ANY_WAY = frozenset(lexicon.WRITTEN_ANY_WAY.split()) | frozenset(EXACT)
LONGEST_ACRONYM = 4


def differ_in_case(old: str, new: str) -> bool:
    """True if they spell a flag or an identifier with other capitals."""
    spellings: list[dict[str, list[str]]] = [defaultdict(list), defaultdict(list)]
    exact = set()
    for of_text, text in zip(spellings, (old, new), strict=True):
        for term, is_exact in _terms(unicodedata.normalize("NFKC", text)):
            of_text[term[0].lower()].append(term[0])
            if is_exact:
                exact.add(term[0].lower())
    return any(_disagree(spellings[0][term], spellings[1][term]) for term in exact)


def with_prose_folded(text: str) -> str:
    """In lower case, but for its flags and identifiers."""
    pieces, at = [], 0
    for term, is_exact in _terms(text):
        if is_exact:
            pieces += [text[at : term.start()].casefold(), term[0]]
            at = term.end()
    return "".join([*pieces, text[at:].casefold()])


def _disagree(old: list[str], new: list[str]) -> bool:
    # The order counts too: "use -r, not -R".
    return bool(old and new) and list(dict.fromkeys(old)) != list(dict.fromkeys(new))


def _terms(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each with whether it must be spelled as it is."""
    is_shouted = text.isupper() and text.isascii() and " " in text
    speaks_of_names = bool(SPEAKS_OF_NAMES.search(text))
    in_backticks, at = False, 0
    for term in TERM.finditer(text):
        in_backticks ^= text.count("`", at, term.start()) % 2 == 1
        at = term.start()
        word, before = term[0], text[max(0, at - 2) : at]
        if in_backticks or before.endswith(("'", '"', "“", "=", "/")):
            yield term, True
        elif stack.TECHNOLOGY.fullmatch(word) or word.lower() in WRITTEN_ANY_WAY:
            yield term, False
        elif not word.isalpha():
            yield term, not word.isalnum()
        elif word.isupper():
            is_acronym = len(word) <= LONGEST_ACRONYM and not speaks_of_names
            yield term, not (is_acronym or is_shouted or before.strip()[-1:].isdigit())
        elif word.istitle():
            is_unit = len(word) == 2 and before.strip()[-1:].isdigit()
            yield term, is_unit or (speaks_of_names and before.strip() not in ("", ".", ":"))
        else:
            yield term, not word.islower()
