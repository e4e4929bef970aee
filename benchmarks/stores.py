"""Scratch stores for benchmarks, away from the user's own HOME."""

import itertools
import json
import os
import random
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

from claude_mem import Memory

FIXTURES = Path(__file__).parents[1] / "fixtures"


@contextmanager
def scratch_memory(entries: Mapping[str, dict[str, Any]], **options: Any) -> Iterator[Memory]:
    """A Memory over a new store that holds `entries`, by id."""
    with tempfile.TemporaryDirectory() as folder:
        write_entries(Path(folder, "repo"), entries)
        with (
            patch.dict(os.environ, CMEM_HOME=str(Path(folder, "home"))),
            Memory.open(Path(folder, "repo"), **options) as memory,
        ):
            yield memory


def write_entries(repo: Path, entries: Mapping[str, dict[str, Any]]) -> None:
    (folder := repo / ".claude-mem" / "entries").mkdir(parents=True)
    for name, fields in entries.items():
        (folder / f"{name}.json").write_text(json.dumps(fields), encoding="utf-8")


def recall_sets(data: Path = FIXTURES) -> list[dict[str, Any]]:
    return read_projects(data / "coding" / "recall")


def read_projects(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(file.read_bytes()) for file in sorted(folder.glob("*.json"))]


def many_entries(count: int) -> dict[str, dict[str, Any]]:
    """The coding set's memories over and over, each time said of another module."""
    memories = itertools.cycle(one for project in recall_sets() for one in project["memories"])
    return {
        f"n{number}": {"content": f"Module {number}: {one['content']}", "type": one["type"]}
        for number, one in zip(range(count), memories, strict=False)
    }


def with_dates(entries: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """In a random order. Only dated entries have newer ones, which a recall must look for."""
    draw, start = random.Random(0), datetime(2026, 1, 1, tzinfo=UTC)
    return {
        key: entry | {"created_at": str(start + timedelta(minutes=draw.randrange(500_000)))}
        for key, entry in entries.items()
    }


def read_json_lines(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]
