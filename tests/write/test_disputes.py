"""Settling a dispute, whether two branches replaced one entry or git could not merge its file."""

import json
import subprocess

import pytest

from claude_mem.core.errors import ConflictError, InputError, StoreError
from tests.helpers import cmem, cmem_json, commit, contents, git, ids, write_entry, write_raw

LIMIT = "Uploads are limited to {} MB."


@pytest.fixture
def sides(repo, memory):
    (repo / "app.py").write_text("import os\nLIMIT = 90\n")
    write_entry(repo, "old", LIMIT.format(10), shelf="archive")
    write_entry(
        repo, "a", LIMIT.format(60), supersedes=["old"], pinned=True, paths=["a/"], cues="x"
    )
    write_entry(repo, "b", LIMIT.format(90), supersedes=["old"], tags=["uploads"])
    memory.edit("b", cites="app.py:2")
    (repo / "app.py").write_text("import os\nimport sys\n\nLIMIT = 90\n")
    return memory.get("a"), memory.get("b")


def own_fields(item):
    return item.content, item.paths, item.pinned, item.cues, item.tags, item.cites, item.stale


def test_the_winner_stays_as_it_was(repo, memory, sides):
    assert cmem_json(repo, "settle", "b")["retired"] == ["a"]
    (winner,) = memory.list()
    assert (own_fields(winner), winner.disputed_with) == (own_fields(sides[1]), [])
    assert (memory.get("a").status, memory.check()) == ("superseded", [])


def test_so_does_one_whose_words_replace_both_sides(memory, sides):
    memory.add(LIMIT.format(90), supersedes=["a", "b"])
    assert [own_fields(item) for item in memory.list()] == [own_fields(sides[1])]


def test_only_a_dispute_that_was_seen_as_it_is_can_be_settled(repo, memory, sides):
    memory.edit("b", tags=["files"])
    for change in (memory.settle, memory.archive, memory.forget):
        with pytest.raises(ConflictError):
            change("b", expect=sides[1])
    winner = memory.settle("b")
    with pytest.raises(InputError, match="not disputed"):
        memory.settle(winner.id)


def test_two_branches_that_settle_it_differently_are_in_dispute_again(repo, memory, sides):
    memory.edit("a", pinned=False)
    commit(repo)
    git(repo, "branch", "other")
    for branch, winner in (("other", "a"), ("main", "b")):
        git(repo, "switch", "--quiet", branch)
        memory.settle(winner)
        commit(repo)
    git(repo, "merge", "--quiet", "--no-edit", "other")
    assert [len(item.disputed_with) for item in memory.list()] == [1, 1]


@pytest.fixture(params=["merge", "diff3", "crlf"])
def unmerged(repo, request):
    file = write_entry(repo, "limit", LIMIT.format(10), cues=["a file is too large"])
    commit(repo)
    git(repo, "branch", "other")
    for branch, size in (("other", 90), ("main", 60)):
        git(repo, "switch", "--quiet", branch)
        write_entry(repo, "limit", LIMIT.format(size), cues=["a file is too large"])
        commit(repo)
    git(repo, "config", "merge.conflictStyle", request.param.replace("crlf", "merge"))
    assert subprocess.run(["git", "merge", "other"], cwd=repo, capture_output=True).returncode
    if request.param == "crlf":
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    return file


def test_both_sides_of_a_git_conflict_are_told_as_a_dispute(repo, memory, unmerged):
    before = unmerged.read_bytes()
    told = memory.recall("Uploads are limited to how many MB?")
    assert sorted(contents(told.relevant)) == [LIMIT.format(60), LIMIT.format(90)]
    assert told.text.count("disputed") == 2
    assert "limit.json:2: holds git conflict markers" in cmem(repo, "check", status=1).stdout
    assert unmerged.read_bytes() == before


@pytest.mark.parametrize(("winner", "loser"), [(60, 90), (90, 60)])
def test_settling_a_git_conflict_leaves_the_winner_in_its_file(memory, unmerged, winner, loser):
    memory.settle(next(one.id for one in memory.list() if str(winner) in one.content))
    assert json.loads(unmerged.read_text())["content"] == LIMIT.format(winner)
    assert [file.name for file in unmerged.parent.glob("*.json")] == ["limit.json"]
    assert contents(memory.history("limit")) == [LIMIT.format(loser), LIMIT.format(winner)]
    assert memory.check() == []


def test_any_other_change_to_one_side_keeps_the_other(memory, unmerged):
    assert memory.get("lim").id == "limit"
    memory.edit("theirs", tags=["uploads"])
    assert [(one.tags, one.disputed_with) for one in memory.list()] == [
        ([], ["limit-theirs"]),
        (["uploads"], ["limit"]),
    ]


def test_new_words_can_replace_both_sides_of_a_git_conflict(memory, unmerged):
    memory.add(LIMIT.format(75), supersedes=ids(memory.list()))
    assert (contents(memory.list()), memory.check()) == ([LIMIT.format(75)], [])


def test_a_side_that_cannot_be_read_does_not_hide_the_other(repo, memory):
    text = '<<<<<<< HEAD\n{"content": "Kept."}\n=======\n{"content": \n>>>>>>> other\n'
    file = write_raw(repo, "half", text)
    assert contents(memory.list()) == ["Kept."]
    with pytest.raises(StoreError, match="conflict markers"):
        memory.edit("half", tags=["x"])
    assert file.read_text() == text


def test_an_unmerged_global_file_still_gives_its_entries(home, memory):
    home.mkdir(exist_ok=True)
    (home / "global.json").write_text(
        '[\n{"content": "Be brief."},\n<<<<<<< HEAD\n{"id": "tabs", "content": "Use tabs."}\n'
        '=======\n{"id": "tabs", "content": "Use spaces."}\n>>>>>>> laptop\n]\n'
    )
    disputed = {one.content: bool(one.disputed_with) for one in memory.list()}
    assert disputed == {"Be brief.": False, "Use tabs.": True, "Use spaces.": True}
