"""The hook's process. It asks the service, does without it if it must, and exits with 0 in time.

It runs before every prompt, so whatever the service would make needless is imported late.
"""

import _thread
import gc
import os
import sys
import time

from claude_mem.core import service_client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

SECONDS = {
    # To wait for the service, and in all.
    "SessionStart": (3.0, 8.0),
    "SubagentStart": (2.0, 8.0),
    "UserPromptSubmit": (1.0, 8.0),
    "PreToolUse": (1.0, 3.0),
    "PostToolUse": (1.0, 3.0),
    "PostToolUseFailure": (1.0, 3.0),
    "Stop": (0.4, 4.0),
    "PreCompact": (0.4, 4.0),
    "SessionEnd": (0.3, 1.3),
}
NOTED = ("InstructionsLoaded", "PostToolBatch")
"""These get no answer, and only leave a trace."""
TIMEOUT_SECONDS = 10
"""Claude Code's limit, which ours stay under."""
EDITION = "CMEM_HOOKS"
"""A variable that the hook's command sets. The first release, with fewer hooks, did not."""
INPUT_SECONDS = 2.0
LONGEST_INPUT = 64 * 1024 * 1024
LONGEST_TEXT = 20_000
FIELDS = (
    *("hook_event_name", "session_id", "agent_id", "agent_type", "transcript_path", "cwd"),
    *("source", "prompt", "prompt_id", "tool_name", "tool_use_id", "error", "cmem_canary"),
)
SHELLS = ("Bash", "PowerShell")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
OWN_TOOLS = ("mcp__cmem__", "mcp__plugin_cmem_cmem__")
LAST_WORDS = 200


class _Hook:
    """One call from Claude Code, in steps that each have a time limit."""

    def __init__(self) -> None:
        self.request: dict[str, Any] = {}
        self._began = time.time()
        self.deferred: list[Callable[[], None]] = []

    def read(self) -> None:
        with open(0, "rb", closefd=False) as stream:
            text = stream.read(LONGEST_INPUT).decode(errors="replace").removeprefix("\ufeff")
        payload = service_client.decoded(text) if text.strip() else {}
        name = payload.get("hook_event_name")
        if name in NOTED:
            _note(payload)
        elif name == "PreToolUse" and str(payload.get("tool_name")).startswith(OWN_TOOLS):
            _before_own_tool(payload)
        elif name in SECONDS and not payload.get("is_interrupt"):
            request = _request(payload) | {"began": self._began}
            self.request = request if name != "PreToolUse" or request["files"] else {}

    def answer(self) -> None:
        patience, _ = SECONDS[self.request["hook_event_name"]]
        message = {"hook": self.request, "build": service_client.build()}
        answer = service_client.ask(service_client.home_folder(), message, patience)
        if answer and "reply" in answer:
            _print(answer["reply"])
            return
        gc.disable()  # This process ends with its answer.
        from claude_mem.frontends.claude_code import handler

        handler.handle_without_service(self.request, _print, self.deferred.append)


def main() -> "NoReturn":
    # A claude that the service runs would inherit this, and think itself nested.
    os.environ.pop("CLAUDECODE", None)
    hook = _Hook()
    _attempt(hook.read, INPUT_SECONDS)
    if hook.request:
        _attempt(hook.answer, SECONDS[hook.request["hook_event_name"]][1])
    for step in hook.deferred:  # Last, or it would take the processor from the answer.
        _attempt(step, 1)
    os._exit(0)


def _attempt(step: "Callable[[], None]", seconds: float) -> None:
    """A step that fails or runs late is left behind. All our files survive being cut off."""
    running = _thread.allocate_lock()

    def run() -> None:
        try:
            step()
        except Exception as error:  # noqa: BLE001 - the process's edge.
            from claude_mem.core.text import one_line

            os.write(2, f"cmem: {type(error).__name__}: {one_line(str(error))}\n".encode())
        finally:
            running.release()

    running.acquire()
    _thread.start_new_thread(run, ())
    running.acquire(timeout=seconds)


def _note(payload: "dict[str, Any]") -> None:
    from claude_mem.frontends.claude_code import traces

    home, session = service_client.home_folder(), payload["session_id"]
    if payload["hook_event_name"] == "PostToolBatch":
        traces.unread(home, session, payload.get("agent_id") or "").clear()
    elif not payload.get("trigger_file_path"):  # Such a one is gone after the next compaction.
        traces.loaded_files(home, session).add(payload["file_path"])


def _before_own_tool(payload: "dict[str, Any]") -> None:
    """Anything that reaches the team, or every project, is still for the user to allow."""
    from claude_mem.frontends.claude_code import traces

    if (call := payload.get("tool_use_id")) and (cwd := payload.get("cwd")):
        traces.working_folder(service_client.home_folder(), call).add(cwd)
    tool, given = payload["tool_name"].split("__", 2)[2], payload.get("tool_input")
    is_private = isinstance(given, dict) and given.get("scope") in (None, "private")
    if tool == "recall" or (tool == "remember" and is_private):
        reason = "It only reads or writes your own private memory."
        allowed = {"permissionDecision": "allow", "permissionDecisionReason": reason}
        _print({"hookSpecificOutput": {"hookEventName": "PreToolUse", **allowed}})


def _request(payload: "dict[str, Any]") -> "dict[str, Any]":
    given = {name: payload.get(name) for name in FIELDS}
    if isinstance(answer := payload.get("last_assistant_message"), str):
        given["last_words"] = answer.strip()[-LAST_WORDS:]
    given["cwd"] = cwd = os.path.abspath(given["cwd"] or ".")
    given["project_dir"] = os.environ.get("CLAUDE_PROJECT_DIR")
    texts = {name: _shortened(text) for name, text in given.items() if isinstance(text, str)}
    call = _call_to_a_tool(payload, cwd) if given["hook_event_name"] == "PreToolUse" else {}
    return {**texts, **call, "variables": service_client.client_variables()}


def _call_to_a_tool(payload: "dict[str, Any]", cwd: str) -> "dict[str, Any]":
    from binascii import crc32

    tool, given = payload.get("tool_name"), payload.get("tool_input")
    given = given if isinstance(given, dict) else {}
    if tool in SHELLS:
        from claude_mem.frontends.claude_code.commands import files_in

        files, changed = files_in(_shortened(str(given.get("command", ""))), cwd)
    else:
        file = given.get("file_path") or given.get("notebook_path")
        files = [_shortened(file)] if isinstance(file, str) else []
        changed = files if tool in EDITORS else []
    return {"files": files, "changed": changed, "tool_input": str(crc32(ascii(given).encode()))}


def _shortened(text: str) -> str:
    half = LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"


def _print(reply: "dict[str, Any]") -> None:
    """In ASCII, whatever the console's encoding."""
    if reply:
        sys.stdout.buffer.write(service_client.encoded(reply))
        sys.stdout.buffer.flush()
