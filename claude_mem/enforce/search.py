"""Looks for one pattern in one text. It runs only in the worker."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import re2
from ast_grep_py import SgNode, SgRoot

Found = tuple[int, int, str]
"""A match's first and last line, counted from 0, and the start of its text."""

LONGEST_MATCH = 500
METAVARIABLE = re.compile(r"\$\$\$[A-Z_\d]*|\$\$?[A-Z_][A-Z_\d]*")
NAME = "Any_1"
"""Stands for a metavariable, to see whether a pattern is code."""
CONTEXTS = {
    # On its own, `fmt.Println($A)` is a type conversion, `printf($A)` a declaration, and
    # `Optional[$A]` no annotation. A decorator, a `catch` or an attribute is no code at all.
    "go": ("func _() { %s }", "var _ %s"),
    **dict.fromkeys(("c", "cpp", "dart"), ("void _() { %s; }",)),
    **dict.fromkeys(("java", "csharp"), ("class _C { void _f() { try {} %s } }",)),
    "python": ("%s\ndef _(): pass", "try: pass\n%s", "_: %s"),
    "javascript": ("try {} %s", "<_ %s />"),
    "typescript": ("try {} %s", "let _: %s"),
    "tsx": ("try {} %s", "let _: %s", "<_ %s />"),
    "css": ("a { %s }",),
}
NO_READINGS = ("ERROR", "property_identifier")
"""The pattern `eval` is not to match `a.eval`."""
MADE_UP = (*"()[]{}", "identifier")
"""The parser puts in an empty one of these to get past broken code."""
HINTS = {
    r"perl operator|sequence: \\\d": ". RE2 has no lookaround or backreferences",
    r"sequence: \\[uU]": r". RE2 spells \u4e00 as \x{4e00}",
}


class PatternError(ValueError):
    """Its message says why the pattern cannot be used."""


class Source:
    """One version of one file, which is parsed only if a pattern could be in it."""

    def __init__(self, text: str, code: str | None, language: str | None) -> None:
        """`code` is the text with all that is not code blanked, if there is any such."""
        self._text, self._code, self._language = text, text if code is None else code, language

    def find(self, kind: str, pattern: str, languages: Sequence[str]) -> list[Found]:
        """A code pattern must be valid in one of the `languages`, if not in this file's."""
        if kind == "text":
            return list(self._find_text(pattern))
        readings = _readings(pattern, self._language) if self._language else []
        if not (readings or any(_readings(pattern, language) for language in languages)):
            raise PatternError(_why_invalid(pattern, languages))
        if not (readings and all(word in self._code for word in _words_in(pattern))):
            return []
        return [
            (span.start.line, span.end.line, node.text()[:LONGEST_MATCH])
            for node in self._root.find_all(any=[{"pattern": one} for one in readings])
            for span in [node.range()]
        ]

    def _find_text(self, pattern: str) -> Iterator[Found]:
        data, line, position = self._bytes, 0, 0
        for match in _expression(pattern).finditer(data):
            # A leading \s can reach back over blank lines.
            found = match[0].strip() or match[0]
            start = match.start() + match[0].find(found)
            line += data.count(b"\n", position, start)
            position, text = start, found[:LONGEST_MATCH].decode(errors="ignore")
            if found:
                yield line, line + found.rstrip().count(b"\n"), text

    @cached_property
    def _bytes(self) -> bytes:
        return self._text.encode()

    @cached_property
    def _root(self) -> SgNode:
        return SgRoot(self._code, str(self._language)).root()


@lru_cache(512)
def _expression(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        re2.compile(pattern.encode(), options)  # For a message about the pattern as it was given.
        compiled = re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        hint = "".join(hint for sign, hint in HINTS.items() if re.search(sign, cause))
        raise PatternError(f"is no regular expression: {cause}{hint}") from error
    if compiled.search(b""):
        raise PatternError("matches the empty text, and so every file")
    return compiled


@lru_cache(4_096)
def _words_in(pattern: str) -> list[str]:
    """Any match holds these as they are."""
    return re.findall(r"\w+", METAVARIABLE.sub(" ", pattern))


@lru_cache(4_096)
def _readings(pattern: str, language: str) -> list[Any]:
    """The ways to give it to ast-grep. That takes broken code too, and then matches nothing."""
    if not METAVARIABLE.sub("", pattern).strip():
        return []
    sample = METAVARIABLE.sub(NAME, pattern)
    without_lists = METAVARIABLE.sub(lambda one: NAME * (one[0][:3] != "$$$"), pattern)
    samples = (sample, f"{sample};", without_lists, _ending_in_text(pattern))
    is_code = any(_parsed(one, language) for one in samples) or _is_fragment(sample, language)
    readings: list[Any] = [pattern] * is_code
    for context in CONTEXTS.get(language, ()):
        if (root := _parsed(context % sample, language)) and (kind := _kind_of(sample, root)):
            readings.append({"context": context % pattern, "selector": kind})
    return [reading for reading in readings if not _refusal(reading, language)]


def _ending_in_text(pattern: str) -> str:
    """Such as `import $A from $B`."""
    return METAVARIABLE.sub(lambda one: '"x"' if one.end() == len(pattern) else NAME, pattern)


def _is_fragment(sample: str, language: str) -> bool:
    """One sound piece of code, such as a type, that only cannot stand by itself."""
    error = SgRoot(sample, language).root().find(kind="ERROR")
    inner = error.children() if error and error.text().strip() == sample else []
    return len(inner) == 1 and inner[0].is_named() and not inner[0].find(kind="ERROR")


def _parsed(code: str, language: str) -> SgNode | None:
    """None if it is broken, but for a metavariable that stands where no name could."""
    nodes = [root := SgRoot(code, language).root()]
    for node in nodes:
        if not node.text() and node.kind() in MADE_UP:
            return None
        if node.kind() == "ERROR" and node.text().replace(NAME, "").strip('", \n'):
            return None
        nodes += node.children()
    return root


def _kind_of(sample: str, root: SgNode) -> str | None:
    """Of the innermost node that is all of the sample. ast-grep takes the first of that kind."""
    nodes, kind = root.named_children(), None
    for node in nodes:
        kind = node.kind() if node.text().strip() == sample else kind
        nodes += node.named_children()
    first = next(iter(root.find_all(kind=kind)), None) if kind and kind not in NO_READINGS else None
    return kind if first and first.text().strip() == sample else None


def _refusal(reading: Any, language: str) -> str:
    try:
        SgRoot("", language).root().find(pattern=reading)
    except RuntimeError as error:
        causes = re.findall(r"^ *\d+: (.*)", str(error).partition("Stack backtrace")[0], re.M)
        return str((causes or [error])[-1]).partition(". ")[0].replace("µ", "$")
    return ""


def _why_invalid(pattern: str, languages: Sequence[str]) -> str:
    if not languages:
        return 'is for files that ast-grep cannot parse. Use "text" for those'
    name = " or ".join(languages) if len(languages) <= 3 else "code in any language"
    cause = _refusal(pattern, languages[0]) if len(languages) <= 3 else ""
    return f"is not one whole piece of {name}" + (f" ({cause})" if cause else "")
