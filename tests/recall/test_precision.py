"""One memory is told when one is right, in a store of any size and in either language."""

import numpy as np
import pytest

from benchmarks.stores import recall_sets
from claude_mem.core.settings import DEFAULT_MODEL
from claude_mem.embedding import late_interaction
from claude_mem.embedding.calibration import PROBES
from claude_mem.embedding.prepared import PreparedModel
from claude_mem.frontends.mcp import Tools
from claude_mem.service.pool import Pool
from tests.conftest import REAL_MODEL
from tests.helpers import ids, write_entry
from tests.hooks import prompt, start
from tests.recall.test_cues import with_and_without_model

NOTES = {
    "timeout": "The payment gateway's timeout is 30 seconds.",
    "retries": "Calls to the payment gateway are retried twice.",
    "owner": "The finance team owns the payment gateway.",
    "backups": "Nightly backups are kept for 35 days.",
}
ACROSS = [
    ("金额应该用什么类型存？", "Money is stored as integer cents."),
    ("周五可以上线吗", "We never deploy on Fridays."),
    ("装依赖用哪个工具", "Use pnpm, never npm or yarn."),
    ("日志里能打印手机号吗", "Never write phone numbers to the logs."),
    ("数据库迁移怎么跑", "Migrations are run with alembic upgrade head."),
    ("时间字段用哪个时区", "All timestamps are stored in UTC."),
    ("who reviews pull requests?", "每个合并请求都要由组长审批。"),
    ("how large may an upload be?", "上传的文件不能超过 20 MB。"),
]
default_model = pytest.mark.skipif(REAL_MODEL != DEFAULT_MODEL, reason="it is another model")


@pytest.fixture
def notes(repo):
    for name, content in NOTES.items():
        write_entry(repo, name, content)


@with_and_without_model
@pytest.mark.parametrize("scope", ["project", "private"])
def test_the_right_one_comes_without_others_on_its_topic(memory, model, scope):
    # The right one is the newest, for a newer one that is like it would rightly come along.
    added = {name: memory.add(NOTES[name], scope=scope).id for name in reversed(NOTES)}
    recall = memory.recall("payment gateway timeout in seconds?", explain=True)
    assert ids(recall.relevant) == [added["timeout"]]
    assert recall.near_misses[0].needed > recall.gate


@with_and_without_model
def test_a_prompt_on_two_subjects_gets_both(notes, memory, model):
    told = memory.recall("raise the payment gateway's timeout, and keep nightly backups longer")
    assert sorted(ids(told.relevant)) == ["backups", "timeout"]


@pytest.mark.model
@default_model
def test_so_does_one_in_the_other_language(notes, memory):
    told = memory.recall("支付网关的超时是多少？另外每晚的备份保留多久？")
    assert {"backups", "timeout"} <= set(ids(told.relevant))


@pytest.mark.model
@default_model
@pytest.mark.parametrize("asked", ["what timezone are dates saved in?", "不要用递归"])
def test_a_tiny_store_does_not_answer_for_a_shared_verb(repo, memory, asked):
    write_entry(repo, "money", "Money is stored as integer cents, never floats")
    write_entry(repo, "pnpm", "Use pnpm, not npm or yarn, to install packages")
    assert memory.recall(asked).relevant == []


@with_and_without_model
def test_equally_good_answers_all_come(repo, memory, model):
    for port in (22, 3389):
        write_entry(repo, f"port{port}", f"Firewall port {port} must stay closed.")
    assert len(memory.recall("which firewall ports stay closed?").relevant) == 2


@with_and_without_model
def test_a_better_match_of_the_teams_hides_no_personal_one(notes, memory, model):
    own = memory.add(NOTES["retries"].replace("twice", "once on my laptop"), scope="private")
    assert own.id in ids(memory.recall("payment gateway timeout in seconds?").relevant)


@pytest.mark.model
@default_model
@pytest.mark.parametrize("others", [0, 2, 70])
def test_either_language_finds_the_other_in_a_store_of_any_size(repo, memory, others):
    for one in recall_sets()[0]["memories"][-others:] if others else ():
        write_entry(repo, one["key"], one["content"])
    missed = []
    for asked, content in ACROSS:
        write_entry(repo, "right", content)
        missed += [asked] * ("right" not in ids(memory.recall(asked).relevant))
    assert missed == []


@pytest.mark.model
@default_model
def test_token_similarities_are_on_the_scale_of_the_calibration():
    encoder, (prompts, notes) = PreparedModel.named(DEFAULT_MODEL).open(), zip(*PROBES, strict=True)
    told = [one.tokens for one in encoder.encode_with_tokens(notes, "document")]
    asked = [one.tokens for one in encoder.encode_with_tokens(prompts, "query")]
    found = np.array([late_interaction.similarities(one, told) for one in asked])
    assert (np.median(found), found.diagonal().mean()) == pytest.approx((0, 1), abs=0.15)


@pytest.fixture
def rules(repo):
    """The newer one is no standing rule, but is like one."""
    write_entry(repo, "old", "Bugs go to Jira.", type="constraint", created_at="2026-03-01")
    write_entry(repo, "new", "Bugs go to Linear.", created_at="2026-04-01")


def test_standing_rules_do_not_follow_a_sessions_briefing(repo, rules, memory):
    write_entry(repo, "first", "Answer briefly.", pinned=True)
    assert set(ids(memory.briefing(session_id="s1").standing)) == {"first", "new", "old"}
    assert memory.recall("write a haiku", session_id="s1").text == ""
    assert len(memory.recall("write a haiku", session_id="s2").standing) == 3
    assert ids(memory.recall("where do bugs go?", session_id="s1").relevant) == ["new", "old"]
    write_entry(repo, "second", "Use British spelling.", pinned=True)
    assert ids(memory.recall("write a haiku", session_id="s1").standing) == ["second"]


def test_a_rule_that_the_briefing_had_no_room_for_pads_no_prompt(repo, rules, monkeypatch):
    monkeypatch.setenv("CMEM_BRIEFING_BUDGET", "200")
    for number in range(20):
        write_entry(repo, f"n{number}", f"Keep zone {number} dry.", type="constraint", importance=1)
    assert "Linear" not in start(repo)
    assert prompt(repo, "a limerick, please") == prompt(repo, "write a haiku") == ""


def test_a_client_that_got_no_briefing_gets_the_standing_rules_from_the_tool(repo, rules):
    pool = Pool(watch=False)
    assert "Jira" in Tools(repo, pool).recall("write a haiku")
    pool.close()
