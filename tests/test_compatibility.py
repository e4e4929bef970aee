"""What was released keeps working: its interfaces, and the files that it wrote."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import PurePosixPath

import msgspec
import pytest

from claude_mem import Memory, StoreError
from claude_mem.backends.files.layout import Layout
from claude_mem.core.workspace import Project
from tests import surface
from tests.helpers import ROOT, actions, cmem, new_repo, read_json
from tests.hooks import hook

FROZEN = ROOT / "fixtures" / "format-1"
EXPECTED = read_json(FROZEN / "expected.json")


def test_what_the_manual_has_shown_is_still_in_the_manual_and_the_code():
    assert sorted(surface.recorded() - surface.current()) == []


@pytest.fixture
def frozen(repo, home):
    """A project's key comes from where it is, so its folder in HOME is renamed for this copy."""
    shutil.copytree(FROZEN / "repo", repo, dirs_exist_ok=True)
    shutil.copytree(FROZEN / "home", home)
    for folder in list(home.glob(f"**/projects/{EXPECTED['key']}")):
        folder.rename(folder.with_name(Layout.find(repo).project.key))
    return repo


def files_of(*folders):
    return {f: f.read_bytes() for folder in folders for f in folder.rglob("*") if f.is_file()}


def includes(found, expected):
    """A later version may add keys."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return all(key in found and includes(found[key], part) for key, part in expected.items())
    if isinstance(expected, list) and isinstance(found, list):
        return len(found) == len(expected) and all(map(includes, found, expected))
    return found == expected


def test_a_project_keeps_its_key():
    root = PurePosixPath("/srv/shop")
    assert Project(root / ".claude-mem", root, root / ".git").key == EXPECTED["key"]


@pytest.mark.parametrize("user", EXPECTED["users"])
def test_a_format_1_store_and_home_open_whole(frozen, user):
    before = files_of(frozen)
    with Memory.open(frozen, user or None) as memory:
        items = sorted(memory.list(all=True), key=lambda item: (item.scope, item.id))
        found = {
            "items": items,
            "sources": {item.id: memory.sources(item.id) for item in items},
            "uses": {one.id: one.use for one in memory.stats().most_used},
            "log": memory.log(),
        }
        for name, expected in EXPECTED["users"][user].items():
            assert includes(json.loads(msgspec.json.encode(found[name])), expected), name
        assert memory.check() == []
    assert files_of(frozen) == before


def test_what_a_format_1_home_had_noted_still_holds(frozen):
    settings = json.loads(cmem(frozen, "config", "--json").stdout)
    assert (settings["budget"], settings["gate"]) == (1500, 1.1)
    with Memory.open(frozen) as memory:
        assert memory.capture(EXPECTED["conversation"], "s1") == []
        assert actions(memory.capture(EXPECTED["rejected"], "s2")) == ["rejected"]
        assert memory.briefing().arrived == []
        assert [item.content for item in memory.undo_tidy()] == [EXPECTED["tidied"]]


def test_a_format_1_export_imports_whole(frozen, tmp_path, monkeypatch):
    with Memory.open(frozen) as memory:
        stored = {item.id: item.revision for item in memory.list(all=True)}
    monkeypatch.setenv("CMEM_HOME", str(tmp_path / "new-home"))
    with Memory.open(new_repo(tmp_path / "new")) as memory:
        memory.import_files(FROZEN / "export.jsonl")
        assert {item.id: item.revision for item in memory.list(all=True)} == stored


@pytest.mark.parametrize("place", ["repo", "home"])
def test_a_newer_format_is_refused_and_left_untouched(frozen, home, place):
    folder = home if place == "home" else frozen / ".claude-mem"
    (folder / "config.json").write_text('{"format": 2}')
    before = files_of(frozen, home)
    with pytest.raises(StoreError, match="format 2"):
        Memory.open(frozen)
    for command in (
        ["init"],
        ["install"],
        ["add", "New."],
        ["add", "New.", "--scope", "global"],
        ["tidy", "--apply"],
        ["check"],
        ["reindex"],
        ["config", "gate", "1.2", *["--repo"] * (place == "repo")],
    ):
        assert "format 2" in cmem(frozen, *command, status=1).stderr, command
    assert "format 2" in hook(frozen, "SessionStart")["systemMessage"]
    assert files_of(frozen, home) == before


def test_a_store_that_is_upgraded_while_it_is_open_is_written_to_no_more(frozen):
    with Memory.open(frozen) as memory:
        (frozen / ".claude-mem" / "config.json").write_text('{"format": 2}')
        with pytest.raises(StoreError, match="format 2"):
            memory.add("New.")


def test_use_counts_of_a_newer_version_are_not_thrown_away(frozen, home):
    file = next(home.glob("projects/*/usage.db"))
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    hit = json.loads(cmem(frozen, "recall", "timeout", "--json").stdout)["relevant"][0]
    assert "newer" in cmem(frozen, "feedback", hit["id"], status=1).stderr
    assert file.read_bytes() == before
