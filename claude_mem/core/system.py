"""All that differs between Linux, macOS and Windows.

A hook may import this, so it imports next to nothing itself.
"""

import errno
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from typing import Any

IS_WINDOWS, IS_MACOS = sys.platform == "win32", sys.platform == "darwin"
HAS_INOTIFY = sys.platform == "linux"
F_FULLFSYNC = 51
CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW = 0x200, 0x8000000
NOT_SUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY)
READER_WAITS = tuple(0.001 * 2**step for step in range(11))
"""Two seconds in all."""


def sync(descriptor: int) -> None:
    """Returns once a power cut cannot lose it. macOS's fsync leaves it in the drive's cache."""
    if IS_MACOS:
        import fcntl

        try:
            fcntl.fcntl(descriptor, F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in NOT_SUPPORTED:  # As on a network drive.
                raise
    os.fsync(descriptor)


def sync_folder(folder: "Path") -> None:
    if IS_WINDOWS:  # It cannot open a folder, and journals renames by itself.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    except OSError as error:
        if error.errno not in NOT_SUPPORTED:  # Some shared folders have no way to.
            raise
    finally:
        os.close(descriptor)


def replace(source: "Path", target: "Path") -> None:
    _despite_readers(lambda: os.replace(source, target))


def remove(file: "Path") -> None:
    _despite_readers(lambda: file.unlink(missing_ok=True))


def _despite_readers(change: "Callable[[], None]") -> None:
    """Windows refuses to change a file that anyone has open, such as a virus scanner."""
    for seconds in READER_WAITS if IS_WINDOWS else ():
        try:
            return change()
        except PermissionError:
            time.sleep(seconds)
    return change()


def is_anothers(error: PermissionError) -> bool:
    """Of a file that would not go: another user's in a folder such as /tmp, or open on Windows."""
    return IS_WINDOWS or error.errno == errno.EPERM


def listed_inode(status: os.stat_result) -> int:
    """The same from a folder's listing as from the file, though Windows lists none."""
    return 0 if IS_WINDOWS else status.st_ino


def reserved_in_names() -> str:
    return '/\\:*?"<>|' if IS_WINDOWS else "/\\"


def name_length(name: str) -> int:
    """Linux counts a file name's bytes, and the others its characters."""
    return len(name) if IS_WINDOWS or IS_MACOS else len(name.encode())


def detached() -> "dict[str, Any]":
    """Popen's options for a process that outlives this one and its terminal.

    On Windows it gets a hidden console. With none, each of its children would open a window.
    """
    if IS_WINDOWS:
        return {"creationflags": CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def python_running(code: str) -> "list[str]":
    """The command for a child that has this package, and finds its own arguments in `argv[2:]`.

    -P keeps the working folder, which may be a stranger's repo, off the import path.
    """
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    code = f"import sys; sys.path.append(sys.argv[1]); {code}"
    return [sys.executable, "-P", "-c", code, package_parent]


def release_memory() -> None:
    """glibc keeps what was freed, such as all that a first indexing took."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # musl has none.
            trim(ctypes.c_size_t(0))


def is_readable(socket: int) -> bool:
    """`select` cannot take a high descriptor, and Windows has nothing else."""
    import select

    if not hasattr(select, "poll"):
        return bool(select.select([socket], [], [], 0)[0])
    (poll := select.poll()).register(socket, select.POLLIN)
    return bool(poll.poll(0))


def after_fork(callback: "Callable[[], object]") -> None:
    """Has it called in each child that is forked, which lacks the parent's other threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=callback)


def around_fork(before: "Callable[[], object]", after: "Callable[[], object]") -> None:
    """`after` is called in the parent and in the child."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=before, after_in_parent=after, after_in_child=after)


def posix_shell() -> "str | None":
    """The one that Claude Code gives a hook's command line to. On Windows there may be none."""
    import shutil

    if not IS_WINDOWS:
        return shutil.which("sh") or "/bin/sh"
    # Git for Windows puts only its cmd folder on PATH. A bash that is on PATH may be WSL's.
    places = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")]
    if (git := shutil.which("git")) and os.path.isabs(git):
        places += [os.path.join(git, *[os.pardir] * up, "bin", "bash.exe") for up in (2, 3)]
    return next(filter(os.path.isfile, map(os.path.normpath, places)), None)
