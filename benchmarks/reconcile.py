"""What adding one statement does to another: python -m benchmarks.reconcile"""

import argparse
from collections import Counter
from typing import Any

from benchmarks.stores import FIXTURES, read_json_lines, scratch_memory

SETS = {"coding": "coding/reconcile.jsonl", "held out": "held-out/reconcile.jsonl"}
RESULTS = ("duplicate", "superseded", "similar", "both kept")
WRONG = {
    "duplicate": ("similar", "both kept"),
    "update": ("duplicate", "both kept"),
    "distinct": ("duplicate", "superseded"),
}


def result_of(old: str, new: str) -> str:
    with scratch_memory({}) as memory:
        first, second = memory.add(old), memory.add(new)
    if second.action != "added":
        return second.action
    return "similar" if first.id in second.similar else "both kept"


def measure(pairs: list[dict[str, Any]], *, show: bool = False) -> dict[str, Counter[str]]:
    """For each relation, how often each result came."""
    counts: dict[str, Counter[str]] = {relation: Counter() for relation in WRONG}
    for pair in pairs:
        result = result_of(pair["old"], pair["new"])
        counts[pair["relation"]][result] += 1
        if show and result in WRONG[pair["relation"]]:
            print(f"  {pair['relation']}, {result}: {pair['old']} | {pair['new']}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="Print the coding set's mistakes.")
    show = parser.parse_args().show
    for name, file in SETS.items():
        counts = measure(read_json_lines(FIXTURES / file), show=show and name == "coding")
        for relation, results in counts.items():
            cells = "   ".join(f"{result} {results[result]:2}" for result in RESULTS)
            print(f"{name:<10}{results.total()} {relation:<11}{cells}")


if __name__ == "__main__":
    main()
