"""Fits the gate's bar and weights: python -m benchmarks.fit_gate DATA

It is fitted on nine invented projects, and on every second prompt of DATA/prompts.jsonl. The
figures that it prints come from fits that left the project out, and from the other prompts.
"""

import argparse
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.stats.mstats import hdquantiles
from sklearn.linear_model import LogisticRegression

from benchmarks.stores import FIXTURES, read_json_lines, read_projects, recall_sets, scratch_memory
from benchmarks.tasks import CUES_ON_EVERY, coding_entries
from claude_mem.embedding.shared import SharedEncoder
from claude_mem.recall import gate

WHOLE = 70
SMALL_SIZES = (2, 7, 24)
SILENCE = 0.915
"""Of prompts that no memory answers, with cues and without. It sets the bar for each."""
CUES = gate.Signs._fields.index("cues")
KINDS = ("answerable", "no answer", "unrelated")
RELEVANCE_PARTS = ("meaning", "keywords", "path")


@dataclass(frozen=True)
class Trial:
    project: str
    cues: str
    size: int
    kind: str
    is_for_fitting: bool
    signs: gate.Signs
    relevances: list[float]
    credits: list[float]
    """For each of the five best: its share of the prompt's relevant memories."""


def trials_of(project: dict[str, Any], others: list[dict], real: list[str]) -> Iterator[Trial]:
    draw = random.Random(project["project"])
    unrelated = [(text, set(), "unrelated", at % 2 == 0) for at, text in enumerate(real)]
    labelled = [(query["text"], set(query["relevant"])) for query in project["queries"]]
    unanswered = [(text, keys, "no answer", True) for text, keys in labelled if not keys]
    for cues, every in CUES_ON_EVERY.items():
        entries = coding_entries(project, every)
        keys = draw.sample(list(entries), len(entries))
        stores = [(WHOLE, entries)] + [
            (size, {key: entries[key] for key in keys[start : start + size]})
            for size in SMALL_SIZES
            for start in range(0, 24, size)
        ]
        crowd = {
            f"{at}-{key}": entry
            for at, other in enumerate(others)
            for key, entry in coding_entries(other, every).items()
            if entry["type"] != "preference"
        }
        for size, store in [*stores, (8 * WHOLE, entries | crowd)]:
            wanted = [(text, keys & store.keys(), "answerable", True) for text, keys in labelled]
            prompts = [prompt for prompt in wanted if prompt[1]]
            for group in (unanswered, unrelated):
                prompts += (
                    group if size == WHOLE else draw.sample(group, min(len(group), 2 * size, 60))
                )
            for kind, is_for_fitting, *found in _ask(store, prompts):
                yield Trial(project["project"], cues, size, kind, is_for_fitting, *found)


def _ask(store: dict[str, Any], prompts: list[tuple]) -> Iterator[tuple]:
    signs = []

    def no_bar(matcher, ranked):
        signs.append(gate.signs_of(matcher, ranked) if matcher.has_meaning else None)
        return -100

    with scratch_memory(store, watch=True) as memory, patch.object(gate, "bar_for", no_bar):
        for text, keys, kind, is_for_fitting in prompts:
            hits = memory.recall(text, dry_run=True, standing=False).relevant
            if signs[-1] is None:  # It has no subject, and is never answered.
                yield kind, False, gate.Signs(*[0] * len(gate.WEIGHTS)), [-100.0], [0.0]
                continue
            relevances = [sum(hit.parts[part] for part in RELEVANCE_PARTS) for hit in hits]
            credits = [(hit.id in keys) / max(1, len(keys)) for hit in hits]
            yield kind, is_for_fitting, signs[-1], relevances, credits


def fit(trials: list[Trial]) -> tuple[float, np.ndarray]:
    """Each kind of prompt weighs the same, and the whole stores as much as all other sizes."""
    used = [trial for trial in trials if trial.is_for_fitting]
    groups = [(trial.size, trial.kind) for trial in used]
    counts = {group: groups.count(group) for group in set(groups)}
    weights = [
        (sum(trial.credits) if trial.kind == "answerable" else 1)
        * (1 + len(SMALL_SIZES) * (trial.size == WHOLE))
        * len(used)
        / counts[group]
        for trial, group in zip(used, groups, strict=True)
    ]
    rows = [(max(trial.relevances), *trial.signs) for trial in used]
    labels = [trial.kind == "answerable" for trial in used]
    found = LogisticRegression(C=100, max_iter=1_000).fit(rows, labels, weights).coef_[0]
    slopes = -found[1:] / found[0]
    slopes[CUES] = 0
    bare, cued = (_silencing_bar(trials, cues, slopes) for cues in ("no cues", "cues"))
    slopes[CUES] = cued - bare
    return bare, slopes


def _silencing_bar(trials: list[Trial], cues: str, slopes: np.ndarray) -> float:
    unanswered = (t for t in trials if (t.size, t.kind, t.cues) == (WHOLE, "no answer", cues))
    excess = [max(trial.relevances) - slopes @ trial.signs for trial in unanswered]
    # Smoothed, or the bar would hang on a single prompt.
    return float(hdquantiles(excess, [SILENCE])[0])


def shown(trial: Trial, bar: float, slopes: np.ndarray) -> list[float]:
    needed, best = np.clip(bar + slopes @ trial.signs, *gate.BAR_RANGE), max(trial.relevances)
    needed = min(best, gate.needed_beside(best)) if best >= needed else needed
    return [c for c, r in zip(trial.credits, trial.relevances, strict=True) if r >= needed]


def report(trials: list[Trial]) -> None:
    fits = {
        name: fit([trial for trial in trials if trial.project != name])
        for name in {trial.project for trial in trials}
    }
    print("entries  cues            recall  precision  silent: no answer  unrelated")
    for size, cues in sorted({(trial.size, trial.cues) for trial in trials}):
        found: dict[str, list[list[float]]] = {kind: [] for kind in KINDS}
        for trial in trials:
            is_unseen = trial.kind != "unrelated" or not trial.is_for_fitting
            if (trial.size, trial.cues) == (size, cues) and is_unseen:
                found[trial.kind].append(shown(trial, *fits[trial.project]))
        answers = found.pop("answerable")
        shares = [list(map(sum, answers)), [credit > 0 for one in answers for credit in one]]
        shares += [[not one for one in group] for group in found.values()]
        print(f"{size:<8} {cues:<14}", *(f"{100 * np.mean(share):9.1f}" for share in shares))
    bar, slopes = fit(trials)
    print(f"BAR = {bar:.3f}\nWEIGHTS = {gate.Signs(*slopes.round(3).tolist())}")


def collect(data: Path) -> list[Trial]:
    projects = recall_sets() + read_projects(FIXTURES / "recall")
    real = [row["text"] for row in read_json_lines(data / "prompts.jsonl")]
    encode, encoders = SharedEncoder.encode, []
    vector_of = cache(lambda text, role: encode(encoders[-1], [text], role))

    def embed_once(encoder, texts, role):
        encoders[:] = [encoder]
        return np.vstack([vector_of(text, role) for text in texts])

    os.environ["TQDM_DISABLE"] = "1"
    with patch.object(SharedEncoder, "encode", embed_once):
        return [
            trial
            for project in projects
            for trial in trials_of(project, [p for p in projects if p is not project], real)
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    report(collect(parser.parse_args().data))
