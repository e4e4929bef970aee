"""What a long history costs: `cmem learn` beside claude-session-search, and the prompt hook.

python -m benchmarks.learning learn [--data FOLDER] [--peer CC_SEARCH] [--megabytes 1000]
python -m benchmarks.learning hook [--data FOLDER]
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.histories import write_commits
from benchmarks.hook import CMEM, WARM_UP_SECONDS, peak_megabytes, time_hooks
from benchmarks.stores import many_entries, recall_sets, write_entries
from benchmarks.transcript import Cost, cost_of, prose_of, run_peer, write_transcripts
from claude_mem import Memory
from claude_mem.service import control

TURNS, COMMITS, ENTRIES = 100_000, 10_000, 100
TURNS_TO_A_CONVERSATION = 40
PROMPTS = 150


def time_learning(home: Path, data: Path | None, peer: Path | None, megabytes: int) -> None:
    """With no model, so it ends when keywords work."""
    (repo := home / "repo").mkdir()
    Memory.init(repo)
    files = write_transcripts(home / ".claude", megabytes, repo, data)
    print(f"{megabytes:,} MB in {len(files):,} conversations")
    environment = {"HOME": str(home), "PATH": os.defpath, "CMEM_MODEL": "none"}
    ours = cost_of([CMEM, "learn", "--quiet"], repo, environment)
    _report("cmem learn", ours)
    _report("again", cost_of([CMEM, "learn", "--quiet"], repo, environment))
    _report("a first recall", cost_of([CMEM, "recall", "retry backoff"], repo, environment))
    if peer:
        _report("claude-session-search", theirs := run_peer(peer.absolute(), home))
        ratios = ours.seconds / theirs.seconds, ours.cpu_seconds / theirs.cpu_seconds
        print("ours takes {:.2f} times its time, and {:.2f} times its CPU".format(*ratios))


def time_prompts(home: Path, data: Path | None) -> None:
    """One service answers for two repos in turn. Both have the same entries."""
    os.environ |= {"CMEM_HOME": str(home / "cmem"), "CLAUDE_CONFIG_DIR": str(home / "claude")}
    bare, worked = home / "bare", home / "worked"
    for repo in (bare, worked):
        write_entries(repo, many_entries(ENTRIES))
    _fill(worked, prose := prose_of(data))
    prompts = [query["text"] for one in recall_sets() for query in one["queries"]][:PROMPTS]
    groups = {"on other subjects": prompts, "from the history": prose["user"][::7][:PROMPTS]}
    try:
        for repo in (bare, worked):
            subprocess.run([CMEM, "reindex", "-C", repo], check=True)
        for repo in (bare, worked) * 2:
            time_hooks(repo, prompts[:1])
            time.sleep(WARM_UP_SECONDS)
        for name, texts in groups.items():
            runs = [[time_hooks(repo, [text]) for repo in (bare, worked)] for text in texts]
            without, with_them = (statistics.median(run[at][0][0] for run in runs) for at in (0, 1))
            answered = [sum(run[at][2] for run in runs) for at in (1, 0)]
            print(
                f"{len(texts)} prompts {name}: {with_them * 1e3:.0f} ms against "
                f"{without * 1e3:.0f}, {with_them / without:.2f} times; "
                f"answered {answered[0]} against {answered[1]}"
            )
        print(f"service: {peak_megabytes(control.status(home / 'cmem')['pid']):.0f} MB at its peak")
    finally:
        control.stop(home / "cmem")
    os.environ["CMEM_AUTOSTART"] = "0"
    down = [statistics.median(time_hooks(repo, prompts[:10])[0]) * 1e3 for repo in (worked, bare)]
    print("service down: {:.0f} ms against {:.0f}".format(*down))


def _fill(repo: Path, prose: dict[str, list[str]]) -> None:
    """The same prose comes round again, each time said of another module."""
    said = {role: itertools.cycle(texts) for role, texts in prose.items()}
    commits = (
        {
            "subject": f"Change module{n}",
            "body": next(said["assistant"]),
            "paths": [f"m{n % 900}.py"],
        }
        for n in range(COMMITS)
    )
    write_commits(repo, list(commits))
    (folder := Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", _folder_name(repo))).mkdir(
        parents=True
    )
    for number in range(TURNS // TURNS_TO_A_CONVERSATION):
        roles = ["user", "assistant"] * (TURNS_TO_A_CONVERSATION // 2)
        rows = ({"role": role, "content": f"{next(said[role])} (module{number})"} for role in roles)
        (folder / f"{number}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    subprocess.run([CMEM, "learn", "--quiet", "-C", repo], check=True)


def _folder_name(repo: Path) -> str:
    return "".join(letter if letter.isalnum() else "-" for letter in str(repo))


def _report(name: str, cost: Cost) -> None:
    print(
        f"{name}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s, {cost.peak_megabytes:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["learn", "hook"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--peer", type=Path, help="the path of cc-search")
    parser.add_argument("--megabytes", type=int, default=1_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "learn":
            time_learning(Path(folder), options.data, options.peer, options.megabytes)
        else:
            time_prompts(Path(folder), options.data)


if __name__ == "__main__":
    main()
