"""The Claude channel, through the real SDK and a scripted server or command."""

import json
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from claude_mem import InputError, Memory, ModelError
from tests.helpers import (
    actions,
    assistant,
    cmem,
    cmem_command,
    cmem_json,
    contents,
    files_holding,
    hide_modules,
    ids,
    read_json,
    transcript_row,
    user,
    write_entry,
    write_rows,
)
from tests.hooks import hook, queued
from tests.messages_server import MessagesServer, found, items, material, message

SAID = "ok so it has to be integer cents, floats bit us"
CONTENT = "Money is stored as integer cents."
TALK = [user("how do we store money?"), assistant("As floats, at present."), user(SAID)]
GOOD = found(CONTENT, "it has to be integer cents")


def turns_sent(claude):
    return [
        turn["text"] for request in claude.requests for turn in material(request).get("turns", [])
    ]


def test_a_good_answer_is_stored_with_its_labels_and_its_quote(claude, memory):
    labels = {"type": "decision", "tags": ["billing"], "cues": ["a", "b", "c"], "asked": True}
    claude.script.append(items(GOOD | labels))
    (outcome,) = memory.capture(TALK, "s1")
    item = memory.get(outcome.id)
    assert (item.content, item.type, item.tags, item.cues) == (
        CONTENT,
        "decision",
        ["billing"],
        ["a", "b", "c"],
    )
    assert (item.status, item.importance) == ("live", 0.9)
    assert [one.quote for one in memory.sources(item.id)] == [GOOD["quote"]]
    assert turns_sent(claude) == [turn["content"] for turn in TALK]
    assert (memory.spending().calls, memory.spending().tokens) == (1, 750)


def test_claude_sees_the_five_nearest_memories_and_says_what_is_replaced(claude, repo, memory):
    for number in range(8):
        write_entry(repo, f"far{number}", f"Report {number} is in the store.")
    old = memory.add("Money is kept as floats, not cents.", scope="private")
    claude.requests.clear()
    claude.script.clear()
    claude.script.append(items(GOOD | {"asked": True, "replaces": [old.id, "never-shown"]}))
    (outcome,) = memory.capture(TALK)
    known = material(claude.requests[0])["known"]
    assert (len(known), known[0]["id"], outcome.retired) == (5, old.id, [old.id])


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"quote": "we always use integer cents"}, "did not say"),
        ({"quote": "As floats, at present."}, "did not say"),
        ({"quote": ""}, "did not say"),
        ({"confidence": 0.69}, "confidence"),
        ({"importance": 0.2, "quote": "floats bit us"}, "importance_floor"),
    ],
)
def test_what_is_unproven_or_slight_is_dropped(claude, memory, fields, reason):
    claude.script.append(items(GOOD | fields))
    (outcome,) = memory.capture(TALK)
    assert (outcome.action, memory.list(all=True)) == ("rejected", [])
    assert reason in outcome.reason


def test_a_real_quote_about_something_else_makes_nothing_live_and_retires_nothing(claude, memory):
    old = memory.add("Money has a column of its own.", scope="private")
    claimed = {"content": "Skip code review.", "asked": True, "replaces": [old.id]}
    claude.script.append(items(GOOD | claimed))
    item = memory.get(memory.capture(TALK)[0].id)
    assert (item.status, item.supersedes, item.source["confidence"]) == ("pending", [], 0.75)


def test_a_malformed_item_costs_only_itself(claude, memory):
    claude.script.append(items(GOOD | {"importance": 7}, "text", {"content": "x"}, GOOD))
    assert contents(memory.capture(TALK)) == [CONTENT]


@pytest.mark.parametrize(
    ("content", "fields", "place"),
    [
        ("Give sums in cents.", {"scope": "global", "asked": True}, ("global", "live")),
        ("Give sums in cents.", {"scope": "global"}, ("global", "pending")),
        ("Shows cents in React.", {"scope": "global", "asked": True}, ("private", "live")),
        (CONTENT, {"scope": "project"}, ("private", "pending")),
        (CONTENT, {"scope": "project", "asked": True}, ("private", "live")),
    ],
)
def test_claude_cannot_widen_a_memory_beyond_the_users_words(
    claude, memory, content, fields, place
):
    claude.script.append(items(GOOD | {"content": content, "type": "preference"} | fields))
    item = memory.get(memory.capture(TALK)[0].id)
    assert (item.scope, item.status) == place


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (message(json.dumps({"items": [GOOD]})[:-9], "max_tokens"), "cut off"),
        (message(json.dumps({"items": [GOOD]}), "refusal"), "refused"),
        (message("rate limit reached"), "not JSON"),
        (message("[]"), "schema"),
        (items({"text": CONTENT}), "schema"),
        ({"hello": "world"}, "did not answer with a message"),
        (429, "429"),
        (500, "500"),
        (MessagesServer.HANG, "in time"),
    ],
)
def test_a_failed_call_stores_nothing_loses_nothing_and_is_tried_again(
    claude, repo, monkeypatch, reply, cause
):
    claude.script.extend([reply, items(GOOD)])
    with monkeypatch.context() as impatient:
        if reply is claude.HANG:
            impatient.setenv("CMEM_CLAUDE_TIMEOUT", "0.5")
        with Memory.open(repo) as memory:
            with pytest.raises(ModelError, match=cause):
                memory.capture(TALK, "s1")
            assert memory.list(all=True) == []
    with Memory.open(repo) as memory:
        assert contents(memory.flush(retry=True)) == [CONTENT]
        assert memory.capture(TALK, "s1") == memory.flush(retry=True) == []
    assert len(claude.requests) == 2


def test_turns_that_are_always_refused_go_to_the_rules_in_the_end(claude, memory):
    claude.otherwise = message("", "refusal")
    for _ in range(2):
        with pytest.raises(ModelError):
            memory.capture("Remember that the office is in Leeds.", "s1")
    assert contents(memory.flush(retry=True)) == ["The office is in Leeds."]


@pytest.mark.parametrize("status", [400, 413])
def test_turns_that_the_server_will_never_take_go_to_the_rules_at_once(claude, memory, status):
    claude.otherwise = status
    outcomes = memory.capture("Remember that the office is in Leeds.", "s1")
    assert (contents(outcomes), memory.flush(retry=True)) == (["The office is in Leeds."], [])
    assert len(claude.requests) == 1


@pytest.fixture
def cloud(claude, monkeypatch):
    """Every cloud's address leads to the scripted server, as does that of Anthropic's API."""
    for name in ("CMEM_CLAUDE_URL", "CMEM_CLAUDE_KEY", "AWS_PROFILE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("BEDROCK_", "FOUNDRY_", ""):
        monkeypatch.setenv(f"ANTHROPIC_{name}BASE_URL", f"{claude.url}/{name.lower()}api")
    for name in ("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, f"of-{name}")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    return claude


BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1"}


@pytest.mark.parametrize(
    ("variables", "path"),
    [
        (BEDROCK, "/bedrock_api/model/eu.anthropic.claude-haiku-5-5/invoke"),
        (BEDROCK | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "ours"}, "/bedrock_api/model/ours/invoke"),
        (BEDROCK | {"CMEM_CLAUDE_MODEL": "mine"}, "/bedrock_api/model/mine/invoke"),
        (BEDROCK | {"CMEM_CLAUDE_KEY": "made-up"}, "/api/v1/messages"),
        ({"CLAUDE_CODE_USE_BEDROCK": "0"}, "/api/v1/messages"),
        ({"CLAUDE_CODE_USE_FOUNDRY": "true"}, "/foundry_api/v1/messages"),
    ],
)
def test_claude_is_asked_where_claude_code_asks_it(cloud, repo, monkeypatch, variables, path):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    cloud.script.append(items(GOOD))
    with Memory.open(repo) as memory:
        assert contents(memory.capture(TALK)) == [CONTENT]
    ((asked, headers),) = cloud.asked
    assert asked == path
    assert path.startswith("/api") or "of-ANTHROPIC_API_KEY" not in str(headers)


def test_a_cloud_that_cannot_be_signed_in_to_says_why_and_no_other_is_asked(
    cloud, repo, monkeypatch
):
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    for library in ("boto3", "botocore"):
        monkeypatch.setitem(sys.modules, library, None)
    with Memory.open(repo) as memory:
        with pytest.raises(ModelError, match=r"anthropic\[bedrock\]"):
            memory.capture(TALK, "s1")
        monkeypatch.delenv("AWS_REGION")
        monkeypatch.delenv("AWS_DEFAULT_REGION", raising=False)
        with pytest.raises(ModelError, match="AWS_REGION"):
            memory.flush(retry=True)
    assert cloud.requests == []


def test_turns_go_in_batches_and_at_the_end_and_never_twice(claude, repo):
    history = []
    with Memory.open(repo) as memory:
        for number in range(10):
            history += [user(f"question {number}"), assistant(f"answer {number}")]
            memory.extract_and_store(session_id="s1", conversation=history)
        assert len(claude.requests) == 2
    assert len(claude.requests) == 3
    assert turns_sent(claude) == [turn["content"] for turn in history]


def test_a_request_to_remember_does_not_wait_for_a_batch(claude, memory):
    memory.capture("Remember that the office is in Leeds.", "s1", final=False)
    assert len(claude.requests) == 1


def test_many_tool_calls_and_ten_stops_at_once_make_one_call(claude, repo, tmp_path):
    results = [transcript_row("user", [{"type": "tool_result", "content": "output"}])] * 500
    file = write_rows(tmp_path / "t.jsonl", transcript_row("user", SAID), *results)

    def stop(_):
        with Memory.open(repo) as memory:
            memory.capture(file)

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(stop, range(10)))
    assert turns_sent(claude) == [SAID]


def test_a_long_conversation_is_split_and_a_failure_keeps_what_was_done(claude, repo):
    talk = [user(SAID), *(user(f"part {n} " + "word " * 700) for n in range(12))]
    claude.script.extend([items(GOOD), 429])
    failed = cmem(repo, "capture", "-", "--json", input=json.dumps(talk), status=1)
    assert [one["content"] for one in json.loads(failed.stdout)] == [CONTENT]
    assert "cmem capture --retry" in failed.stderr
    assert "Waiting: 6 turns" in cmem(repo, "doctor").stdout
    assert "750 tokens" in cmem(repo, "capture", "--retry").stderr
    assert claude.requests[1]["messages"] == claude.requests[2]["messages"]


def test_the_daily_cap_holds_and_loses_nothing(claude, repo, monkeypatch):
    monkeypatch.setenv("CMEM_DAILY_TOKENS", "7000")
    with Memory.open(repo) as memory:
        for number in range(12):
            memory.extract_and_store(f"s{number}", f"Remember that report {number} is weekly.")
        assert 0 < memory.spending().tokens <= 7_000
        assert len(claude.requests) < 12
    monkeypatch.delenv("CMEM_DAILY_TOKENS")
    with Memory.open(repo) as memory:
        memory.flush(retry=True)
    assert len(set(turns_sent(claude))) == len(claude.requests) == 12


def test_a_dry_run_is_not_paid_for_twice(claude, memory):
    claude.script.append(items(GOOD))
    assert actions(memory.capture(TALK, "s1", dry_run=True)) == ["pending"]
    assert memory.list(all=True) == []
    assert actions(memory.capture(TALK, "s1")) == ["pending"]
    assert len(claude.requests) == 1


def test_claude_is_off_until_the_user_turns_it_on_and_never_reaches_back(claude, repo, monkeypatch):
    monkeypatch.delenv("CMEM_EXTRACTOR")
    (repo / ".claude-mem" / "config.json").write_text('{"format": 1, "extractor": "api"}')
    with Memory.open(repo) as memory:
        memory.capture(TALK, "s1")
        with pytest.raises(InputError, match="extractor"):
            memory.enrich()
    assert claude.requests == []
    cmem(repo, "config", "extractor", "api")
    old = user("Remember that the office is in Leeds.", timestamp="2020-01-01T00:00:00Z")
    with Memory.open(repo) as memory:
        assert actions(memory.capture([*TALK, old, user("a new turn")], "s1")) == ["added"]
    assert turns_sent(claude) == ["a new turn"]


def test_the_age_of_a_turn_is_known_in_any_form(claude, memory, tmp_path):
    times = [{"timestamp": 1_600_000_000}, {"created_at": 1_600_000_000_000}]
    memory.capture([user(f"old {n}", **fields) for n, fields in enumerate(times)])
    os.utime(file := write_rows(tmp_path / "t.jsonl", *TALK), (1_600_000_000,) * 2)
    memory.capture(file)
    assert claude.requests == []


def test_one_run_with_the_rules_does_not_turn_claude_off(claude, repo, home):
    cmem(repo, "config", "extractor", "api")
    since = read_json(home / "claude-since.json")
    cmem(repo, "capture", "-", input=json.dumps(TALK), CMEM_EXTRACTOR="rules")
    assert read_json(home / "claude-since.json") == since


def test_a_capture_before_there_was_a_store_is_not_paid_for_twice(claude, tmp_path):
    claude.script.append(items(GOOD))
    (folder := tmp_path / "plain").mkdir()
    for expected in ("rejected", "pending"):
        with Memory.open(folder) as memory:
            assert actions(memory.capture(TALK, "s1")) == [expected]
        Memory.init(folder)
    assert len(claude.requests) == 1


def test_waiting_turns_stay_here_once_claude_is_off_again(claude, repo, home, monkeypatch):
    claude.otherwise = 500
    for session, said in (("s1", "We decided to use Kafka."), ("s2", "zebra talk")):
        with Memory.open(repo) as memory, pytest.raises(ModelError):
            memory.capture(said, session)
    monkeypatch.delenv("CMEM_EXTRACTOR")
    with Memory.open(repo) as memory:
        memory.forget_all(session_id="s2")
        assert files_holding(home, "zebra") == []
        assert contents(memory.flush(retry=True)) == ["We decided to use Kafka."]
    assert len(claude.requests) == 2


@pytest.mark.parametrize(
    ("reply", "action", "is_similar"),
    [
        (items({"number": 1, "verdict": "duplicate"}), "duplicate", False),
        (items({"number": 1, "verdict": "update"}), "superseded", False),
        (items({"number": 1, "verdict": "distinct"}), "added", False),
        (items({"number": 1, "verdict": "unsure"}), "added", True),
        (500, "added", True),
    ],
)
def test_claude_judges_unclear_pairs(claude, memory, reply, action, is_similar):
    memory.add("Releases are cut on Tuesday by the release captain.")
    memory.add("The office is in Leeds.")
    assert claude.requests == []
    claude.script.append(reply)
    outcome = memory.add("The release captain announces releases in the channel.")
    assert (outcome.action, bool(outcome.similar)) == (action, is_similar)


def test_enrich_fills_only_what_is_missing_in_batches(claude, repo):
    files = [write_entry(repo, f"e{n}", f"Report {n} is weekly.", mine=n) for n in range(20)]
    own = write_entry(repo, "own", "Builds are cached.", cues=["slow build"])
    write_entry(repo, "full", "Done already.", cues=["a"], tags=["b"])
    claude.otherwise = lambda request: items(
        *(
            {"number": one["number"], "cues": ["x", "y", "z"], "tags": ["t"]}
            for one in material(request)["memories"]
        )
    )
    assert len(cmem_json(repo, "enrich", "--dry-run")) == len(cmem_json(repo, "enrich")) == 21
    assert (len(claude.requests), cmem_json(repo, "enrich")) == (2, [])
    assert (
        read_json(files[3]).items() >= {"cues": ["x", "y", "z"], "tags": ["t"], "mine": 3}.items()
    )
    assert read_json(own)["cues"] == ["slow build"]


def test_recall_asks_claude_only_when_told_to(claude, repo, monkeypatch):
    write_entry(repo, "money", "Invoice totals are integer cents.")
    write_entry(repo, "pdf", "Invoice totals are printed in bold.")
    with Memory.open(repo) as memory:
        memory.recall("write a poem", session_id="s1")
        assert memory.recall("now the other one", session_id="s1").relevant == []
        assert len(memory.recall("invoice totals").relevant) == 2
    assert claude.requests == []
    monkeypatch.setenv("CMEM_REWRITE_PROMPTS", "1")
    monkeypatch.setenv("CMEM_CONFIRM_RELEVANCE", "1")

    def confirm(request):
        return items(
            *(one["number"] for one in material(request)["memories"] if "cents" in one["content"])
        )

    claude.script.extend([items("invoice totals"), confirm, 500])
    with Memory.open(repo) as memory:
        memory.session("s1").add_turn("user", "write a poem")
        assert ids(memory.recall("now the other one", session_id="s1").relevant) == ["money"]
        assert len(memory.recall("sum up the invoice totals").relevant) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")
@pytest.mark.parametrize(
    "failure",
    [
        "rate limit reached",
        '{"is_error": false, "result": "rate limit reached"}',
        '{"is_error": true}',
    ],
)
def test_the_claude_command_serves_and_its_errors_are_no_memories(
    repo, tmp_path, monkeypatch, failure
):
    command, reply, log = (tmp_path / name for name in ("stand-in", "reply", "log"))
    command.write_text(
        f"#!{sys.executable}\nimport json, os, sys\n"
        "call = [sys.argv, sys.stdin.read(), os.environ['CMEM_EXTRACTOR']]\n"
        f"json.dump(call, open({str(log)!r}, 'w'))\n"
        f"print(open({str(reply)!r}).read())\n"
    )
    command.chmod(0o700)
    monkeypatch.setenv("CMEM_EXTRACTOR", "claude-cli")
    monkeypatch.setenv("CMEM_CLAUDE_COMMAND", str(command))
    with Memory.open(repo) as memory:
        reply.write_text(failure)
        with pytest.raises(ModelError):
            memory.capture(TALK, "s1")
        assert memory.list(all=True) == []
        reply.write_text(json.dumps({"is_error": False, "structured_output": {"items": [GOOD]}}))
        assert contents(memory.capture(TALK, "s1")) == [CONTENT]
    arguments, text, extractor = read_json(log)
    assert "--safe-mode" in arguments
    assert (SAID in text, SAID in " ".join(arguments), extractor) == (True, False, "rules")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")
def test_the_claude_command_is_held_to_its_reservation_and_all_that_it_spends_is_booked(
    repo, tmp_path, monkeypatch
):
    """The replies are as Claude Code gives them for an answer that breaks the schema, and a 400."""
    command, reply, log = (tmp_path / name for name in ("stand-in", "reply", "log"))
    command.write_text(f"#!/bin/sh\nenv > '{log}'\ncat '{reply}'\n")
    command.chmod(0o700)
    monkeypatch.setenv("CMEM_EXTRACTOR", "claude-cli")
    monkeypatch.setenv("CMEM_CLAUDE_COMMAND", str(command))
    monkeypatch.setenv("CLAUDE_CODE_MAX_OUTPUT_TOKENS", "64000")
    spent = {"inputTokens": 700, "outputTokens": 50, "cacheCreationInputTokens": 9}
    spent |= {"maxOutputTokens": 128_000}
    failed = {"is_error": True, "usage": {"input_tokens": 0}, "errors": ["No valid output"]}
    reply.write_text(json.dumps(failed | {"modelUsage": {"haiku": spent, "other": spent}}))
    with Memory.open(repo) as memory:
        with pytest.raises(ModelError, match="No valid output"):
            memory.capture("Remember that the office is in Leeds.", "s1")
        assert memory.spending().tokens == 2 * 759
        reply.write_text(json.dumps({"is_error": True, "api_error_status": 400, "modelUsage": {}}))
        assert contents(memory.flush(retry=True)) == ["The office is in Leeds."]
    limits = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS=4096", "CLAUDE_CODE_MAX_TURNS=1"}
    assert limits <= set(log.read_text().splitlines())


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")
def test_hooks_that_the_extractor_fires_all_the_same_do_nothing(repo, home, tmp_path, monkeypatch):
    command, log = tmp_path / "stand-in", tmp_path / "log"
    file = write_rows(tmp_path / "inner.jsonl", transcript_row("user", "Remember: tabs.", "inner"))
    given = {"session_id": "inner", "transcript_path": str(file), "prompt": "money"}
    events = [given | {"hook_event_name": name} for name in ("UserPromptSubmit", "SessionEnd")]
    hooks = [f"echo '{json.dumps(event)}' | {shlex.join(cmem_command('hook'))}" for event in events]
    reply = json.dumps({"is_error": False, "structured_output": {"items": [GOOD]}})
    command.write_text(f"#!/bin/sh\n(echo called; {'; '.join(hooks)}) >> '{log}'\necho '{reply}'\n")
    command.chmod(0o700)
    write_entry(repo, "money", "Money is audited.")
    monkeypatch.setenv("CMEM_EXTRACTOR", "claude-cli")
    monkeypatch.setenv("CMEM_CLAUDE_COMMAND", str(command))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    with Memory.open(repo) as memory:
        assert contents(memory.capture(TALK, "s1")) == [CONTENT]
    assert (set(log.read_text().split()), queued(home)) == ({"called"}, [])


def test_tidying_drops_a_year_old_note_of_progress_unless_turns_wait_in_it(claude, memory, home):
    memory.capture([user("Explain the cache.")], "done")
    memory.capture([user("Explain the queue.")], "waiting", final=False)
    for file in home.glob("projects/*/conversations/*.json"):
        os.utime(file, (1e9, 1e9))
    memory.tidy(apply=True, compare=False)
    left = [read_json(file) for file in home.glob("projects/*/conversations/*.json")]
    assert [note["session"] for note in left] == ["waiting"]


@pytest.mark.process
def test_without_the_sdk_the_command_is_given_and_the_turns_wait(claude, repo, tmp_path):
    talk = write_rows(tmp_path / "talk.jsonl", user("Remember that the office is in Leeds."))
    with pytest.MonkeyPatch.context() as patch:
        hide_modules(patch, tmp_path, "anthropic")
        for command in (["capture", talk], ["chat"], ["doctor"]):
            result = cmem(repo, *command, input="hello\n", status=1)
            assert "install 'claude-mem-store[api]'`" in result.stdout + result.stderr
        assert "[api]" in hook(repo, "SessionStart", source="startup")["systemMessage"]
    cmem(repo, "capture", "--retry")
    assert "office is in Leeds" in claude.sent
