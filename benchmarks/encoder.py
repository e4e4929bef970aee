"""The default model as it is built, beside the same model converted: python -m benchmarks.encoder

Converting is how any other model is prepared. That column needs the extra `models`.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.stores import many_entries, recall_sets
from claude_mem.core.settings import DEFAULT_MODEL, DEFAULT_REVISION
from claude_mem.embedding.embedder import EMBEDDED_AT_ONCE
from claude_mem.embedding.prepared import PreparedModel

TEXTS = 8 * EMBEDDED_AT_ONCE


def measure(model: PreparedModel) -> dict[str, float]:
    texts = sorted((one["content"] for one in many_entries(TEXTS).values()), key=len)
    prompts = [query["text"] for project in recall_sets() for query in project["queries"]]
    started = time.perf_counter()
    encoder = model.open()
    prepared, cpu = time.perf_counter(), time.process_time()
    for start in range(0, TEXTS, EMBEDDED_AT_ONCE):
        encoder.encode(texts[start : start + EMBEDDED_AT_ONCE], "document")
    cpu, wall, waits = time.process_time() - cpu, time.perf_counter() - prepared, []
    for prompt in prompts:
        asked = time.perf_counter()
        encoder.encode([prompt], "query")
        waits.append(time.perf_counter() - asked)
    unit = 1024**2 if sys.platform == "darwin" else 1024
    return {
        "Seconds to prepare, after the download": prepared - started,
        "Texts a CPU second": TEXTS / cpu,
        "Texts a second": TEXTS / wall,
        "Milliseconds for a prompt": 1e3 * median(waits),
        "Peak MB of the process": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit,
    }


def main() -> None:
    from claude_mem.embedding.worker import download

    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        # With one file changed, a copy is not known for the default model.
        (copy := Path(scratch, "copy")).mkdir()
        for file in download(DEFAULT_MODEL, DEFAULT_REVISION).iterdir():
            if file.name == "config.json":
                (copy / file.name).write_bytes(file.read_bytes() + b"\n")
            else:
                (copy / file.name).symlink_to(file)
        models = [PreparedModel(DEFAULT_MODEL, DEFAULT_REVISION, Path(scratch, "built"))]
        if find_spec("sentence_transformers"):
            models.append(PreparedModel(str(copy), "", Path(scratch, "converted")))
        for model in models:
            with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
                columns.append(pool.submit(measure, model).result())
    print(f"{'':40}     built converted     ratio")
    for name in columns[0]:
        built, *others = (column[name] for column in columns)
        figures = [built, *others, *(built / other for other in others)]
        print(f"{name:40}", *(f"{figure:9.2f}" for figure in figures))


if __name__ == "__main__":
    main()
