"""What adding one statement does to another, and which is told: python -m benchmarks.reconcile"""

import argparse
from collections import Counter, defaultdict
from typing import Any

from benchmarks.stores import FIXTURES, read_json_lines, recall_sets, scratch_memory
from benchmarks.tasks import coding_entries
from claude_mem import Memory

SETS = {"coding": "coding/reconcile.jsonl", "held out": "held-out/reconcile.jsonl"}
RESULTS = ("duplicate", "superseded", "similar", "both kept", "lost", "new first")


def stores() -> dict[str, dict[str, dict[str, Any]]]:
    """What a pair is added to."""
    entries = coding_entries(recall_sets()[0], None)
    dated = {key: entry | {"created_at": "2026-01-01"} for key, entry in entries.items()}
    return {"empty": {}, f"among {len(dated)}": dated}


def results_of(memory: Memory, pair: dict[str, Any]) -> list[str]:
    """It leaves the store as it was."""
    before = {item.id for item in memory.list()}
    first, second = memory.add(pair["old"]), memory.add(pair["new"])
    results = [second.action]
    if second.action == "added":
        results = ["similar" if first.id in second.similar else "both kept"]
    live = {item.id for item in memory.list()}
    needed = before | {second.id} | ({first.id} if pair["relation"] == "distinct" else set())
    if not needed <= live or (second.id == first.id and pair["relation"] != "duplicate"):
        results.append("lost")
    recall = memory.recall(pair["old"], dry_run=True)
    if [hit.id for hit in (*recall.relevant, *recall.standing)][:1] == [second.id]:
        results.append("new first")
    for id in {first.id, second.id} - before:
        memory.forget(str(id))
    return results


def measure(
    pairs: list[dict[str, Any]], entries: dict[str, dict[str, Any]], *, show: bool = False
) -> dict[str, Counter[str]]:
    """For each relation, how many `pairs` it has, and how often each result came."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with scratch_memory(entries) as memory:
        for pair in pairs:
            results = results_of(memory, pair)
            counts[pair["relation"]].update(["pairs", *results])
            is_late = pair["relation"] == "update" and "new first" not in results
            if show and (is_late or "lost" in results):
                print(f"  {pair['relation']}, {', '.join(results)}: {pair['old']} | {pair['new']}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="Print the coding set's mistakes.")
    show = parser.parse_args().show
    for name, file in SETS.items():
        for store, entries in stores().items():
            pairs = read_json_lines(FIXTURES / file)
            counts = measure(pairs, entries, show=show and name == "coding")
            for relation, results in sorted(counts.items()):
                cells = "   ".join(f"{result} {results[result]:2}" for result in RESULTS)
                print(f"{name:<10}{store:<10}{results['pairs']} {relation:<11}{cells}")


if __name__ == "__main__":
    main()
