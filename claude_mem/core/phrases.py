"""Finds the phrases of a word list in a text, whatever their case or Chinese script.

A list is a string of phrases with commas between them. A phrase is words with spaces between
them, also in Chinese, where the text has none. Words of a spaced script only match whole.

    we/i decided      either word; "_" is a space within one choice, as in "don't/do_not"
    i [really] like   any of the words in brackets, a few times or not at all
    rule(s), (the)    an ending or a word that may be left out
    decid*, *ing      any ending, and any stem; a short stem also begins words that are not meant
    hm+               a sound that may be drawn out; in capitals it is a name, such as HMM
    call * now        any one word, or up to six Chinese characters
    forget ... rule   any words of the same sentence
    no : wait         a comma, a colon or the like
    ^ maybe, right $  at the start or the end of the text
    ; never mind ;    at the start or the end of a clause
"""

import re
from collections import defaultdict

from claude_mem.core.patterns import regex
from claude_mem.core.scripts import as_listed
from claude_mem.core.text import HAS_UNSPACED

FLAGS = re.IGNORECASE | re.ASCII
"""In ASCII mode, an English word ends where a Chinese character begins."""

_START = r"^[ .…(（¡¿—–-]*+"
_END = r"(?u:\W)*+$"
_CLAUSE_START = rf"(?:{_START}|(?<=[,;:—–(…，；：（])|(?<= - )|(?<=\.\.\.))\s?"
_CLAUSE_END = r"(?=\s?(?:[,.;:!)…—–，。！；：）]|$)|\s-|(?<=[ぁ-ん])、)"
_NOTHING = "(?!)"
_OPTIONAL = regex(r"\[\S*\]|\(.*?\)")
_SYMBOLS = {
    ":": r"(?:[,;:…，；：]|\.\.\.)",
    "...": r"(?:(?![.!?]\s)[^。\n]){0,100}?(?!(?<=\w)\w)",
}
_IN_A_WORD = {"_": " ", "*": r"\w*", "(": "(?:", ")": ")?", "'": "['’]"}


class Phrases:
    """A word list that is searched like a compiled pattern.

    It can also be a part of another list or, formatted, of a pattern. There it has no `unless`.
    """

    def __init__(
        self,
        *lists: "str | Phrases | re.Pattern[str]",
        after: str | re.Pattern[str] = "",
        unless: str = "",
        is_unicode: bool = False,
    ) -> None:
        """A pattern stands for what no list can say.

        A phrase counts only right behind one of `after`, and not if it overlaps one of `unless`.
        With `is_unicode`, a word may have any letters, so a Chinese character does not end it.
        """
        self._lists = lists
        self._patterns: dict[bool, re.Pattern[str]] = {}
        self._after = Phrases(after) if after else None
        self._is_unicode = is_unicode
        exceptions = [one._unless for one in lists if isinstance(one, Phrases) and one._unless]
        exceptions += [Phrases(unless, is_unicode=is_unicode)] if unless else []
        self._unless: Phrases | None = Phrases(*exceptions) if exceptions else None

    def __str__(self) -> str:
        return self._source(is_for_ascii=False)

    def search(self, text: str) -> re.Match[str] | None:
        pattern = self._pattern_for(text := as_listed(text))
        found = pattern.search(text)
        return pattern.search(self._blanked(text)) if found and self._unless else found

    def match(self, text: str) -> re.Match[str] | None:
        pattern = self._pattern_for(text := as_listed(text))
        found = pattern.match(text)
        return pattern.match(self._blanked(text)) if found and self._unless else found

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._pattern_for(text).fullmatch(as_listed(text))

    def find_all(self, text: str) -> list[re.Match[str]]:
        pattern = self._pattern_for(text := as_listed(text))
        return list(pattern.finditer(self._blanked(text))) if pattern.search(text) else []

    def sub(self, replacement: str, text: str) -> str:
        """What is not replaced keeps its script."""
        kept, position = [], 0
        for found in self.find_all(text):
            kept.append(text[position : found.start()])
            position = found.end()
        return replacement.join([*kept, text[position:]])

    def _blanked(self, text: str) -> str:
        """As long as `text`, so that positions hold."""
        if not self._unless:
            return text
        return self._unless._pattern_for(text).sub(lambda found: "_" * len(found[0]), text)

    def _pattern_for(self, text: str) -> re.Pattern[str]:
        """Compiled at the first search, since a hook loads many lists that it never uses."""
        if (is_ascii := text.isascii()) not in self._patterns:
            self._patterns[is_ascii] = re.compile(self._source(is_for_ascii=is_ascii), FLAGS)
        return self._patterns[is_ascii]

    def _source(self, *, is_for_ascii: bool) -> str:
        """Most text is ASCII, and need not be searched for the phrases of other scripts."""
        # A search is much quicker if phrases that open alike share the test for it.
        by_opening = defaultdict(list)
        for one in self._lists:
            if isinstance(one, str):
                listed = filter(_fits_ascii, one.split(",")) if is_for_ascii else one.split(",")
                for opening, rest in map(_translated, listed):
                    by_opening[opening].append(rest)
            elif not isinstance(one, Phrases):
                by_opening[""].append(one.pattern)
            elif (source := one._source(is_for_ascii=is_for_ascii)) != _NOTHING:
                by_opening[""].append(source)
        if not by_opening:
            return _NOTHING
        groups = (f"{opening}(?:{'|'.join(rests)})" for opening, rests in by_opening.items())
        either = f"(?{'u' * self._is_unicode}:{'|'.join(groups)})"
        return f"(?:{self._after} ?{either})" if self._after else either


def any_of(*patterns: str, flags: re.RegexFlag = FLAGS) -> re.Pattern[str]:
    """For grammar that no list of phrases can give."""
    return regex("|".join(f"(?:{one})" for one in patterns), flags)


def _fits_ascii(phrase: str) -> bool:
    words = _OPTIONAL.sub("", phrase).split()
    return all(any(map(str.isascii, word.split("/"))) for word in words)


def _translated(phrase: str) -> tuple[str, str]:
    """The test for where a phrase may start, and the pattern for its words."""
    words, is_spaced = phrase.split(), not HAS_UNSPACED.search(phrase)
    opening, closing = r"\b" if is_spaced and words[0][0] not in "?？¿:§" else "", ""
    # In Chinese, a space often stands for a comma.
    if words[0] in ("^", ";"):
        clause_start = _CLAUSE_START if is_spaced else f"(?:{_CLAUSE_START}|(?<= ))"
        opening = _START if words.pop(0) == "^" else clause_start
    if words and words[-1] in ("$", ";"):
        clause_end = _CLAUSE_END if is_spaced else f"(?:{_CLAUSE_END}|(?= ))"
        closing = _END if words.pop() == "$" else clause_end
    parts: list[str] = []
    for word in words:
        choices = (_choice(one, is_spaced=is_spaced) for one in word.strip("[]").split("/"))
        part = f"{' ?' if parts or word[0] == '[' else ''}(?:{'|'.join(choices)})"
        parts.append(f"(?:{part}){{0,8}}" if word[0] == "[" else part)
    return opening, "".join(parts) + closing


def _choice(word: str, *, is_spaced: bool) -> str:
    if word in _SYMBOLS:
        return _SYMBOLS[word]
    if word == "*":
        return r"[^\s,;:]++" if is_spaced else "[^，。；：,]{0,6}?"
    if word == "(*)":
        return _choice("*", is_spaced=is_spaced) + "|"
    if word.endswith("+"):
        return rf"{word[:-2]}(?-i:{word[-2]}+)\b"
    pattern = "".join(_IN_A_WORD.get(one) or re.escape(one) for one in word)
    # People leave out the apostrophe of "don't", but "client" is no negation.
    pattern = r"\w\w" + pattern if word[0] == "*" else pattern.replace("n['’]t", "n['’]?t")
    is_whole = not HAS_UNSPACED.search(word) and (word[-1].isalnum() or word[-1] in "*)")
    return pattern + r"\b" * is_whole
