"""The queue of transcripts to capture: a file in HOME for each hook, removed once it is done."""

import json
import logging
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from claude_mem.core import durable, service_client
from claude_mem.core.errors import InputError
from claude_mem.core.settings import Config
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code.event import Event, hook_config

if TYPE_CHECKING:
    from claude_mem.core.results import Outcome
    from claude_mem.memory import Memory

logger = logging.getLogger(__name__)

ANSWER_SECONDS = 5
IS_SETTING = re.compile(r"CMEM_(?!HOME$|\w+_KEY$)\w+")


class Job(msgspec.Struct, frozen=True):
    project: str
    """Its key, which all its worktrees share."""
    folders: tuple[str, ...]
    """Where it was said and, in case that worktree is removed, the main one."""
    transcript: str
    session: str
    settings: tuple[tuple[str, str], ...]
    """The hook's own variables. The service has those of whichever hook started it."""
    access: str
    """A digest of its keys and their kin, which are never written down."""


@dataclass
class Batch:
    """The calls for one job that came in a row, which one capture answers."""

    job: Job
    files: list[Path]
    is_latest: bool = True
    """If not, its later turns wait for what was said in another window meanwhile."""

    @property
    def folder(self) -> Path:
        folders = list(map(Path, self.job.folders))
        return next(filter(Path.is_dir, folders), folders[0])

    @property
    def is_final(self) -> bool:
        return any(file.stem.endswith("-final") for file in self.files)

    @property
    def age(self) -> float:
        return time.time() - int(self.files[-1].stem.partition("-")[0]) / 1e9

    @property
    def awaits_the_answer(self) -> bool:
        """Claude Code writes a turn's last answer, which is its outcome, just after the hook."""
        _, size, _, ending = self.files[-1].stem.split("-")
        if ending != "early" or self.age > ANSWER_SECONDS or self.has_lapsed:
            return False
        return os.path.getsize(self.job.transcript) == int(size) or self.age < ANSWER_SECONDS / 10

    @property
    def has_lapsed(self) -> bool:
        return not (Path(self.job.transcript).is_file() and self.folder.is_dir())

    @property
    def is_free(self) -> bool:
        return self.config().settings.extractor == "rules"

    def workspace(self) -> Workspace:
        return Workspace.find(self.folder)

    def config(self) -> Config:
        return hook_config(self.workspace(), dict(self.job.settings))

    def run(self, memory: "Memory") -> list["Outcome"]:
        from claude_mem.capture.sources.conversation import Beginning

        job, outcomes = self.job, []
        try:
            if not self.has_lapsed:
                size = int(self.files[-1].stem.split("-")[1])
                talk = Path(job.transcript) if self.is_latest else Beginning(job.transcript, size)
                outcomes = memory.capture(talk, job.session or None, final=self.is_final)
        except InputError as error:  # No later try would make it a transcript.
            logger.warning("captured nothing: %s", error)
        self.remove()
        return outcomes

    def remove(self) -> None:
        for file in self.files:
            durable.remove_file(file)


def enqueue(event: Event) -> None:
    settings = (pair for pair in event.variables.items() if IS_SETTING.fullmatch(pair[0]))
    project = event.workspace.require_project()
    main = project.git_dir.parent / project.relative_store if project.git_dir else project.store
    job = Job(
        project.key,
        (str(project.store.parent), str(main.parent)),
        str(event.transcript),
        event.session,
        tuple(sorted(settings)),
        access_of(event.variables)[0],
    )
    size = os.path.getsize(job.transcript) if os.path.isfile(job.transcript) else 0
    ending = "final" if event.name != "Stop" else "early" if _lacks_answer(event) else "ongoing"
    name = f"{time.time_ns()}-{size}-{os.urandom(3).hex()}-{ending}.json"
    data = service_client.encoded(msgspec.to_builtins(job))
    durable.write_file(_folder(event.workspace.base_home) / name, data, private=True)


def _lacks_answer(event: Event) -> bool:
    if not (event.last_words and event.transcript):
        return False
    from claude_mem.capture.sources.recent import recent_turns

    last = recent_turns(event.transcript)[-1:]
    return not any(role == "assistant" and text.endswith(event.last_words) for role, text in last)


def access_of(variables: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Those of a hook's variables that may hold a secret, and their digest."""
    access = {
        name: value
        for name, value in sorted(variables.items())
        if name != "CMEM_HOME" and not IS_SETTING.fullmatch(name)
    }
    return digest_of(repr(access)), access


def waiting(home: Path) -> list[Batch]:
    """The oldest first."""
    batches: list[Batch] = []
    for file in sorted(_folder(home).glob("[0-9]*-*.json")):
        try:
            job = msgspec.convert(json.loads(file.read_bytes()), Job)
        except FileNotFoundError:
            continue
        except ValueError:
            logger.warning("%s is damaged, and was set aside", file)
            file.replace(file.with_suffix(".damaged"))
        else:
            if not batches or batches[-1].job != job:
                batches.append(Batch(job, []))
            batches[-1].files.append(file)
    latest = {batch.job: batch for batch in batches}
    return [Batch(one.job, one.files, one is latest[one.job]) for one in batches]


def waiting_in(workspace: Workspace) -> list[Batch]:
    key = workspace.project.key if workspace.project else None
    return [batch for batch in waiting(workspace.base_home) if batch.job.project == key]


def _folder(home: Path) -> Path:
    return Path(service_client.service_file(home, "queue"))
