"""What each conversation has been shown. Losing it only means that something is said twice."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeAlias

import msgspec

from claude_mem.core import durable, locks
from claude_mem.core.block import as_data, notes_in
from claude_mem.core.errors import StoreError
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code import traces, transcript
from claude_mem.frontends.claude_code.event import Event
from claude_mem.frontends.claude_code.hook import TIMEOUT_SECONDS

if TYPE_CHECKING:
    from claude_mem.core.results import Episode, Item, Recall, Skip

LOCK_SECONDS = 2
KEPT_SECONDS = 30 * 24 * 3_600
MOST_CALLS = 30

Owed: TypeAlias = Literal["nothing", "briefing", "what its parent lacks", "what was not loaded"]


class _Prompt(msgspec.Struct):
    """What the last prompt was told, which another hook may have kept from Claude."""

    offset: int
    marks: list[str]
    owed: Owed


class _Record(msgspec.Struct):
    """One conversation's, or one subagent's. Digests leave nothing to forget."""

    marks: set[str] = set()
    owed: Owed = "nothing"
    prompt: _Prompt | None = None
    answered: dict[str, tuple[str, float]] = {}
    """For each of the last calls: how the hook was installed, and when it answered."""
    held: set[str] = set()


class Shown:
    """The entries and episodes that one conversation has been given."""

    def __init__(self, event: Event, *, is_kept: bool) -> None:
        self._event, self._is_kept = event, is_kept
        self._file = _file(event, event.agent)
        self._unread = traces.unread(event.workspace.base_home, event.session, event.agent)
        self._unread_marks = set(self._unread.read())
        self._record = (_read(self._file) if event.session else None) or self._first_record()
        self._offset = transcript.size_of(event.transcript)
        self.owed = self._record.owed
        """The part of the briefing that is still to be told."""

    @classmethod
    @contextmanager
    def of(cls, event: Event) -> Iterator[Self]:
        """Locked, because Claude reads several files at once. A read-only HOME keeps nothing."""
        with ExitStack() as stack:
            is_kept = False
            if event.session and not event.canary:
                with suppress(StoreError):
                    lock = _file(event, event.agent).with_suffix(".lock")
                    stack.enter_context(locks.locked(lock, LOCK_SECONDS))
                    is_kept = True
            yield cls(event, is_kept=is_kept)

    @property
    def is_answered(self) -> bool:
        """Claude Code runs the hook once for each way in which it was installed, all at once."""
        origin, at = self._record.answered.get(self._event.call, ("", 0.0))
        return self._event.began < at + TIMEOUT_SECONDS * (origin != self._event.origin)

    def catch_up(self) -> None:
        """Takes account of what has left Claude's context, or never reached it."""
        event, record = self._event, self._record
        if event.name == "SessionStart":
            self._begin()
        elif event.name == "UserPromptSubmit":
            self._unread.clear()
            if (last := record.prompt) and self._was_blocked(last):
                record.marks -= set(last.marks)
                record.owed = self.owed = last.owed
            record.prompt = None
        if self.owed == "what its parent lacks" and transcript.has_begun(event.transcript):
            record.marks |= self._in_transcript()
            self.owed = "briefing"

    def has(self, item: "Item") -> bool:
        return _mark(item) in self._record.marks

    def has_read(self, item: "Item") -> bool:
        """Claude knew it when it wrote this call to a tool."""
        return self.has(item) and _mark(item) not in self._unread_marks

    def came_with_a_file(self, item: "Item") -> bool:
        """As far as we can tell, Claude Code loaded it when Claude read a file."""
        return _mark_of_client(item) in self._record.marks

    def is_in_transcript(self) -> "Skip":
        marks = self._in_transcript()
        return lambda item: _mark(item) in marks

    def has_episode(self, episode: "Episode") -> bool:
        return _episode_mark(episode) in self._record.marks

    @property
    def pointers(self) -> int:
        return sum(mark.startswith("pointer") for mark in self._record.marks)

    def may_hold(self) -> bool:
        """Only if that is on record, so that the same call is never held again."""
        if (call := digest_of(repr(self._event.tool_input))) in self._record.held:
            return False
        self._record.held.add(call)
        return self._save()

    def add(self, recalls: Iterable["Recall"], from_the_client: Iterable["Item"]) -> None:
        """Call it once they are delivered."""
        event, record, new = self._event, self._record, list(map(_mark_of_client, from_the_client))
        for recall in recalls:
            new += map(_mark, recall.relevant + recall.standing)
            new += map(_episode_mark, recall.episodes)
        new = [mark for mark in new if mark not in record.marks]
        if not new and self.owed == record.owed and event.name == "PreToolUse":
            return
        if new and event.name == "UserPromptSubmit":
            record.prompt = _Prompt(self._offset, new, record.owed)
        if new and event.name == "PreToolUse" and event.is_fully_hooked and self._is_kept:
            self._unread.add(*new)
        record.marks.update(new)
        record.owed = self.owed
        calls = [*record.answered.items(), (event.call, (event.origin, time.time()))]
        record.answered = dict(calls[-MOST_CALLS:])
        self._save()

    def _first_record(self) -> _Record:
        """A subagent that is a fork begins with all of its parent's context."""
        if self._event.agent_type == "fork":
            return _Record((_read(_file(self._event, "")) or _Record()).marks)
        return _Record(owed="briefing" if self._event.agent else "nothing")

    def _begin(self) -> None:
        event = self._event
        if event.source != "resume":  # Any other start has an empty context, or only a summary.
            self._record = _Record(answered=self._record.answered)
        # A fork's transcript is not written until after its first prompt.
        self.owed = "what its parent lacks" if event.source == "fork" else "briefing"
        self._unread.clear()
        with suppress(OSError):
            _start_file(event.workspace).touch(durable.OWNER_ONLY_FILE)
            for other in self._file.parent.iterdir():
                is_old = time.time() - other.stat().st_mtime > KEPT_SECONDS
                if is_old and other.stem != self._file.stem:
                    other.unlink()

    def _was_blocked(self, last: _Prompt) -> bool:
        def verdict() -> bool | None:
            return transcript.was_blocked(self._event.transcript, last.offset)

        if not self._event.is_fully_hooked:
            return bool(verdict())
        # Claude Code blocks a prompt without waiting for us, and may have noted that earlier.
        transcript.wait_for(lambda: verdict() is not None)
        return verdict() is not False and transcript.size_of(self._event.transcript) > 0

    def _in_transcript(self) -> set[str]:
        notes = (
            note for one in transcript.blocks_in(self._event.transcript) for note in notes_in(one)
        )
        return {digest_of(" ".join(note)) for note in notes}

    def _save(self) -> bool:
        with suppress(OSError):  # The memories matter more than the note that they were told.
            if self._is_kept:
                with open(self._file, "wb", opener=durable.for_its_owner) as file:
                    file.write(msgspec.json.encode(self._record))
                return True
        return False


def last_start(workspace: Workspace) -> float | None:
    """When a conversation last began in this project."""
    file = _start_file(workspace)
    return file.stat().st_mtime if file.exists() else None


def _mark(item: "Item") -> str:
    """An entry that was edited since is news again."""
    corrected = f" {item.correction.id}" if item.correction else ""
    return digest_of(f"{as_data(item.id)} {as_data(item.content)}{corrected}")


def _mark_of_client(item: "Item") -> str:
    return f"loaded:{_mark(item)}"


def _episode_mark(episode: "Episode") -> str:
    """A job that has gone on since is news again, and so is each personal statement in it."""
    which = episode.text if episode.told_as == "statement" else (episode.at, episode.reverted_by)
    return f"{episode.told_as}:{digest_of(f'{episode.id} {which}')}"


def _read(file: Path) -> _Record | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=_Record)
    return None


def _file(event: Event, agent: str) -> Path:
    return Path(traces.Trace(event.workspace.base_home, "json", event.session, agent).path)


def _start_file(workspace: Workspace) -> Path:
    name = workspace.project.key if workspace.project else "global"
    return Path(traces.folder(workspace.base_home), f"{name}.start")
