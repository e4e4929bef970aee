"""Compares files' rules with the entries that came from them. It changes nothing."""

import difflib
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from claude_mem.core.entry import Entry, Record, Scope
from claude_mem.core.provenance import (
    ALSO,
    EDITION,
    FORGOTTEN,
    HASH,
    REMOVED,
    SourceFile,
    hash_of,
    hashes_of,
)
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.text import digest_of

LEAST_RESEMBLANCE = 0.5
RAREST_TERMS, MOST_CANDIDATES = 4, 50
"""Of a changed rule, and for each of those, so that a file's changes take time in step with it."""


@dataclass(frozen=True)
class Rules:
    """What one file says now."""

    file: SourceFile
    edition: str
    """Empty if another file decides that it says nothing, as when an ADR is superseded."""
    by_hash: dict[str, Entry]

    @classmethod
    def of(cls, file: SourceFile, edition: str, entries: Iterable[Entry]) -> "Rules":
        by_hash = {}
        for entry in entries:
            own = {HASH: digest_of("\n".join((entry.content, *entry.paths)), 12), EDITION: edition}
            by_hash[own[HASH]] = entry.replace(source=file.fields | entry.source | own)
        return cls(file, edition, by_hash)


@dataclass(frozen=True)
class Change:
    """What one rule, or its absence, means for the store."""

    kind: Literal["unchanged", "forgotten", "added", "reworded", "updated", "removed"]
    """An entry is "updated" in place when its rule returns, moves, or applies at other times."""
    file: SourceFile
    entry: Entry
    record: Record | None = None
    """What the store has of it, if anything."""


def edition_of(data: bytes) -> str:
    """The same however git or an editor ends the lines."""
    return digest_of(b"\n".join(data.removeprefix(b"\xef\xbb\xbf").splitlines()).strip(), 8)


def changes_of(files: Sequence[Rules], scope: Scope, snapshot: Snapshot) -> list[Change]:
    """Only entries that came from these files are retired."""
    imported = [r for r in snapshot.distinct if r.scope == scope and hash_of(r.entry)]
    now = {rules.file: rules for rules in files}
    outdated: dict[SourceFile, dict[int, Record]] = defaultdict(dict)
    settled: dict[tuple[SourceFile, str], Record] = {}
    forgotten: dict[str, Record] = {}
    may_return: dict[str, Record] = {}
    for record in sorted(imported, key=lambda r: (r.shelf == "entries", r.id)):
        source, status = record.entry.source, snapshot.status(record)
        own, hashes = SourceFile.of(source), hashes_of(record.entry)
        if source.get(FORGOTTEN):
            forgotten |= dict.fromkeys(hashes.values(), record)
        elif status in ("live", "expired") and own in now and hashes[own] not in now[own].by_hash:
            outdated[own][record.key] = record
            may_return |= dict.fromkeys(hashes.values(), record)
        elif status == "archived" and source.get(REMOVED):
            may_return[hashes[own]] = record
        elif not _was_reworded(record, snapshot):
            settled |= dict.fromkeys(hashes.items(), record)

    changes, returned = [], set[int]()
    fresh: dict[SourceFile, list[Entry]] = defaultdict(list)
    for rules in files:
        for hash, entry in rules.by_hash.items():
            if kept := settled.get((rules.file, hash)):
                changes.append(_kept(rules.file, entry, kept, snapshot))
            elif hash in forgotten:
                changes.append(Change("forgotten", rules.file, entry, forgotten[hash]))
            elif (old := may_return.get(hash)) and old.key not in returned:
                returned.add(old.key)
                changes.append(Change("updated", rules.file, _moved(old.entry, entry), old))
            else:
                fresh[rules.file].append(entry)
    for rules in files:
        gone = [record for key, record in outdated[rules.file].items() if key not in returned]
        changes += _replacing(rules, fresh[rules.file], gone)
    return changes


def own_terms(entry: Entry) -> list[str]:
    """Without the headings, which all of a section's rules share."""
    heading = str(entry.source.get("section", "")).rpartition(" > ")[2]
    own = entry.content.partition(heading)[2] if heading else ""
    return terms_of(own) or terms_of(entry.content)


def _was_reworded(record: Record, snapshot: Snapshot) -> bool:
    """In its file. One that a person has archived or replaced stays so."""
    later = snapshot.named(snapshot.lineage.successors(record.name))
    own = SourceFile.of(record.entry.source)
    return any(own in hashes_of(one.entry) for one in later)


def _kept(file: SourceFile, rule: Entry, record: Record, snapshot: Snapshot) -> Change:
    source = record.entry.source
    is_own = SourceFile.of(source) == file and snapshot.status(record) == "live"
    if is_own and (source.get("applies") != rule.source.get("applies") or REMOVED in source):
        return Change("updated", file, _moved(record.entry, rule), record)
    return Change("unchanged", file, record.entry, record)


def _moved(entry: Entry, rule: Entry) -> Entry:
    """The entry as people have left it, with the source that its rule has now."""
    homes = SourceFile.of(entry.source), SourceFile.of(rule.source)
    also = [f.fields | {HASH: hash} for f, hash in hashes_of(entry).items() if f not in homes]
    return entry.replace(
        source=rule.source | ({ALSO: also} if also else {}), cues=entry.cues or rule.cues
    )


def _replacing(rules: Rules, fresh: list[Entry], gone: list[Record]) -> Iterator[Change]:
    earlier = _earlier_versions(fresh, gone)
    for entry in fresh:
        if old := earlier.get(hash_of(entry)):
            yield Change("reworded", rules.file, _with_additions(entry, old.entry), old)
        else:
            yield Change("added", rules.file, entry)
    reworded = {old.key for old in earlier.values()}
    for record in gone:
        if record.key not in reworded:
            yield removal(record, rules.edition)


def removal(record: Record, edition: str) -> Change:
    source = record.entry.source | {REMOVED: edition or True}
    return Change("removed", SourceFile.of(source), record.entry.replace(source=source), record)


def _with_additions(entry: Entry, old: Entry) -> Entry:
    """What people added to an entry outlives a change of wording."""
    return entry.replace(
        cues=entry.cues or old.cues,
        tags=old.tags,
        related=old.related,
        metadata=old.metadata,
        pinned=old.pinned,
        importance=old.importance,
    )


def _earlier_versions(fresh: list[Entry], gone: list[Record]) -> dict[str, Record]:
    """Pairs each changed rule with the vanished one that it most resembles."""
    old_terms = [own_terms(record.entry) for record in gone] if fresh else []
    holders: dict[str, list[int]] = defaultdict(list)
    for at, terms in enumerate(old_terms):
        for term in set(terms):
            holders[term].append(at)
    pairs = []
    for entry in fresh if gone else ():
        terms = own_terms(entry)
        known = sorted(holders.keys() & set(terms))
        rarest = heapq.nsmallest(RAREST_TERMS, known, key=lambda term: len(holders[term]))
        near = Counter(at for term in rarest for at in holders[term][:MOST_CANDIDATES])
        for at, _ in near.most_common(RAREST_TERMS):
            ratio = difflib.SequenceMatcher(None, terms, old_terms[at], autojunk=False).ratio()
            pairs.append((ratio, at, hash_of(entry)))
    earlier, taken = dict[str, Record](), set[int]()
    for ratio, at, hash in sorted(pairs, reverse=True):
        if ratio >= LEAST_RESEMBLANCE and at not in taken and hash not in earlier:
            earlier[hash] = gone[at]
            taken.add(at)
    return earlier
