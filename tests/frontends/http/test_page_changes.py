"""Changing memories on the page: with double clicks, slow answers, and files that change."""

import subprocess
from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.frontends.http.helpers import Tab, bearer, press, token_in
from tests.helpers import cmem, commit, contents, git, read_json, user, write_entry
from tests.hooks import tool

RULES = ["Zebras are striped.", "Builds run nightly.", "发票每周一寄出。"]


@pytest.fixture
def rules(repo):
    return [
        write_entry(repo, f"r{at}", text, created_at=f"2026-03-01T1{9 - at}:00:00Z")
        for at, text in enumerate(RULES)
    ]


def aim_at(tab, text, name):
    button = tab.card(text).get_by_role("button", name=name, exact=True)
    button.hover()
    return tab.page.mouse


def click(mouse, count):
    mouse.down(click_count=count)
    mouse.up(click_count=count)


@pytest.mark.parametrize("action", ["Archive", "Pin"])
def test_a_double_click_acts_once_however_late_its_second_half(tab, address, rules, memory, action):
    tab.open(address)
    mouse = aim_at(tab, RULES[0], action)
    click(mouse, 1)
    tab.expect_notice(action)
    expect(tab.page.locator(".settling")).to_have_count(0)
    click(mouse, 2)

    press(tab.card(RULES[2]), "Archive")
    expect(tab.card(RULES[2])).to_have_count(0)
    pins = {item.content: item.pinned for item in memory.list()}
    assert pins == {RULES[1]: False} | ({RULES[0]: True} if action == "Pin" else {})


def test_a_double_click_opens_the_details_and_a_later_click_closes_them(tab, address, rules):
    tab.open(address)
    tab.show("Topics")
    tab.page.locator("#topics .link").first.dblclick(position={"x": 5, "y": 5})
    expect(tab.details).to_have_attribute("closedby", "any")
    expect(tab.details).to_be_visible()
    tab.page.mouse.click(5, 300)
    expect(tab.details).to_be_hidden()


def test_a_second_tap_does_not_reach_the_card_that_moves_up(tab, address, memory):
    memory.capture([user(f"We decided to use {name}.") for name in ("Kafka", "Sentry for crashes")])
    tab.page.clock.install()
    tab.open(address)
    tab.show("Inbox 2")
    mouse = aim_at(tab, tab.words.first.inner_text(), "Reject")
    tab.page.clock.pause_at(datetime(9000, 1, 1, tzinfo=UTC))
    click(mouse, 1)
    expect(tab.cards).to_have_count(1)
    click(mouse, 1)
    expect(tab.cards.locator("[aria-disabled]")).to_have_count(0)
    assert len(memory.inbox()) == 1


@pytest.mark.parametrize("is_new", [False, True])
def test_what_is_typed_during_a_slow_save_is_kept(tab, address, rules, memory, is_new):
    tab.open(address)
    press(*((tab.page, "Add memory") if is_new else (tab.card(RULES[0]), "Edit")))
    content = tab.editor.get_by_label("Content")
    content.fill("Okapis are shy.")
    with tab.slow("POST" if is_new else "PATCH"):
        tab.editor.get_by_role("button", name="Add" if is_new else "Save").dblclick()
        expect(tab.editor.get_by_role("button", name="Saving…")).to_be_disabled()
        content.fill("Okapis are shy by day.")
    expect(tab.editor).to_contain_text("not saved yet")
    press(tab.editor, "Save")

    expect(tab.editor).to_be_hidden()
    assert set(contents(memory.list())) == {"Okapis are shy by day.", *RULES[not is_new :]}


def test_a_slow_save_does_not_close_the_next_draft(tab, address, rules):
    tab.open(address)
    tab.begin_draft(RULES[0], "First.")
    with tab.slow("PATCH"):
        press(tab.editor, "Save")
        press(tab.editor, "Cancel")
        press(tab.question, "Discard")
        tab.begin_draft(RULES[1], "Second.")
    tab.expect_notice("Saved")
    press(tab.editor, "Save")
    expect(tab.words).to_have_text(["First.", "Second.", RULES[2]])


def test_delete_asks_again_if_the_file_has_changed(tab, address, rules, repo):
    tab.expected_faults = ["Status 409"]
    tab.open(address)
    press(tab.card(RULES[0]), "Details")
    press(tab.details, "Delete")
    expect(tab.question).to_contain_text(RULES[0])
    write_entry(repo, "r0", "A teammate's new words.")
    press(tab.question, "Delete")

    expect(tab.question).to_contain_text("A teammate's new words.")
    assert rules[0].exists()
    press(tab.question, "Delete")
    tab.expect_notice("Deleted")
    assert not rules[0].exists()


def test_the_details_of_a_memory_that_has_just_been_deleted_say_so(tab, address, rules):
    tab.open(address)
    expect(tab.cards).to_have_count(3)
    with tab.slow("GET", "**/revision?**"):
        with tab.page.expect_request("**/revision?**"):
            pass  # From here on, the page's list is older than the store.
        deleted = tab.page.request.delete(
            urljoin(address, "/memories/r0"),
            params={"project": str(rules[0].parents[2])},
            headers=bearer(token_in(address)),
        )
        assert deleted.ok
        press(tab.card(RULES[0]), "Details")
        expect(tab.details).to_contain_text("This memory is gone.")
    expect(tab.details).to_be_hidden()


def test_restoring_asks_before_it_supersedes_the_current_one(tab, address, repo, memory):
    write_entry(repo, "old", "Deploy on Mondays.", shelf="archive")
    write_entry(repo, "new", "Deploy on Tuesdays.", supersedes=["old"])
    tab.open(address)
    tab.page.get_by_role("radio", name="superseded").check()
    press(tab.card("Mondays"), "Restore")
    expect(tab.question).to_contain_text("Tuesdays")
    press(tab.question, "Cancel")
    assert contents(memory.list()) == ["Deploy on Tuesdays."]

    press(tab.card("Mondays"), "Restore")
    press(tab.question, "Restore")
    tab.expect_notice("It supersedes: Deploy on Tuesdays.")
    assert contents(memory.list()) == ["Deploy on Mondays."]


@pytest.mark.parametrize("view", ["Memories", "Inbox"])
def test_sharing_leaves_a_pinned_team_rule_live_and_names_it(tab, address, repo, memory, view):
    team, own = "The upload limit is 10 MB.", "The upload limit is 50 MB."
    write_entry(repo, "team", team, pinned=True)
    if view == "Inbox":
        memory.capture([user("Actually, the upload limit is 50 MB.")])
    else:
        memory.add(own, scope="private")
    tab.open(address)
    tab.show(view)
    press(tab.cards.filter(has=tab.page.locator(".words", has_text="50 MB")), "Details")
    press(tab.details, "Share")

    tab.expect_notice(team)
    assert sorted(contents(memory.list(scope="project"))) == [team, own]


def test_the_winner_of_a_dispute_stays_as_it_was(tab, address, repo, memory):
    write_entry(repo, "old", "Deploy on Mondays.", shelf="archive")
    extras = {"paths": ["ops/"], "pinned": True, "cues": ["release day"]}
    write_entry(repo, "a", "Deploy on Wednesdays.", supersedes=["old"], **extras)
    write_entry(repo, "b", "Deploy on Tuesdays.", supersedes=["old"])
    tab.open(address)
    tab.show("Attention")
    expect(tab.card("Wednesdays")).to_contain_text("release day")
    press(tab.card("Tuesdays"), "Keep this one…")
    tab.question.get_by_role("button", name="Keep").dblclick()

    tab.expect_notice("Settled")
    (kept,) = memory.list()
    assert (kept.paths, kept.pinned, kept.cues) == ([], False, [])
    assert kept.content == "Deploy on Tuesdays."


@pytest.mark.parametrize("kept", ["Tuesdays", "Wednesdays", "Thursdays"])
def test_a_merge_conflict_is_settled(tab, address, repo, memory, kept):
    file = write_entry(repo, "day", "Deploy on Mondays.")
    commit(repo)
    for branch, day, fields in [("a", "Tuesdays", {"pinned": True}), ("b", "Wednesdays", {})]:
        git(repo, "switch", "--quiet", "--create", branch, "main")
        write_entry(repo, "day", f"Deploy on {day}.", **fields)
        commit(repo)
    subprocess.run(["git", "merge", "a"], cwd=repo, capture_output=True)
    tab.open(address)
    tab.show("Attention")
    expect(tab.page.locator(".dispute .card")).to_have_count(2)
    expect(tab.page.get_by_text("Loading…").filter(visible=True)).to_have_count(0)
    expect(tab.cards).to_have_count(2)
    if kept == "Thursdays":
        press(tab.page, "Write what holds instead…")
        tab.editor.get_by_label("Content").fill("Deploy on Thursdays.")
        press(tab.editor, "Settle")
    else:
        press(tab.card(kept), "Keep this one…")
        press(tab.question, "Keep")

    expect(tab.page.locator("#attention")).to_contain_text("Nothing needs attention")
    (live,) = memory.list()
    assert (live.content, live.pinned) == (f"Deploy on {kept}.", kept == "Tuesdays")
    assert not file.exists() or read_json(file)


def test_editing_a_stale_memory_clears_it_or_says_why_not(tab, address, repo, memory):
    tab.expected_faults = ["Status 400", "Status 404"]
    for name in ("fee", "tax"):
        (repo / f"{name}.py").write_text(f"{name.upper()} = 3\n")
        memory.add(f"The {name} is 3 cents.", cites=[f"{name}.py:1"])
    (repo / "fee.py").write_text("FEE = 40\n")
    (repo / "tax.py").unlink()
    tab.open(address)
    tab.show("Attention 2")
    tab.begin_draft("The fee", "The fee is 40 cents.")
    press(tab.editor, "Save and confirm")
    expect(tab.cards).to_have_count(1)

    tab.begin_draft("The tax", "There is no tax.")
    press(tab.editor, "Save and confirm")
    expect(tab.editor.get_by_role("alert")).to_contain_text("still stale")
    expect(tab.editor.get_by_label("Citations")).to_be_focused()
    tab.editor.get_by_label("Citations").clear()
    press(tab.editor, "Save and confirm")
    expect(tab.page.locator("#attention")).to_contain_text("Nothing needs attention")
    assert sorted(contents(memory.list())) == ["The fee is 40 cents.", "There is no tax."]


def test_a_memory_that_went_live_by_itself_is_rejected(tab, address, memory):
    memory.add(RULES[0], scope="private", source={"confidence": 0.9})
    tab.open(address)
    press(tab.card(RULES[0]), "Reject")
    tab.expect_notice("Rejected")
    assert memory.list(all=True)[0].source["rejected"]


def test_a_reworded_suggestion_outlasts_its_conversation(tab, address, memory):
    said = [user("We decided to use Sentry for crash reports.")]
    memory.capture(said, "a")
    tab.open(address)
    tab.show("Inbox")
    press(tab.cards, "Edit and accept")
    tab.editor.get_by_label("Content").fill("Crashes go to Sentry.")
    press(tab.editor, "Save and accept")
    tab.expect_notice("Accepted")
    memory.capture(said, "b")
    assert contents(memory.list() + memory.inbox()) == ["Crashes go to Sentry."]


def test_adding_names_what_is_similar_and_asks_about_another_type(tab, address, repo, memory):
    known = "Releases are built on the basement runner."
    write_entry(repo, "known", known, type="decision")
    tab.open(address)
    press(tab.page, "Add memory")
    tab.editor.get_by_label("Content").fill(known)
    tab.editor.get_by_label("Type").select_option("constraint")
    press(tab.editor, "Add")
    press(tab.question, "Make it a constraint")
    tab.expect_notice("It is a constraint now")
    assert [item.type for item in memory.list()] == ["constraint"]

    press(tab.page, "Add memory")
    tab.editor.get_by_label("Content").fill("Nightly releases are built on the attic runner.")
    press(tab.editor, "Add")
    press(tab.page.locator(".notice"), known)
    expect(tab.details).to_contain_text(known)


def test_a_pin_past_the_limit_is_said_to_be(tab, address, rules, repo):
    for number in range(7):
        write_entry(repo, f"p{number}", f"Rule {'abcdefg'[number] * 4}.", pinned=True)
    tab.open(address)
    press(tab.card(RULES[0]), "Pin")
    tab.expect_notice("It is offered")
    press(tab.card(RULES[1]), "Pin")
    tab.expect_notice("only 8 of the 9 pins fit")


@pytest.mark.parametrize(
    ("zone", "end"),
    [("America/Los_Angeles", "2090-01-06T07:59:59"), ("Asia/Shanghai", "2090-01-05T15:59:59")],
)
def test_a_memory_expires_at_the_end_of_the_users_day(browser, address, rules, zone, end):
    with closing(browser.new_context(timezone_id=zone)) as context:
        tab = Tab(context.new_page())
        tab.open(address)
        press(tab.card(RULES[0]), "Edit")
        tab.editor.locator("summary").click()
        tab.editor.get_by_label("Expires").fill("2090-01-05")
        expect(tab.editor.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)
        press(tab.editor, "Save")
        tab.expect_notice("Saved")
        press(tab.card(RULES[0]), "Edit")
        expect(tab.editor.get_by_label("Expires")).to_have_value("2090-01-05")
    assert read_json(rules[0])["expires_at"] == f"{end}Z"


@pytest.mark.parametrize("way", ["pasted", "address"])
def test_a_draft_is_kept_for_its_own_user_only(tab, address, rules, repo, way):
    tab.expected_faults = ["Status 401"]
    tab.page.on("dialog", lambda leaving: leaving.dismiss())

    def sign_in_as(name):
        if way == "pasted":
            cmem(repo, "token", "ann", "--revoke")
            expect(tab.page.locator("#sign-in")).to_be_visible()
        token = cmem(repo, "token", name).stdout.strip()
        if way == "pasted":
            tab.page.get_by_label("Token").fill(token)
            tab.page.keyboard.press("Enter")
        else:
            tab.page.evaluate("token => location.hash = `token=${token}`", token)
            expect(tab.page).to_have_url(address.partition("#")[0])

    tab.open(address.replace(token_in(address), cmem(repo, "token", "ann").stdout.strip()))
    press(tab.page, "Add memory")
    content = tab.editor.get_by_label("Content")
    content.fill("My dose is 5 mg.")
    if way == "pasted":
        sign_in_as("ann")
        expect(tab.page.locator("#sign-in")).to_be_hidden()
        expect(content).to_have_value("My dose is 5 mg.")

    sign_in_as("bo")
    expect(tab.page.locator("#user")).to_contain_text("bo")
    expect(tab.editor).to_be_hidden()
    expect(content).to_have_value("")


def test_a_reader_is_named_and_offered_no_write_to_the_project(tab, address, repo):
    write_entry(repo, "old", "Deploy on Mondays.", shelf="archive")
    for day in ("Tuesdays", "Wednesdays"):
        write_entry(repo, day, f"Deploy on {day}.", supersedes=["old"])
    token = cmem(repo, "token", "ann").stdout.strip()
    tab.open(f"{address.partition('#')[0]}#token={token}")
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("repo")
    expect(tab.page.locator("#user")).to_contain_text("ann")
    press(tab.page, "Add memory")
    tab.editor.get_by_label("Content").fill(RULES[0])
    press(tab.editor, "Add")

    buttons = tab.details.locator(".actions button")
    for text, own in {RULES[0]: ["Edit", "Pin", "Archive"], "Tuesdays": []}.items():
        press(tab.card(text), "Details")
        expect(buttons).to_have_text([*own, "Useful", "Not useful", *["Delete"] * bool(own)])
        press(tab.details, "Close")
    tab.show("Attention")
    expect(tab.page.locator(".dispute button")).to_have_text(["Details"] * 2)


def test_a_guard_is_tried_as_it_is_typed_and_its_stops_are_shown(tab, address, repo, memory):
    (repo / "app.py").write_text("print('<b>old</b>')\n")
    tab.open(address)
    press(tab.page, "Add memory")
    editor = tab.page.locator("#editor")
    editor.get_by_label("Content").fill("Log through the logger.")
    editor.locator("summary").click()
    editor.get_by_label("Guard").fill("code:print($$$)\ncode:try:\n    $$$\nexcept:\n    $$$")
    expect(editor).to_contain_text("app.py:1: print('<b>old</b>')")
    press(editor, "Add")
    expect(tab.card("Log through")).to_contain_text("guarded")
    (item,) = memory.list()
    assert (item.type, item.guard["code"][1]) == ("constraint", "try:\n    $$$\nexcept:\n    $$$")

    write = {"file_path": repo / "new.py", "content": "print(1)"}
    assert tool(repo, "Write", write)[0]
    tab.show("Use")
    panel = tab.page.get_by_role("region", name="Guards")
    panel.get_by_text("stopped 1 call").click()
    expect(panel).to_contain_text("new.py")
    press(panel, "Switch off for me")
    tab.expect_notice("Switched off")
    assert not tool(repo, "Write", write)[0]
