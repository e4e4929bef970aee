"""The client of the resident service, which sends a line of JSON and gets one back.

Every hook imports this, so it imports next to nothing itself.
"""

import json
import os
import socket

from claude_mem import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LOOPBACK = "127.0.0.1"
LONGEST_HANDSHAKE = 200


def home_folder() -> str:
    return os.path.realpath(os.path.expanduser(os.environ.get("CMEM_HOME") or "~/.claude-mem"))


def service_file(home: "str | os.PathLike[str]", name: str) -> str:
    return os.path.join(home, "service", name)


def client_variables() -> "dict[str, str]":
    """All of them, since any may decide whose Claude is asked. They must never reach the disk."""
    return dict(os.environ)


def build() -> "dict[str, Any]":
    """What tells this installation from another, and from itself before an upgrade."""
    folder = os.path.dirname(__file__)
    return {"version": __version__, "folder": folder, "installed": os.stat(__file__).st_mtime_ns}


def ask(
    home: "str | os.PathLike[str]", request: "dict[str, Any]", seconds: float
) -> "dict[str, Any] | None":
    """None if the service is down, too slow, or this very process."""
    try:
        with _connect(home, seconds) as connection, connection.makefile("rb") as incoming:
            connection.sendall(encoded(request))
            answer = json.loads(incoming.readline())
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return answer if isinstance(answer, dict) else None


def is_listening(home: "str | os.PathLike[str]") -> bool:
    try:
        _connect(home, 0.2).close()
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return True


def encoded(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"


def proof(secret: str, challenge: bytes) -> bytes:
    import hmac

    return hmac.digest(secret.encode(), challenge, "sha256").hex().encode() + b"\n"


def _connect(home: "str | os.PathLike[str]", seconds: float) -> socket.socket:
    with open(service_file(home, "address.json"), "rb") as file:
        address = json.load(file)
    if address["pid"] == os.getpid():
        raise ConnectionError("a service does not ask itself")
    has_port = "port" in address
    connection = socket.socket(socket.AF_INET if has_port else socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        connection.connect(
            (LOOPBACK, address["port"]) if has_port else service_file(home, "socket")
        )
        if has_port:
            _shake_hands(connection, address["secret"])
    except BaseException:
        connection.close()
        raise
    return connection


def _shake_hands(connection: socket.socket, secret: str) -> None:
    """Anyone may take over a dead service's port, so it learns nothing before it proves itself."""
    challenge = os.urandom(16).hex().encode() + b"\n"
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(challenge)
    with connection.makefile("rb") as incoming:
        if incoming.readline(LONGEST_HANDSHAKE) != proof(secret, challenge):
            raise ConnectionError("a stranger has the service's port")
    connection.sendall(secret.encode() + b"\n")
