"""Which open Memories the pool keeps, and which it closes."""

from contextlib import closing

import pytest

from claude_mem import MemError
from claude_mem.core.workspace import Workspace
from claude_mem.service.pool import Pool


def test_a_memory_is_closed_only_once_it_is_given_back(repo):
    pool = Pool(watch=False)
    with pool.borrow(Workspace.find(repo)) as memory:
        pool.close()
        assert memory.list() == []
    pool.close()
    with pytest.raises(MemError, match="closed"):
        memory.list()


def test_of_too_many_the_least_recently_used_is_closed(repo, monkeypatch):
    monkeypatch.setattr("claude_mem.service.pool.MOST_UNWATCHED", 2)
    users = {name: Workspace.find(repo, name) for name in ("ann", "bob", "cy")}
    with closing(Pool(watch=False)) as pool:
        for name in ("ann", "bob", "cy", "ann"):
            with pool.borrow(users[name]):
                pass
        pool.trim(3_600)
        assert [workspace for workspace, _ in pool.opened()] == [users["ann"], users["cy"]]
