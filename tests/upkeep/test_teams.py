"""Two clones and real git: merging, what check makes of it, and who is told what."""

import json
import os
import shlex

import pytest
import yaml

from claude_mem import Memory
from tests.helpers import ROOT, cmem, cmem_json, commit, git, read_json, write_entry
from tests.hooks import hook, prompt

TIMEOUT = "The timeout for calls to the payment gateway is {} s."
CUES = ["a call hangs", "checkout is slow", "the gateway does not answer"]


class Clone:
    def __init__(self, folder, name):
        self.folder, self.name = folder, name
        self.environment = {"CMEM_HOME": str(folder.with_name(f"home-of-{name}"))}

    def json(self, *words, **options):
        return cmem_json(self.folder, *words, **options, **self.environment)

    def commit(self):
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--quiet", "-m", "change", f"--author={self.name} <a@b.example>")

    def pull(self, other, how="--no-rebase"):
        git(self.folder, "pull", "--quiet", "--no-edit", how, other.folder, "main")

    def settle(self, problem, *words):
        command = shlex.split(problem["fix"])[1:]
        self.json(*(words[0] if word == "WHAT HOLDS" else word for word in command))


@pytest.fixture
def clones(repo, tmp_path):
    write_entry(repo, "timeout", TIMEOUT.format(30), cues=CUES)
    commit(repo)
    for name in ("one", "two"):
        git(tmp_path, "clone", "--quiet", repo, name)
    return Clone(tmp_path / "one", "one"), Clone(tmp_path / "two", "two")


def test_ten_adds_in_each_clone_merge_cleanly(clones):
    for clone in clones:
        with Memory.open(clone.folder) as memory:
            for number in range(10):
                memory.add(f"Report {clone.name}{number} is weekly.")
        clone.commit()
    one, two = clones
    one.pull(two)
    assert (len(one.json("list")), one.json("check")) == (21, [])


def test_both_superseding_one_entry_merges_and_is_a_dispute_until_settled(clones):
    one, two = clones
    for clone, seconds in ((one, 60), (two, 90)):
        clone.json("add", TIMEOUT.format(seconds), "--supersedes", "timeout")
        # Of one age, or the first would also be labelled as older whenever a second ticks by.
        (file,) = (clone.folder / ".claude-mem/entries").glob("*-the-timeout-*.json")
        file.write_text(json.dumps(read_json(file) | {"created_at": "2026-03-02T09:00:00Z"}))
        clone.commit()
    one.pull(two)
    (problem,) = one.json("check", status=1)
    assert problem["fix"] in cmem(one.folder, "check", status=1).stdout
    assert one.json("recall", "the gateway timeout")["text"].count(", disputed]") == 2
    one.settle(problem, TIMEOUT.format(90))
    assert one.json("check") == []
    assert [item["content"] for item in one.json("list")] == [TIMEOUT.format(90)]


def test_a_deletion_stays_deleted(clones):
    one, two = clones
    assert two.json("search", "timeout")
    one.json("forget", "timeout")
    two.json("add", "The office is in Leeds.")
    for clone in clones:
        clone.commit()
    two.pull(one)
    one.pull(two)
    for clone in clones:
        assert [i["content"] for i in clone.json("list", "--all")] == ["The office is in Leeds."]


@pytest.mark.parametrize(
    ("retiring", "how"),
    [
        (["add", TIMEOUT.format(60), "--supersedes", "timeout"], "--no-rebase"),
        (["add", TIMEOUT.format(60), "--supersedes", "timeout"], "--rebase"),
        (["archive", "timeout"], "--no-rebase"),
    ],
)
@pytest.mark.parametrize("keeps_the_edit", [True, False])
def test_an_edit_that_a_merge_buried_is_found(clones, retiring, how, keeps_the_edit):
    one, two = clones
    one.json(*retiring)
    write_entry(two.folder, "timeout", TIMEOUT.format(45), cues=CUES)
    for clone in clones:
        clone.commit()
        assert clone.json("check") == []
    two.pull(one, how)
    (problem,) = two.json("check", status=1)
    assert (problem["kind"], os.path.basename(problem["file"])) == ("buried", "timeout.json")
    two.json("restore", "timeout") if keeps_the_edit else two.settle(problem)
    assert two.json("check") == []
    two.commit()
    assert two.json("check") == []
    assert (TIMEOUT.format(45) in str(two.json("list"))) == keeps_the_edit


def test_the_briefing_tells_the_person_what_the_team_changed_once(clones):
    one, two = clones

    def news():
        return hook(one.folder, "SessionStart", environment=one.environment).get("systemMessage")

    assert news() is None
    one.json("add", "Reports are weekly.")
    two.json("add", "The office is in Leeds.")
    two.json("add", TIMEOUT.format(60))
    for clone in clones:
        clone.commit()
    one.pull(two)
    assert news().splitlines() == [
        "cmem: the team's memory since you last worked here: 1 new and 1 changed",
        "  new: The office is in Leeds.",
        f"  changed: {TIMEOUT.format(60)}",
    ]
    for commit_name in ("origin/main", "main"):
        git(one.folder, "checkout", "--quiet", commit_name)
        assert news() is None
    write_entry(one.folder, "timeout2", "Builds are cached.")
    assert "1 new" in cmem(one.folder, "recall", "--briefing", **one.environment).stderr


def test_show_gives_the_chain_with_its_authors_from_git(clones):
    one, two = clones
    new = one.json("add", TIMEOUT.format(60))["id"]
    assert [link["author"] for link in one.json("show", new)["history"]] == ["Test", None]
    one.commit()
    two.pull(one)
    two.json("edit", new, "--tag", "billing")
    two.commit()
    chain = two.json("show", "timeout")["history"]
    assert [(c["author"], c["edited_by"]) for c in chain] == [("Test", None), ("one", "two")]
    day = chain[1]["committed_at"][:10]
    assert f"{new}\tlive\t{day}\tone\t" in cmem(two.folder, "show", new).stdout


def test_a_shallow_clone_names_no_author_that_it_cannot_know(clones, tmp_path):
    one, _ = clones
    one.json("add", "Reports are weekly.")
    one.commit()
    git(tmp_path, "clone", "--quiet", "--depth=1", one.folder.as_uri(), "shallow")
    assert cmem_json(tmp_path / "shallow", "show", "timeout")["history"][0]["author"] is None


def test_forgetting_an_ancestor_takes_its_id_out_of_its_successor(memory, repo):
    old = memory.add("The zebra timeout is 30 s.")
    new = memory.add("The timeout is 60 s.", supersedes=old.id)
    memory.forget(old.id)
    assert "zebra" not in str(read_json(memory.get(new.id).file))


def test_the_pre_commit_hook_judges_only_the_teams_files(repo, memory, home):
    (definition,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    _, *words = shlex.split(definition["entry"])
    memory.add("Only mine.", scope="private", paths="gone/**")
    (home / "global.json").write_text("[")
    cmem(repo, *words)
    write_entry(repo, "theirs", "The team's.", paths="gone/**")
    cmem(repo, *words, status=1)


def test_what_was_exported_for_claude_is_not_injected_too(repo, memory):
    memory.add("Invoice totals are integer cents.")
    memory.export(repo / "CLAUDE.md")
    assert prompt(repo, "round the invoice totals") == ""
    memory.add("Invoice totals are printed in bold.")
    assert "bold" in prompt(repo, "print the invoice totals")
