"""Reads architecture decision records, in the Nygard and MADR forms."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from claude_mem.core.errors import InputError
from claude_mem.core.fields import read_time
from claude_mem.core.phrases import Phrases
from claude_mem.core.text import estimate_tokens, sentences_of, shorten
from claude_mem.exchange import markdown
from claude_mem.exchange.document import Document, entry_of
from claude_mem.exchange.front_matter import text_at
from claude_mem.exchange.markdown import Node, text_of
from claude_mem.exchange.passages import Cutter, Passage, sections_of

DECISION = Phrases("(the) decision(s) [outcome/made], outcome, 决策 [结果/内容], 决定, 结论")
CONTEXT = Phrases("context* ..., background, problem [statement], 背景/上下文 ...")
STATUS = Phrases("status, 状态")
DATE = Phrases("date, 日期")
AFTERMATH = Phrases("consequences, confirmation, pros and cons, 后果, 影响")
NUMBERING = re.compile(r"^(?:ADR[\s#-]*\d+\s*[.:：)–—-]?|\d+\s*[.:：、)–—-](?!\d)|0\d+)\s*", re.I)
PARTLY = Phrases("partly, partially, in part, 部分")
ENDED = Phrases(
    """superseded, superceded, superseeded, replaced by, deprecated, obsolete(d), rejected,
    withdrawn, abandoned, retired, reverted""",
    "被 ... 取代/替代, 已 取代/替代, 废弃, 废止, 弃用, 拒绝, 否决, 撤回, 过时",
)
_OPENING = re.compile(r"(?u:^\W*)")
UNDECIDED = Phrases(
    "proposed, draft*, pending, on hold, open, in review, under review/discussion, wip",
    "(已)提议, 草稿, 草案, 待, 讨论中, 搁置",
    after=_OPENING,
)
SUPERSEDES = Phrases("supersedes, supercedes, superseedes, replaces, 取代, 替代", after=_OPENING)
EMPTY_REASON = re.compile(r",? because (?:it )?comes out best \(see below\)", re.IGNORECASE)
CUE_CHARACTERS = 240
WHOLE_DECISION_TOKENS = 560


def is_adr(front_matter: dict[str, Any], blocks: Sequence[Node]) -> bool:
    facts = _section(blocks, CONTEXT) or _fact(front_matter, blocks, STATUS)
    return bool(_section(blocks, DECISION) and (facts or _fact(front_matter, blocks, DATE)))


def read_adr(path: Path, front_matter: dict[str, Any], blocks: Sequence[Node]) -> Document:
    heading = next((text_of(block) for block in blocks if block.tag == "h1"), None)
    title = NUMBERING.sub("", heading or text_at(front_matter, "title") or path.stem)
    status = _fact(front_matter, blocks, STATUS)
    # "Supersedes" lines speak of another record, whatever else they say.
    own_status = " ".join(line for line in status.splitlines() if not SUPERSEDES.match(line))
    decision = _section(blocks, DECISION)
    label = title
    if ENDED.search(own_status) and PARTLY.search(own_status):
        label = f"{title} (partly superseded)"
        notices = (at for at, block in enumerate(decision) if at and ENDED.search(text_of(block)))
        decision = decision[: next(notices, len(decision))]
    elif ENDED.search(own_status) or UNDECIDED.match(own_status):
        return Document(path, title=title, refusal=f"its status is: {shorten(own_status, 120)}")
    cutter = Cutter()
    passages = list(_passages(decision, label, cutter))
    # The problem that a decision solved is the situation in which it matters.
    problem = " ".join(sentences_of(" ".join(map(text_of, _prose(_section(blocks, CONTEXT)))))[:2])
    fields = {
        "type": "decision",
        "cues": [shorten(problem, CUE_CHARACTERS)] if len(passages) == 1 else [],
        "created_at": _date(_fact(front_matter, blocks, DATE)),
    }
    entries = [entry_of(passage, **fields) for passage in passages]
    return Document(
        path, entries, title, replaces=_replaced(path, blocks), left_out=cutter.left_out
    )


def _passages(decision: list[Node], title: str, cutter: Cutter) -> Iterator[Passage]:
    """Kept whole where it can be: on its own, a rejected option would read as a decision."""
    parts = [(None, decision)] if _fits(decision) else sections_of(decision)
    for heading, blocks in parts:
        headings = (title, text_of(heading)) if heading else (title,)
        if not _fits(blocks):
            yield from cutter.cut(blocks, headings)
        elif text := EMPTY_REASON.sub("", "\n".join(filter(None, map(text_of, blocks)))):
            yield Passage(headings, prose=text)


def _fits(blocks: list[Node]) -> bool:
    return sum(estimate_tokens(text_of(block)) for block in blocks) <= WHOLE_DECISION_TOKENS


def _section(blocks: Sequence[Node], name: Phrases) -> list[Node]:
    """What stands under the first heading of that name, with subsections but not its aftermath."""
    headings = (at for at, block in enumerate(blocks) if block.type == "heading")
    named = (at for at in headings if name.fullmatch(_bare(text_of(blocks[at]))))
    if (start := next(named, None)) is None:
        return []
    section = []
    for block in blocks[start + 1 :]:
        if block.type == "heading" and (
            block.tag <= blocks[start].tag or AFTERMATH.search(text_of(block))
        ):
            break
        section.append(block)
    return section


def _bare(heading: str) -> str:
    return re.sub(r"^[\W\d]+|\s*[(（].*|\W+$", "", heading)


def _fact(front_matter: dict[str, Any], blocks: Sequence[Node], name: Phrases) -> str:
    """From the front matter, a section of that name, or a "Name: value" line near the top."""
    for key, value in front_matter.items():
        if name.fullmatch(key) and isinstance(value, str) and value:
            return value
    if section := _section(blocks, name):
        return "\n".join(map(text_of, section))
    labelled = re.compile(rf"(?:^|[\n;])\W*{name}\s*[:：]\s*([^\n;]+)", re.IGNORECASE)
    for block in blocks:
        if (
            block.type == "heading"
            and block is not blocks[0]
            and not labelled.match(text_of(block))
        ):
            if block.tag != "h1":
                break
        elif block.type == "table":
            for row in markdown.cells_of(block):
                if len(row) == 2 and name.fullmatch(_bare(row[0])):
                    return row[1]
        is_paragraph = block.type == "paragraph"
        text = "\n".join(markdown.lines_of(block)) if is_paragraph else text_of(block)
        if found := labelled.search(text):
            return found[1]
    return ""


def _prose(blocks: list[Node]) -> list[Node]:
    paragraphs = [block for block in blocks if block.type == "paragraph"]
    return [block for block in paragraphs if "://" not in text_of(block)[:40]]


def _date(text: str) -> datetime | None:
    with suppress(InputError):
        return read_time(text)
    return None


def _replaced(path: Path, blocks: Sequence[Node]) -> list[Path]:
    paragraphs = (node for block in blocks for node in block.walk() if node.type == "paragraph")
    claims = (
        p for p in paragraphs if SUPERSEDES.match(text_of(p)) and not PARTLY.search(text_of(p))
    )
    return [path.parent / Path(unquote(link)).name for p in claims for link in markdown.links_in(p)]
