"""The capture queue: a file in HOME for each request to capture a transcript, until it is done.

A job names its transcript, and holds none of its words and no key.
"""

import json
import logging
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from claude_mem.core import durable, service_client, system
from claude_mem.core.patterns import regex
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import Workspace

logger = logging.getLogger(__name__)

TRANSCRIPT_SECONDS = 2
"""A client may create the transcript a little after it has queued it."""
ANSWER_SECONDS = 5
"""And it may write a turn's last answer, which is the outcome, later still."""
IS_SETTING = regex(r"CMEM_(?!HOME$|\w+_KEY$)\w+")
IS_ACCESS = regex(
    r"(ANTHROPIC|CLAUDE_CODE_(USE|OAUTH|SKIP|CLIENT)|AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|CLOUD_ML)_\w+"
    r"|CMEM_\w+_KEY|CLAUDE_CONFIG_DIR|(?i:\w+_PROXY)"
)


class Job(msgspec.Struct, frozen=True):
    """Which transcript to capture, into which project, and with which settings."""

    project: str
    """Its key, which all its worktrees share."""
    folders: tuple[str, ...]
    """Where it was said and, in case that worktree is removed, the main one."""
    transcript: str
    session: str
    settings: tuple[tuple[str, str], ...]
    """The client's own variables. The service has those of whichever client started it."""
    access: str
    """A digest of the client's credentials, cloud account and proxy."""


class Request(NamedTuple):
    """One file of the queue. It holds a job, and its name says the rest."""

    file: Path
    queued_at: float
    size: int
    """The transcript's, at that time."""
    ending: str
    """It is "final", "ongoing", or "early" if the transcript still lacked the last answer."""

    @classmethod
    def of(cls, file: Path) -> Self:
        nanoseconds, size, _, ending = file.stem.split("-")
        return cls(file, int(nanoseconds) / 1e9, int(size), ending)


@dataclass
class Batch:
    """The requests for one job that came in a row, which one capture answers."""

    job: Job
    requests: list[Request]
    is_latest: bool = False
    """If not, its later turns wait for what was said in another conversation meanwhile."""

    @property
    def last(self) -> Request:
        return self.requests[-1]

    @property
    def folder(self) -> Path:
        folders = list(map(Path, self.job.folders))
        return next(filter(Path.is_dir, folders), folders[0])

    @property
    def is_final(self) -> bool:
        return any(request.ending == "final" for request in self.requests)

    @property
    def age(self) -> float:
        return time.time() - self.last.queued_at

    @property
    def is_orphaned(self) -> bool:
        return not (os.path.isfile(self.job.transcript) and os.path.isdir(self.folder))

    @property
    def is_being_written(self) -> bool:
        """Whether the client may yet add what this batch was queued for."""
        if self.is_orphaned:
            return abs(self.age) < TRANSCRIPT_SECONDS
        if self.last.ending != "early" or abs(self.age) > ANSWER_SECONDS:
            return False
        return _size(self.job.transcript) == self.last.size or self.age < ANSWER_SECONDS / 10

    def remove(self) -> None:
        for request in self.requests:
            durable.remove_file(request.file)


def enqueue(
    workspace: Workspace,
    transcript: Path,
    session: str,
    variables: Mapping[str, str],
    *,
    final: bool,
    last_words: str = "",
) -> None:
    """`last_words` end the answer that the transcript has to hold before it is captured."""
    project = workspace.require_project()
    main = project.git_dir.parent / project.relative_store if project.git_dir else project.store
    job = Job(
        project.key,
        (str(project.store.parent), str(main.parent)),
        str(transcript),
        session,
        tuple(sorted(pair for pair in variables.items() if IS_SETTING.fullmatch(pair[0]))),
        access_of(variables),
    )
    size = _size(job.transcript)
    ending = "final" if final else "early" if _lacks(transcript, last_words) else "ongoing"
    name = f"{time.time_ns()}-{size}-{os.urandom(3).hex()}-{ending}.json"
    data = service_client.encoded(msgspec.to_builtins(job))
    durable.write_file(_folder(workspace.base_home) / name, data, private=True)


def access_of(variables: Mapping[str, str]) -> str:
    """The same for two clients that reach Claude as the same person, by the same way."""
    return digest_of(repr({n: v for n, v in sorted(variables.items()) if IS_ACCESS.fullmatch(n)}))


def waiting(home: Path) -> list[Batch]:
    """The oldest first."""
    batches: list[Batch] = []
    for file in sorted(_folder(home).glob("[0-9]*-*.json")):
        with suppress(FileNotFoundError):  # Another process has dealt with it.
            try:
                job, request = msgspec.convert(json.loads(file.read_bytes()), Job), Request.of(file)
            except ValueError:
                system.replace(file, file.with_suffix(".damaged"))
                logger.warning("%s is damaged, and was set aside", file)
                continue
            if not batches or batches[-1].job != job:
                batches.append(Batch(job, []))
            batches[-1].requests.append(request)
    for latest in {batch.job: batch for batch in batches}.values():
        latest.is_latest = True
    return batches


def waiting_in(workspace: Workspace) -> list[Batch]:
    key = workspace.project.key if workspace.project else None
    return [batch for batch in waiting(workspace.base_home) if batch.job.project == key]


def _lacks(transcript: Path, last_words: str) -> bool:
    if not last_words:
        return False
    from claude_mem.capture.sources.recent import recent_turns

    last = recent_turns(transcript)[-1:]
    return not any(role == "assistant" and text.endswith(last_words) for role, text in last)


def _size(transcript: str) -> int:
    with suppress(OSError, ValueError):
        return os.path.getsize(transcript)
    return 0


def _folder(home: Path) -> Path:
    return Path(service_client.service_file(home, "queue"))
