"""How likely a sentence is to last: a linear model over its words and the signs that it shows.

`python -m benchmarks.fit_scorer` makes the weights.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cache
from importlib.resources import files
from itertools import pairwise

import msgspec

from claude_mem.capture.rules.clauses import masked
from claude_mem.capture.rules.languages import signs_for
from claude_mem.capture.rules.sentences import Sentence
from claude_mem.capture.rules.signs import Signs
from claude_mem.capture.stack import TECHNOLOGY
from claude_mem.text import UNSPACED

WEIGHTS_FILE = "weights.json"
BIAS = "bias"
SIGN_NAMES = [one.name for one in fields(Signs) if one.name not in ("full_stop", "opens_plainly")]
CODE = re.compile(
    r"`[^`]*`|(?<![A-Za-z\d])[A-Za-z\d]*(?:[A-Za-z\d][_/.][A-Za-z]|[a-z][A-Z])[\w/.]*", re.ASCII
)
TOKEN = re.compile(rf"[{UNSPACED}]|[A-Za-z]+|\d+|[,:，：\"“]")
CONTEXT_WEIGHT = 0.5
SIGN_WEIGHT = 1.5


def chance_to_last(sentence: Sentence, verdict: str) -> float:
    weights = _weights()
    features = features_of(sentence, verdict)
    score = weights[BIAS] + sum(weights.get(name, 0) * x for name, x in features.items())
    return 1 / (1 + math.exp(-max(score, -50)))


def features_of(sentence: Sentence, verdict: str) -> dict[str, float]:
    """`verdict` is what the rules alone make of it."""
    tokens = _tokens(sentence.bare)
    words = set(_grams(tokens))
    # A long sentence must not gain or lose by its length alone.
    features = dict.fromkeys(words, 4 / math.sqrt(len(words) + 8))
    for text in (sentence.previous, sentence.following):
        signs, bare = signs_for(text), masked(text)
        nearby = (
            f"near:{name}" for name in SIGN_NAMES if text and getattr(signs, name).search(bare)
        )
        features |= dict.fromkeys(nearby, CONTEXT_WEIGHT)
    if not (sentence.previous or sentence.following):
        features["alone"] = CONTEXT_WEIGHT
    marks = [f"rules:{verdict}", f"length:{min(len(tokens), 40).bit_length()}", *_signs(sentence)]
    return features | dict.fromkeys(marks, SIGN_WEIGHT)


def _signs(sentence: Sentence) -> Iterator[str]:
    cores = [clause.core for clause in sentence.clauses if clause.core]
    for name in SIGN_NAMES:
        pattern = getattr(sentence.signs, name)
        if pattern.search(sentence.bare) or any(map(pattern.search, cores)):
            yield f"sign:{name}"
        if cores and pattern.search(cores[0]):
            yield f"opens:{name}"


def _tokens(text: str) -> list[str]:
    """Which tool, file or number it is says nothing about whether the sentence lasts."""
    text = TECHNOLOGY.sub(" TOOL ", CODE.sub(" CODE ", text.replace("'", "")))
    found = (word if word in ("TOOL", "CODE") else word.lower() for word in TOKEN.findall(text))
    return [
        "0" if word.isdigit() else {"，": ",", "：": ":", "“": '"'}.get(word, word)
        for word in found
    ]


def _grams(tokens: list[str]) -> Iterator[str]:
    yield from tokens
    yield from map(" ".join, pairwise(["^", *tokens, "$"]))
    yield from (
        f"-{ending}"
        for t in tokens
        for ending in ("ed", "ing", "s")
        if len(t) > 4 and t.endswith(ending)
    )


@cache
def _weights() -> Mapping[str, float]:
    data = files(__package__).joinpath(WEIGHTS_FILE).read_bytes()
    return msgspec.json.decode(data, type=dict[str, float])
