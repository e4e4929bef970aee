"""Faults of the disk: damage to a file, and a job that is killed or refused at an operation."""

import builtins
import errno
import io
import json
import os
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from claude_mem import MemError

ERRORS = {"full disk": errno.ENOSPC, "no permission": errno.EACCES}
FAULTS = ("kill", *ERRORS)
SIZE_LIMIT = "size limit"
"""The system itself cuts short every write past byte `at` of a file, and so SQLite's too."""
IMMUNE = {"kill": (), "full disk": ("remove", "chmod"), "no permission": ("write", "fsync")}
AUDITED = {"os.mkdir": "mkdir", "os.rename": "rename", "os.remove": "remove", "os.chmod": "chmod"}


class Operation(NamedTuple):
    kind: str
    path: str
    source: str | None = None


@dataclass
class Run:
    operations: list[Operation]
    ending: str
    """`done`, `refused` with one of our errors, `crashed` with any other, or `killed`."""
    message: str

    def points(self, fault):
        return [at for at, one in enumerate(self.operations) if one.kind not in IMMUNE[fault]]


def run(job, within, fault=None, at=None):
    """`at` is an operation's number, or a test for one. Only files `within` a folder count.

    SQLite's own operations are out of Python's sight.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            _live(job, _Disk(str(within), fault, at, writing))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as stream:
        *operations, (ending, message) = map(json.loads, stream)
    os.waitpid(child, 0)
    return Run([Operation(*one) for one in operations], ending, message)


def order_faults(operations):
    """What a power cut could lose, as it keeps only the data and the names that were synced."""
    unsynced_data, unsynced_names, faults = set(), set(), []
    for kind, path, source in operations:
        is_entry = path.endswith(".json")
        if is_entry and kind in ("open", "write"):
            faults.append(f"{path} is written in place")
        if is_entry and kind in ("rename", "remove"):
            faults += [f"{path} changes before {name} is synced" for name in unsynced_names]
        if kind == "rename" and source in unsynced_data:
            faults.append(f"{path} is renamed before its data is synced")
        if kind in ("open", "write", "chmod"):
            unsynced_data.add(path)
        elif kind == "fsync":
            unsynced_data.discard(path)
            unsynced_names = {name for name in unsynced_names if os.path.dirname(name) != path}
        elif is_entry or kind == "mkdir":
            unsynced_names.add(path)
    return faults + [f"{name} is never synced" for name in unsynced_names]


def _live(job, disk):
    disk.attach()
    try:
        job()
    except MemError as error:
        disk.tell("refused", str(error))
    except Exception:  # noqa: BLE001 - the parent fails the test with it.
        disk.tell("crashed", traceback.format_exc())
    else:
        disk.tell("done", "")


class _Disk:
    """A full disk stays full. A permission is refused once, which a careless writer could miss."""

    def __init__(self, within, fault, at, pipe):
        self._within, self._fault, self._at, self._pipe = within, fault, at, pipe
        self._count, self._is_full = 0, False

    def tell(self, *words):
        os.write(self._pipe, f"{json.dumps(words)}\n".encode())

    def attach(self):
        if self._fault == SIZE_LIMIT:
            import resource

            resource.setrlimit(resource.RLIMIT_FSIZE, (self._at, self._at))
            return
        real_open, real_fsync, step = io.open, os.fsync, self._step

        class File(io.FileIO):
            def write(self, data):
                half = bytes(data[: len(data) // 2])
                step("write", self.name, partly=lambda: os.write(self.fileno(), half))
                return super().write(data)

        def open_file(file, mode="r", *arguments, **options):
            if "b" not in mode or mode == "rb":
                return real_open(file, mode, *arguments, **options)
            raw = File(file, mode.replace("b", ""), opener=options.get("opener"))
            return io.BufferedRandom(raw) if "+" in mode else io.BufferedWriter(raw)

        def fsync(descriptor):
            step("fsync", os.readlink(f"/proc/self/fd/{descriptor}"))
            real_fsync(descriptor)

        builtins.open = io.open = open_file
        os.fsync = fsync
        sys.addaudithook(self._audit)

    def _audit(self, event, arguments):
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._step("open", arguments[0])
        elif event == "os.rename":
            self._step("rename", arguments[1], os.fspath(arguments[0]))
        elif event in AUDITED and os.path.lexists(str(arguments[0])) != (event == "os.mkdir"):
            self._step(AUDITED[event], arguments[0])  # Otherwise it would change nothing.

    def _step(self, kind, path, source=None, partly=lambda: None):
        if not (isinstance(path, str | Path) and str(path).startswith(self._within)):
            return
        number, self._count = self._count, self._count + 1
        operation = Operation(kind, str(path), source)
        is_chosen = self._at(operation) if callable(self._at) else number == self._at
        if (is_chosen or self._is_full) and kind not in IMMUNE[self._fault]:
            self._is_full = self._fault == "full disk"
            if is_chosen:
                partly()
            if self._fault == "kill":
                self.tell("killed", f"at {kind} {path}")
                os._exit(9)
            raise OSError(ERRORS[self._fault], os.strerror(ERRORS[self._fault]), str(path))
        self.tell(*operation)


def _overwrite_the_middle(file):
    size = file.stat().st_size
    with file.open("r+b") as opened:
        opened.seek(min(size, 4096))
        opened.write(b"\xff" * size)


DAMAGE = {
    "delete": os.remove,
    "empty": lambda file: os.truncate(file, 0),
    "halve": lambda file: os.truncate(file, file.stat().st_size // 2),
    "clip": lambda file: os.truncate(file, max(0, file.stat().st_size - 100)),
    "garbage": lambda file: file.write_bytes(b"garbage" * 999),
    "middle": _overwrite_the_middle,
}
