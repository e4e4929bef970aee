"""When a protected entry is kept beside a new one, each front end asks what should hold."""

import shlex

from claude_mem.core.workspace import Workspace
from claude_mem.frontends.mcp import Tools
from claude_mem.service import notices
from claude_mem.service.pool import Pool
from tests.helpers import cmem, contents, user

OLD, NEW = "The timeout is 30 s.", "The timeout is 60 s."
ASKING = "is pinned, so it was kept too. To replace it: "


def test_the_command_line_prints_a_command_that_settles_it(repo, memory):
    memory.add(OLD, pinned=True)
    printed = cmem(repo, "add", NEW).stdout
    assert len(memory.list()) == 2
    cmem(repo, *shlex.split(printed.partition(ASKING)[2].splitlines()[0])[1:])
    assert contents(memory.list()) == [NEW]


def test_claude_and_the_user_are_told_when_the_tool_spares_one(repo, memory):
    old, pool = memory.add(OLD, pinned=True, scope="private"), Pool(watch=False)
    answer = Tools(repo, pool).remember(NEW, supersedes=[old.id])
    pool.trim(0)
    assert ASKING in answer
    assert "call remember again with the same" not in answer
    assert ASKING in "".join(notices.take(Workspace.find(repo)))


def test_the_user_is_told_when_a_capture_spares_the_teams(repo, memory):
    team, workspace = memory.add(OLD), Workspace.find(repo)
    outcomes = memory.capture([user("Remember for the team: the timeout is 60 s.")], "s1")
    notices.leave_captured(workspace, outcomes)
    assert f"{team.id} is the team's" in "".join(notices.take(workspace))
