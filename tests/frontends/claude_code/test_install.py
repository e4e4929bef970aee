"""Setting Claude Code up touches only our own keys, and the doctor can tell whether it works."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from claude_mem.frontends.claude_code.registration import HOOK_COMMAND
from tests.helpers import (
    cmem,
    cmem_json,
    commit,
    files_holding,
    git,
    made_up,
    read_json,
    write_entry,
)
from tests.hooks import first_release_hooks, hook, payload, start

SETTINGS = {
    "model": "opus",
    "env": {"GREETING": "你好"},
    "permissions": {"allow": ["Bash(ls)"], "deny": []},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "notify"}]}],
        "PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt"}]}],
    },
}
SERVERS = {"mcpServers": {"claude-mem": {"command": "another-tool"}}}
STYLES = {
    "two spaces": lambda value: json.dumps(value, indent=2, ensure_ascii=False) + "\n",
    "one line": json.dumps,
    "tight": lambda value: json.dumps(value, separators=(",", ":")),
    "Windows": lambda value: "\ufeff" + json.dumps(value, indent="\t").replace("\n", "\r\n"),
}
WITHOUT_CMEM = {"PATH": os.defpath}


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def done(repo, *words):
    return [one["action"] for one in cmem_json(repo, *words)]


def run_hook(repo, **environment):
    command = read_json(repo / ".claude" / "settings.json")["hooks"]["SessionStart"][0]["hooks"][0]
    return subprocess.run(
        ["sh", "-c", command["command"]],
        input=payload(repo, "SessionStart"),
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def findings(repo, status=0, **environment):
    found = cmem_json(repo, "doctor", status=status, **environment)
    return {one["subject"]: f"{one['state']}: {one['detail']}" for one in found}


def test_one_install_is_enough_and_can_be_repeated_and_undone(tmp_path):
    git(tmp_path, "init", "--quiet", "fresh")
    (inside := tmp_path / "fresh" / "src").mkdir()
    assert done(inside, "install") == ["created"] * 5
    assert done(inside, "install") == ["unchanged"] * 5
    for path in (tmp_path, sys.prefix):
        assert files_holding(inside.parent, str(path)) == []
    assert done(inside, "uninstall") == ["removed"] * 4
    assert done(inside, "uninstall") == ["unchanged"] * 2
    assert sorted(file.name for file in inside.parent.iterdir()) == [".claude-mem", ".git", "src"]


def test_an_edited_skill_stays_and_none_is_written_through_a_link(repo, tmp_path):
    skill = write(repo / ".claude" / "skills" / "cmem-cues" / "SKILL.md", "Write five.")
    for command in ("install", "uninstall"):
        cmem(repo, command)
        assert skill.read_text() == "Write five."
    shutil.rmtree(skill.parents[1])
    (tmp_path / "elsewhere").mkdir()
    skill.parents[1].symlink_to(tmp_path / "elsewhere")
    assert "settings.json" in cmem(repo, "install").stdout
    assert os.listdir(tmp_path / "elsewhere") == []


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES.keys())
def test_other_hooks_and_servers_are_left_to_the_byte(repo, home, style):
    files = {repo / ".claude" / "settings.json": SETTINGS, repo / ".mcp.json": SERVERS}
    before = [write(file, style(fields)).read_bytes() for file, fields in files.items()]
    cmem(repo, "install")
    settings, servers = (json.loads(file.read_bytes()) for file in files)
    assert settings["hooks"]["Stop"][0] == SETTINGS["hooks"]["Stop"][0]
    assert (len(settings["hooks"]), list(servers["mcpServers"])) == (11, ["claude-mem", "cmem"])
    shutil.rmtree(home / "before-install")  # As for a teammate, who has no copy of the originals.
    cmem(repo, "uninstall")
    assert [file.read_bytes() for file in files] == before


@pytest.mark.parametrize("text", ['{"mcpServers": {}}', '{\n  "x": [1, 2],  "y": {}\n}\n', ""])
def test_even_a_file_in_no_known_style_comes_back_as_it_was(repo, text):
    file = write(repo / ".mcp.json", text)
    assert done(repo, "install")[2] == done(repo, "uninstall")[1] == "updated"
    assert file.read_text() == text


def test_someones_own_way_to_run_the_server_stays(repo):
    theirs = {"command": "uvx", "args": ["--from", "claude-mem-store", "cmem", "mcp"]}
    file = write(repo / ".mcp.json", json.dumps({"mcpServers": {"cmem": theirs}}))
    cmem(repo, "install")
    assert read_json(file)["mcpServers"]["cmem"].items() >= theirs.items()


def test_in_a_subfolder_it_says_that_the_hooks_do_not_reach_there(repo):
    (inside := repo / "api").mkdir()
    assert "--user" in cmem(inside, "install").stderr
    assert "--user" in findings(inside)["hooks"]


def test_a_hook_that_was_written_by_hand_is_not_doubled(repo):
    theirs = {"type": "command", "command": "log && cmem hook --mine"}
    group = {"hooks": [{"type": "command", "command": "cmem", "args": ["hook"]}, theirs]}
    file = write(repo / ".claude" / "settings.json", json.dumps({"hooks": {"Stop": [group]}}))
    cmem(repo, "install")
    commands = [h["command"] for one in read_json(file)["hooks"]["Stop"] for h in one["hooks"]]
    assert commands == [theirs["command"], HOOK_COMMAND]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".mcp.json", '{\n"mcpServers": {},\n}', ".mcp.json:3"),
        (".mcp.json", '{"mcpServers": {"cmem": {"command": "other"}}}', "another MCP server"),
        (".mcp.json", "[]", "JSON object"),
        (".claude/settings.json", '{"hooks": []}', '"hooks" must be an object'),
        (".claude/settings.json", "// mine\n{}", "no comments"),
    ],
)
def test_a_file_that_is_not_understood_stops_everything(repo, name, text, cause):
    file = write(repo / name, text)
    before = git(repo, "status", "--porcelain", "--untracked-files")
    assert cause in cmem(repo, "install", status=1).stderr
    assert git(repo, "status", "--porcelain", "--untracked-files") == before
    assert file.read_text() == text


def test_a_repos_link_cannot_lead_the_installer_out_of_it(repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo / ".claude").symlink_to(tmp_path / "elsewhere")
    assert "link out of the repo" in cmem(repo, "install", status=1).stderr
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_for_the_user_it_follows_links_and_leaves_the_repo_alone(repo, tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    dotfile = write(tmp_path / "dotfiles" / "settings.json", json.dumps(SETTINGS))
    state = write(tmp_path / "user" / ".claude.json", '{"projects": {}}')
    (folder := tmp_path / "user" / ".claude").mkdir()
    (folder / "settings.json").symlink_to(dotfile)
    assert done(repo, "install", "--user") == ["updated", "updated", "created", "created"]
    assert (sys.prefix in dotfile.read_text(), "SessionEnd" in dotfile.read_text()) == (False, True)
    assert read_json(state)["mcpServers"]["cmem"]["command"] == sys.executable
    assert git(repo, "status", "--porcelain") == ""
    cmem(repo, "uninstall", "--user")
    assert (read_json(dotfile), read_json(state)) == (SETTINGS, {"projects": {}})
    cmem(repo, "install", "--user", CLAUDE_CONFIG_DIR=str(tmp_path / "config"))
    assert sorted(os.listdir(tmp_path / "config")) == [".claude.json", "settings.json", "skills"]


def test_the_hook_works_off_path_and_is_silent_for_a_teammate_without_cmem(repo, tmp_path):
    write_entry(repo, "rule", "Never push to main.", type="constraint")
    assert "not on PATH" in cmem(repo, "install", **WITHOUT_CMEM).stderr
    assert "Never push to main." in run_hook(repo, **WITHOUT_CMEM).stdout
    theirs = run_hook(repo, **WITHOUT_CMEM, CMEM_HOME=str(tmp_path / "theirs"))
    assert (theirs.returncode, theirs.stdout, theirs.stderr) == (0, "", "")


def test_the_doctor_proves_delivery_and_leaves_no_canary(repo, tmp_path, either_way):
    assert "cmem install" in findings(repo)["hooks"]
    cmem(repo, "install")
    assert "no conversation has used them" in findings(repo)["hooks"]
    start(repo)
    found = findings(repo)
    assert (found["hooks"][:2], found["delivery"][:2]) == ("ok", "ok")
    assert files_holding(tmp_path, "canary") == []


def test_the_doctor_says_what_to_fix(repo, home):
    cmem(repo, "install")
    (home / "bin" / "cmem").unlink()
    found = findings(repo, 1, **WITHOUT_CMEM)
    assert "cmem install" in found["delivery"]
    assert "PATH" in found["MCP"]
    cmem(repo, "install")
    local = write(repo / ".claude" / "settings.local.json", '{"disableAllHooks": true}')
    assert str(local) in findings(repo, 1)["hooks"]
    local.unlink()
    file = repo / ".claude" / "settings.json"
    file.write_text(file.read_text().replace('"Stop"', '"Halt"'))
    assert "Missing Stop" in findings(repo, 1)["hooks"]


def test_a_file_with_a_key_comes_back_as_it_was_and_the_key_is_not_copied(repo, home):
    key = f"sk-ant-api03-{made_up(40)}"
    text = f'{{\n  "env": {{"KEY":  "{key}", "Q": "a \\"b\\""}},  "mcpServers": {{}}\n}}\n'
    file = write(repo / ".mcp.json", text)
    cmem(repo, "install")
    assert files_holding(home, key) == []
    cmem(repo, "uninstall")
    assert file.read_text() == text


def test_the_users_hooks_of_the_first_release_are_brought_up_to_date_unless_changed(repo, tmp_path):
    file, old = tmp_path / "user" / ".claude" / "settings.json", first_release_hooks()
    write(file, json.dumps(old | {"model": "opus"}))
    assert str(file) in hook(repo, "SessionStart")["systemMessage"]
    assert (read_json(file)["model"], "SubagentStart" in read_json(file)["hooks"]) == ("opus", True)
    del old["hooks"]["Stop"]
    write(file, json.dumps(old))
    assert (hook(repo, "SessionStart"), read_json(file)) == ({}, old)


def test_a_repos_hooks_of_the_first_release_stay_and_the_user_is_told_once(repo):
    cmem(repo, "install")
    write(repo / ".claude" / "settings.json", json.dumps(first_release_hooks()))
    commit(repo)
    assert "cmem install" in hook(repo, "SessionStart")["systemMessage"]
    assert (hook(repo, "SessionStart", "s2"), git(repo, "status", "--porcelain")) == ({}, "")
    assert findings(repo)["hooks"].startswith("warning: Missing")


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_the_same_command_runs_in_powershell(repo):
    write_entry(repo, "rule", "Never push to main.", type="constraint")
    command = [shutil.which("pwsh"), "-NoProfile", "-NonInteractive", "-Command", HOOK_COMMAND]
    for path, has_cmem in ((os.path.dirname(sys.executable), True), (str(repo), False)):
        result = subprocess.run(
            command,
            input=payload(repo, "SessionStart"),
            env=os.environ | {"PATH": os.pathsep.join([path, os.defpath])},
            capture_output=True,
            text=True,
            check=True,
        )
        assert (result.stdout.startswith('{"hook'), result.stderr) == (has_cmem, "")


def test_claude_codes_own_memory_is_found_from_a_worktree(repo, tmp_path):
    commit(repo)
    git(repo, "worktree", "add", "--quiet", tmp_path / "tree")
    name = re.sub("[^A-Za-z0-9]", "-", str(repo))
    (notes := tmp_path / "user" / ".claude" / "projects" / name / "memory").mkdir(parents=True)
    (notes / "MEMORY.md").write_text("- The office is in Leeds.")
    assert str(notes) in cmem(tmp_path / "tree", "install").stderr
