"""Episodes on the page, in Chromium."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from claude_mem import Memory
from tests.frontends.http.helpers import (
    CAUSE,
    ORDERS,
    PROMPT,
    THUMBNAILS,
    press,
    token_in,
)
from tests.helpers import (
    assistant,
    cmem,
    commit,
    contents,
    git,
    transcript_row,
    user,
    write_entry,
    write_rows,
)


def open_episode(tab, text):
    press(tab.card(text), "Open")
    return tab.page.locator("#episode")


def test_episodes_arrive_are_searched_and_open_whole(tab, address, repo, memory):
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.open(address)
    tab.show("Episodes")
    expect(tab.page.locator("#episodes .empty")).to_contain_text("cmem learn")

    rows = [transcript_row(turn["role"], turn["content"], cwd=str(repo)) for turn in ORDERS]
    memory.capture(write_rows(repo.parent / "s1.jsonl", *rows))
    (repo / "cache.py").write_text("TTL = 60\n")
    commit(repo, "Cache prices\n\nThe price query was a third of each page's time.")
    git(repo, "revert", "--no-edit", "HEAD")
    memory.learn()
    expect(tab.cards).to_have_count(3)
    expect(tab.card("a third").locator(".labels")).to_have_text(re.compile("^commit.*reverted"))
    expect(tab.card("duplicate").locator(".kind")).to_have_text("conversation")
    dialog = open_episode(tab, "a third")
    expect(dialog).to_contain_text("cache.py")
    press(dialog, git(repo, "rev-parse", "HEAD")[:7])
    expect(dialog).to_contain_text('Revert "Cache prices"')
    press(dialog, "Close")

    search = tab.page.get_by_role("searchbox")
    search.fill("zebra")
    expect(tab.page.locator("#episodes")).to_contain_text("Nothing matches")
    tab.page.get_by_role("button", name="Episodes").focus()
    tab.page.keyboard.type("/webh")
    expect(tab.cards.locator("mark")).to_have_text(["webh"])
    tab.page.keyboard.type("ook")
    expect(tab.words).to_have_text([f"Claude: {CAUSE}"])
    for key in ("ArrowDown", "Enter"):
        tab.page.keyboard.press(key)
    expect(dialog.locator(".turns .words")).to_have_text([turn["content"] for turn in ORDERS])
    expect(dialog.locator("[aria-current]")).to_contain_text(CAUSE)
    press(dialog, "Copy")
    tab.expect_notice("Copied")
    copied = tab.page.evaluate("navigator.clipboard.readText()")
    assert copied == memory.episodes(session_id="s1")[0].resume


def test_older_episodes_come_on_request_and_are_searched_too(tab, address, memory):
    for number in range(35):
        said = user(f"Why does job{number} hang?", timestamp=f"{1990 + number}-01-01T09:00:00Z")
        memory.capture([said], f"s{number}")
    tab.open(address)
    tab.show("Episodes")
    expect(tab.cards).to_have_count(30)
    expect(tab.cards.first).to_contain_text("job34")
    tab.page.get_by_role("searchbox").fill("job0")
    expect(tab.cards.first).to_contain_text("job0")
    tab.page.get_by_role("searchbox").clear()
    press(tab.page, "Show more")
    expect(tab.card("job4 ")).to_be_focused()
    expect(tab.cards).to_have_count(35)
    expect(tab.page.get_by_role("button", name="Show more")).to_have_count(0)


def test_an_episode_is_made_an_entry_and_forgotten_once(tab, address, memory):
    memory.capture(ORDERS, "a")
    memory.capture([*THUMBNAILS, user("Remember that the office is in Leeds.")], "b/1")
    (orders,) = memory.episodes(session_id="a")
    deleted = []
    tab.page.on("request", lambda sent: sent.method == "DELETE" and deleted.append(sent.url))
    tab.open(address)
    tab.show("Episodes")
    dialog, question = open_episode(tab, "duplicate"), tab.page.get_by_role("alertdialog")
    press(dialog, "Make an entry")
    expect(tab.editor.get_by_label("Content")).to_have_value(re.compile(CAUSE))
    tab.editor.get_by_label("Content").fill("Keep slow work out of handlers.")
    press(tab.editor, "Add")
    tab.expect_notice("Added")
    (made,) = (item for item in memory.list() if item.type == "decision")
    assert (made.scope, made.source) == ("project", {"episode": orders.id})

    dialog.get_by_role("button", name="Forget episode").dblclick()
    # On a small screen, the second click may land on the answer.
    question.get_by_role("button", name="Forget").dispatch_event("click", {"detail": 2})
    press(question, "Cancel")
    assert deleted == []
    press(dialog, "Forget episode")
    question.get_by_role("button", name="Forget").dblclick()
    tab.expect_notice("Forgotten")
    expect(tab.card("duplicate")).to_have_count(0)
    assert [urlsplit(url).path for url in deleted] == [f"/episodes/{orders.id}"]

    press(open_episode(tab, "blurry"), "Forget conversation")
    expect(question).to_contain_text("The office is in Leeds.")
    press(question, "Forget")
    expect(tab.page.locator("#episodes")).to_contain_text("No episodes yet")
    assert contents(memory.list()) == [made.content]

    tab.show("Memories")
    press(tab.cards, "Details")
    press(tab.details, "An episode")
    expect(dialog).to_contain_text("no longer kept")


def test_what_was_told_shows_in_use_a_try_and_the_inbox(tab, address, repo, memory):
    error = "KeyError: missing currency_code in ledger_totals"
    memory.capture(ORDERS, "a")
    memory.capture([user(f"The export fails:\n{error}"), assistant("Fixed: old rows lacked it.")])
    for session in "xyz":
        memory.recall(PROMPT["query"], session_id=session)
    assert memory.recall_error(error).episodes
    write_entry(repo, "upload", "The upload limit is 10 MB.")
    memory.capture([user("Actually, the upload limit is 50 MB now.")], "c")
    tab.open(address)
    expect(tab.card("10 MB")).to_contain_text("You have since said: The upload limit is 50 MB now.")

    tab.show("Use")
    expect(tab.page.get_by_role("region", name="Episodes")).to_contain_text("3 conversations")
    log = tab.page.get_by_role("region", name="Recent recalls")
    expect(log.locator("summary").first).to_contain_text("A failed command")
    log.locator("summary").last.click()
    expect(log.get_by_role("button", name=ORDERS[0]["content"])).to_be_visible()
    expect(log).not_to_contain_text(re.compile("nothing", re.IGNORECASE))

    tab.try_prompt(PROMPT["query"])
    expect(tab.page.locator("#trial-summary")).to_contain_text("1 episode")
    expect(tab.card("duplicate orders")).to_contain_text("quoted")

    tab.show("Inbox 2")
    expect(tab.card("50 MB")).to_contain_text("Corrects a project memory: The upload limit is 10")
    press(tab.card("webhook"), "an episode")
    expect(tab.page.locator("#episode .turns")).to_contain_text(CAUSE)


def test_markup_in_an_episode_stays_text_and_fits_a_narrow_window(tab, address, repo, memory):
    markup = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
    long = "-".join(["wide"] * 100)
    memory.capture([user(f"Zebra {markup} {long}", name=markup), assistant(markup)], markup)
    commit(repo, f"Giraffe {markup}\n\n{markup} {long}")
    memory.learn()
    tab.page.set_viewport_size({"width": 340, "height": 700})
    tab.open(address)
    tab.show("Episodes")
    for animal in ("Zebra", "Giraffe"):
        tab.page.get_by_role("searchbox").fill(f"{animal} <script>")
        expect(tab.card(animal)).to_contain_text(markup)
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        dialog = open_episode(tab, animal)
        press(dialog, "Forget episode")
        expect(tab.page.get_by_role("alertdialog")).to_contain_text(markup)
        expect(tab.page.locator("body script, body img:not(.place img)")).to_have_count(0)
        press(tab.page.get_by_role("alertdialog"), "Cancel")
        assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
        press(dialog, "Close")
    assert tab.page.evaluate("window.ran") is None


def test_a_users_drafts_begin_in_a_scope_that_is_theirs_to_write(tab, address, repo):
    with Memory.open(repo, user="ann") as memory:
        memory.capture(ORDERS, "a")
    scope = tab.editor.get_by_label("Scope")
    for options, for_an_episode in [((), "private"), (("--write",), "project")]:
        token = cmem(repo, "token", "ann", *options).stdout.strip()
        tab.open(address.replace(token_in(address), token))
        tab.show("Episodes")
        dialog = open_episode(tab, "duplicate")
        press(dialog, "Make an entry")
        expect(scope).to_have_value(for_an_episode)
        press(tab.editor, "Cancel")
        press(dialog, "Close")
        press(tab.page, "Add memory")
        expect(scope).to_have_value("private")
        tab.page.goto("about:blank")
