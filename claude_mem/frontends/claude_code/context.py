"""Chooses the memories that one hook gives Claude."""

from msgspec.structs import replace

from claude_mem.core.block import TAG
from claude_mem.core.results import Recall, Skip
from claude_mem.core.workspace import claude_folder
from claude_mem.frontends.claude_code.event import Event
from claude_mem.frontends.claude_code.shown import Shown
from claude_mem.memory import Memory

MOST_POINTERS = 5
"""After so many, reading another file brings no commit with it."""
SAVE_AS_YOU_GO = (
    "When a decision, a root cause or a correction is settled, save it with cmem's remember tool, "
    "with cues. Its recall tool opens an episode by its id."
)


def context_for(event: Event, memory: Memory, shown: Shown) -> Recall:
    is_loaded = memory.in_rule_files(claude_folder(event.variables), on_file=event.file is not None)
    session = event.session or None
    if event.name == "SessionStart":
        return _briefing(event, memory, is_loaded)
    if event.name == "PreToolUse":
        return memory.briefing(
            event.file,
            skip=lambda item: shown.has(item) or is_loaded(item),
            is_quoted=lambda episode: shown.has_episode(episode) or shown.pointers >= MOST_POINTERS,
        )
    if event.name == "PostToolUseFailure":
        # A subagent has not seen the conversation that it works for.
        own = None if event.agent else session
        return memory.recall_error(event.error, session_id=own, is_quoted=shown.has_episode)
    if event.canary:
        return _canary(event, memory)
    return memory.recall(
        event.prompt,
        session_id=session,
        transcript=event.transcript,
        standing=False,
        skip=is_loaded,
        is_shown=shown.has,
        is_quoted=shown.has_episode,
    )


def _briefing(event: Event, memory: Memory, is_loaded: Skip) -> Recall:
    if event.source == "compact" and event.session:
        memory.note_compaction(event.session)
    is_fresh = event.source not in ("resume", "compact", "fork")
    recall = memory.briefing(skip=is_loaded, session_id=event.session or None, hand_off=is_fresh)
    if not event.workspace.has_store:
        return recall
    return replace(recall, text=recall.text.replace(f"{TAG}\n", f"{TAG}\n{SAVE_AS_YOU_GO}\n", 1))


def _canary(event: Event, memory: Memory) -> Recall:
    """The doctor's memory takes the way of any other, but as a session's note it is in no file."""
    note = memory.add(event.canary, scope="session", session_id=event.session)
    recall = memory.recall(event.prompt, session_id=event.session, scope="session", dry_run=True)
    memory.forget(str(note.id))
    return recall
