"""Gives someone who installed the first release the hooks that have been added since."""

from contextlib import suppress
from pathlib import Path

from claude_mem.core.errors import MemError
from claude_mem.core.workspace import claude_folder
from claude_mem.frontends.claude_code import registration, traces
from claude_mem.frontends.claude_code.event import Event
from claude_mem.frontends.claude_code.hook import EDITION
from claude_mem.frontends.claude_code.settings_file import SettingsFile

NEW = "which brief subagents and tell a file's rules before it is changed"


def upgrade_hooks(event: Event) -> list[str]:
    """The user's own settings are changed. A repo's are in git, so the user is asked, once."""
    if EDITION in event.variables:
        return []
    own = claude_folder(event.variables) / "settings.json"
    if plugin := event.variables.get("CLAUDE_PLUGIN_ROOT"):
        return _ask(event, Path(plugin), "claude plugin update cmem@claude-mem-store")
    lines = []
    if settings := _of_first_release(own):
        try:
            settings.apply(registration.add_hooks)
            settings.save()
            lines.append(f"added new hooks to {own}, {NEW}.")
        except MemError:
            lines += _ask(event, own, "cmem install --user")
    if _of_first_release(shared := (event.start or event.cwd) / ".claude" / "settings.json"):
        lines += _ask(event, shared, "cmem install") if shared != own else []
    return lines


def _of_first_release(file: Path) -> SettingsFile | None:
    with suppress(MemError):
        if file.is_file() and (settings := SettingsFile(file, None)).apply(registration.is_first):
            return settings
    return None


def _ask(event: Event, place: Path, command: str) -> list[str]:
    asked = traces.Trace(event.workspace.base_home, "asked", str(place))
    if asked.read():
        return []
    asked.add(command)
    return [f"there are new hooks, {NEW}. To get them, run: {command}"]
