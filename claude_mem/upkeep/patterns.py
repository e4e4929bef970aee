"""Finds the path patterns that match no file of a repo."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from claude_mem.core.workspace import Project
from claude_mem.recall.filters import applies_to
from claude_mem.repo.git import git, ignored_among, submodules_of

WORD = re.compile(r"[^/.]+")


def matching_nothing(project: Project, patterns: Iterable[str]) -> set[str]:
    """A rule about dist/, .env or a submodule holds, though a fresh clone has none of them."""
    files, by_word = list(_files_of(project)), defaultdict(list)
    for file in files:
        for word in set(WORD.findall(file)):
            by_word[word].append(file)

    def is_matched(pattern: str) -> bool:
        """Only files with its plain words can match, and trying all would take long."""
        plain = (w for w in WORD.findall(re.sub(r"\[.*\]", "*", pattern)) if not {*w} & {*"*?\\"})
        likely = min((by_word.get(word, []) for word in plain), key=len, default=files)
        return any(applies_to((pattern,), file) for file in likely)

    examples = {one: _example_of(one) for one in patterns if not is_matched(one)}
    submodules = submodules_of(project) if examples else ()
    absent = tuple(f"{name}/" for name in submodules if not _is_checked_out(project.root / name))
    examples = {one: path for one, path in examples.items() if not f"{path}/".startswith(absent)}
    # Git refuses all the paths if one is in a submodule, behind a link or outside the repo.
    inside = tuple(f"{name}/" for name in submodules)
    asked = [
        name
        for path in examples.values()
        if not f"{path}/".startswith(inside) and _is_plain(project.root, path)
        for name in (path, f"{path}/x")
    ]
    ignored = (ignored_among(project.root, asked) if asked and project.git_dir else None) or set()
    return {one for one, path in examples.items() if ignored.isdisjoint((path, f"{path}/x"))}


def _files_of(project: Project) -> Iterator[str]:
    """With those of the submodules and other repos inside it."""
    listed = git(project, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed is None:
        walk = (Path(top, name) for top, _, names in os.walk(project.root) for name in names)
        yield from (file.relative_to(project.root).as_posix() for file in walk)
        return
    deleted = (git(project, "ls-files", "-z", "--deleted") or b"").split(b"\0")
    names = list(map(os.fsdecode, set(listed.split(b"\0")).difference(deleted, [b""])))
    yield from names
    for name in {*submodules_of(project), *(name[:-1] for name in names if name.endswith("/"))}:
        if _is_checked_out(root := project.root / name):
            inner = Project(project.store, root, root / ".git")
            yield from (f"{name}/{file}" for file in _files_of(inner))


def _example_of(pattern: str) -> str:
    return pattern.replace("**/", "").replace("**", "x").replace("*", "x").strip("/")


def _is_checked_out(folder: Path) -> bool:
    return (folder / ".git").exists() and not folder.is_symlink()


def _is_plain(root: Path, path: str) -> bool:
    place = Path(path)
    is_linked = any(os.path.islink(root / part) for part in (place, *place.parents[:-1]))
    return bool(path) and "\0" not in path and ".." not in place.parts and not is_linked
