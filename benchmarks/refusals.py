"""The table of `benchmarks.growth` for files that are past a limit. It needs Linux or macOS."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

MOST_SECONDS, MOST_MEGABYTES = 2, 300
RULE = "Never call service% from a view."
LONG = f"{RULE} " * 11
ROW = '{"format": 1, "id": "n%", "scope": "private", "shelf": "entries", "content": "Job %."'
ENTITY = '{"type": "entity", "name": "a%", "observations": ['
LONG_CUE = f'{ROW}, "cues": "{"a" * 1_001}"}}'
DEEP = "".join(f"{'  ' * level}- Step\n" for level in range(40))
# The name, the file, what comes first, what repeats (with % for its number), how often, the end.
CASES = [
    ("bytes", "CLAUDE.md", "", "a" * 1_000, 100_000, ""),
    ("table rows", "CLAUDE.md", "|a|b|\n|-|-|\n", "| service% | Never from a view |\n", 50_000, ""),
    ("table cells", "CLAUDE.md", f"{'|a' * 900}\n{'|-' * 900}\n", f"{'|b' * 900}\n", 1_000, ""),
    ("list items", "CLAUDE.md", "", f"- {RULE}\n", 50_000, ""),
    ("nested items", "CLAUDE.md", "- Top\n", f"  1. {RULE}\n", 40_000, ""),
    ("bare names", "CLAUDE.md", "", "- a%\n", 200_000, ""),
    ("long paragraphs", "CLAUDE.md", "", f"{LONG}\n\n", 5_001, ""),
    ("a rule a line", ".cursorrules", "", f"{RULE}\n", 50_000, ""),
    ("headings", "CLAUDE.md", "", "# a\n", 500_000, ""),
    ("rules as headings", "CLAUDE.md", "", f"# {RULE}\n", 50_000, ""),
    ("blank lines", "CLAUDE.md", "", "\n" * 1_000, 2_000, DEEP),
    ("code samples", "CLAUDE.md", "", "```\nmake %\n```\n", 100_000, ""),
    ("tags", "CLAUDE.md", "", f"<never>{RULE}</never>\n", 38_000, ""),
    ("bare tags", "CLAUDE.md", "", "<a>\n", 500_000, ""),
    ("comments", "CLAUDE.md", "", "<!-- begin % -->\n- Never use a view.\n", 48_000, ""),
    ("code spans", "CLAUDE.md", "", "- Use `a` `b` `c` `d` `e`\n", 70_000, ""),
    ("Chinese names", "CLAUDE.md", "", "- 服務%\n", 130_000, ""),
    ("wrapped lines", "CLAUDE.md", "", "ab\n", 690_000, ""),
    ("an ADR", "1.md", "## Context\nA.\n## Decision\n", f"- {RULE}\n", 50_000, ""),
    ("emphasis", "CLAUDE.md", "", "*a ", 650_000, ""),
    ("a deep list, last", "CLAUDE.md", "", f"{LONG}\n\n", 4_900, DEEP),
    ("a deep quote, last", "CLAUDE.md", "", f"{LONG}\n\n", 4_900, f"{'>' * 100} a"),
    ("deep emphasis, last", "CLAUDE.md", "", f"{LONG}\n\n", 4_900, f"{'**' * 40}a{'**' * 40}"),
    ("globs", "a.mdc", "---\nglobs:\n", "  - a%/*.py\n", 6_000, f"---\n{RULE}"),
    ("globs, then rules", "a.mdc", "---\nglobs: a{1..9999}\n---\n", f"{LONG}\n\n", 4_900, ""),
    ("front matter", "a.mdc", "---\n", "key%: a\n", 150_000, f"---\n{RULE}"),
    ("deep front matter", "a.mdc", "---\na:\n ", "- ", 40_000, f"a\n---\n{RULE}"),
    ("JSON rules", ".cursorrules", '{"rules": [', f'"{RULE}", ', 50_000, '"a"]}'),
    ("JSON keys", ".cursorrules", "{", '"key%": "a", ', 100_000, '"a": 1}'),
    ("deep JSON", ".cursorrules", "", '{"a":', 400_000, "1"),
    ("a backup's bytes", "a.jsonl", "", " " * 1_000, 270_000, ""),
    ("a backup's line", "a.jsonl", f'{ROW}, "tags": [', '"a", ' * 1_000, 40_000, '"a"]}'),
    ("a backup's last entry", "a.jsonl", "", ROW + "}\n", 100_000, LONG_CUE),
    ("a deep backup", "a.jsonl", f'{ROW}, "metadata": ', '{"a":', 1_000_000, "1"),
    ("an observation", "a.jsonl", "", ENTITY + '"a"]}\n', 100_000, f'{ENTITY}"{"a" * 10_001}"]}}'),
]  # fmt: skip


def refusal(folder: Path, name: str) -> tuple[float, float, str]:
    """Seconds, megabytes at the peak, and the message."""
    command = [sys.executable, "-m", "claude_mem", "import", name, "--dry-run"]
    variables = os.environ | {"CMEM_HOME": str(folder / "home")}
    with subprocess.Popen(
        command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        assert process.stderr
        message = process.stderr.read().decode().strip()
        _, status, used = os.wait4(process.pid, 0)
    megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return used.ru_utime + used.ru_stime, megabytes, message if status else "NOT REFUSED"


def main(is_wanted: Callable[[str], bool]) -> None:
    print(f"{'past a limit':<24}{'file, MB':>9}{'seconds':>9}{'peak, MB':>10}  message")
    for case, name, first, unit, count, last in CASES:
        if not is_wanted(f"refusals {case}"):
            continue
        with TemporaryDirectory() as place:
            (Path(place) / ".claude-mem").mkdir()
            with (file := Path(place, name)).open("w", encoding="utf-8") as stream:
                stream.write(first)
                stream.writelines(unit.replace("%", str(n)) for n in range(count))
                stream.write(last)
            seconds, megabytes, message = refusal(Path(place), name)
            figures = f"{file.stat().st_size / 2**20:>9.1f}{seconds:>9.2f}{megabytes:>10.0f}"
        is_over = seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES
        print(f"{case:<24}{figures}  {'OVER ' * is_over}{message[6:90]}", flush=True)
