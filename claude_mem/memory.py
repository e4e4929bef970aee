"""Memory, the one class that programs and front ends use."""

import builtins
import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypeVar, Unpack

from claude_mem import factory
from claude_mem.capture.queue import Talk
from claude_mem.core.block import render
from claude_mem.core.entry import SCOPES, Record, Scope, utc_now
from claude_mem.core.errors import ConflictError, InputError, MemError, Problem, UnfinishedError
from claude_mem.core.fields import read_argument, read_changes, read_choice, read_entry, read_time
from claude_mem.core.results import (
    Change,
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
from claude_mem.core.session import Session
from claude_mem.core.settings import read_setting
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import counted, digest_of
from claude_mem.core.wait import Wait
from claude_mem.core.workspace import Workspace
from claude_mem.factory import Parts
from claude_mem.privacy.redaction import admitted
from claude_mem.recall.episodes import GIST_TOKENS, EpisodeFinder, Listener
from claude_mem.recall.filters import EVERY_STATUS, Filter
from claude_mem.recall.prompt import read_prompt
from claude_mem.recall.recaller import Request
from claude_mem.recall.retelling import gist_of
from claude_mem.repo.authors import revisions
from claude_mem.repo.citations import fingerprint
from claude_mem.upkeep import enrichment, forgetting
from claude_mem.write import plan
from claude_mem.write.sources import Sources
from claude_mem.write.transaction import Transaction, write

if TYPE_CHECKING:
    from claude_mem.capture.background import LaterOutcomes
    from claude_mem.core.results import Change, OnProgress
    from claude_mem.upkeep.tidy import Tidier

logger = logging.getLogger(__name__)
Result = TypeVar("Result")
Labels = str | Iterable[str]

PROBLEMS_SHOWN = 5


class Memory:
    """One person's memory of one project. Get one from `Memory.open`; threads may share it."""

    def __init__(self, parts: Parts, wait: Wait = Wait.ALWAYS) -> None:
        self._parts = parts
        self._store = parts.store
        self._wait = wait

    @classmethod
    def open(
        cls,
        path: str | Path = ".",
        user: str | None = None,
        watch: bool = False,
        *,
        on_change: Callable[[Change], None] | None = None,
    ) -> Self:
        """Open the store nearest to `path`, with the private and global memory of `user`.

        With `watch`, files are reindexed as they are saved, and `on_change` hears of each.
        Without it, every read first compares the files with the index.
        """
        workspace = Workspace.find(Path(path), user, await_store=watch)
        parts = factory.assemble(factory.open_store(workspace), workspace.load_config())
        if watch:
            parts.watch(on_change)
        return cls(parts)

    @staticmethod
    def init(path: str | Path = ".") -> Path:
        """Create the project's store unless it has one, and return it."""
        return factory.init_store(Path(path))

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

    def close(self, *, final: bool = True) -> None:
        """Finish background captures first and, if `final`, those that wait for more turns."""
        self._parts.close(final=final)

    def waiting(self, wait: Wait) -> Self:
        """The same memory, for a caller who cannot wait for the model. Close only the original."""
        return type(self)(self._parts, wait)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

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
        entry = read_entry(
            {
                "content": content,
                "type": type,
                "cues": cues,
                "tags": tags,
                "paths": paths,
                "importance": importance,
                "pinned": pinned,
                "cites": self._cited(cites, scope or self._store.default_scope),
                "supersedes": supersedes,
                "related": related,
                "expires_at": expires_at,
                "source": source,
                "metadata": metadata,
            }
        )
        entry, target = admitted(entry), _read_scope(scope)
        if target == "session":
            return self.session(session_id).add_note(entry)
        snapshot = self._snapshot(is_for_addition=not (entry.supersedes or entry.related))
        replaces = snapshot.find_together(entry.supersedes, target)
        target = target or (replaces[0].scope if replaces else self._store.default_scope)
        if target == "project" and scope is None and not self._store.workspace.is_owner:
            raise InputError(
                f'{replaces[0].id} is the team\'s. To replace it for all, give the scope "project".'
            )
        entry = entry.replace(supersedes=(), related=snapshot.spell_out(entry.related, target))
        return self._parts.writer.keep(
            plan.WriteRequest(entry, target, replaces, is_typed=type is not None), wait=self._wait
        )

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
        job = self._parts.captures.prepare(
            conversation, session_id, final=final, dry_run=dry_run, wait=self._wait
        )
        return self._parts.captures.now(job)

    def capture_later(
        self, conversation: Talk, session_id: str | None = None, *, final: bool = False
    ) -> "LaterOutcomes":
        """`capture` on another thread. The result is a Future, which can also be awaited."""
        self._require_open()
        return self._parts.captures.later(
            self._parts.captures.prepare(conversation, session_id, final=final)
        )

    def flush(self, *, retry: bool = False) -> builtins.list[Outcome]:
        """Wait for background captures. `retry` then captures all turns that wait for Claude."""
        self._require_open()
        return self._parts.captures.flush(retry=retry)

    def end_session(self, session_id: str) -> builtins.list[Outcome]:
        """Capture its last turns, and drop its notes and working state."""
        self._require_open()
        return self._parts.captures.end(session_id)

    def retrieve(self, session_id: str | None = None, user_input: str = "") -> builtins.list[Hit]:
        """The entries that `recall` finds, as one list. `build_prompt` adds its episodes."""
        return Retrieved(self.recall(user_input, session_id=session_id))

    def build_prompt(self, memories: Iterable[Item] | Recall) -> str:
        """The <memories> block for a prompt, or nothing if there are none."""
        if isinstance(memories, Recall):
            return memories.text
        if isinstance(memories, Retrieved) and memories.is_unchanged:
            return memories.recall.text
        return render(memories, self._parts.config.settings.budget)

    def extract_and_store(
        self, session_id: str | None = None, conversation: Talk = ()
    ) -> builtins.list[Outcome]:
        """`capture` for each turn of a chat. If Claude fails, it warns, and retries next time."""
        try:
            return self.capture(conversation, session_id, final=False)
        except UnfinishedError as error:
            logger.warning("%s", error)
            return error.done

    def inbox(self) -> builtins.list[Item]:
        """The inferred memories that are not live yet, newest first."""
        snapshot = self._snapshot()
        return snapshot.items(r for r in snapshot.inbox if snapshot.status(r) == "pending")

    def accept(self, id: str, *, scope: str | None = None, content: str | None = None) -> Outcome:
        """Make a pending memory live now, in other words if `content` gives them."""
        record = self._find(self._snapshot(), id, scope)
        words = None if content is None else admitted(read_entry({"content": content})).content
        return self._parts.writer.accept(record, words)

    def reject(self, id: str, *, scope: str | None = None) -> Item:
        """Archive a personal memory so that it is never inferred again. `restore` undoes it."""
        record = self._find(self._snapshot(), id, scope)
        rejected = self._parts.writer.reject(record)
        return self._snapshot().item(rejected)

    def share(self, id: str, *, scope: str | None = None) -> Outcome:
        """Move a private memory, pending or live, into the project's store."""
        record = self._find(self._snapshot(), id, scope)
        return self._parts.writer.share(record)

    def sources(self, id: str, *, scope: str | None = None) -> builtins.list[Sighting]:
        """When it was said to this person's Claude and in what words, the first time first."""
        return Sources(self._store).of(self._find(self._snapshot(), id, scope))

    def enrich(
        self, *, limit: int | None = None, dry_run: bool = False, **filters: Unpack[FilterOptions]
    ) -> builtins.list[Item]:
        """Have Claude write cues and tags for the live entries that lack them."""
        wanted, snapshot = Filter.read(filters, self._store.workspace), self._snapshot()
        records = [
            r for r in snapshot.live if enrichment.lacks_labels(r) and wanted.admits(r, "live")
        ]
        if dry_run:
            return snapshot.items(records[:limit])
        return snapshot.items(enrichment.enrich(self._parts.claude, self._store, records[:limit]))

    def spending(self) -> Spending:
        """What has been asked of Claude today, by all projects and users of this HOME."""
        return self._parts.claude.budget.today()

    def import_files(
        self, *paths: str | Path, scope: str | None = None, dry_run: bool = False
    ) -> builtins.list[Outcome]:
        """Import rule files, ADRs, other tools' memories or an export. Safe to repeat.

        Unless `scope` says, a team's files go where `add` would put them, personal files to the
        private scope, and an export's entries to their own scopes.
        """
        from claude_mem.exchange import transfer

        self._snapshot()
        files = [Path(path).expanduser() for path in paths]
        target = next(iter(_stored_scopes(scope)), None)
        return transfer.import_files(self._store, self._parts.index, files, target, dry_run=dry_run)

    def export(self, to: str | Path | BinaryIO, *, scope: Labels | None = None) -> int:
        """Write the entries out, and return how many.

        A .jsonl file or a binary stream gets all of them, without loss. A .md file gets the team's
        live ones in a marked block, and a folder gets them as Claude Code's rule files.
        """
        from claude_mem.exchange import transfer

        return transfer.export(self._store, self._snapshot(), to, _stored_scopes(scope))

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
            Filter.read(filters, self._store.workspace, also),
            self.session(session_id),
            wait=self._wait,
        )
        return self._parts.recaller.search(self._snapshot(), request, limit)

    def recall(
        self,
        prompt: str,
        *,
        session_id: str | None = None,
        files: Iterable[str | Path] = (),
        archived: bool = False,
        explain: bool = False,
        limit: int | None = None,
        standing: bool = True,
        dry_run: bool = False,
        skip: Skip | None = None,
        is_shown: Callable[[Item], bool] | None = None,
        is_quoted: Callable[[Episode], bool] | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Recall:
        """The few memories that matter for `prompt` and the `files` being worked on, or none.

        One that you `skip` leaves its place to the next. One that `is_shown` is only left out,
        and so is an episode that `is_quoted`. A `dry_run` counts as no use, and is not logged.
        """
        _check_limit(limit)
        request = Request(
            read_prompt(prompt),
            Filter.read(filters, self._store.workspace, ["archived"] if archived else []),
            self.session(session_id),
            [str(file) for file in ([files] if isinstance(files, str | Path) else files)],
            explain,
            limit,
            skip,
            is_shown,
            standing,
            dry_run,
            session_id,
            is_quoted,
            self._wait,
        )
        recall = self._parts.recaller.recall(self._snapshot(), request)
        if session_id is not None and not dry_run:
            request.session.add_turn("user", request.text)
        return recall

    def briefing(
        self,
        file: str | Path | None = None,
        *,
        skip: Skip | None = None,
        session_id: str | None = None,
        hand_off: bool = True,
        is_quoted: Callable[[Episode], bool] | None = None,
    ) -> Recall:
        """The standing memories, the open tasks, and where the last conversation stopped.

        With `file`, the memories whose paths match it, and its last commit. Needs no model.
        """
        snapshot, listener = self._snapshot(), Listener(session_id, is_quoted, self._wait)
        if file is not None:
            return self._parts.recaller.brief_on_file(snapshot, file, skip, listener)
        return self._parts.recaller.brief(snapshot, skip, listener, hand_off=hand_off)

    def recall_error(
        self,
        output: str,
        *,
        session_id: str | None = None,
        is_quoted: Callable[[Episode], bool] | None = None,
    ) -> Recall:
        """How an earlier job dealt with the error in a command's `output`, if one did."""
        listener = Listener(session_id, is_quoted, self._wait)
        return self._parts.recaller.recall_error(self._snapshot(), read_prompt(output), listener)

    def episodes(
        self, query: str = "", limit: int = 10, *, session_id: str | None = None
    ) -> builtins.list[Episode]:
        """The best-matching turns and commits, however poor. With no `query`, the newest episodes.

        `session_id` lists those of one conversation.
        """
        _check_limit(limit)
        snapshot = self._snapshot()
        finder, text = EpisodeFinder(self._parts.history), read_prompt(query)
        if not text:
            return finder.newest(limit, session_id)
        return finder.search(
            partial(self._parts.index.query, snapshot, text, self._wait), limit, session_id
        )

    def episode(self, id: str) -> Episode:
        """All of one, turn by turn. Here and below, `id` may be shortened."""
        self._require_open()
        return self._parts.history.find(id).whole()

    def share_episode(
        self, id: str, content: str | None = None, *, scope: str = "project", dry_run: bool = False
    ) -> Outcome:
        """Make an entry for the team of its outcome or, better, of your own words for that."""
        self._require_open()
        record = self._parts.history.find(id)
        words = gist_of(record, GIST_TOKENS) if content is None else content
        if dry_run:
            target = _read_scope(scope) or "project"
            return Outcome(action="added", id=None, content=words, type="decision", scope=target)
        return self.add(words, type="decision", scope=scope, source={"episode": record.document.id})

    def forget_episode(self, id: str) -> Episode:
        """Destroy its turns. A commit stays in git, and is no longer told."""
        self._require_open()
        record = self._parts.history.find(id)
        forgetting.forget_episode(self._parts.history, record)
        return record.whole()

    def learn(self, on_progress: OnProgress | None = None) -> Learned:
        """Read what is new in the repo's commits, and in Claude Code's transcripts of it.

        From then on, later commits arrive by themselves.
        """
        from claude_mem.capture.learning import Learner

        on_progress = on_progress or (lambda stage, done, total: None)
        learned = Learner(self._parts.history, self._snapshot(), on_progress).learn()
        self._parts.history.embed_all(partial(on_progress, "meaning"))
        return learned

    def has_learned(self) -> bool:
        """Whether a run of `learn` has ever read all that there was."""
        return self._parts.history.learn_state().has_learned

    def note_compaction(self, session_id: str) -> None:
        """The conversation has lost its earlier turns, so they may be quoted to it."""
        self._require_open()
        self._parts.history.note_compaction(session_id)

    def list(
        self, *, all: bool = False, session_id: str | None = None, **filters: Unpack[FilterOptions]
    ) -> builtins.list[Item]:
        """The live entries, or with `all` those of every status, newest first."""
        wanted = Filter.read(filters, self._store.workspace, EVERY_STATUS if all else ())
        snapshot = self._snapshot()
        records = [*snapshot.distinct, *self.session(session_id).notes.values()]
        return snapshot.items(r for r in records if wanted.admits(r, snapshot.status(r)))

    def get(self, id: str, *, scope: str | None = None) -> Item:
        """Here and below, `id` may be shortened, or be the path of the entry's file."""
        snapshot = self._snapshot()
        return snapshot.item(self._find(snapshot, id, scope))

    def history(self, id: str, *, scope: str | None = None) -> builtins.list[Revision]:
        """The entry with all that it replaced and all that replaced it, oldest first."""
        snapshot = self._snapshot()
        return revisions(
            self._store.workspace.project,
            snapshot,
            snapshot.history(self._find(snapshot, id, scope)),
        )

    def edit(
        self, id: str, *, scope: str | None = None, expect: Item | None = None, **changes: Any
    ) -> Item:
        """Change fields in place; None resets one. With `expect`, refuse if it is outdated."""
        record = self._find(self._snapshot(), id, scope)
        if "cites" in changes:
            changes["cites"] = self._cited(changes["cites"] or (), record.scope)
        apply = read_changes(changes, admitted)
        if session := self._parts.sessions.holding(record):
            return self._snapshot().item(session.update_note(record, apply))

        def edit(transaction: Transaction) -> Record:
            current = transaction.find(record)
            if (
                expect is not None
                and transaction.snapshot.item(current).revision != expect.revision
            ):
                raise ConflictError(f"{record.id} has changed since it was read. Look at it again.")
            return transaction.update(current, apply)

        edited = self._write(record.scope, edit)
        return self._snapshot().item(edited)

    def confirm(self, id: str, *, scope: str | None = None) -> Item:
        """Say that it still holds for the code that it cites, or that it belongs in the archive."""
        record = self._find(self._snapshot(), id, scope)
        confirmed = self._write(
            record.scope, lambda transaction: transaction.confirm(transaction.find(record))
        )
        return self._snapshot().item(confirmed)

    def archive(self, id: str, *, scope: str | None = None) -> Item:
        """Stop recalling an entry. `restore` undoes it."""
        record = self._find(self._snapshot(), id, scope)
        moved = self._write(
            record.scope, lambda transaction: transaction.archive(transaction.find(record))
        )
        return self._snapshot().item(moved)

    def restore(self, id: str, *, scope: str | None = None) -> Outcome:
        """Make an entry live again. If it was superseded, a copy supersedes what replaced it."""
        record = self._find(self._snapshot(), id, scope)
        outcome = self._parts.writer.restore(record)
        self._store.usage.add({record.name: Use(last_used=utc_now())})  # Or it would be cold again.
        return outcome

    def forget(self, id: str, *, scope: str | None = None) -> Item:
        """Destroy an entry and purge it from every cache. Git's history is not rewritten."""
        snapshot = self._snapshot()
        record = self._find(snapshot, id, scope)
        if session := self._parts.sessions.holding(record):
            del session.notes[record.id]
        else:
            forgetting.forget(self._parts.history, [record], None)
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
        if not (session_id or before):
            raise InputError("Say what to forget: a session, or a date to forget before.")
        self.flush()
        snapshot, within = self._snapshot(), _read_scope(scope)
        moment = read_argument("before", read_time, before) if before else None
        records = forgetting.forget_all(
            self._parts.history,
            snapshot,
            session=session_id or None,
            before=moment,
            scope=within,
            dry_run=dry_run,
        )
        return snapshot.items(records)

    def session(self, session_id: str | None = None) -> Session:
        """A conversation's recent turns, notes and working state, held in this process only."""
        return self._parts.sessions.get(session_id)

    def check(self, *, deep: bool = False, scope: Labels | None = None) -> builtins.list[Problem]:
        """Everything that is wrong with the store. `deep` also compares entries with each other."""
        from claude_mem.upkeep import check

        self._require_open()
        if not self._store.has_project:  # Or CI in the wrong folder would pass without a word.
            logger.warning(
                "there is no .claude-mem folder here, so no project's memory was checked"
            )
        return check.check(
            self._store, self._parts.index, _stored_scopes(scope) or self._store.scopes, deep=deep
        )

    def tidy(
        self, *, apply: bool = False, scope: Labels | None = None, compare: bool = True
    ) -> builtins.list[Proposal]:
        """Propose, or `apply`. Without `compare` it only archives, and asks no model."""
        scopes = _stored_scopes(scope) or self._store.scopes
        return self._tidier().tidy(scopes, apply=apply, compare=compare)

    def undo_tidy(self) -> builtins.list[Item]:
        """Bring back what the last tidying put away. Each call goes one run further back."""
        return self._tidier().undo()

    def feedback(self, id: str, *, useful: bool = True, scope: str | None = None) -> Use:
        """Move a memory up or down in this person's ranking."""
        record = self._find(self._snapshot(), id, scope)
        self._store.usage.add({record.name: Use(feedback=1 if useful else -1)})
        return self._store.usage.of([record]).get(record.name, Use())

    def stats(self) -> Stats:
        from claude_mem.upkeep import stats

        spent = self._parts.claude.budget.by_day() if self._store.workspace.is_owner else {}
        return stats.stats(self._store, self._snapshot(), spent, self._parts.history.counts())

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
        wanted, snapshot = Filter.read(filters, self._store.workspace), self._snapshot()
        records = [record for record in snapshot.live if wanted.admits(record, "live")]
        return topics(self._parts.index, snapshot, records, count)

    def revision(self) -> str:
        """Changes whenever a memory or a broken file does. It is cheap enough to poll."""
        snapshot, episodes = self._snapshot(), self._parts.history.revision()
        return digest_of(repr([snapshot.revision(), self._store.problems(), episodes]))

    def reindex(self, *, from_scratch: bool = False) -> int:
        """Read every file again and return how many entries there are. Never needed for safety."""
        self._require_open()
        self._parts.index.vectors.retry()
        self._store.rebuild(keep_vectors=not from_scratch)
        self._parts.index.vectors.catch_up(self._store.snapshot())
        self._parts.history.rebuild(keep_vectors=not from_scratch)
        return len(self._snapshot().distinct)

    def _cited(self, cites: Any, scope: str | None) -> builtins.list[dict[str, Any]]:
        """A citation that has its hash stays as it is."""
        places = [cites] if isinstance(cites, str | Mapping) else cites or ()
        places = [place for place in places if place]
        if places and _read_scope(scope) == "global":
            raise InputError("A global memory holds in every project, so it cannot cite code.")
        return [
            dict(place)
            if isinstance(place, Mapping) and "hash" in place
            else fingerprint(self._store.workspace, place)
            for place in places
        ]

    def _tidier(self) -> "Tidier":
        from claude_mem.upkeep.tidy import Tidier

        self._snapshot()
        return Tidier(
            self._store, self._parts.index, self._parts.claude, self._parts.config.settings.capacity
        )

    def _require_open(self) -> None:
        if self._parts.is_closed:
            raise MemError("This Memory is closed. Open another with Memory.open.")

    def _snapshot(self, *, is_for_addition: bool = False) -> Snapshot:
        self._require_open()
        if self._wait is Wait.NEVER:  # It answers for a process that would have read every file.
            self._store.invalidate()
        snapshot = self._store.snapshot(may_lag=is_for_addition)
        problems = self._parts.config.problems + self._store.problems()
        if problems:
            self._wait.accept_less()
        news = [problem for problem in problems if problem not in self._parts.reported]
        self._parts.reported = set(problems)
        for problem in news[:PROBLEMS_SHOWN]:
            logger.warning("skipping %s", problem)
        if more := news[PROBLEMS_SHOWN:]:
            logger.warning("%s; `cmem check` lists them", counted(len(more), "more problem"))
        return snapshot

    def _find(self, snapshot: Snapshot, reference: str, scope: str | None) -> Record:
        return self._parts.sessions.note(reference) or snapshot.find(reference, _read_scope(scope))

    def _write(self, scope: Scope, job: Callable[[Transaction], Result]) -> Result:
        self._require_open()
        return write(self._store, scope, job)


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be at least 1, not {limit}.")


def _stored_scopes(scopes: Labels | None) -> list[Scope]:
    given = [scopes] if isinstance(scopes, str) else scopes or ()
    return list({read_argument("scope", read_choice, one, SCOPES[:-1]): None for one in given})


def _read_scope(scope: str | None) -> Scope | None:
    return None if scope is None else read_argument("scope", read_choice, scope, SCOPES)
