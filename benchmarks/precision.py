"""What recall tells in other conditions than the gate's fit: python -m benchmarks.precision DATA

It uses the nine invented projects, whose entries have no cues here.
"""

import argparse
import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

from benchmarks.stores import FIXTURES, read_json_lines, read_projects, recall_sets, scratch_memory
from benchmarks.tasks import coding_entries

Query = tuple[str, set[str]]
RECALL = "mcp__cmem__recall"


def conversation(prompt: str, fetched: str) -> list[dict[str, Any]]:
    """As Claude Code writes it. The answer says nothing, so that only the prompt can help."""
    call = {"type": "tool_use", "id": "call", "name": RECALL, "input": {}}
    found = f"The best match is {fetched} (fact, project)."
    result = {"type": "tool_result", "tool_use_id": "call", "content": found}
    turns = [("user", prompt), ("assistant", [call]), ("user", [result]), ("assistant", "Done.")]
    return [
        {"role": role, "content": content, "uuid": f"{hash(prompt)}-{at}", "toolUseResult": {}}
        for at, (role, content) in enumerate(turns)
    ]


def in_pairs(queries: list[Query]) -> list[Query]:
    asked = random.Random(0).sample(answerable := [q for q in queries if q[1]], len(answerable))
    pairs = zip(asked[::2], asked[1::2], strict=False)
    return [(f"{first}\n{second}", one | other) for (first, one), (second, other) in pairs]


def measure(
    past_prompt: Callable[[dict[str, Any]], str] | None = None,
    asked: Callable[[list[Query]], list[Query]] = list,
    *,
    cues: int = 0,
) -> Iterator[str]:
    shares: dict[str, list[float]] = defaultdict(list)
    for project in recall_sets() + read_projects(FIXTURES / "recall"):
        entries = coding_entries(project, 1)
        entries = {key: one | {"cues": one["cues"][:cues]} for key, one in entries.items()}
        with scratch_memory(entries) as memory:
            for one in project["memories"] if past_prompt else ():
                memory.capture(conversation(past_prompt(one), one["key"]), one["key"])
            for text, keys in asked([(q["text"], set(q["relevant"])) for q in project["queries"]]):
                told = {hit.id for hit in memory.recall(text, dry_run=True).relevant}
                if keys:
                    shares["recall"].append(len(told & keys) / len(keys))
                    shares["precision"] += [key in keys for key in told]
                else:
                    shares["silent"].append(not told)
    return (f"{100 * mean(map(float, one)):10.1f}" for one in shares.values())


def main(data: Path | None) -> None:
    def show(name: str, figures: Iterator[str]) -> None:
        print(f"{name:44}", *figures, flush=True)

    os.environ["TQDM_DISABLE"] = "1"
    print(f"{'':44}     recall  precision     silent")
    show("As they are", measure())
    show("Two prompts in one", measure(asked=in_pairs))
    with patch.dict(os.environ, CMEM_MODEL="none"):
        show("No model", measure())
        show("No model, fetched once", measure(lambda one: one["cues"][0]))
    show("Each fetched once", measure(lambda one: one["cues"][0]))
    show("The same prompts, written in as cues", measure(cues=1))
    if data:
        real = [row["text"] for row in read_json_lines(data / "prompts.jsonl")]
        draw = random.Random(0)
        show("Each fetched once, after an unrelated prompt", measure(lambda _: draw.choice(real)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    main(parser.parse_args().data)
