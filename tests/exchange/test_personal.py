"""Nobody's own files reach the team's git unless they say so."""

from pathlib import Path

import pytest

from tests.helpers import commit, contents, files_holding, git, new_repo, write_rows

MINE = "My sandbox is called heron."


def write(file, text=MINE):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def scopes(outcomes):
    return {outcome.content: outcome.scope for outcome in outcomes}


@pytest.mark.parametrize(
    "name",
    [
        "CLAUDE.local.md",
        "web/AGENTS.override.md",
        ".cursor/rules/me.local.mdc",
        ".git/notes.md",
        "~/.claude/CLAUDE.md",
        "~/.claude/rules/me.md",
        "~/.codex/AGENTS.md",
        "~/Documents/Cline/Rules/me.md",
        "~/notes.md",
        "../somebody/.gemini/GEMINI.md",
    ],
)
def test_a_file_is_personal_by_its_name_or_place(repo, memory, name):
    file = write(repo / Path(name).expanduser())
    assert scopes(memory.import_files(file)) == {MINE: "private"}
    assert files_holding(repo / ".claude-mem", "heron") == []
    assert scopes(memory.import_files(file, scope="project")) == {MINE: "project"}


@pytest.mark.parametrize(
    ("ignore_file", "pattern", "name"),
    [
        (".gitignore", "CLAUDE.md", "CLAUDE.md"),
        (".gitignore", ".cursor/", ".cursor/rules/me.mdc"),
        (".gitignore", "/.claude/*", ".claude/rules/deep/我的.md"),
        ("web/.gitignore", "AGENTS.md", "web/AGENTS.md"),
        (".git/info/exclude", ".windsurfrules", ".windsurfrules"),
        ("~/.config/git/ignore", "GEMINI.md", "GEMINI.md"),
    ],
)
def test_a_file_that_git_ignores_is_personal(repo, memory, monkeypatch, ignore_file, pattern, name):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    write(repo / Path(ignore_file).expanduser(), pattern)
    write(repo / ".cursorrules", "Use tabs.")
    assert scopes(memory.import_files(write(repo / name), dry_run=True)) == {MINE: "private"}
    assert scopes(memory.import_files(repo)) == {MINE: "private", "Use tabs.": "project"}


def test_a_tracked_file_is_the_teams_whatever_is_ignored(repo, memory):
    write(repo / "CLAUDE.md")
    commit(repo)
    write(repo / ".gitignore", "*.md")
    assert scopes(memory.import_files(repo)) == {MINE: "project"}


def test_a_file_that_another_repo_ignores_is_personal(tmp_path, memory):
    write(new_repo(tmp_path / "other") / ".gitignore", "CLAUDE.md")
    mine, theirs = write(tmp_path / "other/CLAUDE.md"), write(tmp_path / "other/AGENTS.md", "Tabs.")
    assert scopes(memory.import_files(mine, theirs)) == {MINE: "private", "Tabs.": "project"}


def test_a_link_is_personal_if_either_end_is(repo, tmp_path, memory):
    (own := Path("~/.claude").expanduser()).mkdir(parents=True, exist_ok=True)
    git(write(tmp_path / "dotfiles" / "claude.md").parent, "init", "--quiet")
    (own / "CLAUDE.md").symlink_to(tmp_path / "dotfiles" / "claude.md")
    (repo / "AGENTS.md").symlink_to(write(repo / "CLAUDE.local.md", "I work nights."))
    outcomes = memory.import_files(own / "CLAUDE.md", repo / "AGENTS.md")
    assert scopes(outcomes) == {MINE: "private", "I work nights.": "private"}


def test_the_memory_servers_graph_is_personal_even_in_the_repo(repo, memory):
    row = {"type": "entity", "name": "Ann", "observations": ["Is vegan"]}
    outcomes = memory.import_files(write_rows(repo / "memory.jsonl", row))
    assert scopes(outcomes) == {"Ann: Is vegan": "private"}


def test_an_include_is_personal_if_it_is_or_only_personal_files_have_it(repo, memory):
    write(repo / ".gitignore", "mine.md")
    write(repo / "CLAUDE.local.md", "@scratch.md\n@team.md")
    write(repo / "CLAUDE.md", "@mine.md\n@team.md")
    for name, text in (("mine", MINE), ("scratch", "I work nights."), ("team", "Use tabs.")):
        write(repo / f"{name}.md", text)
    assert scopes(memory.import_files(repo / "CLAUDE.local.md", repo / "CLAUDE.md")) == {
        MINE: "private",
        "I work nights.": "private",
        "Use tabs.": "project",
    }


def test_a_repos_file_includes_nothing_from_outside_it(repo, tmp_path, memory, caplog):
    own = write(Path("~/.claude/mine.md").expanduser())
    (repo / "link.md").symlink_to(write(tmp_path / "outside.md"))
    write(repo / "CLAUDE.md", f"Use tabs.\n\n@~/.claude/mine.md\n@../outside.md\n@link.md\n@{own}")
    assert contents(memory.import_files(repo / "CLAUDE.md")) == ["Use tabs."]
    assert "left out ~/.claude/mine.md" in caplog.text


def test_a_scope_that_is_given_for_a_folder_sweeps_no_personal_file_along(repo, memory):
    write(repo / "CLAUDE.local.md")
    write(repo / "CLAUDE.md", "Use tabs.")
    outcomes = memory.import_files(repo, scope="project")
    assert scopes(outcomes) == {MINE: "private", "Use tabs.": "project"}
