"""Reads commits from git, which holds them. Their messages are a stranger's input."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

from claude_mem.core.patterns import regex
from claude_mem.core.text import digest_of, printable
from claude_mem.core.workspace import STORE_NAME, Project
from claude_mem.privacy.redaction import redact
from claude_mem.repo.git import git

Authorship: TypeAlias = tuple[int, str]
"""When a commit was written, and a digest of its message. Both outlast a rebase."""

MOST_COMMITS = 50_000
LONGEST_MESSAGE = 20_000
MOST_PATHS = 40
LATEST_SECONDS = 2**32

TRAILER = regex(
    r"^(?:[A-Za-z]+(?:-[A-Za-z]+)+: (?:\S+|[^<\n]*[<\[].*)|[\w-]+-[Bb]y: .*|\W*Generated with \[.*)"
    r"$\n?",
    re.MULTILINE,
)
"""Its value is a person or one word, which "Root-cause: the pool was shared" is not."""
REVERTS = regex(r"\b(?:This |(?<!ly ))reverts commit ([0-9a-f]{7,64})\b\.?")
REVERTS_BY_SUBJECT = regex(r'Revert:? "(.+)"')
WRAPPED = regex(r"(?<=\S) *\n *(?![-*•] |\d+[.)] )(?=\S)")
RECORD = regex(rb"\0\0([0-9a-f]{40,64}) (-?\d*)\0")


class Commit(NamedTuple):
    """One commit, with its message redacted."""

    hash: str
    at: datetime
    subject: str
    body: str
    paths: list[str]

    @property
    def text(self) -> str:
        return f"{self.subject}\n\n{self.body}".strip()

    @property
    def authorship(self) -> Authorship:
        return int(self.at.timestamp()), digest_of(self.text)

    @property
    def prose(self) -> str:
        """The body with its wrapped lines joined again."""
        return WRAPPED.sub(" ", REVERTS.sub("", self.body)).strip()

    @property
    def reverts(self) -> list[str]:
        """Hashes, and the subject, which still names it after a rebase."""
        subject = REVERTS_BY_SUBJECT.match(self.subject)
        return REVERTS.findall(self.body) + ([subject[1]] if subject else [])


def head_stamp(project: Project) -> tuple[object, ...]:
    """Changes whenever HEAD may have moved. It starts no process, so every prompt can ask."""
    common, head = project.git_dir, _head(project)
    stamp: list[object] = [head]
    for name in (head.removeprefix("ref: "), "packed-refs", "shallow", "reftable/tables.list"):
        with suppress(OSError, ValueError):
            status = os.stat(f"{common}/{name}")
            stamp.append((status.st_mtime_ns, status.st_ino))
    return tuple(stamp)


def current_branch(project: Project | None) -> str | None:
    head = _head(project) if project else ""
    name = head.removeprefix("ref: refs/heads/")
    if project and name == ".invalid":  # The repo keeps its refs in a table.
        return os.fsdecode(git(project, "branch", "--show-current") or b"").strip() or None
    return name if name != head else None


def reachable(project: Project, but_for: Collection[Authorship]) -> list[str]:
    """From HEAD, newest first. None in a repo with no commits, or without git."""
    options = f"--max-count={MOST_COMMITS}", "--encoding=UTF-8", "--format=%H %at", "HEAD", "--"
    lines = (git(project, "log", *options) or b"").decode().splitlines()
    times = {name: _seconds(at) for name, _, at in (line.partition(" ") for line in lines)}
    unwanted = {seconds for seconds, _ in but_for}
    suspects = [name for name, seconds in times.items() if seconds in unwanted]
    for commit in read(project, suspects) if suspects else ():
        if commit.authorship in but_for:
            del times[commit.hash]
    return list(times)


def read(project: Project, hashes: Sequence[str]) -> Iterator[Commit]:
    options = "--no-walk=unsorted", "--stdin", "--ignore-missing", "--no-renames", "--no-notes"
    shape = "--encoding=UTF-8", "--format=%x00%x00%H %at%x00%B", "--name-only", "--root", "-z"
    given = "".join(f"{name}\n" for name in hashes).encode()
    _, *parts = RECORD.split(git(project, "log", *options, *shape, given=given) or b"")
    for name, seconds, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        message, *paths = rest.decode(errors="replace").split("\0")
        whole_lines = message[:LONGEST_MESSAGE].rpartition("\n")[0]
        subject, _, body = redact(printable(whole_lines), contacts=True).strip().partition("\n")
        paths = [path.strip("\n") for path in paths if path.strip() and STORE_NAME not in path]
        yield Commit(
            name.decode(),
            datetime.fromtimestamp(_seconds(seconds), UTC),
            subject,
            TRAILER.sub("", body).strip(),
            paths if len(paths) <= MOST_PATHS else [],
        )


def _seconds(printed: str | bytes) -> int:
    return min(max(int(printed or 0), 0), LATEST_SECONDS)


def _head(project: Project) -> str:
    own = project.root / ".git"
    with suppress(OSError):
        if own.is_file():
            own = project.root / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
        return os.fsdecode(Path(own, "HEAD").read_bytes()).strip()
    return ""
