"""Writes a history of transcripts such as Claude Code leaves, and measures a command's cost."""

import json
import os
import random
import re
import subprocess
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.stores import FIXTURES, read_json_lines
from claude_mem.capture.sources.conversation import of_file

PROSE_SHARE = 0.06
DAYS = 28
"""Claude Code deletes older transcripts."""
SOURCES = FIXTURES.parent / "claude_mem"
USAGE = {
    "input_tokens": 700,
    "cache_creation_input_tokens": 0,
    "cache_read_input_tokens": 0,
    "output_tokens": 50,
    "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
    "service_tier": "standard",
    "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0},
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def write_transcripts(folder: Path, megabytes: float, cwd: Path, data: Path | None) -> list[Path]:
    """Conversations held in `cwd`, where Claude Code would keep them if `folder` were ~/.claude."""
    project = folder / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
    project.mkdir(parents=True, exist_ok=True)
    writer, total = _Writer(cwd, prose_of(data)), megabytes * 2**20
    start, files = datetime.now(UTC) - timedelta(days=DAYS), list[Path]()
    while writer.written < total:
        size = min(writer.random.lognormvariate(12.5, 1.2), total - writer.written)
        began = start + timedelta(days=DAYS - 1) * (writer.written / total)
        files.append(writer.write_session(project, began, size))
    return files


def run_peer(program: Path, home: Path) -> Cost:
    """claude-session-search indexes the transcripts under `home`/.claude."""
    environment = {"HOME": str(home), "PATH": os.defpath}
    return cost_of([str(program), "--reindex"], home, environment)


def cost_of(command: list[str], cwd: Path, environment: dict[str, str]) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL) as child:
        _, status, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Cost(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def prose_of(data: Path | None) -> dict[str, list[str]]:
    """What each role says. The fixtures have no replies, so runs of prompts stand in."""
    if data is None:
        said = [case["text"] for case in read_json_lines(FIXTURES / "coding/capture.jsonl")]
        return {"user": said, "assistant": [" ".join(said[n : n + 6]) for n in range(len(said))]}
    chats = json.loads((data / "sde/decoys.json").read_bytes())
    for task in json.loads((data / "sde/tasks.json").read_bytes()):
        chats += task.get("chats", [])
    turns = [(turn["role"], turn["content"]) for chat in chats for turn in chat]
    turns += [("user", case["text"]) for case in read_json_lines(data / "prompts.jsonl")]
    for file in sorted(data.glob("transcripts/*.jsonl")):
        with of_file(file, None) as conversation:
            turns += [(one.role, one.text) for row, _ in conversation.rows(None, ()) for one in row]
    return {role: [text for by, text in turns if by == role] for role in ("user", "assistant")}


class _Writer:
    def __init__(self, cwd: Path, prose: dict[str, list[str]]) -> None:
        self.random = random.Random(0)
        self.written = self._spoken = 0
        self._cwd, self._prose = cwd, prose
        self._files = {
            str(cwd / file.relative_to(SOURCES)): file.read_text(encoding="utf-8")
            for file in sorted(SOURCES.rglob("*.py"))
        }
        self._paths = list(self._files)

    def write_session(self, project: Path, at: datetime, size: float) -> Path:
        session, parent, end = self._id(), None, self.written + size
        shared = {"isSidechain": False, "userType": "external", "entrypoint": "cli"}
        shared |= {"cwd": str(self._cwd), "sessionId": session, "version": "2.1.358"}
        shared |= {"gitBranch": self.random.choice(["main", f"work-{session[:4]}"])}
        with (file := project / f"{session}.jsonl").open("wb") as stream:
            while self.written < end:
                for row in self._exchange():
                    at += timedelta(seconds=self.random.uniform(0.1, 9))
                    stamp = at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
                    own = {"parentUuid": parent, **row, "uuid": self._id(), "timestamp": stamp}
                    line = json.dumps(own | shared, ensure_ascii=False, separators=(",", ":"))
                    self.written += stream.write(f"{line}\n".encode())
                    parent = own["uuid"]
        return file

    def _exchange(self) -> Iterator[Row]:
        """A prompt, and replies between as much work as keeps prose at its share."""
        yield _user(self._words("user")) | {"origin": {"kind": "human"}, "promptSource": "typed"}
        context = {"type": "hook_additional_context", "content": ["No notes apply."]}
        yield {"type": "attachment", "attachment": context}
        for _ in range(self.random.randint(1, 4)):
            while self._spoken > PROSE_SHARE * self.written:
                yield from self._work()
            yield self._assistant({"type": "text", "text": self._words("assistant")})

    def _work(self) -> Iterator[Row]:
        path, call = self.random.choice(self._paths), f"toolu_{self._id()[:23]}"
        code, kind = self._files[path], self.random.random()
        part = code[: self.random.randint(50, 2_000)]
        details: object
        if kind < 0.35:
            name, given = "Read", {"file_path": path}
            output = "\n".join(f"{n}\t{line}" for n, line in enumerate(code.splitlines(), 1))
            details = {"type": "text", "file": {"filePath": path, "content": code}}
        elif kind < 0.6:
            name, given = "Edit", {"file_path": path, "old_string": part, "new_string": f"{part}\n"}
            output = f"The file {path} has been updated successfully."
            details = {"filePath": path, "oldString": part, "originalFile": code}
        elif kind < 0.95:
            name, given, output = "Bash", {"command": f"head {path}"}, part
            details = {"stdout": part, "stderr": "", "interrupted": False}
        else:
            name, given = "Bash", {"command": f"python {path}"}
            output = f'Exit code 1\n  File "{path}"\n{part}\nKeyError: {call[-4:]!r}'
            details = f"Error: {output}"
        yield self._assistant({"type": "tool_use", "id": call, "name": name, "input": given})
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        decision = {"decision": "accept", "source": "config"}
        yield _user([result | {"is_error": kind >= 0.95}]) | {
            "toolUseResult": details,
            "permissionDecision": decision,
        }

    def _assistant(self, block: Row) -> Row:
        message = {"id": f"msg_{self._id()[:23]}", "type": "message", "role": "assistant"}
        body = message | {"model": "claude", "content": [block], "usage": USAGE}
        return {"type": "assistant", "message": body}

    def _words(self, role: str) -> str:
        text = self.random.choice(self._prose[role])
        self._spoken += len(text.encode())
        return text

    def _id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))


def _user(content: object) -> Row:
    return {"type": "user", "message": {"role": "user", "content": content}}
