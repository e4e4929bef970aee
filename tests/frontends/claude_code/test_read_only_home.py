"""Hooks tell memories though nothing can be written to HOME."""

import json

import pytest

from tests.backends.files.test_caches import needs_permissions, read_only, unprivileged
from tests.helpers import write_entry
from tests.hooks import payload, say, start


@needs_permissions
@pytest.mark.parametrize("was_used", [False, True])
def test_every_hook_tells_and_no_write_is_held_for_ever(repo, home, monkeypatch, was_used):
    write_entry(repo, "rule", "Never push to main.", type="constraint")
    write_entry(repo, "money", "Invoice totals are integer cents.")
    write_entry(repo, "down", "Migrations have a way down.", type="constraint", paths=["db/**"])
    home.mkdir()
    if was_used:
        start(repo, "s0")
        say(repo, "Remember that the office is in Leeds.", "s0")
    monkeypatch.delenv("CMEM_AUTOSTART")
    monkeypatch.delenv("CMEM_AUTO_LEARN")
    write = {"tool_name": "Write", "tool_input": {"file_path": "db/1.sql"}}
    with read_only(home):
        for event, fields, words in (
            ("SessionStart", {"source": "startup"}, "push to main"),
            ("SessionStart", {"source": "compact", "session": "s0"}, "push to main"),
            ("SubagentStart", {"agent_id": "a1"}, "push to main"),
            ("UserPromptSubmit", {"prompt": "round the invoice totals"}, "integer cents"),
            ("PreToolUse", write, "a way down"),
        ):
            result = unprivileged(repo, "hook", input=payload(repo, event, **fields))
            output = json.loads(result.stdout or "{}").get("hookSpecificOutput", {})
            assert words in output.get("additionalContext", ""), result
            assert "permissionDecision" not in output
