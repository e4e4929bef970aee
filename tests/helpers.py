import json
import os
import random
import string
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.forkserver import ForkServer

ROOT = Path(__file__).parents[1]
PATIENCE = 60
"""Seconds to wait for something that should happen. It bounds a failure, and measures nothing."""
SOAK = int(os.environ.get("SOAK") or 1)
"""How many times as hard the tests marked `soak` try. It also seeds them, so a run repeats."""
FORKS = ForkServer()


def git(folder, *arguments):
    result = subprocess.run(
        ["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def new_repo(folder):
    (folder / ".claude-mem").mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch", "main")
    return folder


def commit(folder, message="change"):
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)


def write_entry(repo, name, content=None, shelf="entries", **fields):
    data = json.dumps({"content": content} | fields, ensure_ascii=False, indent=2)
    return write_raw(repo, name, data, shelf)


def write_raw(repo, name, data, shelf="entries"):
    file = repo / ".claude-mem" / shelf / f"{name}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data.encode() if isinstance(data, str) else data)
    return file


def read_json(file):
    return json.loads(Path(file).read_text(encoding="utf-8"))


def write_rows(file, *rows, mode="w"):
    with file.open(mode, encoding="utf-8") as stream:
        stream.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return file


def user(text, **fields):
    return {"role": "user", "content": text} | fields


def assistant(text):
    return {"role": "assistant", "content": text}


def transcript_row(role, content, session="s1", **fields):
    message = {"role": role, "content": content}
    return {
        "type": role,
        "uuid": str(uuid.uuid4()),
        "sessionId": session,
        "message": message,
    } | fields


def made_up(length, alphabet=string.ascii_letters + string.digits):
    """The random part of a secret, with both letters and digits if the alphabet has them."""
    return alphabet[0] + "".join(random.choices(alphabet, k=length - 2)) + alphabet[-1]


def actions(outcomes):
    return [outcome.action for outcome in outcomes]


def ids(items):
    return [item.id for item in items]


def contents(items):
    return [item.content for item in items]


def files_holding(folder, text):
    return [f for f in folder.rglob("*") if f.is_file() and text.encode() in f.read_bytes()]


def cmem_command(*arguments):
    return [sys.executable, "-m", "claude_mem", *map(str, arguments)]


def spawn(folder, command, streams, **environment):
    """Python with `-m` or `-c`, on three descriptors. A fork, unless that could hide something."""
    environment = os.environ | environment
    if FORKS.can_run(environment):
        return FORKS.fork(command[1:], folder, environment, streams)
    stdin, stdout, stderr = streams
    return subprocess.Popen(
        command, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr
    )


def _read(descriptor):
    with open(descriptor, encoding="utf-8", errors="replace") as stream:
        return stream.read()


def _write(descriptor, text):
    # A command need not read its input, and Windows calls a broken pipe an invalid argument.
    with suppress(OSError), open(descriptor, "w", encoding="utf-8", errors="replace") as stream:
        stream.write(text)


def cmem(folder, *arguments, status=0, input="", **environment):
    command = cmem_command(*arguments)
    (stdin, typed), (printed, stdout), (complaints, stderr) = os.pipe(), os.pipe(), os.pipe()
    with (
        ThreadPoolExecutor() as pool,
        spawn(folder, command, (stdin, stdout, stderr), **environment) as process,
    ):
        for theirs in (stdin, stdout, stderr):
            os.close(theirs)
        pool.submit(_write, typed, input or "")
        output = list(pool.map(_read, (printed, complaints)))
    result = subprocess.CompletedProcess(command, process.returncode, *output)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@contextmanager
def running(folder, *arguments, **environment):
    """A command that goes on until the block ends. What it prints is in `stdout`, as bytes."""
    command = cmem_command(*arguments)
    printed, stdout = os.pipe()
    with (
        open(os.devnull) as nothing,
        open(printed, "rb") as stream,
        spawn(folder, command, (nothing.fileno(), stdout, 2), **environment) as process,
    ):
        os.close(stdout)
        process.stdout = stream
        try:
            yield process
        finally:
            process.terminate()


def cmem_json(folder, *arguments, **options):
    return json.loads(cmem(folder, *arguments, "--json", **options).stdout)


def hide_modules(monkeypatch, folder, *names):
    """New interpreters behave as if these were not installed."""
    (folder := folder / "hiding").mkdir()
    (folder / "sitecustomize.py").write_text(f"import sys; sys.modules |= dict.fromkeys({names})")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
