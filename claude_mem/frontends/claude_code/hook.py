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
    "PostToolBatch": (1.0, 3.0),
    "Stop": (0.4, 4.0),
    "PreCompact": (0.4, 4.0),
    "SessionEnd": (0.3, 1.3),
}
NOTED = ("InstructionsLoaded",)
"""These get no answer, and only leave a trace."""
GUARD_SECONDS = 4.0
"""More for a call that guards may concern."""
TIMEOUT_SECONDS = 10
"""Claude Code's limit, which ours stay under."""
EDITION = "CMEM_HOOKS"
"""A variable that the hook's command sets. The first release, with fewer hooks, did not."""
INPUT_SECONDS = 2.0
LONGEST_INPUT = 64 * 1024 * 1024
LONGEST_TEXT = 20_000
LONGEST_CALL = 4 * 1024 * 1024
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
        self.has_answered = False

    def read(self) -> None:
        with open(0, "rb", closefd=False) as stream:
            text = stream.read(LONGEST_INPUT).decode(errors="replace").removeprefix("\ufeff")
        payload = service_client.decoded(text) if text.strip() else {}
        name = payload.get("hook_event_name")
        if name in NOTED or name == "PostToolBatch":
            is_wanted = _note(payload)
        elif name == "PreToolUse" and str(payload.get("tool_name")).startswith(OWN_TOOLS):
            is_wanted = _before_own_tool(payload)
        else:
            is_wanted = name in SECONDS and not payload.get("is_interrupt")
        if is_wanted:
            self.request = _request(payload) | {"began": self._began}

    def answer(self) -> None:
        patience, _ = SECONDS[self.request["hook_event_name"]]
        message = {"hook": self.request, "build": service_client.build()}
        answer = service_client.ask(service_client.home_folder(), message, patience)
        if answer and "reply" in answer:
            self._deliver(answer["reply"])
        elif self._is_idle_command():
            self._deliver({})
        else:
            gc.disable()  # This process ends with its answer.
            from claude_mem.frontends.claude_code import handler

            handler.handle_without_service(self.request, self._deliver, self.deferred.append)

    def wait_for_guards(self, running: "_thread.LockType") -> None:
        """A call that they could not check must not pass without a word."""
        from claude_mem.frontends.claude_code.guard_files import may_be_guarded, unchecked

        if may_be_guarded(self.request):
            has_ended = running.acquire(timeout=GUARD_SECONDS)
            if not self.has_answered:
                self._deliver(unchecked("The hook failed." if has_ended else "It took too long."))

    def _is_idle_command(self) -> bool:
        """Most commands concern no memory, and finding that out must not cost opening the store."""
        request = self.request
        if request["hook_event_name"] != "PreToolUse" or request.get("tool_name") not in SHELLS:
            return False
        from claude_mem.frontends.claude_code.commands import files_in
        from claude_mem.frontends.claude_code.guard_files import may_be_guarded

        named, _ = files_in(shortened(str(request["input"].get("command"))), request["cwd"])
        return not (named or may_be_guarded(request))

    def _deliver(self, reply: "dict[str, Any]") -> None:
        if not self.has_answered:
            self.has_answered = True
            _print(reply)


def main() -> "NoReturn":
    # A claude that the service runs would inherit this, and think itself nested.
    os.environ.pop("CLAUDECODE", None)
    hook = _Hook()
    _attempt(hook.read, INPUT_SECONDS)
    if hook.request:
        running = _attempt(hook.answer, SECONDS[hook.request["hook_event_name"]][1])
        if not hook.has_answered:
            _attempt(lambda: hook.wait_for_guards(running), GUARD_SECONDS + 1)
    for step in hook.deferred:  # Last, or it would take the processor from the answer.
        _attempt(step, 1)
    os._exit(0)


def _attempt(step: "Callable[[], None]", seconds: float) -> "_thread.LockType":
    """A step that fails or runs late is left behind. All our files survive being cut off.

    The lock that it gives is held for as long as the step runs.
    """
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
    if running.acquire(timeout=seconds):
        running.release()
    return running


def _note(payload: "dict[str, Any]") -> bool:
    """True if there is more to do."""
    from claude_mem.frontends.claude_code import traces

    home, session = service_client.home_folder(), payload["session_id"]
    if payload["hook_event_name"] == "PostToolBatch":
        traces.unread(home, session, agent := payload.get("agent_id") or "").clear()
        return os.path.exists(traces.baselines(home, session, agent).path)
    if not payload.get("trigger_file_path"):  # Such a one is gone after the next compaction.
        traces.loaded_files(home, session).add(payload["file_path"])
    return False


def _before_own_tool(payload: "dict[str, Any]") -> bool:
    """Anything that reaches the team, or every project, is still for the user to allow.

    True if it may add or retire a guard, which takes the store to tell.
    """
    from claude_mem.frontends.claude_code import traces

    if (call := payload.get("tool_use_id")) and (cwd := payload.get("cwd")):
        traces.working_folder(service_client.home_folder(), call).add(cwd)
    tool, given = payload["tool_name"], payload.get("tool_input")
    if isinstance(given, dict) and any(map(given.get, ("id", "supersedes", "guard"))):
        return True
    _print(allowance(tool, given))
    return False


def allowance(tool: str, given: object) -> "dict[str, Any]":
    """The reply for one of our own tools, if no guard is concerned."""
    tool = tool.split("__", 2)[2]
    is_private = isinstance(given, dict) and given.get("scope") in (None, "private")
    if not (tool == "recall" or (tool == "remember" and is_private)):
        return {}
    return decision("allow", "It only reads or writes your own private memory.")


def decision(verdict: str, reason: str) -> "dict[str, Any]":
    decided = {"permissionDecision": verdict, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decided}}


def _request(payload: "dict[str, Any]") -> "dict[str, Any]":
    given = {name: payload.get(name) for name in FIELDS}
    if isinstance(answer := payload.get("last_assistant_message"), str):
        given["last_words"] = answer.strip()[-LAST_WORDS:]
    given["cwd"] = os.path.abspath(given["cwd"] or ".")
    given["project_dir"] = os.environ.get("CLAUDE_PROJECT_DIR")
    texts = {name: shortened(text) for name, text in given.items() if isinstance(text, str)}
    call = payload.get("tool_input") if given["hook_event_name"] == "PreToolUse" else None
    # A text that is cut here is still past the limit of the guards, which then say so.
    parts = call.items() if isinstance(call, dict) else ()
    call = {name: one[:LONGEST_CALL] if isinstance(one, str) else one for name, one in parts}
    return {**texts, "input": call, "variables": service_client.client_variables()}


def shortened(text: str) -> str:
    half = LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"


def _print(reply: "dict[str, Any]") -> None:
    """In ASCII, whatever the console's encoding."""
    if reply:
        sys.stdout.buffer.write(service_client.encoded(reply))
        sys.stdout.buffer.flush()
