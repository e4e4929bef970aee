"""Destroys entries, and purges their words from everything that HOME keeps about them."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from claude_mem.backends.files.layout import Layout
from claude_mem.backends.files.store import write
from claude_mem.backends.files.usage import Usage
from claude_mem.capture.progress import Conversations
from claude_mem.core import durable
from claude_mem.core.entry import Record, Scope
from claude_mem.core.results import Logged
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.text import holds_any, sentences_of
from claude_mem.episodes.conversations import ConversationFiles, Turn, exchange_around
from claude_mem.episodes.history import History
from claude_mem.episodes.record import EpisodeRecord
from claude_mem.episodes.words import mark, term_set
from claude_mem.index.index import Index
from claude_mem.write import inbox
from claude_mem.write.sources import Sources
from claude_mem.write.transaction import Transaction

TIDY_ADVICE = "-tidy-advice.json"
LEAST_TERMS_TO_KNOW_AGAIN = 2


def select(
    snapshot: Snapshot, session: str | None, before: datetime | None, scope: Scope | None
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

    return list(filter(is_meant, snapshot.distinct))


def forget_all(
    index: Index,
    usage: Usage,
    history: History,
    snapshot: Snapshot,
    *,
    session: str | None,
    before: datetime | None,
    scope: Scope | None,
    dry_run: bool,
) -> list[Record]:
    """With a `scope`, only entries go, and conversations stay."""
    records = select(snapshot, session, before, scope)
    whole_session = None if before or scope else session
    if whole_session:
        turns = history.files.turns(history.files.name_of(whole_session))
        records = _with_saved(records, snapshot, turns)
    if dry_run:
        return records
    if records or whole_session:
        forget(index, usage, history, records, whole_session)
    if whole_session:
        history.forget_session(whole_session)
    elif before and not scope:
        usage.purge([], lambda logged: logged.at < before and session in (None, logged.session))
        history.forget_before(before, session)
    return records


def _with_saved(records: list[Record], snapshot: Snapshot, turns: Iterable[Turn]) -> list[Record]:
    """And the entries that Claude saved during these turns."""
    saved = snapshot.with_ids(id for turn in turns for id in turn.saved)
    return records + [record for record in saved if record not in records]


def take_back(
    index: Index, usage: Usage, history: History, turns: Sequence[tuple[str, Turn]]
) -> list[str]:
    """Forgets the entries from turns that the user took back. What they replaced holds again."""
    snapshot, sessions = index.snapshot(), {session for session, _ in turns}
    made = [
        record
        for session in sessions
        for record in snapshot.made_from(session, {turn.id for of, turn in turns if of == session})
    ]
    records = _with_saved(made, snapshot, (turn for _, turn in turns))
    records = [r for r in records if r.scope != "project" or index.layout.is_owner]
    for record in records:
        write(index, record.scope, partial(inbox.bring_back_replaced, record=record))
    if records:
        forget(index, usage, history, records, None)
    _purge_notes(index.layout, usage, sessions, {t.id for _, t in turns})
    return [record.id for record in records]


def forget_episode(index: Index, usage: Usage, history: History, episode: EpisodeRecord) -> None:
    """With any suggestion that quotes it. Entries that somebody meant to keep stay."""
    suggested = [
        record
        for record in index.snapshot().not_live.values()
        if record.entry.source.get("episode") == episode.document.id and record.scope != "project"
    ]
    if suggested:
        forget(index, usage, history, suggested, None)
    if episode.session:
        _purge_notes(index.layout, usage, {episode.session}, {turn.id for turn in episode.turns})
    history.forget(episode)


def _purge_notes(layout: Layout, usage: Usage, sessions: set[str], turns: set[str]) -> None:
    """The log and the entries' sources may quote these turns too."""
    usage.purge([], lambda logged: logged.session in sessions and bool(logged.subject))
    Sources(layout).unquote(sessions, turns)


def forget(
    index: Index, usage: Usage, history: History, records: Sequence[Record], session: str | None
) -> None:
    """With `session`, also all that was noted of that conversation."""
    for scope in {record.scope for record in records}:
        index.layout.require_writable(scope)
    snapshot = index.snapshot()
    # Whatever an entry leads to goes before it does, or a second try could not find it.
    shared = _originals(snapshot, records, "shared_as")
    reworded = _originals(snapshot, [*records, *shared], "reworded_as")
    groups = [group for some in (reworded, shared, records) for group in _groups(snapshot, some)]
    records = [*records, *shared, *reworded]
    texts = {record.entry.content for record in records}
    for folder in index.layout.notes_folders(
        of_everyone=any(r.scope == "project" for r in records)
    ):
        durable.sweep(folder, deep=True)
    history.indexer.distrust()
    for record in records:
        _remove_from_episodes(history, record)
    Sources(index.layout).purge(records, texts, session)
    Conversations(index.layout).purge(texts, session)
    usage.purge(records, partial(_tells_of, records, session))
    for folder in index.layout.notes_folders(of_everyone=True) if records else ():
        for advice in folder.glob(f"*{TIDY_ADVICE}"):
            durable.remove_file(advice)
    _remove_notices(index.layout, [record.id for record in records])
    for group in groups:
        write(index, group[0].scope, partial(_forget_all, index, group))
    if records:
        index.purge(records)  # Again, since a reader may have cached them meanwhile.


def _remove_notices(layout: Layout, ids: Collection[str]) -> None:
    """Those that wait to tell the user of these entries. A global one's may be in any project."""
    for folder in layout.notes_folders_everywhere() if ids else ():
        for notice in folder.glob("untold/*.txt"):
            with suppress(FileNotFoundError):
                if holds_any(notice.read_text("utf-8", "replace"), ids):
                    durable.remove_file(notice)


def _remove_from_episodes(history: History, record: Record) -> None:
    """The exchanges that it came from, and any sentence that repeats it."""
    source, content = record.entry.source, record.entry.content
    said = [(one.session, one.turn) for one in Sources(history.layout).of(record)]
    places = {
        (history.files.name_of(session), turn)
        for session, turn in (*said, (source.get("session"), source.get("turn")))
        if isinstance(session, str) and isinstance(turn, str)
    }
    _remove_elsewhere(history, record, places)
    for name in {name for name, _ in places} | history.files_holding([mark("saved", record.id)]):
        turns = list(history.files.turns(name))
        its = (
            n for n, one in enumerate(turns) if (name, one.id) in places or record.id in one.saved
        )
        # What Claude saved is noted on the next turn, which may open another exchange.
        its = (n - (n > 0 and turns[n].role == "user" and record.id in turns[n].saved) for n in its)
        if history.files.stamp(name):
            history.remove_turns(
                name, {turns[n].id for at in its for n in exchange_around(turns, at)}
            )
    if len(terms := term_set(content)) >= LEAST_TERMS_TO_KNOW_AGAIN:
        for name in history.files_holding(terms):
            history.revise(name, lambda turns: [_without(content, turn) for turn in turns])


def _remove_elsewhere(history: History, record: Record, places: set[tuple[str, str]]) -> None:
    """A global entry may have come from another project, and the team's from another user."""
    layout = history.layout
    folders = layout.notes_folders(of_everyone=record.scope == "project")
    folders += layout.notes_folders_everywhere() if record.scope == "global" else ()
    for files in map(ConversationFiles, dict.fromkeys(folders)):
        for name, id in places:
            if files.folder != history.files.folder and files.stamp(name):
                with files.locked():
                    files.revise(name, partial(_without_exchange, id))


def _without_exchange(id: str, turns: list[Turn]) -> list[Turn]:
    gone = {n for at, one in enumerate(turns) if one.id == id for n in exchange_around(turns, at)}
    return [turn.blanked() if at in gone else turn for at, turn in enumerate(turns)]


def _without(content: str, turn: Turn) -> Turn:
    if not holds_any(turn.text, [content]):
        return turn
    lines = (sentences_of(line) for line in turn.text.splitlines())
    kept = (" ".join(s for s in line if not holds_any(s, sentences_of(content))) for line in lines)
    text = "\n".join(kept).strip()
    return replace(turn, text=text) if text and not holds_any(text, [content]) else turn.blanked()


def _groups(snapshot: Snapshot, records: Sequence[Record]) -> list[list[Record]]:
    """Forgetting a link of a chain changes its neighbours, so each needs a turn of its own."""
    chained = [r for r in records if r.entry.supersedes or snapshot.lineage.successors(r.name)]
    rest = [
        [r for r in records if r.scope == s and r not in chained] for s in snapshot.layout.scopes
    ]
    return [[record] for record in chained] + list(filter(None, rest))


def _tells_of(records: Sequence[Record], session: str | None, logged: Logged) -> bool:
    """A prompt such as "remember that…" holds the memory, though it never recalled it."""
    names = {(reason.scope, reason.id.casefold()) for reason in logged.memories}
    said = set(terms_of(logged.subject))

    def is_told(record: Record) -> bool:
        terms = set(terms_of(record.entry.content)) if said else set()
        return record.name in names or 2 * len(terms & said) > min(len(terms), len(said))

    return (session is not None and logged.session == session) or any(map(is_told, records))


def _forget_all(index: Index, records: Sequence[Record], transaction: Transaction) -> None:
    transaction.sweep()
    index.purge(records)
    for record in records:
        transaction.forget(transaction.find(record))


def _originals(snapshot: Snapshot, records: Sequence[Record], key: str) -> list[Record]:
    """The archived copies that sharing or rewording left behind."""
    names = {(record.scope, record.id) for record in records}
    return [
        r
        for r in snapshot.distinct
        if ("project" if key == "shared_as" else r.scope, str(r.entry.source.get(key))) in names
        if r.scope != "project" and r not in records
    ]
