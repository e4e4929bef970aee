"""Destroys entries, and purges their words from everything that HOME keeps about them."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from claude_mem.capture.progress import Conversations
from claude_mem.entry import Record, Scope
from claude_mem.index.index import Index
from claude_mem.index.terms import terms_of
from claude_mem.index.writing import write
from claude_mem.results import Logged
from claude_mem.store import durable
from claude_mem.store.editor import Editor
from claude_mem.store.roster import Roster
from claude_mem.store.sightings import Sightings
from claude_mem.store.usage import Usage

TIDY_ADVICE = "-tidy-advice.json"


def select(
    roster: Roster, session: str | None, before: datetime | None, scope: Scope | None
) -> list[Record]:
    """Age alone takes nothing that is pinned, and nothing of the team's unless that is named."""

    def is_meant(record: Record) -> bool:
        entry = record.entry
        if scope not in (None, record.scope):
            return False
        if session is not None and entry.source.get("session") != session:
            return False
        is_old = before is None or (entry.created_at is not None and entry.created_at < before)
        is_spared = entry.pinned or (record.scope == "project" and scope is None)
        return is_old and (session is not None or not is_spared)

    return list(filter(is_meant, roster.distinct))


def forget(index: Index, usage: Usage, records: Sequence[Record], session: str | None) -> None:
    """With `session`, also all that was noted of that conversation."""
    for scope in {record.scope for record in records}:
        index.layout.require_writable(scope)
    roster = index.roster()
    # Whatever an entry leads to goes before it does, or a second try could not find it.
    shared = _originals(roster, records, "shared_as")
    reworded = _originals(roster, [*records, *shared], "reworded_as")
    groups = [group for some in (reworded, shared, records) for group in _groups(roster, some)]
    records = [*records, *shared, *reworded]
    texts = {record.entry.content for record in records}
    for folder in index.layout.notes_folders(
        of_everyone=any(r.scope == "project" for r in records)
    ):
        durable.sweep(folder, deep=True)
    Sightings(index.layout).purge(records, texts, session)
    Conversations(index.layout).purge(texts, session)
    usage.purge(records, partial(_tells_of, records, session))
    for folder in index.layout.notes_folders(of_everyone=True) if records else ():
        for advice in folder.glob(f"*{TIDY_ADVICE}"):
            durable.remove_file(advice)
    for group in groups:
        write(index, group[0].scope, partial(_forget_all, index, group))
    if records:
        index.purge(records)  # Again, since a reader may have cached them meanwhile.


def _groups(roster: Roster, records: Sequence[Record]) -> list[list[Record]]:
    """Forgetting a link of a chain changes its neighbours, so each needs a turn of its own."""
    chained = [r for r in records if r.entry.supersedes or roster.lineage.successors(r.name)]
    rest = [[r for r in records if r.scope == s and r not in chained] for s in roster.layout.scopes]
    return [[record] for record in chained] + list(filter(None, rest))


def _tells_of(records: Sequence[Record], session: str | None, logged: Logged) -> bool:
    """A prompt such as "remember that…" holds the memory, though it never recalled it."""
    names = {(reason.scope, reason.id.casefold()) for reason in logged.memories}
    said = set(terms_of(logged.subject))

    def is_told(record: Record) -> bool:
        terms = set(terms_of(record.entry.content)) if said else set()
        return record.name in names or 2 * len(terms & said) > min(len(terms), len(said))

    return (session is not None and logged.session == session) or any(map(is_told, records))


def _forget_all(index: Index, records: Sequence[Record], editor: Editor) -> None:
    editor.sweep()
    index.purge(records)
    for record in records:
        editor.forget(editor.find(record))


def _originals(roster: Roster, records: Sequence[Record], key: str) -> list[Record]:
    """The archived copies that sharing or rewording left behind."""
    names = {(record.scope, record.id) for record in records}
    return [
        r
        for r in roster.distinct
        if ("project" if key == "shared_as" else r.scope, str(r.entry.source.get(key))) in names
        if r.scope != "project" and r not in records
    ]
