"""Pending memories, their review, where they came from, and forgetting in bulk."""

import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from claude_mem import InputError
from claude_mem.core.entry import utc_now
from tests.helpers import (
    PATIENCE,
    actions,
    cmem,
    cmem_command,
    cmem_json,
    contents,
    files_holding,
    git,
    ids,
    read_json,
    user,
    write_entry,
)
from tests.messages_server import found, items

SURE = "We decided that the timeout is 60 s."
EXTRACTED = "The timeout is 60 s."
UNSURE = "Okay, we always reset the vendor sandbox at midnight."
GLOBAL = "I prefer short answers."


def infer(memory, said, session="s1"):
    (outcome,) = memory.capture([user(said)], session)
    return outcome


def age(memory, id, minutes):
    file = Path(memory.get(id).file)
    then = utc_now() - timedelta(minutes=minutes)
    file.write_text(json.dumps(read_json(file) | {"created_at": then.isoformat()}))


def extract(claude, memory, said, session="s1", **fields):
    claude.script.append(items(found(said, said, **fields)))
    return infer(memory, said, session)


@pytest.mark.parametrize(
    ("fields", "minutes", "status"),
    [
        ({}, 58, "pending"),
        ({}, 62, "live"),
        ({"confidence": 0.75}, 9_999, "pending"),
        ({"scope": "global", "type": "preference"}, 9_999, "pending"),
    ],
)
def test_only_what_claude_is_sure_of_and_is_private_goes_live_after_an_hour(
    claude, memory, fields, minutes, status
):
    outcome = extract(claude, memory, GLOBAL, **fields)
    age(memory, outcome.id, minutes)
    assert memory.get(outcome.id).status == status
    assert ids(memory.search(GLOBAL)) == [outcome.id] * (status == "live")


def test_a_second_conversation_proves_claudes_private_memory_but_no_global_one(claude, memory):
    everywhere = {"scope": "global", "type": "preference"}
    private, general = extract(claude, memory, SURE), extract(claude, memory, GLOBAL, **everywhere)
    claude.script.append(items(found(SURE, SURE)))
    assert infer(memory, f"As I said: {SURE}").action == "duplicate"
    assert memory.list() == []
    assert extract(claude, memory, SURE, "s2").action == "added"
    extract(claude, memory, GLOBAL, "s2", **everywhere)
    assert (ids(memory.list()), ids(memory.inbox())) == ([private.id], [general.id])
    assert [one.session for one in memory.sources(private.id)] == ["s1", "s1", "s2"]


@pytest.mark.parametrize("said", [SURE, UNSURE, GLOBAL])
def test_what_the_rules_infer_never_goes_live_by_itself(memory, said):
    outcome = infer(memory, said)
    age(memory, outcome.id, 9_999)
    assert infer(memory, said, "s2").action == "duplicate"
    assert (memory.list(), ids(memory.inbox())) == ([], [outcome.id])


def test_a_suggestion_that_was_stored_with_a_confidence_still_cools_off(memory):
    outcome = infer(memory, SURE)
    file = Path(memory.get(outcome.id).file)
    file.write_text(json.dumps(read_json(file) | {"source": {"confidence": 0.86}}))
    age(memory, outcome.id, 62)
    assert ids(memory.list()) == [outcome.id]


@pytest.mark.parametrize("release", [lambda m, id: m.accept(id), lambda m, id: age(m, id, 61)])
def test_a_pending_memory_supersedes_only_once_it_is_live(claude, memory, release):
    old = memory.add("The timeout is 30 s.", scope="private")
    new = extract(claude, memory, EXTRACTED)
    assert (new.action, ids(memory.list())) == ("pending", [old.id])
    release(memory, new.id)
    assert (ids(memory.list()), memory.get(old.id).status) == ([new.id], "superseded")
    memory.add("The office is in Leeds.", scope="private")
    memory.reject(new.id)
    assert [memory.get(one.id).status for one in (old, new)] == ["live", "archived"]


def test_a_later_change_of_mind_drops_what_was_pending(claude, memory):
    pending = extract(claude, memory, EXTRACTED)
    memory.add("The timeout is 90 s.", scope="private")
    age(memory, pending.id, 61)
    assert contents(memory.list()) == ["The timeout is 90 s."]


def test_what_was_rejected_stays_rejected_until_it_is_asked_for(memory):
    memory.reject(infer(memory, UNSURE).id)
    again = infer(memory, "btw we always reset the vendor sandbox at midnight", "s2")
    assert (again.action, again.reason) == ("rejected", "it was rejected before")
    assert memory.inbox() == memory.list() == []
    assert (
        infer(memory, "Remember: we always reset the vendor sandbox at midnight.").action == "added"
    )


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("We decided to use Kafka for events.", "We settled on Kafka for events."),
        ("我们决定用 Kafka 处理事件。", "我们最终选了 Kafka 处理事件。"),
    ],
)
def test_what_is_like_a_rejected_memory_never_goes_live_by_itself(claude, memory, first, again):
    memory.reject(extract(claude, memory, first).id)
    pending = extract(claude, memory, again, "s2")
    age(memory, pending.id, 9_999)
    assert extract(claude, memory, again, "s3").action == "duplicate"
    assert (memory.list(), ids(memory.inbox())) == ([], [pending.id])


def test_a_second_conversation_does_not_prove_what_is_like_a_rejected_memory(claude, memory):
    said = ("We decided to use Kafka for events.", "We settled on Kafka for events.")
    kept, rejected = (extract(claude, memory, text) for text in said)
    memory.reject(rejected.id)
    extract(claude, memory, said[0], "s2")
    assert ids(memory.inbox()) == [kept.id]


@pytest.mark.parametrize("is_pinned_later", [False, True])
@pytest.mark.parametrize("release", [lambda m, id: m.accept(id), lambda m, id: age(m, id, 61)])
def test_a_pending_memory_never_retires_a_pinned_one(claude, memory, release, is_pinned_later):
    old = memory.add("The timeout is 30 s.", scope="private", pinned=not is_pinned_later)
    new = extract(claude, memory, EXTRACTED)
    memory.edit(old.id, pinned=True)
    release(memory, new.id)
    memory.add("The office is in Leeds.", scope="private")
    assert [memory.get(one.id).status for one in (old, new)] == ["live", "live"]


def test_accepting_spares_an_entry_that_was_pinned_by_hand_since(claude, memory):
    old = memory.add("The timeout is 30 s.", scope="private")
    new, file = extract(claude, memory, EXTRACTED), Path(memory.get(old.id).file)
    file.write_text(json.dumps(read_json(file) | {"pinned": True}))
    assert "is pinned" in memory.accept(new.id).reason
    assert memory.get(old.id).status == "live"


def test_a_reworded_memory_is_not_overruled_by_its_first_wording(memory):
    memory.accept(infer(memory, SURE).id, content="The timeout is 45 s.")
    assert infer(memory, SURE, "s2").action == "rejected"
    assert contents(memory.list()) == ["The timeout is 45 s."]


def test_sharing_puts_the_memory_in_the_repo_and_leaves_the_words_at_home(memory, repo, home):
    outcome = infer(memory, UNSURE)
    assert git(repo, "status", "--porcelain") == ""
    shared = memory.share(outcome.id)
    assert [(item.id, item.scope) for item in memory.list()] == [(shared.id, "project")]
    assert [one.quote for one in memory.sources(shared.id)] == [UNSURE]
    assert files_holding(repo, "Okay") == []
    memory.forget(shared.id)
    assert files_holding(home, "vendor sandbox") == files_holding(repo, "vendor sandbox") == []


def test_only_private_memories_are_shared_and_only_personal_ones_rejected(memory):
    with pytest.raises(InputError, match="private"):
        memory.share(infer(memory, GLOBAL).id)
    with pytest.raises(InputError, match="archive"):
        memory.reject(memory.add("The office is in Leeds.").id)


def test_review_lists_and_decides(memory, repo):
    said = (SURE, UNSURE, GLOBAL, "We always squash feature branches.")
    one, two, three, four = (infer(memory, text).id for text in said)
    assert {item["id"] for item in cmem_json(repo, "review")} == {one, two, three, four}
    cmem(repo, "review", "--accept", one, "--reject", "nothing-like-it", status=1)
    assert len(memory.inbox()) == 4
    options = ["--accept", one[-6:], "--reject", two, "--edit", three, "Be terse.", "--share", four]
    assert len(cmem_json(repo, "review", *options)) == 4
    live = {item.scope: item.content for item in memory.list()}
    assert live == {"private": SURE, "global": "Be terse.", "project": said[3]}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_review_asks_on_a_terminal(memory, repo):
    for minutes, said in enumerate((GLOBAL, UNSURE, SURE)):
        age(memory, infer(memory, said).id, minutes)
    ours, theirs = os.openpty()
    os.write(ours, b"a\nr\ne\nBe terse.\n")
    subprocess.run(cmem_command("review"), cwd=repo, stdin=theirs, stdout=theirs, timeout=PATIENCE)
    shown = os.read(ours, 65_536).decode()
    os.close(ours)
    os.close(theirs)
    assert f"You said: {UNSURE}" in shown
    assert sorted(contents(memory.list())) == ["Be terse.", SURE]


def test_show_prints_the_words_that_it_came_from(memory, repo):
    id = infer(memory, UNSURE).id
    assert UNSURE in cmem(repo, "show", id, "--source").stdout
    assert UNSURE not in cmem(repo, "show", id).stdout
    assert cmem_json(repo, "show", id, "--source")["sources"][0]["session"] == "s1"


def test_forgetting_a_session_takes_all_that_came_from_it_and_nothing_else(memory, repo, home):
    earlier = infer(memory, "Remember that the office is in Leeds.", "good")
    said = [f"Remember that the zebra timeout is {n} s." for n in (30, 60, 90)]
    said += ["Never feed zebras in this repo.", "I prefer zebra-like short answers."]
    talk = [*map(user, said), user("Zebra fans, remember: the office is in Leeds.")]
    assert actions(memory.capture(talk, "bad"))[-1] == "duplicate"
    assert len(cmem_json(repo, "forget", "--session", "bad", "--dry-run")) == 5
    assert len(cmem_json(repo, "forget", "--session", "bad")) == 5
    assert ids(memory.list(all=True)) == [earlier.id]
    assert [one.session for one in memory.sources(earlier.id)] == ["good"]
    assert files_holding(home, "ebra") == files_holding(repo / ".claude-mem", "ebra") == []


def test_forgetting_by_age_spares_the_team_the_pinned_and_the_undated(memory, repo):
    write_entry(repo, "team", "Old and shared.", created_at="2020-01-01")
    write_entry(repo, "undated", "No date.")
    old = memory.add("The office is in Leeds.", scope="private")
    pinned = memory.add("Call me Sam.", scope="private", pinned=True)
    for outcome in (old, pinned):
        memory.edit(outcome.id, created_at="2020-01-01")
    memory.add("Builds are cached.", scope="private")
    assert ids(memory.forget_all(before="2021-01-01")) == [old.id]
    assert ids(memory.forget_all(before="2021-01-01", scope="project")) == ["team"]
    assert "date" in cmem(repo, "forget", "--before", "last week", status=1).stderr
    cmem(repo, "forget", status=2)
    assert len(memory.list()) == 3


def test_forgetting_a_reworded_and_shared_memory_takes_its_first_wording_too(memory, tmp_path):
    (pending,) = memory.capture("We decided to use Kafka for zebra events.")
    memory.accept(pending.id, content="Events go through Kafka.")
    memory.forget(memory.share(pending.id).id)
    assert memory.list(all=True) == files_holding(tmp_path, "zebra") == []


def test_what_cools_off_spares_an_entry_that_was_pinned_by_hand_meanwhile(memory):
    old = memory.add("The timeout is 30 s.", scope="private")
    file = Path(memory.get(old.id).file)
    file.write_text(json.dumps(read_json(file) | {"pinned": True}))
    cooled = {"content": "The timeout is 60 s.", "supersedes": [old.id], "created_at": "2020-01-01"}
    (inbox := file.parents[1] / "inbox").mkdir()
    (inbox / "new.json").write_text(json.dumps(cooled | {"source": {"confidence": 0.9}}))
    assert set(ids(memory.list())) == {old.id, "new"}
    other = memory.add("The office is in Leeds.", scope="private")
    assert set(ids(memory.list())) == {old.id, "new", other.id}
    assert list(inbox.glob("*.json")) == []
