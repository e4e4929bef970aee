"""Capture quality: python -m benchmarks.capture [DATA]

DATA may hold prompts.jsonl: real prompts, of which few should yield a memory. With
CMEM_EXTRACTOR=api and a key, this measures the Claude channel, and spends tokens on it.
"""

import argparse
import os
from pathlib import Path
from typing import Any

from benchmarks.stores import FIXTURES, read_json_lines, scratch_memory
from claude_mem import Outcome

SETS = {"coding": "coding/capture.jsonl", "held out": "held-out/capture.jsonl"}


def kept_of(texts: list[str]) -> list[list[Outcome]]:
    """Each message is a conversation of its own, against an empty store."""
    with scratch_memory({}) as memory:
        found = [
            memory.capture([{"role": "user", "content": text}], f"s{number}", dry_run=True)
            for number, text in enumerate(texts)
        ]
        if memory.spending().calls:
            print(f"Claude: {memory.spending()}")
    return [[one for one in outcomes if one.action != "rejected"] for outcomes in found]


def measure(cases: list[dict[str, Any]], *, show: bool = False) -> dict[str, float]:
    """Percentages. A memory is whole if it holds all the words that its label asks for."""
    pairs = list(zip(cases, kept_of([case["text"] for case in cases]), strict=True))
    right = [(case, kept) for case, kept in pairs if kept and case["remember"]]
    for case, kept in pairs if show else ():
        if bool(kept) != case["remember"] or (kept and not _is_whole(case, kept)):
            print(f"  {case['remember']!s:<5} {case['text']!r} -> {[one.content for one in kept]}")
    return {
        "precision": 100 * len(right) / max(1, sum(bool(kept) for _, kept in pairs)),
        "recall": 100 * len(right) / sum(case["remember"] for case in cases),
        "whole": 100 * sum(_is_whole(*pair) for pair in right) / max(1, len(right)),
    }


def _is_whole(case: dict[str, Any], kept: list[Outcome]) -> bool:
    words = " ".join(one.content for one in kept).casefold()
    return all(part.casefold() in words for part in case.get("must_contain") or ())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=FIXTURES)
    parser.add_argument("--show", action="store_true", help="Print the coding set's mistakes.")
    options = parser.parse_args()
    os.environ.setdefault("CMEM_DAILY_TOKENS", "1000000")
    for name, file in SETS.items():
        figures = measure(read_json_lines(FIXTURES / file), show=options.show and name == "coding")
        print(f"{name:<10}", "   ".join(f"{label} {x:5.1f}" for label, x in figures.items()))
    if (prompts := options.data / "prompts.jsonl").exists():
        found = kept_of([prompt["text"] for prompt in read_json_lines(prompts)])
        print(f"{sum(map(bool, found))} of {len(found)} real prompts yield a memory:")
        for one in (one for kept in found for one in kept):
            print(f"  {one.action}: {one.content}")


if __name__ == "__main__":
    main()
