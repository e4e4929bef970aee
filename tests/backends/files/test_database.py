"""What is asked of the system's SQLite."""

import sqlite3

import pytest

from claude_mem import Memory, StoreError
from claude_mem.backends.files.database import require_sqlite
from claude_mem.core.workspace import Workspace


def test_a_sqlite_that_is_too_old_is_named_and_the_index_is_left_alone(repo, home, monkeypatch):
    with Memory.open(repo) as memory:
        memory.add("Deploys are on Tuesdays.")
    before = {file: file.read_bytes() for file in home.glob("index/*")}
    require_sqlite.cache_clear()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with Memory.open(repo) as memory, pytest.raises(StoreError, match=r"needs SQLite 3\.24"):
        memory.search("deploys")
    assert "needs SQLite" in str(Memory.examine(Workspace.find(repo)))
    assert {file: file.read_bytes() for file in home.glob("index/*")} == before
