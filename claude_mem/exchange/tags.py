"""Reads the XML tags around the parts of a rule file, which can change what a part means."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from markdown_it.common.html_blocks import block_names

from claude_mem.capture.kinds import is_hard
from claude_mem.core.phrases import Phrases
from claude_mem.exchange.size import FENCE

TAG = re.compile(
    rf"{FENCE}|`[^`\n]*+`|<!--(?P<comment>(?s:.*?))(?:-->|\Z)"
    r"|<(?P<closes>/?)(?P<name>[^\W\d][\w:.'-]{0,60}+)(?P<attributes>\s[^<>\n]{0,200}+)?(?<!/)>",
    re.MULTILINE,
)
EDGE = re.compile(r"\b(?:(?P<opens>begin|start)|end|stop)\b")
LOG = Phrases(
    """activity, memories $, system reminder, auto memory, recent changes/work/history/context,
    mem/mem0/memory/*memory/session(s)/chat/conversation context/log(s)/history/summary/summaries,
    recent sessions/observations/memories, work/action log, worklog""",
    "活动记录, 最近活动, 会话 记录/历史",
    unless="activity rules/guidelines/conventions/lifecycle",
)
"""The names under which other tools write what happened into a rule file."""
BAD_EXAMPLE = Phrases(
    """^ bad/wrong/incorrect/invalid/negative $, counterexample(s),
    bad/wrong/incorrect/invalid/negative/counter/anti/poor example(s)/code/usage/response/output,
    example(s) bad/wrong/incorrect/invalid/negative""",
    "反例, 错误 示例/示范/写法, 悪い例",
)
DISCOURAGED = Phrases(
    """avoid, anti pattern(s), antipattern(s), don't(s), not to do, disallowed, prohibition(s),
    bad practice(s)/pattern(s), off limits, blacklist, denylist""",
    "避免",
)


class Part(NamedTuple):
    """A stretch of a file, and the name of the tag around it if that matters."""

    text: str
    label: str = ""


def is_bad_example(label: str) -> bool:
    return bool(BAD_EXAMPLE.search(label))


def is_binding(label: str) -> bool:
    return is_hard(label.capitalize()) or bool(DISCOURAGED.search(label))


def words_of(name: str) -> str:
    """Of a name in snake case, camel case or the like."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"(?:[^\W_]|')+", spaced)).lower()


def without_logs(text: str) -> str:
    """A log is between tags, or between comments such as BEGIN ACTIVITY and END ACTIVITY."""
    kept, position, log = [], 0, None
    for tag in TAG.finditer(text):
        if not (given := tag["name"] or tag["comment"]):
            continue
        name, edge, is_a_logs = _read_name(given[:100])
        closes = tag["closes"] or edge == "end"
        if is_a_logs and not closes and (edge or tag["name"]) and _starts_a_line(tag):
            log = log if log and _is_alone(log[1]) else (name, tag)
        elif log and closes and (name == log[0] or (edge and log[0].startswith(name))):
            start = log[1].start()
            kept += [text[position:start], "\n" * text.count("\n", start, tag.end())]
            position, log = tag.end(), None
    is_cut_short = log and _is_alone(log[1])
    return "".join(kept) + text[position : log[1].start() if log and is_cut_short else None]


def parts_of(text: str) -> Iterator[Part]:
    """Without the tags that have a line to themselves, where Markdown would take them for text."""
    tags = [tag for tag in TAG.finditer(text) if tag["name"]]
    last_closing = {tag["name"].lower(): tag.start() for tag in tags if tag["closes"]}
    around: list[tuple[str, str, bool]] = []
    """The name and label of each open tag that matters, and whether it began a line."""
    pieces, position, label = list[str](), 0, ""
    for tag in tags:
        name, before = tag["name"].lower(), text[position : tag.start()]
        is_closed = last_closing.get(name, -1) >= tag.start()
        if tag["closes"] and around and around[-1][0] == name:
            is_block, instead = around.pop()[2], ""
        elif not tag["closes"] and (is_closed or _is_alone(tag)) and (own := _label_of(tag)):
            around.append((name, own, is_block := _starts_a_line(tag)))
            instead = "" if is_block else f"{own}: "
        elif is_closed and _is_alone(tag) and _would_be_text(tag):
            is_block, instead = not _is_html(name), ""
        else:
            continue
        pieces += [before, instead]
        position = tag.end()
        if is_block:
            yield Part("".join(pieces), label)
            pieces, label = [], next((one[1] for one in reversed(around) if one[2]), "")
    yield Part("".join(pieces) + text[position:], label)


@lru_cache(maxsize=256)
def _read_name(given: str) -> tuple[str, str, bool]:
    """Its own words, which end of a block it says that it is, and whether it names a log."""
    words = words_of(given)
    name, edge = " ".join(EDGE.sub("", words).split()), EDGE.search(words)
    is_end = (edge and not edge["opens"]) or given.lstrip().startswith("/")
    return name, "end" if is_end else "start" if edge else "", bool(LOG.search(name))


def _label_of(tag: re.Match[str]) -> str:
    """An attribute can say it too, as in <example type="bad">."""
    values = re.findall(r"""=\s*["']?(\w+)["']?(?!\s*\w+[^=]*$)""", tag["attributes"] or "")
    name = words_of(tag["name"])
    labels = (name, *(f"{words_of(value)} {name}" for value in values))
    return next((x.capitalize() for x in labels if is_bad_example(x) or is_binding(x)), "")


def _would_be_text(tag: re.Match[str]) -> bool:
    """Markdown takes most closing tags for the last words of the paragraph above them."""
    name = tag["name"].lower()
    is_in_code = tag.string.endswith(("    ", "\t"), 0, tag.start())
    return not _is_html(name) or (bool(tag["closes"]) and not (name in block_names or is_in_code))


def _is_html(name: str) -> bool:
    """Markdown knows these for tags by itself."""
    return bool(re.fullmatch(r"[a-z][a-z0-9-]*", name))


def _starts_a_line(tag: re.Match[str]) -> bool:
    before = tag.string[max(0, tag.start() - 80) : tag.start()]
    return not before.rpartition("\n")[2].strip()


def _is_alone(tag: re.Match[str]) -> bool:
    after = tag.string[tag.end() : tag.end() + 80]
    return _starts_a_line(tag) and not after.partition("\n")[0].strip()
