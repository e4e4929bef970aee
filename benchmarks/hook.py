"""The prompt hook and `cmem add` as whole processes, and the service's memory.

python -m benchmarks.hook [ENTRIES]
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import claude_mem
from benchmarks.stores import many_entries, recall_sets, write_entries
from claude_mem.service import control

CMEM = str(Path(sys.executable).with_name("cmem"))
ROUNDS_UP, ROUNDS_DOWN, ADDS = 100, 15, 9
WARM_UP_SECONDS = 8


def seconds_of(command: list[str], given: str = "") -> tuple[float, bytes]:
    started = time.perf_counter()
    printed = subprocess.run(command, input=given.encode(), capture_output=True, check=True).stdout
    return time.perf_counter() - started, printed


def time_hooks(repo: Path, prompts: list[str]) -> tuple[list[float], list[float], int]:
    """The two take turns, so that both meet the same load. Each prompt opens a conversation."""
    hooks, floors, answered = [], [], 0
    for prompt in prompts:
        payload = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": str(repo)}
        given = json.dumps(payload | {"session_id": str(time.time_ns())})
        seconds, printed = seconds_of([CMEM, "hook"], given)
        hooks.append(seconds)
        answered += b"additionalContext" in printed
        floors.append(seconds_of([sys.executable, "-c", "pass"])[0])
    return hooks, floors, answered


def time_adds(repo: Path, texts: list[str]) -> tuple[list[float], list[float]]:
    adds, floors = [], []
    for text in texts:
        adds.append(seconds_of([CMEM, "add", "-C", str(repo), text])[0])
        floors.append(seconds_of([sys.executable, "-c", "pass"])[0])
    return adds, floors


def report(name: str, runs: list[float], floors: list[float], answered: int | None = None) -> None:
    median, floor = statistics.median(runs), statistics.median(floors)
    print(
        f"{name}: median {median * 1e3:.0f} ms, worst {max(runs) * 1e3:.0f} ms, "
        f"{median / floor:.1f} times `python -c pass` ({floor * 1e3:.0f} ms)"
        + ("" if answered is None else f"; {answered} of {len(runs)} prompts got memories")
    )


def peak_megabytes(pid: int) -> float:
    return megabytes(pid, "VmHWM")


def megabytes(pid: int, field: str) -> float:
    """Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def main(count: int) -> None:
    prompts = [query["text"] for one in recall_sets() for query in one["queries"]]
    texts = [f"Unit {n}: {one['content']}" for n, one in enumerate(many_entries(2 * ADDS).values())]
    compileall.compile_dir(Path(claude_mem.__file__).parent, quiet=1)  # As an installer does.
    with tempfile.TemporaryDirectory() as folder:
        repo, home = Path(folder, "repo"), Path(folder, "home")
        write_entries(repo, many_entries(count))
        os.environ |= {"CMEM_HOME": str(home), "CMEM_AUTOSTART": "1"}
        try:
            time_hooks(repo, prompts[:1])
            # The command borrows the service's model, so its peak includes the first indexing.
            while not control.status(home):
                time.sleep(0.1)
            subprocess.run([CMEM, "reindex", "-C", repo], check=True)
            time.sleep(WARM_UP_SECONDS)
            report("service up", *time_hooks(repo, prompts[:ROUNDS_UP]))
            pid = control.status(home)["pid"]
            print(f"service: {megabytes(pid, 'VmRSS'):.0f} MB, {peak_megabytes(pid):.0f} at peak")
            report("add, service up", *time_adds(repo, texts[:ADDS]))
        finally:
            control.stop(home)
        os.environ["CMEM_AUTOSTART"] = "0"
        report("service down", *time_hooks(repo, prompts[:ROUNDS_DOWN]))
        report("add, service down", *time_adds(repo, texts[ADDS:]))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
