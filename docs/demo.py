"""Runs the main job in a scratch repo: it learns yesterday's work, and tells today's prompts."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / ".claude-mem.example"
YESTERDAY = [
    ("user", "The nightly invoice export hangs halfway. Can you look?"),
    ("assistant", "Let me read the exporter."),
    (
        "assistant",
        "The export hangs because the gateway drops idle sockets after 55 seconds. We could:\n"
        "A. Raise the gateway's timeout\nB. Send a keepalive every 20 seconds",
    ),
    ("user", "go with B"),
    ("assistant", "Done, in `export.py`."),
    ("user", "另外，优惠券偶尔会被同一个用户领两次，查一下原因"),
    (
        "assistant",
        "优惠券领两次的原因是先查后写之间没有锁。已经给 `coupon_claims` 加了唯一索引，"
        "历史上的重复记录还没清理。",
    ),
]
COMMIT = """\
Cap calendar sync retries at seven

An eighth attempt crosses the provider's rate-limit window, and gets the whole account blocked.
"""


def write_transcript(claude: Path, repo: Path) -> None:
    """As Claude Code leaves one."""
    folder = claude / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo))
    folder.mkdir(parents=True)
    session, at = str(uuid.uuid4()), datetime.now(UTC) - timedelta(days=1)
    shared = {"sessionId": session, "cwd": str(repo), "timestamp": at.isoformat()}
    rows = (
        {"type": role, "uuid": str(uuid.uuid4()), "message": {"role": role, "content": text}}
        for role, text in YESTERDAY
    )
    lines = (json.dumps(row | shared) + "\n" for row in rows)
    (folder / f"{session}.jsonl").write_text("".join(lines))


def cmem(repo: Path, *arguments: str) -> None:
    print(f"\n$ cmem {shlex.join(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "claude_mem", *arguments], cwd=repo, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        os.environ |= {
            "CMEM_HOME": str(scratch / "home"),
            "CLAUDE_CONFIG_DIR": str(scratch / "claude"),
        }
        (repo := scratch / "bookings").mkdir()
        (repo / "sync.py").write_text("RETRIES = 7\n")
        git = ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com"]
        for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", COMMIT]):
            subprocess.run([*git, *arguments], cwd=repo, check=True, capture_output=True)
        write_transcript(scratch / "claude", repo)
        print('A repo with one commit and one past conversation, in which nobody said "remember".')

        cmem(repo, "init")
        cmem(repo, "learn")
        cmem(repo, "recall", "the payroll export hangs too, like the invoice one did")
        cmem(repo, "recall", "raise the retries for calendar sync to ten")
        cmem(repo, "recall", "继续")
        cmem(repo, "recall", "write a haiku about autumn")

        print("\nThe team's rules are JSON files in the repo. Copying in the example ones.")
        shutil.copytree(EXAMPLE, repo / ".claude-mem", dirs_exist_ok=True)
        cmem(repo, "recall", "add a cancellation fee column to bookings")


if __name__ == "__main__":
    main()
