"""Each memory reaches the model once and in time, however the conversation goes."""

import json
import re
from pathlib import Path

import pytest

from e2e.helpers import converse, tool_call
from tests.helpers import ROOT, write_entry
from tests.hooks import first_release_hooks
from tests.messages_server import message

RULE = "Never push to main."
DOWN = "Every migration has a way down."
MONEY = "Invoice totals are integer cents."
PLUGIN = ["--plugin-dir", ROOT / "plugin"]


def counts(client, text):
    """In each request."""
    return [
        json.dumps(request, ensure_ascii=False).count(text) for request in client.model.requests
    ]


def commit(client):
    client.run("git", "add", "--all")
    client.run("git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", "x")


@pytest.fixture
def installed(client):
    client.run("cmem", "install", "--no-learn")
    write_entry(client.repo, "rule", RULE, type="constraint")
    write_entry(client.repo, "down", DOWN, type="constraint", paths=["db/**"])
    write_entry(client.repo, "money", MONEY)
    (client.repo / "db").mkdir()
    return client


@pytest.mark.parametrize("kind", ["general-purpose", "Explore"])
def test_a_subagent_has_each_rule_once(installed, kind):
    (installed.repo / "CLAUDE.md").write_text("- Never skip review.\n")
    installed.run("cmem", "import", "CLAUDE.md")
    task = {"description": "Look", "prompt": "Look around.", "run_in_background": False}
    installed.model.script.append(tool_call("Agent", subagent_type=kind, **task))
    installed.ask("Go on.")
    assert counts(installed, RULE) == counts(installed, "Never skip review.") == [1, 1, 1]


def test_a_fork_and_a_resumed_conversation_have_each_rule_once(installed):
    installed.ask("Write a haiku.")
    write_entry(installed.repo, "new", "Never skip review.", type="constraint")
    installed.model.script.append(tool_call("Read", file_path=str(installed.repo / ".mcp.json")))
    installed.ask("Another.", "--continue", "--fork-session")
    assert counts(installed, RULE) == [1, 1]
    installed.ask("A third.", "--continue")
    assert counts(installed, RULE) == counts(installed, "Never skip review.") == [1]


def test_the_plugin_beside_an_install_tells_everything_once(installed):
    for prompt, more in (("Round the invoice totals.", []), ("/compact", ["--continue"])):
        installed.ask(prompt, *more, *PLUGIN)
        assert {*counts(installed, RULE), *counts(installed, MONEY)} == {1}
    assert installed.ask("Go on.", "--continue", *PLUGIN).count(RULE) == 1


@pytest.mark.parametrize("name", ["Write", "Bash"])
def test_no_write_comes_before_its_rule(installed, name):
    files, seen = [installed.repo / "db" / f"{n}.sql" for n in (1, 2)], []

    def write_both(request):
        seen.append([file.exists() for file in files])
        words = f"try{len(seen)}"
        calls = [
            tool_call("Write", file_path=str(file), content=words)
            if name == "Write"
            else tool_call("Bash", command=f"echo {words} > db/{file.name}")
            for file in files
        ]
        return calls[0] | {"content": [call["content"][0] for call in calls]}

    installed.model.script.extend([write_both, write_both])
    installed.ask("Go on.", "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
    assert (seen, counts(installed, DOWN)) == ([[False, False]] * 2, [0, 1, 1])
    assert [file.read_text().strip() for file in files] == ["try2"] * 2


def test_a_prompt_that_another_hook_blocks_keeps_its_memories_for_the_retry(installed):
    blocker = {"type": "command", "command": "grep -q URGENT && exit 2; exit 0"}
    settings = json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [blocker]}]}})
    (installed.repo / ".claude" / "settings.local.json").write_text(settings)
    ask = "Round the invoice totals."
    converse(installed, [f"URGENT: {ask}", ask, ask])
    assert counts(installed, MONEY) == [1, 1]


@pytest.mark.parametrize(
    ("claude_md", "excluded"),
    [(None, ""), ("@AGENTS.md", ""), ("```\n@AGENTS.md\n```", ""), ("@AGENTS.md", "**/AGENTS.md")],
)
def test_an_imported_rule_is_there_once_whichever_files_are_loaded(installed, claude_md, excluded):
    (installed.repo / "AGENTS.md").write_text("- Never skip review.\n")
    installed.run("cmem", "import", "AGENTS.md")
    if claude_md:
        (installed.repo / "CLAUDE.md").write_text(claude_md)
    # No file tells of this setting.
    settings = json.dumps({"claudeMdExcludes": [excluded] * bool(excluded)})
    assert installed.ask("Go on.", "--settings", settings).count("Never skip review.") == 1


def test_the_plugins_tools_need_no_permission_to_read_or_to_save_privately(client):
    client.run("cmem", "init")
    client.model.script.extend(
        [
            tool_call("mcp__plugin_cmem_cmem__remember", content=MONEY),
            tool_call("mcp__plugin_cmem_cmem__recall", query="invoice totals"),
        ]
    )
    sent = client.ask("Go on.", "--permission-mode", "default", *PLUGIN)
    assert f"private] {MONEY}" in sent


def test_the_server_follows_claude_into_a_worktree(installed):
    commit(installed)
    installed.model.script.extend(
        [
            tool_call("EnterWorktree", name="side"),
            tool_call("mcp__cmem__remember", content="The office is in Leeds.", scope="project"),
        ]
    )
    installed.ask("Go on.", "--allowedTools", "mcp__cmem", "EnterWorktree")
    (file,) = installed.repo.glob("**/entries/*leeds*.json")
    assert file.is_relative_to(installed.repo / ".claude" / "worktrees" / "side")


def test_claude_codes_own_memory_is_found_from_a_worktree(installed):
    commit(installed)
    installed.run("git", "worktree", "add", installed.repo.with_name("side"))
    installed.repo = installed.repo.with_name("side")
    folder = Path(re.search(r"/[^\s`]*/projects/[\w-]+/memory", installed.ask("Go on."))[0])
    folder.mkdir(exist_ok=True)
    (folder / "MEMORY.md").write_text("- The office is in Leeds.")
    assert str(folder) in installed.run("sh", "-c", "cmem install 2>&1")


def test_the_first_releases_hooks_work_beside_the_new_ones_and_the_users_are_renewed(installed):
    own = Path(installed.environment["CLAUDE_CONFIG_DIR"], "settings.json")
    own.parent.mkdir(exist_ok=True)
    for file in (own, installed.repo / ".claude" / "settings.json"):
        file.write_text(json.dumps(first_release_hooks()))
    assert installed.ask("Go on.").count(RULE) == 1
    task = {"description": "Look", "prompt": "Look around.", "run_in_background": False}
    installed.model.script.extend([tool_call("Agent", **task), message("Nothing.")])
    installed.ask("Go on.")
    assert counts(installed, RULE) == [1, 1, 1]
