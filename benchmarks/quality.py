"""What is found, and when recall is silent."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean

from benchmarks import bm25
from benchmarks.peers import Peer
from benchmarks.stores import read_json_lines, scratch_memory, with_dates
from benchmarks.tasks import CUES_ON_EVERY, Task, coding_tasks, locomo_tasks

Ranker = Callable[[Task, list[str]], list[list[str]]]


def ranking_rows(data: Path, peers: Sequence[Peer]) -> Iterator[list[str]]:
    rankers: dict[str, Ranker] = {"claude_mem": _ours}
    rankers |= {peer.name: partial(_theirs, peer) for peer in peers}
    rankers["BM25"] = lambda task, queries: bm25.rankings(task.texts, queries, task.limit)
    sets = {
        f"Coding, {name}, top 5": coding_tasks(data, every) for name, every in CUES_ON_EVERY.items()
    }
    if (data / "locomo.json").exists():
        sets["LoCoMo, top 10"] = locomo_tasks(data)
    yield ["Share of the relevant entries found", *rankers]
    for name, tasks in sets.items():
        yield [name, *(_percent(_shares(ranker, tasks)) for ranker in rankers.values())]


def gate_rows(data: Path) -> Iterator[list[str]]:
    file = data / "prompts.jsonl"
    unrelated = [row["text"] for row in read_json_lines(file)] if file.exists() else []
    yield ["Coding", "Recall", "Precision", "Silent, no answer", "Silent, unrelated: by store"]
    for is_dated, (name, every) in product((False, True), CUES_ON_EVERY.items()):
        shares: dict[str, list[float]] = defaultdict(list)
        by_store = []
        for task in coding_tasks(data, every):
            with scratch_memory(with_dates(task.entries) if is_dated else task.entries) as memory:
                for text, wanted in task.queries:
                    shown = {hit.id for hit in memory.recall(text).relevant}
                    if wanted:
                        shares["recall"].append(len(shown & wanted) / len(wanted))
                        shares["precision"] += [key in wanted for key in shown]
                    else:
                        shares["silent"].append(not shown)
                by_store.append([not memory.recall(text).relevant for text in unrelated])
        figures = (_percent(shares[figure]) for figure in ("recall", "precision", "silent"))
        silences = ", ".join(map(_percent, filter(None, by_store)))
        yield [name + ", dated" * is_dated, *figures, silences]


def _ours(task: Task, queries: list[str]) -> list[list[str]]:
    with scratch_memory(task.entries) as memory:
        return [[hit.id for hit in memory.search(query, task.limit)] for query in queries]


def _theirs(peer: Peer, task: Task, queries: list[str]) -> list[list[str]]:
    return peer.search(peer.store_of(task.texts), queries, task.limit)["rankings"]


def _shares(ranker: Ranker, tasks: Sequence[Task]) -> Iterator[float]:
    for task in tasks:
        queries, labels = zip(*task.answerable, strict=True)
        for found, wanted in zip(ranker(task, list(queries)), labels, strict=True):
            yield len(wanted.intersection(found)) / len(wanted)


def _percent(shares: Iterator[float] | list) -> str:
    return f"{100 * mean(map(float, shares)):.1f}"
