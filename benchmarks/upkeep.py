"""The prompt hook while the service tidies 500 expired entries out of a global.json of 5,000.

python -m benchmarks.upkeep
"""

import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.hook import CMEM, WARM_UP_SECONDS, seconds_of
from benchmarks.stores import many_entries, recall_sets
from claude_mem.service import control

ENTRIES, EXPIRED_EVERY, PROMPTS, ROUNDS = 5_000, 10, 10, 3
HOOKS_AFTER = 3
"""The first ones after the write have the changed file to read."""


def cmem(repo: Path, *arguments: str) -> None:
    subprocess.run([CMEM, *arguments], cwd=repo, check=True, capture_output=True)


def hook(repo: Path, prompt: str) -> tuple[float, str]:
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": str(repo)}
    seconds, printed = seconds_of(
        [CMEM, "hook"], json.dumps(payload | {"session_id": "x" + str(time.time_ns())})
    )
    return seconds, json.loads(printed or "{}").get("hookSpecificOutput", {}).get(
        "additionalContext", ""
    )


def is_tidying(pid: int) -> bool:
    """Linux only. The service does its upkeep in a child."""
    return any(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))


def one_round(repo: Path, home: Path, prompts: list[str]) -> None:
    cmem(repo, "config", "auto_tidy", "false")
    hook(repo, prompts[0])
    while not (status := control.status(home)):
        time.sleep(0.1)
    cmem(repo, "reindex")
    time.sleep(WARM_UP_SECONDS)
    usual = [hook(repo, prompt) for prompt in prompts * 5]
    right = {
        prompt: told for prompt, (_, told) in zip(prompts, usual[-len(prompts) :], strict=True)
    }
    cmem(repo, "config", "auto_tidy", "true")
    during, wrong, left, began = [], 0, HOOKS_AFTER, 0.0
    for prompt in itertools.cycle(prompts):
        is_busy = is_tidying(status["pid"])
        seconds, told = hook(repo, prompt)
        if is_busy or during:
            began = began or time.perf_counter()
            during.append(seconds)
            wrong += sorted(told.splitlines()) != sorted(right[prompt].splitlines())
            if (left := left - (not is_busy)) < 0:
                break
    median, took = statistics.median(s for s, _ in usual), time.perf_counter() - began
    archived = len(list(home.glob("global/archive/*.json")))
    print(
        f"{archived} archived in {took:.1f} s. Usually {median * 1e3:.0f} ms; {len(during)} hooks "
        f"meanwhile took {statistics.median(during) / median:.2f} times that, and the slowest "
        f"{max(during) / median:.2f}. {wrong} told something else."
    )
    cmem(repo, "config", "auto_tidy", "false")
    cmem(repo, "tidy", "--undo")


def main() -> None:
    queries = (query for one in recall_sets() for query in one["queries"] if query["relevant"])
    prompts = [query["text"] for query in itertools.islice(queries, PROMPTS)]
    items = [
        {"id": id, "expires_at": None if number % EXPIRED_EVERY else "2020-01-01"} | fields
        for number, (id, fields) in enumerate(many_entries(ENTRIES).items())
    ]
    with tempfile.TemporaryDirectory() as folder:
        repo, home = Path(folder, "repo"), Path(folder, "home")
        (repo / ".claude-mem").mkdir(parents=True)
        home.mkdir()
        (home / "global.json").write_text(json.dumps(items), encoding="utf-8")
        os.environ |= {"CMEM_HOME": str(home), "CLAUDE_CONFIG_DIR": str(Path(folder, "claude"))}
        for _ in range(ROUNDS):
            try:
                one_round(repo, home, prompts)
            finally:
                control.stop(home)


if __name__ == "__main__":
    main()
