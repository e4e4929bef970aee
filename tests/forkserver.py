"""Runs `cmem` as a fork of a process that has imported it, which saves half a second each time.

A fork has its own streams, folder, environment, signals and exit status. It shares with the server
only what Python settles as it starts: the locale, the flags, the hash seed and the loaded modules.
"""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

READ_AT_START = ("PYTHON", "LC_", "LANG")
"""If one of these variables differs from the server's, only a new interpreter shows the effect."""
NOT_LOADED = ("__main__", "embedding.conversion", "embedding.worker", "embedding.onnx_encoder")
"""Importing these runs the command, takes seconds, or reads the environment."""
LOADED_LATE = ("anthropic", "anyascii", "faiss", "pathspec", "phonenumbers", "rich.table", "tqdm")
LONGEST_REQUEST = 1024 * 1024


class ForkServer:
    """It starts when it is first needed."""

    def __init__(self):
        self.is_on = sys.platform == "linux"  # macOS's own libraries do not survive a fork.
        self._environment = dict(os.environ)
        self._lock = threading.Lock()
        self._process = None

    def can_run(self, environment):
        return self.is_on and _read_at_start(environment) == _read_at_start(self._environment)

    def fork(self, arguments, folder, environment, streams):
        """`arguments` are Python's, from `-m` or `-c` on. `streams` become descriptors 0 to 2."""
        request = json.dumps([arguments, os.path.abspath(folder), environment]).encode()
        reading, writing = os.pipe()
        with self._lock:
            if self._process is None:
                self._start()
            socket.send_fds(self._line, [request], [*streams, writing])
        os.close(writing)
        return Fork(reading)

    def close(self):
        if self._process:
            self._line.close()
            self._process.wait()

    def _start(self):
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(theirs.fileno())],
                cwd=Path(__file__).parents[1],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )


class Fork:
    """As much of `Popen` as the tests use. The server reports its id, and then its exit status."""

    def __init__(self, reports):
        self._reports = reports
        self.returncode = None
        self.pid = self._report()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.wait()

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._reports], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired("cmem", timeout)
            self.returncode = self._report()
            os.close(self._reports)
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _report(self):
        report = os.read(self._reports, 4)
        assert report, "the fork server has died"
        return int.from_bytes(report, signed=True)


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(READ_AT_START)}


def _load():
    import claude_mem

    for module in pkgutil.walk_packages(claude_mem.__path__, "claude_mem."):
        if not module.name.endswith(NOT_LOADED):
            import_module(module.name)
    for name in LOADED_LATE:
        import_module(name)
    gc.freeze()  # Or a fork's first collection would copy every page.


def _serve(line):
    reports = {}

    def report(pid, number):
        with suppress(BrokenPipeError):
            os.write(reports[pid], number.to_bytes(4, signed=True))

    def reap(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                report(ended[0], os.waitstatus_to_exitcode(ended[1]))
                os.close(reports.pop(ended[0]))

    ended, waking = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waking)
    while True:
        if ended in select.select([line, ended], [], [])[0]:
            os.read(ended, 1024)
            reap()
            continue
        request, descriptors, *_ = socket.recv_fds(line, LONGEST_REQUEST, 4)
        if not request:
            return
        if not (pid := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for number in range(3):
                os.dup2(descriptors[number], number)
            for inherited in (*descriptors, *reports.values(), ended, waking, line.detach()):
                os.close(inherited)
            os._exit(_run(*json.loads(request)))
        *streams, reports[pid] = descriptors
        for stream in streams:
            os.close(stream)
        report(pid, pid)


def _run(arguments, folder, environment):
    """Begins and ends as an interpreter does, but leaves its modules standing."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        old = getattr(sys, name)  # It remembers whether the server's stream could seek.
        new = open(old.fileno(), mode, encoding=old.encoding, errors=old.errors, closefd=False)  # noqa: SIM115
        new.buffer.raw.name = old.name
        new.reconfigure(line_buffering=name == "stderr" or new.isatty(), newline="\n")
        setattr(sys, name, new)
    status = 0
    try:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        option, program, *rest = arguments
        sys.argv = [option, *rest]
        if option == "-m":
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            exec(program, {"__name__": "__main__"})
    except SystemExit as ending:
        status = ending.code or 0
    except BaseException:  # noqa: BLE001 - the process's edge.
        sys.excepthook(*sys.exc_info())
        status = 1
    if not isinstance(status, int):
        print(status, file=sys.stderr)
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


if __name__ == "__main__":
    _load()
    _serve(socket.socket(fileno=int(sys.argv[1])))
