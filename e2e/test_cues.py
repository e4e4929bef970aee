"""Entries get their cues from the real client, with no key and nothing typed."""

import json

import pytest

from e2e.helpers import tool_call
from e2e.test_episodes import settle
from tests.helpers import ROOT, write_entry
from tests.messages_server import message

RULE = "Money is stored as integer cents."
ASKED = "add a shipping surcharge to the checkout basket"
LATER = "the checkout basket needs a weekend surcharge"


@pytest.mark.parametrize("is_plugin", [False, True])
def test_the_skill_has_claude_write_cues_with_no_question(client, is_plugin):
    client.run("cmem", "init" if is_plugin else "install")
    write_entry(client.repo, "money", RULE)
    saving = f"cmem cues - <<'CUES'\nmoney | {ASKED} | the total's off by $0.01 | 打九折\nCUES"
    client.model.script.extend(tool_call("Bash", command=one) for one in ("cmem cues", saving))
    options = ["--permission-mode", "default", *["--plugin-dir", ROOT / "plugin"] * is_plugin]
    sent = client.ask("/cmem-cues", *options)
    assert ("Write three cues" in sent, RULE in sent, "Saved cues for 1" in sent) == (True,) * 3
    assert len(json.loads(client.run("cmem", "show", "money", "--json"))["cues"]) == 3
    assert RULE in client.ask(LATER, *options)


def test_what_claude_had_to_fetch_comes_by_itself_next_time(client):
    client.run("cmem", "install")
    write_entry(client.repo, "money", RULE)
    write_entry(client.repo, "rule", "Never force-push.", type="constraint")
    fetch = tool_call("mcp__cmem__recall", query="how is money stored")
    settle(client, ASKED, fetch, message("Done."))
    assert [RULE in str(request) for request in client.model.requests] == [False, True]
    assert str(client.model.requests[-1]).count("Never force-push") == 1
    assert RULE in client.ask(LATER)
