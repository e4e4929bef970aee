"""Capturing in the background."""

import asyncio
import io
import json
import subprocess
import sys
import threading

import pytest

from claude_mem import InputError, Memory, StoreError
from tests.helpers import PATIENCE, contents, user
from tests.messages_server import found, items

ASK, KEPT = "Remember that the ledger DB is read-only.", "The ledger DB is read-only."


def test_background_capture_returns_at_once_and_is_flushed_on_close(claude, repo):
    may_answer = threading.Event()
    claude.script.append(
        lambda _: may_answer.wait(PATIENCE) and items(found(KEPT, ASK, asked=True))
    )
    with Memory.open(repo) as memory:
        talk = [user(ASK)]
        later = memory.capture_later(talk, "s1")
        talk.clear()
        assert (later.done(), memory.list()) == (False, [])
        may_answer.set()
    assert contents(later.result(0)) == [KEPT]


def test_background_captures_keep_their_order(memory):
    for seconds in range(10, 20):
        memory.capture_later(f"Remember that the timeout is {seconds} s.", "s1")
    memory.capture("Remember that the timeout is 90 s.", "s1")
    assert contents(memory.list()) == ["The timeout is 90 s."]


def test_a_background_capture_outlives_a_missing_close(repo, memory):
    code = f"from claude_mem import Memory; Memory.open('.').capture_later({ASK!r})"
    subprocess.run([sys.executable, "-c", code], cwd=repo, check=True)
    assert contents(memory.list()) == [KEPT]


def test_a_failed_background_write_is_raised_and_can_be_repeated(repo, home):
    home.mkdir()
    (home / "global.json").write_text("[oops")
    memory = Memory.open(repo)
    with pytest.raises(InputError):
        memory.capture_later(7)
    memory.capture_later("From now on keep your answers short.", "s1")
    with pytest.raises(StoreError, match=r"global\.json"):
        memory.close()
    (home / "global.json").unlink()
    with Memory.open(repo) as memory:
        assert len(memory.capture("From now on keep your answers short.", "s1")) == 1


def test_it_works_from_asyncio(repo):
    async def main():
        async with Memory.open(repo) as memory:
            outcomes = await memory.capture_later(ASK, "s1")
            return outcomes, await asyncio.to_thread(memory.retrieve, "s2", "the ledger DB")

    assert list(map(contents, asyncio.run(main()))) == [[KEPT], [KEPT]]


def test_a_capture_waits_for_those_in_the_background(memory):
    may_read = threading.Event()

    class SlowFile(io.BytesIO):
        def readline(self, size=-1):
            may_read.wait(PATIENCE)
            return super().readline(size)

    later = memory.capture_later(SlowFile(json.dumps(user(ASK)).encode()), "s1")
    threading.Timer(0.5, may_read.set).start()
    memory.capture("Hello.", "s2")
    assert later.done()


def test_a_failure_that_was_looked_at_is_not_raised_again(memory, tmp_path):
    assert isinstance(memory.capture_later(tmp_path / "missing.jsonl").exception(), InputError)
    assert memory.flush() == []


def test_claudes_failure_in_the_background_is_only_a_warning(claude, memory, caplog):
    claude.script.append(429)
    memory.capture_later(ASK, "s1")
    assert memory.flush() == []
    assert "429" in caplog.text


FORKING = """
import os, signal
from claude_mem import Memory
memory = Memory.open(".")
for port in range(5):
    memory.capture_later(f"Remember that worker{port} is idle.", "parent")
if child := os.fork():
    status = os.waitpid(child, 0)[1]
    memory.close()
    raise SystemExit(os.waitstatus_to_exitcode(status))
signal.alarm(60)
memory.capture_later("Remember that the ledger DB is read-only.", "child").result()
memory.close()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_child_captures_in_the_background_too(repo, memory):
    subprocess.run([sys.executable, "-c", FORKING], cwd=repo, check=True)
    workers = [f"worker{port} is idle." for port in range(5)]
    assert sorted(contents(memory.list())) == [KEPT, *workers]
