"""Fits the gate's bar and weights: python -m benchmarks.fit_gate DATA

It is fitted on nine invented projects, and on every second prompt of DATA/prompts.jsonl. The
figures that it prints come from fits that left the project out, and from the other prompts.
"""

import argparse
import os
import random
from collections import Counter, defaultdict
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
SILENCE = {"no cues": 0.92, "cues": 0.925}
"""Of prompts that no memory answers. It sets the bar for each."""
CUES = gate.Signs._fields.index("cues")
KINDS = ("answerable", "no answer", "unrelated")


@dataclass(frozen=True)
class Trial:
    project: str
    cues: str
    size: int
    kind: str
    is_for_fitting: bool
    is_in_the_other_language: bool
    signs: gate.Signs
    relevances: list[float]
    needed_beside_the_best: list[float]
    credits: list[float]
    """For each of the five best: its share of the prompt's relevant memories."""


def trials_of(project: dict[str, Any], others: list[dict], real: list[str]) -> Iterator[Trial]:
    draw = random.Random(project["project"])
    unrelated = [(text, set(), "unrelated", at % 2 == 0) for at, text in enumerate(real)]
    labelled = [(query["text"], set(query["relevant"])) for query in project["queries"]]
    unanswered = [(text, keys, "no answer", True) for text, keys in labelled if not keys]
    foreign = {query["text"] for query in project["queries"] if query["kind"] == "crosslingual"}
    for cues, every in CUES_ON_EVERY.items():
        entries = coding_entries(project, every)
        keys = draw.sample(list(entries), len(entries))
        stores = [(WHOLE, entries)] + [
            (size, {key: entries[key] for key in keys[start : start + size]})
            for size in SMALL_SIZES
            for start in range(0, 24 if size == 2 else WHOLE - size + 1, size)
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
            for text, kind, is_fit, *found in _ask(store, prompts):
                yield Trial(project["project"], cues, size, kind, is_fit, text in foreign, *found)


def _ask(store: dict[str, Any], prompts: list[tuple]) -> Iterator[tuple]:
    seen = []

    def no_bar(matcher, ranked):
        seen[:] = matcher, ranked[:5]
        return -100

    with scratch_memory(store, watch=True) as memory, patch.object(gate, "bar_for", no_bar):
        for text, keys, kind, is_for_fitting in prompts:
            memory.recall(text, dry_run=True, standing=False)
            matcher, ranked = seen
            if not matcher.has_meaning:  # It has no subject, and is never answered.
                yield text, kind, False, gate.Signs(*[0] * len(gate.WEIGHTS)), [-100], [0], [0]
                continue
            signs, best = gate.signs_of(matcher, ranked), max(ranked, key=gate.unaided)
            relevances = [one.relevance for one in ranked]
            needs = [gate.needed_beside(best, one, matcher) for one in ranked]
            credits = [(one.record.id in keys) / max(1, len(keys)) for one in ranked]
            yield text, kind, is_for_fitting, signs, relevances, needs, credits


def fit(trials: list[Trial]) -> tuple[float, np.ndarray]:
    """Each kind of prompt weighs the same, and the whole stores as much as all other sizes."""
    used = [trial for trial in trials if trial.is_for_fitting]
    groups = [(trial.size, trial.kind) for trial in used]
    counts = Counter(groups)
    weights = [
        (sum(trial.credits[:2]) if trial.kind == "answerable" else 1)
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
    bare, cued = (_silencing_bar(trials, cues, slopes) for cues in SILENCE)
    slopes[CUES] = cued - bare
    return bare, slopes


def _silencing_bar(trials: list[Trial], cues: str, slopes: np.ndarray) -> float:
    unanswered = (t for t in trials if (t.size, t.kind, t.cues) == (WHOLE, "no answer", cues))
    excess = [max(trial.relevances) - slopes @ trial.signs for trial in unanswered]
    # Smoothed, or the bar would hang on a single prompt.
    return float(hdquantiles(excess, [SILENCE[cues]])[0])


def shown(trial: Trial, bar: float, slopes: np.ndarray) -> list[float]:
    bar = np.clip(bar + slopes @ trial.signs, *gate.BAR_RANGE)
    rows = zip(trial.credits, trial.relevances, trial.needed_beside_the_best, strict=True)
    return [credit for credit, relevance, needed in rows if relevance >= max(bar, needed)]


def report(trials: list[Trial]) -> None:
    fits = {
        name: fit([trial for trial in trials if trial.project != name])
        for name in {trial.project for trial in trials}
    }
    coding = {project["project"] for project in recall_sets()}
    groups: dict[tuple, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.kind != "unrelated" or not trial.is_for_fitting:
            groups[trial.size, "", trial.cues].append(trial)
            if trial.size == WHOLE and trial.project in coding:
                groups[trial.size, "coding set", trial.cues].append(trial)
    print(f"{'':32}    recall precision no answer unrelated  other language")
    for (size, part, cues), group in sorted(groups.items()):
        told = [(trial, shown(trial, *fits[trial.project])) for trial in group]
        answers, *others = ([one for t, one in told if t.kind == kind] for kind in KINDS)
        shares = [list(map(sum, answers)), [credit > 0 for one in answers for credit in one]]
        shares += [[not one for one in other] for other in others]
        shares.append([sum(one) for t, one in told if t.is_in_the_other_language])
        print(f"{size:<5} {part:11} {cues:14}", *(f"{100 * np.mean(s):9.1f}" for s in shares))
    bar, slopes = fit(trials)
    print(f"BAR = {bar:.3f}\nWEIGHTS = {gate.Signs(*slopes.round(3).tolist())}")


def collect(data: Path) -> list[Trial]:
    projects = recall_sets() + read_projects(FIXTURES / "recall")
    real = [row["text"] for row in read_json_lines(data / "prompts.jsonl")]
    encode, encoders = SharedEncoder.encode_with_tokens, []
    embedding_of = cache(lambda text, role: encode(encoders[-1], [text], role)[0])

    def embed_once(encoder, texts, role):
        encoders[:] = [encoder]
        return [embedding_of(text, role) for text in texts]

    os.environ["TQDM_DISABLE"] = "1"
    with patch.object(SharedEncoder, "encode_with_tokens", embed_once):
        return [
            trial
            for project in projects
            for trial in trials_of(project, [p for p in projects if p is not project], real)
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    report(collect(parser.parse_args().data))
