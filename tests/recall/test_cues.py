"""Cues that nobody typed: those from past prompts, and those that the skill has Claude write."""

import pytest

from claude_mem.frontends.mcp import Tools
from claude_mem.service.pool import Pool
from tests.helpers import (
    assistant,
    cmem,
    cmem_json,
    commit,
    files_holding,
    git,
    ids,
    made_up,
    read_json,
    user,
    write_entry,
    write_rows,
)
from tests.talks import rows_of, tool_rows

RULE = "Money is stored as integer cents."
ASKED = "add a shipping surcharge to the checkout basket"
LATER = "the checkout basket needs a weekend surcharge"
with_and_without_model = pytest.mark.parametrize(
    "model", ["keywords", pytest.param("meaning", marks=pytest.mark.model)]
)


@pytest.fixture(autouse=True)
def money(repo):
    write_entry(repo, "deploys", "Deploys are on Tuesdays.")
    return write_entry(repo, "money", RULE)


def fetch(repo, memory, prompt=ASKED, session="s1", tool="recall", **given):
    """Claude calls the real tool after the prompt, and the transcript is captured."""
    pool, given = Pool(watch=False), given or {"query": "how is money stored"}
    answer = getattr(Tools(repo, pool), tool)(**given)
    pool.close()
    first, last = rows_of([user(prompt), assistant("Done.")], session)
    call = tool_rows(session, f"mcp__cmem__{tool}", given, answer)
    memory.capture(write_rows(repo.parent / f"{session}.jsonl", first, *call, last))


def told(memory, prompt=LATER):
    return ids(memory.recall(prompt).relevant)


@with_and_without_model
def test_the_prompt_after_which_claude_fetched_an_entry_is_its_cue(repo, memory, model):
    commit(repo)
    assert told(memory) == []
    fetch(repo, memory)
    (hit,) = memory.recall(LATER).relevant
    assert (hit.id, hit.cues, "learned" in hit.routes) == ("money", [], True)
    assert told(memory, "write a haiku about autumn") == []
    assert git(repo, "status", "--porcelain") == ""


def test_so_is_the_prompt_after_which_claude_tried_to_save_it_again(repo, memory):
    fetch(repo, memory, tool="remember", content=RULE, scope="project")
    assert told(memory) == ["money"]


def test_the_request_before_a_users_order_is_its_cue(repo, memory):
    order = "No. From now on, always round with the banker's method in this repo."
    (outcome,) = memory.capture([user(ASKED), assistant("Added, rounding up."), user(order)], "s1")
    assert (outcome.scope, told(memory)) == ("project", [outcome.id])
    assert files_holding(repo, "surcharge") == []


def test_a_loose_search_and_a_prompt_with_no_subject_teach_nothing(repo, memory):
    fetch(repo, memory, query="how is money stored", loose=True)
    fetch(repo, memory, "fix the failing test", "s2")
    assert (told(memory), told(memory, "fix the failing test")) == ([], [])


@pytest.mark.model
def test_nor_does_a_weak_match(repo, memory):
    weak = "conventions for how things are stored"
    assert told(memory, weak) == ["money"]
    fetch(repo, memory, query=weak)
    assert told(memory) == []


def test_cues_pass_to_what_replaces_an_entry_and_bring_back_nothing(repo, memory):
    fetch(repo, memory)
    new = memory.add("Amounts are decimals.", supersedes="money")
    assert told(memory) == [new.id]
    memory.archive(new.id)
    assert told(memory) == []


def test_forgetting_a_conversation_takes_its_cues_and_leaves_the_entry(repo, home, memory):
    fetch(repo, memory)
    assert told(memory) == ["money"]
    assert memory.forget_all(session_id="s1") == []
    assert files_holding(home, "shipping surcharge") == []
    assert (told(memory), memory.get("money").content) == ([], RULE)


def test_the_command_lists_entries_and_saves_their_cues(repo, memory, money):
    write_entry(repo, "done", "Tabs are used.", cues=["indent this", "format the file"])
    listed = cmem(repo, "cues").stdout
    assert (listed.splitlines()[0], "Tabs" in listed) == ("2 memories lack cues.", False)
    secret = f"ghp_{made_up(36)}"
    typed = f"\ufeff```\r\n\r\n- `money` | {ASKED} ｜ 金额差了一分钱 | use {secret} |\r\n```"
    saved = cmem(repo, "cues", "-", input=typed).stdout
    assert saved.splitlines()[:2] == ["Saved cues for 1 memory.", "1 memory lacks cues."]
    assert (RULE in saved, "Tuesdays" in saved) == (False, True)
    assert read_json(money)["cues"] == [ASKED, "金额差了一分钱"]
    assert told(memory) == ["money"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("deploys | a, b, c", "Line 2"),
        ("deploys | cat | grep a | b | c", "Line 2"),
        (f"deploys | a | {'b' * 201}", "200 characters"),
        ("nobody | a | b", "nobody"),
    ],
)
def test_one_bad_line_saves_no_cue(repo, money, line, cause):
    assert cause in cmem(repo, "cues", "-", input=f"money | a | b\n{line}\n", status=1).stderr
    assert "cues" not in read_json(money)


def test_an_import_points_to_the_skill_and_keeps_the_cues_later(repo, memory):
    (rules := repo / "AGENTS.md").write_text("- Never log a customer's phone number.\n")
    assert "/cmem-cues" in cmem(repo, "import", rules).stderr
    (id,) = [one["id"] for one in cmem_json(repo, "cues")["lacking"] if "phone" in one["content"]]
    cmem(repo, "cues", "-", input=f"{id} | debug the sms sender | print the user object")
    rules.write_text("- Never log a customer's phone number.\n- Use pnpm, never npm.\n")
    cmem(repo, "import", rules)
    assert told(memory, "debug the sms sender") == [id]
