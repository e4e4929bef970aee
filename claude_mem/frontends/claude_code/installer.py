"""Sets Claude Code up for one repo or for the user, and undoes that."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from claude_mem.core import durable, service_client
from claude_mem.core.errors import InputError, failing_as
from claude_mem.core.workspace import Project, Workspace, claude_folder
from claude_mem.frontends.claude_code import registration
from claude_mem.frontends.claude_code.settings_file import Action, Backups, SettingsFile
from claude_mem.service.control import CMEM

LONGEST_NAME = 200
SKILLS = Path(__file__).with_name("skills")


@dataclass(frozen=True)
class InstallTarget:
    """Where Claude Code looks for hooks and for MCP servers."""

    settings: Path
    servers: Path
    project: Project | None

    @classmethod
    def of_user(cls) -> Self:
        folder = claude_folder(os.environ)
        beside = folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        return cls(folder.resolve() / "settings.json", beside.resolve() / ".claude.json", None)

    @classmethod
    def of_repo(cls, start: Path) -> Self:
        project = Workspace.find(start, await_store=True).project
        if project is None:
            raise InputError("The home folder is no project. Run this in one, or add --user.")
        folder = project.store.parent
        return cls(folder / ".claude" / "settings.json", folder / ".mcp.json", project)

    def is_at(self, folder: Path) -> bool:
        return self.servers.parent == folder.resolve()

    def reach(self) -> str:
        return (
            f"Claude Code reads these hooks only when it is started in {self.servers.parent}. "
            "`cmem install --user` covers the subfolders too."
        )

    def open(self) -> tuple[SettingsFile, SettingsFile]:
        return SettingsFile(self.settings, self.project), SettingsFile(self.servers, self.project)

    def skills(self) -> dict[Path, bytes]:
        """Where each of ours goes, and what it says. None follows a link out of the repo."""
        found = {}
        for file in sorted(SKILLS.glob("*/SKILL.md")):
            place = self.settings.with_name("skills") / file.relative_to(SKILLS)
            with suppress(InputError):
                found[self.project.follow(place) if self.project else place] = file.read_bytes()
        return found


def install(place: InstallTarget, start: Path) -> dict[Path, Action]:
    """All files are checked before any is written. A skill that was edited stays as it is."""
    Workspace.find(start).require_known_format()
    (settings, servers), skills = place.open(), place.skills()
    # Only the user's own file, which no repo tracks, may say where this installation is.
    server = registration.server("cmem") if place.project else registration.server(*CMEM)
    settings.apply(registration.add_hooks)
    servers.apply(lambda fields: registration.add_server(fields, server))
    backups = Backups(Workspace.find(start).base_home)
    done: dict[Path, Action] = {}
    if place.project:
        from claude_mem.memory import Memory

        is_new = not place.project.store.is_dir()
        done[Memory.init(start)] = "created" if is_new else "unchanged"
    _write_launcher(Workspace.find(start).base_home)
    done |= {file.path: backups.save(file) for file in (settings, servers)}
    for file, text in skills.items():
        done[file] = "unchanged" if file.exists() else "created"
        if not file.exists():
            durable.write_file(file, text, private=False)
    return done


def uninstall(place: InstallTarget) -> dict[Path, Action]:
    (settings, servers), skills = place.open(), place.skills()
    settings.apply(registration.remove_hooks)
    servers.apply(registration.remove_server)
    backups = Backups(Path(service_client.home_folder()))
    done = {file.path: backups.restore(file) for file in (settings, servers)}
    for file, text in skills.items():
        # Git may have changed its line ends.
        if file.is_file() and file.read_bytes().split() == text.split():
            durable.remove_file(file)
            done[file] = "removed"
            with suppress(OSError):  # It holds something else.
                file.parent.rmdir()
                file.parents[1].rmdir()
    if place.project and done[settings.path] == "removed":
        with suppress(OSError):  # It holds something else.
            settings.path.parent.rmdir()
    return done


def own_memory_of_claude(place: InstallTarget) -> Path | None:
    """All the worktrees of a repo share the folder that is named after its main checkout."""
    if (project := place.project) is None:
        return None
    root = project.main_checkout
    # JavaScript takes an emoji for two characters. It cuts a long name, and adds a digest.
    name = re.sub(r"[^A-Za-z0-9]", lambda one: "-" * (1 + (ord(one[0]) > 0xFFFF)), str(root))
    pattern = name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}-*"
    notes = (claude_folder(os.environ) / "projects").glob(f"{pattern}/memory/*.md")
    return next((note.parent for note in notes), None)


def _write_launcher(home: Path) -> None:
    """Hooks fall back on it, so they work even if cmem is in an environment that is not active."""
    launcher = home / "bin" / "cmem"
    command = shlex.join([Path(CMEM[0]).as_posix(), *CMEM[1:]])
    durable.write_file(launcher, os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'), private=True)
    with failing_as(f"make {launcher} executable"):
        launcher.chmod(0o700)
