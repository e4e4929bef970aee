"""Tidying, and undoing it."""

import json
from datetime import timedelta

import pytest

from claude_mem import Memory, NotFoundError
from claude_mem.backends.files.layout import Layout
from claude_mem.core.entry import utc_now
from tests.helpers import cmem, cmem_json, commit, contents, files_holding, git, ids, write_entry
from tests.hooks import eventually, hook, serving
from tests.messages_server import items, material

LONG_AGO = "2020-01-01"


def write_private(repo, name, content=None, **fields):
    file = Layout.find(repo).folder_of("private") / "entries" / f"{name}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"content": content or f"A note on {name}."} | fields))


def proposed(proposals):
    return sorted((one.action, *ids(one.memories)) for one in proposals)


def statuses(memory):
    return {item.id: item.status for item in memory.list(all=True)}


def test_only_what_is_cold_and_personal_or_expired_is_archived(repo, home, memory):
    write_private(repo, "cold", created_at=LONG_AGO)
    write_private(repo, "recent", created_at=str((utc_now() - timedelta(days=89)).date()))
    write_private(repo, "undated")
    write_private(repo, "important", created_at=LONG_AGO, importance=0.6)
    write_private(repo, "rule", created_at=LONG_AGO, type="constraint", importance=0.1)
    write_private(repo, "pinned", created_at=LONG_AGO, pinned=True, expires_at=LONG_AGO)
    write_private(repo, "used", "Zebras graze.", created_at=LONG_AGO)
    write_private(repo, "liked", created_at=LONG_AGO)
    write_entry(repo, "teams", "Lions sleep.", created_at=LONG_AGO, importance=0.1)
    write_entry(repo, "lapsed", "Finish the export.", type="task", expires_at=LONG_AGO)
    taste = {"content": "Be brief.", "type": "preference", "importance": 0.1}
    (home / "global.json").write_text(json.dumps([taste | {"created_at": LONG_AGO}]))
    memory.recall("zebras graze")
    memory.feedback("liked")
    before = statuses(memory)
    assert proposed(memory.tidy(compare=False)) == [("archive", "cold"), ("archive", "lapsed")]
    assert statuses(memory) == before
    assert "cmem tidy --undo" in cmem(repo, "tidy", "--apply").stdout
    assert statuses(memory) == before | {"cold": "archived", "lapsed": "archived"}
    assert len(cmem_json(repo, "tidy", "--undo")) == 2
    assert statuses(memory) == before
    assert proposed(memory.tidy(scope="private", compare=False)) == []
    with pytest.raises(NotFoundError):
        memory.undo_tidy()


def test_over_its_capacity_the_least_valuable_go(repo, monkeypatch):
    monkeypatch.setenv("CMEM_CAPACITY", "2")
    for name, importance in (("low", 0.2), ("middle", 0.5), ("high", 0.8)):
        write_private(repo, name, importance=importance)
        write_entry(repo, f"teams-{name}", f"The team's {name}.", importance=importance)
    write_private(repo, "rule", type="constraint", importance=0.1)
    with Memory.open(repo) as memory:
        assert proposed(memory.tidy(compare=False)) == [("archive", "low"), ("archive", "middle")]


def test_duplicates_are_merged_and_contradictions_only_flagged(repo, memory):
    write_entry(repo, "a", "Releases are cut on Tuesday.", tags=["one"])
    write_entry(repo, "b", "releases are cut on Tuesday", type="constraint", cues=["ship it"])
    write_entry(repo, "c", "The timeout is 30 s.")
    write_entry(repo, "d", "The timeout is 60 s.")
    files = {file: file.read_bytes() for file in repo.glob(".claude-mem/entries/*.json")}
    assert proposed(memory.tidy(apply=True)) == [("flag", "c", "d"), ("merge", "a", "b")]
    (merged,) = memory.list(type="constraint")
    assert (merged.supersedes, merged.tags, merged.cues) == (["a", "b"], ["one"], ["ship it"])
    assert memory.check() == []
    memory.undo_tidy()
    assert {file: file.read_bytes() for file in repo.glob(".claude-mem/entries/*.json")} == files
    assert (len(memory.list()), memory.check()) == (4, [])


def test_undoing_leaves_what_was_built_on_since(repo, memory):
    for name in "ab":
        write_entry(repo, name, "The timeout is 30 s.")
    memory.tidy(apply=True)
    memory.add("The timeout is 60 s.")
    assert memory.undo_tidy() == []
    assert contents(memory.list()) == ["The timeout is 60 s."]


def test_undoing_leaves_a_merge_that_was_edited(repo, memory):
    for name in "ab":
        write_entry(repo, name, "The timeout is 30 s.")
    memory.tidy(apply=True)
    memory.edit(memory.list()[0].id, content="The timeout is 60 s.")
    assert "changed since" in cmem(repo, "tidy", "--undo").stdout
    assert contents(memory.list()) == ["The timeout is 60 s."]


def test_an_undo_on_another_branch_does_not_use_the_run_up(repo, memory):
    write_entry(repo, "lapsed", "Finish the export.", expires_at=LONG_AGO)
    commit(repo)
    git(repo, "branch", "other")
    memory.tidy(apply=True)
    commit(repo)
    git(repo, "switch", "other")
    with pytest.raises(NotFoundError, match="on this branch"):
        memory.undo_tidy()
    git(repo, "switch", "main")
    assert ids(memory.undo_tidy()) == ["lapsed"]


def test_a_merge_keeps_the_date_use_and_own_fields_of_its_parts(repo, memory):
    write_entry(repo, "a", "Zebras graze.", created_at=LONG_AGO, owner="Ann")
    write_entry(repo, "b", "Zebras graze", created_at="2021-01-01", ticket="Z-1")
    memory.feedback("a")
    memory.tidy(apply=True)
    (merged,) = memory.list()
    assert (merged.created_at.year, merged.extra) == (2021, {"owner": "Ann", "ticket": "Z-1"})
    assert memory.feedback(merged.id).feedback == 2


def test_sides_of_a_dispute_that_agree_are_merged(repo, memory):
    for name in "ab":
        write_entry(repo, name, "金额以分为单位存储。", supersedes=["old"])
    assert [problem.kind for problem in memory.check(deep=True)] == ["dispute"]
    assert proposed(memory.tidy(apply=True)) == [("merge", "a", "b")]
    assert memory.check() == []


def test_claude_merges_fragments_faithfully_or_not_at_all_and_is_asked_once(claude, repo, memory):
    statements = {
        "a": "Backups run nightly.",
        "b": "They go to the vault for 30 days.",
        "c": "Logs rotate at 5 MB.",
        "d": "Old ones are zipped.",
        "e": "The freeze lasts until March 2020.",
    }
    for name, content in statements.items():
        write_entry(repo, name, content)

    def advise(request):
        number = {one["content"]: one["number"] for one in material(request)["memories"]}

        def item(names, finding, content=""):
            numbers = [number[statements[name]] for name in names]
            return {"numbers": numbers, "finding": finding, "content": content, "reason": "so"}

        return items(
            item("ab", "fragments", "Backups run nightly and stay in the vault for 30 days."),
            item("cd", "fragments", "Logs rotate, and old ones are zipped."),
            item("e", "outdated"),
            {"numbers": [99, 1], "finding": "fragments", "content": "Made up."},
        )

    claude.script.append(advise)
    expected = [("flag", "c", "d"), ("flag", "e"), ("merge", "a", "b")]
    assert proposed(memory.tidy()) == proposed(memory.tidy(apply=True)) == expected
    assert (len(claude.requests), len(memory.list())) == (1, 4)
    memory.forget(memory.search("vault")[0].id)
    assert files_holding(repo.parent, "stay in the vault") == []


def test_when_claude_fails_the_rest_is_still_proposed(claude, repo, memory, caplog):
    write_private(repo, "cold", created_at=LONG_AGO)
    write_private(repo, "other")
    claude.otherwise = 500
    assert proposed(memory.tidy()) == [("archive", "cold")]
    assert "without the rest of Claude's advice" in caplog.text


def test_the_service_tidies_personal_memory_only_and_says_so(claude, repo, memory):
    write_private(repo, "cold", created_at=LONG_AGO)
    write_entry(repo, "lapsed", "Finish the export.", expires_at=LONG_AGO)
    with serving(repo):
        told = eventually(lambda: hook(repo, "SessionStart").get("systemMessage"))
    assert "cmem tidy --undo" in told
    assert (statuses(memory), claude.requests) == ({"cold": "archived", "lapsed": "expired"}, [])
