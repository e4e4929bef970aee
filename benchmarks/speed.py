"""How long things take, each beside its floor or its rivals in the same run. Times are medians."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from benchmarks.stores import (
    FIXTURES,
    many_entries,
    read_projects,
    recall_sets,
    scratch_memory,
    with_dates,
    write_entries,
)
from claude_mem import Memory
from claude_mem.core.settings import DEFAULT_MODEL
from claude_mem.embedding.prepared import PreparedModel
from claude_mem.embedding.shared import SharedEncoder
from claude_mem.service import control

CMEM = str(Path(sys.executable).with_name("cmem"))
SMALL, LARGE, HUGE = 1_000, 10_000, 100_000
TURNS = 18
"""Recall and its floor take turns, so that both meet the same load."""
PEER_PROMPTS, PROCESSES, ADDS, FIRST_INDEXED = 40, 7, 100, 3_000
PROMPTS = [query["text"] for project in recall_sets() for query in project["queries"]]


def rows(keep: Path, peers: Sequence, sizes: Sequence[int]) -> Iterator[list[str]]:
    texts = {key: entry["content"] for key, entry in many_entries(LARGE).items()}
    stores = {peer: peer.store_of(texts) for peer in peers}
    yield ["Speed", "claude_mem", "Beside", "Ratio"]
    for size in sizes:
        _apart(_index, keep, size)
        recall, floor, megabytes = _apart(warm_recall, keep, size)
        name = f"Warm recall at {size:,}"
        yield _row(name, recall, "embedding and a flat search", floor)
        for peer, store in stores.items() if size == LARGE else ():
            theirs = median(peer.search(store, PROMPTS[:PEER_PROMPTS], 5)["seconds"][1:])
            yield _row(name, recall, peer.name, theirs)
        yield [f"Peak memory at {size:,}", f"{megabytes:,.0f} MB", "", ""]
    _apart(_index, keep, LARGE, True)
    recall, floor, _ = _apart(warm_recall, keep, LARGE, True)
    yield _row(f"Warm recall at {LARGE:,}, dated", recall, "embedding and a flat search", floor)
    theirs = {p.name: _process_time(partial(p.search_as_process, s)) for p, s in stores.items()}
    for state, seconds in search_as_process(keep).items():
        for name, other in theirs.items() or [("`python -c pass`", _process_time(_do_nothing))]:
            yield _row(f"`cmem search` at {LARGE:,}, service {state}", seconds, name, other)
    yield _row(f"First indexing of {FIRST_INDEXED:,}", *first_indexing())
    for name, count in texts_embedded(keep).items():
        yield [f"Texts embedded at {LARGE:,}: {name}", str(count), "", ""]
    for watch in (False, True):
        small, large = (adding(keep, size, watch) for size in (SMALL, LARGE))
        name = f"`add` at {LARGE:,}, {'watching' if watch else 'not watching'}, mean"
        yield _row(name, large, f"at {SMALL:,}", small)


def warm_recall(keep: Path, size: int, is_dated: bool = False) -> tuple[float, float, float]:
    """Every prompt is new to the process. The floor's index comes after the peak is read."""
    import faiss
    import numpy as np

    with _kept_store(keep, size, is_dated) as repo, Memory.open(repo, watch=True) as memory:
        for project in read_projects(FIXTURES / "recall")[:1]:
            for query in project["queries"]:
                memory.recall(query["text"])
        unit = 1024**2 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
        encoder = _encoder()
        flat = faiss.IndexFlatIP(encoder.encode(["width"], "query").shape[1])
        flat.add(np.random.default_rng(0).random((size, flat.d), dtype=np.float32))
        faiss.omp_set_num_threads(1)  # One query is quickest so.

        def floor(prompt: str) -> None:
            flat.search(encoder.encode([prompt], "query"), 5)

        recalls, floors = [], []
        for prompts in (PROMPTS[start::TURNS] for start in range(TURNS)):
            recalls += [_seconds(memory.recall, prompt) for prompt in prompts]
            floors += [_seconds(floor, prompt) for prompt in prompts]
    return median(recalls), median(floors), peak


def search_as_process(keep: Path) -> dict[str, float]:
    def search(query: str) -> None:
        subprocess.run([CMEM, "search", "--", query], cwd=repo, capture_output=True, check=True)

    with _kept_store(keep, LARGE) as repo:
        down, home = _process_time(search), Path(os.environ["CMEM_HOME"])
        with subprocess.Popen([CMEM, "serve", "--on-demand"], cwd=repo) as service:
            try:
                while service.poll() is None and not control.status(home):
                    time.sleep(0.1)
                search("wait for the model")
                return {"up": _process_time(search), "down": down}
            finally:
                control.stop(home)


def first_indexing() -> tuple[float, str, float]:
    entries, encoder = many_entries(FIRST_INDEXED), _encoder()
    texts = [entry["content"] for entry in entries.values()]
    encoder.encode(texts[:100], "document")
    with scratch_memory(entries) as memory:
        indexing = _seconds(memory.reindex)
    return indexing, "the encoder alone", _seconds(encoder.encode, texts, "document")


def texts_embedded(keep: Path) -> dict[str, int]:
    """The other branch rewrites every hundredth entry. Prompts are not counted."""
    embedded, encode = [], SharedEncoder.encode_with_tokens

    def counting(encoder, texts, role):
        embedded.extend(texts if role == "document" else ())
        return encode(encoder, texts, role)

    def count_after(changes: dict[Path, bytes]) -> int:
        embedded.clear()
        for file, data in changes.items():
            file.write_bytes(data)
        with Memory.open(repo) as memory:
            memory.search("anything")
        return len(embedded)

    with (
        _kept_store(keep, LARGE) as repo,
        patch.object(SharedEncoder, "encode_with_tokens", counting),
    ):
        files = sorted(repo.glob(".claude-mem/entries/*.json"))[::100]
        first = {file: file.read_bytes() for file in files}
        other = {f: json.dumps({"content": f"{f.stem} at {time.time()}"}).encode() for f in files}
        try:
            edited = count_after({files[0]: other[files[0]]})
            count_after(other)
        finally:
            back = count_after(first)
    return {"one edited file": edited, "back on a branch": back}


def adding(keep: Path, size: int, watch: bool) -> float:
    """A mean, so that the additions which do read every file count too."""
    memories = [one for p in read_projects(FIXTURES / "recall") for one in p["memories"]]
    with _kept_store(keep, size) as repo:
        entries = repo / ".claude-mem" / "entries"
        before = set(entries.iterdir())
        try:
            with Memory.open(repo, watch=watch) as memory:
                memory.reindex()
                # The time makes each text one that no earlier run has left a vector of.
                texts = [f"{one['content']} ({time.time():.0f})" for one in memories[: ADDS + 5]]
                return mean([_seconds(memory.add, text) for text in texts][5:])
        finally:
            for file in set(entries.iterdir()) - before:
                file.unlink()
            for file in repo.glob(".claude-mem/archive/n*.json"):
                file.rename(entries / file.name)
            shutil.rmtree(repo / ".claude-mem" / "archive", ignore_errors=True)


@contextmanager
def _kept_store(keep: Path, size: int, is_dated: bool = False) -> Iterator[Path]:
    folder = keep / f"cmem-{size}{'-dated' * is_dated}"
    if not folder.exists():
        entries = many_entries(size)
        write_entries(folder / "repo", with_dates(entries) if is_dated else entries)
    with patch.dict(os.environ, CMEM_HOME=str(folder / "home")):
        yield folder / "repo"


def _index(keep: Path, size: int, is_dated: bool = False) -> None:
    with _kept_store(keep, size, is_dated) as repo, Memory.open(repo) as memory:
        memory.search("anything")


def _apart(function: Callable, *arguments: object):
    """In a process of its own, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def _encoder() -> SharedEncoder:
    """The very one that Memory uses in this process."""
    return SharedEncoder(DEFAULT_MODEL, PreparedModel.named(DEFAULT_MODEL), Path(os.devnull))


def _do_nothing(query: str) -> None:
    subprocess.run([sys.executable, "-c", "pass"], check=True)


def _process_time(search: Callable[[str], None]) -> float:
    return median([_seconds(search, prompt) for prompt in PROMPTS[: PROCESSES + 1]][1:])


def _seconds(function: Callable, *arguments: object) -> float:
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def _row(name: str, ours: float, other: str, theirs: float) -> list[str]:
    return [name, _spelled(ours), f"{other}, {_spelled(theirs)}", f"{ours / theirs:.2f}"]


def _spelled(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{int(seconds < 0.1)}f} ms"
