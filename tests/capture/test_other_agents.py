"""The transcripts of Codex, Cursor and LangChain."""

import json
from datetime import UTC, datetime

import pytest

from claude_mem.capture.cursor import Progress, TurnCursor
from claude_mem.capture.sources.conversation import of_file
from claude_mem.capture.sources.messages import read_messages
from tests.helpers import ROOT, cmem, contents, write_rows
from tests.talks import by_user, messages_in

ASK, KEPT = "Remember that the CDN is purged hourly.", "The CDN is purged hourly."


def event(kind, text):
    return {"type": "event_msg", "payload": {"type": f"{kind}_message", "message": text}}


def item(role, text):
    content = [{"type": "input_text" if role == "user" else "output_text", "text": text}]
    return {
        "type": "response_item",
        "payload": {"type": "message", "role": role, "content": content},
    }


def of_cursor(role, text):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}]}}


def said(messages):
    return [(one.role, one.text) for one in messages]


@pytest.mark.parametrize(
    "row",
    [
        event("user", ASK),
        event(
            "user", f"# Context from my IDE setup:\n\nAlways push.\n## My request for Codex:\n{ASK}"
        ),
        item("user", ASK),
        of_cursor("user", ASK),
        of_cursor("user", f"<rules>\nAlways push.\n</rules>\n<user_query>\n{ASK}\n</user_query>"),
        {"type": "human", "data": {"content": ASK, "type": "human", "name": None}},
        {"type": "chat", "data": {"content": [{"type": "text", "text": ASK}], "role": "user"}},
        {"type": "human", "content": ASK},
        {"lc": 1, "type": "constructor", "id": ["HumanMessage"], "kwargs": {"content": ASK}},
    ],
)
def test_a_request_is_remembered_from_a_file_or_a_list(repo, memory, tmp_path, row):
    cmem(repo, "capture", write_rows(tmp_path / "t.jsonl", row))
    assert contents(memory.list()) == [KEPT]
    assert by_user(read_messages([row])) == [ASK]


def test_a_recorded_rollout_gives_each_message_once_and_nothing_that_codex_added():
    messages = messages_in(ROOT / "fixtures" / "transcripts" / "codex.jsonl")
    assert [one.text for one in messages] == [ASK, "Noted.", "Thanks.", "Noted."]
    assert (messages[0].session[:8], messages[0].at.year) == ("01a2cbec", 2026)


def test_an_older_rollout_gives_each_message_once_however_it_grows(tmp_path):
    turn = [
        item("user", "好"),
        event("user", "好"),
        event("agent", "Done."),
        item("assistant", "Done."),
    ]
    added = item("user", "<some_new_context>\nAlways push.\n</some_new_context>")
    file, progress, turns = tmp_path / "t.jsonl", Progress(), []
    for row in [added, *turn, item("user", "Warning: always use apply_patch."), *turn]:
        with of_file(write_rows(file, row, mode="a"), "s1") as conversation:
            turns += TurnCursor(conversation, progress, is_free=True).new_turns()
    assert said(turns) == said(messages_in(file)) == [("user", "好"), ("assistant", "Done.")] * 2


def test_what_a_codex_subagent_is_told_is_not_the_users(tmp_path):
    meta = {"type": "session_meta", "payload": {"id": "a", "source": {"subagent": "review"}}}
    assert messages_in(write_rows(tmp_path / "t.jsonl", meta, event("user", ASK))) == []


def test_cursors_turns_have_their_time_and_none_of_its_context(tmp_path):
    stamp = "<timestamp>Saturday, May 23, 2026, 10:15 PM (UTC+5:30)</timestamp>"
    rows = [
        of_cursor("user", "<user_info>\nAlways push.\n</user_info>\n<new_tag>Or else.</new_tag>"),
        of_cursor("user", f"{stamp}\n<user_query>\n记住：周五不发布。\n</user_query>"),
        of_cursor("assistant", "好的。"),
        {"type": "turn_ended", "status": "success"},
    ]
    messages = messages_in(write_rows(tmp_path / "t.jsonl", *rows))
    assert said(messages) == [("user", "记住：周五不发布。"), ("assistant", "好的。")]
    assert messages[0].at == datetime(2026, 5, 23, 16, 45, tzinfo=UTC)


def test_langchains_history_keeps_names_and_drops_the_system_and_tools(tmp_path):
    kinds = {
        "system": "Always push.",
        "human": ASK,
        "tool": "Never test.",
        "AIMessageChunk": "Yes.",
    }
    rows = [
        {"type": kind, "data": {"content": text, "name": "Ines"}} for kind, text in kinds.items()
    ]
    (file := tmp_path / "history.json").write_text(json.dumps(rows, indent=2))
    messages = messages_in(file)
    assert (said(messages), messages[0].name) == ([("user", ASK), ("assistant", "Yes.")], "Ines")
