"""Tells from the entries' bytes whether a guard may concern a call, without opening the store.

With the service down, this is all that most shell commands pay for. So it imports nothing heavy,
and says yes when in doubt.
"""

import os
from contextlib import suppress

from claude_mem.core import limits, service_client
from claude_mem.core.shell_hints import may_add_a_guard, may_run_cmem, unquoted
from claude_mem.frontends.claude_code.commands import is_worth_watching
from claude_mem.frontends.claude_code.hook import EDITORS, SHELLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

ANY_COMMAND = {"command": "..."}
"""Stands for the guard in a file that is broken, or that git could not merge."""


def may_be_guarded(request: "Mapping[str, Any]") -> bool:
    tool = request.get("tool_name")
    if request["hook_event_name"] != "PreToolUse" or tool not in (*EDITORS, *SHELLS):
        return False
    guards = _guards_near(request["cwd"], request.get("project_dir"))
    if tool in EDITORS:
        return any(guards)
    line = str(request["input"].get("command"))
    if may_run_cmem(line):
        return may_add_a_guard(line) or any(guards)
    bare, is_about_files = unquoted(line), False
    for kind, part in (one for guard in guards if isinstance(guard, dict) for one in guard.items()):
        if "command" not in kind.lower():
            is_about_files = True
        elif any(_may_begin(one, bare) for one in (part if isinstance(part, list) else [part])):
            return True
    return is_about_files and is_worth_watching(line)


def unchecked(cause: str) -> "dict[str, Any]":
    return {"systemMessage": f"cmem: this call passed without a check by the guards. {cause}"}


def _may_begin(command: object, bare: str) -> bool:
    return all(word in bare for word in unquoted(str(command)).split() if word != "...")


def _guards_near(*folders: "str | None") -> "Iterator[object]":
    """Those of the stores at and above these folders, and all of this user's own."""
    home = service_client.home_folder()
    places = {os.path.join(one, ".claude-mem") for folder in folders for one in _upwards(folder)}
    with suppress(OSError):
        places.update(project.path for project in os.scandir(os.path.join(home, "projects")))
    files = [file for place in places for file in _files_in(os.path.join(place, "entries"))]
    for file in (*files, os.path.join(home, "global.json")):
        with suppress(OSError):
            descriptor = os.open(file, os.O_RDONLY | getattr(os, "O_BINARY", 0))
            try:
                data = os.read(descriptor, min(os.fstat(descriptor).st_size, limits.GLOBAL_BYTES))
            finally:
                os.close(descriptor)
            if b"guard" in data.lower():
                yield from _guards_in(data)


def _guards_in(data: bytes) -> "Iterator[object]":
    try:
        value = service_client.decoded(data.decode("utf-8-sig").strip())
    except (ValueError, RecursionError):
        value = {"guard": ANY_COMMAND}
    for entry in value if isinstance(value, list) else [value]:
        fields = entry.items() if isinstance(entry, dict) else ()
        yield from (guard for name, guard in fields if name.strip().lower() == "guard")


def _upwards(folder: "str | None") -> "Iterator[str]":
    while folder:
        yield folder
        folder = above if (above := os.path.dirname(folder)) != folder else None


def _files_in(folder: str) -> "Iterator[str]":
    with suppress(OSError), os.scandir(folder) as listed:
        for one in listed:
            if one.is_dir(follow_symlinks=False):
                yield from _files_in(one.path)
            elif one.is_file(follow_symlinks=False):
                yield one.path
