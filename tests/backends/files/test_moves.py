"""Private memory follows its repo, and only its repo."""

import json
import shutil

import pytest

from claude_mem import Memory
from tests.helpers import commit, contents, git, new_repo, read_json, user, write_entry

KEPT = ["My sandbox is called heron."], ["Eve takes the train."], 1
NOTHING = [], [], 0


def fill(folder):
    with Memory.open(folder) as own, Memory.open(folder, user="eve") as eve:
        own.add(KEPT[0][0], scope="private")
        own.capture([user("Why does the export job skip the last row?")], "talk")
        eve.add(KEPT[1][0])


def held(folder):
    with Memory.open(folder) as own, Memory.open(folder, user="eve") as eve:
        entries = (contents(one.list(scope="private")) for one in (own, eve))
        return *entries, len(own.episodes())


@pytest.fixture(params=["with commits", "without commits", "without git"])
def folder(request, repo):
    if request.param == "with commits":
        write_entry(repo, "team", "Logs are JSON.")
        commit(repo)
    if request.param == "without git":
        shutil.rmtree(repo / ".git")
    fill(repo)
    return repo


def test_it_follows_a_repo_that_is_moved_and_renamed(tmp_path, folder):
    (tmp_path / "work").mkdir()
    moved = folder.rename(tmp_path / "work" / "shop")
    assert held(moved) == KEPT
    assert held(new_repo(folder)) == NOTHING
    assert held(moved.rename(tmp_path / "store")) == KEPT


def test_a_copy_stays_apart_even_if_the_original_then_moves(tmp_path, folder):
    first, second = (shutil.copytree(folder, tmp_path / name) for name in ("first", "second"))
    assert (held(first), held(folder)) == (NOTHING, KEPT)
    moved = folder.rename(tmp_path / "moved")
    assert (held(second), held(moved)) == (NOTHING, KEPT)


def test_it_follows_a_move_to_another_disk(tmp_path, home, folder):
    for file in home.rglob("project.json"):
        noted = read_json(file)
        noted["traces"]["device"] += 1
        file.write_text(json.dumps(noted))
    moved = shutil.copytree(folder, tmp_path / "usb")
    assert held(moved) == NOTHING
    shutil.rmtree(folder)
    assert held(moved) == KEPT


def test_it_stays_when_a_folder_becomes_a_git_repo(repo):
    shutil.rmtree(repo / ".git")
    fill(repo)
    git(repo, "init", "--quiet")
    assert held(repo) == KEPT


def test_what_an_earlier_version_kept_follows_too(tmp_path, home, repo):
    commit(repo)
    fill(repo)
    for file in home.rglob("project.json"):
        file.write_text(json.dumps({k: v for k, v in read_json(file).items() if k != "traces"}))
    assert held(repo.rename(tmp_path / "moved")) == KEPT


def test_another_project_at_the_old_path_does_not_get_it_but_a_new_clone_does(tmp_path, repo):
    write_entry(repo, "team", "Logs are JSON.")
    commit(repo)
    fill(repo)
    git(tmp_path, "clone", "--quiet", "--bare", repo, "origin")
    shutil.rmtree(repo)
    git(tmp_path, "clone", "--quiet", "origin", repo)
    assert held(repo) == KEPT
    shutil.rmtree(repo)
    commit(new_repo(repo), "Another project")
    assert held(repo) == NOTHING


def test_a_new_clone_does_not_take_it_from_the_one_that_made_way(tmp_path, repo):
    write_entry(repo, "team", "Logs are JSON.")
    commit(repo)
    fill(repo)
    old = repo.rename(tmp_path / "repo.old")
    git(tmp_path, "clone", "--quiet", old, repo)
    assert (held(repo), held(old)) == (NOTHING, KEPT)
    with Memory.open(repo) as clone:
        clone.add("The clone's own.", scope="private")
    shutil.rmtree(repo)
    assert held(old.rename(repo)) == KEPT
