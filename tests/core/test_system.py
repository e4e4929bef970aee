"""What is asked of macOS and Windows. Their answers are played here as their manuals give them."""

import errno
import os
import stat
import sys

import pytest

from claude_mem.core import durable, system
from claude_mem.core.errors import StoreError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="plays the other systems")


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(system, "IS_WINDOWS", True)
    monkeypatch.setattr(system, "READER_WAITS", (0, 0, 0))


@pytest.fixture
def macos(monkeypatch):
    """Gives the requests to sync, which fail with `errors` first."""
    calls, errors = [], []

    def control(descriptor, command):
        is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        if errors:
            raise OSError(code := errors.pop(), os.strerror(code))
        calls.append((command, "folder" if is_folder else "file"))

    monkeypatch.setattr(system, "IS_MACOS", True)
    monkeypatch.setattr("fcntl.fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    return calls, errors


def test_on_macos_a_write_empties_the_drives_cache(tmp_path, macos):
    durable.write_file(tmp_path / "a.json", b"{}", private=True)
    assert macos[0] == [(51, "file"), (51, "folder")]


def test_on_macos_a_drive_that_cannot_gets_fsync_and_one_that_fails_is_reported(tmp_path, macos):
    calls, errors = macos
    errors += [errno.ENOTSUP] * 2
    durable.write_file(tmp_path / "a.json", b"{}", private=True)
    assert calls == ["fsync", "fsync"]
    errors.append(errno.EIO)
    with pytest.raises(StoreError, match="Input/output"):
        durable.write_file(tmp_path / "a.json", b"[]", private=True)


@pytest.mark.parametrize(("refusals", "after"), [(3, b"new"), (4, b"old")])
def test_on_windows_a_write_waits_a_while_for_a_reader(
    tmp_path, windows, monkeypatch, refusals, after
):
    (file := tmp_path / "a.json").write_bytes(b"old")
    held, replace = [True] * refusals, os.replace

    def replace_unless_held(source, target):
        if held and held.pop():
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_held)
    if after == b"old":
        with pytest.raises(StoreError, match="Access is denied"):
            durable.write_file(file, b"new", private=True)
    else:
        durable.write_file(file, b"new", private=True)
    assert (file.read_bytes(), list(tmp_path.glob(".cmem-*"))) == (after, [])


def test_on_windows_the_shell_is_gits_own_bash_or_none(tmp_path, windows, monkeypatch):
    for name in ("Git/cmd/git", "System32/bash", "System32/sh"):
        (program := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        program.touch(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path / 'System32'}:{tmp_path / 'Git/cmd'}")
    assert system.posix_shell() is None
    (bash := tmp_path / "Git/bin/bash.exe").parent.mkdir()
    bash.touch()
    assert system.posix_shell() == str(bash)
