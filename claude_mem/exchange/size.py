"""Refuses Markdown that is past a limit by a look at its lines, since parsing it takes long."""

import re

from claude_mem.capture.kinds import kind_of
from claude_mem.core import limits
from claude_mem.core.jsonfile import BrokenFileError
from claude_mem.core.text import HAS_UNSPACED

TOO_DEEP = f"is nested deeper than {limits.NESTING} levels"
FENCE = r"^[ \t>]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?s:.*?)(?:\n[ \t>]*+(?P=fence)|\Z)"
_MARKER = r"(?:[-*+]|\d{1,9}[.)])(?!\S)"
LINE = re.compile(
    rf"{FENCE}|^[ \t]*+<!--(?s:.*?)(?:-->|\Z)"
    rf"|^(?=[^\n])(?P<indent>[ \t>]*+)(?P<markers>(?:{_MARKER}[ \t]*+)*+)(?P<text>[^\n]*+)",
    re.MULTILINE,
)
UNDER_A_HEADER = re.compile(r"(?=.*\|)\|?(?:\s*+:?-++:?\s*+(?:\||$))++\s*")
LONGEST_NAME = 30


def refuse_excess(text: str) -> None:
    """Each paragraph, table row and list item counts as a rule, unless it is a bare name."""
    rules = tokens = columns = 0
    indents: list[int] = []
    previous, end = "", 0
    for found in LINE.finditer(text):
        line, markers = (found["text"] or "").rstrip(), found["markers"]
        if found.start() > end + 1 or markers or not line or line[0] == "#":
            previous, columns = "", 0
        end = found.end()
        if markers and any(map(str.isalnum, line)):
            indent = len(found["indent"])
            indents = [*(outer for outer in indents if outer < indent - 1), indent]
            if len(indents) + len(markers.split()) - 1 > limits.NESTING:
                raise BrokenFileError(TOO_DEEP, text.count("\n", 0, end) + 1)
            tokens += 5
            rules += len(line) > LONGEST_NAME or kind_of(line) != "fact"
        elif columns:
            rules, tokens = rules + 1, tokens + 2 + 3 * columns
        elif previous and line[0] in "|:-" and UNDER_A_HEADER.fullmatch(line):
            rules, columns = rules - 1, line.strip("|").count("|") + 1
        elif line and not previous:
            tokens += 3
            rules += line[0] not in "#-=" and not line.endswith((":", "：")) and _says_more(line)
            # A heading with nothing under it may be a comment, and so a rule.
            is_bare = line[0] == "#" and text.startswith(("\n#", "\n\n#"), end)
            rules += is_bare and len(line) > LONGEST_NAME // 2 and kind_of(line) != "fact"
        elif line:  # A wrapped line, or the next rule in a file that has one a line.
            tokens += 2
            starts_anew = line[0].isupper() or line[0] == "<" or HAS_UNSPACED.match(line)
            rules += bool(starts_anew) and _says_more(line)
        else:
            tokens += 1
            rules += bool(found["fence"]) and not text.endswith((":\n", ":\n\n"), 0, found.start())
        previous = "" if line.startswith("#") else line
        tokens += line.count("*") + line.count("_") + line.count("[")
        refuse_more_tokens(tokens)
        refuse_more_rules(rules - 1)  # The last line may yet turn out to be a table's header.
    refuse_more_rules(rules)


def _says_more(line: str) -> bool:
    """Than a tag."""
    return line[0] != "<" or line.find(">") < len(line) - 1


def refuse_more_rules(count: int) -> None:
    if count > limits.IMPORT_RULES:
        raise BrokenFileError(f"holds more than the limit of {limits.IMPORT_RULES:,} rules")


def refuse_more_tokens(count: int) -> None:
    if count > limits.MARKDOWN_TOKENS:
        raise BrokenFileError(
            f"has more than the limit of {limits.MARKDOWN_TOKENS:,} Markdown tokens; split it"
        )
