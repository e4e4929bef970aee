"""What Claude Code's settings must hold for claude_mem, and how to put it in and take it out."""

import re
from typing import Any

from claude_mem.core.errors import InputError
from claude_mem.frontends.claude_code.hook import (
    EDITION,
    EDITORS,
    NOTED,
    OWN_TOOLS,
    SECONDS,
    SHELLS,
    TIMEOUT_SECONDS,
)

SERVER = "cmem"
EVENTS = (*SECONDS, *NOTED)
PERMISSIONS = [f"{own}recall" for own in OWN_TOOLS]
TOOLS = [own + tool for own in OWN_TOOLS for tool in ("remember", "recall", "archive", "restore")]
MATCHERS = {
    "PreToolUse": ["|".join(("Read", *EDITORS, *SHELLS)), "|".join(TOOLS)],
    "PostToolUse": ["|".join(f"{own}remember" for own in OWN_TOOLS)],
    "PostToolUseFailure": ["|".join(SHELLS)],
}
FOR_SH = (
    'PATH="$PATH:${CMEM_HOME:-$HOME/.claude-mem}/bin"; '
    "command -v cmem >/dev/null 2>&1 && cmem hook; exit 0"
)
FOR_POWERSHELL = f"$env:{EDITION}=2; try {{ cmem hook }} catch {{}}; exit 0"
# The same words for the whole team: they name no machine's path, and Claude Code runs equal hooks
# once. On Windows without Git Bash it runs them in PowerShell, for which \" ends the string and #
# begins a comment. For sh, all of PowerShell's part is inside the string.
HOOK_COMMAND = rf'echo "\" >$null; {FOR_POWERSHELL} #" >/dev/null; export {EDITION}=2; {FOR_SH}'
IS_OUR_HOOK = re.compile(r"^cmem hook$|&& cmem hook; exit 0$")
FIRST_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "Stop",
    "PreCompact",
    "SessionEnd",
)


def hooks() -> dict[str, list[dict[str, Any]]]:
    hook = {"type": "command", "command": HOOK_COMMAND, "timeout": TIMEOUT_SECONDS}
    return {
        event: [{"matcher": one, "hooks": [hook]} for one in MATCHERS[event]]
        if event in MATCHERS
        else [{"hooks": [hook]}]
        for event in EVENTS
    }


def server(*command: str) -> dict[str, Any]:
    program, *arguments = command
    return {"command": program, "args": [*arguments, "mcp"], "alwaysLoad": True}


def hooked_events(settings: dict[str, Any]) -> set[str]:
    events = _part(dict(settings), "hooks", dict)
    return {event for event in EVENTS if any(map(_own_hooks, _part(dict(events), event, list)))}


def is_first(settings: dict[str, Any]) -> bool:
    """Our hooks are as the first release installed them: the user has left out or changed none."""
    events = _part(dict(settings), "hooks", dict)
    groups = ((name, group) for name in EVENTS for group in _part(dict(events), name, list))
    found = [
        (name, own, group.get("matcher")) for name, group in groups for own in _own_hooks(group)
    ]
    hook = {"type": "command", "command": FOR_SH, "timeout": TIMEOUT_SECONDS}
    matchers = {"PreToolUse": "|".join(("Read", *EDITORS))}
    return found == [(name, hook, matchers.get(name)) for name in FIRST_EVENTS]


def has_server(settings: dict[str, Any]) -> bool:
    return _is_our_server(_part(dict(settings), "mcpServers", dict).get(SERVER))


def add_hooks(settings: dict[str, Any]) -> None:
    events = _part(settings, "hooks", dict)
    for event, wanted in hooks().items():
        groups = _part(events, event, list)
        have, want = ([own for one in some for own in _own_hooks(one)] for some in (groups, wanted))
        if have != want:
            groups[:] = [*_without_own_hooks(groups), *wanted]
    allowed = _part(_part(settings, "permissions", dict), "allow", list)
    allowed += [rule for rule in PERMISSIONS if rule not in allowed]


def remove_hooks(settings: dict[str, Any]) -> None:
    for event in hooked_events(settings):
        settings["hooks"][event] = _without_own_hooks(settings["hooks"][event])
        _prune(settings, "hooks", event)
    permissions = _part(dict(settings), "permissions", dict)
    allowed = _part(dict(permissions), "allow", list)
    if any(rule in allowed for rule in PERMISSIONS):
        allowed[:] = [rule for rule in allowed if rule not in PERMISSIONS]
        _prune(settings, "permissions", "allow")


def add_server(settings: dict[str, Any], wanted: dict[str, Any]) -> None:
    servers = _part(settings, "mcpServers", dict)
    if SERVER in servers and not has_server(settings):
        raise InputError(f'has another MCP server named "{SERVER}"; rename that one')
    old = servers.get(SERVER, {})
    # Someone's own way to run it, such as through uvx, stays. Our path to a Python may have moved.
    has_our_path = "claude_mem" in wanted["args"] and old.get("args") == wanted["args"]
    servers[SERVER] = old | wanted if has_our_path else wanted | old


def remove_server(settings: dict[str, Any]) -> None:
    if has_server(settings):
        settings["mcpServers"][SERVER] = {}
        _prune(settings, "mcpServers", SERVER)


def _part(parent: dict[str, Any], key: str, kind: type) -> Any:
    """It is added to `parent` if it is missing."""
    if parent.get(key) is None:
        parent[key] = kind()
    if not isinstance(parent[key], kind):
        raise InputError(f'"{key}" must be {"an object" if kind is dict else "an array"}')
    return parent[key]


def _own_hooks(group: object) -> list[dict[str, Any]]:
    listed = group.get("hooks") if isinstance(group, dict) else None
    commands = (one for one in listed if isinstance(one, dict)) if isinstance(listed, list) else ()
    return [one for one in commands if IS_OUR_HOOK.search(_spelled(one))]


def _without_own_hooks(groups: list[Any]) -> list[Any]:
    kept = []
    for group in groups:
        if not (own := _own_hooks(group)):
            kept.append(group)
        elif others := [hook for hook in group["hooks"] if hook not in own]:
            kept.append(group | {"hooks": others})
    return kept


def _is_our_server(entry: object) -> bool:
    return isinstance(entry, dict) and bool(
        re.search(r"\b(?:cmem|claude_mem)\b.* mcp\b", _spelled(entry))
    )


def _spelled(entry: dict[str, Any]) -> str:
    arguments = entry.get("args")
    words = [entry.get("command"), *(arguments if isinstance(arguments, list) else ())]
    return " ".join(map(str, words))


def _prune(settings: dict[str, Any], outer: str, inner: str) -> None:
    if not settings[outer][inner]:
        del settings[outer][inner]
    if not settings[outer]:
        del settings[outer]
