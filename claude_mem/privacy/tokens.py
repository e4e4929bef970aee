"""Finds keys and tokens by their shape, with detect-secrets' patterns and a few newer ones."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from claude_mem.privacy.sketch import Run, Sketch
from claude_mem.privacy.spans import Span

SHORTEST = 20
TOKEN_RUN, WORD_RUN = Run("_+/=.:-"), Run("_-")
REST_OF_TOKEN = re.compile(r"(?:[.]?[\w+/=-])++", re.ASCII)
# Some of the library's patterns are quadratic, so they see one short piece at a time.
PIECE = re.compile(r"[^\n]{1,1000}(?:\s|\Z)|[^\n]{1000}")
READ_ELSEWHERE = ("Basic Auth Credentials", "Private Key", "Public IP (ipv4)")

# The library's slow patterns, by the shortest run of [\w-] that a match of theirs holds.
SHORTEST_RUNS = {
    "Cloudant Credentials": 24,
    "Discord Bot Token": 27,
    "Mailchimp Access Key": 32,
    "Telegram Bot Token": 35,
    "IBM Cloud IAM Key": 44,
    "IBM COS HMAC Credentials": 48,
    "SoftLayer Credentials": 64,
}

NEWER_SHAPES = {
    "Anthropic API key": r"sk-ant-[\w-]{16}",
    "API key": r"sk-(?=[\w-]{0,40}[A-Za-z0-9]{20})|(?:gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{30}",
    "GitHub token": r"github_pat_\w{20}|gh[pousr]_[A-Za-z0-9]{20}",
    "Google API key": r"AIza[\w-]{30}|ya29\.[\w-]{20}|GOCSPX-[\w-]{20}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30}",
    "npm token": r"npm_[A-Za-z0-9]{30}",
    "Stripe key": r"(?:[rs]k_(?:live|test)|whsec)_[A-Za-z0-9]{16}",
    "Slack token": r"(?:xox[a-z]|xapp)-\d[\w-]{12}",
    "Alibaba Cloud key": r"LTAI[A-Za-z0-9]{12}",
    "Tencent Cloud key": r"AKID[A-Za-z0-9]{20}",
    "Vault token": r"hv[sb]\.[\w-]{24}",
}
# In a path or after a digest's name, a random run is an id and opens nothing.
LONG_RUN = re.compile(r"(?<![A-Za-z0-9/+_-])[A-Za-z0-9+]{32,}+")
CHANGE_OF_CLASS = re.compile(r"(?=[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z])")
LEAST_CHANGES = 0.28


def find_tokens(sketch: Sketch) -> Iterator[Span]:
    if not sketch.has_run(TOKEN_RUN, SHORTEST):
        return
    text = sketch.text
    shaped = [one for piece in PIECE.finditer(text) for one in _shaped(piece)]
    long_runs = LONG_RUN.finditer(text) if sketch.has_run(TOKEN_RUN, 32) else ()
    random_runs = [run for run in long_runs if _is_random(run[0])]
    # Found once, since a long run may hold the start of a token many times over.
    runs = [run.span() for run in REST_OF_TOKEN.finditer(text)] if shaped or random_runs else []
    for kind, found in shaped:
        first = found.end() - len(found[0].lstrip(' \t=:"'))
        last = _end_of_token(runs, found.start() + len(found[0].rstrip(' \t\n"')))
        is_inside_word = first > 0 and text[first - 1].isascii() and text[first - 1].isalnum()
        if last - first >= SHORTEST and not is_inside_word:
            yield Span(first, last, kind)
    for run in random_runs:
        yield Span(run.start(), _end_of_token(runs, run.end()), "key or token")


def _shaped(piece: re.Match[str]) -> Iterator[tuple[str, re.Match[str]]]:
    sketch, text, (start, end) = Sketch(piece[0]), piece.string, piece.span()
    if sketch.has_run(TOKEN_RUN, SHORTEST):
        for kind, pattern in _patterns():
            if kind not in SHORTEST_RUNS or sketch.has_run(WORD_RUN, SHORTEST_RUNS[kind]):
                for found in pattern.finditer(text, start, end):
                    yield kind, found


def _end_of_token(runs: list[tuple[int, int]], position: int) -> int:
    begun = bisect_right(runs, position, key=lambda run: run[0])
    return max(position, runs[begun - 1][1]) if begun else position


def _is_random(run: str) -> bool:
    """A name in camel case changes class once a word, and a commit's hash has only one case."""
    has_all_classes = all(any(map(test, run)) for test in (str.islower, str.isupper, str.isdigit))
    return has_all_classes and len(CHANGE_OF_CLASS.findall(run)) >= LEAST_CHANGES * len(run)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    return [(kind, re.compile(shape, re.ASCII)) for kind, shape in NEWER_SHAPES.items()] + [
        (kind, pattern)
        for kind, detector in detectors.items()
        if kind not in READ_ELSEWHERE
        for pattern in getattr(detector, "denylist", ())
    ]
