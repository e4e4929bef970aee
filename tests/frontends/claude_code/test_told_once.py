"""Each context gets each memory once, whatever Claude Code does with the conversation."""

import json
import re

import pytest

from claude_mem.frontends.mcp import create_server
from claude_mem.service.pool import Pool
from tests.frontends.mcp_client import talk_to
from tests.helpers import write_entry, write_rows
from tests.hooks import context_row, hook, prompt, read, start, told

MONEY = "Invoice totals are integer cents."
RULE = "Never push to main."
BLOCKED = {"type": "system", "subtype": "informational", "preventContinuation": True}


def subagent(repo, kind, id="a1"):
    return told(repo, "SubagentStart", agent_id=id, agent_type=kind)


def test_a_subagent_gets_the_rules_that_it_lacks_and_no_open_task(repo, memory, either_way):
    (repo / "CLAUDE.md").write_text("- Never skip review.\n")
    memory.import_files(repo)
    write_entry(repo, "rule", RULE, type="constraint")
    write_entry(repo, "todo", "Rename the ledger.", type="task")
    start(repo)
    briefing = subagent(repo, "general-purpose")
    assert [word in briefing for word in (RULE, "review", "ledger")] == [True, False, False]
    assert "review" in subagent(repo, "Explore", "a2")
    assert subagent(repo, "fork", "a3") == read(repo, "a.py", agent_id="a1") == ""
    # The first release's hooks do not fire when a subagent starts.
    assert [RULE in read(repo, "a.py", agent_id="a4") for _ in range(2)] == [True, False]


def test_a_fork_or_a_resumed_conversation_is_told_only_what_it_lacks(repo, tmp_path):
    write_entry(repo, "rule", RULE, type="constraint")
    write_entry(repo, "money", MONEY)
    rows = [context_row(start(repo)), context_row(prompt(repo, "round the invoice totals"))]
    write_entry(repo, "new", "禁止跳过评审。", type="constraint")
    file = tmp_path / "t.jsonl"
    assert start(repo, "s2", "fork", transcript_path=file) == ""
    write_rows(file, {"type": "mode"}, {"type": "queue-operation", "content": "user"})
    assert prompt(repo, "write a haiku", "s2", transcript_path=file) == ""
    write_rows(file, *rows, mode="a")
    for text in (
        prompt(repo, "round the invoice totals", "s2", transcript_path=file),
        start(repo, "s1", "resume", transcript_path=file),
    ):
        assert (text.count("- ["), "评审" in text) == (1, True)
    write_rows(file, {"type": "system", "subtype": "compact_boundary"}, mode="a")
    assert RULE in start(repo, "s1", "resume", transcript_path=file)


@pytest.mark.parametrize("source", ["startup", "resume", "compact"])
def test_the_plugin_beside_an_install_adds_nothing(repo, source):
    write_entry(repo, "rule", RULE, type="constraint")
    assert RULE in start(repo, source=source, environment={"CLAUDE_PLUGIN_ROOT": "plugin"})
    assert start(repo, source=source) == ""


def test_a_prompt_that_another_hook_blocked_uses_nothing_up(repo, tmp_path):
    write_entry(repo, "money", MONEY)
    file = tmp_path / "t.jsonl"
    assert MONEY in prompt(repo, "round the invoice totals", transcript_path=file)
    write_rows(file, BLOCKED)
    text = prompt(repo, "round invoice totals", transcript_path=file)
    assert MONEY in text
    write_rows(file, BLOCKED, context_row(text, "UserPromptSubmit"), mode="a")
    assert prompt(repo, "round the invoice totals", transcript_path=file) == ""


@pytest.mark.parametrize(
    ("files", "is_loaded"),
    [
        ({}, True),
        ({"CLAUDE.md": "Hello."}, False),
        ({"CLAUDE.local.md": "Hello."}, False),
        ({"CLAUDE.md": "See @AGENTS.md#git"}, True),
        ({".claude/CLAUDE.md": "\ufeff@../更多.md\r\n", "更多.md": "@AGENTS.md"}, True),
        ({"CLAUDE.md": "```\n@AGENTS.md\n```\n`@AGENTS.md` <!-- @AGENTS.md -->"}, False),
        ({"CLAUDE.md": "Like so:\n\n    @AGENTS.md\n"}, False),
        ({".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/AGENTS.md"]})}, False),
        ({".claude/settings.json": json.dumps({"claudeMdExcludes": ["AGENTS.md", 7]})}, True),
    ],
)
def test_the_briefing_leaves_out_only_what_claude_code_will_load(repo, memory, files, is_loaded):
    (repo / "AGENTS.md").write_text(f"- {RULE}\n")
    memory.import_files(repo)
    (repo / ".claude").mkdir()
    for name, text in files.items():
        (repo / name).write_bytes(text.encode())
    assert (RULE not in start(repo)) == is_loaded


def test_what_claude_code_says_it_loaded_settles_it(repo, memory):
    rules = {"CLAUDE.md": RULE, "CLAUDE.local.md": "Never skip review.", "AGENTS.md": MONEY}
    for name, rule in rules.items():
        (repo / name).write_text(f"- {rule}\n")
    memory.import_files(repo)
    assert start(repo) == ""
    for name in ("CLAUDE.local.md", "AGENTS.md"):
        hook(repo, "InstructionsLoaded", file_path=repo / name)
    text = prompt(repo, "round the invoice totals")
    assert (text.count("- ["), RULE in text) == (1, True)
    assert prompt(repo, "write a haiku") == ""


def test_claude_can_read_every_rule_that_the_briefing_had_no_room_for(repo):
    for number in range(150):
        write_entry(repo, f"r{number}", f"Never do {number}" + " at all" * 30, type="constraint")
    text, pool, pages = start(repo), Pool(watch=False), []
    while query := re.search(r'the query "(.*)"', text):
        (text,) = talk_to(create_server(repo, pool), ("recall", {"query": query[1]}))
        pages.append(re.findall(r"Never do (\d+)", text))
    pool.close()
    assert (len(pages), sorted(int(n) for page in pages for n in page)) == (2, list(range(150)))


def test_a_prompt_that_was_blocked_before_the_hook_answered_uses_nothing_up(repo, tmp_path):
    write_entry(repo, "money", MONEY)
    file = write_rows(tmp_path / "t.jsonl", BLOCKED)
    fields = {"transcript_path": file, "environment": {"CMEM_HOOKS": "2"}}
    for id in ("p1", "p2"):
        assert MONEY in prompt(repo, "round the invoice totals", prompt_id=id, **fields)


def test_an_entry_that_is_pinned_midway_comes_with_the_next_prompt_and_then_no_more(repo):
    start(repo)
    write_entry(repo, "money", MONEY, pinned=True)
    write_entry(repo, "rule", RULE, type="constraint")
    first, second = (prompt(repo, "write a haiku") for _ in range(2))
    assert (MONEY in first, RULE in first, second) == (True, False, "")
