"""Fits the local channel's scorer on fixtures/capture: python -m benchmarks.fit_scorer"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.stores import FIXTURES, read_json_lines
from claude_mem.capture import prose
from claude_mem.capture.rules import finding, scorer
from claude_mem.capture.rules.sentences import sentences_in

LEAST_SEEN = 2
LEAST_WEIGHT = 0.02
LOOSENESS = 2.0


def examples_of(case: dict[str, Any]) -> Iterator[tuple[dict[str, float], bool]]:
    """A label is the message's. Its lasting sentences are those with the words to be kept."""
    for sentence in sentences_in(prose.own_words(prose.said(case["text"], contacts=True))):
        found = finding.find(sentence)
        lasts = any(part.casefold() in sentence.text.casefold() for part in case["must_contain"])
        if lasts or not (case["remember"] and found and found.sign is not finding.Sign.UNSIGNED):
            verdict = found.sign.name if found else finding.Sign.UNSIGNED.name
            yield scorer.features_of(sentence, verdict), lasts and case["remember"]


def fit(cases: Iterable[dict[str, Any]]) -> dict[str, float]:
    examples = [example for case in cases for example in examples_of(case)]
    seen = Counter(name for features, _ in examples for name in features)
    rows = [{name: x for name, x in row.items() if seen[name] >= LEAST_SEEN} for row, _ in examples]
    vectorizer, model = DictVectorizer(), LogisticRegression(C=LOOSENESS, max_iter=2_000)
    model.fit(vectorizer.fit_transform(rows), [lasts for _, lasts in examples])
    weights = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    kept = {name: round(weight, 2) for name, weight in weights if abs(weight) >= LEAST_WEIGHT}
    return {scorer.BIAS: round(float(model.intercept_[0]), 2)} | kept


def main() -> None:
    files = sorted(FIXTURES.glob("capture/*.jsonl"))
    weights = fit(case for file in files for case in read_json_lines(file))
    target = Path(scorer.__file__).with_name(scorer.WEIGHTS_FILE)
    target.write_text(json.dumps(weights, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
    print(f"Wrote {len(weights):,} weights to {target}")


if __name__ == "__main__":
    main()
