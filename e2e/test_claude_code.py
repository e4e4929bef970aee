"""What the model is really sent."""

import json

import pytest

from claude_mem.service import control
from e2e.helpers import tool_call
from tests.helpers import ROOT, write_entry
from tests.hooks import eventually, queued
from tests.messages_server import found, message

BLOCK = "These are notes from earlier work"


def test_what_is_asked_for_in_one_run_reaches_the_model_in_the_next(client):
    client.run("cmem", "install")
    assert BLOCK not in client.ask("Remember that the ledger database 🎉 is wiped on Sundays.")
    assert "ledger database 🎉 is wiped" in client.ask("When is the ledger database wiped?")
    assert BLOCK not in client.ask("Write a haiku about autumn.")
    assert control.status(client.home)
    findings = json.loads(client.run("cmem", "doctor", "--json"))
    assert [one for one in findings if one["state"] != "ok"] == []


def test_a_standing_rule_is_there_before_and_after_compaction(client):
    client.run("cmem", "install")
    client.ask("这个项目里禁止使用全局变量")
    assert client.ask("Write a haiku.").count("禁止使用全局变量") == 1
    client.ask("/compact", "--continue")
    after = client.ask("Another one.", "--continue")
    assert ("Write a haiku." in after, "禁止使用全局变量" in after) == (False, True)
    assert len(list(client.repo.glob(".claude-mem/entries/*.json"))) == 1


def test_reading_a_file_brings_its_memories(client):
    client.run("cmem", "install")
    write_entry(client.repo, "sql", "Every migration has a way down.", paths=["*.sql"])
    (file := client.repo / "1.sql").write_text("SELECT 1;")
    client.model.script.append(tool_call("Read", file_path=str(file)))
    client.ask("Have a look around.")
    assert ["a way down" in str(request) for request in client.model.requests] == [False, True]


def test_the_mcp_tools_can_be_called(client):
    client.run("cmem", "install")
    write_entry(client.repo, "old", "The office is in Leeds.")
    client.model.script.extend(
        [
            tool_call("mcp__cmem__remember", content="Totals are in cents.", cues=["a fee column"]),
            tool_call("mcp__cmem__recall", query="a fee column"),
            tool_call("mcp__cmem__archive", id="old"),
        ]
    )
    sent = client.ask("Go on.", "--allowedTools", "mcp__cmem")
    assert all(text in sent for text in ("Remembered as", "] Totals are in cents.", "Archived"))
    assert (client.repo / ".claude-mem" / "archive" / "old.json").exists()


@pytest.mark.parametrize("ways", [["user"], ["user", "repo"], ["plugin"]])
def test_every_way_of_installing_delivers_once(client, ways):
    write_entry(client.repo, "rule", "Never push to main.", type="constraint")
    for way in set(ways) - {"plugin"}:
        client.run("cmem", "install", *["--user"] * (way == "user"))
    sent = client.ask("Hello.", *["--plugin-dir", ROOT / "plugin"] * ("plugin" in ways))
    assert (sent.count("Never push to main."), "cmem__recall" in sent) == (1, True)


def test_the_plugin_and_its_marketplace_are_valid(client):
    for folder in (ROOT / "plugin", ROOT):
        assert "Validation passed" in client.run(client.program, "plugin", "validate", folder)


def test_a_teammate_without_cmem_works_as_before(client):
    client.run("cmem", "install")
    client.environment |= {"PATH": "/usr/bin:/bin", "CMEM_HOME": str(client.home / "theirs")}
    assert "Write a haiku." in client.ask("Write a haiku.")


def test_extracting_with_the_claude_command_fires_no_hooks(client):
    said = "Remember that the office is in Leeds."
    client.run("cmem", "install")
    client.run("cmem", "install", "--user")
    client.environment |= {"CMEM_EXTRACTOR": "claude-cli", "CMEM_CLAUDE_COMMAND": client.program}
    extractions = []

    def answer(request):
        is_extraction = "long-term memory of an assistant" in str(request.get("system"))
        if not is_extraction or "tool_result" in str(request["messages"]):
            return message("Fine.")
        extractions.append(request)
        memory = found("The office is in Leeds.", said, asked=True)
        return tool_call("StructuredOutput", items=[memory])

    client.model.otherwise = answer
    client.ask(said)
    eventually(lambda: not queued(client.home))
    assert (len(extractions), "Leeds" in client.run("cmem", "list")) == (1, True)
    assert len(list(client.home.glob("service/shown/*.lock"))) == 1
