"""The service's socket, on which hooks and commands send it a line of JSON."""

import hmac
import json
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from claude_mem.core import durable, service_client

logger = logging.getLogger(__name__)

Send: TypeAlias = Callable[[dict[str, Any]], None]
Handler: TypeAlias = Callable[[dict[str, Any], Send], None]

LONGEST_REQUEST = 64 * 1024 * 1024
CLIENT_SECONDS = 10


class Listener:
    """On a socket in HOME or, where there can be none, on a loopback port with a secret."""

    def __init__(self, home: Path, handle: Handler) -> None:
        self._handle = handle
        self._address_file = Path(service_client.service_file(home, "address.json"))
        self._socket_file = Path(service_client.service_file(home, "socket"))
        self._secret = ""
        self._is_closed = False
        address: dict[str, Any] = {"pid": os.getpid()}
        try:
            self._socket = self._listen_in_home()
        except (OSError, AttributeError):  # Windows, a very long path, or an unusual file system.
            self._socket = socket.create_server((service_client.LOOPBACK, 0))
            self._secret = secrets.token_hex(24)
            address |= {"port": self._socket.getsockname()[1], "secret": self._secret}
        self._address = service_client.encoded(address)
        durable.write_file(self._address_file, self._address, private=True)
        threading.Thread(target=self._accept, name="cmem-listener", daemon=True).start()

    @property
    def can_be_found(self) -> bool:
        """False once HOME was deleted, after which another service may have started in it."""
        with suppress(OSError):
            return self._address_file.read_bytes() == self._address
        return False

    def close(self) -> None:
        self._is_closed = True
        if self.can_be_found:
            self._address_file.unlink(missing_ok=True)
            self._socket_file.unlink(missing_ok=True)
        self._socket.close()

    def _listen_in_home(self) -> socket.socket:
        self._socket_file.parent.chmod(durable.OWNER_ONLY_FOLDER)
        self._socket_file.unlink(missing_ok=True)
        listening = socket.create_server(str(self._socket_file), family=socket.AF_UNIX)
        self._socket_file.chmod(durable.OWNER_ONLY_FILE)
        return listening

    def _accept(self) -> None:
        while not self._is_closed:
            with suppress(OSError):
                connection, _ = self._socket.accept()
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, connection.makefile("rb") as incoming:
            try:
                connection.settimeout(CLIENT_SECONDS)
                is_owner = not self._secret or self._shake_hands(connection, incoming)
                if is_owner and (request := incoming.readline(LONGEST_REQUEST)):
                    self._handle(
                        json.loads(request), lambda a: connection.sendall(service_client.encoded(a))
                    )
            except (ConnectionError, TimeoutError):
                pass  # The client has given up, and does without.
            except Exception as error:  # noqa: BLE001 - the edge; the client does without.
                logger.error("a request failed: %r", error)

    def _shake_hands(self, connection: socket.socket, incoming: BinaryIO) -> bool:
        connection.sendall(
            service_client.proof(self._secret, incoming.readline(service_client.LONGEST_HANDSHAKE))
        )
        given = incoming.readline(service_client.LONGEST_HANDSHAKE).strip()
        return hmac.compare_digest(given, self._secret.encode())
