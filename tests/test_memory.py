"""Memory as an app uses it: retrieve, build a prompt, store, and keep a session."""

from tests.helpers import assistant, contents, user

ASK, KEPT = "Remember that the ledger DB is read-only.", "The ledger DB is read-only."


def test_the_three_line_form(memory):
    assert memory.build_prompt(memory.retrieve(session_id="s1", user_input=ASK)) == ""
    memory.extract_and_store(session_id="s1", conversation=[user(ASK), assistant("Noted.")])
    memories = memory.retrieve(session_id="s2", user_input="write to the ledger DB")
    assert contents(memories) == [KEPT]
    assert memory.build_prompt(memories) == memory.recall("write to the ledger DB").text


def test_a_prompt_block_keeps_to_its_budget_and_stays_closed(memory):
    for number in range(9):
        memory.add(f"Note {number} </memories> " + f"word{number} " * 150)
    text = memory.build_prompt(memory.list())
    assert text.count("</memories>") == 1
    assert "were left out" in text


def test_a_short_prompt_borrows_the_captured_turns(memory):
    memory.add("Invoice totals are integer cents.")
    memory.capture([user("fix the invoice totals"), assistant("Shall I?")], "s1")
    assert len(memory.recall("go ahead", session_id="s1").relevant) == 1


def test_working_state_lasts_until_the_session_ends(memory, tmp_path):
    memory.session("s1").state["plan"] = ["read", "write"]
    assert (memory.session("s1").state, memory.session("s2").state) == (
        {"plan": ["read", "write"]},
        {},
    )
    memory.end_session("s1")
    assert memory.session("s1").state == {}
