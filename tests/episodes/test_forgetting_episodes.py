"""What a user does not want kept is in no file, and does not come back."""

import json
import uuid
from datetime import timedelta

import pytest

from claude_mem import InputError, Memory
from claude_mem.core.entry import utc_now
from tests.helpers import (
    assistant,
    cmem,
    contents,
    files_holding,
    git,
    new_repo,
    user,
    write_rows,
)
from tests.hooks import eventually, serving
from tests.talks import (
    ASKS_FOR_CAUSE,
    ASKS_FOR_CHOICE,
    CAUSE,
    CHOICE,
    ROOT_CAUSE,
    dated,
    rows_of,
    tool_rows,
    transcripts_of,
    write_transcript,
)

SECRET = [user("My zebrafinch diagnosis came back."), assistant("Sorry about the zebrafinch.")]


def traces(tmp_path, word="zebrafinch"):
    return files_holding(tmp_path / "home", word) + files_holding(tmp_path / "repo", word)


@pytest.mark.parametrize(
    "said",
    [
        "Don't save this: my zebrafinch diagnosis came back.",
        "My zebrafinch diagnosis came back. Please don’t remember this.",
        "Off the record, remember that my zebrafinch diagnosis came back.",
        "Do not store this in memory, but my zebrafinch diagnosis came back",
        "My zebrafinch diagnosis came back. Actually, forget that.",
        "Please don't save this information: my zebrafinch diagnosis came back.",
        "My zebrafinch diagnosis came back and don't save this",
        "My zebrafinch diagnosis came back, please don't save it.",
        "Never save this: my zebrafinch diagnosis came back.",
        "For privacy's sake, don't save this: my zebrafinch diagnosis came back.",
        "不要保存这条消息：我的 zebrafinch 诊断出来了",
        "我的 zebrafinch 诊断出来了，别保存",
        "这个不要保存：我的 zebrafinch 诊断出来了",
        "别记下来，我的 zebrafinch 诊断出来了",
    ],
)
def test_a_turn_that_is_not_to_be_saved_is_not_and_nor_is_its_answer(memory, tmp_path, said):
    memory.add("A diagnosis came back from the lab.")
    memory.recall(said, session_id="s1")
    memory.capture([*ROOT_CAUSE, user(said)], "s1")
    memory.capture([*ROOT_CAUSE, user(said), SECRET[1], *CHOICE], "s1")
    assert traces(tmp_path) == []
    assert [len(memory.episode(one.id).turns) for one in memory.episodes()] == [4, 7]


@pytest.mark.parametrize(
    "said",
    [
        "Forget that.",
        "Oops, please forget what I just said",
        "don't save that",
        "Actually, forget I said that.",
        "Forget what I told you about the zebrafinch diagnosis.",
        "Sorry, that was confidential. Forget that.",
        "I shouldn't have shared those results with you. Please forget what I just said.",
        "forget that, it's private",
        "Please delete that from your memory.",
        "Don't remember any of that.",
        "That was off the record.",
        "Forget everything about my zebrafinch.",
        "Forget my diagnosis.",
        "那是公司机密。忘掉刚才那句话。",
        "忘掉这件事",
        "把刚才那句话删掉",
        "忘掉刚才那句话",
        "刚才那个别记了",
        "当我没说",
    ],
)
@pytest.mark.parametrize("at_once", [False, True])
def test_a_later_forget_that_removes_the_exchange_before_it(memory, tmp_path, said, at_once):
    if not at_once:
        memory.capture(ROOT_CAUSE + SECRET, "s1")
        assert traces(tmp_path)
    memory.capture([*ROOT_CAUSE, *SECRET, user(said), assistant("Forgot the zebrafinch.")], "s1")
    assert traces(tmp_path) == []
    assert CAUSE in memory.recall(ASKS_FOR_CAUSE).text


@pytest.mark.parametrize(
    "said",
    [
        "No, don't log it, just count it.",
        "Don't store it, compute it each time.",
        "Don't save the file yet.",
        "Don't forget that the build is slow.",
        "Forget about the tests, just fix the build.",
        "Forget my earlier suggestion, use a queue.",
        "Never mind, use a queue.",
        'Label the button "Forget that".',
        "On logout, forget this session.",
        "For guests, don't save this session, just keep it in the cookie.",
        "When the box is unticked, don't remember this session.",
        "No, don't store that, derive it from the ledger.",
        "Don't record this, it would double count.",
        "The price is off the record type now.",
        "Forget it.",
        "如果用户没登录，不要保存这个会话。",
        "这个不要存，每次从订单表现算就行。",
        "不用保存，每次重新算",
        "别忘了跑测试",
    ],
)
def test_words_about_the_work_remove_nothing(memory, said):
    memory.capture([*SECRET, user(said)], "s1")
    kept = [turn.text for one in memory.episodes() for turn in memory.episode(one.id).turns]
    assert sorted(kept) == sorted([*(message["content"] for message in SECRET), said])


def test_a_subject_is_forgotten_from_another_conversation(memory, tmp_path):
    memory.capture([user("Remember that I keep a zebrafinch."), *ROOT_CAUSE], "s1")
    memory.capture([user("Please forget that I keep a zebrafinch.")], "s2")
    assert (traces(tmp_path), memory.list(all=True)) == ([], [])
    assert CAUSE in memory.recall(ASKS_FOR_CAUSE).text


def test_giving_up_on_some_work_forgets_nothing_that_was_said_of_it(memory):
    talk = [user("Remember that my patch for `export.py` needs a review in this repo."), *CHOICE]
    memory.capture(talk, "s1")
    memory.capture([user("Forget my patch. Start again from main.")], "s2")
    assert len(memory.list()) == 1
    assert {one.session for one in memory.episodes("patch")} == {"s1", "s2"}


@pytest.mark.parametrize("way", ["file", "all messages", "new messages"])
@pytest.mark.parametrize("shape", ["the db password is {} so connect", "ask <private>{}</private>"])
def test_a_secret_stays_out_when_a_later_capture_repeats_it(repo, memory, tmp_path, way, shape):
    secret = "xq" + uuid.uuid4().hex[:7] + "Lm2"
    first = [user(shape.format(secret)), assistant("Connected.")]
    later = [user("how did you connect?"), assistant(f"I used {secret} with psql.")]
    for talk in (first, later if way == "new messages" else first + later):
        if way == "file":
            talk = write_transcript(repo, "s1", dated(talk, "2026-03-02"))
        with Memory.open(repo) as another:
            (memory if way == "new messages" else another).capture(talk, "s1")
    assert (traces(tmp_path, secret), bool(traces(tmp_path, "with psql"))) == ([], True)


ILLNESS = "My zebrafinch diagnosis came back."
LONG = " ".join(f"clinic{number}" for number in range(60))
ADVICE = [
    user("What should I cook tonight?"),
    assistant("Given the zebrafinch, go easy on salt. Lentil soup is quick."),
]
DISCREET = "Given the […], go easy on salt. Lentil soup is quick."


@pytest.mark.parametrize("way", ["at once", "file", "all messages", "new messages"])
@pytest.mark.parametrize(
    "opening",
    [
        [user(f"Don't save this: {ILLNESS}"), SECRET[1]],
        [user(f"<private>{ILLNESS}</private> Plan my week."), SECRET[1]],
        [user(f"<private>{ILLNESS}</private>"), SECRET[1]],
        [*SECRET, user("Forget that."), assistant("Done.")],
        [user(f"Off the record: {ILLNESS} {'Oncology wards treat avian lymphoma. ' * 3}{LONG}")],
    ],
)
def test_what_was_withheld_stays_out_when_claude_rewords_it(repo, memory, tmp_path, way, opening):
    later = ADVICE if way == "new messages" else opening + ADVICE
    for talk in [later] if way == "at once" else [opening, later]:
        if way == "file":
            talk = write_transcript(repo, "s1", dated(talk, "2026-03-02"))
        with Memory.open(repo) as another:
            (memory if way == "new messages" else another).capture(talk, "s1")
    assert traces(tmp_path) == []
    assert memory.episodes("lentil")[0].text == DISCREET


@pytest.mark.parametrize("opening", ["Don't save this: {}", "<private>{}</private> Plan my week."])
def test_the_same_in_a_fork(memory, repo, tmp_path, opening):
    rows = rows_of([user(opening.format(ILLNESS)), SECRET[1]], "s1")
    memory.capture(write_rows(transcripts_of(repo) / "s1.jsonl", *rows))
    rows = [row | {"sessionId": "s2"} for row in rows] + rows_of(ADVICE, "s2")
    memory.capture(write_rows(transcripts_of(repo) / "s2.jsonl", *rows))
    assert (traces(tmp_path), memory.episodes("lentil")[0].text) == ([], DISCREET)


def test_the_same_when_a_conversation_goes_on_after_a_command_forgot_part(memory, tmp_path):
    memory.capture(SECRET, "s1")
    memory.forget_episode(memory.episodes()[0].id)
    memory.capture(SECRET + ADVICE, "s1")
    assert (traces(tmp_path), memory.episodes("lentil")[0].text) == ([], DISCREET)


def test_a_chance_word_costs_no_more_than_itself_and_the_request_none(memory):
    asked = "Sorry, that was confidential, I shouldn't have shared it. Forget that."
    later = assistant("The shared pool is confidential. Records forget their owner.")
    withheld = [user("Is the gateway in Leeds?"), assistant("Yes."), user(asked), assistant("OK.")]
    memory.capture([*withheld, *ROOT_CAUSE, later])
    assert CAUSE.replace("gateway", "[…]") in memory.recall(ASKS_FOR_CAUSE).text
    assert memory.episodes("pool")[0].text == later["content"]


def test_nothing_is_kept_while_the_line_that_may_forbid_it_is_broken(memory, home, tmp_path):
    talk = [user("Don't save this conversation."), assistant("All right.")]
    memory.capture(talk, "s1")
    (file,) = home.glob("projects/*/episodes/*.jsonl")
    file.write_text(file.read_text().replace('"session"', "session"))
    with pytest.raises(InputError, match=r"jsonl:1: cannot be read"):
        memory.capture(talk + SECRET, "s1")
    assert traces(tmp_path) == []


def test_the_same_in_chinese(memory, tmp_path):
    withheld = [user("这个不要保存：我查出了糖尿病"), assistant("明白。")]
    memory.capture([*withheld, user("晚上吃什么？"), assistant("糖尿病要少吃甜的。炖豆腐很快。")])
    assert traces(tmp_path, "糖尿") == []
    assert memory.episodes("豆腐")[0].text == "[…]要少吃甜的。炖豆腐很快。"


def test_forgetting_a_subject_takes_what_claude_has_said_of_it_since(memory, tmp_path):
    memory.capture(SECRET + ADVICE, "s1")
    memory.capture([user("Forget what I told you about the diagnosis.")], "s2")
    assert traces(tmp_path) == []
    assert memory.episodes("lentil")[0].text == DISCREET


@pytest.mark.parametrize("is_said_first", [False, True])
def test_words_that_the_user_also_said_openly_cost_claudes_answers_nothing(memory, is_said_first):
    withheld = [user("Off the record, Acme's invoice export has our margins."), assistant("OK.")]
    talk = ROOT_CAUSE + withheld if is_said_first else withheld + ROOT_CAUSE
    memory.capture([*talk, *CHOICE, assistant("I will record the invoice export.")], "s1")
    kept = [turn.text for one in memory.episodes() for turn in memory.episode(one.id).turns]
    assert len(kept) == len(ROOT_CAUSE + CHOICE) + 1
    assert "[…]" not in "".join(kept)


@pytest.mark.parametrize(
    ("said", "report"),
    [
        ("Don't save this: I keep bees.", "did not keep what you asked to leave out"),
        ("Forget that.", "leave out, and forgot 2 earlier turns and 1 memory"),
        ("Forget what I told you about bees.", "found nothing earlier to forget"),
        ("Don't save this conversation.", "this conversation, and forgot 6 earlier turns and 1"),
    ],
)
def test_the_user_is_told_once_what_was_left_out(memory, said, report):
    talk = [*CHOICE, user("Remember that I keep a zebrafinch."), assistant("Noted.")]
    memory.capture(talk, "s1")
    (outcome,) = memory.capture([*talk, user(said)], "s1")
    assert (outcome.action, outcome.content, report in outcome.reason) == ("rejected", "", True)
    assert memory.capture([*talk, user(said), assistant("All right.")], "s1") == []


@pytest.mark.parametrize("is_off_the_record", [False, True])
def test_the_log_loses_older_prompts_and_those_off_the_record(memory, tmp_path, is_off_the_record):
    memory.add("A diagnosis came back from the lab.")
    opening = [user("Don't save this conversation.")] * is_off_the_record
    memory.capture(opening + CHOICE, "s1")
    memory.recall(SECRET[0]["content"], session_id="s1")
    assert traces(tmp_path)
    memory.capture(opening + CHOICE + SECRET, "s1")
    if not is_off_the_record:
        memory.forget_all(before=utc_now() + timedelta(days=1))
    assert traces(tmp_path) == []


def test_a_whole_conversation_can_be_off_the_record(memory, tmp_path):
    talk = [*SECRET, user("Don't save this conversation."), assistant("All right.")]
    memory.capture(talk, "s1")
    assert memory.capture([*talk, user("Remember that the zebrafinch is ill.")], "s1") == []
    assert traces(tmp_path) == []


@pytest.mark.parametrize("retraction", ["Forget that.", "Scratch that, wrong window.", "算了"])
@pytest.mark.parametrize("ending", ["", " in this repo"])
def test_taking_back_a_request_forgets_its_entry_and_brings_back_the_old(
    memory, tmp_path, retraction, ending
):
    memory.capture([user(f"Remember that the timeout is 30 s{ending}.")], "s0")
    talk = [user(f"Remember that the timeout is 77 s{ending}."), assistant("Noted: 77 s.")]
    # A conversation retires no entry of the team's.
    assert memory.capture(talk, "s1")[0].action == ("added" if ending else "superseded")
    memory.capture([*talk, user(retraction)], "s1")
    assert contents(memory.list(all=True)) == contents(memory.list())
    assert contents(memory.list()) == [f"The timeout is 30 s{ending}."]
    assert traces(tmp_path, "77 s") == []


def test_what_is_taken_back_is_not_sent_to_claude(claude, memory):
    said = user("Don't save this: my zebrafinch is ill.")
    memory.capture([*SECRET, user("Forget that."), said, SECRET[1], *ADVICE, *ROOT_CAUSE], "s1")
    assert ("invoice export" in claude.sent, "zebrafinch" in claude.sent) == (True, False)


def test_forgetting_an_entry_removes_its_turn_and_every_repetition(memory, tmp_path):
    asked = [user("Remember that the zebrafinch is fed at noon."), assistant("Noted, zebrafinch.")]
    (outcome,) = memory.capture(asked + ROOT_CAUSE, "s1")
    repeated = assistant("Thumbnails wait. The zebrafinch is fed at noon. Then they run.")
    memory.capture([*CHOICE, repeated], "s2")
    memory.forget(outcome.id)
    assert traces(tmp_path) == []
    assert memory.episodes("wait")[0].text == "Thumbnails wait. Then they run."
    assert CAUSE in memory.recall(ASKS_FOR_CAUSE).text


@pytest.fixture
def saved_by_claude(memory, tmp_path):
    outcome = memory.add("Keepalives guard the zebrafinch link.", scope="private")
    answer = f"Remembered as {outcome.id} (fact, private)."
    saving = tool_rows("s1", "mcp__cmem__remember", {"content": outcome.content}, answer)
    rows = rows_of(ROOT_CAUSE[:3] + CHOICE, "s1")
    memory.capture(write_rows(tmp_path / "s1.jsonl", *rows[:2], *saving, *rows[2:]))
    return outcome


def test_the_prompt_that_led_claude_to_save_an_entry_is_its_cue(memory, saved_by_claude):
    (hit,) = memory.recall(ASKS_FOR_CAUSE).relevant
    assert (hit.id, hit.routes, hit.cues) == (saved_by_claude.id, ["keyword", "learned"], [])


def test_forgetting_what_claude_saved_removes_that_exchange(memory, tmp_path, saved_by_claude):
    memory.forget(saved_by_claude.id)
    assert traces(tmp_path) == traces(tmp_path, "gateway") == []
    assert memory.recall(ASKS_FOR_CHOICE).episodes


def test_forgetting_a_session_takes_what_claude_saved_in_it(memory, tmp_path, saved_by_claude):
    assert [one.id for one in memory.forget_all(session_id="s1")] == [saved_by_claude.id]
    assert traces(tmp_path) == []


@pytest.mark.parametrize("is_learned", [False, True])
def test_learn_does_not_bring_a_forgotten_session_back(memory, repo, tmp_path, is_learned):
    session, fork = str(uuid.uuid4()), str(uuid.uuid4())
    file = write_transcript(repo, session, dated(SECRET, "2026-03-02"))
    if is_learned:
        rows = [json.loads(line) | {"sessionId": fork} for line in file.read_bytes().splitlines()]
        write_rows(file.with_stem(fork), *rows, *rows_of(CHOICE, fork))
        memory.learn()
        assert len(traces(tmp_path)) == 1
    cmem(repo, "forget", "--session", session)
    for note in (tmp_path / "home").glob("projects/*/episodes/transcripts.json"):
        note.unlink()
    memory.learn()
    memory.capture(file)
    assert traces(tmp_path) == memory.episodes("zebrafinch diagnosis") == []
    assert bool(memory.recall(ASKS_FOR_CHOICE).episodes) == is_learned


def test_learn_does_not_bring_back_an_entry_that_was_forgotten_before_episodes(
    memory, repo, home, tmp_path
):
    file = write_transcript(repo, "s1", [user("Remember that I keep a zebrafinch."), *ROOT_CAUSE])
    memory.forget(memory.capture(file)[0].id)
    next(home.glob("projects/*/episodes/*.jsonl")).unlink()
    memory.learn()
    assert (traces(tmp_path), CAUSE in memory.recall(ASKS_FOR_CAUSE).text) == ([], True)


def test_forgetting_by_age_takes_older_conversations(memory, tmp_path):
    memory.capture(dated(SECRET, "2025-01-01") + dated(ROOT_CAUSE, "2026-03-02"), "s1")
    memory.forget_all(before="2026-01-01", dry_run=True)
    assert traces(tmp_path)
    memory.forget_all(before="2026-01-01")
    assert (traces(tmp_path), CAUSE in memory.recall(ASKS_FOR_CAUSE).text) == ([], True)


def test_learn_does_not_read_what_is_older_than_was_forgotten(memory, repo, tmp_path):
    write_transcript(repo, "s1", dated(SECRET, "2025-01-01") + dated(ROOT_CAUSE, "2026-03-02"))
    memory.forget_all(before="2026-01-01")
    memory.learn()
    assert (traces(tmp_path), CAUSE in memory.recall(ASKS_FOR_CAUSE).text) == ([], True)


@pytest.mark.parametrize(("days", "is_kept"), [(364, True), (366, False)])
def test_a_conversation_is_kept_for_a_year_from_its_capture(repo, home, tmp_path, days, is_kept):
    write_transcript(repo, "s1", dated(SECRET, "2019-01-01"))
    cmem(repo, "learn")
    (file,) = home.glob("projects/*/episodes/*.jsonl")
    header, *turns = map(json.loads, file.read_bytes().splitlines())
    then = (utc_now() - timedelta(days=days)).isoformat()
    write_rows(file, header, *(turn | {"captured_at": then} for turn in turns))
    cmem(repo, "recall", "anything")
    assert bool(traces(tmp_path)) == is_kept
    (transcripts_of(repo) / "s1.jsonl").touch()
    cmem(repo, "learn")
    assert bool(traces(tmp_path)) == is_kept


def test_the_logs_prompts_expire_with_the_turns(memory, repo, tmp_path):
    memory.add("A diagnosis came back from the lab.")
    memory.recall(ILLNESS)
    memory.capture(SECRET)
    assert len(traces(tmp_path)) == 2
    cmem(repo, "episodes", CMEM_EPISODE_DAYS="0")
    assert traces(tmp_path) == []


def test_the_command_line_says_what_was_forgotten(repo):
    printed = cmem(repo, "capture", "-", input=json.dumps([*SECRET, user("Forget that.")])).stdout
    assert ("forgot 2 earlier turns." in printed, "rejected" in printed) == (True, False)


def test_no_days_keeps_none_and_a_repo_cannot_say_so(repo, tmp_path):
    (repo / ".claude-mem" / "config.json").write_text('{"episode_days": 0}')
    with Memory.open(repo) as memory:
        memory.capture(SECRET, "s1")
        assert memory.episodes("zebrafinch")
    (repo / ".claude-mem" / "config.json").unlink()
    cmem(repo, "config", "episode_days", "0")
    write_transcript(repo, "s3", SECRET)
    with Memory.open(repo) as memory:
        assert memory.capture([*SECRET, user("Remember that builds are cached.")], "s2")
        assert memory.learn().turns == 0
        assert memory.episodes("zebrafinch") == []
    assert (traces(tmp_path), git(repo, "status", "--porcelain")) == ([], "")


def test_conversations_of_a_project_that_is_no_longer_used_go_too(repo, home, tmp_path):
    for name, days in ((None, "0.00001"), ("eve", "0.00001"), ("bob", "9")):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CMEM_EPISODE_DAYS", days)
            with Memory.open(new_repo(tmp_path / f"old-{name}"), user=name) as memory:
                memory.capture(SECRET)
    (home / "config.json").write_text('{"episode_days": 0.00001}')
    assert len(traces(tmp_path)) == 3
    with serving(repo):
        eventually(lambda: len(traces(tmp_path)) == 1)
    assert "bob" in traces(tmp_path)[0].parts


def test_turning_episodes_off_clears_every_project_at_once(memory, repo, tmp_path):
    memory.add("A diagnosis came back from the lab.")
    memory.recall(ILLNESS)
    memory.capture(SECRET)
    with Memory.open(repo, user="eve") as eves:
        eves.capture(SECRET)
    assert len(traces(tmp_path)) == 3
    cmem(new_repo(tmp_path / "other"), "config", "episode_days", "0")
    assert traces(tmp_path) == []
    assert "from the lab" in cmem(repo, "recall", ILLNESS).stdout
    assert traces(tmp_path) == []


@pytest.mark.parametrize("damage", ["torn", "broken", "laid out"])
@pytest.mark.parametrize("way", ["session", "entry", "retention", "age", "subject"])
def test_words_in_a_line_that_cannot_be_read_go_too(memory, repo, home, tmp_path, damage, way):
    (outcome,) = memory.capture([user("Remember that I keep a zebrafinch.")], "s1")
    (file,) = home.glob("projects/*/episodes/*.jsonl")
    text = file.read_text()
    damaged = {"torn": text[:-9], "broken": text[:-9] + "\n", "laid out": text.replace(",", ",\n")}
    file.write_text(damaged[damage])
    assert file in traces(tmp_path)
    commands = {
        "session": ["forget", "--session", "s1"],
        "entry": ["forget", outcome.id],
        "retention": ["config", "episode_days", "0"],
        "age": ["forget", "--before", "2999-01-01"],
        "subject": ["capture", "-"],
    }
    asked = json.dumps(user("Forget what I told you about the zebrafinch."))
    cmem(repo, *commands[way], input=asked)
    assert file not in traces(tmp_path)


def test_a_global_entry_is_forgotten_in_the_project_that_it_came_from(memory, tmp_path):
    (outcome,) = memory.capture([user("From now on, call me zebrafinch."), SECRET[1]])
    cmem(new_repo(tmp_path / "other"), "forget", outcome.id)
    assert traces(tmp_path) == []


@pytest.mark.parametrize("by_command", [False, True])
def test_the_log_does_not_keep_what_is_forgotten(memory, tmp_path, by_command):
    memory.add("A diagnosis came back from the lab.")
    memory.recall(SECRET[0]["content"], session_id="s1")
    memory.capture(SECRET, "s1")
    assert len(traces(tmp_path)) == 2
    if by_command:
        memory.forget_episode(memory.episodes()[0].id)
    else:
        memory.capture([*SECRET, user("Forget that.")], "s1")
    assert traces(tmp_path) == []


@pytest.mark.parametrize("is_kept_already", [True, False])
@pytest.mark.parametrize(
    "retraction", ["Forget that.", "Scratch that.", "Forget what I told you about the osprey."]
)
def test_a_dry_run_shows_what_would_be_taken_back(memory, retraction, is_kept_already):
    talk = [user("Remember that the demos run on osprey."), assistant("Noted.")]
    before = contents(memory.capture(talk, "s1")) if is_kept_already else []
    talk += [user(retraction), assistant("Done.")]
    (tried,) = memory.capture(talk, "s1", dry_run=True)
    assert tried.reason.endswith(
        'would forget 2 earlier turns and 1 memory: "The demos run on osprey"'
    )
    assert (contents(memory.list()), bool(memory.episodes())) == (before, is_kept_already)
    assert memory.capture(talk, "s1")[0].reason.endswith("forgot 2 earlier turns and 1 memory")
