"""Small files by which one of Claude Code's hooks tells a later one something.

The hooks that only leave these need neither the service nor any heavy import. One runs after each
batch of tools, and hashlib and contextlib would add half to its time. All traces can be lost.
"""

import os
from _blake2 import blake2b

from claude_mem.core import service_client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike


def folder(home: "str | PathLike[str]") -> str:
    return service_client.service_file(home, "shown")


class Trace:
    """A list of texts, kept under the id of a conversation, an agent or a call to a tool."""

    def __init__(self, home: "str | PathLike[str]", kind: str, *ids: str) -> None:
        name = blake2b(" ".join(ids).encode(errors="replace"), digest_size=10).hexdigest()
        self._home = home
        self.path = os.path.join(folder(home), f"{name}.{kind}")

    def read(self) -> "list[str]":
        try:
            with open(self.path, "rb") as file:
                return file.read().decode(errors="replace").split("\0")[:-1]
        except OSError:
            return []

    def add(self, *texts: str) -> None:
        """It makes no HOME for someone who has none."""
        from contextlib import suppress

        with suppress(OSError):
            for place in (os.path.dirname(folder(self._home)), folder(self._home)):
                with suppress(FileExistsError):
                    os.mkdir(place, 0o700)
            with open(self.path, "ab", opener=lambda name, how: os.open(name, how, 0o600)) as file:
                file.write("".join(f"{text}\0" for text in texts).encode(errors="replace"))

    def clear(self) -> bool:
        """False if there was nothing to clear."""
        try:
            os.unlink(self.path)
        except OSError:
            return False
        return True


def loaded_files(home: "str | PathLike[str]", session: str) -> Trace:
    """The rule files that Claude Code has said that it loaded for the whole conversation."""
    return Trace(home, "loaded", session)


def unread(home: "str | PathLike[str]", session: str, agent: str) -> Trace:
    """What was told during the tool calls of one answer. Claude reads it only after the last."""
    return Trace(home, "unread", session, agent)


def baselines(home: "str | PathLike[str]", session: str, agent: str) -> Trace:
    """The guarded files before each shell command of one answer."""
    return Trace(home, "baselines", session, agent)


def judges(home: "str | PathLike[str]", call: str) -> Trace:
    """The installations of the hook whose guards have spoken of this call, in order."""
    return Trace(home, "judges", call)


def questions(home: "str | PathLike[str]", call: str) -> Trace:
    """Holds something if the user was asked to allow this call, because of a guard."""
    return Trace(home, "question", call)


def working_folder(home: "str | PathLike[str]", call: str) -> Trace:
    """Where Claude was when it called our MCP server, which itself never changes folder."""
    return Trace(home, "cwd", call)
