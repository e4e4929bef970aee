"""Chooses the memories that one hook gives Claude."""

from claude_mem.frontends.claude_code.event import Event
from claude_mem.frontends.claude_code.loaded import LoadedRules
from claude_mem.frontends.claude_code.shown import Shown
from claude_mem.memory import Memory
from claude_mem.recall.prompt import is_short
from claude_mem.results import Recall


def context_for(event: Event, memory: Memory, shown: Shown) -> Recall:
    is_loaded = LoadedRules(event.layout, event.variables, is_on_file=event.file is not None).holds
    if event.name == "SessionStart":
        return memory.briefing(skip=is_loaded)
    if event.name == "PreToolUse":
        return memory.briefing(event.file, skip=lambda item: shown.has(item) or is_loaded(item))
    if event.canary:
        return _canary(event, memory)
    _bring_turns_up_to_date(event, memory)
    session = event.session or None
    return memory.recall(
        event.prompt, session_id=session, standing=False, skip=is_loaded, is_shown=shown.has
    )


def _bring_turns_up_to_date(event: Event, memory: Memory) -> None:
    """Only a prompt such as "continue" needs them."""
    if event.transcript and is_short(event.prompt):
        from claude_mem.capture.readers.recent import recent_turns

        turns = [turn for turn in recent_turns(event.transcript) if turn != ("user", event.prompt)]
        session = memory.session(event.session or None)
        if turns:
            session.turns.clear()
        for role, text in turns:
            session.add_turn(role, text)


def _canary(event: Event, memory: Memory) -> Recall:
    """The doctor's memory takes the way of any other, but as a session's note it is in no file."""
    note = memory.add(event.canary, scope="session", session_id=event.session)
    recall = memory.recall(event.prompt, session_id=event.session, scope="session", dry_run=True)
    memory.forget(str(note.id))
    return recall
