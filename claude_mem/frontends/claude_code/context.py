"""Chooses the memories that one hook gives Claude, and whether a write must wait for them."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from claude_mem.core.block import TAG
from claude_mem.core.errors import StoreError
from claude_mem.core.fields import compile_patterns
from claude_mem.core.results import Item, Recall, Skip
from claude_mem.core.text import estimate_tokens
from claude_mem.frontends.claude_code import transcript
from claude_mem.frontends.claude_code.event import MOST_TOKENS, Event
from claude_mem.frontends.claude_code.instructions import Instructions
from claude_mem.frontends.claude_code.shown import Shown
from claude_mem.memory import Memory

MOST_POINTERS = 5
"""After so many, reading another file brings no commit with it."""
SAVE_AS_YOU_GO = (
    "When a decision, a root cause or a correction is settled, save it with cmem's remember tool, "
    "with cues. Its recall tool opens an episode by its id."
)
LEFT_OUT = re.compile(r"^\(.* left out\.\)$", re.MULTILINE)
TO_GET_THE_REST = 'To read them, give cmem\'s recall tool the query "rules-1".'


@dataclass
class Context:
    """One hook's answer."""

    recalls: list[Recall] = field(default_factory=list)
    holds_call: bool = False
    """Context comes with a tool's result, so a write must be refused if Claude is to read first."""
    from_the_client: list[Item] = field(default_factory=list)
    """The entries that Claude Code is about to load by itself."""

    @property
    def text(self) -> str:
        return "\n".join(recall.text for recall in self.recalls if recall.text)


class Chooser:
    """Knows what Claude already has, from us and from its rule files."""

    def __init__(self, event: Event, memory: Memory, shown: Shown) -> None:
        self._event, self._memory, self._shown = event, memory, shown
        self._instructions = Instructions(event)
        self._is_loaded = memory.held_by(self._instructions.loaded())
        self._context = Context()

    def choose(self) -> Context:
        event, shown = self._event, self._shown
        if event.canary:
            return Context([self._canary()])
        if event.name == "SessionStart" and event.source == "compact" and event.session:
            with suppress(StoreError):  # A read-only HOME must not cost Claude its briefing.
                self._memory.note_compaction(event.session)
        if shown.owed == "what was not loaded" and event.name != "SessionStart":
            shown.owed = "briefing" if self._was_wrong_about_files() else "nothing"
        if event.name == "PreToolUse":
            self._before_a_tool()
        elif event.name == "PostToolUseFailure":
            self._context.recalls.append(self._for_the_error())
        elif event.name == "UserPromptSubmit":
            self._context.recalls.append(self._for_the_prompt())
        if shown.owed == "briefing":
            self._brief()
        return self._context

    def _brief(self) -> None:
        event, shown, left_to_files = self._event, self._shown, list[Item]()
        is_start = event.name == "SessionStart"
        was_shown = shown.is_in_transcript() if is_start and event.source == "resume" else shown.has
        told = {hit.id for recall in self._context.recalls for hit in recall.relevant}

        def skip(item: Item) -> bool:
            is_for_its_parent = bool(event.agent) and item.type == "task" and not item.pinned
            is_known = item.id in told or is_for_its_parent or was_shown(item)
            return is_known or _noting(self._is_loaded, left_to_files)(item)

        is_fresh = is_start and event.source not in ("resume", "compact", "fork")
        recall = self._memory.briefing(
            skip=skip, session_id=event.session or None, hand_off=is_fresh
        )
        if is_start and event.workspace.has_store:
            recall = replace(recall, text=recall.text.replace(TAG, f"{TAG}\n{SAVE_AS_YOU_GO}", 1))
        if (
            estimate_tokens(self._context.text + recall.text) <= MOST_TOKENS
            or not self._context.text
        ):
            self._context.recalls.append(_with_a_way_to_the_rest(recall))
            shown.owed = "what was not loaded" if is_start and left_to_files else "nothing"

    def _was_wrong_about_files(self) -> bool:
        """Claude Code may be reporting them at this very moment."""
        if self._event.is_fully_hooked:
            transcript.wait_for(lambda: not self._instructions.unreported())
        return self._instructions.has_reports and bool(self._instructions.unreported())

    def _before_a_tool(self) -> None:
        event, shown, context = self._event, self._shown, self._context
        comes_with_it = self._memory.held_by(
            self._instructions.loaded_with(event.files[0]) if event.tool == "Read" else ()
        )
        is_on_its_way = _noting(comes_with_it, context.from_the_client)
        unread: list[Item] = []

        def skip(item: Item) -> bool:
            if shown.has(item) and not shown.has_read(item):
                unread.append(item)
            is_known = shown.has(item) or shown.came_with_a_file(item) or self._is_loaded(item)
            return is_known or is_on_its_way(item)

        recall = self._memory.briefing(
            event.files,
            skip=skip,
            is_quoted=lambda episode: (
                event.is_command or shown.has_episode(episode) or shown.pointers >= MOST_POINTERS
            ),
        )
        context.recalls.append(_with_a_way_to_the_rest(recall))
        changed = list(filter(None, map(event.workspace.in_repo, event.changed)))
        is_concerned = any(_is_a_rule_for(changed, item) for item in (*recall.relevant, *unread))
        context.holds_call = is_concerned and shown.may_hold()

    def _for_the_error(self) -> Recall:
        event = self._event
        # A subagent has not seen the conversation that it works for.
        own = None if event.agent else event.session or None
        is_quoted = self._shown.has_episode
        return self._memory.recall_error(event.error, session_id=own, is_quoted=is_quoted)

    def _for_the_prompt(self) -> Recall:
        """Of the standing memories, only one that was pinned since the briefing is told."""
        return self._memory.recall(
            self._event.prompt,
            session_id=self._event.session or None,
            transcript=self._event.transcript,
            standing=self._shown.owed == "nothing" and "pinned",
            skip=self._is_loaded,
            is_shown=self._shown.has,
            is_quoted=self._shown.has_episode,
        )

    def _canary(self) -> Recall:
        """The doctor's memory takes the way of any other, but as a session's note is in no file."""
        event, memory = self._event, self._memory
        note = memory.add(event.canary, scope="session", session_id=event.session)
        recall = memory.recall(
            event.prompt, session_id=event.session, scope="session", dry_run=True
        )
        memory.forget(str(note.id))
        return recall


def _is_a_rule_for(paths: list[str], item: Item) -> bool:
    """A fact can come with the result, and a guard does its own refusing."""
    is_checked = isinstance(item.guard, dict) and bool(item.guard.keys() - {"command"})
    if is_checked or (item.type in ("fact", "task") and not item.pinned):
        return False
    matches = compile_patterns(tuple(item.paths)).match_file
    return any(matches(path) or matches(f"{path}/") for path in paths)


def _noting(test: Skip, found: list[Item]) -> Skip:
    def noted(item: Item) -> bool:
        if is_so := test(item):
            found.append(item)
        return is_so

    return noted


def _with_a_way_to_the_rest(recall: Recall) -> Recall:
    if not recall.omitted:
        return recall
    return replace(recall, text=LEFT_OUT.sub(rf"\g<0>\n{TO_GET_THE_REST}", recall.text))
