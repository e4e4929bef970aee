"""What follows from an edit, and what a dry run of a restore or a share foretells."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.helpers import commit, contents, ids, read_json, write_entry

FORTNIGHT = timedelta(days=14)
LASTING = [{"type": "constraint"}, {"type": "fact"}, {"pinned": True}]


@pytest.mark.parametrize("change", LASTING)
@pytest.mark.parametrize("made", ["now", "2026-01-05T09:00:00Z"])
def test_the_expiry_of_a_task_goes_with_its_type(repo, memory, change, made):
    if made == "now":
        id = memory.add("Move the exports to Parquet.", type="task").id
    else:
        fields = {"created_at": made, "expires_at": "2026-01-19T09:00:00Z"}
        id = write_entry(repo, "old", "Move the exports to Parquet.", type="task", **fields).stem
    item = memory.edit(id, **change)
    assert (item.status, item.expires_at) == ("live", None)


@pytest.mark.parametrize("change", LASTING)
def test_also_when_its_file_is_edited_by_hand(repo, memory, change):
    dates = {"created_at": "2026-01-05T09:12:31Z", "expires_at": "2026-01-19T09:12:31Z"}
    write_entry(repo, "old", "Move the exports to Parquet.", **{"type": "task"} | dates | change)
    assert ids(memory.list()) == ["old"]


def test_also_once_it_has_been_renewed(repo, memory):
    dates = {"created_at": "2026-01-05T09:12:31Z", "expires_at": "2026-01-19T09:12:31Z"}
    write_entry(repo, "old", "Move the exports to Parquet.", type="task", **dates)
    memory.restore("old")
    assert memory.get("old").expires_at > datetime.now(UTC)
    memory.add("Move the exports to Parquet.", pinned=True)
    assert (memory.get("old").expires_at, memory.get("old").source) == (None, {})


@pytest.mark.parametrize("days", [14, 30])
def test_an_expiry_that_was_chosen_stays(memory, days):
    end = datetime.now(UTC).replace(microsecond=0) + timedelta(days=days)
    id = memory.add("The freeze holds for the audit.", type="task", expires_at=end).id
    assert memory.edit(id, type="constraint").expires_at == end


def test_what_becomes_a_task_lapses_like_one(memory):
    id = memory.add("Move the exports to Parquet.").id
    assert memory.edit(id, type="task").expires_at > datetime.now(UTC) + FORTNIGHT * 0.99
    assert memory.edit(id, expires_at=None).expires_at is None


def test_new_words_clear_a_stale_mark_and_other_edits_do_not(repo, memory):
    (repo / "app.py").write_text("import os\nLIMIT = 20\n")
    commit(repo)
    id = memory.add("The limit is 20.", cites="app.py:2").id
    (repo / "app.py").write_text("import sys\nimport os\nLIMIT = 50\n")
    assert memory.edit(id, tags=["limits"]).stale
    item = memory.edit(id, content="The limit is 50.")
    assert (item.stale, item.cites[0]["lines"]) == ([], "3")
    (repo / "app.py").unlink()
    assert memory.edit(id, content="The limit is 70.").stale == ["app.py is gone"]


def test_a_dry_run_says_what_a_restore_would_retire(repo, memory):
    old = memory.add("The API timeout is 30 s.").id
    new = memory.add("The API timeout is 60 s.").id
    assert memory.restore(old, dry_run=True).retired == [new]
    assert ids(memory.list()) == [new]


def test_a_restore_beside_the_same_words_leaves_one_entry(repo, memory):
    write_entry(repo, "away", "Use tabs in Makefiles.", shelf="archive")
    here = write_entry(repo, "here", "Use tabs in Makefiles.")
    outcome = memory.restore("away")
    assert (outcome.action, outcome.id, ids(memory.list())) == ("duplicate", "here", ["here"])
    assert read_json(here) == {"content": "Use tabs in Makefiles."}


def test_a_dry_run_of_a_share_writes_nothing(memory):
    team = memory.add("The API timeout is 30 s.", pinned=True).id
    own = memory.add("The API timeout is 60 s.", scope="private").id
    assert memory.share(own, dry_run=True).spared == [team]
    assert {one.scope for one in memory.list()} == {"project", "private"}
    memory.share(own)
    assert len(contents(memory.list(scope="project"))) == 2
