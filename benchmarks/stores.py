"""Scratch stores for benchmarks, away from the user's own HOME."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from claude_mem import Memory

FIXTURES = Path(__file__).parents[1] / "fixtures"


@contextmanager
def scratch_memory(entries: Mapping[str, dict[str, Any]], **options: Any) -> Iterator[Memory]:
    """A Memory over a new store that holds `entries`, by id."""
    with tempfile.TemporaryDirectory() as folder:
        entries_folder = Path(folder, "repo", ".claude-mem", "entries")
        entries_folder.mkdir(parents=True)
        for name, fields in entries.items():
            (entries_folder / f"{name}.json").write_text(json.dumps(fields), encoding="utf-8")
        with (
            patch.dict(os.environ, CMEM_HOME=str(Path(folder, "home"))),
            Memory.open(Path(folder, "repo"), **options) as memory,
        ):
            yield memory


def read_json_lines(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]
