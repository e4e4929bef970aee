"""Who may use the API: the owner, whose token is in a file, and the users of one project each."""

import hmac
import secrets
from dataclasses import replace
from pathlib import Path

import msgspec

from claude_mem import link
from claude_mem.errors import NotFoundError, failing_as
from claude_mem.store import durable, writer
from claude_mem.store.layout import Layout
from claude_mem.store.notes import change_note, read_note
from claude_mem.text import digest_of

LOCK_SECONDS = 10


class Grant(msgspec.Struct, frozen=True):
    user: str
    project: str
    may_write: bool = False

    def layout(self) -> Layout:
        layout = Layout.find(Path(self.project), self.user)
        if layout.project and layout.project.store.parent != Path(self.project):
            layout = replace(layout, project=None)  # Its store is gone, and this is one above it.
        return replace(layout, is_read_only=not self.may_write)


class _Grants(msgspec.Struct):
    by_digest: dict[str, Grant] = {}
    """The tokens themselves are shown once, and kept nowhere."""


class Tokens:
    """The files are read for each request, so a revoked token is refused at once."""

    def __init__(self, home: Path) -> None:
        self.owners_file = Path(link.service_file(home, "token"))
        self._grants_file = Path(link.service_file(home, "grants.json"))
        self._lock_file = Path(link.service_file(home, "tokens.lock"))

    def owners(self) -> str:
        """Made when it is first needed, so deleting its file replaces it."""
        with writer.locked(self._lock_file, LOCK_SECONDS):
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
        self._replace(grant, {_digest(token): grant})
        return token

    def revoke(self, grant: Grant) -> None:
        if not any(_is_same(grant, other) for other in self.grants()):
            raise NotFoundError(f'"{grant.user}" has no token here. `cmem token --list` shows all.')
        self._replace(grant, {})

    def _replace(self, old: Grant, new: dict[str, Grant]) -> None:
        def change(grants: _Grants) -> None:
            others = {key: one for key, one in grants.by_digest.items() if not _is_same(one, old)}
            grants.by_digest = others | new

        with writer.locked(self._lock_file, LOCK_SECONDS):
            change_note(self._grants_file, _Grants, change)

    def _read_owners(self) -> str:
        with failing_as(f"read {self.owners_file}"):
            is_there = self.owners_file.exists()
            return self.owners_file.read_text("utf-8-sig", "replace").strip() if is_there else ""


def _new_token() -> str:
    return secrets.token_hex(24)


def _digest(token: str) -> str:
    return digest_of(token, 64)


def _is_same(one: Grant, other: Grant) -> bool:
    return (one.user, one.project) == (other.user, other.project)
