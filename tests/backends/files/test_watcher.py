import json
import queue
import shutil
import signal
import subprocess

import pytest

from claude_mem import Memory
from tests.helpers import (
    PATIENCE,
    cmem,
    cmem_command,
    commit,
    contents,
    git,
    ids,
    write_entry,
    write_raw,
)


class Watched:
    def __init__(self, repo):
        self._changes = queue.Queue()
        self.memory = Memory.open(repo, watch=True, on_change=self._changes.put)

    def expect(self, kind, subject):
        while True:
            change = self._changes.get(timeout=PATIENCE)
            if change.kind == kind and subject in change.subject:
                return


@pytest.fixture
def watched(encoder, repo, monkeypatch):
    # The periodic scan would hide a watch that has died.
    monkeypatch.setattr("claude_mem.backends.files.watcher.FULL_SCAN_SECONDS", 10 * PATIENCE)
    write_entry(repo, "note", "The timeout is 30 s.")
    commit(repo)
    watched = Watched(repo)
    yield watched
    watched.memory.close()


def test_saves_renames_and_deletes(repo, watched):
    file = write_entry(repo, "note", "The timeout is 60 s.")
    watched.expect("changed", "note")
    assert contents(watched.memory.search("timeout")) == ["The timeout is 60 s."]
    draft = file.with_suffix(".tmp")
    draft.write_text('{"content": "The timeout is 90 s."}')
    draft.replace(file)
    watched.expect("changed", "note")
    assert contents(watched.memory.search("timeout")) == ["The timeout is 90 s."]
    file.unlink()
    watched.expect("removed", "note")
    assert watched.memory.search("timeout") == []


def test_new_and_moved_subfolders(tmp_path, repo, watched):
    folder = write_entry(repo, "a/b/deep", "Deep.").parents[1]
    watched.expect("added", "deep")
    folder.rename(folder.with_name("c"))
    watched.expect("added", "deep")
    write_entry(repo, "c/b/deep", "Deeper.")
    watched.expect("changed", "deep")
    folder.with_name("c").rename(tmp_path / "out")
    watched.expect("removed", "deep")


def test_a_broken_save_is_named_and_mending_it_is_seen(repo, watched):
    write_raw(repo, "note", '{\n"content": "a",\n}')
    watched.expect("broken", "note.json:3")
    write_entry(repo, "note", "Mended.")
    watched.expect("added", "note")


def test_the_store_vanishing_and_coming_back(repo, watched):
    git(repo, "switch", "--quiet", "--orphan", "empty")
    watched.expect("removed", "note")
    git(repo, "switch", "--quiet", "main")
    watched.expect("added", "note")
    for number in range(3):
        shutil.rmtree(repo / ".claude-mem")
        write_entry(repo, f"quick{number}", "At once.")
        watched.expect("added", f"quick{number}")
        write_entry(repo, f"quick{number}", "And edited.")
        watched.expect("changed", f"quick{number}")


def test_a_store_that_appears_later(repo):
    (repo / ".claude-mem").rmdir()
    watched = Watched(repo)
    with watched.memory:
        write_entry(repo, "note", "At last.")
        watched.expect("added", "note")


def test_git_pull(tmp_path, repo, watched):
    git(tmp_path, "clone", "--quiet", repo, "clone")
    write_entry(tmp_path / "clone", "theirs", "From a teammate.")
    commit(tmp_path / "clone")
    git(repo, "pull", "--quiet", tmp_path / "clone", "main")
    watched.expect("added", "theirs")


def test_global_and_private_memory(repo, home, watched):
    (home / "global.json").write_text('[{"id": "brief", "content": "Answer briefly."}]')
    watched.expect("added", "brief")
    cmem(repo, "add", "Mine alone.", "--scope", "private")
    watched.expect("added", "mine-alone")


def test_its_own_writes_are_seen_at_once(watched):
    for scope in ("project", "private", "global"):
        name = watched.memory.add(f"Zebra {scope}.", scope=scope).id
        assert name in ids(watched.memory.search("zebra"))
        watched.memory.forget(name)
        assert ids(watched.memory.list()) == ["note"]


def test_losing_the_index_while_watching(home, watched):
    assert ids(watched.memory.search("timeout")) == ["note"]
    shutil.rmtree(home / "index")
    assert ids(watched.memory.search("timeout")) == ["note"]


def test_the_command_prints_changes_and_locks_nobody_out(repo):
    command = cmem_command("watch", "--json")
    with subprocess.Popen(
        command, cwd=repo, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as watcher:
        try:
            assert "Watching" in watcher.stderr.readline()
            cmem(repo, "add", "Deploys are on Tuesdays.")
            assert json.loads(watcher.stdout.readline())["kind"] == "added"
            assert "Tuesdays" in cmem(repo, "search", "deploys").stdout
        finally:
            watcher.send_signal(signal.SIGTERM)
    assert watcher.returncode == 0
