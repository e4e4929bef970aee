"""The table of `benchmarks.growth` for work on a whole store, at two sizes."""

import json
import random
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.stores import recall_sets, scratch_memory
from claude_mem import Memory

SIZES = (1_000, 10_000)
WARM_UP = 100
SCOPES = ("project", "private", "global")
RULES_IN_A_FILE = 500
FORGOTTEN = 5
TOO_STEEP = 15


def statements(count: int, seed: str) -> list[str]:
    """In the coding set's words. Each is much like three others, whatever the size."""
    texts = (one["content"] for project in recall_sets() for one in project["memories"])
    words = sorted(
        {w.lower() for text in texts for w in text.split() if w.isascii() and w.isalpha()}
    )
    draw = random.Random(seed)
    shared = [" ".join(draw.choices(words, k=10)) for _ in range(count // 4 + 1)]
    return [f"Job {n} must {shared[n // 4]} {draw.choice(words)}." for n in range(count)]


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def import_rules(memory: Memory, folder: Path, scope: str, texts: list[str]) -> float:
    files = []
    for start in range(0, len(texts), RULES_IN_A_FILE):
        files.append(file := folder / f"rules{start}.md")
        file.write_text("".join(f"- {text}\n" for text in texts[start : start + RULES_IN_A_FILE]))
    return timed(lambda: memory.import_files(*files, scope=scope))


def import_backup(memory: Memory, folder: Path, scope: str, texts: list[str]) -> float:
    """Every tenth entry has expired and every fiftieth repeats another, so tidying has work."""
    place = {"format": 1, "scope": scope, "shelf": "entries", "type": "constraint"}
    with (folder / "backup.jsonl").open("w") as file:
        for n in range(len(texts)):
            row = place | {"id": f"n{n}", "content": texts[n - (n % 50 == 2)]}
            print(json.dumps(row | ({} if n % 10 else {"expires_at": "2020-01-01"})), file=file)
    return timed(lambda: memory.import_files(folder / "backup.jsonl"))


def costs(scope: str, size: int) -> dict[str, float]:
    texts, seconds = statements(size, f"{scope} {size}"), {}  # New ones, which no cache holds.
    with TemporaryDirectory() as folder:
        with scratch_memory({}) as memory:
            seconds["import of rules"] = import_rules(memory, Path(folder), scope, texts)
        with scratch_memory({}) as memory:
            seconds["import of a backup"] = import_backup(memory, Path(folder), scope, texts)
            memory.reindex()
            seconds["check --deep"] = timed(lambda: memory.check(deep=True))
            seconds["tidy"] = timed(lambda: memory.tidy(apply=True))
            ids = [f"n{10 * n + 5}" for n in range(FORGOTTEN)]
            seconds["forget, of one"] = timed(lambda: list(map(memory.forget, ids))) / FORGOTTEN
    return seconds


def main(is_wanted: Callable[[str], bool]) -> None:
    print(f"{'scope':<9}{'work':<20}{SIZES[0]:>9,}{SIZES[1]:>9,}{'ratio':>7}")
    for scope in (scope for scope in SCOPES if is_wanted(f"stores {scope}")):
        _, small, large = (costs(scope, size) for size in (WARM_UP, *SIZES))
        for work in small:
            ratio = large[work] / small[work]
            figures = f"{small[work]:>9.2f}{large[work]:>9.2f}{ratio:>7.1f}"
            print(f"{scope:<9}{work:<20}{figures}{'  steep' * (ratio > TOO_STEEP)}", flush=True)
