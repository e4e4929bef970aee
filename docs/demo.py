"""Runs the main job on the example store, in a scratch repo with a scratch CMEM_HOME."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / ".claude-mem.example"
RULES = """\
# CLAUDE.md

## API

- Every list endpoint is paginated with a cursor, never with an offset.
- Rate limits are 100 requests a minute for each token.
"""


def cmem(repo: Path, *arguments: str) -> None:
    print(f"\n$ cmem {shlex.join(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "claude_mem", *arguments], cwd=repo, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CMEM_HOME"] = str(Path(scratch, "home"))
        repo = Path(scratch, "bookings")
        shutil.copytree(EXAMPLE, repo / ".claude-mem")
        subprocess.run(["git", "init", "--quiet"], cwd=repo, check=True)
        (repo / "CLAUDE.md").write_text(RULES, encoding="utf-8")

        cmem(repo, "import", "CLAUDE.md")
        cmem(repo, "recall", "add a cancellation fee column to bookings")
        cmem(repo, "search", "周五可以上线吗", "-n", "1")
        cmem(repo, "search", "列表接口怎么分页", "-n", "1")

        print(
            "\nChanging Sunday to Monday in .claude-mem/entries/staging.json, as an editor would."
        )
        entry = repo / ".claude-mem" / "entries" / "staging.json"
        entry.write_bytes(entry.read_bytes().replace(b"Sunday", b"Monday"))
        cmem(repo, "search", "when is staging rebuilt?", "-n", "1")


if __name__ == "__main__":
    main()
