import json
import queue
import shutil
import signal
import subprocess
import sys

import pytest

from claude_mem import Memory
from claude_mem.core import system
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


@pytest.fixture(params=["inotify", "watchdog"][not system.HAS_INOTIFY :])
def watched(encoder, repo, monkeypatch, request):
    monkeypatch.setattr(system, "HAS_INOTIFY", request.param == "inotify")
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


@pytest.mark.skipif(not system.HAS_INOTIFY, reason="elsewhere an event comes a moment later")
def test_a_read_straight_after_a_save_sees_it_without_scanning(repo, monkeypatch):
    write_entry(repo, "sub/note", "Version 0.")
    with Memory.open(repo, watch=True) as memory:
        with monkeypatch.context() as patch:
            patch.setattr("claude_mem.backends.files.scan.scan_all", None)
            for number in range(1, 20):
                write_entry(repo, "sub/note", f"Version {number}.")
                assert contents(memory.list()) == [f"Version {number}."]
        for number in range(3):
            write_entry(repo, "new/deep", f"Deep {number}.")
            assert memory.get("deep").content == f"Deep {number}."


FORKING = """
import os, sys
from claude_mem import Memory
memory = Memory.open(".", watch=True)
{before}
if os.fork():
    memory.close()
    os._exit(0)
{in_child}
for _ in sys.stdin:
    print(memory.search("timeout")[0].content, flush=True)
memory.close()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize(
    ("before", "in_child"),
    [("", ""), ("memory.search('x')", ""), ("", "memory = Memory.open('.', watch=True)")],
    ids=["while it warms up", "later", "opened anew"],
)
def test_a_forked_child_sees_edits_after_its_parent_has_gone(encoder, repo, before, in_child):
    write_entry(repo, "note", "The timeout is 0 s.")
    command = [sys.executable, "-c", FORKING.format(before=before, in_child=in_child)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, cwd=repo, **pipes) as parent:
        assert parent.wait(PATIENCE) == 0
        for number in range(1, 4):
            write_entry(repo, "note", f"The timeout is {number} s.")
            parent.stdin.write("\n")
            assert parent.stdout.readline() == f"The timeout is {number} s.\n"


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
