"""Compares files' rules with the entries that came from them. It changes nothing."""

import difflib
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from claude_mem.core.entry import Entry, Record, Scope
from claude_mem.core.provenance import (
    APPLIES,
    EDITION,
    FOR_NOW,
    FORGOTTEN,
    HASH,
    INCLUDED_BY,
    REMOVED,
    RULE,
    SourceFile,
    hash_for,
    hash_of,
    hashes_of,
    own_words,
    rule_of,
    ties_of,
    with_other_files,
)
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of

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
            own = {HASH: hash_for(entry), RULE: rule_of(entry), EDITION: edition}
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


def outdated_by(changes: Iterable[Change]) -> list[Record]:
    return [one.record for one in changes if one.record and one.kind in ("reworded", "removed")]


def changes_of(files: Sequence[Rules], scope: Scope, snapshot: Snapshot) -> list[Change]:
    """Only entries that came from these files are retired."""
    known, changes = _Known(files, scope, snapshot), list[Change]()
    fresh: dict[SourceFile, list[Entry]] = defaultdict(list)
    unmatched = [(rules.file, entry) for rules in files for entry in rules.by_hash.values()]
    for match in (known.by_hash, known.by_own_words):
        found = [(file, entry, match(file, entry)) for file, entry in unmatched]
        changes += (change for _, _, change in found if change)
        unmatched = [(file, entry) for file, entry, change in found if change is None]
    for file, entry in unmatched:
        fresh[file].append(entry)
    for rules in files:
        gone = [record for record in known.outdated[rules.file] if record.key not in known.taken]
        changes += _replacing(rules, fresh[rules.file], gone)
    return changes


class _Known:
    """One scope's imported entries, by what has become of them and of their rules."""

    def __init__(self, files: Sequence[Rules], scope: Scope, snapshot: Snapshot) -> None:
        self.outdated: dict[SourceFile, list[Record]] = defaultdict(list)
        self.taken: set[int] = set()
        self._snapshot = snapshot
        self._settled: dict[tuple[SourceFile, str], Record] = {}
        self._forgotten: dict[str, Record] = {}
        self._may_return: dict[str, Record] = {}
        self._put_away: dict[tuple[SourceFile, str], Record] = {}
        """By a person, and under a hash that its file no longer has."""
        self._outdated_by_rule: dict[str, list[Record]] = defaultdict(list)
        now = {rules.file: rules.by_hash for rules in files}
        imported = (r for r in snapshot.distinct if r.scope == scope and hash_of(r.entry))
        for record in sorted(imported, key=lambda r: (r.shelf == "entries", r.id)):
            self._note(record, now)

    def _note(self, record: Record, now: dict[SourceFile, dict[str, Entry]]) -> None:
        source, status = record.entry.source, self._snapshot.status(record)
        own, hashes = SourceFile.of(source), hashes_of(record.entry)
        has_left = own in now and hashes[own] not in now[own]
        if status in ("live", "expired") and has_left:
            self.outdated[own].append(record)
            self._outdated_by_rule[rule_of(record.entry)].append(record)
            self._may_return |= dict.fromkeys(hashes.values(), record)
        elif status == "archived" and source.get(REMOVED):
            self._may_return[hashes[own]] = record
        elif not _was_reworded(record, self._snapshot):
            if source.get(FORGOTTEN):
                self._forgotten |= dict.fromkeys(hashes.values(), record)
            else:
                self._settled |= dict.fromkeys(hashes.items(), record)
            if has_left:
                self._put_away[own, rule_of(record.entry)] = record

    def by_hash(self, file: SourceFile, rule: Entry) -> Change | None:
        hash = hash_of(rule)
        if kept := self._settled.get((file, hash)):
            return _kept(file, rule, kept, self._snapshot)
        if hash in self._forgotten:
            return Change("forgotten", file, rule, self._forgotten[hash])
        if (old := self._may_return.get(hash)) and old.key not in self.taken:
            self.taken.add(old.key)
            return Change("updated", file, _moved(old.entry, rule), old)
        return None

    def by_own_words(self, file: SourceFile, rule: Entry) -> Change | None:
        """What a person did to an entry holds though its heading is renamed."""
        if away := self._put_away.get((file, rule_of(rule))):
            if away.entry.source.get(FORGOTTEN):
                return Change("forgotten", file, rule, away)
            return Change("unchanged", file, away.entry, away)
        alike = self._outdated_by_rule.get(rule_of(rule), [])
        while alike and alike[-1].key in self.taken:
            alike.pop()
        if not alike:
            return None
        self.taken.add((old := alike.pop()).key)
        if RULE in old.entry.source and _rule_as_it_reads(old.entry) != rule_of(rule):
            return Change("updated", file, _moved(old.entry, rule), old)  # Reworded by hand.
        return Change("reworded", file, _with_additions(rule, old.entry), old)


def _rule_as_it_reads(entry: Entry) -> str:
    return rule_of(entry.replace(source={"section": entry.source.get("section", "")}))


def own_terms(entry: Entry) -> list[str]:
    """Without the headings, which all of a section's rules share."""
    return terms_of(own_words(entry)) or terms_of(entry.content)


def _was_reworded(record: Record, snapshot: Snapshot) -> bool:
    """In its file. One that a person has archived or replaced stays so."""
    later = snapshot.named(snapshot.lineage.successors(record.name))
    return any(hash_of(one.entry) for one in later)


def _kept(file: SourceFile, rule: Entry, record: Record, snapshot: Snapshot) -> Change:
    source = record.entry.source
    is_own = SourceFile.of(source) == file and snapshot.status(record) == "live"
    differs = any(source.get(key) != rule.source.get(key) for key in (APPLIES, INCLUDED_BY))
    if is_own and (differs or REMOVED in source):
        return Change("updated", file, _moved(record.entry, rule), record)
    return Change("unchanged", file, record.entry, record)


def _moved(entry: Entry, rule: Entry) -> Entry:
    """The entry as people have left it, with the source that its rule has now."""
    source = with_other_files(rule.source, ties_of(entry))
    return entry.replace(source=source, cues=entry.cues or rule.cues)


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
            yield removal(record, may_return=bool(rules.edition))


def removal(record: Record, *, may_return: bool) -> Change:
    source = record.entry.source | {REMOVED: FOR_NOW if may_return else True}
    return Change("removed", SourceFile.of(source), record.entry.replace(source=source), record)


def _with_additions(entry: Entry, old: Entry) -> Entry:
    """What people added to an entry outlives a change of wording."""
    from claude_mem.capture.kinds import kind_of

    has_own_paths = old.paths and hash_for(old) != hash_of(old)
    is_worded_alike = kind_of(own_words(old)) == kind_of(own_words(entry))
    is_in_its_place = old.source.get("section") == entry.source.get("section")
    return old.replace(
        content=entry.content,
        type=old.type if is_worded_alike and is_in_its_place else entry.type,
        cues=entry.cues or old.cues,
        paths=old.paths if has_own_paths else entry.paths,
        supersedes=(),
        created_at=entry.created_at,
        expires_at=None if old.lapses else old.expires_at,
        source=entry.source,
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
