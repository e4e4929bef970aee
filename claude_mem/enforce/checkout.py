"""The files of a checkout that guards look at, as they are and as git has them."""

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from claude_mem.core import limits
from claude_mem.core.durable import stamp_of
from claude_mem.core.errors import InputError, StoreError
from claude_mem.core.guard import read_text, text_of
from claude_mem.core.workspace import STORE_NAME, Project
from claude_mem.repo.git import git, read_blobs

BLOBS_AT_ONCE = 200
NO_BLOB = re.compile(b"0+")


class Difference(NamedTuple):
    """One file that differs, with git's names for its two versions."""

    path: str
    old: bytes | None
    """None if there was no such file."""
    new: bytes | None
    """None if it is to be read from the disk."""


def is_guardable(path: str) -> bool:
    """No guard can stand between a store and its owner."""
    return not {STORE_NAME, ".git"} & set(path.split("/"))


def text_at(project: Project, path: str) -> str | None:
    """Nothing behind a link, which in a stranger's repo could lead anywhere."""
    file = project.root / path
    return read_text(file) if os.path.realpath(file) == str(file) else ""


def stamp_at(project: Project, path: str) -> int | None:
    """None if it is gone."""
    try:
        status = os.lstat(project.root / path)
    except OSError:
        return None
    return 0 if stat.S_ISDIR(status.st_mode) else stamp_of(status)


def all_files(project: Project) -> list[str]:
    listed = git(project, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = files_under(project, "") if listed is None else _paths(listed)
    return sorted({path for path in paths if is_guardable(path)})


def files_under(project: Project, folder: str) -> Iterator[str]:
    def walk() -> Iterator[str]:
        for top, folders, names in os.walk(project.root / folder):
            folders[:] = sorted(filter(is_guardable, folders))
            inside = Path(top).relative_to(project.root)
            yield from ((inside / name).as_posix() for name in sorted(names))

    return islice(walk(), limits.WATCHED_FILES)


def uncommitted(project: Project, is_protected: Callable[[str], bool]) -> list[str]:
    """All that is not as in HEAD, and what git ignores but `is_protected` by its own name.

    Something ignored inside a protected folder is a by-product, such as a cache.
    """
    if project.git_dir is None:
        return list(files_under(project, ""))
    options = ("-z", "--porcelain", "--no-renames", "-uall", "--ignored=matching")
    listed = git(project, "--no-optional-locks", "status", *options, "--ignore-submodules")
    if listed is None:
        raise StoreError("git status failed, so the files that a command changes are not known.")
    found: list[str] = []
    for state, path in ((line[:2], line[3:]) for line in _paths(listed)):
        is_folder, beside = path.endswith("/"), (Path(path).parent / "x").as_posix()
        if state != "!!":
            found += [path] * (not is_folder)  # Such a folder is another checkout.
        elif is_protected(path + "x" * is_folder) and not is_protected(beside):
            found += files_under(project, path) if is_folder else [path]
    return list(filter(is_guardable, found))


def committed_under(project: Project, path: str) -> list[str] | None:
    listed = git(project, "ls-tree", "-r", "-z", "--name-only", "HEAD", "--", path)
    return None if listed is None else _paths(listed)[: limits.WATCHED_FILES]


def commit_named(project: Project, ref: str) -> str:
    """As for git, `main...` means where this branch left main."""
    name = ref.removesuffix("...HEAD").removesuffix("...")
    found = git(project, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{}}")
    if found and name != ref:
        found = git(project, "merge-base", found.decode().strip(), "HEAD")
    if not found:
        hint = " This clone is shallow: fetch the history first." * project.is_shallow
        cause = f'Git knows no commit "{ref}" here.{hint}'
        raise InputError(cause if project.git_dir else "This is no git repo, so it has no diff.")
    return found.decode().strip()


def parents_of_the_next_commit(project: Project) -> list[str]:
    """Git tells the hook for a merge of the other side only through its environment."""
    merged = [name[8:] for name in os.environ if re.fullmatch("GITHEAD_[0-9a-f]{40,}", name)]
    names = (git(project, "rev-parse", "-q", "--verify", one) for one in ("HEAD", "MERGE_HEAD"))
    known = [name.decode().strip() for name in names if name] + merged
    if not (known or (empty := git(project, "hash-object", "-t", "tree", "--stdin"))):
        raise InputError("This is no git repo, so nothing is staged.")
    return known or [os.fsdecode(empty or b"").strip()]


def differences(project: Project, base: str, *, staged: bool) -> list[Difference]:
    options = ("--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules")
    listed = git(project, "diff-index", *["--cached"] * staged, *options, base, "--")
    if listed is None:
        raise StoreError(f"Git could not compare this checkout with {base}.")
    fields, found = listed.split(b"\0"), {}
    for about, name in zip(fields[0:-1:2], fields[1::2], strict=True):
        _, mode, old, new, _ = about.split()
        is_file, path = mode.startswith(b"100"), os.fsdecode(name)
        now = (new if is_file else b"") if staged else None
        found[path] = Difference(path, None if NO_BLOB.fullmatch(old) else old, now)
    others = b"" if staged else git(project, "ls-files", "-z", "--others", "--exclude-standard")
    found = {path: Difference(path, None, None) for path in _paths(others or b"")} | found
    return [one for one in found.values() if is_guardable(one.path)]


def texts_of(project: Project, blobs: Sequence[bytes | None]) -> Iterator[str | None]:
    """One that is not there is empty."""
    for start in range(0, len(blobs), BLOBS_AT_ONCE):
        some = [name or b"0" for name in blobs[start : start + BLOBS_AT_ONCE]]
        asked = b"".join(name + b"\n" for name in some)
        sizes = git(project, "cat-file", "--batch-check=%(objectsize)", given=asked) or b""
        large = [one.isdigit() and int(one) > limits.GUARDED_BYTES for one in sizes.splitlines()]
        if len(large) != len(some):
            raise StoreError("Git could not read the files' other versions.")
        small = [b"0" if is_large else name for name, is_large in zip(some, large, strict=True)]
        for data, is_large in zip(read_blobs(project, small), large, strict=True):
            yield None if is_large else text_of(data)


def _paths(listed: bytes) -> list[str]:
    return [os.fsdecode(path) for path in listed.split(b"\0") if path]
