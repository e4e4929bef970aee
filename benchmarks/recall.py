"""Recall quality on the coding set: python -m benchmarks.recall [DATA]

DATA holds coding/recall/*.json, and may hold prompts.jsonl: prompts from an unrelated project.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.stores import FIXTURES, read_json_lines, recall_sets, scratch_memory

CUES_ON_EVERY = {"no cues": None, "cues": 1, "half with cues": 2}


def measure(data: Path, cues_on_every: int | None) -> dict[str, float]:
    """Percentages over all the projects' prompts."""
    unrelated_file = data / "prompts.jsonl"
    unrelated = read_json_lines(unrelated_file) if unrelated_file.exists() else []
    shares: dict[str, list[float]] = defaultdict(list)
    for project in recall_sets(data):
        with scratch_memory(_entries(project, cues_on_every)) as memory:
            # All searches go first, because recalls count as use and would move the ranking.
            for query in project["queries"]:
                if wanted := set(query["relevant"]):
                    found = {hit.id for hit in memory.search(query["text"], limit=5)}
                    shares["recall@5"].append(len(found & wanted) / len(wanted))
            for query in project["queries"]:
                shown = {hit.id for hit in memory.recall(query["text"]).relevant}
                if wanted := set(query["relevant"]):
                    shares["past the gate"].append(len(shown & wanted) / len(wanted))
                else:
                    shares["silent, no answer"].append(not shown)
            for prompt in unrelated:
                shares["silent, unrelated"].append(not memory.recall(prompt["text"]).relevant)
    return {name: 100 * mean(values) for name, values in shares.items()}


def _entries(project: dict[str, Any], cues_on_every: int | None) -> dict[str, dict[str, Any]]:
    return {
        memory["key"]: {
            "content": memory["content"],
            "type": memory["type"],
            "cues": memory["cues"] if cues_on_every and position % cues_on_every == 0 else [],
        }
        for position, memory in enumerate(project["memories"])
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=FIXTURES)
    data = parser.parse_args().data
    for name, cues_on_every in CUES_ON_EVERY.items():
        figures = measure(data, cues_on_every)
        print(f"{name:<16}", "   ".join(f"{label} {x:5.1f}" for label, x in figures.items()))


if __name__ == "__main__":
    main()
