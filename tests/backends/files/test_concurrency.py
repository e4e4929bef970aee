"""Many writers, and real git merges."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest

from claude_mem import Memory, StoreError
from claude_mem.backends.files.layout import Layout
from claude_mem.core import limits
from claude_mem.index.index import Index
from tests.embeddings_server import use_stand_in
from tests.helpers import PATIENCE, SOAK, commit, contents, git, ids, write_entry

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
HOLDER = """
import sqlite3, sys, filelock
with filelock.FileLock(sys.argv[1]):
    db = sqlite3.connect(sys.argv[2], isolation_level=None)
    db.executescript('''
        PRAGMA cache_size = 1; BEGIN; DELETE FROM records;
        INSERT INTO vectors VALUES ('spills', 'to the file', zeroblob(1000000));
    ''')
    print("holding", flush=True)
    sys.stdin.read()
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


@pytest.mark.soak
@pytest.mark.parametrize(("has_model", "watch"), [(False, False), (True, True)])
def test_readers_miss_nothing_while_others_write(repo, monkeypatch, has_model, watch):
    def read(memory):
        seen = set()
        while any(writer.poll() is None for writer in writers):
            hits = memory.search("zebra", 2)
            assert {hit.id for hit in hits if hit.parts["keywords"]} == steady
            before, seen = seen, set(ids(memory.list()))
            assert before <= seen

    with Memory.open(repo) as memory:
        steady = {memory.add("Zebra.", scope=scope).id for scope in ("project", "global")}
    writers = start_writers(repo, [10 * SOAK] * 2)
    if has_model:
        use_stand_in(monkeypatch)
    with (
        Memory.open(repo, watch=watch) as shared,
        Memory.open(repo) as alone,
        ThreadPoolExecutor(6) as pool,
    ):
        written = pool.map(finish, writers)
        readers = pool.map(read, [shared, shared, alone])
        own = [shared.add(f"own{number}x").id for number in range(5 * SOAK)]
        list(readers)
        assert {*own, *(name for names in written for name in names)} < set(ids(alone.list()))
    assert [writer.returncode for writer in writers] == [0, 0]


def test_a_search_finds_what_another_process_records_anew_in_the_middle_of_it(
    repo, memory, monkeypatch
):
    def query(*arguments, query=Index.query):
        with Memory.open(repo) as other:
            other.reindex()
        return query(*arguments)

    write_entry(repo, "note", "Deploys are on Tuesdays.")
    monkeypatch.setattr(Index, "query", query)
    assert ids(memory.search("deploys")) == ["note"]


def test_a_killed_holder_of_the_lock_and_the_catalog_holds_up_nobody(repo, memory):
    memory.add("Deploys are on Tuesdays.")
    memory.list()
    layout = Layout.find(repo)
    command = [sys.executable, "-c", HOLDER, layout.lock_of("project"), layout.catalog_file]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
        ThreadPoolExecutor(1) as pool,
    ):
        assert holder.stdout.readline()
        waiting = pool.submit(memory.add, "Backups run nightly.")
        holder.kill()
        assert waiting.result(PATIENCE).action == "added"
    with Memory.open(repo) as fresh:
        assert len(fresh.search("deploys backups")) == 2


def test_a_lock_held_too_long_is_an_error_and_writes_nothing(repo, memory, monkeypatch):
    memory.add("First.")
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.05)
    with filelock.FileLock(next((repo / ".git").glob("claude-mem*.lock"))):
        with Memory.open(repo, user="ann") as other, pytest.raises(StoreError, match="held"):
            other.add("Second.", scope="project")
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
