"""A file's rules reach Claude before it changes the file, and hold up nothing else."""

import os

import pytest

from claude_mem.frontends.claude_code.commands import files_in
from tests.frontends.claude_code.test_hooks import imported_by_hook
from tests.helpers import write_entry
from tests.hooks import hook, payload, prompt, read, tool

RULE = "Every migration has a way down."
FROM_THE_CLIENT = {"prompt_id": "p1", "environment": {"CMEM_HOOKS": "2"}}


@pytest.fixture
def db(repo):
    write_entry(repo, "down", RULE, type="constraint", paths=["db/**"])
    (repo / "db").mkdir()
    for name in ("db/1.sql", "db/迁移 一.sql", "app.py"):
        (repo / name).touch()


def write(repo, file, content="x", **fields):
    return tool(repo, "Write", {"file_path": repo / file, "content": content}, **fields)


@pytest.mark.usefixtures("db", "either_way")
def test_the_first_write_waits_for_its_rule_and_no_other_does(repo):
    assert write(repo, "app.py") == (False, "")
    is_held, told = write(repo, "db/2.sql")
    assert (is_held, RULE in told) == (True, True)
    assert write(repo, "db/2.sql", "mended") == write(repo, "db/3.sql") == (False, "")
    assert tool(repo, "Bash", {"command": "sed -i s/a/b/ db/1.sql"}, "s2")[0]
    assert write(repo, "db/2.sql", agent_id="a-subagent")[0]


@pytest.mark.usefixtures("db")
def test_a_rule_that_claude_has_met_holds_nothing_up_and_nor_does_a_fact(repo):
    assert RULE in read(repo, "db/1.sql", "s1")
    assert RULE in prompt(repo, "add a column in db/1.sql", "s2")
    is_held, told = tool(repo, "Bash", {"command": "cat db/1.sql > copy.txt"}, "s3")
    assert (is_held, RULE in told) == (False, True)
    assert {write(repo, "db/1.sql", session=name) for name in ("s1", "s2", "s3")} == {(False, "")}
    write_entry(repo, "fact", "The app dates from 2019.", paths=["app.py"])
    is_held, told = write(repo, "app.py")
    assert (is_held, "2019" in told) == (False, True)


@pytest.mark.usefixtures("db")
def test_the_other_writes_of_the_same_answer_wait_too_but_none_twice(repo):
    held = [write(repo, f"db/{n}.sql", **FROM_THE_CLIENT)[0] for n in (2, 3, 3)]
    assert held == [True, True, False]
    assert hook(repo, "PostToolBatch") == {}
    assert write(repo, "db/4.sql", **FROM_THE_CLIENT) == (False, "")


def test_a_subfolders_claude_md_comes_with_a_read_but_too_late_for_a_write(repo, memory):
    (repo / "db").mkdir()
    (repo / "db" / "CLAUDE.md").write_text("- Never drop a column.\n")
    memory.import_files(repo)
    assert (read(repo, "db/1.sql"), write(repo, "db/1.sql")) == ("", (False, ""))
    assert write(repo, "db/1.sql", session="s2")[0]


@pytest.mark.usefixtures("db")
@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("echo x>>db/2.sql", ["db/2.sql"]),
        ("cat > 'db/迁移 二.sql' <<'EOF'\nit's > app.py\nEOF\nls", ["db/迁移 二.sql"]),
        ("cd db && sed -Ei.bak 's/a/b/' 1.sql", ["db/1.sql"]),
        ("perl -pi -e 's/a/b/' db/*.sql", ["db/*.sql"]),
        (r"date | sudo tee -a db/迁移\ 一.sql 2>&1 >/dev/null", ["db/迁移 一.sql"]),
        ("cp app.py db", ["db/app.py"]),
        ("git mv db/1.sql old.sql", ["db/1.sql", "old.sql"]),
        ("""uv run python -c "open('db/2.sql', 'w')" """, ["db/2.sql"]),
        ("python3 - <<EOF\nopen('db/1.sql', 'w')\nEOF", ["db/1.sql"]),
        ("git apply <<EOF\n--- a/db/1.sql\n+++ b/db/1.sql\nEOF", ["db/1.sql"]),
        ("npx prettier --write db/1.sql", ["db/1.sql"]),
        ("find db -type f -exec rm {} +", ["db"]),
        ("grep -rl x db | xargs sed -i s/a/b/", ["db"]),
        ("grep -rl x db | xargs rm", ["db"]),
        ('for f in db/*.sql; do echo >> "$f"; done', ["db/*.sql"]),
        ("Set-Content -Path db/2.sql", ["db/2.sql"]),
        ("sed -n 1,5p db/1.sql; grep -i '>' db/1.sql # > app.py", []),
        ("python app.py && git diff db/1.sql 2>/dev/null && wc -l < db/1.sql", []),
        ('git commit -m "rm db/1.sql > app.py"', []),
        ("echo 'never closed", []),
    ],
)
def test_the_files_that_a_command_changes(repo, line, changed):
    _, found = files_in(line, str(repo))
    assert found == [os.path.normpath(repo / name) for name in changed]


@pytest.mark.usefixtures("db")
@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "git status && make"}}),
        ("PostToolBatch", {}),
        ("InstructionsLoaded", {"file_path": "CLAUDE.md"}),
    ],
)
def test_a_call_that_names_no_file_opens_nothing_even_with_the_service_down(repo, event, fields):
    printed, modules = imported_by_hook(payload(repo, event, **fields))
    assert (printed, modules & {"msgspec", "typing", "pathlib"}) == ("", set())
