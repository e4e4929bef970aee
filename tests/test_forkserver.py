"""The other tests trust a fork to behave as a new interpreter does."""

import sys

import pytest

from tests.helpers import FORKS, spawn

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux uses forks")

PROGRAMS = {
    "surroundings": "print(os.getcwd(), sys.argv, os.getenv('GIVEN'), os.getenv('CMEM_HOME'))",
    "streams": "print(repr(input()), sys.stdin.isatty()); print('好\\ud83d', file=sys.stderr)",
    "descriptors": "print(sorted(os.listdir('/proc/self/fd')))",
    "a status": "sys.exit(3)",
    "last words": "sys.exit('No.')",
    "an error": "sys.tracebacklimit = 0; raise ValueError('No.')",
    "a signal": "os.kill(os.getpid(), signal.SIGTERM)",
    "work that is left": "atexit.register(print, 2); threading.Timer(0.05, print, [1]).start()",
}


def outcome(folder, program, **environment):
    program = f"import atexit, os, signal, sys, threading\n{program}"
    (folder / "0").write_text("你好\n", "utf-8")
    files = [folder / name for name in "012"]
    with files[0].open() as stdin, files[1].open("w") as stdout, files[2].open("w") as stderr:
        streams = [stream.fileno() for stream in (stdin, stdout, stderr)]
        status = spawn(
            folder, [sys.executable, "-c", program, "a b"], streams, **environment
        ).wait()
    return status, files[1].read_bytes(), files[2].read_bytes()


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_fork_does_as_a_new_interpreter_does(tmp_path, monkeypatch, name):
    forked = outcome(tmp_path, PROGRAMS[name], GIVEN="好")
    monkeypatch.setattr(FORKS, "is_on", False)
    assert forked == outcome(tmp_path, PROGRAMS[name], GIVEN="好") != (0, b"", b"")


def test_a_variable_that_python_reads_as_it_starts_gets_a_new_interpreter(tmp_path):
    program = "print(sys.stdout.encoding, 'claude_mem' in sys.modules)"
    assert outcome(tmp_path, program, PYTHONIOENCODING="gbk")[1] == b"gbk False\n"


@pytest.mark.process
def test_so_does_a_marked_test(tmp_path):
    assert outcome(tmp_path, "print('claude_mem' in sys.modules)")[1] == b"False\n"
