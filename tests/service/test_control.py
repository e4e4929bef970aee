"""What the service's child processes inherit."""

import os

from claude_mem.service import control


def test_a_child_gets_its_clients_credentials_and_not_the_services(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "the service's")
    environment = control.environment_with({"ANTHROPIC_API_KEY": "the client's"})
    assert [name for name in environment if name.startswith("ANTHROPIC_")] == ["ANTHROPIC_API_KEY"]
    assert environment["PATH"] == os.environ["PATH"]
