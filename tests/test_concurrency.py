"""Many writers, and real git merges."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest

from claude_mem import Memory, StoreError, limits
from tests.helpers import PATIENCE, commit, contents, git, ids, write_entry

WRITER = """
import sys
from claude_mem import Memory
with Memory.open(".") as memory:
    sys.stdin.readline()
    for number in range(int(sys.argv[2])):
        for scope in ("project", "global"):
            print(memory.add(f"w{sys.argv[1]}n{number}", scope=scope).id, flush=True)
    memory.add("Everyone says this.")
"""


def start_writers(repo, counts):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, str(name), str(count)],
            cwd=repo,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for name, count in enumerate(counts)
    ]
    for writer in writers:
        writer.stdin.close()
    return writers


def finish(writer):
    with writer:
        return writer.stdout.read().split()


def test_eight_processes_lose_nothing(repo, memory):
    writers = start_writers(repo, [10] * 8)
    acknowledged = [name for writer in writers for name in finish(writer)]
    assert [writer.returncode for writer in writers] == [0] * 8
    assert len(set(acknowledged)) == 160
    assert set(acknowledged) < set(ids(memory.list()))
    assert contents(memory.list()).count("Everyone says this.") == 1


def test_a_killed_writer_and_a_truncated_index_lose_nothing_acknowledged(repo, home, memory):
    victim, *others = start_writers(repo, [1000] + [8] * 7)
    acknowledged = [victim.stdout.readline().strip() for _ in range(3)]
    victim.kill()
    for file in (home / "index").iterdir():
        file.write_bytes(b"")
    acknowledged += [name for writer in (victim, *others) for name in finish(writer)]
    assert [writer.returncode for writer in others] == [0] * 7
    assert set(acknowledged) < set(ids(memory.list()))
    assert memory.check() == []


def test_threads_share_one_memory(encoder, memory):
    def add_and_find(number):
        name = memory.add(f"word{number}x", scope=["project", "global"][number % 2]).id
        return memory.search(f"word{number}x")[0].id == name

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(add_and_find, range(60), timeout=PATIENCE))
    assert len(memory.list()) == 60


def test_a_lock_held_too_long_is_an_error_and_writes_nothing(repo, memory, monkeypatch):
    memory.add("First.")
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.05)
    with filelock.FileLock(next((repo / ".git").glob("claude-mem*.lock"))):
        with Memory.open(repo, user="ann") as other, pytest.raises(StoreError, match="held"):
            other.add("Second.")
        memory.add("Another scope is free.", scope="private")
    assert len(memory.list()) == 2


def test_two_clones_merge_without_a_driver(tmp_path, repo):
    write_entry(repo, "timeout", "The timeout is 30 s.")
    write_entry(repo, "doomed", "Soon forgotten.")
    commit(repo)
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "--quiet", repo, clone)
    for side, folder in enumerate((repo, clone)):
        with Memory.open(folder) as memory:
            for number in range(10):
                memory.add(f"side{side}note{number}")
            memory.add(f"The timeout is {60 + side} s.", supersedes="timeout")
            if side:
                memory.forget("doomed")
        commit(folder)
    git(clone, "pull", "--quiet", "--no-rebase", "--no-edit")
    with Memory.open(clone) as memory:
        assert len(memory.list()) == 22
        assert [len(hit.disputed_with) for hit in memory.recall("timeout").relevant] == [1, 1]


def test_archiving_the_last_entry_does_not_send_a_teammates_new_one_along(tmp_path, repo, memory):
    write_entry(repo, "only", "The only entry.")
    commit(repo)
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "--quiet", repo, clone)
    write_entry(clone, "new", "A teammate's entry.")
    commit(clone)
    memory.archive("only")
    commit(repo)
    git(repo, "pull", "--quiet", "--no-rebase", "--no-edit", clone, "main")
    assert ids(memory.list()) == ["new"]
