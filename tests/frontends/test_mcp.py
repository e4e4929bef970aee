"""The MCP server, through the official client."""

import asyncio
import os
import re
from datetime import timedelta

import pytest
from mcp import Client, StdioServerParameters

from claude_mem.core.entry import utc_now
from claude_mem.frontends.mcp import create_server
from claude_mem.service.pool import Pool
from tests.frontends.mcp_client import talk_to
from tests.helpers import (
    actions,
    cmem_command,
    commit,
    contents,
    files_holding,
    git,
    made_up,
    new_repo,
    user,
    write_entry,
)

MONEY = "Invoice totals are integer cents."


@pytest.fixture
def server(repo):
    pool = Pool(watch=False)
    yield create_server(repo, pool)
    pool.close()


@pytest.fixture
def call(server):
    return lambda tool, **arguments: talk_to(server, (tool, arguments))[0]


def test_it_has_few_tools_and_says_when_to_use_each(server):
    async def describe():
        async with Client(server) as client:
            return (await client.list_tools()).tools, client.instructions

    tools, instructions = asyncio.run(describe())
    required = {tool.name: tool.input_schema["required"] for tool in tools}
    assert required == {
        "recall": ["query"],
        "remember": ["content"],
        "archive": ["id"],
        "restore": ["id"],
    }
    assert all(f"- {name}:" in instructions for name in required)


def test_a_memory_is_found_by_its_cue_archived_and_restored(call, memory):
    assert "no cues" in call("remember", content=MONEY, type="decision")
    assert "Already known" in call("remember", content=MONEY, cues=["add a shipping fee column"])
    (item,) = memory.list(scope="private")
    assert f"{item.id}, private] {MONEY}" in call("recall", query="add a shipping fee")
    assert "Nothing" in call("recall", query="write a haiku")
    assert MONEY in call("archive", id=item.id)
    assert "Nothing" in call("recall", query="invoice totals", loose=True)
    call("restore", id=item.id)
    assert contents(memory.list()) == [MONEY]


def test_remember_answers_with_what_is_similar_so_that_it_can_be_superseded(call, memory):
    old = memory.add("Releases are cut on Tuesday by the release captain.")
    new = "The release captain announces releases in the channel."
    assert f"{old.id}] {old.content}" in call("remember", content=new)
    assert "was not replaced" in call("remember", content=new, supersedes=[old.id])
    assert contents(memory.list(scope="project")) == [old.content]
    assert "It replaced" in call("remember", content=new, supersedes=[old.id], scope="project")
    assert contents(memory.list(scope="project")) == [new]


def test_what_claude_has_just_remembered_is_not_captured_beside_it(call, memory):
    said_at = f"{utc_now() - timedelta(seconds=5):%Y-%m-%dT%H:%M:%SZ}"
    call("remember", content="The staging database is wiped weekly, on Sunday night.")
    said = user("Remember that the staging database gets wiped on Sundays.", timestamp=said_at)
    assert (actions(memory.capture([said])), len(memory.list())) == (["duplicate"], 1)
    other = user("Remember that the reporting database gets wiped on Sundays.", timestamp=said_at)
    assert actions(memory.capture([other])) == ["added"]


def test_a_refusal_reaches_claude_with_its_cause(call, tmp_path):
    secret = made_up(36)
    refusal = call("remember", content=f"The token is ghp_{secret}")
    assert re.match("Error.*holds a secret", refusal)
    assert (secret in refusal, files_holding(tmp_path, secret)) == (False, [])
    assert re.match("Error.*No memory has the id", call("archive", id="nothing"))


@pytest.mark.parametrize("environment", [{"PYTHONIOENCODING": "gbk"}, {"LC_ALL": "C"}])
def test_the_command_finds_its_project_and_keeps_any_text(tmp_path, environment):
    repo = new_repo(tmp_path / "用户" / "我的 项目")
    command, *arguments = cmem_command("mcp")
    variables = os.environ | environment | {"CLAUDE_PROJECT_DIR": str(repo)}
    server = StdioServerParameters(command=command, args=arguments, env=variables, cwd=tmp_path)
    saved = {"content": "部署🎉之前先备份。", "scope": "project"}
    calls = [("remember", saved), ("recall", {"query": "部署"})]
    assert "部署🎉之前先备份。" in talk_to(server, *calls)[1]
    assert len(files_holding(repo, "部署🎉")) == 1
    write_entry(other := new_repo(tmp_path / "other"), "money", MONEY)
    server.args += ["-C", str(other)]
    assert MONEY in talk_to(server, ("recall", {"query": "invoice totals"}))[0]


@pytest.mark.parametrize("kind", [None, "constraint", "decision", "preference"])
def test_with_no_scope_nothing_reaches_the_teams_files(call, repo, memory, kind):
    write_entry(repo, "money", MONEY)
    commit(repo)
    call("remember", content="Our team knows that my dose is 5 mg.", type=kind, paths=["*.py"])
    call("remember", content="我是护士，我们团队都要记住。", type=kind)
    call("remember", content=MONEY, type=kind, cues=["my salary"], tags=["mine"])
    call("remember", content="Invoice totals are decimals now.", type=kind)
    assert git(repo, "status", "--porcelain") == ""
    assert {item.scope for item in memory.list() if item.id != "money"} == {"private"}
