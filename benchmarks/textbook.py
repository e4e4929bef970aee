"""What plain cosines and fixed thresholds come to: python -m benchmarks.textbook"""

from statistics import mean

import numpy as np

from benchmarks.stores import FIXTURES, read_json_lines
from benchmarks.tasks import coding_tasks
from claude_mem.core.settings import DEFAULT_MODEL
from claude_mem.embedding.encoder import Encoder
from claude_mem.embedding.prepared import PreparedModel

MODELS = ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", DEFAULT_MODEL)
RELEVANT, DUPLICATE = 0.65, 0.85


def recall_figures(encoder: Encoder) -> dict[str, float]:
    found, passed, silent = [], [], []
    for task in coding_tasks(FIXTURES, cues_on_every=None):
        keys, notes = list(task.texts), encoder.encode(list(task.texts.values()), "document")
        for text, wanted in task.queries:
            cosines = notes @ encoder.encode([text], "query")[0]
            best = {keys[at]: cosines[at] for at in np.argsort(-cosines)[: task.limit]}
            shown = {key for key, cosine in best.items() if cosine >= RELEVANT}
            if wanted:
                found.append(len(wanted & best.keys()) / len(wanted))
                passed.append(len(wanted & shown) / len(wanted))
            else:
                silent.append(not shown)
    return {"top 5": mean(found), f"past {RELEVANT}": mean(passed), "silent": mean(silent)}


def merge_figures(encoder: Encoder) -> dict[str, float]:
    merged: dict[str, list[bool]] = {}
    for pair in read_json_lines(FIXTURES / "coding" / "reconcile.jsonl"):
        old, new = encoder.encode([pair["old"], pair["new"]], "document")
        merged.setdefault(pair["relation"], []).append(bool(old @ new >= DUPLICATE))
    return {f"{relation} merged": mean(verdicts) for relation, verdicts in merged.items()}


if __name__ == "__main__":
    for model in MODELS:
        encoder = PreparedModel.named(model).open()
        figures = recall_figures(encoder) | merge_figures(encoder)
        print(
            model, *(f"  {name}: {100 * share:.1f}%" for name, share in figures.items()), sep="\n"
        )
