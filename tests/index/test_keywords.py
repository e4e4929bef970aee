"""Looking for like entries does not pay for a word that most of a large store has."""

from contextlib import closing

import pytest

from claude_mem import Memory
from claude_mem.core.workspace import Workspace
from claude_mem.factory import assemble, open_store
from claude_mem.index import keywords
from tests.helpers import ids, write_entry

OLD, NEW = "Note: bugs go to Jira.", "Note: bugs go to Linear."


@pytest.fixture
def parts(repo):
    write_entry(repo, "old", OLD, created_at="2026-03-01")
    write_entry(repo, "new", NEW, created_at="2026-04-01")
    for number in range(8):
        write_entry(repo, f"n{number}", f"Note: shelf{number} holds crate{number} by door{number}.")
    workspace = Workspace.find(repo)
    with closing(assemble(open_store(workspace), workspace.load_config())) as assembled:
        yield assembled


def terms_used(parts, text):
    return parts.index.match_selectively(parts.store.snapshot(), text).query.terms


def test_in_a_small_store_every_word_counts(parts):
    assert terms_used(parts, OLD) == ["note", "bug", "go", "jira"]


def test_in_a_large_one_the_others_still_find_the_newer_entry(parts, monkeypatch):
    monkeypatch.setattr(keywords, "FEW_HOLDERS", 1)
    assert terms_used(parts, OLD) == ["bug", "go", "jira"]
    assert ids(Memory(parts).recall("jira").relevant) == ["new", "old"]


def test_entries_that_have_gone_make_no_word_common(parts, monkeypatch):
    monkeypatch.setattr(keywords, "FEW_HOLDERS", 1)
    for number in range(8):
        Memory(parts).edit("old", content=f"Note: bugs go to Jira {number}.")
        assert terms_used(parts, OLD) == ["bug", "go", "jira"]
