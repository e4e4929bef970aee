"""The labelled sets, each as entries to store and queries to ask of them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.stores import recall_sets

CUES_ON_EVERY = {"no cues": None, "cues": 1, "half with cues": 2}
TURN_ID = re.compile(r"D:?(\d+):(\d+)")
UNANSWERABLE_CATEGORY = 5


@dataclass(frozen=True)
class Task:
    entries: dict[str, dict[str, Any]]
    queries: list[tuple[str, set[str]]]
    """Each with the ids of its relevant entries, if it has any."""
    limit: int

    @property
    def texts(self) -> dict[str, str]:
        """For tools without cues, which get them as part of the text."""
        return {
            key: "\n".join([entry["content"], *entry.get("cues", [])])
            for key, entry in self.entries.items()
        }

    @property
    def answerable(self) -> list[tuple[str, set[str]]]:
        return [(text, keys) for text, keys in self.queries if keys]


def coding_entries(project: dict[str, Any], cues_on_every: int | None) -> dict[str, dict[str, Any]]:
    return {
        memory["key"]: {
            "content": memory["content"],
            "type": memory["type"],
            "cues": memory["cues"] if cues_on_every and position % cues_on_every == 0 else [],
        }
        for position, memory in enumerate(project["memories"])
    }


def coding_tasks(data: Path, cues_on_every: int | None) -> list[Task]:
    return [
        Task(
            coding_entries(project, cues_on_every),
            [(query["text"], set(query["relevant"])) for query in project["queries"]],
            limit=5,
        )
        for project in recall_sets(data)
    ]


def locomo_tasks(data: Path) -> list[Task]:
    return list(map(_locomo_task, json.loads((data / "locomo.json").read_bytes())))


def _locomo_task(sample: dict[str, Any]) -> Task:
    entries = {
        key: {"content": f"{turn['speaker']}: {turn['text']}"}
        for name, turns in sample["conversation"].items()
        if re.fullmatch(r"session_\d+", name)
        for turn in turns
        for key in turn_keys(turn["dia_id"])
    }
    queries = [
        (question["question"], turn_keys(" ".join(question["evidence"])) & entries.keys())
        for question in sample["qa"]
        if question["category"] != UNANSWERABLE_CATEGORY
    ]
    return Task(entries, [query for query in queries if query[1]], limit=10)


def turn_keys(ids: str) -> set[str]:
    """A few of the set's ids are mistyped, or several to a string."""
    return {f"d{int(session)}-{int(turn)}" for session, turn in TURN_ID.findall(ids)}
