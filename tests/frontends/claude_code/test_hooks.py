"""What each hook gives Claude, and that none ever gets in the user's way."""

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from claude_mem import Memory
from claude_mem.backends.files.layout import Layout
from claude_mem.core import locks
from claude_mem.service import queue
from tests.helpers import (
    PATIENCE,
    cmem,
    cmem_command,
    cmem_json,
    commit,
    contents,
    files_holding,
    git,
    new_repo,
    transcript_row,
    write_entry,
    write_raw,
    write_rows,
)
from tests.hooks import eventually, hook, payload, prompt, queued, read, say, serving, start

MONEY = "Invoice totals are integer cents."
RULE = "Never push to main."


def test_a_conversation_is_told_each_memory_once_and_again_after_compaction(repo, either_way):
    write_entry(repo, "money", MONEY)
    write_entry(repo, "rule", RULE, type="constraint")
    briefing = start(repo)
    assert (RULE in briefing, MONEY in briefing) == (True, False)
    assert hook(repo, "UserPromptSubmit", prompt="write a haiku about autumn") == {}
    assert MONEY in prompt(repo, "round the invoice totals")
    assert prompt(repo, "round the invoice totals") == prompt(repo, "push it to main") == ""
    assert MONEY in prompt(repo, "round the invoice totals", "s2")
    assert RULE in start(repo, source="resume")
    assert prompt(repo, "round the invoice totals") == ""
    assert RULE in start(repo, source="compact")
    assert MONEY in prompt(repo, "round the invoice totals")
    write_entry(repo, "money", "Invoice totals are decimals.")
    assert "decimals" in prompt(repo, "round the invoice totals")


def test_a_repeated_prompt_does_not_dig_up_lesser_memories(repo):
    for number in range(9):
        write_entry(repo, f"e{number}", f"Invoice totals of kind {number} are rounded.")
    assert prompt(repo, "invoice totals").count("\n- [") == 5
    assert prompt(repo, "invoice totals") == ""


def test_a_file_brings_all_of_its_memories_once(repo, either_way):
    for number in range(7):
        write_entry(repo, f"db{number}", f"Migration rule {number}.", paths=["db/**"])
    assert start(repo) == read(repo, "src/app.py") == read(repo, "../db/1.sql") == ""
    with ThreadPoolExecutor(3) as pool:
        texts = list(pool.map(lambda n: read(repo, f"db/{n}.sql"), range(3)))
    texts.append(read(repo, "db/3.sql"))  # On a busy machine all three may meet their deadline.
    assert sorted(text.count("Migration rule") for text in texts) == [0, 0, 0, 7]
    assert "Migration rule" in read(repo, "db/1.sql", agent_id="a-subagent")


def test_a_short_prompt_borrows_its_subject_from_the_transcript(repo, tmp_path, either_way):
    write_entry(repo, "money", MONEY)
    result = transcript_row("user", [{"type": "tool_result", "content": "x" * 5_000}])
    rows = [transcript_row("user", "now for the invoice totals"), result]
    file = write_rows(tmp_path / "t.jsonl", *rows, transcript_row("user", "继续"))
    assert prompt(repo, "继续", transcript_path=tmp_path / "missing.jsonl") == ""
    assert MONEY in prompt(repo, "继续", transcript_path=file)


def test_a_machines_turn_is_no_prompt(repo):
    write_entry(repo, "money", MONEY)
    assert prompt(repo, "<task-notification>invoice totals are done</task-notification>") == ""


def test_what_claude_md_holds_is_not_said_again_nor_once_it_is_deleted(repo, memory, either_way):
    (repo / "CLAUDE.md").write_text(f"- {RULE}\n- {MONEY}\n")
    (repo / "AGENTS.md").write_text("- Never commit generated files.\n")
    memory.import_files(repo)
    briefing = start(repo)
    assert (RULE in briefing, "generated" in briefing) == (False, True)
    assert prompt(repo, "round the invoice totals") == ""
    (repo / "CLAUDE.md").write_text(f"- {RULE}\n")
    assert prompt(repo, "round the invoice totals") == ""
    (repo / "CLAUDE.md").unlink()
    assert RULE not in start(repo, "s2")


def test_the_users_own_claude_md_counts_too(repo, memory, tmp_path):
    file = tmp_path / "user" / ".claude" / "CLAUDE.md"
    file.parent.mkdir()
    file.write_text(f"- {RULE}\n")
    memory.import_files(file, scope="global")
    assert start(repo) == ""
    assert RULE in start(repo, environment={"CLAUDE_CONFIG_DIR": str(tmp_path / "another")})


def test_mondays_rule_opens_tuesday_and_reaches_a_teammate_by_git(repo, tmp_path, either_way):
    assert say(repo, "Never push to main in this repo.", "monday") == {}
    assert "Never push to main" in start(repo, "tuesday")
    commit(repo)
    git(tmp_path, "clone", "--quiet", repo, "theirs")
    theirs = {"CMEM_HOME": str(tmp_path / "their-home")}
    assert "Never push to main" in start(tmp_path / "theirs", environment=theirs)


@pytest.mark.parametrize("event", ["Stop", "PreCompact", "SessionEnd"])
def test_capture_waits_safely_for_the_service_or_a_retry(repo, home, memory, event):
    assert say(repo, "Remember that the office is in Leeds.", event=event) == {}
    assert (len(queued(home)), memory.list(), files_holding(home, "Leeds")) == (1, [], [])
    assert "Queued for capture: 1" in cmem(repo, "doctor").stdout
    assert len(cmem_json(repo, "capture", "--retry")) == 1
    assert (queued(home), contents(memory.list())) == ([], ["The office is in Leeds."])


def test_the_person_is_told_once_what_a_capture_retired(repo, memory):
    old = memory.add("The timeout is 30 s.", scope="private")
    say(repo, "Remember that the timeout is 60 s.")
    assert f"cmem restore {old.id}" in hook(repo, "SessionStart")["systemMessage"]
    assert "systemMessage" not in hook(repo, "SessionStart")


def test_a_backlog_from_two_windows_is_captured_in_the_order_it_was_said(repo, memory):
    for session, seconds in (("a", 30), ("b", 60), ("a", 90), ("b", 60), ("a", 30)):
        say(repo, f"Remember that the timeout is {seconds} s.", session)
    start(repo, "c")
    assert contents(memory.list()) == ["The timeout is 30 s."]


def test_what_was_queued_in_a_worktree_outlives_it(repo, tmp_path, memory):
    write_entry(repo, "money", MONEY)
    commit(repo)
    git(repo, "worktree", "add", "--quiet", tmp_path / "tree")
    say(tmp_path / "tree", "From now on, run ruff before you commit.")
    git(repo, "worktree", "remove", tmp_path / "tree")
    assert "Run ruff" in start(repo, "s2")


def test_a_subfolders_claude_md_counts_only_once_claude_works_there(repo, memory):
    (repo / "api").mkdir()
    (repo / "api" / "CLAUDE.md").write_text(f"- {MONEY}\n")
    (repo / "AGENTS.md").write_text(f"- {RULE}\n")
    (repo / "CLAUDE.md").write_text("@AGENTS.md\n")
    memory.import_files(repo)
    assert start(repo) == read(repo, "api/app.py") == ""
    assert MONEY in prompt(repo, "round the invoice totals")


def test_without_a_store_only_global_memories_are_offered(tmp_path, home, autostart):
    (plain := tmp_path / "plain").mkdir()
    assert start(plain) == ""
    assert say(plain, "From now on keep your answers short.") == {}
    assert not home.exists()
    with Memory.open(plain) as memory:
        memory.add("Answer in English.", type="preference", scope="global")
    assert "Answer in English." in start(plain)
    assert list(plain.iterdir()) == list(home.glob("service/starting")) == []


def test_a_conversation_keeps_its_project_but_follows_a_worktree(repo, tmp_path):
    write_entry(repo, "rule", RULE, type="constraint")
    commit(repo)
    git(repo, "worktree", "add", "--quiet", tmp_path / "tree")
    write_entry(tmp_path / "tree", "new", "Never skip review.", type="constraint")
    started_in = {"CLAUDE_PROJECT_DIR": str(repo)}
    assert RULE in start(new_repo(tmp_path / "other"), environment=started_in)
    assert "skip review" in start(tmp_path / "tree", environment=started_in)


@pytest.mark.parametrize("content", ["Never do thing {} " + "at all " * 9, "禁止{}" + "🎉" * 60])
def test_a_pile_of_rules_stays_under_the_cap_and_is_counted(repo, content):
    for number in range(500):
        write_entry(repo, f"r{number}", content.format(number), type="constraint")
    write_entry(repo, "newest", RULE, type="constraint", created_at="2026-12-01")
    text = start(repo, environment={"CMEM_BRIEFING_BUDGET": "50000"})
    assert len(text.encode("utf-16-le")) // 2 < 10_000
    assert RULE in text
    assert f"({501 - text.count('- [')} more memories were left out.)" in text


@pytest.mark.parametrize(
    "environment",
    [
        {"PYTHONIOENCODING": "gbk"},
        {"LC_ALL": "C"},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
)
def test_any_text_and_any_path_round_trip_in_any_console(tmp_path, environment):
    repo = new_repo(tmp_path / "用户" / "我的 项目")
    say(repo, "记住：部署🎉之前必须先备份数据库。", environment=environment)
    assert "部署🎉" in start(repo, "s2", environment=environment)
    assert "部署🎉" in prompt(repo, "备份数据库", "s3", environment=environment)


@pytest.mark.parametrize(
    "given",
    [
        "",
        "not JSON",
        "[]",
        "[" * 100_000,
        '{"hook_event_name": "SomethingNew"}',
        '{"hook_event_name": ["Stop"]}',
        '{"hook_event_name": "Stop", "transcript_path": 7}',
        '{"hook_event_name": "UserPromptSubmit", "prompt": null, "cwd": "/no/such/folder"}',
        '{"hook_event_name": "PreToolUse", "tool_input": {"file_path": "\\u0000"}}',
    ],
    ids=range(9),
)
def test_a_strange_payload_gets_silence(repo, given):
    assert cmem(repo, "hook", input=given).stdout == ""


@pytest.mark.parametrize("words", [("hook", "--new-flag", "x"), ("--new-flag", "hook")])
def test_unknown_flags_a_bom_and_a_huge_prompt_change_nothing(repo, words):
    write_entry(repo, "money", MONEY)
    text = "\ud83d" + " " * 2_000_000 + "round the invoice totals"
    given = json.dumps(json.loads(payload(repo, "UserPromptSubmit")) | {"prompt": text})
    assert MONEY in cmem(repo, *words, input=f"\ufeff{given}\r\n").stdout


def test_input_that_never_ends_does_not_hold_the_hook(repo):
    with subprocess.Popen(cmem_command("hook"), cwd=repo, stdin=subprocess.PIPE) as process:
        assert process.wait(PATIENCE) == 0


def test_a_held_lock_a_damaged_index_and_a_broken_file_do_not_stop_it(repo, home, either_way):
    write_entry(repo, "money", MONEY)
    write_raw(repo, "broken", "{,}")
    assert MONEY in prompt(repo, "invoice totals")
    for file in home.glob("index/*.catalog"):
        file.write_bytes(b"damaged" * 999)
    with locks.locked(Layout.find(repo).lock_of("project"), 1):
        say(repo, "Never push to main in this repo.")
        assert start(repo, "s2") == ""
        assert MONEY in prompt(repo, "invoice totals", "s2")


@pytest.mark.process
def test_a_fault_goes_to_the_person_and_not_to_claude(repo, home):
    reply = hook(repo, "SessionStart", environment={"CMEM_GATE": "high"})
    assert list(reply) == ["systemMessage"]
    assert "CMEM_GATE" in reply["systemMessage"]
    home.write_text("a file in HOME's place")
    assert "Could not" in say(repo, "Remember that the office is in Leeds.")["systemMessage"]


def test_hooks_leave_the_repo_as_it_was(repo, either_way):
    write_entry(repo, "money", MONEY, paths=["*.py"])
    commit(repo)
    assert start(repo) + prompt(repo, "invoice totals") + read(repo, "a.py", "s2")
    say(repo, "don't run tests just now")
    assert git(repo, "status", "--porcelain", "--ignored") == ""


def imported_by_hook(given):
    """What the hook printed, and the modules that it loaded after Python had started."""
    command = [sys.executable, "-X", "importtime", "-m", "claude_mem", "hook"]
    result = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
    lines = result.stderr.split("| site\n")[1].splitlines()
    return result.stdout, {line.rpartition("|")[2].strip() for line in lines}


def test_with_the_service_up_a_hook_imports_next_to_nothing(repo):
    write_entry(repo, "money", MONEY)
    with serving(repo):
        eventually(lambda: prompt(repo, "invoice totals", "so that it has indexed"))
        printed, modules = imported_by_hook(payload(repo, "UserPromptSubmit", prompt="invoices"))
    others = {name for name in modules if name.partition(".")[0] not in sys.stdlib_module_names}
    assert MONEY in printed
    assert {name.removeprefix("claude_mem.") for name in others} == {
        "claude_mem",
        "core",
        "core.service_client",
        "frontends",
        "frontends.cli",
        "frontends.claude_code",
        "frontends.claude_code.hook",
    }
    assert not modules & {"typing", "logging", "dataclasses", "subprocess", "inspect"}
    assert not modules & {"json", "socket", "re", "enum"}


def test_with_the_service_down_a_prompt_loads_no_model_and_no_grammar(repo):
    write_entry(repo, "money", MONEY)
    printed, modules = imported_by_hook(payload(repo, "UserPromptSubmit", prompt="invoice totals"))
    assert MONEY in printed
    assert not modules & {"faiss", "onnxruntime", "click", "claude_mem.capture.extractors"}


def test_with_the_service_down_a_stop_only_queues(repo, home, tmp_path):
    file = write_rows(tmp_path / "t.jsonl", transcript_row("user", "Hello."))
    given = payload(repo, "Stop", transcript_path=file, last_assistant_message="Hi.")
    _, modules = imported_by_hook(given)
    assert len(queued(home)) == 1
    assert not modules & {"numpy", "sqlite3", "filelock", "click", "claude_mem.memory"}


@pytest.mark.parametrize(
    ("event", "is_final"), [("Stop", False), ("PreCompact", True), ("SessionEnd", True)]
)
def test_only_the_end_of_a_turn_lets_claude_wait_for_more(repo, home, event, is_final):
    say(repo, "Hello.", event=event)
    assert [batch.is_final for batch in queue.waiting(home)] == [is_final]


def test_a_fault_is_not_repeated_for_every_file_that_claude_reads(repo):
    tool = {"tool_name": "Read", "tool_input": {"file_path": "app.py"}}
    assert hook(repo, "PreToolUse", environment={"CMEM_GATE": "high"}, **tool) == {}


def test_private_words_in_a_prompt_recall_nothing(repo):
    write_entry(repo, "money", MONEY)
    assert prompt(repo, "write a haiku <private>round the invoice totals</private>") == ""


@pytest.mark.process
def test_a_hook_ends_well_while_the_index_stays_locked(repo, home, memory):
    memory.add(MONEY)
    memory.close()
    write_entry(repo, "rule", RULE, paths=["app.py"])
    (catalog,) = home.glob("index/*.catalog")
    with closing(sqlite3.connect(catalog)) as database:
        database.execute("BEGIN EXCLUSIVE")
        read(repo, "app.py")
    assert RULE in read(repo, "app.py", "s2")
