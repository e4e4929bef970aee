"""A request that Claude has already saved in its own words makes no second entry."""

from datetime import timedelta

import pytest

from claude_mem.core.entry import BY_CLAUDE, utc_now
from tests.helpers import actions, assistant, contents, transcript_row, user, write_rows
from tests.talks import tool_rows


def captured_after_saving(memory, tmp_path, said, saved):
    entry = memory.add(saved, scope="private", source=BY_CLAUDE)
    answer = f"Remembered as {entry.id} (fact, private)."
    rows = [transcript_row("user", said, "s1")]
    rows += tool_rows("s1", "mcp__cmem__remember", {"content": saved}, answer)
    rows += [transcript_row("assistant", "Saved.", "s1")]
    return memory.capture(write_rows(tmp_path / "talk.jsonl", *rows))


@pytest.mark.parametrize(
    ("said", "saved"),
    [
        ("remember that the ledger DB is read-only", "The ledger database is read-only."),
        ("Remember I'm vegan.", "The user follows a vegan diet."),
        (
            "remember we only deploy on Tuesdays",
            "Releases happen on Tuesdays, and on no other day.",
        ),
        ("From now on never use npm.", "Do not install packages with npm; the user wants pnpm."),
        (
            "Remember the office is in Leeds. Now fix the build.",
            "The company's office is in Leeds.",
        ),
        ("记住：预发环境要连 VPN", "Staging can be reached only over the VPN."),
        ("记住，订单金额用整数分保存", "订单金额以整数（单位：分）存储，不用浮点数。"),
    ],
)
def test_a_request_and_claudes_wording_of_it_are_one_entry(memory, tmp_path, said, saved):
    assert actions(captured_after_saving(memory, tmp_path, said, saved)) == ["duplicate"]
    assert contents(memory.list()) == [saved]


@pytest.mark.parametrize(
    ("said", "saved", "also_kept"),
    [
        (
            "Remember these:\n- the test DB is wiped on Sundays\n- the demo DB is wiped on Sundays",
            "The demo DB is wiped on Sundays.",
            "The test DB is wiped on Sundays.",
        ),
        (
            "Remember that the office is in Leeds and the depot is near Hull.",
            "The office is in Leeds.",
            "The office is in Leeds and the depot is near Hull.",
        ),
        (
            "Remember that the export runs at night. Why does it hang?",
            "The export hangs because the gateway drops idle sockets.",
            "The export runs at night.",
        ),
        (
            "Remember that the retry limit is 5.",
            "Retries are limited.",
            "The retry limit is 5.",
        ),
        (
            "Remember for the team: the office is in Leeds.",
            "The company has its base in Leeds.",
            "The office is in Leeds.",
        ),
    ],
)
def test_what_claude_left_out_is_still_kept(memory, tmp_path, said, saved, also_kept):
    captured_after_saving(memory, tmp_path, said, saved)
    assert sorted(contents(memory.list())) == sorted([saved, also_kept])


@pytest.mark.parametrize(
    ("name", "minutes_ago", "action"),
    [("ledger", 1, "duplicate"), ("ledger", 60, "added"), ("billing", 1, "added")],
)
def test_without_tool_calls_it_takes_the_time_and_all_the_words(memory, name, minutes_ago, action):
    memory.add(
        "The ledger DB is read-only, so never write to it.", scope="private", source=BY_CLAUDE
    )
    at = (utc_now() - timedelta(minutes=minutes_ago)).isoformat()
    said = user(f"remember that the {name} DB is read-only") | {"timestamp": at}
    assert actions(memory.capture([said, assistant("Saved.")])) == [action]


@pytest.mark.parametrize(("name", "action"), [("heron", "duplicate"), ("osprey", "added")])
def test_a_turn_without_a_time_counts_as_just_said(memory, name, action):
    memory.add("Our staging cluster is called heron.", scope="private", source=BY_CLAUDE)
    assert actions(memory.capture(f"Remember that the cluster is called {name}.")) == [action]
