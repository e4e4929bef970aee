"""Guards in CI and before a commit."""

import shlex
import subprocess

import pytest
import yaml

from tests.enforce.conftest import LOGGER, OLD, guard, put
from tests.helpers import ROOT, cmem, cmem_command, cmem_json, commit, git


def places(memory, ref=None):
    verdict = memory.check_diff(ref)
    assert verdict.faults == []
    return [breach.place for breach in verdict.breaches]


def test_it_names_file_line_and_rule_of_all_that_was_added(guarded):
    cmem(guarded, "check", "--diff", "HEAD")
    put(guarded, "src/app.py", OLD + "print(2)\n")
    commit(guarded)
    put(guarded, "db/价格 一.sql", "--\r\nprice float\r\n")
    put(guarded, "gen/api.py", "x = 2\n")
    put(guarded, "setup.sh", "npm install\n")
    printed = cmem(guarded, "check", "--diff", "HEAD~", status=1).stdout.splitlines()
    assert printed[0].startswith("db/价格 一.sql:2: 金额")
    assert printed[1] == f"src/app.py:7: {LOGGER} [logger] Broken by: print(2)"
    assert printed[-1] == "2 problems."
    (found,) = cmem_json(guarded / "src", "check", "--diff", "HEAD", status=1)
    assert (found["kind"], found["line"]) == ("breach", 2)


def test_old_breaches_may_move_but_not_into_a_guards_paths(guarded, memory):
    put(guarded, "tools/run.py", "print(0)\n")
    commit(guarded)
    (guarded / "src/app.py").rename(guarded / "src/other.py")
    assert places(memory, "HEAD") == []
    git(guarded, "mv", "tools/run.py", "src/run.py")
    assert places(memory, "HEAD") == places(memory) == ["src/run.py:1"]


def test_only_the_text_of_the_repos_own_files_is_read(guarded, memory, tmp_path):
    guard(guarded, "any", "Not this.", text=["zebra"])
    (guarded / "link").symlink_to(put(tmp_path, "outside", "zebra"))
    put(guarded, "picture", b"\0zebra")
    put(guarded, ".gitignore", "built\n")
    put(guarded, "built", "zebra")
    put(guarded, "latin", b"caf\xe9\nzebra")
    git(guarded, "add", "--all")
    assert places(memory, "HEAD") == places(memory) == ["latin:2"]
    assert memory.try_guard({"text": "zebra"}).count == 1


def test_a_notebooks_breach_is_named_by_its_line_in_the_file(guarded, memory):
    cell = (
        '{"cell_type": "code", "outputs": ["print(1)"], "source": [\n"a\\n",\n"print(\\"b\\")"\n]}'
    )
    put(guarded, "a.ipynb", f'{{"cells": [\n{cell}]}}')
    assert places(memory, "HEAD") == ["a.ipynb:4"]


def test_three_dots_compare_with_where_the_branch_began(guarded, memory):
    git(guarded, "branch", "side")
    put(guarded, "src/app.py", "")
    commit(guarded)
    git(guarded, "checkout", "--quiet", "side")
    assert (places(memory, "main"), places(memory, "main...")) == (["src/app.py:5"], [])


@pytest.mark.parametrize("ref", ["nothing", "--output=x", ""])
def test_a_ref_that_names_no_commit_is_an_error(guarded, ref):
    assert "knows no commit" in cmem(guarded, "check", f"--diff={ref}", status=1).stderr


def test_under_github_actions_each_is_an_annotation_and_nothing_else_is(guarded):
    guard(guarded, "logger", "100%\n::stop-commands::x", code=["print($$$)"])
    guard(guarded, "broken", "Broken.", text=["("])
    put(guarded, "src/a,b.py", "print(1)")
    printed = cmem(guarded, "check", "--diff", "HEAD", status=1, GITHUB_ACTIONS="true").stdout
    warning, error = (line for line in printed.splitlines() if line.startswith("::"))
    assert warning.startswith("::warning file=.claude-mem/entries/broken.json,")
    assert error.startswith(
        "::error file=src/a%2Cb.py,line=1,title=cmem breach::src/a,b.py:1: 100%25"
    )


def test_what_is_staged_is_checked_before_the_first_commit_too(repo, memory):
    guard(repo, "logger", LOGGER, code=["print($$$)"])
    put(repo, "a.py", "print(1)")
    assert places(memory) == []
    git(repo, "add", "--all")
    put(repo, "a.py", "mended, but not staged")
    assert places(memory) == ["a.py:1"]


def test_the_pre_commit_hook_stops_a_commit_but_not_the_merge_of_an_old_breach(guarded):
    (definition,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    put(guarded, "a.sql", "")
    put(guarded, "a.ipynb", "")
    commit(guarded)
    line = shlex.join(cmem_command(*shlex.split(definition["entry"])[1:]))
    for name in ("pre-commit", "pre-merge-commit"):
        put(guarded, f".git/hooks/{name}", f"#!/bin/sh\nexec {line}\n").chmod(0o755)
    git(guarded, "checkout", "--quiet", "-b", "side")
    put(guarded, "src/app.py", OLD + "print(2)\n")
    refused = subprocess.run(["git", "commit", "-am", "x"], cwd=guarded, capture_output=True)
    assert (refused.returncode, b"src/app.py:7" in refused.stderr) == (1, True)
    git(guarded, "commit", "--no-verify", "-am", "x")
    git(guarded, "checkout", "--quiet", "main")
    git(guarded, "merge", "--no-ff", "--no-edit", "side")
    git(guarded, "reset", "--quiet", "--hard", "HEAD~")
    git(guarded, "merge", "--no-ff", "--no-commit", "side")
    commit(guarded)
