"""Memory, the one class that programs and front ends use."""

import builtins
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from functools import partial, wraps
from inspect import isfunction
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self, TypeVar, Unpack

from claude_mem import factory
from claude_mem.capture.executor import CaptureFuture, Talk
from claude_mem.core.block import render
from claude_mem.core.database_url import read_database_url
from claude_mem.core.entry import SCOPES, Record, Scope
from claude_mem.core.errors import InputError, Problem, UnfinishedError
from claude_mem.core.fields import (
    in_local_time,
    read_argument,
    read_changes,
    read_choice,
    read_entry,
    read_local_time,
)
from claude_mem.core.guard import Breach, Guarded, Rewrite, ShellLine, Trial, Verdict
from claude_mem.core.jsonfile import UNMERGED_FILE
from claude_mem.core.results import (
    Change,
    Copied,
    Episode,
    FilterOptions,
    Finding,
    Hit,
    Item,
    Learned,
    Logged,
    OnProgress,
    Outcome,
    Proposal,
    Recall,
    Retrieved,
    Revision,
    Sighting,
    Skip,
    Spending,
    Stats,
    Topic,
    Use,
)
from claude_mem.core.session import Session, mark_of
from claude_mem.core.settings import read_setting
from claude_mem.core.shell_hints import may_add_a_guard
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import counted, digest_of, is_whole_text
from claude_mem.core.wait import Wait
from claude_mem.core.workspace import Workspace
from claude_mem.factory import Parts
from claude_mem.llm.call import require_sdk
from claude_mem.privacy.redaction import admitted, without_private
from claude_mem.recall.copies import equal_copies
from claude_mem.recall.episodes import EpisodeFinder, Recipient
from claude_mem.recall.filters import EVERY_STATUS, Filter
from claude_mem.recall.prompt import RESUMES, is_short, read_prompt
from claude_mem.recall.request import Request
from claude_mem.recall.routes import STANDING_GROUPS
from claude_mem.recall.suggestions import entry_from
from claude_mem.repo.authors import revisions
from claude_mem.repo.citations import read_cites
from claude_mem.upkeep import enrichment
from claude_mem.users import LoadedUsers
from claude_mem.write import inbox
from claude_mem.write.request import addition
from claude_mem.write.sources import Sources
from claude_mem.write.transaction import Transaction, write

if TYPE_CHECKING:
    import anthropic

    from claude_mem.upkeep.tidy import Tidier

logger = logging.getLogger(__name__)
Labels = str | Iterable[str]
SessionId = TypeVar("SessionId", bound=str | None)

PROBLEMS_SHOWN = 5


class Memory:
    """One person's memory of one project. Get one from `Memory.open`; threads may share it."""

    def __init__(
        self, parts: Parts, wait: Wait = Wait.ALWAYS, users: LoadedUsers | None = None
    ) -> None:
        self._parts = parts
        self._users = users or LoadedUsers(parts)
        self._store = parts.store
        self._workspace = parts.store.workspace
        self._settings = parts.config.settings
        self._index = parts.index
        self._history = parts.history
        self._claude = parts.claude
        self._writer = parts.writer
        self._recaller = parts.recaller
        self._sessions = parts.sessions
        self._captures = parts.captures
        self._wait = wait

    # Opening and closing

    @staticmethod
    def init(path: str | Path = ".") -> Path:
        """Create the project's store unless it has one, and return it."""
        if read_database_url(path):
            raise InputError("A database needs no init. Opening it makes its tables.")
        return factory.create_store(Path(path))

    @classmethod
    def open(
        cls,
        path: str | Path = ".",
        user: str | None = None,
        watch: bool = False,
        *,
        on_change: Callable[[Change], None] | None = None,
    ) -> "Memory":
        """Open the store nearest to `path`, or the database that a postgresql:// URL names.

        With `user`, it has that user's private and global memory in place of the owner's.
        With `watch`, files are reindexed as they are saved, and `on_change` hears of each.
        Without it, every read first compares the files with the index.
        """
        workspace = Workspace.find(path, user, await_store=watch)
        if watch:
            workspace.require_files("Watching")
        owner = workspace.for_owner()
        config = owner.load_config()
        memory = cls(parts := factory.assemble(factory.open_store(owner), config))
        if watch:
            parts.watch(on_change if user is None else None)
        return memory if user is None else _UserView(memory._users, workspace, owner=memory)

    def close(self, *, final: bool = True) -> None:
        """Finish background captures first and, if `final`, those that wait for more turns."""
        try:
            self._users.close(final=final)
        finally:
            self._parts.close(final=final)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    # Named users

    def for_user(self, name: str, *, read_only: bool = False) -> "Memory":
        """That user's memory. It shares all that it can with this one, and needs no closing.

        With `read_only`, the user cannot change the project's entries.
        """
        workspace = replace(self._workspace_of(name), is_read_only=read_only)
        return _UserView(self._users, workspace, self._wait)

    def users(self) -> builtins.list[str]:
        """The names of all about whom anything is kept, in order."""
        self._require_owner()
        return self._users.names()

    def forget_user(self, name: str) -> bool:
        """Destroy all that is kept about one user. False if nothing was."""
        return self._users.forget(self._workspace_of(name))

    def export_user(self, name: str) -> dict[str, Any]:
        """All that is kept about one user, ready for `json.dump`."""
        from claude_mem.exchange.holdings import export_user

        with self._users.borrow(self._workspace_of(name)) as parts:
            parts.captures.flush()
            parts.store.invalidate()  # What was read before the flush lacks what it wrote.
            return export_user(parts.store, parts.sessions)

    @staticmethod
    def copy(source: str | Path, target: str | Path) -> Copied:
        """Copy a store of files into a database, or a database into files, with all its users."""
        from claude_mem.exchange.holdings import copy_store

        urls = read_database_url(source), read_database_url(target)
        if urls[0] == urls[1]:
            raise InputError("Give a folder and a database's URL, or the URLs of two databases.")
        with Memory.open(source) as old:
            if not old._store.has_project:
                raise InputError(f"There is no .claude-mem folder in {source}, so nothing to copy.")
            if not urls[1]:
                factory.create_store(Path(target), is_exact=True)
            with Memory.open(target) as new:
                return copy_store(old._store, new._store)

    # Reading

    def recall(
        self,
        prompt: str,
        *,
        session_id: str | None = None,
        files: Iterable[str | Path] = (),
        archived: bool = False,
        explain: bool = False,
        limit: int | None = None,
        standing: bool | Literal["pinned"] = True,
        dry_run: bool = False,
        skip: Skip | None = None,
        is_shown: Callable[[Item], bool] | None = None,
        is_quoted: Callable[[Episode], bool] | None = None,
        transcript: Path | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Recall:
        """The few memories that matter for `prompt` and the `files` being worked on, or none.

        One that you `skip` leaves its place to the next. One that `is_shown` is only left out,
        and so is an episode that `is_quoted`. A `dry_run` counts as no use, and is not logged.
        A prompt such as "continue" takes its subject from the `transcript`, if there is one.
        Once a session has had its briefing, only entries that were pinned since then stand.
        """
        _check_limit(limit)
        text, session = without_private(read_prompt(prompt)).strip(), self._session(session_id)
        if transcript and (is_short(text) or RESUMES.search(text)):
            from claude_mem.capture.sources.recent import load_turns

            load_turns(session, transcript, prompt)
        briefed = session.briefed if standing is True else None
        groups = STANDING_GROUPS if briefed is None and standing != "pinned" else ("pinned",)
        request = Request(
            text,
            Filter.read(filters, self._workspace, ["archived"] if archived else []),
            session,
            files=[str(file) for file in ([files] if isinstance(files, str | Path) else files)],
            explain=explain,
            limit=limit,
            skip=skip,
            is_shown=is_shown,
            standing=groups if standing else (),
            briefed=briefed or (),
            dry_run=dry_run,
            session_id=session_id,
            is_quoted=is_quoted,
            wait=self._wait,
        )
        recall = self._recaller.recall(self._snapshot(), request)
        if session_id is not None and not dry_run:
            session.add_turn("user", text)
            session.save()
        return recall

    def briefing(
        self,
        file: str | Path | Iterable[str | Path] | None = None,
        *,
        skip: Skip | None = None,
        session_id: str | None = None,
        hand_off: bool = True,
        is_quoted: Callable[[Episode], bool] | None = None,
    ) -> Recall:
        """The standing memories, the open tasks, and where the last conversation stopped.

        With one `file` or several, the memories whose paths match, and a last commit.
        """
        snapshot, recipient = (
            self._snapshot(),
            Recipient(_checked(session_id), is_quoted, self._wait),
        )
        if file is not None:
            files = [file] if isinstance(file, str | Path) else builtins.list(file)
            return self._recaller.brief_on_file(snapshot, files, skip, recipient)
        recall = self._recaller.brief(snapshot, skip, recipient, hand_off=hand_off)
        if session_id is not None:
            session = self._session(session_id)
            session.briefed = {mark_of(hit.id, hit.content) for hit in recall.standing}
            session.save()
        return recall

    def retrieve(self, session_id: str | None = None, user_input: str = "") -> builtins.list[Hit]:
        """The entries that `recall` finds, as one list. `build_prompt` adds its episodes."""
        return Retrieved(self.recall(user_input, session_id=session_id))

    def build_prompt(self, memories: Iterable[Item] | Recall) -> str:
        """The <memories> block for a prompt, or nothing if there are none."""
        if isinstance(memories, Recall):
            return memories.text
        if isinstance(memories, Retrieved) and memories.is_unchanged:
            return memories.recall.text
        return render(memories, self._settings.budget)

    def search(
        self,
        query: str,
        limit: int = 5,
        *,
        archived: bool = False,
        session_id: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> builtins.list[Hit]:
        """The best matches, however poor. `archived` adds superseded and expired entries too."""
        _check_limit(limit)
        also = EVERY_STATUS - {"pending"} if archived else ()
        request = Request(
            read_prompt(query),
            Filter.read(filters, self._workspace, also),
            self._session(session_id),
            wait=self._wait,
        )
        return self._recaller.search(self._snapshot(), request, limit)

    def list(
        self, *, all: bool = False, session_id: str | None = None, **filters: Unpack[FilterOptions]
    ) -> builtins.list[Item]:
        """The live entries, or with `all` those of every status, newest first."""
        wanted = Filter.read(filters, self._workspace, EVERY_STATUS if all else ())
        snapshot = self._snapshot()
        records = [*snapshot.distinct, *self._session(session_id).notes.values()]
        return snapshot.items(r for r in records if wanted.admits(r, snapshot.status(r)))

    def get(self, id: str, *, scope: str | None = None) -> Item:
        """In every method, `id` may be shortened, or be the path of the entry's file."""
        snapshot = self._snapshot()
        return snapshot.item(self._find(id, scope, snapshot))

    def history(self, id: str, *, scope: str | None = None) -> builtins.list[Revision]:
        """The entry with all that it replaced and all that replaced it, oldest first."""
        snapshot = self._snapshot()
        lineage = snapshot.history(self._find(id, scope, snapshot))
        return revisions(self._workspace.project, snapshot, lineage)

    def sources(self, id: str, *, scope: str | None = None) -> builtins.list[Sighting]:
        """When it was said to this person's Claude and in what words, the first time first."""
        return Sources(self._store).of(self._find(id, scope))

    # Writing

    def add(
        self,
        content: str,
        *,
        type: str | None = None,
        scope: str | None = None,
        cues: Labels = (),
        tags: Labels = (),
        paths: Labels = (),
        importance: float | None = None,
        pinned: bool = False,
        guard: Mapping[str, Any] | None = None,
        cites: Labels = (),
        supersedes: Labels = (),
        related: Labels = (),
        expires_at: str | date | None = None,
        source: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Outcome:
        """Keep a memory: by default a fact, which is the project's or else the named user's own.

        One that supersedes another takes that one's type and scope.
        """
        target = _read_scope(scope)
        fields = {
            "content": content,
            "type": type or ("constraint" if guard else None),
            "cues": cues,
            "tags": tags,
            "paths": paths,
            "importance": importance,
            "pinned": pinned,
            "guard": guard,
            "cites": read_cites(self._workspace, cites, target or self._store.default_scope),
            "supersedes": supersedes,
            "related": related,
            "expires_at": expires_at,
            "source": source,
            "metadata": metadata,
        }
        entry = admitted(read_entry(in_local_time(fields)))
        if entry.guard and target == "session":
            raise InputError("A session's note cannot have a guard.")
        if entry.guard:
            inherited = (self._find(old, scope).entry.paths for old in entry.supersedes)
            entry = entry.replace(guard=_vetted(entry.guard, entry.paths or next(inherited, ())))
        if target == "session":
            return self._session(session_id).add_note(entry)
        snapshot = self._snapshot(may_lag=not (entry.supersedes or entry.related))
        request = addition(entry, target, self._store, snapshot, is_typed=bool(fields["type"]))
        return self._writer.write(request, self._wait)

    def edit(
        self, id: str, *, scope: str | None = None, expect: Item | None = None, **changes: Any
    ) -> Item:
        """Change fields in place; None resets one. With `expect`, refuse if it is outdated."""
        record = self._find(id, scope)
        if "cites" in changes:
            changes["cites"] = read_cites(self._workspace, changes["cites"], record.scope)
        apply = read_changes(changes, admitted)
        old, new = record.entry, apply(record.entry)
        if new.guard and (new.guard, new.paths) != (old.guard, old.paths):
            apply = read_changes(changes | {"guard": _vetted(new.guard, new.paths)}, admitted)
        if session := self._sessions.holding(record):
            return self._item(session.update_note(record, apply))
        return self._change(record, partial(inbox.edit, change=apply), expect)

    def confirm(self, id: str, *, scope: str | None = None) -> Item:
        """Say that it still holds for the code that it cites, or that it belongs in the archive."""
        return self._change(self._find(id, scope), Transaction.confirm)

    def archive(self, id: str, *, scope: str | None = None, expect: Item | None = None) -> Item:
        """Stop recalling an entry. `restore` undoes it."""
        return self._change(self._find(id, scope), Transaction.archive, expect)

    def restore(self, id: str, *, scope: str | None = None, dry_run: bool = False) -> Outcome:
        """Make an entry live again. If it was superseded, a copy supersedes what replaced it."""
        return inbox.restore(self._writer, self._find(id, scope), dry_run=dry_run)

    def settle(self, id: str, *, scope: str | None = None, expect: Item | None = None) -> Outcome:
        """End a dispute. A copy of this entry, with all its fields, supersedes every side."""
        return inbox.settle(
            self._writer, self._find(id, scope), expect.revision if expect else None
        )

    def forget(self, id: str, *, scope: str | None = None, expect: Item | None = None) -> Item:
        """Destroy an entry and purge it from every cache. Git's history is not rewritten."""
        from claude_mem.upkeep import forgetting

        snapshot = self._snapshot()
        record = self._find(id, scope, snapshot)
        snapshot.require_unchanged(record, expect.revision if expect else None)
        if session := self._sessions.holding(record):
            session.remove_note(record)
        else:
            records = [record, *equal_copies(record, snapshot)]
            with forgetting.at_once(self._history, records):
                forgetting.forget(self._history, records, None)
        return snapshot.item(record)

    def forget_all(
        self,
        *,
        session_id: str | None = None,
        before: str | date | None = None,
        scope: str | None = None,
        dry_run: bool = False,
    ) -> builtins.list[Item]:
        """Forget a conversation and what first came from it, or all that is personal and older.

        It gives the entries. With a `scope`, only entries go, and conversations stay.
        """
        from claude_mem.upkeep import forgetting

        if not (session_id or before):
            raise InputError("Say what to forget: a session, or a date to forget before.")
        self.flush()
        self._store.invalidate()  # What was read before the flush lacks what it wrote.
        snapshot, within = self._snapshot(), _read_scope(scope)
        moment = read_argument("before", read_local_time, before) if before else None
        records = forgetting.forget_all(
            self._history,
            snapshot,
            session=_checked(session_id) or None,
            before=moment,
            scope=within,
            dry_run=dry_run,
        )
        if session_id and not (before or scope or dry_run):
            self._sessions.end(session_id)
        return snapshot.items(records)

    def import_files(
        self,
        *paths: str | Path,
        scope: str | None = None,
        copy: bool = False,
        dry_run: bool = False,
    ) -> builtins.list[Outcome]:
        """Import rule files, ADRs, other tools' memories or an export. Safe to repeat.

        Unless `scope` says, a team's files go where `add` would put them, personal files to the
        private scope, and an export's entries to their own scopes. Entries follow their files
        from then on, unless they are a `copy`.
        """
        from claude_mem.exchange import transfer

        self._snapshot()
        files = [Path(path).expanduser() for path in paths]
        target = _stored_scope(scope)
        return transfer.import_files(
            self._store, self._index, files, target, copy=copy, dry_run=dry_run
        )

    def export(self, to: str | Path | BinaryIO, *, scope: Labels | None = None) -> int:
        """Write the entries out, and return how many.

        A .jsonl file or a binary stream gets all of them, without loss. A .md file gets the team's
        live ones in a marked block, and a folder gets them as Claude Code's rule files.
        """
        from claude_mem.exchange import transfer

        return transfer.export(self._store, self._snapshot(), to, _stored_scopes(scope))

    # Capturing, and sessions

    def capture(
        self,
        conversation: Talk,
        session_id: str | None = None,
        *,
        final: bool = True,
        dry_run: bool = False,
    ) -> builtins.list[Outcome]:
        """Keep what is worth keeping in the turns that have not been captured yet.

        `conversation` is a list of messages, a dialogue as text, or a Path or binary file. Unless
        it is `final`, turns for Claude may wait until a few have gathered.
        """
        self._require_open()
        return self._captures.run(
            conversation, session_id, final=final, dry_run=dry_run, wait=self._wait
        )

    def extract_and_store(
        self, session_id: str | None = None, conversation: Talk = ()
    ) -> builtins.list[Outcome]:
        """`capture` for each turn of a chat. If Claude fails, it warns, and retries next time."""
        try:
            return self.capture(conversation, session_id, final=False)
        except UnfinishedError as error:
            logger.warning("%s", error)
            return error.done

    def capture_later(
        self, conversation: Talk, session_id: str | None = None, *, final: bool = False
    ) -> CaptureFuture:
        """`capture` on another thread. The result is a Future, which can also be awaited."""
        self._require_open()
        return self._captures.submit(conversation, session_id, final=final)

    def flush(self, *, retry: bool = False) -> builtins.list[Outcome]:
        """Wait for background captures. `retry` then captures all turns that wait for Claude."""
        self._require_open()
        if self._workspace.is_owner:
            self._users.flush()
        return self._captures.flush(retry=retry)

    def end_session(self, session_id: str) -> builtins.list[Outcome]:
        """Capture its last turns, and drop its notes and working state."""
        self._require_open()
        return self._captures.end_session(session_id)

    def session(self, session_id: str | None = None) -> Session:
        """A conversation's recent turns, notes and working state. Only a database keeps them."""
        return self._sessions.live(_checked(session_id))

    # The inbox

    def inbox(self) -> builtins.list[Item]:
        """The inferred memories that are not live yet, newest first."""
        snapshot = self._snapshot()
        return snapshot.items(r for r in snapshot.inbox if snapshot.status(r) == "pending")

    def accept(self, id: str, *, scope: str | None = None, content: str | None = None) -> Outcome:
        """Make a pending memory live now, in other words if `content` gives them."""
        record = self._find(id, scope)
        words = None if content is None else admitted(read_entry({"content": content})).content
        return inbox.accept(self._writer, record, words)

    def reject(self, id: str, *, scope: str | None = None) -> Item:
        """Archive a personal memory so that it is never inferred again. `restore` undoes it."""
        return self._item(inbox.reject(self._writer, self._find(id, scope)))

    def share(self, id: str, *, scope: str | None = None, dry_run: bool = False) -> Outcome:
        """Move a private memory, pending or live, into the project's store."""
        with self._store.atomically():
            return inbox.share(self._writer, self._find(id, scope), dry_run=dry_run)

    # Episodes

    def episodes(
        self, query: str = "", limit: int = 10, *, session_id: str | None = None
    ) -> builtins.list[Episode]:
        """The best-matching turns and commits, however poor. With no `query`, the newest episodes.

        `session_id` lists those of one conversation.
        """
        _check_limit(limit)
        snapshot, session_id = self._snapshot(), _checked(session_id)
        finder, text = EpisodeFinder(self._history), read_prompt(query)
        if not text:
            return finder.newest(limit, session_id)
        return finder.search(
            partial(self._index.query, snapshot, text, self._wait), limit, session_id
        )

    def episode(self, id: str) -> Episode:
        """All of one, turn by turn. An episode's `id` may be shortened."""
        self._require_open()
        return self._history.find(id).whole()

    def forget_episode(self, id: str) -> Episode:
        """Destroy its turns. A commit stays in git, and is no longer told."""
        from claude_mem.upkeep import forgetting

        self._require_open()
        record = self._history.find(id)
        with self._history.atomically():
            forgetting.forget_episode(self._history, record)
        return record.whole()

    def share_episode(
        self, id: str, content: str | None = None, *, scope: str = "project", dry_run: bool = False
    ) -> Outcome:
        """Make an entry for the team of its outcome or, better, of your own words for that."""
        snapshot, record = self._snapshot(), self._history.find(id)
        entry, target = admitted(entry_from(record, content)), _stored_scope(scope)
        request = addition(entry, target, self._store, snapshot)
        return (self._writer.dry_run() if dry_run else self._writer).write(request, self._wait)

    def recall_error(
        self,
        output: str,
        *,
        session_id: str | None = None,
        is_quoted: Callable[[Episode], bool] | None = None,
    ) -> Recall:
        """How an earlier job dealt with the error in a command's `output`, if one did."""
        recipient = Recipient(_checked(session_id), is_quoted, self._wait)
        return self._recaller.recall_error(self._snapshot(), read_prompt(output), recipient)

    def learn(self, on_progress: OnProgress | None = None) -> Learned:
        """Read what is new in the repo's commits, and in Claude Code's transcripts of it.

        From then on, later commits arrive by themselves.
        """
        from claude_mem.capture.learning import Learner

        on_progress = on_progress or (lambda stage, done, total: None)
        learned = Learner(self._history, self._snapshot(), on_progress).learn()
        self._history.embed_all(partial(on_progress, "meaning"))
        return learned

    def has_learned(self) -> bool:
        """Whether a run of `learn` has ever read all that there was."""
        return self._history.learn_state().has_learned

    def note_compaction(self, session_id: str) -> None:
        """The conversation has lost its earlier turns, so they may be quoted to it."""
        self._require_open()
        self._history.note_compaction(_checked(session_id))

    # Guards

    def guards(self) -> builtins.list[Guarded]:
        """The live entries that have one, with what each has stopped for this user."""
        return self._parts.enforcer.listing(self._snapshot())

    def switch_guard(self, id: str, *, on: bool, scope: str | None = None) -> Item:
        """For this user alone. The setting `guards` switches all of them."""
        record = self._find(id, scope)
        if record.entry.guard is None:
            raise InputError(f"{record.id} has no guard.")
        self._parts.enforcer.notes.switch(record, on=on)
        return self._item(record)

    def try_guard(
        self,
        guard: Mapping[str, Any],
        paths: Labels = (),
        *,
        examples: Sequence[str] = (),
        file: str | None = None,
    ) -> Trial:
        """What it matches in the repo today, and which `examples` it refuses. Nothing is stored.

        An example is a shell line, a path, or the text of `file`.
        """
        from claude_mem.enforce import review

        self._require_open()
        entry = read_entry({"content": "A trial.", "guard": guard, "paths": paths})
        # An app's users may read the project's memory, which gives them no right to its code.
        project = self._workspace.project if self._workspace.is_owner else None
        return review.trial(project, entry, examples, file)

    def check_diff(self, ref: str | None = None, *, scope: Labels | None = None) -> Verdict:
        """The breaches that were added between `ref` and the working tree, or else are staged."""
        from claude_mem.enforce import review

        project, scopes = self._workspace.require_project(), _stored_scopes(scope) or SCOPES
        rules = self._parts.enforcer.in_force(self._snapshot())
        return review.check_diff(project, [r for r in rules if r.record.scope in scopes], ref)

    # Upkeep

    def check(self, *, deep: bool = False, scope: Labels | None = None) -> builtins.list[Problem]:
        """Everything that is wrong with the store. `deep` also compares entries with each other."""
        from claude_mem.upkeep import check

        self._require_open()
        if not self._store.has_project:  # Or CI in the wrong folder would pass without a word.
            logger.warning(
                "there is no .claude-mem folder here, so no project's memory was checked"
            )
        return check.check(self._store, _stored_scopes(scope) or self._store.scopes, deep=deep)

    def tidy(
        self, *, apply: bool = False, scope: Labels | None = None, compare: bool = True
    ) -> builtins.list[Proposal]:
        """Propose, or `apply`. Without `compare` it only archives, and asks no model."""
        scopes = _stored_scopes(scope) or self._store.scopes
        return self._tidier().tidy(scopes, apply=apply, compare=compare)

    def undo_tidy(self) -> builtins.list[Item]:
        """Bring back what the last tidying put away. Each call goes one run further back."""
        return self._tidier().undo()

    def enrich(
        self, *, limit: int | None = None, dry_run: bool = False, **filters: Unpack[FilterOptions]
    ) -> builtins.list[Item]:
        """Have Claude write cues and tags for the live entries that lack them."""
        snapshot, live = self._live(filters)
        records = list(filter(enrichment.lacks_labels, live))[:limit]
        if dry_run:
            return snapshot.items(records)
        return snapshot.items(enrichment.enrich(self._claude, self._store, records))

    def spending(self) -> Spending:
        """What has been asked of Claude today, by all projects and users of this HOME."""
        return self._claude.budget.today()

    def stats(self, limit: int = 10) -> Stats:
        """Counts of what is kept, of its use and of its cost. Lists `limit` of the never used."""
        from claude_mem.upkeep import stats

        _check_limit(limit)
        spent = self._claude.budget.by_day() if self._workspace.is_owner else {}
        episodes, guards = self._history.counts(), self.guards()
        return stats.stats(self._store, self._snapshot(), spent, episodes, guards, limit)

    def log(self, limit: int = 20) -> builtins.list[Logged]:
        """The latest recalls in this project, newest first."""
        from claude_mem.upkeep import stats

        _check_limit(limit)
        return stats.log(self._snapshot(), self._store.usage, limit)

    def topics(
        self, count: int | None = None, **filters: Unpack[FilterOptions]
    ) -> builtins.list[Topic]:
        """The live memories in labelled groups, the largest first."""
        from claude_mem.upkeep.topics import topics

        _check_limit(count)
        return topics(self._index, *self._live(filters), count)

    def feedback(self, id: str, *, useful: bool = True, scope: str | None = None) -> Use:
        """Move a memory up or down in this person's ranking."""
        record = self._find(id, scope)
        self._store.usage.add({record.name: Use(feedback=1 if useful else -1)})
        return self._store.usage.of([record]).get(record.name, Use())

    def revision(self) -> str:
        """Changes whenever a memory or a broken file does. It is cheap enough to poll."""
        snapshot, episodes = self._snapshot(), self._history.revision()
        return digest_of(repr([snapshot.revision(), self._store.problems(), episodes]))

    def reindex(self, *, from_scratch: bool = False) -> int:
        """Read every file again and return how many entries there are. Never needed for safety."""
        self._require_open()
        self._index.vectors.retry()
        self._store.rebuild(keep_vectors=not from_scratch)
        self._index.vectors.catch_up(self._store.snapshot())
        self._history.rebuild(keep_vectors=not from_scratch)
        return len(self._snapshot().distinct)

    # For our own front ends. The manual does not show these, so they may change.

    @staticmethod
    def configure(workspace: Workspace, name: str, value: str | None, *, in_repo: bool) -> Path:
        """Change a setting, or with None remove it, and return its file. It holds at once."""
        from claude_mem.llm.consent import note_switch

        file = workspace.change_setting(name, value, in_repo=in_repo)
        if name == "extractor":
            with closing(factory.open_store(workspace)) as store:
                note_switch(store, is_on=read_setting(name, value or "rules") != "rules")
        if name == "episode_days" and value is not None:
            factory.expire_conversations(workspace.home, is_ordered=True)
        return file

    @staticmethod
    def examine(workspace: Workspace) -> builtins.list[Finding]:
        """The doctor's report, which needs nothing to be in working order."""
        from claude_mem.doctor import examine

        return examine(workspace)

    def waiting(self, wait: Wait) -> "Memory":
        """The same memory, for a caller who cannot wait for the model. Close only the original."""
        if self._workspace.is_owner:
            return Memory(self._parts, wait, self._users)
        return _UserView(self._users, self._workspace, wait)

    def shares_users(self) -> bool:
        """Whether `users` and `forget_user` reach beyond this project."""
        return self._store.users.are_shared(self._workspace)

    def loaded_users(self) -> builtins.list[Workspace]:
        return self._users.loaded()

    def lacking_cues(self) -> builtins.list[Item]:
        """The live entries that have too few."""
        snapshot, live = self._live({})
        return snapshot.items(filter(enrichment.lacks_cues, live))

    def add_cues(self, cues: Mapping[str, Sequence[str]]) -> builtins.list[Item]:
        """By id. If one of these names no entry, nothing is written."""
        snapshot = self._snapshot()
        given = [(snapshot.find(id, None), some) for id, some in cues.items()]
        return snapshot.items(enrichment.add_cues(self._store, given))

    def without_download(self) -> "Memory":
        """The same memory, which answers by keywords while the model is fetched for it."""
        is_on_its_way = self._users.owner.index.vectors.fetch_in_background()
        return self.waiting(Wait.BRIEFLY) if is_on_its_way else self

    def held_by(self, files: Iterable[Path]) -> Skip:
        """A `skip` for the entries imported from these rule files, or exported to them."""
        from claude_mem.exchange.loaded_rules import LoadedRules

        return LoadedRules(self._workspace, files).holds

    def judge(self, call: Rewrite | ShellLine) -> Verdict:
        """What the guards say of an agent's call, before it runs."""
        snapshot = self._snapshot()
        # The call could add the first guard, and a broken file could hold the only one.
        may_add_one = "guard" in call.text.lower() or may_add_a_guard(call.text)
        may_matter = snapshot.guarded or may_add_one or self._store.problems()
        return self._parts.enforcer.judge(snapshot, call) if may_matter else Verdict()

    def question_about(self, ids: Iterable[str]) -> str | None:
        """Why an agent needs the user's permission to change these entries, if it does."""
        from claude_mem.enforce import consent

        return consent.for_entries(ids, self._snapshot())

    def guards_ended(self, known: Sequence[str]) -> tuple[set[str], builtins.list[str | None]]:
        """The keys of the guards that hold, and the ids of those `known` before that have ended."""
        if not ((snapshot := self._snapshot()).guarded or known):
            return set(), []
        from claude_mem.enforce.rules import ended_since

        return ended_since(known, snapshot)

    def count_stops(self, breaches: Iterable[Breach]) -> None:
        self._parts.enforcer.count(breaches)

    def before_command(self) -> str | None:
        """The baseline for `after_command`, or None if there is nothing to watch."""
        snapshot = self._snapshot()
        return self._parts.enforcer.baseline(snapshot) if snapshot.guarded else None

    def after_command(self, baseline: str) -> Verdict:
        return self._parts.enforcer.changed_since(self._snapshot(), baseline)

    def run_tool_command(self, command: Mapping[str, object]) -> str:
        """Carry out one command of Anthropic's memory tool, and give the answer for Claude."""
        from claude_mem.exchange import tool_commands

        self._require_open()
        return tool_commands.run(self._store, command)

    def clear_tool_files(self) -> None:
        from claude_mem.exchange import tool_commands

        self._require_open()
        tool_commands.clear(self._store)

    @contextmanager
    def claude_client(self) -> Iterator["anthropic.Anthropic"]:
        """One with the settings' key and URL. Its failures leave the block as ModelError."""
        require_sdk()
        from claude_mem.llm.api import failing_plainly
        from claude_mem.llm.providers import new_client

        with failing_plainly(), new_client(self._settings) as client:
            yield client

    # Helpers

    def _require_open(self) -> None:
        self._parts.require_open()

    def _require_owner(self) -> None:
        self._require_open()
        if not self._workspace.is_owner:
            raise InputError("One user's memory cannot reach other users. Open it with no user.")

    def _workspace_of(self, name: str) -> Workspace:
        self._require_owner()
        return self._workspace.for_user(name)

    def _snapshot(self, *, may_lag: bool = False) -> Snapshot:
        self._require_open()
        if self._wait is Wait.NEVER:  # It answers for a process that would have read every file.
            self._store.invalidate()
        snapshot = self._store.snapshot(may_lag=may_lag)
        problems = self._parts.config.problems + self._store.problems()
        if problems:
            self._wait.accept_less()
        owner = self._users.owner  # Or each new user would repeat the project's warnings.
        _warn_of([p for p in problems if p not in self._parts.reported and p not in owner.reported])
        if problems and owner is not self._parts:
            owner.reported |= {*owner.config.problems, *self._store.problems(["project"])}
        self._parts.reported = set(problems)
        return snapshot

    def _session(self, session_id: str | None) -> Session:
        return self._sessions.get(_checked(session_id))

    def _find(self, id: str, scope: str | None, snapshot: Snapshot | None = None) -> Record:
        snapshot = self._snapshot() if snapshot is None else snapshot
        return self._sessions.note(id) or snapshot.find(id, _read_scope(scope))

    def _item(self, record: Record) -> Item:
        return self._snapshot().item(record)

    def _live(self, filters: FilterOptions) -> tuple[Snapshot, builtins.list[Record]]:
        wanted, snapshot = Filter.read(filters, self._workspace), self._snapshot()
        return snapshot, [record for record in snapshot.live if wanted.admits(record, "live")]

    def _change(
        self,
        record: Record,
        change: Callable[[Transaction, Record], Record],
        expect: Item | None = None,
    ) -> Item:
        """Under the lock, `change` gets the record as it is by then."""
        seen = expect.revision if expect else None
        return self._item(
            write(self._store, record.scope, lambda t: change(t, t.expected(record, seen)))
        )

    def _tidier(self) -> "Tidier":
        from claude_mem.upkeep.tidy import Tidier

        self._snapshot()
        return Tidier(self._store, self._index, self._claude, self._settings.capacity)


class _UserView(Memory):
    """A named user's Memory. Each call borrows their parts, so that an idle one holds nothing."""

    def __init__(
        self,
        users: LoadedUsers,
        workspace: Workspace,
        wait: Wait = Wait.ALWAYS,
        owner: Memory | None = None,
    ) -> None:
        """Given the `owner`'s, it closes that too."""
        self._users, self._workspace, self._wait, self._owner = users, workspace, wait, owner

    def close(self, *, final: bool = True) -> None:
        if self._owner:
            self._owner.close(final=final)
        elif self._workspace in self._users.loaded():
            with self._users.borrow(self._workspace) as parts:
                if final:
                    parts.captures.finish_later()
                parts.captures.flush()

    without_download = Memory.without_download


def _borrowing(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(view: _UserView, /, *arguments: Any, **options: Any) -> Any:
        with view._users.borrow(view._workspace) as parts:
            return method(Memory(parts, view._wait, view._users), *arguments, **options)

    return call


for _name, _method in vars(Memory).items():
    if isfunction(_method) and not _name.startswith("_") and _name not in vars(_UserView):
        setattr(_UserView, _name, _borrowing(_method))


def _checked(session_id: SessionId) -> SessionId:
    is_text = isinstance(session_id, str) and is_whole_text(session_id)
    if not (is_text or session_id is None):
        raise InputError("A session's id is text. For a number or a UUID, pass str() of it.")
    return session_id


def _vetted(guard: object, paths: tuple[str, ...]) -> object:
    from claude_mem.enforce.review import vetted

    return vetted(guard, paths).to_fields() or None


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be at least 1, not {limit}.")


def _stored_scopes(scopes: Labels | None) -> list[Scope]:
    given = [scopes] if isinstance(scopes, str) else scopes or ()
    return list({read_argument("scope", read_choice, one, SCOPES[:-1]): None for one in given})


def _stored_scope(scope: str | None) -> Scope | None:
    return next(iter(_stored_scopes(scope)), None)


def _read_scope(scope: str | None) -> Scope | None:
    return None if scope is None else read_argument("scope", read_choice, scope, SCOPES)


def _warn_of(problems: list[Problem]) -> None:
    for problem in problems[:PROBLEMS_SHOWN]:
        logger.warning("%s" if problem.message == UNMERGED_FILE else "skipping %s", problem)
    if more := problems[PROBLEMS_SHOWN:]:
        logger.warning("%s; `cmem check` lists them", counted(len(more), "more problem"))
