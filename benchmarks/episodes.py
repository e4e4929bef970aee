"""What episodes tell, beside mem0 and BM25: python -m benchmarks.episodes [DATA] [--peers DIR]

DATA holds sde/, prefeval/, locomo.json and prompts.jsonl. Without it only the project's own
model-written sets are measured. CMEM_MODEL=none measures keywords alone.
"""

import argparse
import os
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks import histories
from benchmarks.histories import START, Past
from benchmarks.stores import FIXTURES, read_json_lines
from claude_mem import Memory
from claude_mem.core.conversation import Line, Turn
from claude_mem.core.settings import Settings
from claude_mem.core.text import estimate_tokens, within_tokens
from claude_mem.episodes import jobs

Rank = Callable[[dict[str, str], list[str]], list[list[str]]]
RANKED = 20
SEEDS = range(3)


@contextmanager
def memory_of(past: Past) -> Iterator[Memory]:
    """Nothing is reviewed, and nobody's own transcripts are read."""
    with tempfile.TemporaryDirectory() as folder:
        (repo := Path(folder, "repo")).mkdir()
        places = {name: str(Path(folder, name)) for name in ("CMEM_HOME", "CLAUDE_CONFIG_DIR")}
        histories.write_commits(repo, past.commits)
        with patch.dict(os.environ, places), Memory.open(Memory.init(repo).parent) as memory:
            for number, conversation in enumerate(past.conversations):
                memory.capture(conversation, f"s{number}")
            memory.learn()
            yield memory


def measure(pasts: Iterable[Past], real_prompts: Sequence[str] = ()) -> dict[str, float]:
    """Percentages, and the tokens of a recall that answers."""
    found: dict[str, list[float]] = defaultdict(list)
    for past in pasts:
        with memory_of(past) as memory:
            for question in past.questions:
                text = memory.recall(question.prompt, dry_run=True).text
                found["answered"].append(100 * (is_answered := question.is_answered(text)))
                found["tokens"] += [estimate_tokens(text)] * is_answered
            for name, prompts in (("unrelated", past.unrelated), ("real", real_prompts)):
                recalls = (memory.recall(prompt, dry_run=True) for prompt in prompts)
                found[f"silent on {name}"] += [100 * (not one.episodes) for one in recalls]
    return {name: statistics.mean(values) for name, values in found.items() if values}


def measure_splitting(pasts: Iterable[Past]) -> dict[str, float]:
    """Percentages of the user's turns, in the conversations that mark where each job opens."""
    found: dict[str, list[float]] = defaultdict(list)
    for talk in (talk for past in pasts for talk in past.conversations if "opens_job" in talk[0]):
        turns = (Turn(str(at), m["role"], START, m["content"]) for at, m in enumerate(talk))
        starts = {job[0].line.turn.id for job in jobs.split(Line(one, 0, b"") for one in turns)}
        for at, message in enumerate(talk[1:], 1):
            if message.get("opens_job"):
                found["new jobs found"].append(100 * (str(at) in starts))
            elif message["role"] == "user":
                found["replies kept with their job"].append(100 * (str(at) not in starts))
    return {name: statistics.mean(values) for name, values in found.items()}


def measure_ranker(pasts: Iterable[Past], rank: Rank) -> float:
    """Each turn and commit is a memory, and the best fill the same budget, with no gate."""
    answered = []
    for past in pasts:
        texts = [message["content"] for talk in past.conversations for message in talk]
        texts += [f"{commit['subject']}\n{commit['body']}" for commit in past.commits]
        by_key = {str(key): text for key, text in enumerate(texts)}
        rankings = rank(by_key, [question.prompt for question in past.questions])
        for question, keys in zip(past.questions, rankings, strict=True):
            text = within_tokens("\n".join(by_key[key] for key in keys), Settings().budget)
            answered.append(100 * question.is_answered(text))
    return statistics.mean(answered)


def measure_locomo(data: Path) -> float:
    shares = []
    for conversations, queries in histories.locomo(data):
        with memory_of(Past([], conversations)) as memory:
            for text, evidence in queries:
                turns = {one.turn for one in memory.episodes(text, limit=10)}
                shares.append(100 * len(turns & evidence) / len(evidence))
    return statistics.mean(shares)


def live_entries(prompts: Sequence[str]) -> float:
    """The share of prompts that made one, each as a conversation of its own."""
    with memory_of(Past([], [[{"role": "user", "content": one}] for one in prompts])) as memory:
        return 100 * len({item.source["session"] for item in memory.list()}) / len(prompts)


def _rankers(peers: Path | None) -> dict[str, Rank]:
    from benchmarks import bm25
    from benchmarks.peers import Peer

    rankers: dict[str, Rank] = {"BM25": lambda texts, asked: bm25.rankings(texts, asked, RANKED)}
    if peers:
        (mem0 := Peer("mem0", peers / "mem0")).install()
        rankers["mem0"] = lambda texts, asked: mem0.search(mem0.store_of(texts), asked, RANKED)[
            "rankings"
        ]
    return rankers


def _row(name: str, figures: dict[str, float]) -> None:
    print(f"{name:<22}", "   ".join(f"{label} {x:.1f}" for label, x in figures.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--peers", type=Path, help="Where mem0 is installed and keeps its stores.")
    options = parser.parse_args()
    data = options.data
    real = [one["text"] for one in read_json_lines(data / "prompts.jsonl")] if data else []
    for folder in ("episodes", "held-out/episodes"):
        pasts = list(histories.projects(FIXTURES / folder))
        for language, is_english in (("English", True), ("Chinese", False)):
            chosen = [past for past in pasts if past.is_english == is_english]
            _row(f"{folder}, {language}", measure(chosen) | measure_splitting(chosen))
    _row("people", measure(histories.people()))
    if not data:
        return
    sets = {
        "sde chats": [histories.sde_chats(data, "chat", seed) for seed in SEEDS],
        "sde amended": [histories.sde_chats(data, "amended", seed) for seed in SEEDS],
        "sde commits": [histories.sde_commits(data)],
        "prefeval": list(histories.prefeval(data)),
    }
    rankers = _rankers(options.peers)
    for name, pasts in sets.items():
        others = {peer: measure_ranker(pasts, rank) for peer, rank in rankers.items()}
        _row(name, measure(pasts, real) | others)
    _row("LoCoMo", {"evidence in the top 10": measure_locomo(data)})
    _row("real prompts", {"made a live entry": live_entries(real)})


if __name__ == "__main__":
    main()
