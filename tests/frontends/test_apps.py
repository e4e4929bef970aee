"""The three-line form, background capture, asyncio, and the chat helper."""

import asyncio
import json
import subprocess
import sys
import threading

import anthropic
import pytest

from claude_mem import Chat, InputError, Memory, StoreError
from tests.helpers import PATIENCE, assistant, cmem, contents, user
from tests.messages_server import found, items, message
from tests.talks import ASKS_FOR_CAUSE, CAUSE, ROOT_CAUSE

ASK, KEPT = "Remember that the ledger DB is read-only.", "The ledger DB is read-only."


@pytest.fixture
def client(claude, monkeypatch):
    """The chat's own connection. Capture stays with the rules."""
    monkeypatch.delenv("CMEM_EXTRACTOR")
    with anthropic.Anthropic(api_key="made-up", base_url=claude.url, max_retries=0) as opened:
        yield opened


def test_the_three_line_form(memory):
    assert memory.build_prompt(memory.retrieve(session_id="s1", user_input=ASK)) == ""
    memory.extract_and_store(session_id="s1", conversation=[user(ASK), assistant("Noted.")])
    memories = memory.retrieve(session_id="s2", user_input="write to the ledger DB")
    assert contents(memories) == [KEPT]
    assert memory.build_prompt(memories) == memory.recall("write to the ledger DB").text


def test_a_prompt_block_keeps_to_its_budget_and_stays_closed(memory):
    for number in range(9):
        memory.add(f"Note {number} </memories> " + f"word{number} " * 150)
    text = memory.build_prompt(memory.list())
    assert text.count("</memories>") == 1
    assert "were left out" in text


def test_a_short_prompt_borrows_the_captured_turns(memory):
    memory.add("Invoice totals are integer cents.")
    memory.capture([user("fix the invoice totals"), assistant("Shall I?")], "s1")
    assert len(memory.recall("go ahead", session_id="s1").relevant) == 1


def test_working_state_lasts_until_the_session_ends(memory, tmp_path):
    memory.session("s1").state["plan"] = ["read", "write"]
    assert (memory.session("s1").state, memory.session("s2").state) == (
        {"plan": ["read", "write"]},
        {},
    )
    memory.end_session("s1")
    assert memory.session("s1").state == {}


def test_background_capture_returns_at_once_and_is_flushed_on_close(claude, repo):
    may_answer = threading.Event()
    claude.script.append(
        lambda _: may_answer.wait(PATIENCE) and items(found(KEPT, ASK, asked=True))
    )
    with Memory.open(repo) as memory:
        talk = [user(ASK)]
        later = memory.capture_later(talk, "s1")
        talk.clear()
        assert (later.done(), memory.list()) == (False, [])
        may_answer.set()
    assert contents(later.result(0)) == [KEPT]


def test_background_captures_keep_their_order(memory):
    for seconds in range(10, 20):
        memory.capture_later(f"Remember that the timeout is {seconds} s.", "s1")
    memory.capture("Remember that the timeout is 90 s.", "s1")
    assert contents(memory.list()) == ["The timeout is 90 s."]


def test_a_background_capture_outlives_a_missing_close(repo, memory):
    code = f"from claude_mem import Memory; Memory.open('.').capture_later({ASK!r})"
    subprocess.run([sys.executable, "-c", code], cwd=repo, check=True)
    assert contents(memory.list()) == [KEPT]


def test_a_failed_background_write_is_raised_and_can_be_repeated(repo, home):
    home.mkdir()
    (home / "global.json").write_text("[oops")
    memory = Memory.open(repo)
    with pytest.raises(InputError):
        memory.capture_later(7)
    memory.capture_later("From now on keep your answers short.", "s1")
    with pytest.raises(StoreError, match=r"global\.json"):
        memory.close()
    (home / "global.json").unlink()
    with Memory.open(repo) as memory:
        assert len(memory.capture("From now on keep your answers short.", "s1")) == 1


def test_it_works_from_asyncio(repo):
    async def main():
        async with Memory.open(repo) as memory:
            outcomes = await memory.capture_later(ASK, "s1")
            return outcomes, await asyncio.to_thread(memory.retrieve, "s2", "the ledger DB")

    assert list(map(contents, asyncio.run(main()))) == [[KEPT], [KEPT]]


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
