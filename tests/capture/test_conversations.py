"""Reading conversations in each form, and taking each turn once."""

import io
import json
import tracemalloc

import pytest

from claude_mem import InputError
from claude_mem.core import limits
from tests.helpers import (
    actions,
    assistant,
    cmem,
    cmem_json,
    contents,
    transcript_row,
    user,
    write_rows,
)

ASK, KEPT = "Remember that the café's DB is read-only.", "The café's DB is read-only."
TALK = [user(ASK), assistant("Noted.")]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in TALK)


def timeout_is(seconds):
    return user(f"Remember that the timeout is {seconds} s.")


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(TALK),
        json.dumps(TALK, indent=2),
        json.dumps({"model": "m", "system": "Be brief.", "messages": TALK}, indent=1),
        json.dumps([user([{"type": "image"}, {"type": "text", "text": ASK}])]),
        json.dumps([user([{"type": "input_text", "text": ASK}]), assistant(None)]),
        LINES,
        LINES.rstrip(),
        json.dumps(user(f"\x1b[1;32m{ASK}\x1b[0m")),
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        json.dumps(transcript_row("user", ASK)),
    ],
)
def test_every_form_of_file_gives_the_same(memory, tmp_path, data):
    (tmp_path / "talk").write_bytes(data.encode())
    assert contents(memory.capture(tmp_path / "talk")) == [KEPT]


@pytest.mark.parametrize(
    "talk",
    [
        TALK,
        tuple(TALK),
        user(ASK),
        {"messages": TALK},
        json.dumps(TALK),
        LINES,
        ASK,
        f"User: {ASK}\nAssistant: Never mind.",
        f"Me: {ASK}\nBot: Remember that bots need a token.",
    ],
)
def test_every_form_of_argument_gives_the_same(memory, talk):
    assert contents(memory.capture(talk)) == [KEPT]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"just some words\n", "talk:1"),
        (b'[\n{"role": "user", "content": "a"},\n oops]', "talk:3"),
        (b'{"name": "x"}\n', "no messages"),
        (LINES.encode("utf-16"), "UTF-8"),
        (LINES.replace("\n", "\r").encode(), "talk:1"),
        (json.dumps(user("记住：周日重置"), ensure_ascii=False).encode("gbk"), "UTF-8"),
        (str(user(ASK)).encode(), "talk:1"),
        (b'\n\n{"role": "user",}\n', r"talk:3: .* trailing comma\.$"),
    ],
)
def test_a_file_that_is_no_conversation_is_refused(memory, tmp_path, data, cause):
    (tmp_path / "talk").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        memory.capture(tmp_path / "talk")


def test_an_unknown_role_in_a_file_is_named(memory, tmp_path, caplog):
    file = write_rows(tmp_path / "t.jsonl", *TALK, {"role": "usr", "content": ASK})
    assert contents(memory.capture(file)) == [KEPT]
    assert '"usr"' in caplog.text


@pytest.mark.parametrize(
    "talk", [7, None, [*TALK, "text"], [*TALK, {"text": "hi"}], io.StringIO(), "logs/talk.jsonl"]
)
def test_a_bad_argument_is_refused_whole(memory, talk):
    with pytest.raises(InputError):
        memory.capture(talk)
    assert memory.list(all=True) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"isMeta": True},
        {"isSidechain": True},
        {"isCompactSummary": True},
        {"promptSource": "system"},
        {"type": "attachment"},
    ],
)
def test_a_transcripts_other_rows_are_passed_over(memory, tmp_path, fields):
    rows = [
        transcript_row("user", ASK, **fields),
        transcript_row("user", f"<command-name>x\n{ASK}"),
    ]
    assert memory.capture(write_rows(tmp_path / "t.jsonl", *rows)) == []


def test_what_was_typed_while_claude_worked_is_a_turn(memory, tmp_path):
    def queued(text, mode):
        sent = {"type": "queued_command", "commandMode": mode, "prompt": text}
        return {"type": "attachment", "sessionId": "s1", "attachment": sent}

    rows = [queued(ASK, "prompt"), queued("Remember that jobs end.", "task-notification")]
    assert contents(memory.capture(write_rows(tmp_path / "t.jsonl", *rows))) == [KEPT]


def test_a_fork_does_not_bring_back_what_was_forgotten(memory, tmp_path):
    first = transcript_row("user", ASK)
    memory.forget(memory.capture(write_rows(tmp_path / "a.jsonl", first))[0].id)
    rows = [first | {"sessionId": "s2"}, transcript_row("user", timeout_is(30)["content"], "s2")]
    fork = write_rows(tmp_path / "b.jsonl", *rows)
    assert contents(memory.capture(fork)) == ["The timeout is 30 s."]


def test_a_transcript_is_resumed_and_a_half_written_line_waits(memory, tmp_path):
    file = write_rows(tmp_path / "t.jsonl", transcript_row("user", ASK))
    line = json.dumps(
        transcript_row("user", "记住：测试库每周日重置。"), ensure_ascii=False
    ).encode()
    cut = line.index("库".encode()) + 1
    file.write_bytes(file.read_bytes() + line[:cut])
    assert contents(memory.capture(file)) == [KEPT]
    assert memory.capture(file) == []
    file.write_bytes(file.read_bytes() + line[cut:] + b"\n")
    assert contents(memory.capture(file)) == ["测试库每周日重置。"]


def test_what_was_read_is_not_read_again(memory, tmp_path, caplog):
    filler = [transcript_row("assistant", "x" * 3_000) for _ in range(2)]
    file = write_rows(tmp_path / "t.jsonl", filler[0])
    file.write_bytes(file.read_bytes() + b"broken\n")
    memory.capture(write_rows(file, filler[1], mode="a"))
    assert "t.jsonl:2" in caplog.text
    caplog.clear()
    assert contents(memory.capture(write_rows(file, transcript_row("user", ASK), mode="a"))) == [
        KEPT
    ]
    assert caplog.text == ""


def test_a_rewritten_file_is_read_from_its_start(memory, tmp_path):
    first = transcript_row("user", "hello")
    memory.capture(write_rows(tmp_path / "t.jsonl", first, transcript_row("assistant", "x" * 999)))
    rows = [first, transcript_row("user", ASK), transcript_row("assistant", "y" * 999)]
    assert contents(memory.capture(write_rows(tmp_path / "t.jsonl", *rows))) == [KEPT]


def test_memory_use_does_not_grow_with_the_transcript(memory, tmp_path):
    result = [{"type": "tool_result", "content": "x" * 20_000}]
    rows = [transcript_row("user", result) for _ in range(1_000)]
    file = write_rows(tmp_path / "t.jsonl", *rows, transcript_row("user", ASK))
    memory.capture("Remember that warm-ups load the rules.")
    tracemalloc.start()
    try:
        assert contents(memory.capture(file)) == [KEPT]
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 10
    finally:
        tracemalloc.stop()


def test_a_line_over_the_limit_costs_only_itself(memory, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1_000)
    rows = [transcript_row("user", text) for text in ("hi", "x" * 5_000, ASK)]
    assert contents(memory.capture(write_rows(tmp_path / "t.jsonl", *rows))) == [KEPT]
    assert "t.jsonl:2: is longer than the limit" in caplog.text


def test_a_growing_history_gives_each_turn_once(memory):
    history = []
    for seconds in (30, 60, 30):
        history += [timeout_is(seconds), assistant("Noted.")]
        assert contents(memory.capture(history, "s1")) == [f"The timeout is {seconds} s."]
    assert memory.capture(history, "s1") == []


@pytest.mark.parametrize("session", ["s1", None])
def test_going_back_to_earlier_words_counts_when_turns_come_one_by_one(memory, session):
    for seconds in (30, 60, 30, 60, 30):
        memory.capture([timeout_is(seconds), assistant("Noted.")], session)
    assert contents(memory.list()) == ["The timeout is 30 s."]


def test_going_back_to_earlier_words_counts_in_a_sliding_window(memory):
    turns = [timeout_is(30), user("and the rest?"), timeout_is(60), timeout_is(30)]
    memory.capture(turns[:3], "s1")
    assert actions(memory.capture(turns[1:], "s1")) == ["superseded"]
    assert memory.capture(turns[1:], "s1") == []
    assert contents(memory.list()) == ["The timeout is 30 s."]


def test_a_forgotten_memory_does_not_return_from_the_same_turn(memory):
    (outcome,) = memory.capture(TALK, "s1")
    memory.forget(outcome.id)
    assert memory.capture([*TALK, user("thanks")], "s1") == []


def test_an_old_transcript_does_not_undo_a_newer_decision(memory):
    current = memory.add("The timeout is 60 s.", scope="private")
    (outcome,) = memory.capture([timeout_is(30) | {"timestamp": "2020-01-01T00:00:00Z"}])
    assert (outcome.retired, outcome.similar) == ([], [current.id])


def test_a_dry_run_foretells_the_real_one(memory, repo, home):
    talk = [timeout_is(30), timeout_is(60), user("Remember: the timeout is 60 seconds"), user(ASK)]
    foretold = memory.capture(talk, "s1", dry_run=True)
    assert [*home.rglob("*.json"), *repo.rglob("*.json")] == []
    expected = ["added", "superseded", "duplicate", "added"]
    assert actions(foretold) == actions(memory.capture(talk, "s1")) == expected


def test_a_long_dry_run_finds_the_early_statements_that_later_ones_change(memory):
    memory.add("The timeout is 10 s.", scope="private")
    owners = [user(f"Remember that service{n} owns table{n}.") for n in range(40)]
    changes = [timeout_is(seconds) for seconds in range(20, 45)]
    talk = [user(ASK), changes[0], *owners, *changes[1:], user(f"{ASK} Thanks."), timeout_is(10)]
    foretold = actions(memory.capture(talk, "s1", dry_run=True))
    assert foretold[-26:] == ["superseded"] * 24 + ["duplicate", "superseded"]
    assert foretold == actions(memory.capture(talk, "s1"))


def test_a_dry_run_that_retires_one_global_entry_still_sees_the_others(memory):
    said = "Remember for all projects that the {} is {} s."
    memory.capture([user(said.format(name, 10)) for name in ("timeout", "retry delay")], "s0")
    assert [item.scope for item in memory.list()] == ["global"] * 2
    talk = [user(said.format(name, 20)) for name in ("timeout", "retry delay")]
    foretold = actions(memory.capture(talk, "s1", dry_run=True))
    assert foretold == actions(memory.capture(talk, "s1")) == ["superseded"] * 2


def test_the_command_reads_files_and_standard_input(repo):
    (repo / "talk.json").write_text(json.dumps(TALK))
    assert "Nothing was written" in cmem(repo, "capture", "talk.json", "--dry-run").stdout
    (outcome,) = cmem_json(repo, "capture", "-", input=LINES, PYTHONIOENCODING="gbk")
    assert outcome.items() >= {"action": "added", "content": KEPT, "similar": []}.items()
    assert "duplicate" in cmem(repo, "capture", "talk.json").stdout
    assert cmem_json(repo, "capture", "-", input="") == []
    assert "missing.json" in cmem(repo, "capture", "missing.json", status=1).stderr
    cmem(repo, "capture", status=2)


def test_a_new_format_sees_whole_rows_though_they_have_claude_codes_ids(
    memory, tmp_path, monkeypatch
):
    def translate(row):
        return {"role": "user", "content": row["body"]}

    monkeypatch.setattr("claude_mem.capture.sources.messages.ROW_FORMATS", [translate])
    row = {
        "type": "say",
        "uuid": "u1",
        "sessionId": "s1",
        "body": "Remember that the DB is shared.",
    }
    assert actions(memory.capture(write_rows(tmp_path / "t.jsonl", row))) == ["added"]
