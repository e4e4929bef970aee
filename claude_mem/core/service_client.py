"""The client of the resident service, which sends a line of JSON and gets one back.

Every hook imports this, so it uses only the C halves of `json` and `socket`. Their Python halves
bring `re` and `enum`, which take about as long to import as Python takes to start.
"""

import _json
import _socket
import os

from claude_mem import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LOOPBACK = "127.0.0.1"
LONGEST_HANDSHAKE = 200
CHUNK_BYTES = 65_536


class _Decoding:
    """The options that the C scanner reads off a `json.JSONDecoder`."""

    strict, object_hook, object_pairs_hook = False, None, None
    parse_int, parse_float, parse_constant = int, float, float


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
        connection = _connect(home, seconds)
        try:
            connection.sendall(encoded(request))
            answer = decoded(_line_from(connection).decode())
        finally:
            connection.close()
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
    """As `json.dumps` writes it, which also takes over if the C half refuses."""
    try:
        options: Any = (
            None,
            None,
            _json.encode_basestring_ascii,
            None,
            ": ",
            ", ",
            False,
            False,
            True,
        )
        text = "".join(_json.make_encoder(*options)(message, 0))
    except (AttributeError, TypeError):
        import json

        text = json.dumps(message)
    return text.encode() + b"\n"


def decoded(text: str) -> "Any":
    """As `json.loads` reads it, with control characters allowed. That words any error."""
    try:
        options: Any = _Decoding
        value, end = _json.make_scanner(options)(text, 0)
        if not text[end:].strip(" \t\r\n"):
            return value
    except (AttributeError, TypeError, ValueError, StopIteration, SystemError):
        pass  # Python 3.11 raises the last for bad text, unless `json` is imported.
    import json

    return json.loads(text, strict=False)


def proof(secret: str, challenge: bytes) -> bytes:
    import hmac

    return hmac.digest(secret.encode(), challenge, "sha256").hex().encode() + b"\n"


def _connect(home: "str | os.PathLike[str]", seconds: float) -> _socket.socket:
    with open(service_file(home, "address.json"), "rb") as file:
        address = decoded(file.read().decode())
    if address["pid"] == os.getpid():
        raise ConnectionError("a service does not ask itself")
    has_port = "port" in address
    connection = _socket.socket(_socket.AF_INET if has_port else _socket.AF_UNIX)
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


def _shake_hands(connection: _socket.socket, secret: str) -> None:
    """Anyone may take over a dead service's port, so it learns nothing before it proves itself."""
    challenge = os.urandom(16).hex().encode() + b"\n"
    connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    connection.sendall(challenge)
    if _line_from(connection, LONGEST_HANDSHAKE) != proof(secret, challenge):
        raise ConnectionError("a stranger has the service's port")
    connection.sendall(secret.encode() + b"\n")


def _line_from(connection: _socket.socket, longest: float = float("inf")) -> bytearray:
    """The service sends nothing after a line until it is sent one."""
    line = bytearray()
    while not line.endswith(b"\n") and len(line) < longest:
        if not (chunk := connection.recv(CHUNK_BYTES)):
            break
        line += chunk
    return line
