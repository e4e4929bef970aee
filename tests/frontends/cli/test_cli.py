import json
import os
import shutil
import subprocess
import sys

import jsonschema
import pytest

from tests.generated import generated_files
from tests.helpers import (
    ROOT,
    cmem,
    cmem_command,
    cmem_json,
    commit,
    git,
    new_repo,
    read_json,
    write_entry,
    write_raw,
)

HIT_KEYS = {"id", "content", "type", "scope", "score"}


def editor(tmp_path, old, new):
    script = tmp_path / "editor.py"
    script.write_text(
        "import sys, pathlib\nfile = pathlib.Path(sys.argv[1])\n"
        f"file.write_text(file.read_text().replace({old!r}, {new!r}))"
    )
    return {"VISUAL": f"{sys.executable} {script}"}


@pytest.mark.process
def test_the_main_job(tmp_path):
    git(tmp_path, "init", "--quiet", "shop")
    repo = tmp_path / "shop"
    (repo / "src").mkdir()
    (repo / "CLAUDE.md").write_text(
        "- Never store money as floats.\n- 登录前用JWT校验用户身份\n", "utf-8"
    )
    cmem(repo / "src", "init")
    assert read_json(repo / ".claude-mem" / "config.json") == {"format": 1}
    assert "2 added. Nothing was written." in cmem(repo, "import", "CLAUDE.md", "--dry-run").stdout
    outcomes = cmem_json(tmp_path, "-C", "shop", "import", "CLAUDE.md")
    assert [outcome["action"] for outcome in outcomes] == ["added", "added"]
    assert outcomes[0].keys() >= {"action", "id", "content", "type", "scope", "similar"}
    recall = cmem_json(tmp_path, "recall", "校验用户身份", "-C", "shop/src")
    assert [[hit["id"] for hit in recall[part]] for part in ("standing", "relevant")] == [
        [outcome["id"]] for outcome in outcomes
    ]
    write_entry(repo, outcomes[0]["id"], "Never store money as strings.")
    [hit] = cmem_json(repo, "search", "money", "-n", "1")
    assert hit.keys() >= HIT_KEYS
    assert hit["content"] == "Never store money as strings."


def test_an_entrys_life(repo):
    old = cmem_json(repo, "add", "The timeout is 30 s.", "--type", "Constraint", "--cue", "slow")[
        "id"
    ]
    replacing = cmem(repo, "add", "The timeout is 60 s.", "--supersedes", old[-6:])
    assert f"cmem restore {old}" in replacing.stdout
    [new] = [item["id"] for item in cmem_json(repo, "list")]
    assert {item["status"] for item in cmem_json(repo, "list", "--all")} == {"live", "superseded"}
    assert "The timeout is 30 s." in cmem(repo, "show", new).stdout
    edited = cmem_json(repo, "edit", new, "--tag", "http", "--cue", "", "--importance", "0")
    assert (edited["tags"], edited["cues"], edited["importance"]) == (["http"], [], 0)
    assert cmem_json(repo, "archive", new)["status"] == "archived"
    assert cmem_json(repo, "restore", new)["id"] == new
    assert "keywords" in cmem(repo, "recall", "timeout", "--explain").stdout
    assert new in cmem(repo, "recall", "--briefing").stdout
    cmem(repo, "forget", new)
    assert cmem_json(repo, "list") == []


def test_edit_in_an_editor(tmp_path, repo):
    file = write_entry(repo, "note", "The timeout is 30 s.", owner="ops")
    cmem(repo, "edit", "note", **editor(tmp_path, "30", "60"))
    assert read_json(file) == {"content": "The timeout is 60 s.", "owner": "ops"}
    refused = cmem(
        repo, "edit", "note", status=1, TMPDIR=str(tmp_path), **editor(tmp_path, '"ops"', "typo")
    )
    [draft] = tmp_path.glob("cmem-*.json")
    assert f"{draft}:3:" in refused.stderr
    assert read_json(file)["owner"] == "ops"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["show", "nothing"], 1),
        (["add", " "], 1),
        (["import", "missing.md"], 1),
        (["list", "--since", "yesterday"], 1),
        (["add", "a", "--type", "rule"], 2),
        (["add", "a", "--scope", "session"], 2),
        (["search", "a", "-n", "0"], 2),
        (["recall"], 2),
        (["-C", "missing", "list"], 2),
    ],
)
def test_failures_have_their_exit_code_and_no_traceback(repo, arguments, status):
    result = cmem(repo, *arguments, status=status)
    assert (result.stdout, "Traceback" in result.stderr) == ("", False)
    assert status == 2 or len(result.stderr.splitlines()) == 1


def test_check_exits_with_1_for_a_broken_file(repo):
    assert cmem_json(repo, "check") == []
    write_raw(repo, "bad", "{\n,}")
    assert [problem["line"] for problem in cmem_json(repo, "check", status=1)] == [2]


@pytest.mark.parametrize("environment", [{"PYTHONIOENCODING": "gbk"}, {"LC_ALL": "C"}])
def test_any_console_encoding_round_trips(tmp_path, environment):
    repo = new_repo(tmp_path / "用户" / "我的 项目")
    cmem(repo, "add", "部署🎉", "--scope", "private", **environment)
    assert cmem_json(repo, "search", "部署", **environment)[0]["content"] == "部署🎉"
    assert cmem(repo, "list", **environment).stdout


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_table_in_which_content_stays_text(repo):
    import pty

    write_entry(repo, "note", "[red]Kept[/red] \x1b]0;title\x07\x9b2J")
    ours, theirs = pty.openpty()
    subprocess.run(cmem_command("list"), cwd=repo, stdout=theirs, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert "scope" in shown
    assert "[red]Kept[/red] ]0;title2J" in shown
    assert "\x9b" not in cmem(repo, "list", "--json").stdout


def test_completion_offers_commands_and_ids(repo):
    write_entry(repo, "note", "Kept.")
    assert "_CMEM_COMPLETE" in cmem(repo, "--completion", "zsh").stdout
    for words, position, offered in (("cmem rec", "1", "recall"), ("cmem show no", "2", "note")):
        result = cmem(repo, _CMEM_COMPLETE="bash_complete", COMP_WORDS=words, COMP_CWORD=position)
        assert result.stdout.split() == [f"plain,{offered}"]


def test_doctor_points_to_the_private_memory_of_a_deleted_clone(tmp_path, repo):
    def private_memory(folder):
        findings = cmem_json(folder, "doctor")
        return next(found for found in findings if found["subject"] == "private memory")

    commit(repo, "first")
    cmem(repo, "add", "Mine.", "--scope", "private")
    assert private_memory(repo)["state"] == "ok"
    git(tmp_path, "clone", "--quiet", repo, "again")
    (tmp_path / "again" / ".claude-mem").mkdir()
    shutil.rmtree(repo)
    assert "seems to have moved" in private_memory(tmp_path / "again")["detail"]


def test_doctor_fails_for_a_model_that_does_not_answer(encoder, repo):
    cmem(repo, "doctor")
    encoder.is_down = True
    assert "503" in cmem(repo, "doctor", status=1).stdout


def test_help_and_import_load_nothing_heavy():
    program = (
        "import sys, claude_mem\nfrom claude_mem.frontends.cli import command_group\n"
        "command_group().main(['--help'], standalone_mode=False)\nprint(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "faiss", "torch", "onnxruntime", "rich", "anthropic"} & set(
        loaded.stdout.split()
    )


def test_generated_files_are_current():
    stale = [path.name for path, data in generated_files().items() if path.read_bytes() != data]
    assert stale == [], "run `make generate`"


def test_the_example_works_and_fits_the_schemas(repo, home):
    shutil.copytree(ROOT / ".claude-mem.example", repo / ".claude-mem", dirs_exist_ok=True)
    cmem(repo, "check")
    assert "transaction_id" in cmem(repo, "recall", "微信支付回调").stdout
    cmem(repo, "add", "Answer briefly.", "--scope", "global", "--type", "task")

    def validator(name):
        return jsonschema.Draft202012Validator(
            json.loads(cmem(repo, "config", "--schema", name).stdout)
        )

    entry, repo_settings = validator("entry"), validator("repo-settings")
    for file in (repo / ".claude-mem").glob("*/*.json"):
        entry.validate(read_json(file))
    validator("global").validate(read_json(home / "global.json"))
    repo_settings.validate(read_json(repo / ".claude-mem" / "config.json"))
    assert not entry.is_valid({"content": "a", "type": "rule"})
    assert not repo_settings.is_valid({"model": "a/b"})
    assert validator("settings").is_valid({"model": "a/b"})


@pytest.mark.parametrize("place", ["missing.py:1", "app.py"])
def test_a_refused_citation_is_named_from_the_root_and_not_in_full(repo, place):
    (repo / "src").mkdir()
    refusal = cmem(repo / "src", "add", "It is so.", "--cite", place, status=1).stderr
    assert f" {os.path.join('src', place.partition(':')[0])}" in refusal
