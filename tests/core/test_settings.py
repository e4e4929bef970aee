import json

import pytest

from claude_mem import InputError, Memory, StoreError
from tests.helpers import cmem, cmem_json, ids, read_json, write_entry


def write_settings(folder, **values):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(values, indent=2))


def test_each_layer_overrides_the_one_before(repo, home):
    write_settings(home, budget=600, relevant_limit=2, gate=1.1)
    write_settings(repo / ".claude-mem", format=1, budget=700, gate=1.2)
    values = cmem_json(repo, "config", CMEM_GATE=" 1.3 ")
    assert [values[name] for name in ("recall_limit", "relevant_limit", "budget", "gate")] == [
        8,
        2,
        700,
        1.3,
    ]


@pytest.mark.parametrize(
    "setting",
    [
        {"model": "http://127.0.0.1:1/v1"},
        {"budget": 100},
        {"preference_quota": 0},
        {"x": 1},
        {"gate": "\ud83c"},
    ],
)
def test_a_repo_cannot_set_what_is_personal_or_out_of_range(repo, monkeypatch, setting):
    monkeypatch.delenv("CMEM_MODEL")
    defaults = cmem_json(repo, "config")
    write_settings(repo / ".claude-mem", format=1, **setting)
    assert cmem_json(repo, "config") == defaults
    assert "config.json:3:" in cmem(repo, "check", status=1).stdout


@pytest.mark.parametrize("name", ["gate", "model"])
def test_a_setting_that_holds_half_a_character_is_named(repo, home, name):
    write_settings(home, **{name: "\ud83c"})
    with pytest.raises(InputError, match=f'"{name}" holds bytes or half characters'):
        Memory.open(repo)


def test_a_repos_gate_does_not_judge_personal_memory(repo):
    write_settings(repo / ".claude-mem", gate=1.5)
    write_entry(repo, "team", "Deploys happen on Tuesdays after the standup.")
    with Memory.open(repo) as memory:
        mine = memory.add("Deploys happen on Tuesdays after the review.", scope="private").id
        assert ids(memory.recall("deploys").relevant) == [mine]


def test_a_broken_repo_file_is_reported_and_the_rest_works(repo):
    (repo / ".claude-mem" / "config.json").write_text('{"format": 1,}')
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    result = cmem(repo, "search", "deploys")
    assert "Tuesdays" in result.stdout
    assert "config.json:1:" in result.stderr


def test_a_bad_personal_value_is_an_error_that_names_its_place(repo, home, monkeypatch):
    write_settings(home, budget="lots")
    with pytest.raises(InputError, match=r"config\.json:2: \"budget\""):
        Memory.open(repo)
    cmem(repo, "config", "budget", "--unset")
    monkeypatch.setenv("CMEM_GATE", "-1")
    with pytest.raises(InputError, match="CMEM_GATE"):
        Memory.open(repo)


def test_a_newer_format_is_refused(repo):
    write_settings(repo / ".claude-mem", format=2)
    with pytest.raises(StoreError, match="Upgrade"):
        Memory.open(repo)


def test_config_changes_one_key_and_hides_secrets(repo, home):
    write_settings(home, budget=600)
    cmem(repo, "config", "model_key", "made-up")
    cmem(repo, "config", "gate", "1.2", "--repo")
    assert read_json(home / "config.json") == {"budget": 600, "model_key": "made-up"}
    assert read_json(repo / ".claude-mem" / "config.json") == {"format": 1, "gate": 1.2}
    assert "made-up" not in cmem(repo, "config").stdout
    assert "personal" in cmem(repo, "config", "model", "a/b", "--repo", status=1).stderr
    assert "did you mean budget" in cmem(repo, "config", "budgit", "5", status=1).stderr
