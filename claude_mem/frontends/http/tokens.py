"""Who may use the API: the owner, whose token is in a file, and the users of one project each."""

import hmac
import os
import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec

from claude_mem.core import durable, locks, service_client
from claude_mem.core.durable import change_note, read_note
from claude_mem.core.errors import NotFoundError, failing_as
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import Project, Workspace

LOCK_SECONDS = 10
CLONE_FILE = "claude-mem-clone"


class Grant(msgspec.Struct, frozen=True):
    """What one user's token opens."""

    user: str
    project: str
    may_write: bool = False
    clone: str = ""
    """Tells this clone from one that later takes its path."""

    @classmethod
    def new(cls, workspace: Workspace, user: str, *, may_write: bool) -> Self:
        project = workspace.require_project()
        if project.git_dir and not _clone_of(project):
            durable.write_file(project.git_dir / CLONE_FILE, _new_token().encode(), private=False)
        return cls(user, str(project.store.parent), may_write, _clone_of(project))

    def workspace(self) -> Workspace:
        workspace = (
            Workspace.find(Path(self.project), self.user) if os.path.isdir(self.project) else None
        )
        project = workspace.project if workspace else None
        found = (str(project.store.parent), _clone_of(project)) if project else None
        if workspace is None or found != (self.project, self.clone):
            raise NotFoundError("This token's project is no longer there. Ask for a new token.")
        return replace(workspace, is_read_only=not self.may_write)

    def without_places(self, message: str) -> str:
        """Where the server keeps its files is the owner's business."""
        return message.replace(service_client.home_folder(), "HOME").replace(self.project, "REPO")


class Access(msgspec.Struct, frozen=True):
    """What the holder of a token is told of it."""

    user: str | None = None
    """None for the owner."""
    may_write: bool = True
    """Of the project's memory."""
    project: str | None = None
    """The name of its folder. None if there is no store, and so only global memory."""


class _Grants(msgspec.Struct):
    """The file of all users' tokens."""

    by_digest: dict[str, Grant] = {}
    """The tokens themselves are shown once, and kept nowhere."""


class Tokens:
    """The files are read for each request, so a revoked token is refused at once."""

    def __init__(self, home: Path) -> None:
        self.owners_file = Path(service_client.service_file(home, "token"))
        self._grants_file = Path(service_client.service_file(home, "grants.json"))
        self._lock_file = Path(service_client.service_file(home, "tokens.lock"))

    def owners(self) -> str:
        """Made when it is first needed, so deleting its file replaces it."""
        with locks.locked(self._lock_file, LOCK_SECONDS):
            if not self._read_owners():
                durable.write_file(self.owners_file, f"{_new_token()}\n".encode(), private=True)
            return self._read_owners()

    def is_owners(self, token: str) -> bool:
        return bool(token) and hmac.compare_digest(_digest(token), _digest(self._read_owners()))

    def grant_of(self, token: str) -> Grant | None:
        return read_note(self._grants_file, _Grants).by_digest.get(_digest(token))

    def grants(self) -> list[Grant]:
        return list(read_note(self._grants_file, _Grants).by_digest.values())

    def grant(self, grant: Grant) -> str:
        """A new token, which takes the place of this user's last one for the project."""
        token = _new_token()
        self._replace(lambda old: _is_same(old, grant), {_digest(token): grant})
        return token

    def revoke(self, user: str) -> None:
        if all(grant.user != user for grant in self.grants()):
            raise NotFoundError(f'"{user}" has no token. `cmem token --list` shows who has.')
        self._replace(lambda grant: grant.user == user, {})

    def _replace(self, must_go: Callable[[Grant], bool], new: dict[str, Grant]) -> None:
        def change(grants: _Grants) -> None:
            others = {key: one for key, one in grants.by_digest.items() if not must_go(one)}
            grants.by_digest = others | new

        with locks.locked(self._lock_file, LOCK_SECONDS):
            change_note(self._grants_file, _Grants, change)

    def _read_owners(self) -> str:
        with failing_as(f"read {self.owners_file}"):
            is_there = self.owners_file.exists()
            return self.owners_file.read_text("utf-8-sig", "replace").strip() if is_there else ""


def _clone_of(project: Project) -> str:
    file = project.git_dir / CLONE_FILE if project.git_dir else None
    return file.read_text("ascii", "replace") if file and file.is_file() else ""


def _new_token() -> str:
    return secrets.token_hex(24)


def _digest(token: str) -> str:
    return digest_of(token, 64)


def _is_same(one: Grant, other: Grant) -> bool:
    return (one.user, one.project) == (other.user, other.project)
