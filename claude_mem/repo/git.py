"""Asks git about the repo. All that is built on this must work without git, too."""

import subprocess
from collections.abc import Sequence

from claude_mem.core.workspace import Project

GIT_SECONDS = 20
PLAIN = ("--literal-pathspecs", "-c", "core.quotePath=false", "-c", "log.showSignature=false")


def git(project: Project, *arguments: str, given: bytes = b"") -> bytes | None:
    """What it printed, or None if there is no git, no repo or no answer."""
    if project.git_dir is None:
        return None
    command = ["git", "-C", str(project.root), *PLAIN, *arguments]
    try:
        result = subprocess.run(command, input=given, capture_output=True, timeout=GIT_SECONDS)
    except (FileNotFoundError, subprocess.TimeoutExpired):
        return None
    return None if result.returncode else result.stdout


def read_blobs(project: Project, names: Sequence[bytes]) -> list[bytes]:
    printed = git(project, "cat-file", "--batch", given=b"".join(n + b"\n" for n in names)) or b""
    blobs, position = [], 0
    for _ in names:
        end = printed.find(b"\n", position)
        size = printed[position:end].rpartition(b" ")[2]
        position = end + 1 + (int(size) + 1 if size.isdigit() else 0)
        blobs.append(printed[end + 1 : position - 1])
    return blobs
