"""The doctor's look at Claude Code: what is set up, and whether a memory gets through."""

import json
import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from claude_mem.core import system
from claude_mem.core.errors import MemError
from claude_mem.core.results import Finding
from claude_mem.core.text import counted, one_line, shorten
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code import registration
from claude_mem.frontends.claude_code.installer import InstallTarget
from claude_mem.frontends.claude_code.settings_file import SettingsFile
from claude_mem.frontends.claude_code.shown import last_start
from claude_mem.service import control, queue

PLUGIN = "cmem@"


def examine(workspace: Workspace) -> list[Finding]:
    findings: list[Finding] = []
    for subject, check in {"service": _service, "Claude Code": _claude_code}.items():
        try:
            findings.extend(check(workspace))
        except (MemError, OSError) as error:
            findings.append(Finding(subject, "failed", str(error)))
    return findings


def _service(workspace: Workspace) -> Iterator[Finding]:
    home = workspace.base_home
    if (status := control.status(home)) is None:
        yield Finding("service", "ok", "Not running. A hook starts it, unless autostart is off")
    elif status["is_outdated"] and status["url"]:
        yield Finding("service", "warning", "It is from before an upgrade. Restart `cmem serve`.")
    else:
        place = f" at {status['url']}" if status["url"] else ""
        yield Finding("service", "ok", f"Running as process {status['pid']}{place}")
    if queued := len({batch.job for batch in queue.waiting_in(workspace)}):
        advice = f"`cmem capture --retry` does it now; {control.log_file(home)} has any failure."
        what = counted(queued, "conversation")
        yield Finding("service", "warning", f"Queued for capture: {what}. {advice}")


def _claude_code(workspace: Workspace) -> Iterator[Finding]:
    places = [
        InstallTarget.of_user(),
        *([InstallTarget.of_repo(Path())] if workspace.project else []),
    ]
    opened = [place.open() for place in places]
    settings = [pair[0] for pair in opened]
    settings += [
        SettingsFile(place.settings.with_name("settings.local.json"), place.project)
        for place in places[1:]
    ]
    has_plugin = any(map(_enables_plugin, settings))
    events = set().union(*(file.apply(registration.hooked_events) for file in settings))
    if not (events or has_plugin):
        yield Finding("hooks", "warning", "Claude Code has none of ours here. Run `cmem install`.")
        return
    switches = [file for file in settings if "disableAllHooks" in file.fields]
    if switches and switches[-1].fields["disableAllHooks"]:
        yield Finding("hooks", "failed", f'Remove "disableAllHooks" from {switches[-1].path}.')
    elif not has_plugin and (
        missing := [name for name in registration.hooks() if name not in events]
    ):
        # The first release's hooks still do all that they did.
        is_older = any(file.apply(registration.is_first) for file in settings)
        detail = f"Missing {', '.join(missing)}. Run `cmem install`."
        yield Finding("hooks", "warning" if is_older else "failed", detail)
    elif not (
        has_plugin or settings[0].apply(registration.hooked_events) or places[-1].is_at(Path())
    ):
        yield Finding("hooks", "warning", places[-1].reach())
    elif (started := last_start(workspace)) is None:
        detail = "Set up, but no conversation has used them. Start Claude Code here, and trust it."
        yield Finding("hooks", "warning", detail)
    else:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(started))
        yield Finding("hooks", "ok", f"The last conversation here began at {when}")
    yield _delivery()
    yield _server([pair[1] for pair in opened], has_plugin=has_plugin)


def _enables_plugin(file: SettingsFile) -> bool:
    plugins = file.fields.get("enabledPlugins")
    named = plugins.items() if isinstance(plugins, dict) else ()
    return any(name.startswith(PLUGIN) and is_on for name, is_on in named)


def _delivery() -> Finding:
    """Runs our own words for the hook, never those in a repo's file."""
    word = f"canary{secrets.token_hex(4)}"
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": word,
        "prompt": f"Where does {word} sing?",
        "cmem_canary": f"The {word} sings in the memory.",
    }
    shell = system.posix_shell()
    runner = (
        [shell, "-c"] if shell else [shutil.which("pwsh") or "powershell", "-NoProfile", "-Command"]
    )
    finished = subprocess.run(
        [*runner, registration.HOOK_COMMAND],
        input=json.dumps(payload).encode(),
        capture_output=True,
        env=os.environ | {"CMEM_AUTOSTART": "0"},
    )
    if b"additionalContext" in finished.stdout and word.encode() in finished.stdout:
        return Finding("delivery", "ok", "A canary memory came through the prompt hook")
    said = shorten(one_line((finished.stdout + finished.stderr).decode(errors="replace")), 300)
    cause = f"It said: {said}" if said else "It may not find cmem. Run `cmem install` again."
    return Finding("delivery", "failed", f"The prompt hook did not deliver a canary. {cause}")


def _server(files: list[SettingsFile], *, has_plugin: bool) -> Finding:
    holders = [file for file in files if file.apply(registration.has_server)]
    if not (holders or has_plugin):
        return Finding("MCP", "warning", "Claude Code has no cmem server. Run `cmem install`.")
    command = (
        str(holders[-1].fields["mcpServers"][registration.SERVER]["command"]) if holders else "cmem"
    )
    if shutil.which(command) is None:
        advice = "Put it on PATH, or run `cmem uninstall` and `cmem install --user`."
        return Finding("MCP", "warning", f"Claude Code will not find {command}. {advice}")
    return Finding("MCP", "ok", f"In {holders[-1].path}" if holders else "From the plugin")
