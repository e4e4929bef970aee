"""Finds the copies of one rule in several imported files, so that it is told once.

Copies under different headings are different entries, each of which follows its own file.
"""

import re
from typing import NamedTuple

from claude_mem.core.entry import Entry, Record
from claude_mem.core.phrases import Phrases
from claude_mem.core.provenance import HASH, SourceFile, own_words
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.recall.routes import standing_group

GENERAL = Phrases(
    """general, project, repo, repository, team, development, code, coding, core, key, important,
    critical, hard, golden, basic(s), other, misc, rule(s), convention(s), guideline(s), standards,
    principles, best practices, style, guide, workflow(s), process, instructions, notes,
    constraints, requirements, policy, always, must, and, the, our""",
    """通用, 基本, 项目, 团队, 开发, 代码, 编码, 核心, 重要, 其他, 规则, 规范, 约定, 原则, 风格,
    工作流程, 工作流, 流程, 说明, 注意事项, 约束, 要求, 必须""",
)
"""Words that narrow no rule when they stand in its heading. Any other word may."""
NEGATIVE = Phrases(
    """never, no, not, don't(s), avoid, forbidden, prohibited, banned, bad, wrong, deprecated,
    anti-pattern(s), antipattern(s), pitfalls, mistakes""",
    "禁止, 严禁, 不, 勿, 别, 避免, 错误, 反例, 废弃",
)


class _Copy(NamedTuple):
    """An entry, with what its headings add to its rule."""

    record: Record
    narrowed_by: frozenset[str]
    is_reversed: bool


def widest_copy(record: Record, snapshot: Snapshot) -> Record:
    """The entry to tell in its place, which says all that it does. Mostly that is itself."""
    if not (others := _others(record, snapshot)):
        return record
    own = _copy(record)
    return min([own, *(one for one in others if _covers(one, own))], key=_widest_first).record


def equal_copies(record: Record, snapshot: Snapshot) -> list[Record]:
    """Whoever has one of these has no need of `record`."""
    others = _others(record, snapshot)
    return [one.record for one in others if _covers(one, _copy(record))]


def _others(record: Record, snapshot: Snapshot) -> list[_Copy]:
    """A file that says one thing twice has a reason to."""
    if (rule := _rule(record)) is None or record.entry.pinned:
        return []
    return [
        _copy(other)
        for other in snapshot.records.grouped(_rule).get(rule, ())
        if SourceFile.of(other.entry.source) != SourceFile.of(record.entry.source)
        and snapshot.status(other) == "live"
    ]


def _covers(one: _Copy, other: _Copy) -> bool:
    if one.is_reversed or other.is_reversed:
        return one[1:] == other[1:]
    stands_as_well = standing_group(one.record) or not standing_group(other.record)
    return one.narrowed_by <= other.narrowed_by and bool(stands_as_well)


def _widest_first(copy: _Copy) -> tuple[int, bool, int, str]:
    record = copy.record
    return len(copy.narrowed_by), not standing_group(record), len(record.entry.content), record.id


def _copy(record: Record) -> _Copy:
    headings, rule = _split(record.entry)
    is_reversed = bool(NEGATIVE.search(headings))
    if is_reversed and NEGATIVE.match(rule):  # "Don'ts: Never push" forbids it only once.
        headings, is_reversed = NEGATIVE.sub(" ", headings), False
    said = set(terms_of(rule))
    words = re.findall(r"\w[\w+#]*", GENERAL.sub(" ", headings).casefold())
    new = (word for word in words if not (terms := terms_of(word)) or not said.issuperset(terms))
    return _Copy(record, frozenset(new), is_reversed)


def _rule(record: Record) -> int | None:
    entry = record.entry
    if HASH not in entry.source:
        return None
    text = _split(entry)[1].replace("`", "").rstrip(".。!！;；")
    return hash((record.scope, entry.paths, text[:1].lower() + text[1:]))


def _split(entry: Entry) -> tuple[str, str]:
    """The headings that an import put in front, and the rule itself."""
    rule = own_words(entry)
    return entry.content.removesuffix(rule), rule
