"""Nothing reaches the team, and so git, unless somebody says so."""

import pytest

from claude_mem import InputError, Memory
from tests.helpers import contents, git, user, write_rows


@pytest.fixture
def eve(repo):
    with Memory.open(repo, user="eve") as opened:
        yield opened


def import_rules(memory, folder):
    (file := folder / "CLAUDE.md").write_text("- The dose is 5 mg.\n")
    return memory.import_files(file)


def import_export(memory, folder):
    row = {"id": "dose", "content": "The dose is 5 mg.", "format": 1, "shelf": "entries"}
    return memory.import_files(write_rows(folder / "all.jsonl", row | {"scope": "project"}))


@pytest.mark.parametrize(
    "write",
    [
        lambda memory, _: [memory.add("My dose is 5 mg.")],
        lambda memory, _: memory.capture([user("Remember for the team: the dose is 5 mg.")]),
        import_rules,
        import_export,
    ],
)
def test_a_named_user_writes_their_own_memory(eve, repo, tmp_path, write):
    assert [outcome.scope for outcome in write(eve, tmp_path)] == ["private"]
    assert "5 mg" in eve.recall("what is the dose in mg").text
    assert git(repo, "status", "--porcelain") == ""
    for other in ("bob", None):
        with Memory.open(repo, user=other) as memory:
            assert memory.recall("what is the dose in mg").text == ""


def test_a_named_user_reaches_the_team_only_by_saying_so(eve, memory):
    old = eve.add("The office is in Leeds.", scope="project")
    with pytest.raises(InputError, match='scope "project"'):
        eve.add("I work in York.", supersedes=old.id)
    assert contents(memory.list()) == ["The office is in Leeds."]


def test_a_named_user_needs_no_store(tmp_path):
    with Memory.open(tmp_path / "user", user="eve") as memory:
        assert memory.add("My dose is 5 mg.").scope == "global"


def test_personal_files_are_imported_as_private(memory, repo, tmp_path):
    (notes := tmp_path / "memory").mkdir()
    (notes / "MEMORY.md").write_text("- The user runs a bakery.\n")
    (notes / "habits.md").write_text("- Reviews happen after lunch.\n")
    (repo / "CLAUDE.local.md").write_text("- My sandbox is in Ireland.\n")
    (repo / "CLAUDE.md").write_text("- Builds are cached.\n")
    entity = {"type": "entity", "name": "Cat", "entityType": "pet", "observations": ["Is grey"]}
    graph = write_rows(tmp_path / "memory.jsonl", entity)
    outcomes = memory.import_files(notes, repo / "CLAUDE.local.md", repo / "CLAUDE.md", graph)
    assert [one.scope for one in outcomes].count("private") == 4
    assert contents(memory.list(scope="project")) == ["Builds are cached."]
    assert [one.scope for one in memory.import_files(graph, scope="project")] == ["project"]
