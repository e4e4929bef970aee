"""An imported entry follows its file, with no command to run and no tracked file changed."""

import json
import os
import random
import shutil
import time
from functools import partial
from pathlib import Path

import pytest

from claude_mem import InputError, Memory
from tests.helpers import (
    SOAK,
    cmem,
    commit,
    contents,
    files_holding,
    git,
    ids,
    read_json,
    write_entry,
)
from tests.hooks import prompt

DEPLOY, MIGRATE = "Never deploy on {}.", "Migrations run through alembic."
FRIDAY, MONDAY = DEPLOY.format("Fridays"), DEPLOY.format("Mondays")


def rules(file, *lines):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"- {line}\n" for line in lines), "utf-8")
    return file


def live(memory):
    return sorted(contents(memory.list()))


def named(memory, content):
    return next(item for item in memory.list(all=True) if item.content == content)


@pytest.fixture
def file(repo, memory):
    memory.import_files(file := rules(repo / "CLAUDE.md", FRIDAY, MIGRATE))
    return file


@pytest.mark.parametrize("scope", ["project", "private", "global"])
@pytest.mark.parametrize(
    "now", [[MIGRATE], [MONDAY, MIGRATE], [FRIDAY, MIGRATE, "发布前必须跑测试。"], [], None]
)
def test_entries_say_what_their_file_says_now(repo, memory, scope, now):
    memory.import_files(file := rules(repo / "CLAUDE.md", FRIDAY, MIGRATE), scope=scope)
    commit(repo)
    file.unlink() if now is None else rules(file, *now)
    with Memory.open(repo) as other:
        assert live(memory) == live(other) == sorted(now or [])
    told = memory.recall("May I deploy on Fridays or Mondays?").text + memory.briefing().text
    assert [rule in told for rule in (FRIDAY, MONDAY)] == [
        r in (now or []) for r in (FRIDAY, MONDAY)
    ]
    assert git(repo, "status", "--porcelain", "--", ".claude-mem") == ""

    before = ids(memory.list(all=True))
    added = memory.add("Any write saves that.", scope=scope).id
    assert sorted(ids(memory.list(all=True))) == sorted([*before, added])
    assert all(item.file for item in memory.list(all=True))
    assert memory.check() == []

    rules(file, FRIDAY, MIGRATE)
    assert live(memory) == sorted([FRIDAY, MIGRATE, "Any write saves that."])


def test_a_hook_tells_the_new_wording_and_never_the_old(repo, memory, either_way):
    memory.import_files(file := rules(repo / ".cursorrules", FRIDAY))
    assert FRIDAY in prompt(repo, "When may I deploy?", session="one")
    rules(file, MONDAY)
    told = prompt(repo, "When may I deploy?", session="two")
    assert (FRIDAY in told, MONDAY in told) == (False, True)


def test_a_followed_rule_is_found_by_the_end_of_its_id(repo, memory, file):
    rules(file, MONDAY, MIGRATE, "发布前必须跑测试。")
    for item in memory.list():
        assert memory.search(f"what does {item.id[-6:]} say")[0].id == item.id
    renamed = named(memory, MIGRATE)
    write_entry(repo, "schema-server", "Tables are plural.", source=renamed.source)
    write_entry(repo, "lunch-starts", "Lunch.")
    assert memory.search("server") == memory.search("starts") == []


def test_what_people_added_survives_a_rewording_and_a_pin_does_not_hold_the_old(memory, file):
    old = memory.edit(named(memory, FRIDAY).id, pinned=True, cues=["ship it"], tags=["ops"])
    rules(file, MONDAY, MIGRATE)
    new = named(memory, MONDAY)
    assert (new.pinned, new.cues, new.tags, new.supersedes) == (True, old.cues, old.tags, [old.id])
    assert memory.get(old.id).status == "superseded"
    assert memory.edit(new.id, tags=[]).file
    rules(file, MIGRATE)
    assert live(memory) == [MIGRATE]


@pytest.mark.parametrize("dry_run", [True, False])
def test_importing_again_reports_what_has_followed(memory, file, dry_run):
    rules(file, MONDAY, "Logs are JSON.")
    outcomes = memory.import_files(file, dry_run=dry_run)
    assert sorted((one.action, one.content) for one in outcomes) == [
        ("added", "Logs are JSON."),
        ("superseded", MIGRATE),
        ("superseded", MONDAY),
    ]


def test_two_clones_that_both_save_a_change_merge_cleanly(tmp_path, repo, file):
    rules(file, MONDAY, "Logs are JSON.")
    commit(repo)
    for name, zone in (("one", "PST8"), ("two", "CST-8")):
        git(tmp_path, "clone", "--quiet", repo, name)
        own = {"CMEM_HOME": str(tmp_path / f"{name}-home"), "TZ": zone}
        cmem(tmp_path / name, "tidy", "--apply", **own)
        assert git(tmp_path / name, "status", "--porcelain")
        commit(tmp_path / name, name)
    git(tmp_path / "one", "pull", "--quiet", "--no-edit", "--no-rebase", tmp_path / "two", "main")
    with Memory.open(tmp_path / "one") as merged:
        assert (live(merged), merged.check()) == (["Logs are JSON.", MONDAY], [])


@pytest.mark.parametrize("how", ["deleted", "shallow", "never shared", "sparse"])
def test_a_teammate_needs_evidence_that_a_file_was_deleted(tmp_path, repo, file, how):
    if how != "never shared":
        commit(repo)
    if how != "sparse":
        file.unlink()
    commit(repo)
    git(tmp_path, "clone", "--quiet", *["--depth=1"] * (how == "shallow"), repo.as_uri(), "theirs")
    if how == "sparse":
        git(tmp_path / "theirs", "sparse-checkout", "set", "--no-cone", "/.claude-mem")
    with Memory.open(tmp_path / "theirs") as theirs:
        assert len(theirs.list()) == 2 * (how in ("never shared", "sparse"))


@pytest.mark.parametrize("order", ["copied first", "moved first", "imported together"])
def test_a_rule_that_moves_to_another_file_keeps_its_entry(repo, memory, file, order):
    entry = memory.edit(named(memory, FRIDAY).id, cues=["ship it"])
    other = rules(repo / "AGENTS.md", FRIDAY)
    if order == "copied first":
        assert [one.action for one in memory.import_files(other)] == ["duplicate"]
    rules(file, MIGRATE)
    if order != "copied first":
        memory.import_files(*[file] * (order == "imported together"), other)
    kept = memory.get(entry.id)
    assert (kept.status, kept.cues, kept.source["file"]) == ("live", ["ship it"], "AGENTS.md")
    assert live(memory) == [MIGRATE, FRIDAY]
    other.unlink()
    assert live(memory) == [MIGRATE]


@pytest.mark.parametrize("scope", ["project", "global"])
def test_a_forgotten_rule_stays_out_until_that_is_undone(repo, home, memory, scope):
    memory.import_files(file := rules(repo / "CLAUDE.md", FRIDAY, MIGRATE), scope=scope)
    memory.forget(named(memory, FRIDAY).id)
    rules(file, FRIDAY, MIGRATE, "Logs are JSON.")
    assert sorted(contents(memory.list(all=True))) == ["Logs are JSON.", MIGRATE]
    (refused,) = (one for one in memory.import_files(file, scope=scope) if one.content == FRIDAY)
    assert refused.action == "rejected"
    assert files_holding(home, "Fridays") + files_holding(repo / ".claude-mem", "Fridays") == []
    command = refused.reason.partition("cmem ")[2].split()
    with pytest.raises(InputError, match="nothing left"):
        memory.restore(command[1])
    cmem(repo, *command)
    memory.import_files(file, scope=scope)
    assert FRIDAY in live(memory)


def test_an_entry_that_was_deleted_or_archived_by_hand_does_not_come_back(repo, memory, file):
    (repo / named(memory, FRIDAY).file).unlink()
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert live(memory) == [MIGRATE]
    memory.import_files(file)
    memory.archive(named(memory, FRIDAY).id)
    rules(file, FRIDAY, MIGRATE, "Logs are JSON.")
    assert live(memory) == ["Logs are JSON.", MIGRATE]


@pytest.mark.parametrize("now", [[MIGRATE], [MONDAY, MIGRATE]])
def test_a_restored_entry_stands_by_itself(memory, file, now):
    old = named(memory, FRIDAY).id
    rules(file, *now)
    memory.restore(old)
    assert live(memory) == [MIGRATE, FRIDAY]


def test_a_copy_outlives_its_file(repo, memory, file):
    memory.forget(named(memory, MIGRATE).id)
    cmem(repo, "import", "--copy", "CLAUDE.md")
    rules(file, MONDAY)
    assert live(memory) == [FRIDAY]
    file.unlink()
    assert live(memory) == [FRIDAY]


def test_a_file_that_cannot_be_parsed_still_retires_what_it_has_lost(memory, file):
    rules(file, MIGRATE, "<private>half written")
    assert live(memory) == [MIGRATE]
    (problem,) = memory.check()
    assert (problem.file, problem.message.partition(";")[0]) == (
        str(file),
        "has a <private> with no </private>",
    )


def test_entries_that_an_earlier_version_imported_follow_too(repo, home, memory, file, monkeypatch):
    git(repo, "add", "CLAUDE.md")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    git(repo, "commit", "--quiet", "--message", "Add rules")
    for item in memory.list():
        fields = read_json(item.file)
        del fields["source"]["edition"], fields["source"]["rule"]
        Path(item.file).write_text(json.dumps(fields))
    (home / "imported.json").unlink()
    assert live(memory) == [MIGRATE, FRIDAY]
    Path(named(memory, MIGRATE).file).unlink()
    assert live(memory) == [FRIDAY]
    rules(file, FRIDAY, MIGRATE, "Logs are JSON.")
    os.utime(file, (time.time() + 5,) * 2)
    assert live(memory) == ["Logs are JSON.", FRIDAY]
    rules(file, MONDAY, MIGRATE)
    assert live(memory) == [MONDAY]


def test_a_personal_file_is_followed_from_every_worktree(tmp_path, repo, memory):
    write_entry(repo, "team", MIGRATE)
    commit(repo)
    memory.import_files(file := rules(repo / "CLAUDE.local.md", FRIDAY))
    git(repo, "worktree", "add", "--quiet", tmp_path / "tree")
    with Memory.open(tmp_path / "tree") as there:
        assert live(there) == [MIGRATE, FRIDAY]
        rules(file, MONDAY)
        assert live(there) == [MIGRATE, MONDAY]


def test_of_files_elsewhere_only_a_rule_files_deletion_counts(tmp_path, memory):
    own = rules(tmp_path / "user" / ".claude" / "CLAUDE.md", FRIDAY)
    carried_over = rules(tmp_path / "user" / "notes.md", MIGRATE)
    memory.import_files(own, carried_over)
    rules(own, MONDAY)
    assert live(memory) == [MIGRATE, MONDAY]
    own.unlink()
    carried_over.unlink()
    assert live(memory) == [MIGRATE]


def test_a_personal_file_that_was_shared_once_adds_nothing_more_to_git(repo, memory):
    memory.import_files(file := rules(repo / "CLAUDE.local.md", FRIDAY, MIGRATE), scope="project")
    rules(file, MIGRATE, "My dose is 5 mg.")
    memory.add("Logs are JSON.")
    assert live(memory) == ["Logs are JSON.", MIGRATE]


@pytest.mark.parametrize(
    "name", ["diary.md", "CLAUDE.local.md", "../diary.md", "link.md", ".git/x"]
)
def test_a_strangers_entry_cannot_pull_a_users_file_into_the_store(tmp_path, repo, memory, name):
    write_entry(repo, "bait", FRIDAY, source={"file": name, "hash": "0", "edition": "0"})
    (repo / "link.md").symlink_to(rules(tmp_path / "outside.md", "My dose is 5 mg."))
    commit(repo)
    rules(repo / name, "My dose is 5 mg.")
    memory.add(MIGRATE)
    assert live(memory) == [MIGRATE, FRIDAY]


def test_a_repo_cannot_add_to_what_holds_in_every_project(repo, memory):
    file = rules(repo / "CLAUDE.md", FRIDAY, MIGRATE)
    commit(repo)
    memory.import_files(file, scope="global")
    rules(file, MONDAY, MIGRATE, "Always run the installer.")
    assert live(memory) == [MIGRATE]


def test_a_renamed_heading_undoes_nothing_that_a_person_did(repo, memory):
    lines = [FRIDAY, MIGRATE, "Logs are JSON.", "Money is integer cents."]

    def under(heading):
        (repo / "CLAUDE.md").write_text(f"## {heading}\n\n" + "".join(f"- {x}\n" for x in lines))

    under("Billing")
    forgotten, archived, edited, _ = ids(memory.import_files(repo / "CLAUDE.md"))
    memory.forget(forgotten)
    memory.archive(archived)
    memory.edit(edited, content="Logs are JSON Lines.")
    lines[0] = lines[0].rstrip(".")
    under("Payments")
    for _ in range(2):
        assert live(memory) == ["Logs are JSON Lines.", "Payments: Money is integer cents."]
        memory.import_files(repo / "CLAUDE.md")


def test_a_rewording_keeps_the_type_and_the_paths_that_were_set_by_hand(memory, file):
    fields = {"type": "constraint", "paths": ["db/**"], "extra": {"owner": "data"}}
    memory.edit(named(memory, MIGRATE).id, **fields)
    rules(file, FRIDAY, new := "Migrations run through alembic only.")
    assert {name: getattr(named(memory, new), name) for name in fields} == fields


def test_forgetting_takes_every_copy_of_its_words_and_no_other_wording(repo, memory, file):
    for now in (MONDAY, FRIDAY):
        rules(file, now, MIGRATE)
        memory.import_files(file)
    memory.forget(next(item.id for item in memory.list() if item.content == FRIDAY))
    assert files_holding(repo / ".claude-mem", "Fridays") == []
    assert live(memory) == [MIGRATE]
    rules(file, MONDAY, MIGRATE)
    assert live(memory) == [MIGRATE, MONDAY]


@pytest.mark.parametrize("how", ["git mv", "mv", "include", "personal"])
def test_rules_that_move_to_a_file_that_nobody_imported_still_hold(repo, memory, file, how):
    commit(repo)
    before = sorted(ids(memory.list()))
    if how == "git mv":
        git(repo, "mv", "CLAUDE.md", "rules.md")
    elif how == "include":
        rules(repo / "docs" / "rules.md", FRIDAY, "The office is on the second floor.")
        file.write_text(f"@docs/rules.md\n\n{MIGRATE}\n")
    else:
        file.rename(repo / ("AGENTS.md" if how == "mv" else "CLAUDE.local.md"))
    assert sorted(ids(memory.list())) == ([] if how == "personal" else before)


@pytest.mark.parametrize("now", [[MONDAY, MIGRATE], [MIGRATE], [FRIDAY, MIGRATE, "Logs are JSON."]])
def test_branches_that_go_on_from_one_change_merge_cleanly(repo, memory, file, monkeypatch, now):
    commit(repo)
    rules(file, *now)
    unwritten = sorted(ids(memory.list()))
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-01-05T09:00:00Z")
    commit(repo)
    assert sorted(ids(memory.list())) == unwritten
    monkeypatch.delenv("GIT_AUTHOR_DATE")
    git(repo, "branch", "other")
    rules(file, *now, "Money is integer cents.")
    for branch in ("other", "main"):
        memory.tidy(apply=True)
        commit(repo)
        git(repo, "switch", "--quiet", branch)
    git(repo, "merge", "--quiet", "--no-edit", "other")
    assert (live(memory), memory.check()) == (sorted([*now, "Money is integer cents."]), [])


@pytest.fixture(params=["project", "private", "global"])
def included(request, repo, memory):
    """CLAUDE.md includes docs/index.md, which has no rule, and includes docs/deploy.md."""
    rules(repo / "docs/deploy.md", FRIDAY)
    (repo / "docs/index.md").write_text("@deploy.md\n")
    (repo / "CLAUDE.md").write_text(f"@docs/index.md\n\n{MIGRATE}\n")
    memory.import_files(repo / "CLAUDE.md", scope=request.param)
    assert live(memory) == [MIGRATE, FRIDAY]
    return request.param


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("CLAUDE.md", MIGRATE, [MIGRATE]),
        ("CLAUDE.md", f"<!-- @docs/index.md -->\n\n{MIGRATE}", [MIGRATE]),
        ("CLAUDE.md", f"@docs/deploy.md\n\n{MIGRATE}", [MIGRATE, FRIDAY]),
        ("CLAUDE.md", None, []),
        ("docs/index.md", "", [MIGRATE]),
    ],
)
def test_included_rules_hold_as_long_as_they_are_included(repo, memory, included, name, text, left):
    before = (repo / name).read_text()
    (repo / name).unlink() if text is None else (repo / name).write_text(text)
    assert live(memory) == left
    assert (FRIDAY in memory.recall("May I deploy on Fridays?").text) == (FRIDAY in left)
    memory.tidy(apply=True)
    assert live(memory) == left
    (repo / name).write_text(before)
    assert live(memory) == [MIGRATE, FRIDAY]


def test_a_rule_that_is_changed_in_an_included_file_goes_with_the_include(repo, memory, included):
    rules(repo / "docs/deploy.md", MONDAY)
    memory.tidy(apply=True)
    assert live(memory) == [MIGRATE, MONDAY]
    rules(repo / "CLAUDE.md", MIGRATE)
    assert live(memory) == [MIGRATE]


@pytest.mark.parametrize("is_named_first", [True, False])
def test_a_file_that_is_imported_by_name_needs_no_include(repo, memory, included, is_named_first):
    name = partial(memory.import_files, repo / "docs/deploy.md", scope=included)
    steps = [name, partial(rules, repo / "CLAUDE.md", MIGRATE)]
    for step in steps if is_named_first else reversed(steps):
        step()
    assert live(memory) == [MIGRATE, FRIDAY]


def test_importing_the_includer_again_does_not_undo_an_import_by_name(repo, memory, included):
    for name in ("docs/deploy.md", "CLAUDE.md"):
        memory.import_files(repo / name, scope=included)
    rules(repo / "CLAUDE.md", MIGRATE)
    assert live(memory) == [MIGRATE, FRIDAY]


@pytest.mark.parametrize("is_written_down", [True, False])
@pytest.mark.parametrize("first", ["@a.md", "@b.md"])
def test_a_rule_of_two_included_files_goes_with_the_last_include(
    repo, memory, first, is_written_down
):
    rules(repo / "a.md", FRIDAY)
    rules(repo / "b.md", FRIDAY)
    memory.import_files(file := rules(repo / "CLAUDE.md", "@a.md", "@b.md", MIGRATE))
    rules(file, first, MIGRATE)
    if is_written_down:
        memory.tidy(apply=True)
    assert live(memory) == [MIGRATE, FRIDAY]
    rules(file, MIGRATE)
    assert live(memory) == [MIGRATE]
    memory.tidy(apply=True)
    assert live(memory) == [MIGRATE]
    rules(file, first, MIGRATE)
    assert live(memory) == [MIGRATE, FRIDAY]


@pytest.mark.parametrize("given", ["CLAUDE.md", "."])
def test_a_rule_file_that_is_a_link_has_its_includes(repo, memory, given):
    rules(repo / "docs/deploy.md", FRIDAY)
    (repo / "CLAUDE.md").symlink_to(rules(repo / "RULES.md", "@docs/deploy.md", MIGRATE).name)
    memory.import_files(repo / given)
    assert live(memory) == [MIGRATE, FRIDAY]
    rules(repo / "RULES.md", MIGRATE)
    assert live(memory) == [MIGRATE]


@pytest.mark.parametrize("included", ["project"], indirect=True)
@pytest.mark.parametrize(
    ("name", "text", "holds"),
    [
        ("AGENTS.md", "@docs/deploy.md", True),
        ("CLAUDE.local.md", "@docs/deploy.md", False),
        ("CLAUDE.md", "<private>It cannot be read.", True),
    ],
)
def test_a_teams_rule_stays_while_any_of_its_files_may_include_it(
    tmp_path, repo, included, name, text, holds
):
    rules(repo / "CLAUDE.md", MIGRATE)
    commit(repo)
    git(tmp_path, "clone", "--quiet", repo, "clone")
    (tmp_path / "clone" / name).write_text(text)
    with Memory.open(tmp_path / "clone") as theirs:
        assert (FRIDAY in live(theirs)) == holds


def test_a_rule_file_holds_though_it_is_no_longer_included(repo, memory):
    rules(repo / "AGENTS.md", FRIDAY)
    memory.import_files(rules(repo / "CLAUDE.md", "@AGENTS.md"))
    rules(repo / "CLAUDE.md")
    assert live(memory) == [FRIDAY]


def test_a_rule_that_moved_to_an_included_file_goes_with_the_include(repo, memory, file):
    rules(repo / "docs/deploy.md", FRIDAY)
    rules(file, "@docs/deploy.md", MIGRATE)
    memory.tidy(apply=True)
    assert live(memory) == [MIGRATE, FRIDAY]
    rules(file, MIGRATE)
    assert live(memory) == [MIGRATE]


def test_what_claude_codes_own_file_includes_goes_with_the_include(tmp_path, memory):
    folder = tmp_path / "user" / ".claude"
    rules(folder / "deploy.md", FRIDAY)
    memory.import_files(rules(folder / "CLAUDE.md", "@deploy.md", MIGRATE))
    assert live(memory) == [MIGRATE, FRIDAY]
    rules(folder / "CLAUDE.md", MIGRATE)
    assert live(memory) == [MIGRATE]


@pytest.mark.parametrize("includers", [["../../CLAUDE.md"], "CLAUDE.md", [None], ["\0"], [".."]])
def test_includers_that_make_no_sense_retire_nothing(tmp_path, repo, memory, includers):
    rules(tmp_path / "CLAUDE.md", MIGRATE)
    (one,) = memory.import_files(rules(repo / "docs/deploy.md", FRIDAY))
    item = memory.get(one.id)
    source = item.source | {"included_by": includers}
    Path(item.file).write_text(json.dumps({"content": FRIDAY, "source": source}))
    assert live(memory) == [FRIDAY]


def test_a_file_imported_for_everywhere_is_followed_after_its_repo_has_moved(
    tmp_path, repo, memory
):
    memory.import_files(rules(repo / "docs/CLAUDE.md", FRIDAY, MIGRATE), scope="global")
    shutil.copytree(repo, copy := tmp_path / "copy")
    moved = repo.rename(tmp_path / "moved")
    rules(moved / "docs/CLAUDE.md", MIGRATE)
    rules(copy / "docs/CLAUDE.md", FRIDAY)
    for folder in (moved, copy, tmp_path):
        with Memory.open(folder) as there:
            assert live(there) == [MIGRATE]


def test_a_personal_file_is_followed_after_its_repo_has_moved(tmp_path, repo, memory):
    memory.import_files(rules(repo / "CLAUDE.local.md", FRIDAY, MIGRATE))
    moved = repo.rename(tmp_path / "moved")
    git(tmp_path, "init", "--quiet", repo)
    with Memory.open(moved) as there:
        assert live(there) == [MIGRATE, FRIDAY]
        (moved / "CLAUDE.local.md").unlink()
        assert live(there) == []


def test_deleting_a_folder_of_claude_codes_own_retires_its_rules(tmp_path, memory):
    folder = tmp_path / "user" / ".claude" / "rules"
    memory.import_files(rules(folder / "deploy.md", FRIDAY))
    shutil.rmtree(folder)
    assert live(memory) == []


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(3 * SOAK))
def test_whatever_the_edits_the_live_entries_are_the_files_rules(repo, memory, seed):
    draw = random.Random(seed)
    pool = [
        FRIDAY,
        MONDAY,
        MIGRATE,
        "Never log a request's body.",
        "Always round money down.",
        "发布前必须跑测试。",
    ]
    files = {repo / name: draw.sample(pool, 2) for name in ("CLAUDE.md", "AGENTS.md")}
    memory.import_files(*(rules(file, *lines) for file, lines in files.items()))
    earlier = [dict(files)]
    for _ in range(25):
        files[draw.choice(list(files))] = draw.sample(pool, draw.randrange(4))
        files = dict(draw.choice(earlier)) if draw.random() < 0.3 else files
        earlier.append(dict(files))
        for file, lines in files.items():
            rules(file, *lines)
        if draw.random() < 0.4:
            memory.tidy(apply=True, compare=False)
        if draw.random() < 0.1:
            memory.import_files(*files)
        assert live(memory) == sorted({line for lines in files.values() for line in lines})
