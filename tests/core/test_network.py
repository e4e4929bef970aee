"""Proxies, for an embeddings URL and for Claude alike. Every server here is on loopback."""

import os
import socket
import socketserver
import threading
from urllib.parse import urlsplit

import pytest

from claude_mem import Memory, ModelError
from tests.helpers import made_up, write_entry


@pytest.fixture(autouse=True)
def no_other_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def socks():
    """A SOCKS 5 proxy, which notes the `hosts` asked for and takes each to be this machine."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            read = self.rfile.read
            read(read(2)[1])
            self.wfile.write(b"\5\0")
            server.hosts.add(read(read(5)[4]).decode())
            with socket.create_connection(("127.0.0.1", int.from_bytes(read(2)))) as far:
                self.wfile.write(b"\5\0\0\1" + bytes(6))
                (back := threading.Thread(target=copy, args=[far.recv, self.request])).start()
                copy(self.rfile.read1, far)
                back.join()

    def copy(read, target):
        while data := read(65_536):
            target.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.hosts, server.address = set(), f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def use_both(repo, encoder, claude, monkeypatch, host):
    monkeypatch.setenv("CMEM_MODEL", f"http://{host}:{urlsplit(encoder.url).port}/v1")
    monkeypatch.setenv("CMEM_CLAUDE_URL", f"http://{host}:{urlsplit(claude.url).port}")
    write_entry(repo, "money", "Money is stored as integer cents.")
    with Memory.open(repo) as memory:
        memory.capture("What about lunch?")
        assert "meaning" in memory.search("cash")[0].parts
    assert len(claude.requests) == 1


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_this_machine_is_reached_without_the_proxy(repo, encoder, claude, socks, monkeypatch, host):
    monkeypatch.setenv("HTTP_PROXY", f"socks5://{socks.address}")
    use_both(repo, encoder, claude, monkeypatch, host)
    assert socks.hosts == set()


@pytest.mark.parametrize("scheme", ["socks5h", "socks"])
def test_another_is_reached_through_socks(repo, encoder, claude, socks, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{socks.address}")
    use_both(repo, encoder, claude, monkeypatch, "models.invalid")
    assert socks.hosts == {"models.invalid"}


def test_a_proxy_of_no_known_kind_is_named_without_its_password(claude, repo, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:{(password := made_up(9))}@127.0.0.1:1")
    monkeypatch.setenv("CMEM_CLAUDE_URL", "http://models.invalid")
    with Memory.open(repo) as memory, pytest.raises(ModelError, match="proxy") as raised:
        memory.capture("What about lunch?")
    assert password not in str(raised.value)
