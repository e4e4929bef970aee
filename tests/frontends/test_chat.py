"""Chat, and the command that is built on it."""

import json

import anthropic
import pytest

from claude_mem import Chat
from tests.helpers import PATIENCE, cmem, contents
from tests.messages_server import message
from tests.talks import ASKS_FOR_CAUSE, CAUSE, ROOT_CAUSE

ASK, KEPT = "Remember that the ledger DB is read-only.", "The ledger DB is read-only."


@pytest.fixture
def client(claude, monkeypatch):
    """The chat's own connection. Capture stays with the rules."""
    monkeypatch.delenv("CMEM_EXTRACTOR")
    with anthropic.Anthropic(api_key="made-up", base_url=claude.url, max_retries=0) as opened:
        yield opened


def test_a_chat_keeps_memories_out_of_the_cached_prefix(claude, client, memory):
    with Chat(memory, client, system="Be kind.") as chat:
        assert chat.send(ASK) == "Fine."
        assert contents(chat.captured.result(PATIENCE)) == [KEPT]
        chat.send("write to the ledger DB")
        pieces = []
        assert chat.send("and read from the ledger DB", pieces.append) == "".join(pieces) == "Fine."
    _, second, third = claude.requests
    assert second["system"] == third["system"]
    assert "cache_control" in third["system"][0]
    assert "cache_control" in third["messages"][-2]["content"][-1]
    assert "<memories>" not in json.dumps(third["messages"][:-1])
    memories, text = (block["text"] for block in third["messages"][-1]["content"])
    assert (KEPT in memories, text) == (True, "and read from the ledger DB")


def test_a_chat_is_told_of_earlier_chats_and_of_its_own_dropped_turns(claude, client, memory):
    claude.script.append(message(f"The invoice export hangs because {CAUSE}."))
    with Chat(memory, client, recent_turns=1) as chat:
        for text in (ROOT_CAUSE[0]["content"], ASKS_FOR_CAUSE, "Name a penguin.", ASKS_FOR_CAUSE):
            claude.requests.clear()
            chat.send(text)
            chat.captured.result(PATIENCE)
            was_told = "<memories>" in claude.sent
            assert was_told == (text == ASKS_FOR_CAUSE and CAUSE not in str(chat.history))
    with Chat(memory, client) as chat:
        chat.send(ASKS_FOR_CAUSE)
    assert CAUSE in claude.sent


def test_a_chat_drops_old_turns_in_steps(claude, client, memory):
    chat = Chat(memory, client, recent_turns=2)
    for number in range(9):
        chat.send(f"question {number}")
    assert [len(request["messages"]) // 2 for request in claude.requests] == [
        0,
        1,
        2,
        3,
        4,
        2,
        3,
        4,
        2,
    ]


def test_a_failed_or_empty_answer_leaves_the_history_usable(claude, client, memory):
    claude.script.extend([500, message("")])
    chat = Chat(memory, client)
    with pytest.raises(anthropic.APIError):
        chat.send("one")
    assert (chat.send("two"), chat.history) == ("", [])


def test_the_chat_command_remembers_between_runs(claude, client, repo):
    first = cmem(repo, "chat", input=f"{ASK}\n/exit\nunread\n")
    assert (first.stdout.strip(), len(claude.requests)) == ("Fine.", 1)
    assert f"remembered: {KEPT}" in first.stderr
    cmem(repo, "chat", input="write to the ledger DB\n")
    assert KEPT in json.dumps(claude.requests[1])
    assert (
        "ANTHROPIC_API_KEY" in cmem(repo, "chat", input="hi\n", status=1, CMEM_CLAUDE_KEY="").stderr
    )
