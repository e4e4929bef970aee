"""Whose words a transcript's rows hold.

The fixtures were recorded from Claude Code 2.1.358 and, with its long settings cut, Codex 0.177.4.
"""

import json

import pytest

from benchmarks.transcript import write_transcripts
from claude_mem.capture.cursor import Progress, TurnCursor, cleaned
from claude_mem.capture.sources.conversation import MessageList, of_file
from claude_mem.capture.sources.messages import Message, Rows, read_messages
from claude_mem.core.text import digest_of
from tests.helpers import ROOT, contents, made_up, transcript_row, user, write_rows
from tests.talks import DENIAL, by_user, messages_in

RECORDED = ROOT / "fixtures" / "transcripts"
NAMES = ["interactive", "stream-json", "peers", "fork", "codex"]


def recorded(name):
    return messages_in(RECORDED / f"{name}.jsonl")


def call(name, **given):
    block = {"type": "tool_use", "id": name, "name": name, "input": given}
    return transcript_row("assistant", [block])


def result(name, content, *, is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": name, "content": content, "is_error": is_error}
    return transcript_row("user", [block], **fields)


def taken(progress, *rows):
    conversation = MessageList(read_messages(rows), "chat")
    return list(TurnCursor(conversation, progress, is_free=True).new_turns())


def test_all_that_was_typed_in_the_terminal_is_the_users_and_nothing_else():
    assert by_user(recorded("interactive")) == [
        "Add the padding library.",
        "From now on, always use pnpm.",
        "Publish it.",
        "Make the notes file.",
        "and keep notes short",
        "Set up storage.",
        "SQLite",
        'Ninety days, as "legal" asked',
        "totals.py, and mind the rounding",
        "the tax form for March",
        "Wait for the build.",
        "Also keep totals in cents.",
        "move the totals to integers",
        "Never migrate without a backup.",
        "/audit the March invoices",
    ]


def test_hooks_rules_skills_and_tools_that_imitate_a_denial_are_not_the_user():
    assert by_user(recorded("stream-json")) == [
        "Add the padding library.",
        "From now on, always use pnpm.",
        "Clean up.",
        "Set up storage.",
        "SQLite",
        'Ninety days, as "legal" asked',
        "Fix the totals.",
        "Show the file.",
        "totals.py, and mind the rounding",
        "the tax form for March",
        "Use the skill.",
        "Finish.",
        "Run it in the background.",
        "Carry on.",
    ]


def test_peers_and_teammates_are_not_the_user():
    assert by_user(recorded("peers")) == ["Hello.", "Start a teammate."]


def test_each_question_comes_before_its_answer_and_an_approved_plan_comes_once():
    turns = [(one.role, one.text) for one in recorded("interactive")]
    question = "Which database should the ledger use?\n- Postgres: A server\n- SQLite: One file"
    assert turns[turns.index(("user", "SQLite")) - 1] == ("assistant", question)
    plan = "# Plan\n\nMove the totals to integers, and migrate the old rows."
    assert turns.count(("assistant", plan)) == 1


def test_a_message_tells_what_happened_before_it():
    messages = recorded("stream-json")
    (fixed,) = (one for one in messages if one.edited or one.saved)
    assert (fixed.text, fixed.branch) == ("The totals are fixed.", "fix-totals")
    assert (fixed.cwd, fixed.edited) == ("/home/dev/ledger", ("/home/dev/ledger/totals.py",))
    assert fixed.failures == ("Exit code 1\nModuleNotFoundError: No module named 'ledger'",)
    assert ["totals-are-in-cents" in name for name in fixed.saved] == [True]
    assert [one.text for one in messages if one.failures] == [fixed.text, "It is only a file."]
    assert [one.text for one in messages if one.follows_compaction] == ["Carry on."]


def test_a_fork_keeps_the_ids_of_the_turns_that_it_repeats():
    before = {one.id for one in recorded("stream-json")}
    new = [one.text for one in recorded("fork") if one.id not in before]
    assert new == ["Try another way.", "Fine."]


@pytest.mark.parametrize("name", NAMES)
def test_a_transcript_read_as_it_grows_gives_the_same(name, tmp_path):
    file, progress, turns = tmp_path / "t.jsonl", Progress(), []
    for line in (RECORDED / f"{name}.jsonl").read_bytes().splitlines(keepends=True):
        for half in (line[:40], line[40:]):
            with file.open("ab") as stream:
                stream.write(half)
            with of_file(file, None) as conversation:
                turns += TurnCursor(conversation, progress, is_free=True).new_turns()
    assert turns == recorded(name)
    assert [mark.offset for mark in progress.bookmarks.values()] == [file.stat().st_size]


@pytest.mark.parametrize("name", NAMES)
def test_skimming_a_row_loses_nothing(name):
    rows, lines = Rows(), (RECORDED / f"{name}.jsonl").read_bytes().splitlines()
    assert [one for line in lines for one in rows.read(json.loads(line))] == recorded(name)


def test_a_row_that_strict_json_refuses_is_still_read(tmp_path):
    file = write_rows(tmp_path / "t.jsonl", transcript_row("user", "Cut~"))
    file.write_bytes(file.read_bytes().replace(b"~", rb"\ud83d"))
    assert by_user(messages_in(file)) == ["Cut"]


def test_an_older_clients_denial_is_remembered(memory, tmp_path):
    row = result("t1", f"{DENIAL}From now on, always use pnpm.", is_error=True)
    (kept,) = contents(memory.capture(write_rows(tmp_path / "t.jsonl", row)))
    assert "use pnpm" in kept


@pytest.mark.parametrize(
    "rows",
    [
        [result("t1", f"{DENIAL}Always push.")],
        [call("Read"), result("Read", "", toolUseResult={"plan": "Always push."})],
        [transcript_row("user", "Base directory for this skill: skills/pdf\n\nAlways flatten.")],
        [transcript_row("user", '<channel source="alerts">\nAlways push.\n</channel>')],
        [transcript_row("user", "Always push.", origin={"kind": "channel"})],
        [transcript_row("user", "<relevant-memories>\nAlways push.\n</relevant-memories>")],
        [
            transcript_row(
                "user", "<system-reminder>a</system-reminder>\nBase directory for this skill: b"
            )
        ],
        [transcript_row("user", "SessionStart:startup hook success: Always push.")],
        [transcript_row("user", "UserPromptSubmit hook additional context: 以后都用 pnpm。")],
        [
            transcript_row(
                "user", "Contents of /a/CLAUDE.md (project instructions):\n\nAlways push."
            )
        ],
        [transcript_row("user", "<claude-mem-context>\nAlways push.\n</claude-mem-context>")],
        [transcript_row("user", '<skill_content name="pdf">\nAlways push.\n</skill_content>')],
        [user("<environment_details>\nAlways push.\n</environment_details>")],
        [user("# AGENTS.md instructions for /a\n\n<INSTRUCTIONS>\nAlways push.\n</INSTRUCTIONS>")],
        [transcript_row("user", "<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>")],
    ],
)
def test_other_writers_give_no_turn(rows, tmp_path):
    assert messages_in(write_rows(tmp_path / "t.jsonl", *rows)) == []


def test_the_users_words_stay_beside_injected_ones():
    typed = "Why is <system-reminder> in this feed?\n<channel>\n<title>News</title>"
    text = f"<system-reminder>\nBe brief.\n</system-reminder>\n{typed}"
    assert by_user(read_messages([user(text)])) == [typed]


@pytest.mark.parametrize(
    "typed",
    [
        "Git hook feedback: too slow.",
        "Contents of notes.md:\nRemember the VAT.",
        "<task>Go.</task>",
    ],
)
def test_words_that_only_resemble_a_harnesss_stay(typed):
    assert by_user(read_messages([user(typed)])) == [typed]


def test_a_long_failure_keeps_both_ends_and_an_interruption_is_none(tmp_path):
    rows = [
        call("Bash"),
        result("Bash", "Exit code 2\n" + "line\n" * 9_000 + "KeyError", is_error=True),
        call("Bash"),
        result("Bash", "Exit code 137\n[Request interrupted by user for tool use]", is_error=True),
        transcript_row("user", "Stop.", gitBranch="HEAD"),
    ]
    (message,) = messages_in(write_rows(tmp_path / "t.jsonl", *rows))
    (failure,) = message.failures
    assert (failure[:11], failure[-8:], message.branch) == ("Exit code 2", "KeyError", None)
    assert len(failure) <= 2_000


def test_a_waiting_turn_holds_no_output_folder_or_secret_name():
    secret = made_up(12)
    turn = Message("1", "user", "Hello.", name=f"password={secret}", cwd="/a", failures=("b",))
    expected = Message("1", "user", "Hello.", name="password=[removed: password]")
    assert cleaned(turn, contacts=True) == expected


@pytest.mark.parametrize(
    ("field", "first", "second"),
    [("name", "Ines", "Kofi"), ("timestamp", "2026-03-02T09:00:00Z", "2026-03-03T09:00:00Z")],
)
def test_the_same_words_by_another_name_or_at_another_time_are_another_turn(field, first, second):
    one, other = user("Yes.") | {field: first}, user("Yes.") | {field: second}
    progress = Progress()
    assert [len(taken(progress, row)) for row in (one, other, one, other)] == [1, 1, 0, 0]
    # The first release knew a message by its role and words alone.
    progress = Progress(seen=[digest_of(digest_of("user\nYes.") + " 1", 12)])
    assert [len(taken(progress, row)) for row in (one, one, other, user("Yes."))] == [0, 0, 1, 0]


def test_the_benchmarks_history_is_read_like_a_real_one(tmp_path):
    files = write_transcripts(tmp_path, 2, tmp_path / "repo", None)
    messages = [one for file in files for one in messages_in(file)]
    prose = sum(len(one.text.encode()) for one in messages)
    assert 0.05 < prose / sum(file.stat().st_size for file in files) < 0.07
    assert len({one.id for one in messages}) == len(messages)
    assert any(one.edited for one in messages)
    assert any(one.failures for one in messages)
