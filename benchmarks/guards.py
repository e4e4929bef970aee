"""Guards: what they cost, which real prohibitions can have one, and whether they refuse wrongly.

python -m benchmarks.guards speed [COMMIT]    # beside the hooks of that commit, if one is given
python -m benchmarks.guards prohibitions [DATA]
python -m benchmarks.guards history
"""

import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from benchmarks.stores import FIXTURES, many_entries, read_json_lines, scratch_memory, write_entries
from claude_mem import Memory
from claude_mem.core.guard import Rewrite, ShellLine
from claude_mem.frontends.claude_code.commands import files_in

ROOT = Path(__file__).parents[1]
CMEM = "from claude_mem.frontends.cli import main; main()"
ENTRIES, ROUNDS_UP, ROUNDS_DOWN = 500, 60, 15
PROMPT = "the warm prompt hook"


def git(folder: Path, *arguments: Any) -> str:
    command = ["git", "-c", "user.name=B", "-c", "user.email=b@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def hundred_guards() -> dict[str, dict[str, Any]]:
    """Every code and text guard covers the file. The first of each has old matches in it."""
    code = ["logger.warning($$$)", *(f"legacy_{n}($$$)" for n in range(44))]
    text = [r"\bOnProgress\b", *(rf"(?i)\bcolumn_{n}\s+(?:float|real)\b" for n in range(44))]
    guards = [
        *({"guard": {"code": [one]}, "paths": ["src/**/*.py"]} for one in code),
        *({"guard": {"text": [one]}} for one in text),
        *({"guard": {"command": [f"tool{n} install"]}} for n in range(5)),
        *({"guard": {"edit": True}, "paths": [f"gen{n}/**"]} for n in range(5)),
    ]
    return {
        f"g{n}": {"content": f"Rule {n} holds.", "type": "constraint"} | one
        for n, one in enumerate(guards)
    }


class Installation:
    """One version of the code, with a HOME and a copy of this repo's source to work on."""

    def __init__(self, folder: Path, code: Path, guards: dict[str, dict[str, Any]]) -> None:
        self.repo = folder / "repo"
        write_entries(self.repo, many_entries(ENTRIES) | guards)
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "claude_mem", self.repo / "src", ignore=ignored)
        lines = (ROOT / "claude_mem" / "memory.py").read_text().splitlines(keepends=True)
        self.text = "".join((lines * 2)[:1_000]).rpartition("\n\n\n")[0] + "\n"
        self.text += "x = 1\n" * (1_000 - self.text.count("\n"))
        (self.repo / "src" / "large.py").write_text(self.text)
        for step in (["init"], ["add", "--all"], ["commit", "-m", "Start"]):
            git(self.repo, *step)
        compileall.compile_dir(code / "claude_mem", quiet=1)
        self.environment = os.environ | {"CMEM_HOME": str(folder / "home"), "PYTHONPATH": str(code)}
        self.environment |= {"CMEM_AUTO_LEARN": "0", "CLAUDE_CONFIG_DIR": str(folder / "claude")}

    def cmem(self, *arguments: str, given: str = "") -> str:
        options = {"cwd": self.repo, "env": self.environment, "input": given, "text": True}
        return subprocess.check_output([sys.executable, "-c", CMEM, *arguments], **options)

    def time(self, payloads: list[dict[str, Any]], session: str) -> tuple[float, bool]:
        known = {"session_id": session, "cwd": str(self.repo), "tool_use_id": str(time.time_ns())}
        given = [json.dumps(known | one).replace("REPO", str(self.repo)) for one in payloads]
        started = time.perf_counter()
        replies = [self.cmem("hook", given=one) for one in given]
        return time.perf_counter() - started, '"deny"' in replies[0]


def calls(text: str) -> dict[str, list[dict[str, Any]]]:
    """A shell command's cost includes the hook that follows it."""

    def tool(name: str, **given: str) -> dict[str, Any]:
        return {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": given}

    def write(content: str) -> list[dict[str, Any]]:
        return [tool("Write", file_path="REPO/src/large.py", content=content)]

    def bash(line: str) -> list[dict[str, Any]]:
        return [tool("Bash", command=line), {"hook_event_name": "PostToolBatch"}]

    return {
        PROMPT: [{"hook_event_name": "UserPromptSubmit", "prompt": "add a fee column to orders"}],
        "Write, 1,000 lines": write(text + "y = 2\n"),
        "Write, 1,000 lines with a breach": write(text + "legacy_7(1)\n"),
        "Write, changed at both ends": write(f"y = 2\n{text}y = 2\n"),
        "Read": [tool("Read", file_path="REPO/src/factory.py")],
        "Bash, git status": bash("git status"),
        "Bash, make test": bash("make test"),
    }


def speed(commit: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, guards = Path(name), hundred_guards()
        sides = {"no guard": Installation(folder / "none", ROOT, {})}
        sides["100 guards"] = Installation(folder / "hundred", ROOT, guards)
        if commit:
            git(ROOT, "clone", "--quiet", ".", folder / "code")
            git(folder / "code", "checkout", "--quiet", commit)
            sides = {commit: Installation(folder / "before", folder / "code", {})} | sides
        cases = calls(sides["no guard"].text)
        try:
            for side in sides.values():
                side.time(cases[PROMPT], "starts the service")
                time.sleep(3)
                side.cmem("reindex")
            time.sleep(8)
            report("With the service up", sides, cases, ROUNDS_UP)
        finally:
            for side in sides.values():
                side.cmem("serve", "--stop")
                side.environment["CMEM_AUTOSTART"] = "0"
        report("With the service down", sides, cases, ROUNDS_DOWN)


def report(title: str, sides: dict[str, Installation], cases: dict[str, Any], rounds: int) -> None:
    """All take turns, so that they meet the same load. Each prompt opens a conversation."""
    times = defaultdict(list)
    for round in range(rounds):
        for case, payloads in cases.items():
            for name, side in sides.items():
                seconds, is_denied = side.time(payloads, f"{title} {round * (case == PROMPT)}")
                assert is_denied == ("breach" in case and name == "100 guards"), (case, name)
                times[case, name].append(seconds)
    median = {key: statistics.median(runs) for key, runs in times.items()}
    first = next(iter(sides))
    print(f"{title}. Medians, as times the first column and as times that column's prompt hook:")
    for case in cases:
        cells = (
            f"{name} {own * 1e3:.1f} ms, {own / median[case, first]:.2f}, "
            f"{own / median[PROMPT, name]:.2f}"
            for name in sides
            for own in [median[case, name]]
        )
        print(f"  {case}: {' | '.join(cells)}")


def prohibitions(data: str | None = None) -> None:
    rows = read_json_lines(FIXTURES / "prohibitions.jsonl")
    for field in ("can", "why", "gap"):
        names = (name for row in rows for name in row.get(field, "").split("+") if name)
        print(f"{field}, of {len(rows)}: {dict(Counter(names).most_common())}")
    judged, scripts = Counter[str](), set()
    for row in (row for row in rows if "guard" in row):
        entry = {"content": "A rule.", "paths": row.get("paths"), "guard": row["guard"]}
        with scratch_memory({"rule": entry}) as memory:
            repo = Path(str(memory.get("rule").file)).parents[2]
            judged["guards"] += 1
            for kind in ("breaks", "keeps"):
                for example in row[kind]:
                    is_right = refuses(memory, repo, example) == (kind == "breaks")
                    judged[f"{kind}, {'right' if is_right else 'wrong'}"] += 1
                    if not is_right:
                        print(f"wrong: {row['file']}:{row['line']} {kind} {example}")
            for script in scripts_in(Path(data, "rule-files", row["file"])) if data else ():
                scripts.add(script)
                if refuses(memory, repo, {"command": script}):
                    print(f"refused by {row['file']}:{row['line']} {row['guard']}:\n{script}")
    print(dict(judged), f"and {len(scripts)} shell blocks of the rule files themselves")


def refuses(memory: Memory, repo: Path, example: dict[str, str]) -> bool:
    if line := example.get("command"):
        call = ShellLine(line, repo, list(map(Path, files_in(line, str(repo))[1])))
    else:
        call = Rewrite(repo / example["path"], "", example["text"].replace("<made up>", "a1" * 26))
    verdict = memory.judge(call)
    assert not verdict.faults, verdict.faults
    return bool(verdict.breaches)


def scripts_in(file: Path) -> list[str]:
    """A rule file's own examples of shell commands, which its guards should let through."""
    fences = (one for one in MarkdownIt().parse(file.read_text("utf-8")) if one.type == "fence")
    return [one.content for one in fences if one.info.strip() in ("bash", "sh", "shell")]


def history() -> None:
    """Each commit is checked against its parent, with today's guards."""
    with tempfile.TemporaryDirectory() as name:
        clone, store = Path(name, "clone"), Path(name, "clone", ".claude-mem")
        git(ROOT, "clone", "--quiet", ".", clone)
        os.environ |= {"CMEM_HOME": str(Path(name, "home")), "CMEM_MODEL": "none"}
        nothing = git(clone, "hash-object", "-t", "tree", os.devnull).strip()
        commits = git(clone, "rev-list", "--reverse", "--parents", "HEAD").splitlines()
        refused = 0
        for commit, parent, *_ in (f"{line} {nothing}".split() for line in commits):
            git(clone, "checkout", "--quiet", "--force", commit)
            shutil.copytree(ROOT / ".claude-mem", store, dirs_exist_ok=True)
            with Memory.open(clone) as memory:
                verdict = memory.check_diff(parent)
            refused += bool(verdict.breaches)
            for one in verdict.breaches:
                print(f"{commit[:7]} {one.id} {one.place}: {one.text}")
            for fault in verdict.faults:
                print(f"{commit[:7]} {fault.message}")
        print(f"{refused} of {len(commits)} commits are refused.")


if __name__ == "__main__":
    part, *arguments = sys.argv[1:] or ["speed"]
    {"speed": speed, "prohibitions": prohibitions, "history": history}[part](*arguments)
