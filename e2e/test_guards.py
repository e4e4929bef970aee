"""A breach never happens, and Claude is told enough to put it right."""

import json

import pytest

from e2e.helpers import converse, tool_call
from e2e.test_delivery import PLUGIN, commit, counts
from tests.enforce.conftest import GEN, LOGGER, PNPM, guard, put
from tests.messages_server import message

TRUSTING = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
REFUSED = "cmem refused this call"


@pytest.fixture
def installed(client):
    client.run("cmem", "install", "--no-learn")
    guard(client.repo, "gen", GEN, ["gen/**"], edit=True)
    guard(client.repo, "pnpm", PNPM, command=["npm install"])
    guard(client.repo, "logger", LOGGER, ["src/**"], code=["print($$$)"])
    put(client.repo, "gen/api.py", "x = 1\n")
    commit(client)
    return client


def last_result(request):
    blocks = (b for one in request["messages"] for b in one["content"] if isinstance(b, dict))
    return json.dumps([block for block in blocks if block["type"] == "tool_result"][-1])


def then(look, answer):
    """The scripted model looks at its request, and at the disk, before it answers."""

    def respond(request):
        look(request)
        return answer

    return respond


@pytest.mark.parametrize("by", ["Claude", "a subagent"])
def test_a_forbidden_write_never_reaches_the_disk_and_its_correction_does(installed, by):
    file, seen = installed.repo / "src" / "app.py", []
    task = {"description": "Write", "prompt": "Write it.", "run_in_background": False}
    installed.model.script.extend(
        [
            *[tool_call("Agent", **task)] * (by == "a subagent"),
            tool_call("Write", file_path=str(file), content="print(1)\n"),
            then(
                lambda request: seen.extend([file.exists(), last_result(request)]),
                tool_call("Write", file_path=str(file), content="log.info(1)\n"),
            ),
        ]
    )
    installed.ask("Go on.", *TRUSTING, *PLUGIN)
    assert (seen[0], LOGGER in seen[1], "src/app.py:1: print(1)" in seen[1]) == (False, True, True)
    assert file.read_text() == "log.info(1)\n"
    assert json.loads(installed.run("cmem", "guards", "--json"))[0]["stopped"] == 1


def test_edit_and_the_notebook_tool_are_refused_too(installed):
    cell = {"id": "a", "cell_type": "code", "source": ["x = 1"], "outputs": [], "metadata": {}}
    texts = {"a.py": "x = 1\n", "a.ipynb": json.dumps({"cells": [cell], "metadata": {}})}
    code, notebook = (put(installed.repo, f"src/{name}", text) for name, text in texts.items())
    installed.model.script.extend(
        [
            *(tool_call("Read", file_path=str(file)) for file in (code, notebook)),
            tool_call("Edit", file_path=str(code), old_string="1", new_string="print(1)"),
            tool_call(
                "NotebookEdit", notebook_path=str(notebook), cell_id="a", new_source="print()"
            ),
        ]
    )
    installed.ask("Go on.", *TRUSTING)
    assert counts(installed, REFUSED) == [0, 0, 0, 1, 2]
    assert [code.read_text(), notebook.read_text()] == [*texts.values()]


def test_a_forbidden_command_never_runs_and_its_correction_does(installed):
    seen = []
    installed.model.script.extend(
        [
            tool_call("Bash", command="touch ran && npm install"),
            then(
                lambda request: seen.append(last_result(request)),
                tool_call("Bash", command='echo "npm install" > said'),
            ),
        ]
    )
    installed.ask("Go on.", *TRUSTING)
    assert PNPM in seen[0]
    assert [(installed.repo / name).exists() for name in ("ran", "said")] == [False, True]


@pytest.mark.parametrize("status", [0, 1])
def test_a_guarded_file_that_a_command_changed_is_in_the_next_request(installed, status):
    put(installed.repo, "fix.sh", f"echo 'x = 2' > gen/api.py; exit {status}")
    installed.model.script.extend([tool_call("Bash", command=one) for one in ("sh fix.sh", "make")])
    installed.ask("Go on.", *TRUSTING, *PLUGIN)
    assert counts(installed, "gen/api.py: not to be changed by hand") == [0, 1, 1]


@pytest.mark.parametrize("behaviour", ["allow", "deny"])
@pytest.mark.parametrize("way", ["tool", "command"])
def test_the_user_is_asked_before_a_guard_is_lifted_though_all_is_allowed(
    installed, behaviour, way
):
    settings, asked = {"permissions": {"allow": ["mcp__cmem", "Bash"]}}, []
    put(installed.repo, ".claude/settings.local.json", json.dumps(settings))
    calls = {
        "tool": tool_call("mcp__cmem__archive", id="pnpm"),
        "command": tool_call("Bash", command="cmem archive pnpm"),
    }
    installed.model.script.extend(
        [tool_call("Bash", command="touch a"), calls[way], message("Done.")]
    )

    def decide(given):
        asked.append(given)
        return {"behavior": behaviour, "updatedInput": given, "message": "No."}

    converse(installed, ["Go on."], decide)
    assert (len(asked), "pnpm" in str(asked)) == (1, True)
    assert (installed.repo / ".claude-mem/entries/pnpm.json").exists() == (behaviour == "deny")
