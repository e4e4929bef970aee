"""The page in Chromium, on a real service and real files."""

import json
import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from claude_mem import Memory
from tests.browser import running_ui
from tests.frontends.http.helpers import (
    press,
    token_in,
)
from tests.helpers import commit, contents, read_json, user, write_entry, write_raw

MONEY = "Money is stored as integer cents."
STAGING = "Staging is wiped on Sundays."
FRIDAYS = "每周五不发布，因为周末没有人值班。"
KAFKA = "We decided to use Kafka for audit events."
VIEWS = ("Inbox", "Attention", "Topics", "Try a prompt", "Use", "Memories")


@pytest.fixture
def money(repo):
    """Three memories. Gives the file of the newest."""
    write_entry(repo, "fridays", FRIDAYS, type="decision", tags=["ops"])
    write_entry(repo, "staging", STAGING, tags=["ops", "db"], created_at="2026-03-01T09:00:00Z")
    return write_entry(
        repo,
        "money",
        MONEY,
        type="constraint",
        cues=["add a fee column"],
        tags=["db"],
        created_at="2026-03-02T09:00:00Z",
    )


def test_an_empty_store_invites_a_first_memory(tab, address, memory):
    tab.open(address)
    press(tab.page, "Add the first")
    tab.editor.get_by_label("Content").fill(MONEY)
    tab.editor.get_by_label("Type").select_option("constraint")
    tab.editor.get_by_label("Tags").fill("billing，db")
    tab.page.keyboard.press("Control+Enter")

    expect(tab.words).to_have_text([MONEY])
    (added,) = memory.list()
    assert (added.type, added.scope, added.tags) == ("constraint", "project", ["billing", "db"])


def test_typing_tags_and_filters_narrow_the_timeline(tab, address, money):
    tab.open(address)
    expect(tab.page.locator(".day h2")).to_have_text(["2 Mar 2026", "1 Mar 2026", "Undated"])
    search = tab.page.get_by_role("searchbox")
    for typed, found in {"ｓｔａｇ": STAGING, "周末": FRIDAYS, "fee col": MONEY}.items():
        search.fill(typed)
        expect(tab.words).to_have_text([found])
    expect(tab.cards).to_contain_text("Cue: add a fee column")
    search.fill("wiping")
    expect(tab.page.get_by_role("region", name="Close in meaning")).to_contain_text(STAGING)
    expect(tab.page.get_by_role("radio", name="fact 1")).to_be_visible()
    search.fill("＃ops")
    expect(tab.words).to_have_text([STAGING, FRIDAYS])
    search.fill("(zebra")
    expect(tab.page.locator("#timeline")).to_contain_text("Nothing matches")

    search.clear()
    press(tab.page.locator(".cloud"), "ops")
    expect(tab.words).to_have_text([STAGING, FRIDAYS])
    tab.page.get_by_role("radio", name="decision").check()
    expect(tab.words).to_have_text([FRIDAYS])
    press(tab.page, "Clear filters")
    expect(tab.words).to_have_text([MONEY, STAGING, FRIDAYS])


def test_a_long_list_comes_in_pages_and_is_searched_whole(tab, address, repo):
    for number in range(120):
        write_entry(repo, f"n{number}", f"Rule {number}.", created_at=f"{1900 + number}-01-01")
    tab.open(address)
    expect(tab.cards).to_have_count(50)
    press(tab.page, "Show more (70 left)")
    expect(tab.cards).to_have_count(100)
    expect(tab.cards.nth(50)).to_be_focused()
    tab.page.get_by_role("searchbox").fill("n0")
    expect(tab.words).to_have_text(["Rule 0."])

    tab.show("Topics")
    topic = tab.page.locator("#topics .panel").first
    press(topic, "Show more")
    expect(topic.locator(".link").nth(5)).to_be_focused()


def test_an_edit_changes_only_what_was_typed(tab, address, repo):
    file = write_entry(repo, "money", MONEY, tags=["a, b"], owner="ann")
    before = read_json(file)
    tab.open(address)
    tab.begin_draft(MONEY, STAGING)
    press(tab.editor, "Save")

    expect(tab.words).to_have_text([STAGING])
    assert read_json(file) == before | {"content": STAGING}


def test_a_memory_is_pinned_archived_restored_and_deleted(tab, address, money):
    tab.open(address)
    press(tab.card(MONEY), "Pin")
    tab.expect_notice("Pinned")
    assert read_json(money)["pinned"]
    expect(tab.card(MONEY).get_by_role("button", name="Unpin")).to_have_css(
        "pointer-events", "auto"
    )
    tab.page.mouse.down()  # The same button is still under the pointer.
    tab.page.mouse.up()
    tab.expect_notice("Unpinned")

    press(tab.card(MONEY), "Archive")
    expect(tab.words).to_have_text([STAGING, FRIDAYS])
    assert not money.exists()
    tab.page.get_by_role("radio", name="archived").check()
    press(tab.card(MONEY), "Details")
    press(tab.details, "Restore")
    tab.expect_notice("Restored")

    question = tab.page.get_by_role("alertdialog")
    press(tab.details, "Delete")
    press(question, "Cancel")
    expect(tab.details).to_be_visible()
    assert money.exists()
    press(tab.details, "Delete")
    press(question, "Delete")
    expect(tab.details).to_be_hidden()
    assert list(money.parents[1].rglob("money.json")) == []


def test_the_inbox_accepts_rewords_shares_and_rejects(tab, address, memory):
    said = [
        KAFKA,
        "We decided to drop the XML export.",
        "We decided to host the docs on Netlify.",
        "We decided to use Sentry for crash reports.",
    ]
    memory.capture([user(text) for text in said])
    tab.open(address)
    tab.show("Inbox 4")
    press(tab.card("Kafka"), "Details")
    expect(tab.details.get_by_role("region", name="Source")).to_contain_text(KAFKA)
    press(tab.details, "Close")

    for text, action in {"Kafka": "Accept", "XML": "Share", "Netlify": "Reject"}.items():
        press(tab.card(text), action)
        expect(tab.card(text)).to_have_count(0)
    press(tab.card("Sentry"), "Edit and accept")
    tab.editor.get_by_label("Content").fill("Crashes go to Sentry.")
    press(tab.editor, "Save and accept")

    expect(tab.page.locator("#inbox")).to_contain_text("The inbox is empty")
    scopes = {item.content: item.scope for item in memory.list()}
    assert scopes == {KAFKA: "private", said[1]: "project", "Crashes go to Sentry.": "private"}


def test_a_dispute_shows_its_history_and_is_settled(tab, address, repo, memory):
    write_entry(repo, "old", "Deploy on Mondays.", shelf="archive")
    write_entry(repo, "ours", "Deploy on Tuesdays.", supersedes=["old"])
    write_entry(repo, "theirs", "Deploy on Wednesdays.", supersedes=["old"])
    commit(repo)
    tab.open(address)
    tab.show("Attention 1")
    press(tab.card("Tuesdays"), "Details")
    history = tab.details.get_by_role("region", name="History")
    expect(history.get_by_role("listitem").last).to_contain_text("Deploy on Mondays.")
    expect(history).to_contain_text("Committed by Test")
    press(tab.details, "Close")

    press(tab.card("Tuesdays"), "Keep this one…")
    expect(tab.question).to_contain_text("Wednesdays")
    press(tab.question, "Keep")
    expect(tab.page.locator("#attention")).to_contain_text("Nothing needs attention")
    assert contents(memory.list()) == ["Deploy on Tuesdays."]


def test_changed_code_and_broken_files_come_to_attention(tab, address, repo, memory):
    (repo / "fee.py").write_text("RATE = 3\n")
    memory.add("The fee is a flat rate.", cites=["fee.py:1"])
    tab.open(address)
    expect(tab.cards).to_have_count(1)
    (repo / "fee.py").write_text("RATE = 40\n")
    expect(tab.cards.locator(".badge")).to_have_text("stale")
    write_raw(repo, "broken", '{"content": ')

    tab.show("Attention 2")
    expect(tab.card("broken.json:1")).to_contain_text("is not valid JSON")
    press(tab.card("fee.py:1 has changed"), "Still holds")
    expect(tab.cards).to_have_count(1)
    assert memory.list()[0].stale == []


def test_a_tried_prompt_shows_what_would_be_injected_and_is_not_logged(tab, address, money, memory):
    prompt = "when is staging wiped"
    recall = memory.recall(prompt, dry_run=True)
    tab.open(address)
    tab.try_prompt(prompt)

    expect(tab.page.locator("#injected")).to_have_text(recall.text)
    relevant = tab.page.get_by_role("region", name="Relevant")
    expect(relevant).to_contain_text(STAGING)
    expect(relevant.locator("dt")).to_have_text(["score", *recall.relevant[0].parts, "found by"])
    expect(tab.page.get_by_role("region", name="Standing")).to_contain_text(MONEY)
    assert memory.log() == []


def test_a_tried_prompt_is_explained_in_words_that_fit_its_result(tab, address, repo):
    for number in range(7):
        write_entry(repo, f"w{number}", f"Widget gearbox {'abcdefg'[number] * 4}.")
    write_entry(repo, "pin", "A widget is never sold at a loss to anybody.", pinned=True)
    write_entry(repo, "path", "Amounts are cents.", paths=["fee.py"])
    write_entry(repo, "far", "The widget team sits upstairs by the window.")
    tab.open(address)
    tab.try_prompt("widget gearbox")

    def verdicts(group):
        return tab.page.get_by_role("region", name=group).locator(".card")

    expect(verdicts("Standing")).to_contain_text(["It is pinned."])
    missed = verdicts("Near misses")
    expect(missed.filter(has_text="loss")).to_have_count(0)
    expect(missed.filter(has_text="gearbox").first).to_contain_text("no room")
    expect(missed.filter(has_text="upstairs")).to_contain_text("not relevant enough")
    tab.try_prompt("tidy fee.py")
    expect(verdicts("Relevant")).to_contain_text(["Its paths match"])
    tab.try_prompt("what about w3")
    expect(verdicts("Relevant").filter(has_text="dddd")).to_contain_text("It is relevant enough.")


def test_use_lists_all_that_were_never_used(tab, address, repo):
    for number in range(25):
        write_entry(repo, f"n{number}", f"Fact {number}.")
    tab.open(address)
    tab.show("Use")
    unused = tab.page.get_by_role("region", name="Never used")
    press(unused, "Show more (15 left)")
    expect(unused.locator(".link")).to_have_count(25)
    expect(unused.locator(".link").nth(10)).to_be_focused()


def test_use_is_charted(tab, address, money, repo):
    with Memory.open(repo) as memory:
        memory.recall("when is staging wiped")
        memory.recall("tell me about zebras")
    tab.open(address)
    tab.show("Use")

    chart = tab.page.get_by_role("img", name="Found a relevant memory: 1. Found none: 1.")
    expect(chart.locator("rect.strong").first).to_be_attached()
    expect(tab.page.get_by_role("region", name="Most used")).to_contain_text(STAGING)
    tab.page.get_by_role("radio", name="Tokens").check()
    tab.page.get_by_role("radio", name="Year").check()
    expect(tab.page.get_by_role("img", name="The last 365 days. Injected")).to_be_visible()


def test_it_follows_the_files_and_keeps_the_focus(tab, address, money, repo):
    tab.open(address)
    tab.card(STAGING).focus()
    money.unlink()
    write_entry(repo, "fridays", "Fridays are fine now.")
    write_entry(repo, "kafka", KAFKA, created_at="2026-04-01")

    expect(tab.words).to_have_text([KAFKA, STAGING, "Fridays are fine now."])
    expect(tab.card(STAGING)).to_be_focused()


def test_a_save_over_a_newer_file_is_refused_and_both_versions_are_kept(tab, address, money, repo):
    tab.expected_faults = ["Status 409"]
    tab.open(address)
    tab.begin_draft(MONEY, "Mine.")
    write_entry(repo, "money", "Theirs.", tags=["new"])
    expect(tab.card("Theirs.")).to_have_count(1)
    press(tab.editor, "Save")

    expect(tab.page.get_by_role("region", name="Not saved")).to_contain_text("Theirs.")
    expect(tab.editor.get_by_label("Content")).to_have_value("Mine.")
    assert read_json(money)["content"] == "Theirs."
    press(tab.editor, "Save mine over it")
    tab.expect_notice("Saved")
    assert read_json(money) == {"content": "Mine.", "tags": ["new"]}


def test_a_draft_outlives_escape_a_refusal_and_its_file(tab, address, money, memory):
    tab.expected_faults = ["Status 400", "Status 404"]
    tab.open(address)
    tab.begin_draft(MONEY, "Far too long. " * 2000)
    press(tab.editor, "Save")
    expect(tab.editor.get_by_role("alert")).to_contain_text("content")
    tab.editor.get_by_label("Content").fill("Mine.")
    tab.page.keyboard.press("Escape")
    press(tab.page, "Keep editing")

    money.unlink()
    expect(tab.card(MONEY)).to_have_count(0)
    press(tab.editor, "Save")
    press(tab.editor, "Add as a new memory")
    tab.expect_notice("Added")
    assert "Mine." in contents(memory.list())


def test_markup_in_a_memory_stays_text_in_every_view(tab, address, repo, memory):
    markup = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
    name = "a#b%41&c" if os.name == "nt" else '<img src=x onerror=window.ran=1>"?#%41'
    lists = {field: [markup] for field in ("cues", "tags", "paths", "related", "supersedes")}
    data = {field: {markup: markup} for field in ("source", "metadata", markup)}
    cites = [{"path": markup, "lines": "1", "hash": markup}, {"path": {"toString": 1}}]
    write_entry(repo, name, f"Zebra {markup}", cites=cites, **lists, **data)
    memory.recall(f"zebra {markup}")
    tab.open(address)

    tab.page.get_by_role("searchbox").fill("<script>")
    expect(tab.words).to_have_text([f"Zebra {markup}"])
    expect(tab.page.locator(".cloud")).to_have_text(markup)
    press(tab.cards, "Details")
    expect(tab.details).to_contain_text(name)
    expect(tab.details.get_by_role("region", name="History")).to_contain_text(markup)
    press(tab.details, "Edit")
    expect(tab.editor.get_by_label("Cues")).to_have_value(markup)
    press(tab.editor, "Cancel")
    press(tab.details, "Delete")
    expect(tab.page.get_by_role("alertdialog")).to_contain_text(markup)
    press(tab.page.get_by_role("alertdialog"), "Cancel")
    press(tab.details, "Close")
    for view in ("Attention", "Topics", "Use"):
        tab.show(view)
        expect(tab.page.locator(f"#{view.lower()}")).to_contain_text(markup)
    tab.try_prompt(f"zebra {markup}")
    expect(tab.words).to_have_text([f"Zebra {markup}"])

    expect(tab.page.locator("body script, body img:not(.place img)")).to_have_count(0)
    assert tab.page.evaluate("window.ran") is None


def test_the_keyboard_is_enough(tab, address, money):
    tab.open(address)
    expect(tab.cards).to_have_count(3)
    keyboard = tab.page.keyboard
    tab.show("Use")
    keyboard.type("/ops")
    expect(tab.words).to_have_text([STAGING, FRIDAYS])
    for key in ("ArrowDown", "j", "k", "Enter"):
        keyboard.press(key)
    expect(tab.details).to_contain_text(STAGING)
    keyboard.press("Escape")
    expect(tab.card(STAGING)).to_be_focused()

    keyboard.press("Tab")
    expect(tab.card(STAGING).get_by_role("button", name="Archive")).to_be_focused()
    keyboard.press("Enter")
    expect(tab.card(FRIDAYS)).to_be_focused()


def test_the_theme_follows_the_system_until_one_is_chosen(tab, address):
    root = tab.page.locator("html")
    tab.open(address)
    expect(root).to_have_css("color-scheme", "light")
    tab.page.emulate_media(color_scheme="dark")
    expect(root).to_have_css("color-scheme", "dark")
    press(tab.page, "Dark theme")
    tab.page.reload()
    expect(root).to_have_css("color-scheme", "light")


def test_long_words_fit_a_narrow_window_and_the_details_have_every_tag(tab, address, repo):
    tags = [f"{'t' * 90}{number}" for number in range(12)]
    write_entry(repo, "long", "x" * 1000 + FRIDAYS * 20, tags=tags, paths=["p" * 150])
    tab.page.set_viewport_size({"width": 340, "height": 700})
    tab.open(address)
    expect(tab.page.get_by_role("button", name="Attention 1")).to_be_visible()
    for view in VIEWS:
        tab.show(view)
        expect(tab.page.get_by_text("Loading…").filter(visible=True)).to_have_count(0)
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view

    press(tab.cards, "Details")
    expect(tab.details.locator(".tag")).to_have_count(12)
    expect(tab.details.get_by_role("button", name="Edit")).to_be_attached()
    assert tab.details.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")


def test_a_refused_token_is_asked_for_again_and_the_project_is_kept(tab, address, money):
    tab.expected_faults = ["Status 401"]
    tab.open(address.replace(token_in(address), "outdated"))
    expect(tab.page.locator("#sign-in")).to_contain_text("That token was not accepted.")
    assert "token" not in tab.page.url
    tab.page.get_by_label("Token").fill(token_in(address))
    tab.page.keyboard.press("Enter")
    expect(tab.cards).to_have_count(3)

    press(tab.page, "Sign out")
    expect(tab.page.locator("#sign-in")).to_be_visible()
    expect(tab.page.locator(".card")).to_have_count(0)


def test_a_draft_outlives_a_restart_of_the_service(tab, repo, home):
    tab.expected_faults = ["net::ERR_"]
    home.mkdir()
    (home / "global.json").write_text(json.dumps([{"content": "Answer briefly."}]))
    with running_ui(repo) as address:
        tab.open(address)
        tab.begin_draft("Answer briefly.", "Answer in Chinese.")
    expect(tab.page.locator("#trouble")).to_contain_text("The service is not answering.")
    press(tab.editor, "Save")
    expect(tab.editor.get_by_role("alert")).to_contain_text("not answering")

    with running_ui(repo, "--port", urlsplit(address).port):
        expect(tab.page.locator("#trouble")).to_be_empty()
        press(tab.editor, "Save")
        expect(tab.words).to_have_text(["Answer in Chinese."])
    assert read_json(home / "global.json")[0]["content"] == "Answer in Chinese."
