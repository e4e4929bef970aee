"""Calls hooks as Claude Code does, and runs the service beside them."""

import json
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

from tests.helpers import PATIENCE, cmem, running, transcript_row, write_rows


def payload(folder, event, session="s1", **fields):
    known = {"hook_event_name": event, "session_id": session, "cwd": str(folder)}
    return json.dumps(known | fields, ensure_ascii=False, default=str)


def hook(folder, event, session="s1", environment=None, **fields):
    """The reply, which is empty if it printed nothing."""
    given = payload(folder, event, session, **fields)
    return json.loads(cmem(folder, "hook", input=given, **environment or {}).stdout or "{}")


def told(folder, event, session="s1", **fields):
    """What reaches Claude."""
    output = hook(folder, event, session, **fields).get("hookSpecificOutput")
    assert output is None or output["hookEventName"] == event
    return output["additionalContext"] if output else ""


def start(folder, session="s1", source="startup", **fields):
    return told(folder, "SessionStart", session, source=source, **fields)


def prompt(folder, text, session="s1", **fields):
    return told(folder, "UserPromptSubmit", session, prompt=text, **fields)


def read(folder, file, session="s1", **fields):
    tool = {"tool_name": "Read", "tool_input": {"file_path": folder / file}}
    return told(folder, "PreToolUse", session, **tool, **fields)


def say(folder, text, session="s1", event="Stop", **fields):
    """The user says something, and the turn ends."""
    file = folder.parent / f"{session}.jsonl"
    write_rows(file, transcript_row("user", text, session), mode="a")
    return hook(folder, event, session, transcript_path=file, **fields)


def eventually(look):
    """The first true value of `look`, for what another process does in its own time."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def queued(home):
    return list(Path(home, "service", "queue").glob("*.json"))


@contextmanager
def serving(folder, *options, **environment):
    """A service that was started by hand. It has its `url` and the owner's `token`."""
    with running(folder, "serve", "--port", 0, "--json", *options, **environment) as service:
        place = json.loads(service.stdout.readline())
        service.url = place["url"]
        service.token = Path(place["token_file"]).read_text().strip()
        yield service


@contextmanager
def served_api(folder, *options):
    """The owner's client of such a service. A first search may have to embed the whole store."""
    with serving(folder, *options) as service:
        headers = {"Authorization": f"Bearer {service.token}"}
        with httpx2.Client(
            base_url=service.url, headers=headers, timeout=PATIENCE, trust_env=False
        ) as client:
            yield client


def tool(folder, name, given, session="s1", **fields):
    """Whether the call is held back, and what Claude is told."""
    reply = hook(folder, "PreToolUse", session, tool_name=name, tool_input=given, **fields)
    output = reply.get("hookSpecificOutput", {})
    return output.get("permissionDecision") == "deny", output.get("additionalContext", "")


def context_row(text, event="SessionStart"):
    """A hook's context, as Claude Code's transcript holds it."""
    added = {"type": "hook_additional_context", "content": [text], "hookEvent": event}
    return {"type": "attachment", "attachment": added}


def first_release_hooks():
    command = (
        'PATH="$PATH:${CMEM_HOME:-$HOME/.claude-mem}/bin"; '
        "command -v cmem >/dev/null 2>&1 && cmem hook; exit 0"
    )
    group = {"hooks": [{"type": "command", "command": command, "timeout": 10}]}
    events = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
    on_files = group | {"matcher": "Read|Edit|MultiEdit|Write|NotebookEdit"}
    return {"hooks": {name: [group] for name in events} | {"PreToolUse": [on_files]}}
