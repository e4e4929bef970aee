"""Destroys entries, and purges their words from everything that HOME keeps about them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from claude_mem.capture.cursor import ProgressNotes
from claude_mem.core.conversation import Turn, exchange_around
from claude_mem.core.entry import SCOPES, Record, Scope
from claude_mem.core.protocols import Store
from claude_mem.core.provenance import hash_of, own_words, tool_file_of
from claude_mem.core.results import Logged
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.text import holds_any, sentences_of
from claude_mem.enforce.rules import RuleNotes
from claude_mem.episodes.history import History
from claude_mem.episodes.record import EpisodeRecord
from claude_mem.episodes.words import mark, term_set
from claude_mem.write import inbox
from claude_mem.write.sources import Sources
from claude_mem.write.transaction import Transaction, write

TIDY_ADVICE = "-tidy-advice"
LEAST_TERMS_TO_KNOW_AGAIN = 2


def select(
    snapshot: Snapshot, session: str | None, before: datetime | None, scope: Scope | None
) -> list[Record]:
    """Age alone takes nothing pinned or guarded, nor the team's unless that is named."""

    def is_meant(record: Record) -> bool:
        entry = record.entry
        if scope not in (None, record.scope):
            return False
        if session is not None and entry.source.get("session") != session:
            return False
        is_old = before is None or (entry.created_at is not None and entry.created_at < before)
        is_spared = entry.is_protected or (record.scope == "project" and scope is None)
        return is_old and (session is not None or not is_spared)

    return list(filter(is_meant, snapshot.distinct))


def forget_all(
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
        turns = history.conversations.turns(history.conversations.name_of(whole_session))
        records = _with_saved(records, snapshot, turns)
    if not (scope or history.workspace.is_owner):  # Another's session may have had the same id.
        records = [record for record in records if record.scope != "project"]
    if dry_run:
        return records
    with at_once(history, records):
        if records or whole_session:
            forget(history, records, whole_session)
        if whole_session:
            history.forget_session(whole_session)
        elif before and not scope:
            history.store.usage.purge(
                [], lambda logged: logged.at < before and session in (None, logged.session)
            )
            history.forget_before(before, session)
    return records


def at_once(history: History, records: Sequence[Record]) -> AbstractContextManager[object]:
    """A team's entry is purged user by user, which is too long for one transaction."""
    if any(record.scope == "project" for record in records):
        return nullcontext()
    return history.atomically()


def _with_saved(records: list[Record], snapshot: Snapshot, turns: Iterable[Turn]) -> list[Record]:
    """And the entries that Claude saved during these turns."""
    saved = snapshot.with_ids(id for turn in turns for id in turn.saved)
    return records + [record for record in saved if record not in records]


def take_back(history: History, turns: Sequence[tuple[str, Turn]]) -> list[str]:
    """Forgets the entries from turns that the user took back. What they replaced holds again."""
    sessions, records = {session for session, _ in turns}, history.entries_from(turns)
    for record in records:
        write(history.store, record.scope, partial(inbox.bring_back_replaced, record=record))
    if records:
        forget(history, records, None)
    _purge_notes(history.store, sessions, {t.id for _, t in turns})
    return [record.id for record in records]


def forget_episode(history: History, episode: EpisodeRecord) -> None:
    """With any suggestion that quotes it. Entries that somebody meant to keep stay."""
    suggested = [
        record
        for record in history.store.snapshot().not_live.values()
        if record.entry.source.get("episode") == episode.document.id and record.scope != "project"
    ]
    if suggested:
        forget(history, suggested, None)
    if episode.session:
        _purge_notes(history.store, {episode.session}, {turn.id for turn in episode.turns})
    history.forget(episode)


def _purge_notes(store: Store, sessions: set[str], turns: set[str]) -> None:
    """The log and the entries' sources may quote these turns too."""
    store.usage.purge([], lambda logged: logged.session in sessions and bool(logged.subject))
    Sources(store).unquote(sessions, turns)


def forget(history: History, records: Sequence[Record], session: str | None) -> None:
    """With `session`, also all that was noted of that conversation."""
    store = history.store
    for scope in {record.scope for record in records}:
        store.require_writable(scope)
    snapshot = store.snapshot()
    records = [*_lines_of(snapshot, records), *records, *_earlier_imports(snapshot, records)]
    # Whatever an entry leads to goes before it does, or a second try could not find it.
    shared = _originals(snapshot, records, "shared_as")
    reworded = _originals(snapshot, [*records, *shared], "reworded_as")
    groups = [
        [r for r in some if r.scope == s] for some in (reworded, shared, records) for s in SCOPES
    ]
    records = [*records, *shared, *reworded]
    texts = {record.entry.content for record in records}
    history.indexer.invalidate()
    for record in records:
        _remove_from_episodes(history, record)
    Sources(store).purge(records, texts, session)
    ProgressNotes(store).purge(texts, session)
    RuleNotes(store).purge(records)
    store.usage.purge(records, _telling_of(records, session))
    is_shared = any(record.scope == "project" for record in records)
    for notes in store.all_notes(of_everyone=is_shared) if records else ():
        for scope in SCOPES:
            notes.delete(f"{scope}{TIDY_ADVICE}")
    for group in filter(None, groups):
        write(store, group[0].scope, partial(_forget_all, store, group))
    store.purge(records)  # Again, since a reader may have cached them meanwhile.


def _remove_from_episodes(history: History, record: Record) -> None:
    """The exchanges that it came from, and any sentence that repeats it."""
    source = record.entry.source
    content = own_words(record.entry) if tool_file_of(record) else record.entry.content
    said = [(one.session, one.turn) for one in Sources(history.store).of(record)]
    places = {
        (history.conversations.name_of(session), turn)
        for session, turn in (*said, (source.get("session"), source.get("turn")))
        if isinstance(session, str) and isinstance(turn, str)
    }
    if places:
        _remove_elsewhere(history, record, places)
    for name in {name for name, _ in places} | history.conversations_holding(
        [mark("saved", record.id)]
    ):
        turns = list(history.conversations.turns(name))
        its = (
            n for n, one in enumerate(turns) if (name, one.id) in places or record.id in one.saved
        )
        # What Claude saved is noted on the next turn, which may open another exchange.
        its = (n - (n > 0 and turns[n].role == "user" and record.id in turns[n].saved) for n in its)
        if history.conversations.version(name):
            history.remove_turns(
                name, {turns[n].id for at in its for n in exchange_around(turns, at)}
            )
    if len(terms := term_set(content)) >= LEAST_TERMS_TO_KNOW_AGAIN:
        for name in history.conversations_holding(terms):
            history.revise(name, lambda turns: [_without(content, turn) for turn in turns])


def _remove_elsewhere(history: History, record: Record, places: set[tuple[str, str]]) -> None:
    """A global entry may have come from another project, and the team's from another user."""
    for other in history.store.other_conversations(record.scope):
        for name, id in places:
            if other.version(name):
                with other.locked():
                    other.revise(name, partial(_without_exchange, id))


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


def _telling_of(records: Sequence[Record], session: str | None) -> Callable[[Logged], bool]:
    """A prompt such as "remember that…" holds the memory, though it never recalled it."""
    names = {record.name for record in records}
    terms = [set(terms_of(record.entry.content)) for record in records]
    holders: dict[str, list[int]] = defaultdict(list)
    for at, own in enumerate(terms):
        for term in own:
            holders[term].append(at)

    def tells(logged: Logged) -> bool:
        said = set(terms_of(logged.subject))
        shared = Counter(at for term in said for at in holders.get(term, ()))
        return (
            (session is not None and logged.session == session)
            or any((reason.scope, reason.id.casefold()) in names for reason in logged.memories)
            or any(2 * count > min(len(terms[at]), len(said)) for at, count in shared.items())
        )

    return tells


def _forget_all(store: Store, records: Sequence[Record], transaction: Transaction) -> None:
    store.purge(records)
    transaction.forget(list(map(transaction.find, records)))


def _earlier_imports(snapshot: Snapshot, records: Sequence[Record]) -> list[Record]:
    """A rule that was reworded and then changed back has its words in the archive too."""
    names = {record.name for record in records}
    imported = {(r.scope, r.entry.content) for r in records if hash_of(r.entry)}
    archived = (r for r in snapshot.distinct if r.shelf == "archive") if imported else ()
    return [r for r in archived if (r.scope, r.entry.content) in imported and r.name not in names]


def _lines_of(snapshot: Snapshot, records: Sequence[Record]) -> list[Record]:
    """To forget the outline of a file of the memory tool is to forget the file."""
    names = {record.name for record in records}
    stored = snapshot.distinct if any(tool_file_of(r) == r.id for r in records) else ()
    return [r for r in stored if (r.scope, tool_file_of(r)) in names and r.name not in names]


def _originals(snapshot: Snapshot, records: Sequence[Record], key: str) -> list[Record]:
    """The archived copies that sharing or rewording left behind."""
    names = {(record.scope, record.id) for record in records}
    return [
        r
        for r in snapshot.distinct
        if ("project" if key == "shared_as" else r.scope, str(r.entry.source.get(key))) in names
        if r.scope != "project" and (r.scope, r.id) not in names
    ]
