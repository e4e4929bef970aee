"""Do time and memory grow in step with the work, and is input past a limit refused at once?

    python -m benchmarks.growth [WORD...]

It prints three tables, all in seconds of the processor and without the model:

refusals   The time and peak memory of a whole `cmem import` of a file that is past a limit.
readers    Each case at one size and at twice that. A ratio near 2 is linear, and near 4 quadratic.
stores     Import, `check --deep`, tidy and forget at 1,000 and 10,000 entries, in each scope.
           A ratio near 10 is linear.

WORDs choose tables, scopes and cases by their names.
"""

import gc
import json
import logging
import os
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchmarks import growth_of_stores, refusals
from claude_mem import InputError, Memory
from claude_mem.privacy.redaction import redact
from claude_mem.recall.filters import applies_to
from claude_mem.write.compare import relate

Reader = Callable[[Memory, Path, str], object]
TRIES = 3
TOO_STEEP = 3
TOO_BRIEF_TO_JUDGE = 0.02


def imported(name: str) -> Reader:
    def read(memory: Memory, folder: Path, text: str) -> object:
        (folder / name).write_text(text, encoding="utf-8")
        return memory.import_files(folder / name, dry_run=True)

    return read


def stored(memory: Memory, folder: Path, text: str) -> object:
    (folder / ".claude-mem" / "entries" / "one.json").write_text(text, encoding="utf-8")
    return memory.list()


READERS: dict[str, Reader] = {
    "rules": imported("CLAUDE.md"),
    "json": imported(".cursorrules"),
    "graph": imported("memory.jsonl"),
    "entry": stored,
    "capture": lambda memory, _, text: memory.capture(text),
    "dry-run": lambda memory, _, text: memory.capture(text, dry_run=True),
    "recall": lambda memory, _, text: memory.recall(text),
    "redact": lambda _, __, text: redact(text, contacts=True),
    "compare": lambda _, __, text: relate(f"Use {text} 1.", f"Use {text} 2."),
    "glob": lambda _, __, text: applies_to(("*a" * 7 + "*b", "**/a/" * 7 + "b"), text),
}
ENTITY = '{"type": "entity", "name": "a", "observations": ['
# The reader, what comes first, what repeats (with % for its number), what comes last, how often.
CASES = [
    ("rules", "", "- Never call service% from a view.\n", "", 1_000),
    ("rules", "", "## Part %\n\nUse tool%.\n\n", "", 1_000),
    ("rules", "", "word% ", "", 5_000),
    ("rules", "", "a", "", 50_000),
    ("rules", "", "---\n", "x", 4_000),
    ("rules", "---\n", "key%: a\n", "---\nUse tabs.", 2_000),
    ("rules", "---\nglobs: ", "{", "\n---\nUse tabs.", 4_000),
    ("rules", "", "- ", "Use tabs.", 10_000),
    ("rules", "", "> ", "Use tabs.", 10_000),
    ("rules", "", "*a ", "", 10_000),
    ("rules", "a", ", ", "b", 10_000),
    ("rules", "", "# a\n", "", 2_500),
    ("rules", "---\nglobs: [", "*", "\n---\nUse tabs.", 20_000),
    ("rules", "", "![", "a" + "](b)" * 100, 2_000),
    ("rules", "", "[a](", "", 4_000),
    ("rules", "<div>\n", "<summary>", "", 10_000),
    ("rules", "Use ", "<!--", "", 4_000),
    ("rules", "## a", " :", "b\nUse tabs.", 10_000),
    ("rules", "```\na", " ", "b\n```", 20_000),
    ("rules", "|a|b|\n|-|-|\n", "|%|x|\n", "", 1_000),
    ("rules", "", "<never>\nUse tool%.\n</never>\n", "", 1_000),
    ("rules", "", "<a_%>\n", "", 2_000),
    ("rules", "", "<activity>\n<!-- begin % -->\n", "", 2_000),
    ("rules", "", "@docs/%.md ", "a", 2_000),
    ("rules", "", "`", "a", 20_000),
    ("json", '{"rules": [', '"Never call service%.", ', '"a"]}', 1_000),
    ("json", "{", '"part%": {"tabs": true}, // Why\n', "}", 1_000),
    ("json", '{"a": 1', ", //\n", "", 4_000),
    ("graph", ENTITY, '"Runs job%.", ', '"a"]}', 1_000),
    ("graph", ENTITY, '"It is.", ', '"a"]}', 10_000),
    ("entry", '{"content": "a", "paths": [', '"src/%/*.py", ', '"a"]}', 400),
    ("entry", "{", '"key%": [1], ', '"content": 5}', 5_000),
    ("entry", '{"content": 5, "a": "', '\\"', '\n"}', 10_000),
    ("capture", "", "User: Remember that service% owns table%.\nAssistant: Yes.\n", "", 60),
    ("dry-run", "", "User: Remember that service% owns table%.\n", "", 100),
    ("capture", "", "User: Run test %.\nAssistant: Done.\n", "", 500),
    ("capture", "Remember these:\n", "- job% uses port %\n", "", 60),
    ("capture", "Never use ", "a, ", "b.", 600),
    ("capture", "", "a", "", 500_000),
    ("capture", "", "<private>a</private>`", "", 20_000),
    ("recall", "", "word% ", "", 40_000),
    ("recall", "", ":1", "x", 200_000),
    ("redact", "", "password: ", "", 4_000),
    ("redact", "", "sk-ant-", "", 4_000),
    ("redact", "password=", "a", "", 50_000),
    ("redact", "", "BEGIN PRIVATE KEY ", "", 4_000),
    ("redact", "", "+1 415 ", "", 2_000),
    ("redact", "", "a:b@c.", "", 10_000),
    ("compare", "", "tool% and ", "", 25),
    ("compare", "", "word% ", "", 500),
    ("glob", "", "a", "", 20_000),
    ("glob", "", "a/", "c", 10_000),
]


def cost(reader: Reader, text: str, *, traced: bool = False) -> float:
    """Seconds of the processor in a new store, or the peak of bytes if it is `traced`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / ".claude-mem" / "entries").mkdir(parents=True)
        os.environ.update(CMEM_HOME=str(folder / "home"))
        with Memory.open(folder) as memory:
            if traced:
                tracemalloc.start()
            gc.collect()  # Or one try would pay for the garbage of those before it.
            start = time.process_time()
            with suppress(InputError):  # A refusal must be quick too.
                reader(memory, folder, text)
            seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
    return peak if traced else seconds


def readers(is_wanted: Callable[[str], bool]) -> None:
    print(f"{'case':<56}{'characters':>11}{'seconds':>9}{'time':>7}{'memory':>8}")
    for kind, first, unit, last, count in CASES:
        name = f"{kind} {json.dumps(first[:12] + unit[:26])}"
        if not is_wanted(f"readers {name}"):
            continue
        warm_up, *texts = (
            first + "".join(unit.replace("%", str(n)) for n in range(size)) + last
            for size in (3, count, 2 * count)
        )
        cost(READERS[kind], warm_up)
        once, twice = (min(cost(READERS[kind], text) for _ in range(TRIES)) for text in texts)
        small, large = (cost(READERS[kind], text, traced=True) for text in texts)
        slower, larger = twice / max(once, 1e-6), large / max(small, 1)
        is_steep = twice > TOO_BRIEF_TO_JUDGE and max(slower, larger) > TOO_STEEP
        figures = f"{len(texts[1]):>11,}{twice:>9.3f}{slower:>7.1f}{larger:>8.1f}"
        print(f"{name:<56}{figures}{'  steep' * is_steep}", flush=True)


def main(words: list[str]) -> None:
    logging.disable()
    os.environ.update(CMEM_MODEL="none", CMEM_EXTRACTOR="rules")
    # Refusals first: a child's peak of memory starts from its parent's.
    for table in (refusals.main, readers, growth_of_stores.main):
        table(lambda name: not words or any(word in name for word in words))
        print()


if __name__ == "__main__":
    main(sys.argv[1:])
