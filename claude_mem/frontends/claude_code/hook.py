"""The hook's process. It asks the service, does without it if it must, and exits with 0 in time.

It runs before every prompt, so whatever the service would make needless is imported late.
"""

import _thread
import json
import os
import sys

from claude_mem.core import service_client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

SECONDS = {
    # To wait for the service, and in all.
    "SessionStart": (3.0, 6.0),
    "UserPromptSubmit": (1.0, 4.0),
    "PreToolUse": (1.0, 3.0),
    "PostToolUse": (1.0, 3.0),
    "PostToolUseFailure": (1.0, 3.0),
    "Stop": (0.4, 4.0),
    "PreCompact": (0.4, 4.0),
    "SessionEnd": (0.3, 1.3),
}
INPUT_SECONDS = 2.0
LONGEST_INPUT = 64 * 1024 * 1024
LONGEST_TEXT = 20_000
FIELDS = ("hook_event_name", "session_id", "agent_id", "transcript_path", "cwd", "source", "prompt")
OWN_TOOLS = ("mcp__cmem__", "mcp__plugin_cmem_cmem__")
LAST_WORDS = 200


class _Hook:
    """One call from Claude Code, in steps that each have a time limit."""

    def __init__(self) -> None:
        self.request: dict[str, Any] = {}
        self.deferred: list[Callable[[], None]] = []

    def read(self) -> None:
        with open(0, "rb", closefd=False) as stream:
            text = stream.read(LONGEST_INPUT).decode("utf-8-sig", "replace")
        payload = json.loads(text, strict=False) if text.strip() else {}
        if payload.get("hook_event_name") == "PreToolUse" and _needs_no_permission(payload):
            reason = "It only reads or writes your own private memory."
            allowed = {"permissionDecision": "allow", "permissionDecisionReason": reason}
            _print({"hookSpecificOutput": {"hookEventName": "PreToolUse", **allowed}})
        elif payload.get("hook_event_name") in SECONDS and not payload.get("is_interrupt"):
            self.request = _request(payload)

    def answer(self) -> None:
        patience, _ = SECONDS[self.request["hook_event_name"]]
        message = {"hook": self.request, "build": service_client.build()}
        answer = service_client.ask(service_client.home_folder(), message, patience)
        if answer and "reply" in answer:
            _print(answer["reply"])
            return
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


def _needs_no_permission(payload: "dict[str, Any]") -> bool:
    """Anything that reaches the team, or every project, is still for the user to allow."""
    name, given = payload.get("tool_name"), payload.get("tool_input")
    is_private = isinstance(given, dict) and given.get("scope") in (None, "private")
    return any(
        name == f"{own}recall" or (is_private and name == f"{own}remember") for own in OWN_TOOLS
    )


def _request(payload: "dict[str, Any]") -> "dict[str, Any]":
    tool = payload.get("tool_input")
    file = tool.get("file_path") or tool.get("notebook_path") if isinstance(tool, dict) else None
    given = {name: payload.get(name) for name in (*FIELDS, "error", "cmem_canary")} | {"file": file}
    if isinstance(answer := payload.get("last_assistant_message"), str):
        given["last_words"] = answer.strip()[-LAST_WORDS:]
    given["cwd"] = os.path.abspath(given["cwd"] or ".")
    given["project_dir"] = os.environ.get("CLAUDE_PROJECT_DIR")
    texts = {name: _shortened(text) for name, text in given.items() if isinstance(text, str)}
    return {**texts, "variables": service_client.client_variables()}


def _shortened(text: str) -> str:
    half = LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"


def _print(reply: "dict[str, Any]") -> None:
    """In ASCII, whatever the console's encoding."""
    if reply:
        sys.stdout.buffer.write(service_client.encoded(reply))
        sys.stdout.buffer.flush()
