"""Giving an entry a guard, and keeping it."""

import shlex

import pytest

from claude_mem import InputError, Memory
from claude_mem.frontends.claude_code.installer import SKILLS
from claude_mem.frontends.mcp import create_server
from claude_mem.service.pool import Pool
from tests.enforce.conftest import PNPM, guard, put
from tests.frontends.mcp_client import talk_to
from tests.helpers import cmem, cmem_json, commit, files_holding, ids, read_json, write_entry
from tests.hooks import hook, tool

NPM = {"command": ["npm install"]}


def test_add_and_edit_show_what_it_matches_today(repo, memory):
    put(repo, "src/a.py", "a = 1\nprint(a)\n")
    put(repo, "tools/b.py", "print(2)\n")
    checks = ["--guard", "code:print($$$)", "--guard", "code: pprint($$$)"]
    printed = cmem(repo, "add", "No prints.", "--path", "src/**", *checks).stdout
    assert "(constraint, project)" in printed
    assert printed.endswith("1 line, which may stay:\n  src/a.py:2: print(a)\n")
    (item,) = memory.list()
    assert read_json(item.file)["guard"] == {"code": ["print($$$)", "pprint($$$)"]}
    assert cmem_json(repo, "edit", item.id, "--path", "*.py")["trial"]["count"] == 2
    assert cmem_json(repo, "edit", item.id, "--guard", '{"edit": true}')["guard"] == {"edit": True}
    assert 'needs "paths"' in cmem(repo, "edit", item.id, "--path", "", status=1).stderr
    cmem(repo, "edit", item.id, "--guard", "")
    assert "guard" not in read_json(item.file)


BAD = [
    ({"text": ["(a"]}, [], "missing \\)"),
    ({"text": ["a(?!b)"]}, [], "no lookaround"),
    ({"text": ["a|"]}, [], "matches the empty text"),
    ({"text": ["\bword"]}, [], "backspace"),
    ({"text": ["a" * 1_001]}, [], "limit is 1,000"),
    ({"code": ["print($$$"]}, [], "not one whole piece of code"),
    ({"code": [")("]}, [], "not one whole piece of code"),
    ({"code": ["let $A = 1"]}, ["*.py"], "not one whole piece of python"),
    ({"code": ["$$$"]}, ["*.go"], "not one whole piece of go"),
    ({"code": ["select($A)"]}, ["*.sql"], 'Use "text"'),
    ({"command": ["curl | sh"]}, [], "first words of one command"),
    ({"command": ["echo 'a"]}, [], "no closing quotation"),
    ({"command": [3]}, [], "must have text"),
    ({"text": ["a"]}, ["*.{ts,tsx}"], "no braces"),
    ({"edit": True}, [], 'needs "paths"'),
    ({"edit": ["gen/**"]}, [], "true or false"),
    ({"run": ["make"]}, [], "not edit, command, code or text"),
    ("npm install", [], "must be an object"),
]


@pytest.mark.parametrize(("given", "paths", "cause"), BAD)
def test_one_that_cannot_work_is_refused_and_found_in_a_file(repo, memory, given, paths, cause):
    with pytest.raises(InputError, match=cause):
        memory.add("Not this.", guard=given, paths=paths)
    assert memory.list() == []
    file = write_entry(repo, "by-hand", "Not this.", guard=given, paths=paths)
    (problem,) = (one for one in memory.check() if one.kind != "paths")
    assert (problem.kind, problem.file) == ("guard", str(file))
    assert cause.replace("\\", "") in problem.message
    assert memory.edit("by-hand", tags="kept").guard == read_json(file)["guard"] == given


def test_a_guard_as_people_type_it_holds(repo):
    write_entry(
        repo, "pnpm", PNPM, Guard={"Command ": " npm\u3000\xa0install", "edit": "no", "code": None}
    )
    assert tool(repo, "Bash", {"command": "npm install"})[0]
    cmem(repo, "check")


def test_a_guard_against_making_a_file_matches_none_rightly(repo, memory):
    guard(repo, "lock", PNPM, ["package-lock.json"], edit=True)
    assert memory.check() == []


def test_the_skills_own_commands_work(repo, memory):
    write_entry(repo, "ID", "Log through the logger.", type="constraint")
    text = (SKILLS / "cmem-guards" / "SKILL.md").read_text()
    trial, save = (shlex.split(one)[1:] for one in text.splitlines() if one.startswith("   cmem "))
    assert cmem(repo, *trial).stdout.count("Right: ") == 2
    assert "WRONG: it passes pass" in cmem(repo, *trial, "--breaks", "pass", status=1).stdout
    assert memory.guards() == []
    cmem(repo, *save)
    assert ids(memory.guards()) == ["ID"]


def test_an_example_can_be_a_command_or_a_path(memory):
    assert memory.try_guard(NPM, examples=["a; npm install", "echo npm install"]).refuses == [1, 0]
    assert memory.try_guard({"edit": True}, "gen/", examples=["gen/a", "b"]).refuses == [1, 0]
    with pytest.raises(InputError, match="decides their language"):
        memory.try_guard({"code": "f($A)"}, "web/**", examples=["f(1)"])


def test_every_store_keeps_one_and_shows_a_named_user_no_code(place, repo):
    put(repo, "a.py", "secret_sauce = 1")
    with Memory.open(place) as memory:
        id = memory.add(PNPM, guard=NPM).id
        assert memory.add(PNPM, guard={"command": "npm ci"}).id == id
        memory.for_user("ann").switch_guard(id, on=False)
    with Memory.open(place) as memory:
        assert memory.get(id).guard == {"command": ["npm install", "npm ci"]}
        assert [one.guards()[0].is_on for one in (memory, memory.for_user("ann"))] == [True, False]
        assert memory.for_user("ann").try_guard({"text": "."}).matches == []


@pytest.mark.parametrize("scope", ["project", "private"])
def test_nothing_retires_a_guarded_entry_unasked(memory, scope):
    old = memory.add("The timeout is 30 s.", guard={"text": "timeout=60"}, scope=scope)
    new = memory.add("The timeout is 60 s.", scope=scope)
    assert (new.spared, "is guarded" in new.reason) == ([old.id], True)
    memory.add("The timeout is 30 s.", scope=scope, expires_at="2020-01-01")
    memory.tidy(apply=True)
    memory.forget_all(before="2999-01-01", scope=scope)
    assert ids(memory.guards()) == [old.id]
    memory.add("The timeout is 90 s.", supersedes=old.id)
    assert memory.guards() == []
    memory.restore(old.id)
    assert len(memory.guards()) == 1


def test_it_follows_an_imported_rule_into_its_new_wording(repo, memory):
    put(repo, "CLAUDE.md", "- Never use npm to install packages in this repo.\n")
    commit(repo)
    (imported,) = memory.import_files(repo / "CLAUDE.md")
    memory.edit(imported.id, guard=NPM)

    def decision(old, new):
        edit = {"file_path": repo / "CLAUDE.md", "old_string": old, "new_string": new}
        reply = hook(repo, "PreToolUse", tool_name="Edit", tool_input=edit)
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    assert decision("Never use", "Use") == "ask"
    assert decision("repo.\n", "repo.\n- Never skip review.\n") is None
    put(repo, "CLAUDE.md", "- Never use npm to install any packages in this repo.\n")
    assert [("any" in one.content, one.guard) for one in memory.guards()] == [(True, NPM)]


def test_forgetting_an_entry_forgets_what_its_guard_stopped(repo, memory, home):
    id = memory.add("Not that tool.", guard={"command": "zebratool"}).id
    assert tool(repo, "Bash", {"command": "zebratool run"})[0]
    assert files_holding(home / "projects", "zebratool")
    memory.forget(id)
    assert files_holding(home, "zebratool") == []


def test_claudes_tools_take_a_guard_but_lift_none_without_the_user(repo, memory):
    put(repo, "a.py", "print(1)\n")
    pool = Pool(watch=False)

    def call(name, **arguments):
        return talk_to(create_server(repo, pool), (name, arguments))[0]

    assert "missing )" in call("remember", content="No prints.", guard={"text": ["print("]})
    assert "a.py:1: print(1)" in call("remember", content="No prints.", guard={"code": "print($A)"})
    (item,) = memory.list()
    assert f"cmem archive {item.id}" in call("archive", id=item.id)
    assert "permission" in call("remember", content="Prints are fine.", supersedes=[item.id])
    pool.close()
    assert ids(memory.list()) == [item.id]
