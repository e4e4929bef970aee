"""An entry is never told without a newer one that may contradict it, and that comes first."""

from datetime import timedelta

import pytest

from claude_mem import Memory
from claude_mem.core.entry import utc_now
from claude_mem.core.text import estimate_tokens
from tests.helpers import contents, ids, read_json, user, write_entry

OLD, NEW = "Bugs are tracked in Jira.", "Bugs are tracked in Linear."
MARCH, APRIL, MAY = "2026-03-01", "2026-04-01", "2026-05-01"


def told(recall):
    found = ids([*recall.relevant, *recall.standing])
    assert [
        line.split(", ")[2].split("]")[0] for line in recall.text.splitlines() if line[0] == "-"
    ] == found
    return found


def write_pair(repo, old={}, new={}):  # noqa: B006
    write_entry(repo, "old", OLD, created_at=MARCH, **old)
    write_entry(repo, "new", NEW, created_at=APRIL, **new)


def test_the_newer_comes_though_the_prompt_misses_it_and_the_block_says_which_is_older(
    repo, memory
):
    write_pair(repo)
    recall = memory.recall("jira")
    assert recall.text.splitlines()[2:-1] == [
        f"- [fact, {APRIL}, new] {NEW}",
        f"- [fact, {MARCH}, old, older than the similar note new] {OLD}",
    ]
    assert [(hit.routes, hit.older_than) for hit in recall.relevant] == [
        (["newer"], []),
        (["keyword"], ["new"]),
    ]
    assert told(memory.recall("linear")) == ["new"]


@pytest.mark.parametrize("prompt", ["jira", "linear", "write a poem"])
@pytest.mark.parametrize("new_type", ["constraint", "fact"])
def test_a_standing_entry_brings_it_too(repo, memory, prompt, new_type):
    write_pair(repo, {"type": "constraint", "importance": 1}, {"type": new_type, "importance": 0})
    assert told(memory.recall(prompt)) == told(memory.briefing()) == ["new", "old"]


def test_a_full_quota_of_preferences_keeps_no_constraint_out(memory):
    old = memory.add(OLD, type="constraint", scope="private", importance=0)
    for liking in ("Be brief.", "Answer in French."):
        memory.add(liking, scope="global", type="preference", importance=1)
    new = memory.add(NEW, scope="global", type="preference", importance=0)
    assert told(memory.recall("write a poem"))[1:3] == [new.id, old.id]


def test_a_files_briefing_brings_it_unless_it_is_for_other_files(repo, memory):
    write_pair(repo, {"paths": ["web/"]})
    write_entry(repo, "api", "Bugs are tracked in Trac.", created_at=MAY, paths=["api/"])
    assert told(memory.briefing("api/a.py")) == ["api"]
    assert memory.briefing("web/a.js").relevant[-1].older_than == ["new"]


@pytest.mark.parametrize("old_scope", ["project", "private", "global"])
@pytest.mark.parametrize("new_scope", ["project", "private", "global", "session"])
def test_it_holds_across_scopes_and_within_one_second(memory, old_scope, new_scope):
    memory.add(OLD, scope=old_scope)
    memory.add(NEW, scope=new_scope)
    assert contents(memory.recall("jira").relevant) == [NEW, OLD]


def test_only_an_entry_that_needs_it_has_a_fraction_in_its_date(memory):
    assert "." not in read_json(memory.get(memory.add(OLD).id).file)["created_at"]


def test_going_back_makes_the_first_entry_the_newer_again(memory):
    first, second = memory.add(OLD), memory.add(NEW)
    assert memory.add(OLD).action == "duplicate"
    assert told(memory.recall("linear")) == [first.id, second.id]


def test_going_back_to_the_teams_words_overrules_a_private_entry(memory):
    memory.add(OLD)
    memory.add(NEW, scope="private")
    memory.capture([user(f"Remember: {OLD}")])
    assert contents(memory.recall("linear").relevant) == [OLD, NEW]


@pytest.mark.parametrize("said", [OLD, "The timeout is 30 s."])
def test_a_captured_entry_is_as_old_as_its_words(memory, said):
    settled = memory.add(NEW if said == OLD else "The timeout is 60 s.", scope="private")
    then = utc_now() - timedelta(days=30)
    (old,) = memory.capture([user(f"Remember: {said}", timestamp=then.isoformat())])
    recall = memory.recall(said)
    assert told(recall) == [settled.id, old.id]
    assert f"{then:%Y-%m-%d}, {old.id}" in recall.text


def test_an_undated_entry_follows_a_dated_one_and_is_not_called_older(repo, memory):
    write_entry(repo, "old", OLD)
    write_entry(repo, "new", NEW, created_at=APRIL)
    recall = memory.recall("jira")
    assert (told(recall), "older" in recall.text) == (["new", "old"], False)


def test_what_is_not_live_or_is_filtered_out_does_not_come(repo, memory):
    write_pair(repo, {"tags": ["ops"]})
    write_entry(repo, "gone", "Bugs are tracked in Trac.", "archive", created_at=MAY)
    assert told(memory.recall("jira")) == ["new", "old"]
    assert told(memory.recall("jira", tag="ops")) == ["old"]
    memory.archive("new")
    assert told(memory.recall("jira")) == ["old"]


def test_a_chain_of_changes_is_followed(repo, memory):
    write_entry(repo, "a", "Browser tests use Cypress.", created_at=MARCH)
    write_entry(repo, "b", "Cypress gave way to Playwright.", created_at=APRIL)
    write_entry(repo, "c", "Playwright gave way to Selenium.", created_at=MAY)
    assert told(memory.recall("browser tests")) == ["c", "b", "a"]


def test_one_with_little_in_common_comes_only_if_the_prompt_is_about_that(repo, memory):
    write_entry(repo, "old", "Transactional email is sent through SendGrid.", created_at=MARCH)
    write_entry(repo, "new", "Amazon SES delivers all transactional mail.", created_at=APRIL)
    assert told(memory.recall("send a transactional email")) == ["new", "old"]
    assert told(memory.recall("sendgrid")) == ["old"]


def test_entries_that_are_told_anyway_are_put_in_order_and_marked(repo, memory):
    write_entry(repo, "old", "Transactional email is sent through SendGrid.", created_at=MARCH)
    write_entry(repo, "new", "Amazon SES delivers all transactional mail.", created_at=APRIL)
    recall = memory.recall("sendgrid email sent, amazon ses")
    assert [(hit.id, hit.older_than) for hit in recall.relevant] == [("new", []), ("old", ["new"])]


def test_a_place_that_an_older_entry_cannot_use_goes_to_the_next(repo, monkeypatch):
    monkeypatch.setenv("CMEM_BUDGET", "160")
    write_entry(repo, "best", "Zebras graze. " * 100, pinned=True, importance=1)
    write_entry(repo, "old", OLD, created_at=MARCH, type="constraint", importance=1)
    write_entry(repo, "new", NEW + " Yes." * 100, created_at=APRIL)
    write_entry(repo, "next", "Never rebase main.", type="constraint", importance=0)
    with Memory.open(repo) as memory:
        assert told(memory.recall("write a poem", limit=2)) == ["best", "next"]


def test_without_room_for_both_only_the_newer_is_told(repo, monkeypatch):
    write_pair(repo)
    with Memory.open(repo) as memory:
        assert told(memory.recall("jira", limit=1)) == ["new"]
    monkeypatch.setenv("CMEM_BUDGET", "100")
    with Memory.open(repo) as memory:
        recall = memory.recall("jira")
    assert (told(recall), estimate_tokens(recall.text) <= 100) == (["new"], True)


def test_if_the_newer_does_not_fit_the_older_is_not_told(repo, monkeypatch):
    monkeypatch.setenv("CMEM_BUDGET", "160")
    write_entry(repo, "old", OLD, created_at=MARCH)
    write_entry(repo, "new", NEW + " Yes." * 100, created_at=APRIL)
    with Memory.open(repo) as memory:
        hits = memory.recall("jira").relevant
        assert ids(hits) == ["new", "old"]
        write_entry(repo, "best", "Zebras graze. " * 100, created_at=MAY)
        assert told(memory.recall("zebras graze in jira")) == ["best"]
        assert OLD not in memory.build_prompt([memory.get("best"), *hits])


@pytest.mark.parametrize("option", ["skip", "is_shown"])
def test_the_older_names_a_newer_one_that_was_shown_before(repo, memory, option):
    write_pair(repo)
    recall = memory.recall("jira", **{option: lambda item: item.id == "new"})
    assert told(recall) == ["old"]
    assert "older than the similar note new" in recall.text


def test_one_of_a_long_list_brings_only_the_closest_and_the_latest(repo, memory):
    for number in range(60):
        created_at = f"2026-04-01T10:{number:02}"
        write_entry(
            repo, f"p{number}", f"Port {7000 + number} must stay closed.", created_at=created_at
        )
    write_entry(repo, "open", "Port 7003 must not stay closed.", created_at="2026-04-01T10:30:30")
    memory.edit("p3", cues=["telnet"])
    assert told(memory.recall("telnet")) == ["p59", "p58", "open", "p3"]
    assert told(memory.recall("telnet", limit=2)) == ["open", "p3"]


def test_a_date_in_the_future_puts_no_team_entry_first(repo, memory):
    own = memory.add(OLD, scope="private")
    write_entry(repo, "new", NEW, created_at="2999-01-01")
    assert told(memory.recall("jira")) == [own.id]
    assert told(memory.recall("linear")) == [own.id, "new"]


def test_the_teams_newer_entries_take_no_place_from_personal_ones(repo, memory):
    rules = [OLD, "Jira needs the VPN.", "Jira is slow on Mondays."]
    own = [memory.add(rule, scope="private", type="constraint").id for rule in rules]
    for id in own:
        memory.edit(id, created_at=MARCH)
    for number in range(20):
        write_entry(repo, f"n{number}", f"Bugs are tracked in Tool{number}.", created_at=APRIL)
    for limit in (1, 3, 5):
        assert len(set(own) & set(told(memory.recall("jira", limit=limit)))) == min(limit, 3)


def test_a_teams_older_entry_pulls_in_nothing_in_place_of_a_personal_one(repo, memory):
    write_entry(repo, "old", OLD, created_at=MARCH, importance=1, pinned=True)
    for tool in ("Linear", "Trac"):
        memory.add(f"Bugs are tracked in {tool}.", scope="private")
    rules = ("Never rebase main.", "Money is integer cents.")
    own = {memory.add(rule, scope="private", type="constraint").id for rule in rules}
    assert own < set(told(memory.recall("write a poem", limit=3)))


def test_the_teams_closer_entries_hide_no_personal_one(repo, memory):
    memory.edit(memory.add(OLD, scope="private").id, created_at=MARCH)
    newer = memory.add("We now file bugs in Linear.", scope="private")
    for number in range(20):
        write_entry(repo, f"n{number}", f"Bugs are tracked in Tool{number}.", created_at=APRIL)
    assert newer.id in told(memory.recall("jira"))


def test_more_entries_than_one_can_bring_are_still_told_in_order(repo, memory):
    for day in range(1, 6):
        fields = {"created_at": f"2026-04-0{day}", "importance": float(day == 1)}
        write_entry(repo, f"p{day}", f"Port 700{day} must stay closed.", **fields)
    assert told(memory.recall("which ports stay closed")) == ["p5", "p4", "p3", "p2", "p1"]


def test_they_take_none_of_a_briefings_room_either(repo, monkeypatch):
    monkeypatch.setenv("CMEM_BRIEFING_BUDGET", "220")
    with Memory.open(repo) as memory:
        rules = [OLD, "Never rebase main.", "Money is integer cents."]
        own = [memory.add(rule, scope="private", type="constraint").id for rule in rules]
        memory.edit(own[0], created_at=MARCH, importance=1)
        write_entry(repo, "new", NEW + " Yes." * 100, created_at=APRIL)
        assert sorted(told(memory.briefing())) == sorted(own)


def test_a_search_puts_the_newer_first_unless_the_query_tells_them_apart(repo, memory):
    write_pair(repo, {"importance": 1}, {"importance": 0})
    assert ids(memory.search("where are bugs tracked")) == ["new", "old"]
    assert ids(memory.search("jira bugs")) == ["old", "new"]


@pytest.mark.model
@pytest.mark.parametrize(
    ("old", "new", "prompt"),
    [
        ("I live in Berlin.", "I moved to Lisbon.", "Where do I live?"),
        ("I'm vegetarian.", "I eat meat again.", "Am I vegetarian, or do I eat meat?"),
        ("We use Jest.", "We switched to Vitest.", "Do we use Jest?"),
        ("我住北京。", "我搬到上海了。", "我住在哪里？"),
    ],
)
def test_a_change_in_other_words_is_told_first(repo, memory, old, new, prompt):
    write_entry(repo, "old", old, created_at="2026-03-01")
    write_entry(repo, "new", new, created_at="2026-04-01")
    write_entry(repo, "other", "Invoices are now rounded to cents.", created_at="2026-05-01")
    told = memory.recall(prompt).relevant
    assert [(hit.id, hit.older_than) for hit in told] == [("new", []), ("old", ["new"])]
