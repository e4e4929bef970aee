"""Capture quality: python -m benchmarks.capture [DATA]

DATA may hold prompts.jsonl: real prompts, of which few should yield a memory. With
CMEM_EXTRACTOR=api and a key, this measures Claude's extractor, and spends tokens on it.
"""

import argparse
import os
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.stores import FIXTURES, read_json_lines, recall_sets, scratch_memory
from claude_mem import Outcome

SETS = {"coding": "coding/capture.jsonl", "held out": "held-out/capture.jsonl"}
FIGURES = (
    *("requests", "requests live", "live", "live and right", "live and whole"),
    *("suggested", "suggested and right"),
)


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


def measure(cases: list[dict[str, Any]], *, show: bool = False) -> dict[str, int]:
    """Counts of messages. An entry is whole if it holds all the words that its label asks for."""
    counts = Counter(dict.fromkeys(FIGURES, 0))
    for case, kept in zip(cases, kept_of([case["text"] for case in cases]), strict=True):
        live, is_request = _live(kept), case["kind"] == "explicit"
        counts["requests"] += is_request
        counts["requests live"] += is_request and bool(live)
        if kept:
            status = "live" if live else "suggested"
            counts[status] += 1
            counts[f"{status} and right"] += case["remember"]
            counts["live and whole"] += bool(live) and case["remember"] and _is_whole(case, live)
        if show and ((kept and not case["remember"]) or (is_request and not live)):
            print(f"  {case['text']!r} -> {[one.content for one in kept]}")
    return counts


def corrections_from(texts: list[str]) -> list[Outcome]:
    """What messages that correct nothing are taken to correct, in each of the coding stores."""
    found = []
    for project in recall_sets():
        entries = {one["key"]: {"content": one["content"]} for one in project["memories"]}
        with scratch_memory(entries) as memory:
            outcomes = memory.capture([{"role": "user", "content": text} for text in texts])
            found += [o for o in outcomes if o.id and "corrects" in memory.get(o.id).source]
    return found


def _live(kept: list[Outcome]) -> list[Outcome]:
    return [one for one in kept if one.action != "pending"]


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
        print(f"{name:<10}", ", ".join(f"{label} {x}" for label, x in figures.items()))
    if (prompts := options.data / "prompts.jsonl").exists():
        texts = [prompt["text"] for prompt in read_json_lines(prompts)]
        found, corrections = kept_of(texts), corrections_from(texts)
        live = sum(bool(_live(kept)) for kept in found)
        print(
            f"{len(texts)} real prompts: live {live}, suggested {sum(map(bool, found)) - live}, "
            f"corrections {len(corrections)}"
        )
        for one in (one for kept in (*found, corrections) for one in kept):
            print(f"  {one.action}: {one.content}")


if __name__ == "__main__":
    main()
