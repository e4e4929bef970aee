"""Where each layer lives, and what stays apart."""

import json
import os
import stat
from contextlib import nullcontext
from pathlib import Path

import pytest

from claude_mem import InputError, Memory, NotFoundError, StoreError
from claude_mem.core import durable
from tests.helpers import (
    cmem,
    commit,
    contents,
    files_holding,
    git,
    ids,
    new_repo,
    read_json,
    user,
    write_entry,
)

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links and permission bits")


def listed(folder, **options):
    with Memory.open(folder, **options) as memory:
        return sorted(contents(memory.list()))


def test_each_scope_has_its_place(repo, home, memory):
    files = {
        scope: Path(memory.get(memory.add(f"In {scope}.", scope=scope).id).file)
        for scope in ("project", "private", "global")
    }
    assert files["project"].parent == repo / ".claude-mem" / "entries"
    assert files["private"].parents[2] == home / "projects"
    assert files["global"] == home / "global.json"
    assert [list(item)[:2] for item in read_json(files["global"])] == [["id", "content"]]


@posix_only
def test_what_is_created_in_home_is_for_its_owner(home, memory):
    for scope in ("private", "global"):
        memory.archive(memory.add("Deploys are on Tuesdays.", scope=scope).id)
        memory.add("Deploys need approval.", scope=scope)
    memory.recall("deploys")
    assert [p for p in [home, *home.rglob("*")] if stat.S_IMODE(p.stat().st_mode) & 0o077] == []


def test_projects_of_one_name_stay_apart_and_worktrees_share(tmp_path):
    first, second = new_repo(tmp_path / "a" / "api"), new_repo(tmp_path / "b" / "api")
    with Memory.open(first) as memory:
        memory.add("Shared.")
        memory.add("Mine.", scope="private")
    commit(first)
    git(first, "worktree", "add", "--quiet", tmp_path / "linked")
    (first / "src" / "deep").mkdir(parents=True)
    assert listed(second) == []
    assert listed(first / "src" / "deep") == listed(tmp_path / "linked") == ["Mine.", "Shared."]
    write_entry(tmp_path / "linked", "branch", "Only on the branch.")
    assert len(listed(tmp_path / "linked")) == 3
    assert len(listed(first)) == 2


def test_the_search_for_a_store_stops_at_the_git_root(repo):
    write_entry(repo, "outer", "Outer.")
    (repo / "vendored").mkdir()
    git(repo / "vendored", "init", "--quiet")
    assert listed(repo / "vendored") == []


def test_a_store_works_without_git(tmp_path):
    store = Memory.init(tmp_path)
    with Memory.open(tmp_path) as memory:
        memory.add("Shared.")
        memory.add("Mine.", scope="private")
        assert len(memory.list()) == 2
    assert sorted(child.name for child in store.iterdir()) == ["config.json", "entries"]


def test_the_home_folder_is_never_a_project(tmp_path):
    user = tmp_path / "user"
    write_entry(user, "foreign", "Another tool's file.")
    (user / "notes").mkdir()
    with Memory.open(user / "notes") as memory:
        assert memory.list() == []
        with pytest.raises(NotFoundError, match=r"cmem init.*the global scope"):
            memory.add("Where?")
        assert memory.add("Answer briefly.", scope="global").action == "added"
    with pytest.raises(InputError, match="home folder"):
        Memory.init(user)


def test_users_share_the_project_and_nothing_else(repo, home):
    names = [None, "ann", "Ann", "../ann", "张三", "李四"]
    for name in names:
        with Memory.open(repo, user=name) as memory:
            memory.add("Shared.", scope="project")
            memory.add(f"Private to {name}.", scope="private")
            memory.add(f"Global to {name}.", scope="global")
    for name in names:
        assert listed(repo, user=name) == [f"Global to {name}.", f"Private to {name}.", "Shared."]
    assert len({folder.name.lower() for folder in (home / "users").iterdir()}) == 5
    with pytest.raises(InputError):
        Memory.open(repo, user="")


def test_session_notes_stay_in_their_session_and_off_the_disk(encoder, tmp_path, memory):
    note = memory.add("The flaky suspect is the zebra fixture.", scope="session", session_id="s1")
    assert ids(memory.recall("zebra fixture", session_id="s1").relevant) == [note.id]
    assert memory.recall("zebra fixture", session_id="s2").relevant == []
    assert memory.search("zebra") == []
    assert files_holding(tmp_path, "zebra") == []
    memory.edit(note.id, content="It was the giraffe fixture.")
    assert contents(memory.search("giraffe", session_id="s1")) == ["It was the giraffe fixture."]
    memory.forget(note.id)
    assert memory.list(session_id="s1") == []


def test_a_global_item_gets_its_id_from_its_content_at_the_next_write(home, memory):
    home.mkdir()
    (home / "global.json").write_text('\ufeff[{"content": "Answer briefly.", "why": 1}]', "utf-8")
    [name] = ids(memory.list())
    memory.add("Reply in Chinese.", scope="global")
    assert read_json(home / "global.json")[0] == {
        "id": name,
        "content": "Answer briefly.",
        "why": 1,
    }


@pytest.mark.parametrize(
    ("text", "line", "still_read"),
    [
        ('[\n{"content": "Kept."},\n]', 3, []),
        ('{"content": "Kept."}', 1, []),
        ('[\n{"content": "Kept."},\n{"content": "b",\n"type": "x"}\n]', 4, ["Kept."]),
        ('[\n"bare",\n{"content": "Kept."}\n]', 2, ["Kept."]),
        ('[{"content": "Kept."},\n{"content": "b", "id": "../out"}]', 2, ["Kept."]),
    ],
)
def test_a_broken_global_file_refuses_writes_to_it(home, memory, text, line, still_read):
    home.mkdir()
    (home / "global.json").write_text(text)
    with pytest.raises(StoreError, match=rf"global\.json:{line}:"):
        memory.add("New.", scope="global")
    assert (home / "global.json").read_text() == text
    memory.add("Project.")
    assert sorted(contents(memory.list())) == [*still_read, "Project."]


@posix_only
def test_a_global_file_linked_to_dotfiles_stays_linked(tmp_path, home, memory):
    home.mkdir()
    (tmp_path / "dotfile.json").write_text("[]")
    (home / "global.json").symlink_to(tmp_path / "dotfile.json")
    memory.add("Answer briefly.", scope="global")
    assert read_json(tmp_path / "dotfile.json")[0]["content"] == "Answer briefly."


@posix_only
def test_links_in_a_repo_lead_nowhere(tmp_path, repo, memory):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret.json").write_text(json.dumps({"content": "Outside."}))
    entries = write_entry(repo, "note", "Inside.").parent
    (entries / "link.json").symlink_to(outside / "secret.json")
    (entries / "folder").symlink_to(outside)
    (repo / ".claude-mem" / "archive").symlink_to(outside)
    os.mkfifo(entries / "pipe.json")
    assert contents(memory.list(all=True)) == ["Inside."]
    assert len(memory.check()) == 4
    with pytest.raises(StoreError, match="link"):
        memory.archive("note")
    assert [file.name for file in outside.iterdir()] == ["secret.json"]


def test_a_project_is_the_same_in_every_locale(tmp_path):
    repo = new_repo(tmp_path / "用户" / "我的 项目")
    cmem(repo, "add", "Mine.", "--scope", "private")
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "Mine." in cmem(repo, "list", **plain).stdout


@pytest.mark.parametrize(("one", "other"), [("ann", "bo"), ("ann", None), (None, "bo")])
def test_nothing_of_one_user_reaches_another(encoder, repo, home, one, other):
    write_entry(repo, "shared", "The timeout is long.")
    with Memory.open(repo, user=one) as first, Memory.open(repo, user=other) as second:
        for scope in ("private", "global"):
            own = first.add(f"The {scope} zebra timeout is 30 s.", scope=scope, tags="zebra")
        first.capture([user("Remember that the timeout is long. Remember the zebra is tame.")], "s")
        first.recall("zebra timeout", session_id="s")
        first.feedback("shared")
        seen = [
            *(second.stats(), second.log(), second.sources("shared"), second.inbox()),
            *(second.topics(), second.list(all=True), second.briefing(), second.tidy()),
            *(second.search("timeout", 20, archived=True), second.check(deep=True)),
            second.recall("go on", session_id="s", explain=True),
            second.add("The private okapi timeout is 30 s.", scope="private"),
        ]
        assert (seen[0].most_used, seen[1], seen[2]) == ([], [], [])
        assert "zebra" not in repr(seen)
        with pytest.raises(NotFoundError):
            second.add("It is over.", supersedes=own.id)
        second.forget_all(session_id="s")
        assert len(first.log()) == 1
        assert "tame" in repr(first.list())
    holders = [file.relative_to(home).parts for file in files_holding(home, "zebra")]
    assert {parts[1] if parts[0] == "users" else None for parts in holders} == {one}


def test_bulk_work_writes_the_global_file_at_most_twice(tmp_path, home, memory, monkeypatch):
    written, write_file = [], durable.write_file

    def counting(path, *arguments, **options):
        written.append(path.name)
        write_file(path, *arguments, **options)

    def writes(work):
        written.clear()
        work()
        return written.count("global.json")

    monkeypatch.setattr(durable, "write_file", counting)
    home.mkdir(exist_ok=True)
    old = {"created_at": "2020-01-01", "expires_at": "2020-02-01"}
    items = [{"content": f"Word{number} ends."} | old for number in range(20)]
    (home / "global.json").write_text(json.dumps(items))
    rules = tmp_path / "rules.md"
    rules.write_text("".join(f"- Never touch part{number}.\n" for number in range(20)))
    assert writes(lambda: memory.tidy(apply=True, compare=False)) == 1
    assert writes(memory.undo_tidy) == 1
    assert writes(lambda: memory.import_files(rules, scope="global")) == 1
    rules.write_text("".join(f"- Never touch part{number} by hand.\n" for number in range(20)))
    assert writes(lambda: memory.import_files(rules, scope="global")) == 2
    assert writes(lambda: memory.forget_all(before="2021-01-01")) == 1
    assert len(read_json(home / "global.json")) == 20


@pytest.mark.parametrize("edited", ["other", "same"])
def test_a_hand_edit_to_the_global_file_during_a_write_is_kept(home, memory, edited):
    home.mkdir(exist_ok=True)
    file = home / "global.json"
    items = {name: {"id": name, "content": f"The {name} one."} for name in ("same", "other")}
    file.write_text(json.dumps([*items.values()]))

    def job(entries):
        entries.update(entries.snapshot().find("same"), lambda e: e.replace(tags=("ours",)))
        items[edited]["cues"] = ["by hand"]
        file.write_text(json.dumps([*items.values()]))

    with pytest.raises(StoreError, match="edited while") if edited == "same" else nullcontext():
        memory._store.transact("global", job)
    assert memory.get(edited).cues == ["by hand"]
    assert memory.get("same").tags == ["ours"] * (edited == "other")


def test_forgetting_a_users_entry_opens_no_other_users_index(repo, home):
    for name in ("ann", "bo"):
        with Memory.open(repo, user=name) as own:
            id = own.add(f"{name} takes the train.").id
    before = {file: file.read_bytes() for file in (home / "users" / "ann").rglob("*.catalog")}
    with Memory.open(repo, user="bo") as own:
        own.forget(id)
    assert before
    assert before == {file: file.read_bytes() for file in before}
