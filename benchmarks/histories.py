"""The sets that episodes are measured on, each as a past to take in and prompts to ask later."""

import json
import random
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.stores import FIXTURES, read_projects
from benchmarks.tasks import locomo_tasks, turn_keys
from claude_mem.core.text import HAS_UNSPACED

Messages = list[dict[str, Any]]
JOBS_TO_A_CONVERSATION = 3
START = datetime(2026, 1, 5, 9, tzinfo=UTC)
PREFEVAL_SHARE = 0.8


@dataclass(frozen=True)
class Question:
    prompt: str
    is_answered: Callable[[str], bool]


@dataclass(frozen=True)
class Past:
    questions: Sequence[Question]
    conversations: Sequence[Messages] = ()
    commits: Sequence[dict[str, Any]] = ()
    unrelated: Sequence[str] = field(default_factory=list)
    """Prompts in the same project to which nothing in it is of use."""

    @property
    def is_english(self) -> bool:
        return not HAS_UNSPACED.search(self.conversations[0][0]["content"])


def sde_chats(data: Path, source: str, seed: int = 0) -> Past:
    """The chats are shuffled among the decoys, and an amendment comes after what it amends."""
    tasks, shuffle = _sde_tasks(data, source), random.Random(seed)
    placed = [(shuffle.random(), chat) for chat in _read(data / "sde" / "decoys.json")]
    for task in tasks:
        placed += zip(sorted(shuffle.random() for _ in task["chats"]), task["chats"], strict=True)
    chats = [chat for _, chat in sorted(placed, key=lambda pair: pair[0])]
    size = JOBS_TO_A_CONVERSATION
    joined = [[m for c in chats[at : at + size] for m in c] for at in range(0, len(chats), size)]
    return Past([_needing(task["prompt"], task["needs"]) for task in tasks], _dated(joined))


def sde_commits(data: Path, seed: int = 0) -> Past:
    """Each decision is followed by a commit to the same file that says nothing."""
    tasks, shuffle = _sde_tasks(data, "commit"), random.Random(seed)
    commits = _read(data / "sde" / "commits.json")
    for task in tasks:
        at, paths = shuffle.randrange(len(commits)), {"paths": [task["module"]]}
        later = {"subject": task["commit"]["later_subject"], "body": ""}
        commits[at:at] = [task["commit"] | paths, later | paths]
    return Past([_needing(task["prompt"], task["needs"]) for task in tasks], commits=commits)


def prefeval(data: Path) -> Iterator[Past]:
    def question(case: dict[str, Any]) -> Question:
        def is_answered(text: str) -> bool:
            starts = {word[:6] for word in re.findall(r"[a-z]+", text.lower())}
            return len(starts & set(case["needs"])) >= PREFEVAL_SHARE * len(case["needs"])

        return Question(case["prompt"], is_answered)

    for cases in _read(data / "prefeval" / "users.json"):
        yield Past(list(map(question, cases)), _dated([case["chat"] for case in cases]))


def projects(folder: Path = FIXTURES / "episodes") -> Iterator[Past]:
    return map(_written, read_projects(folder))


def people() -> Iterator[Past]:
    return map(_written, _read(FIXTURES / "people.json"))


def locomo(data: Path) -> Iterator[tuple[list[Messages], list[tuple[str, set[str]]]]]:
    """Each sample's conversations, and its questions with the ids of their evidence."""
    for sample, task in zip(_read(data / "locomo.json"), locomo_tasks(data), strict=True):
        talk = sample["conversation"]
        conversations = [
            [
                {
                    "role": "user" if turn["speaker"] == talk["speaker_a"] else "assistant",
                    "name": turn["speaker"],
                    "content": turn["text"],
                    "uuid": min(turn_keys(turn["dia_id"])),
                    "timestamp": _locomo_time(talk[f"{name}_date_time"]),
                }
                for turn in turns
            ]
            for name, turns in talk.items()
            if re.fullmatch(r"session_\d+", name)
        ]
        yield conversations, task.queries


def write_commits(repo: Path, commits: Sequence[dict[str, Any]]) -> None:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    stream = []
    for number, commit in enumerate(commits):
        seconds = int(START.timestamp()) + 600 * number
        stream += [
            "commit refs/heads/main\n",
            f"committer Test <test@example.com> {seconds} +0000\n",
        ]
        stream.append(data(f"{commit['subject']}\n\n{commit['body']}\n"))
        stream += [f"M 644 inline {path}\n{data(str(number))}" for path in commit["paths"]]
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "main"], cwd=repo, check=True)
    given = "".join(stream).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=given, check=True)


def _written(one: dict[str, Any]) -> Past:
    questions = [_needing(query["text"], query["needs"]) for query in one["queries"]]
    return Past(questions, _dated(one["conversations"]), unrelated=one["unrelated"])


def _sde_tasks(data: Path, source: str) -> list[dict[str, Any]]:
    return [task for task in _read(data / "sde" / "tasks.json") if task["source"] == source]


def _needing(prompt: str, needs: Sequence[str]) -> Question:
    return Question(prompt, lambda text: all(re.search(one, text, re.I) for one in needs))


def _dated(conversations: Sequence[Messages]) -> list[Messages]:
    """A conversation a day, and a turn a minute, so that no pause shows where a job ends."""
    return [
        [
            message | {"timestamp": (START + timedelta(days=day, minutes=at)).isoformat()}
            for at, message in enumerate(messages)
        ]
        for day, messages in enumerate(conversations)
    ]


def _locomo_time(text: str) -> str:
    return datetime.strptime(f"{text} +0000", "%I:%M %p on %d %B, %Y %z").isoformat()


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes())
