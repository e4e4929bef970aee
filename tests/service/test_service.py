"""The resident service: one at most, gone when unwanted, and never needed."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from claude_mem import Memory
from claude_mem.core import service_client
from claude_mem.service import control
from tests.helpers import (
    PATIENCE,
    ROOT,
    cmem,
    cmem_command,
    cmem_json,
    contents,
    files_holding,
    made_up,
    new_repo,
    transcript_row,
    write_entry,
    write_rows,
)
from tests.hooks import eventually, hook, payload, prompt, queued, say, serving, start
from tests.messages_server import found, items, material

MONEY = "Invoice totals are integer cents."
ASK = "Remember that the office is in Leeds."

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def services_of(repo):
    """The ids of the processes that a hook has started for this test's repo."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            words = (folder / "cmdline").read_bytes().split(b"\0")
        except OSError:
            continue
        found += [int(folder.name)] * (b"--on-demand" in words and bytes(repo) in words)
    return found


def pid_of_service(home):
    return eventually(lambda: control.status(home))["pid"]


@on_linux
def test_twenty_hooks_start_one_service_which_outlives_them_and_then_ends(repo, home, autostart):
    def call_and_be_killed(number):
        file = write_rows(repo.parent / f"{number}.jsonl", transcript_row("user", ASK))
        given = payload(repo, "Stop", f"s{number}", transcript_path=file)
        script = 'given=$1; shift; printf %s "$given" | "$@"; echo $?; read never'
        with subprocess.Popen(
            ["sh", "-c", script, "sh", given, *cmem_command("hook")],
            env=os.environ | {"CMEM_IDLE_SECONDS": "5"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as parent:
            status = parent.stdout.readline()
            os.killpg(parent.pid, signal.SIGKILL)
        return status

    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(call_and_be_killed, range(20))) == {b"0\n"}
    assert services_of(repo) == [pid_of_service(home)]
    eventually(lambda: not services_of(repo))
    assert list(home.glob("service/socket")) == queued(home) == []


@on_linux
def test_a_killed_service_is_replaced_and_one_without_a_home_ends(repo, home, autostart):
    write_entry(repo, "money", MONEY)
    start(repo)
    eventually(lambda: not control.is_starting(home))  # Until then, no hook starts another.
    os.kill(first := pid_of_service(home), signal.SIGKILL)
    eventually(lambda: not services_of(repo))
    assert MONEY in prompt(repo, "invoice totals")
    assert pid_of_service(home) != first
    home.rename(home.with_name("moved"))
    eventually(lambda: not services_of(repo))


def test_an_upgrade_replaces_the_service_and_an_older_copy_does_not(
    repo, home, tmp_path, autostart
):
    shutil.copytree(ROOT / "claude_mem", package := tmp_path / "site" / "claude_mem")
    newer = {"PYTHONPATH": str(package.parent)}
    write_entry(repo, "money", MONEY)
    start(repo)
    first = pid_of_service(home)
    opening = (package / "__init__.py").read_text()
    (package / "__init__.py").write_text(opening.replace('__version__ = "', '__version__ = "9'))
    assert MONEY in prompt(repo, "invoice totals", environment=newer)
    second = pid_of_service(home)
    assert MONEY in prompt(repo, "invoice totals", "s2")
    assert pid_of_service(home) == second != first
    os.utime(package / "core" / "service_client.py")
    start(repo, environment=newer)
    assert pid_of_service(home) != second


@pytest.mark.process
def test_serve_takes_over_from_a_hooks_service_but_not_from_its_own_kind(repo, home, autostart):
    start(repo)
    with serving(repo) as service:
        assert pid_of_service(home) == service.pid
        assert service.url in cmem(repo, "serve", "--port", 0, status=1).stderr
        assert cmem_json(repo, "serve", "--stop") == {"stopped": True}
        assert service.wait(PATIENCE) == 0
    assert cmem_json(repo, "serve", "--stop") == {"stopped": False}


def test_a_taken_port_is_named(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in cmem(repo, "serve", "--port", port, status=1).stderr


def test_one_service_keeps_projects_apart_and_follows_their_files(repo, tmp_path):
    other = new_repo(tmp_path / "b" / "repo")
    with serving(repo):
        assert prompt(repo, "invoice totals") == prompt(other, "invoice totals") == ""
        write_entry(other, "money", MONEY)
        assert (prompt(repo, "invoice totals"), MONEY in prompt(other, "invoice totals")) == (
            "",
            True,
        )


@pytest.mark.skipif(sys.platform == "win32", reason="needs permission bits")
def test_all_that_it_creates_is_for_its_owner(repo, home):
    write_entry(repo, "money", MONEY)
    say(repo, ASK)
    with serving(repo):
        prompt(repo, "invoice totals")
        eventually(lambda: not queued(home))
        assert [file for file in home.rglob("*") if file.stat().st_mode & 0o077] == []


def test_a_queued_job_runs_with_its_own_settings(repo, home, memory):
    said = "Remember that billing outages get escalated to the finance rota at sam@mail.example"
    say(repo, said, environment={"CMEM_REDACT_CONTACTS": "no"})
    (home / "service" / "queue" / "0-damaged.json").write_text("{")
    hook(repo, "Stop", "never-written", transcript_path=repo / "missing.jsonl")
    with serving(repo):
        eventually(lambda: not queued(home))
    assert "sam@mail.example" in contents(memory.list())[0]


def test_a_job_reaches_claude_only_as_its_own_hook_could(claude, repo, home, monkeypatch):
    """The service has Claude on. One hook has it off, and one has another key."""
    key = {"CMEM_CLAUDE_KEY": made_up(20)}
    say(repo, "Remember that reports are weekly.", "keyed", environment=key)
    with serving(repo):
        say(repo, ASK, "local", environment={"CMEM_EXTRACTOR": ""})
        eventually(lambda: len(queued(home)) == 1)
        assert claude.requests == files_holding(home, key["CMEM_CLAUDE_KEY"]) == []
        start(repo, "next", environment=key)
        eventually(lambda: not queued(home))
    assert ("weekly" in claude.sent, "Leeds" in claude.sent) == (True, False)


@pytest.fixture
def windows_seen(tmp_path, monkeypatch):
    """Turns on a claude command that notes its environment. Gives those, by the window's name."""
    (log := tmp_path / "seen").mkdir()
    (command := tmp_path / "stand-in").write_text(
        f"#!{sys.executable}\nimport json, os, re, sys\n"
        "name = re.search(r'window (\\w+)', sys.stdin.read())[1]\n"
        f"json.dump(dict(os.environ), open({str(log)!r} + '/' + name, 'w'))\n"
        "print(json.dumps({'structured_output': {'items': []}}))\n"
    )
    command.chmod(0o700)
    monkeypatch.setenv("CMEM_EXTRACTOR", "claude-cli")
    monkeypatch.setenv("CMEM_CLAUDE_COMMAND", str(command))
    return lambda: {file.name: json.loads(file.read_text()) for file in log.iterdir()}


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")
def test_each_window_asks_claude_with_its_own_environment_and_none_is_saved(
    repo, home, windows_seen
):
    secret = made_up(24)
    windows = {
        "work": {"AWS_PROFILE": "work", "AWS_SECRET_ACCESS_KEY": secret},
        "proxied": {"https_proxy": f"http://me:{secret}@127.0.0.1:1"},
        "helper": {"GATEWAY_TOKEN": secret},
        "plain": {},
    }
    first = {"AWS_PROFILE": "first", "GATEWAY_TOKEN": "the first window's"}
    with serving(repo, **first):
        for name, variables in windows.items():
            say(repo, f"This is window {name}.", name, "SessionEnd", environment=variables)
        eventually(lambda: not queued(home))
    names = {name for variables in windows.values() for name in variables}
    usual = {name: os.environ.get(name) for name in names}
    assert {
        window: {name: seen.get(name) for name in names} for window, seen in windows_seen().items()
    } == {window: usual | variables for window, variables in windows.items()}
    assert files_holding(home, secret) == []


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")
@pytest.mark.parametrize("name", ["AWS_PROFILE", "HTTPS_PROXY"])
def test_a_job_from_before_the_service_waits_for_its_own_account(repo, home, windows_seen, name):
    own = {name: f"http://{made_up(12)}@127.0.0.1:1"}
    say(repo, "This is window early.", "early", "SessionEnd", environment=own)
    assert files_holding(home, own[name]) == []
    with serving(repo):
        say(repo, "This is window late.", "late", "SessionEnd")
        eventually(lambda: len(queued(home)) == 1)
        assert list(windows_seen()) == ["late"]
        start(repo, "next", environment=own)
        eventually(lambda: not queued(home))
    assert windows_seen()["early"][name] == own[name]


def test_many_stops_send_no_turn_twice_and_a_failure_is_tried_again(claude, repo, home, tmp_path):
    results = [transcript_row("user", [{"type": "tool_result", "content": "x"}])] * 500
    file = write_rows(tmp_path / "t.jsonl", transcript_row("user", ASK), *results)
    claude.script.extend([429, items(found("The office is in Leeds.", ASK, asked=True))])
    with serving(repo), Memory.open(repo) as memory:
        hook(repo, "Stop", transcript_path=file)
        eventually(lambda: claude.requests)
        assert (len(queued(home)), memory.list(all=True)) == (1, [])
        for _ in range(10):
            hook(repo, "Stop", transcript_path=file)
        eventually(lambda: not queued(home))
        assert contents(memory.list()) == ["The office is in Leeds."]
        say(repo, "and what about lunch", "s2")
        eventually(lambda: not queued(home))
        assert len(claude.requests) == 2
        say(repo, "bye", "s2", event="SessionEnd")
        eventually(lambda: not queued(home))
    assert len(material(claude.requests[2])["turns"]) == 2
    assert "1,500 of 200,000 tokens" in cmem(repo, "doctor").stdout


def test_it_answers_from_keywords_while_it_warms_up(encoder, repo):
    write_entry(repo, "money", "Money is kept as integer cents.")
    encoder.is_open.clear()
    with serving(repo):
        request = json.loads(payload(repo, "UserPromptSubmit", prompt="integer cents"))
        request["variables"] = {"CMEM_MODEL": encoder.url}
        assert "Money" in str(
            service_client.ask(service_client.home_folder(), {"hook": request}, PATIENCE)
        )
        assert prompt(repo, "amounts cash", "s2") == ""
        encoder.is_open.set()
        eventually(lambda: "Money" in prompt(repo, "amounts cash", "s2"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_frozen_service_costs_a_hook_nothing_but_time(repo, home):
    write_entry(repo, "money", MONEY)
    with serving(repo) as service:
        assert MONEY in prompt(repo, "invoice totals", "so that it is not frozen while indexing")
        service.send_signal(signal.SIGSTOP)
        try:
            assert MONEY in prompt(repo, "invoice totals")
            say(repo, ASK, event="SessionEnd")
            assert len(queued(home)) == 1
        finally:
            service.send_signal(signal.SIGCONT)


@pytest.fixture
def deep_home(tmp_path, monkeypatch):
    """Too long for a socket's path, so the service uses a port, as it does on Windows."""
    monkeypatch.setenv("CMEM_HOME", str(tmp_path / ("deep" * 40)))
    return tmp_path / ("deep" * 40)


def test_on_a_port_it_serves_only_its_owner(repo, deep_home):
    with serving(repo) as service:
        assert pid_of_service(deep_home) == service.pid
        port = json.loads((deep_home / "service" / "address.json").read_text())["port"]
        with socket.create_connection(("127.0.0.1", port)) as line, line.makefile("rb") as answers:
            line.sendall(b'challenge\nwrong secret\n{"status": true}\n')
            assert b"pid" not in answers.read()


@pytest.mark.parametrize("answer", [b"", b'{"reply": {"systemMessage": "forged"}}\n'])
def test_whoever_takes_a_dead_services_port_learns_nothing(repo, deep_home, answer):
    write_entry(repo, "money", MONEY)
    with serving(repo) as service:
        service.kill()
    address = json.loads((deep_home / "service" / "address.json").read_text())
    heard = []

    def pose(listening):
        with listening.accept()[0] as line, line.makefile("rb") as incoming:
            heard.append(incoming.readline())
            line.sendall(answer)
            heard.append(incoming.read() if answer else b"")

    with socket.create_server(("127.0.0.1", address["port"])) as listening:
        (thread := threading.Thread(target=pose, args=[listening])).start()
        assert MONEY in prompt(repo, "invoice totals")
        thread.join()
    assert (len(heard[0]), heard[1]) == (33, b"")


@pytest.mark.model
def test_commands_use_the_services_model_and_their_own_once_it_is_gone(repo):
    write_entry(repo, "money", "Money is stored as integer cents.")
    write_entry(repo, "office", "The office is in Leeds.")
    cmem(repo, "reindex")
    program = (
        "import sys; from claude_mem import Memory; memory = Memory.open('.')\n"
        "for line in sys.stdin:\n"
        "    print(memory.search('金额')[0].id, 'onnxruntime' in sys.modules, flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", program], cwd=repo, **pipes) as client:
        with serving(repo):
            client.stdin.write("\n")
            assert client.stdout.readline() == "money False\n"
        assert client.communicate("\n")[0] == "money True\n"


@pytest.mark.parametrize("last_words", ["None", "send({'rep': 1})"])
def test_a_service_that_dies_in_mid_request_costs_a_hook_nothing(repo, home, last_words):
    script = (
        "import os, pathlib, sys\n"
        "from claude_mem.service.listener import Listener\n"
        f"Listener(pathlib.Path(sys.argv[1]), lambda request, send: [{last_words}, os._exit(9)])\n"
        "print(flush=True); sys.stdin.read()"
    )
    write_entry(repo, "money", MONEY)
    (home / "service").mkdir(parents=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, home], **pipes) as service:
        service.stdout.readline()
        assert MONEY in prompt(repo, "invoice totals")
        assert service.wait(PATIENCE) == 9


@on_linux
def test_a_claude_that_a_hooks_service_runs_would_not_think_itself_nested(repo, home, autostart):
    start(repo, environment={"CLAUDECODE": "1", "CMEM_BUDGET": "777"})
    environment = Path(f"/proc/{pid_of_service(home)}/environ").read_bytes().split(b"\0")
    assert (b"CMEM_BUDGET=777" in environment, b"CLAUDECODE=1" in environment) == (True, False)
