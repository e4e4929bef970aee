"""Asks git about the repo. All that is built on this must work without git, too."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from claude_mem.core.workspace import Project

GIT_SECONDS = 20
PLAIN = ("--literal-pathspecs", "-c", "core.quotePath=false", "-c", "log.showSignature=false")


def git(project: Project, *arguments: str, given: bytes = b"") -> bytes | None:
    """What it printed, or None if there is no git, no repo or no answer."""
    result = _run(project.root, arguments, given) if project.git_dir else None
    return None if result is None or result.returncode else result.stdout


def ignored_among(root: Path, paths: Iterable[str]) -> set[str] | None:
    """Those that git ignores and does not track, or None if it cannot say."""
    given = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    result = _run(root, ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin"), given)
    if result is None or result.returncode > 1:
        return None
    return {os.fsdecode(path).removeprefix("./") for path in result.stdout.split(b"\0") if path}


def submodules_of(project: Project) -> list[str]:
    """From the root. They need not be checked out."""
    staged = (git(project, "ls-files", "-z", "--stage") or b"").split(b"\0")
    return [os.fsdecode(one.partition(b"\t")[2]) for one in staged if one.startswith(b"160000 ")]


def read_blobs(project: Project, names: Sequence[bytes]) -> list[bytes]:
    printed = git(project, "cat-file", "--batch", given=b"".join(n + b"\n" for n in names)) or b""
    blobs, position = [], 0
    for _ in names:
        end = printed.find(b"\n", position)
        size = printed[position:end].rpartition(b" ")[2]
        position = end + 1 + (int(size) + 1 if size.isdigit() else 0)
        blobs.append(printed[end + 1 : position - 1])
    return blobs


def _run(
    root: Path, arguments: Sequence[str], given: bytes
) -> subprocess.CompletedProcess[bytes] | None:
    command = ["git", "-C", str(root), *PLAIN, *arguments]
    try:
        return subprocess.run(command, input=given, capture_output=True, timeout=GIT_SECONDS)
    except (FileNotFoundError, subprocess.TimeoutExpired):
        return None


def renamed(project: Project, path: str) -> str:
    """Its name now, as far as git can tell."""
    options = ("-1", "--format=%H", "--no-renames", "--diff-filter=AM")
    if commit := (git(project, "log", *options, "--", path) or b"").strip().decode():
        options = ("-z", "--find-renames", "--name-status", "--diff-filter=R")
        fields = os.fsdecode(git(project, "diff", *options, commit, "--") or b"").split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=True)).get(path, path)
    return path
