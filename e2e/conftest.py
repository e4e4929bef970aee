"""The real Claude Code, with an emptied environment and a scripted model on loopback.

`make e2e` installs it into a folder of its own. On Linux, these tests have no other network.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from claude_mem.service import control
from tests.helpers import PATIENCE, ROOT, made_up
from tests.messages_server import MessagesServer, message

PROGRAM = "node_modules/@anthropic-ai/claude-code-*/claude"


class Client:
    def __init__(self, folder, model):
        (self.program,) = Path(os.environ["E2E_CLIENT"]).resolve().glob(PROGRAM)
        self.model = model
        self.repo = folder / "用户" / "我的 项目"
        self.home = folder / "user" / ".claude-mem"
        self.repo.mkdir(parents=True)
        self.home.parent.mkdir()
        self.environment = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "HOME": str(self.home.parent),
            "CLAUDE_CONFIG_DIR": str(folder / "config"),
            "ANTHROPIC_API_KEY": made_up(24),
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            # After 5 s, `-p` goes on without the server's tools, and a busy machine needs longer.
            "MCP_CONNECT_TIMEOUT_MS": str(PATIENCE * 1_000),
            "CMEM_MODEL": "none",
            "PYTHONPATH": str(ROOT),  # So that hooks run this checkout, whichever is installed.
        }
        self.run("git", "init", "--quiet")

    def run(self, *command):
        result = subprocess.run(
            command,
            cwd=self.repo,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=2 * PATIENCE,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def ask(self, prompt, *options):
        """All that reached the model in this run."""
        self.model.requests.clear()
        self.run(self.program, "-p", prompt, *options)
        return self.model.sent


@pytest.fixture
def client(tmp_path):
    model = MessagesServer()
    model.otherwise = message("Fine.")
    opened = Client(tmp_path, model)
    yield opened
    control.stop(opened.home)
    model.close()
