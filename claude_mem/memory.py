"""Memory, the one class that programs and front ends use. It wires the parts together."""

import builtins
import logging
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from claude_mem.capture import reconcile
from claude_mem.config import Config, load_config
from claude_mem.entry import SCOPES, Record, Scope
from claude_mem.errors import InputError, MemError, Problem, StoreError
from claude_mem.fields import read_argument, read_changes, read_choice, read_entry
from claude_mem.index.index import Index
from claude_mem.recall.briefing import brief
from claude_mem.recall.filters import EVERY_STATUS, Filter, FilterOptions
from claude_mem.recall.prompt import read_prompt
from claude_mem.recall.recaller import Recaller, Request
from claude_mem.results import Hit, Item, Outcome, Recall
from claude_mem.session import Session, Sessions
from claude_mem.store import writer
from claude_mem.store.editor import Editor
from claude_mem.store.identity import note_identity
from claude_mem.store.layout import Layout
from claude_mem.store.roster import Roster
from claude_mem.store.setup import create_store
from claude_mem.store.shelves import Shelves
from claude_mem.store.usage import Usage
from claude_mem.text import counted
from claude_mem.upkeep.check import problems_among

if TYPE_CHECKING:
    from claude_mem.index.watcher import Change, Watcher

logger = logging.getLogger(__name__)
Result = TypeVar("Result")
Labels = str | Iterable[str]

PROBLEMS_SHOWN = 5


class Memory:
    """One person's memory of one project. Get one from `Memory.open`; threads may share it."""

    def __init__(self, layout: Layout, config: Config) -> None:
        self._layout = layout
        self._config = config
        self._index = Index(layout, config.settings)
        self._usage = Usage(layout)
        self._recaller = Recaller(self._index, self._usage, config)
        self._sessions = Sessions()
        self._watcher: Watcher | None = None
        self._reported: set[Problem] = set()
        self._is_closed = False

    @classmethod
    def open(
        cls,
        path: str | Path = ".",
        user: str | None = None,
        watch: bool = False,
        *,
        on_change: "Callable[[Change], None] | None" = None,
    ) -> Self:
        """Open the store nearest to `path`, with the private and global memory of `user`.

        With `watch`, files are reindexed as they are saved, and `on_change` hears of each.
        Without it, every read first compares the files with the index.
        """
        layout = Layout.find(Path(path), user, await_store=watch)
        memory = cls(layout, load_config(layout.home_config_files, layout.repo_config_file))
        if watch:
            from claude_mem.index.watcher import Watcher

            memory._watcher = Watcher(memory._index, on_change)
        return memory

    @staticmethod
    def init(path: str | Path = ".") -> Path:
        """Create the project's store unless it has one, and return it."""
        return create_store(Path(path))[0]

    def close(self) -> None:
        self._is_closed = True
        if self._watcher is not None:
            self._watcher.stop()
            self._watcher = None
        self._index.close()
        self._usage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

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
        supersedes: Labels = (),
        related: Labels = (),
        expires_at: str | date | None = None,
        source: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Outcome:
        """Keep a memory: a fact in the project's scope, unless told or superseding another kind."""
        entry = read_entry(
            {
                "content": content,
                "type": type,
                "cues": cues,
                "tags": tags,
                "paths": paths,
                "importance": importance,
                "pinned": pinned,
                "supersedes": supersedes,
                "related": related,
                "expires_at": expires_at,
                "source": source,
                "metadata": metadata,
            }
        )
        target = None if scope is None else read_argument("scope", read_choice, scope, SCOPES)
        if target == "session":
            return self.session(session_id).add_note(entry)
        roster = self._roster()
        replaces = roster.find_together(entry.supersedes, target)
        target = target or (replaces[0].scope if replaces else "project")
        entry = entry.replace(supersedes=(), related=roster.spell_out(entry.related, target))
        if replaces:
            entry = reconcile.inheriting(entry, replaces[0].entry, keep_type=type is not None)
        return self._write(target, lambda editor: reconcile.admit(editor, entry, replaces))

    def import_files(
        self, *paths: str | Path, scope: str = "project", dry_run: bool = False
    ) -> builtins.list[Outcome]:
        """Import rule files and ADRs, or the folders that hold them. Safe to repeat."""
        from claude_mem.exchange import importer, sources

        target = read_argument("scope", read_choice, scope, SCOPES[:-1])
        if target != "global":
            self._layout.require_project()
        documents = sources.read_documents((Path(p).expanduser() for p in paths), self._layout)
        if dry_run:
            return importer.preview(importer.plan(documents, self._roster(), target), target)
        return self._write(
            target, lambda e: importer.carry_out(importer.plan(documents, e.roster, target), e)
        )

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
        if limit < 1:
            raise InputError(f"The limit must be at least 1, not {limit}.")
        also = EVERY_STATUS - {"pending"} if archived else ()
        request = Request(
            read_prompt(query), Filter.read(filters, self._layout, also), self.session(session_id)
        )
        return self._recaller.search(self._roster(), request, limit)

    def recall(
        self,
        prompt: str,
        *,
        session_id: str | None = None,
        files: Iterable[str | Path] = (),
        archived: bool = False,
        explain: bool = False,
        **filters: Unpack[FilterOptions],
    ) -> Recall:
        """The few memories that matter for `prompt` and the `files` being worked on, or none."""
        request = Request(
            read_prompt(prompt),
            Filter.read(filters, self._layout, ["archived"] if archived else []),
            self.session(session_id),
            [str(file) for file in ([files] if isinstance(files, str | Path) else files)],
            explain,
        )
        recall = self._recaller.recall(self._roster(), request)
        if session_id is not None:
            request.session.add_turn("user", request.text)
        return recall

    def briefing(self) -> Recall:
        """What to open a session with: standing memories and open tasks. Needs no model."""
        return brief(self._roster(), self._config.settings.briefing_budget)

    def list(
        self, *, all: bool = False, session_id: str | None = None, **filters: Unpack[FilterOptions]
    ) -> builtins.list[Item]:
        """The live entries, or with `all` those of every status, newest first."""
        wanted = Filter.read(filters, self._layout, EVERY_STATUS if all else ())
        roster = self._roster()
        records = [*roster.distinct, *self.session(session_id).notes.values()]
        return roster.items(r for r in records if wanted.admits(r, roster.status(r)))

    def get(self, id: str, *, scope: str | None = None) -> Item:
        """Here and below, `id` may be shortened, or be the path of the entry's file."""
        roster = self._roster()
        return roster.item(self._find(roster, id, scope))

    def history(self, id: str, *, scope: str | None = None) -> builtins.list[Item]:
        """The entry with all that it replaced and all that replaced it, oldest first."""
        roster = self._roster()
        return [roster.item(record) for record in roster.history(self._find(roster, id, scope))]

    def edit(
        self, id: str, *, scope: str | None = None, expect: Item | None = None, **changes: Any
    ) -> Item:
        """Change fields in place; None resets one. With `expect`, refuse if it is outdated."""
        record = self._find(self._roster(), id, scope)
        apply = read_changes(changes)
        if session := self._sessions.holding(record):
            return self._roster().item(session.update_note(record, apply))

        def edit(editor: Editor) -> Record:
            current = editor.find(record)
            if expect is not None and editor.roster.item(current) != expect:
                raise StoreError(f"{record.id} has changed since it was read. Look at it again.")
            return editor.update(current, apply)

        edited = self._write(record.scope, edit)
        return self._roster().item(edited)

    def archive(self, id: str, *, scope: str | None = None) -> Item:
        """Stop recalling an entry. `restore` undoes it."""
        record = self._find(self._roster(), id, scope)
        moved = self._write(record.scope, lambda editor: editor.archive(editor.find(record)))
        return self._roster().item(moved)

    def restore(self, id: str, *, scope: str | None = None) -> Outcome:
        """Make an entry live again. If it was superseded, a copy supersedes what replaced it."""
        record = self._find(self._roster(), id, scope)
        return self._write(record.scope, lambda editor: reconcile.restore(editor, record))

    def forget(self, id: str, *, scope: str | None = None) -> Item:
        """Destroy an entry and purge it from every cache. Git's history is not rewritten."""
        roster = self._roster()
        record = self._find(roster, id, scope)
        if session := self._sessions.holding(record):
            del session.notes[record.id]
        else:
            self._write(record.scope, lambda editor: editor.forget(editor.find(record)))
            self._usage.purge(record)
            self._index.purge(record)
        return roster.item(record)

    def session(self, session_id: str | None = None) -> Session:
        """A conversation's recent turns, notes and working state, held in this process only."""
        return self._sessions.get(session_id)

    def check(self) -> builtins.list[Problem]:
        """Everything that is wrong with the files. Needs no model."""
        self._require_open()
        roster, layout = self._index.roster(scan_all=True), self._layout
        settings = load_config(layout.home_config_files, layout.repo_config_file)
        return settings.problems + self._index.problems() + problems_among(roster)

    def reindex(self, *, from_scratch: bool = False) -> int:
        """Read every file again and return how many entries there are. Never needed for safety."""
        self._require_open()
        self._index.rebuild(keep_vectors=not from_scratch)
        return len(self._roster().distinct)

    def _require_open(self) -> None:
        if self._is_closed:
            raise MemError("This Memory is closed. Open another with Memory.open.")

    def _roster(self) -> Roster:
        self._require_open()
        roster = self._index.roster()
        problems = self._config.problems + self._index.problems()
        news = [problem for problem in problems if problem not in self._reported]
        self._reported = set(problems)
        for problem in news[:PROBLEMS_SHOWN]:
            logger.warning("skipping %s", problem)
        if more := news[PROBLEMS_SHOWN:]:
            logger.warning("%s; `cmem check` lists them", counted(len(more), "more problem"))
        return roster

    def _find(self, roster: Roster, reference: str, scope: str | None) -> Record:
        within = None if scope is None else read_argument("scope", read_choice, scope, SCOPES)
        return self._sessions.note(reference) or roster.find(reference, within)

    def _write(self, scope: Scope, job: Callable[[Editor], Result]) -> Result:
        self._require_open()
        if scope == "session":
            raise InputError("A session's note has no file, so it can only be edited or forgotten.")
        if scope != "global":
            self._layout.require_project()

        def under_lock() -> Result:
            if scope == "private":
                note_identity(self._layout)
            # Another process's write may be done before its event reaches this one's watcher.
            roster = self._index.roster(scan_all=True)
            return job(Editor(roster, Shelves(self._layout, scope, self._index.hint)))

        return writer.write(self._layout.lock_of(scope), under_lock)
