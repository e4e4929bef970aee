"""The ways in which a memory becomes a candidate. Filters apply inside each, never after."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import Struct

from claude_mem.core.entry import Record
from claude_mem.core.provenance import ALWAYS, APPLIES, ON_REQUEST
from claude_mem.embedding.encoder import Embedding
from claude_mem.index.index import Match, Matcher
from claude_mem.index.keywords import Selection
from claude_mem.recall.filters import Filter, applies_to
from claude_mem.recall.ids import named_in

SPARE_CANDIDATES = 20
"""Beyond those that are asked for, since the rest of the score can change the order."""
STANDING_GROUPS = ("pinned", "constraint", "preference")


class Candidate(Struct, frozen=True):
    """A memory that may be told, and the routes that found it."""

    match: Match
    routes: list[str]

    @property
    def record(self) -> Record:
        return self.match.record


def standing_group(record: Record) -> str | None:
    """The route by which a memory holds whatever the prompt is, if it does."""
    entry = record.entry
    if entry.pinned:
        return "pinned"
    applies = entry.source.get(APPLIES)
    if applies == ON_REQUEST:
        return None
    if (entry.type == "constraint" or applies == ALWAYS) and not entry.paths:
        return "constraint"
    if entry.type == "preference" and record.scope == "global":
        return "preference"
    return None


class Routes:
    """The candidates for one query, under one filter."""

    def __init__(self, matcher: Matcher, wanted: Filter, keyword_weight: float) -> None:
        self._keyword_weight = keyword_weight
        self._matcher = matcher
        self._view = view = matcher.view
        self._wanted = wanted
        self._allowed = view.live if wanted == Filter() else view.select(wanted, self._admitted)

    def for_prompt(
        self, files: Sequence[str], limit: int, cued: Iterable[Match] = ()
    ) -> list[Candidate]:
        """`cued` are matches with learned cues, which count where they are the better ones."""
        limit += SPARE_CANDIDATES
        keys = self._matcher.by_both(self._allowed, limit, self._keyword_weight)
        on_path = None
        if files:
            on_path = self._view.select((self._wanted, *files), lambda: self._applying_to(files))
            keys = list(dict.fromkeys(keys + self._best(on_path, limit)))
        named = self._named()
        learned = {one.record.key: one for one in cued if one.record.key in self._allowed}
        keys = list(dict.fromkeys([*keys, *named, *learned]))
        matches = (
            max(own, learned.get(own.record.key, own), key=self._strength)
            for own in self._matcher.match_closely(keys)
        )
        by_meaning = ["vector"] * self._matcher.has_meaning
        return [
            Candidate(
                match,
                by_meaning
                + ["keyword"] * (match.keywords > 0)
                + ["path"] * (on_path is not None and match.record.key in on_path)
                + ["id"] * (match.record.key in named)
                + ["learned"] * bool(match.learned_cues),
            )
            for match in matches
        ]

    def standing(self, limit: int, groups: Iterable[str]) -> list[Candidate]:
        """The best of each group. The repo's and the person's are looked up apart."""
        found: dict[str, list[int]] = defaultdict(list)
        for group in groups:
            for is_shared in (True, False):
                selection = self._view.select(
                    (self._wanted, group, is_shared), partial(self._standing_in, group, is_shared)
                )
                found[group] += self._best(selection, limit)
        return self._candidates(found)

    def session(self, notes: Iterable[tuple[Record, Embedding | None]]) -> list[Candidate]:
        snapshot = self._view.snapshot
        matches = (
            self._matcher.match_unindexed(note, embedding)
            for note, embedding in notes
            if self._wanted.admits(note, snapshot.status(note))
        )
        return [Candidate(match, ["session"]) for match in matches]

    def related(self, record: Record) -> list[Candidate]:
        """One hop. An id that has been superseded leads to what replaced it."""
        if not record.entry.related:
            return []
        snapshot = self._view.snapshot
        named = snapshot.named({(record.scope, name.casefold()) for name in record.entry.related})
        return self._beside("related", (r for old in named for r in (old, *snapshot.heads(old))))

    def rivals(self, record: Record) -> list[Candidate]:
        sides = self._view.snapshot.rivals.get(record.name, ()) if record.entry.supersedes else ()
        return self._beside("dispute", sides)

    def newer(self, record: Record) -> Candidate:
        """One that comes with an older entry that is like it."""
        if self._view.snapshot.records.get(record.key) is record:
            return self._candidates({"newer": [record.key]})[0]
        return Candidate(self._matcher.match_unindexed(record, None), ["newer"])

    def _strength(self, match: Match) -> float:
        return (match.similarity or 0) + self._keyword_weight * match.keywords

    def _named(self) -> list[int]:
        """Those whose ids the query gives, or what has replaced them."""
        snapshot = self._view.snapshot
        named = named_in(self._matcher.query.text, snapshot.records)
        current = (
            r for old in named for r in ([old] if old.key in self._allowed else snapshot.heads(old))
        )
        return [record.key for record in current if record.key in self._allowed]

    def _beside(self, route: str, records: Iterable[Record]) -> list[Candidate]:
        return self._candidates({route: [r.key for r in records if r.key in self._allowed]})

    def _admitted(self) -> Iterable[Record]:
        snapshot = self._view.snapshot
        return (r for r in snapshot.distinct if self._wanted.admits(r, snapshot.status(r)))

    def _records(self, selection: Selection) -> Iterable[Record]:
        return map(self._view.snapshot.records.__getitem__, selection.keys.tolist())

    def _standing_in(self, group: str, is_shared: bool) -> Iterable[Record]:
        records = self._view.snapshot.records.grouped(standing_group).get(group, ())
        return self._live(r for r in records if (r.scope == "project") == is_shared)

    def _live(self, records: Iterable[Record]) -> Iterable[Record]:
        return (r for r in records if r.key in self._allowed and r.key in self._view.live)

    def _applying_to(self, files: Sequence[str]) -> Iterable[Record]:
        verdicts: dict[tuple[str, ...], bool] = {}
        for record in self._live(self._view.snapshot.live_with_paths):
            patterns = record.entry.paths
            if patterns not in verdicts:
                verdicts[patterns] = any(applies_to(patterns, file) for file in files)
            if verdicts[patterns]:
                yield record

    def _best(self, selection: Selection, limit: int) -> list[int]:
        if len(selection) <= limit:
            return list(selection.keys.tolist())
        keys = self._matcher.by_both(selection, limit, self._keyword_weight)
        if not self._matcher.has_meaning:
            keys += self._view.select(
                (selection, limit),
                lambda: sorted(self._records(selection), key=precedence)[:limit],
            ).keys.tolist()
        return list(dict.fromkeys(keys))

    def _candidates(self, found: dict[str, list[int]]) -> list[Candidate]:
        routes: dict[int, list[str]] = defaultdict(list)
        for route, keys in found.items():
            for key in dict.fromkeys(keys):
                routes[key].append(route)
        return list(map(Candidate, self._matcher.match(list(routes)), routes.values()))


def precedence(record: Record) -> tuple[bool, float, float, str]:
    """The order when no prompt tells entries apart: pinned, then important, then new."""
    entry = record.entry
    created = entry.created_at.timestamp() if entry.created_at else 0.0
    return not entry.pinned, -entry.weight, -created, record.id
