"""Small conversations and commits for the tests of capture and episodes."""

import json
import os
import re
from pathlib import Path

from claude_mem.capture.sources.conversation import of_file
from tests.helpers import assistant, git, transcript_row, user, write_rows

CAUSE = "the gateway drops idle sockets after 55 seconds"
ROOT_CAUSE = [
    user("The nightly invoice export hangs halfway and never finishes. Can you look?"),
    assistant("Let me read the exporter."),
    assistant(f"The invoice export hangs because {CAUSE}. I added a keepalive in `export.py`."),
    user("run the tests"),
    assistant("All 14 pass."),
    user("thanks"),
    assistant("You're welcome."),
]
ASKS_FOR_CAUSE = "why did the nightly invoice export hang?"
CHOICE = [
    user("We need to stop thumbnails from being resized twice. What are the options?"),
    assistant(
        "Three ways to dedupe thumbnail resizing:\n"
        "A. A Redis lock around the resize\n"
        "B. A unique constraint on the checksum column\n"
        "C. Routing each image to one worker\n"
        "Which one?"
    ),
    user("go with B"),
    assistant("Done."),
]
ASKS_FOR_CHOICE = "how do we stop thumbnails being resized twice?"
CHINESE = [
    user("支付回调偶尔会重复入账，帮我查一下原因"),
    assistant("支付回调重复入账的原因是网关超时后重发。建议给 `notify_id` 加唯一索引，可以吗？"),
    user("对，就用那个方案"),
    assistant("已经加上了。"),
]
DENIAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was "
    "a file edit, the new_string was NOT written to the file). To tell you how to proceed, the "
    "user said:\n"
)


def dated(messages, day):
    return [m | {"timestamp": f"{day}T09:{at:02}:00Z"} for at, m in enumerate(messages)]


def rows_of(messages, session, **fields):
    def row(message):
        extra = {"timestamp": message["timestamp"]} if "timestamp" in message else {}
        return transcript_row(message["role"], message["content"], session, **extra, **fields)

    return list(map(row, messages))


def transcripts_of(folder):
    name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    (place := Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", name)).mkdir(
        parents=True, exist_ok=True
    )
    return place


def write_transcript(folder, session, messages, **fields):
    """Where Claude Code would have left it."""
    rows = rows_of(messages, session, **{"cwd": str(folder)} | fields)
    return write_rows(transcripts_of(folder) / f"{session}.jsonl", *rows)


def tool_rows(session, name, given, result, *, is_error=False):
    call = {"type": "tool_use", "id": f"toolu_{abs(hash(json.dumps(given)))}", "name": name}
    answer = {"type": "tool_result", "tool_use_id": call["id"], "content": result}
    return [
        transcript_row("assistant", [call | {"input": given}], session),
        transcript_row("user", [answer | {"is_error": is_error}], session),
    ]


def messages_in(file):
    with of_file(file, None) as conversation:
        return [one for messages, _ in conversation.rows(None, ()) for one in messages]


def by_user(messages):
    return [one.text for one in messages if one.role == "user"]


def commit_file(repo, path, message):
    (file := repo / path).parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as stream:
        stream.write("one more line\n")
    git(repo, "add", path)
    git(repo, "commit", "--quiet", "--message", message)
    return git(repo, "rev-parse", "HEAD").strip()
