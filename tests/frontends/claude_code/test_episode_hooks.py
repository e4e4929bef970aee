"""Episodes in Claude Code: what the hooks and the MCP server tell Claude, and the user."""

import pytest

from claude_mem.frontends.mcp import create_server
from claude_mem.service.pool import Pool
from tests.frontends.mcp_client import talk_to
from tests.helpers import assistant, cmem, files_holding, read_json, user, write_rows
from tests.hooks import eventually, hook, prompt, queued, say, serving, start, told
from tests.talks import ASKS_FOR_CAUSE, CAUSE, ROOT_CAUSE, rows_of, tool_rows

ERROR = (
    "Exit code 1\nTraceback (most recent call last):\n"
    '  File "{folder}/db.py", line {line}, in connect\n'
    "ImportError: libpq.so.5: cannot open shared object file: No such file or directory\n"
    "1 failed in {line}.3s"
)
SOLUTION = "The slim image lacks libpq, so I switched to psycopg-binary."


def worked(repo, rows, session="s1"):
    file = write_rows(repo.parent / f"{session}.jsonl", *rows)
    hook(repo, "SessionEnd", session, transcript_path=file)


def failed(repo, error, session="s2"):
    return told(repo, "PostToolUseFailure", session, tool_name="Bash", error=error)


@pytest.fixture
def call(repo):
    pool = Pool(watch=False)
    yield lambda tool, **arguments: talk_to(create_server(repo, pool), (tool, arguments))[0]
    pool.close()


@pytest.mark.usefixtures("either_way")
def test_tomorrows_conversation_is_told_where_things_stopped_and_why(repo):
    edit = tool_rows("s1", "Edit", {"file_path": str(repo / "export.py")}, "Done.")
    rows = rows_of(ROOT_CAUSE, "s1")
    worked(repo, [*rows[:2], *edit, *rows[2:]])
    briefing = start(repo, "s2")
    assert "where the last conversation stopped, edited export.py" in briefing
    assert "remember tool" in briefing
    assert [CAUSE in prompt(repo, ASKS_FOR_CAUSE, "s2") for _ in range(2)] == [True, False]
    assert CAUSE in prompt(repo, "continue where we left off", "s3")
    assert start(repo, "s4", "resume") == prompt(repo, ASKS_FOR_CAUSE, "s1") == ""
    assert start(repo, "s1", "compact") == ""
    assert CAUSE in prompt(repo, ASKS_FOR_CAUSE, "s1")


def test_the_last_answer_is_kept_though_it_reaches_the_transcript_after_the_hook(
    repo, memory, home
):
    *earlier, last = rows_of(ROOT_CAUSE[:3], "s1")
    file = write_rows(repo.parent / "s1.jsonl", *earlier)
    with serving(repo):
        hook(repo, "Stop", transcript_path=file, last_assistant_message=ROOT_CAUSE[2]["content"])
        prompt(repo, "something else", "s2")
        assert (len(queued(home)), memory.episodes()) == (1, [])
        write_rows(file, last, mode="a")
        eventually(lambda: not queued(home))
    assert CAUSE in memory.recall(ASKS_FOR_CAUSE).text


@pytest.mark.usefixtures("either_way")
def test_a_failed_command_is_told_how_an_earlier_job_solved_its_error(repo, home):
    error = ERROR.format(folder="/srv/old", line=12)
    slip = "Exit code 2\nls: cannot access 'fixturs': No such file or directory"
    opening, answer = rows_of([user("get CI green"), assistant(SOLUTION)], "s1")
    failure = tool_rows("s1", "Bash", {"command": "pytest"}, error, is_error=True)
    worked(repo, [opening, *failure, answer])
    opening, answer = rows_of([user("list the samples"), assistant("There are nine.")], "s0")
    failure = tool_rows("s0", "Bash", {"command": "ls"}, slip, is_error=True)
    worked(repo, [opening, *failure, answer], "s0")
    start(repo, "s2")
    again = ERROR.format(folder="/home/new/tree", line=40)
    assert [SOLUTION in failed(repo, again) for _ in range(2)] == [True, False]
    for other in (slip, "Exit code 1", "Exit code 1\n3 failed in 2.0s", "KeyError: 'tenant_id'"):
        assert failed(repo, other, "s3") == ""
    assert files_holding(home, "shared object") == []


def test_an_error_that_the_user_pasted_is_known_again(repo, memory):
    memory.capture([user(f"CI says:\n{ERROR.format(folder='/a', line=1)}"), assistant(SOLUTION)])
    assert SOLUTION in failed(repo, ERROR.format(folder="/b", line=7))


@pytest.mark.parametrize(
    ("said", "place"),
    [
        ("Remember that the zebra is fed at noon.", "private memory"),
        ("Never feed the zebra in this repo.", "in git"),
        ("From now on, call me zebra.", "all your projects"),
        ("We decided to feed the zebra hay.", "inbox"),
    ],
)
def test_one_line_tells_the_user_of_a_new_entry_and_where_it_went(repo, said, place):
    say(repo, said)
    (line,) = hook(repo, "SessionStart", "s2")["systemMessage"].splitlines()
    assert ("zebra" in line, place in line) == (True, True)
    assert "systemMessage" not in hook(repo, "SessionStart", "s3")


def test_one_line_tells_the_user_what_forget_that_removed(repo):
    say(repo, "Remember that the zebra is fed at noon.")
    say(repo, "Forget that.")
    (line,) = hook(repo, "SessionStart", "s2")["systemMessage"].splitlines()
    assert ("and 1 memory." in line, "zebra" in line) == (True, False)


@pytest.mark.parametrize("server", ["mcp__cmem__", "mcp__plugin_cmem_cmem__", "mcp__other__"])
@pytest.mark.parametrize("scope", [None, "private", "project", "global"])
def test_only_a_private_save_needs_no_permission(repo, server, scope):
    given = {"content": "Totals are cents."} | ({"scope": scope} if scope else {})
    reply = hook(repo, "PreToolUse", tool_name=f"{server}remember", tool_input=given)
    is_allowed = reply.get("hookSpecificOutput", {}).get("permissionDecision") == "allow"
    assert is_allowed == ("cmem" in server and scope in (None, "private"))


def test_what_claude_saves_is_shown_to_the_user_unless_it_is_forgotten_first(repo, call, home):
    call("remember", content="Totals are cents.")
    call("remember", content="The zebra is fed at noon.")
    cmem(repo, "forget", "zebra")
    shown = hook(repo, "PostToolUse", tool_name="mcp__cmem__remember")["systemMessage"]
    assert 'Claude saved "Totals are cents." in your private memory' in shown
    assert ("zebra" in shown, files_holding(home, "zebra")) == (False, [])


def test_claude_can_search_episodes_and_open_one(memory, call):
    memory.capture([*ROOT_CAUSE, assistant("A long report. " * 400)], "s1")
    (episode,) = memory.episodes()
    assert CAUSE in call("recall", query=ASKS_FOR_CAUSE)
    assert f"{episode.id}] > Claude: All 14 pass." in call("recall", query="pass", loose=True)
    assert "  > Claude: Let me read the exporter.\n" in call("recall", query=episode.id)
    assert "No episode has the id" in call("recall", query="ep-0000000000")


def test_a_very_long_episode_is_opened_by_its_ends(memory, call):
    steps = [assistant(f"Step {n} of the export. " + "详细说明" * 900) for n in range(150)]
    memory.capture([ROOT_CAUSE[0], *steps, ROOT_CAUSE[2]], "s1")
    text = call("recall", query=memory.episodes()[0].id)
    assert ("keepalive" in text, len(text) < 25_000) == (True, True)


def test_installing_again_brings_the_hooks_of_an_older_install_up_to_date(repo):
    cmem(repo, "install")
    settings = read_json(file := repo / ".claude" / "settings.json")
    old = {name: groups[:1] for name, groups in settings["hooks"].items() if "Post" not in name}
    write_rows(file, settings | {"hooks": old})
    assert "Run `cmem install`" in cmem(repo, "doctor", status=1).stdout
    cmem(repo, "install")
    assert read_json(file) == settings
