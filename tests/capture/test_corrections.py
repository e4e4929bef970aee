"""A later statement that contradicts an entry waits in the inbox, and names that entry."""

from datetime import timedelta

import pytest

from benchmarks.stores import FIXTURES, read_json_lines, recall_sets
from claude_mem.core.entry import utc_now
from tests.helpers import actions, assistant, contents, ids, user, write_entry

OLD = "The upload limit is 20 MB."
NEW = "Actually, the limit is 50 MB now."


def corrections(memory):
    return {
        one.content: one.source["corrects"] for one in memory.inbox() if "corrects" in one.source
    }


def at(said, hours):
    return user(said) | {"timestamp": (utc_now() + timedelta(hours=hours)).isoformat()}


@pytest.mark.parametrize(
    ("old", "said"),
    [
        (OLD, NEW),
        (OLD, "The upload limit is 50 MB."),
        (OLD, "no, the upload limit is 1 GB, not 20 MB"),
        (OLD, "We raised the upload limit to 50 MB."),
        (OLD, "Thanks. The upload limit changed to 50MB last week. Fix the form."),
        (OLD, "We decided that the upload limit is 50 MB."),
        ("连接池大小是 20。", "连接池大小改成 30 了"),
        ("连接池的大小为 20，再大数据库会拒绝。", "不对，连接池大小现在是 30"),
        ("每周二发版。", "发版改到周四了"),
        ("我们用 Jest 跑单测。", "我们不用 Jest 了，换成 Vitest 了"),
        ("We use Jest for unit tests.", "we no longer use Jest, we switched to Vitest"),
        ("Use Redis for the job queue.", "We moved from Redis to SQS."),
        ("Releases go out on Tuesdays.", "Releases go out on Thursdays now."),
        ("Priya is the lead.", "Omar is the lead now."),
        ("Staging runs on port 8080, behind the VPN.", "staging moved to port 9090"),
        ("The default branch is master.", "The default branch is main now."),
        ("The default branch is master.", "FYI we renamed the default branch to main."),
        ("The log level is info.", "We've switched the log level to debug."),
        ("The staging DB is called heron.", "Oh, the staging DB is called osprey now."),
        ("The API timeout is 30 seconds.", "Sorry, I was wrong, the timeout is 60 seconds."),
        ("The office is in Leeds.", "The office isn't in Leeds anymore, it's in York."),
        ("The office is in Leeds.", "The office moved to York."),
        ("I live in Leeds.", "I live in York now."),
        ("We use npm.", "Actually we use pnpm now."),
        ("站会在九点半。", "站会改到十点了"),
        ("预发数据库叫 heron。", "预发数据库现在叫 osprey 了"),
        ("上傳限制是 20 MB。", "其實現在限制是 50 MB 了"),
        ("El límite de subida es 20 MB.", "En realidad, el límite es 50 MB ahora."),
        ("Лимит загрузки 20 MB.", "Теперь лимит загрузки 50 MB."),
    ],
)
def test_a_statement_that_contradicts_an_entry_is_suggested(memory, old, said):
    entry = memory.add(old, scope="private")
    assert actions(memory.capture([user(said)])) == ["pending"]
    assert list(corrections(memory).values()) == [f"private/{entry.id}"]
    assert contents(memory.list()) == [old]


@pytest.mark.parametrize(
    ("old", "said"),
    [
        (OLD, "Is the upload limit 50 MB now?"),
        (OLD, "Suppose the upload limit is 50 MB now."),
        (OLD, "If the upload limit is 50 MB now, the form is wrong."),
        (OLD, "Now change the upload limit to 50 MB."),
        (OLD, "The upload limit should be 50 MB now."),
        (OLD, "The upload limit is 50 MB for now."),
        (OLD, "Actually, the download limit is 50 MB now."),
        (OLD, "Actually, the upload limit is 20 MB."),
        (OLD, "Actually, the upload limit is annoying now."),
        (OLD, "The upload is 50 MB."),
        (OLD, "The docs say: the upload limit is 50 MB now."),
        (OLD, "The upload limit is 50 MB now. Just kidding."),
        (OLD, "Don't save this: the upload limit is 50 MB now."),
        ("连接池大小是 20。", "把连接池大小改成 30"),
        ("连接池大小是 20。", "连接池大小改成 30"),
        ("连接池大小是 20。", "连接池大小改成 30 了吗"),
        ("连接池大小是 20。", "线程池大小改成 30 了"),
        ("Port 22 is closed.", "Port 3389 is closed."),
        ("Port 22 is closed.", "Port 3389 is closed now too."),
        ("Use Redis for the job queue.", "We no longer use Redis for sessions."),
        ("Never use Jest.", "We no longer use Jest."),
        ("The default branch is master.", "We renamed the release branch to stable."),
        ("The tests are slow.", "The tests are green now."),
        ("We use npm.", "Actually we use Docker now."),
        ("We use Jest for unit tests.", "We use Vitest for benchmarks now."),
        ("The office is in Leeds.", "The depot is in York now."),
        ("The office is in Leeds.", "The office is called HQ now."),
        ("The office is in Leeds.", "The office is in Leeds again."),
        ("站会在九点半。", "评审会改到十点了"),
    ],
)
def test_what_only_resembles_a_correction_is_none(memory, old, said):
    memory.add(old, scope="private")
    memory.capture([user(said), assistant(NEW)])
    assert corrections(memory) == {}


TIMEOUT = "The API timeout is 30 seconds."
ASKED = "What is the upload limit?", "It is 20 MB."


@pytest.mark.parametrize(
    ("exchange", "said", "suggested"),
    [
        (ASKED, "Actually, it's 50 MB now.", "The upload limit is 50 MB."),
        (ASKED, "no, it is 1GB, not 20 MB. Fix the form.", "The upload limit is 1GB."),
        (
            ("Add a size check", "I refuse files over the 20MB upload limit, in 3 places."),
            "Nope, that’s 50 MB",
            "The upload limit is 50 MB.",
        ),
        (
            ("What's the timeout of the API?", "30 seconds."),
            "Sorry, it's actually 45 seconds",
            "The API timeout is 45 seconds.",
        ),
        (("连接池多大？", "连接池大小是 8。"), "不对，现在是 30 了", "连接池大小是 30。"),
        (("日誌保留多久？", "保留 7 天。"), "其實是14天", "日誌保留 14 天。"),
        (ASKED, "It's 50 MB now.", "The upload limit is 50 MB."),
        (ASKED, "Nope, 50 MB.", "The upload limit is 50 MB."),
        (ASKED, "That's outdated, it's 50 MB now, we raised it.", "The upload limit is 50 MB."),
        ((), "Actually, it is 50 MB now.", None),
        (("What's the download limit?", "The download limit is 20 MB."), "No, it's 50 MB.", None),
        (("How big is the log that we upload?", "About 20 MB."), "No, it's 50 MB.", None),
        (
            ("Why did it fail?", "The upload limit is 20 MB. How big is your video?"),
            "Actually, it's 50 MB.",
            None,
        ),
        (ASKED, "Actually, it's 20 MB.", None),
        (ASKED, "Actually, it's 50 MB now?", None),
        (ASKED, "Actually, it's 50 MB for now.", None),
        (ASKED, "Actually, it's 5 pm now.", None),
        (ASKED, "It's 50 MB.", None),
        (ASKED, "I rebuilt the bundle. Actually, it's 50 MB now.", None),
        (("How big is the bundle?", "It is 20 MB."), "Actually, it's 50 MB now.", None),
        (("Why did the upload fail?", "The file is 35 MB."), "No, it's 50 MB.", None),
        (
            ("Why did the upload fail?", "The file is 35 MB, and the limit is 20 MB."),
            "No, it's 50 MB.",
            None,
        ),
    ],
)
def test_a_bare_figure_corrects_the_entry_that_was_just_given(memory, exchange, said, suggested):
    for old in (OLD, TIMEOUT, "连接池大小是 8。", "日誌保留 7 天。"):
        memory.add(old)
    before = [say(text) for say, text in zip((user, assistant), exchange, strict=False)]
    memory.capture([*before, user(said)])
    assert list(corrections(memory)) == [suggested] * bool(suggested)


def test_a_bare_figure_that_fits_two_entries_corrects_neither(memory):
    memory.add(OLD)
    memory.add("The download limit is 20 MB.")
    said = assistant("The upload limit and the download limit are 20 MB.")
    assert memory.capture([user("What are the limits?"), said, user("No, it's 50 MB.")]) == []


@pytest.mark.parametrize(("again", "left"), [("60", ["The upload limit is 60 MB."]), ("20", [])])
def test_a_bare_figure_can_be_corrected_in_turn(memory, again, left):
    memory.add(OLD, scope="private")
    turns = [user(ASKED[0]), assistant(ASKED[1]), user("No, it's 50 MB."), assistant("OK, 50 MB.")]
    memory.capture([*turns, user(f"Sorry, it's {again} MB.")], "s1")
    assert list(corrections(memory)) == left


def test_a_bare_figure_is_told_before_the_entry(memory):
    turns = [user(f"Remember: {OLD}"), assistant("Noted."), user("Actually, it's 50 MB now.")]
    memory.capture(turns, "s1")
    told = memory.recall("What is the upload limit?").text
    assert told.index("50 MB") < told.index("20 MB")


@pytest.mark.parametrize("scope", ["private", "project", "global"])
def test_accepting_it_supersedes_only_an_entry_of_its_own_scope(memory, scope):
    old = memory.add(OLD, scope=scope)
    (new,) = memory.capture([user(NEW)])
    assert (new.scope, corrections(memory)) == ("private", {new.content: f"{scope}/{old.id}"})
    memory.accept(new.id)
    assert memory.get(new.id).status == "live"
    assert memory.get(old.id).status == ("superseded" if scope == "private" else "live")


def test_it_goes_live_neither_with_time_nor_in_a_second_conversation(memory):
    old = memory.add(OLD, scope="private")
    (new,) = memory.capture([user(NEW)], "s1")
    memory.edit(new.id, created_at="2020-01-01")
    assert actions(memory.capture([user(NEW)], "s2")) == ["duplicate"]
    assert (ids(memory.list()), ids(memory.inbox())) == ([old.id], [new.id])


def test_a_newer_correction_replaces_the_older_and_not_the_reverse(memory):
    old = memory.add(OLD)
    memory.capture([at(NEW, 1)], "s1")
    memory.capture([at("We raised the upload limit to 80 MB.", 3)], "s2")
    assert memory.capture([at("The upload limit is 60 MB now.", 2)], "s3") == []
    assert corrections(memory) == {"We raised the upload limit to 80 MB.": f"project/{old.id}"}


def test_going_back_to_the_entry_withdraws_the_correction(memory):
    memory.add(OLD, scope="private")
    memory.capture([user(NEW), user("Actually, the upload limit is 20 MB.")])
    assert (contents(memory.list()), memory.inbox()) == ([OLD], [])


def test_a_turn_from_before_the_entry_corrects_nothing(memory):
    memory.add(OLD)
    assert memory.capture([at(NEW, -24)]) == []


def test_a_teams_entry_that_is_dated_in_the_future_can_be_corrected(memory, repo):
    write_entry(repo, "limit", OLD, created_at="2999-01-01")
    assert actions(memory.capture([at(NEW, 0)])) == ["pending"]


def test_a_value_that_fits_two_entries_corrects_neither(memory):
    memory.add(OLD)
    memory.add("The download limit is 200 MB.")
    assert memory.capture([user(NEW)]) == []


def test_a_rejected_correction_is_not_suggested_again(memory):
    memory.add(OLD)
    memory.reject(memory.capture([user(NEW)], "s1")[0].id)
    assert actions(memory.capture([user(NEW)], "s2")) == ["rejected"]


def test_a_request_is_live_and_no_suggestion(memory):
    memory.add(OLD, scope="private")
    said = user("Remember that the upload limit is 50 MB.")
    assert (actions(memory.capture([said])), memory.inbox()) == (["superseded"], [])


@pytest.mark.parametrize("project", recall_sets(), ids=lambda project: project["project"])
def test_everyday_messages_correct_nothing(memory, repo, project):
    for one in project["memories"]:
        write_entry(repo, one["key"], one["content"])
    cases = read_json_lines(FIXTURES / "coding" / "capture.jsonl")
    memory.capture([user(case["text"]) for case in cases if not case["remember"]])
    assert corrections(memory) == {}
