"""A pinned entry, or the team's, is retired only when somebody asks for that."""

import shlex
from functools import partial

import pytest

from claude_mem.core.entry import BY_CLAUDE
from tests.helpers import actions, cmem, contents, ids, user, write_entry

OLD, NEW = "The timeout is 30 s.", "The timeout is 60 s."


def by_add(memory):
    return memory.add(NEW)


def by_capture(memory):
    return memory.capture([user(f"Remember for the team: {NEW}")])[0]


def by_claude(memory):
    return memory.add(NEW, scope="project", source=BY_CLAUDE)


def by_share(memory):
    return memory.share(memory.add(NEW, scope="private").id)


def by_sharing_an_episode(memory):
    memory.capture([user("Why does the upload hang?")])
    return memory.share_episode(memory.episodes()[0].id, NEW)


UNREVIEWED = [by_capture, by_claude, by_share, by_sharing_an_episode]


def run_its_command(outcome, repo):
    cmem(repo, *shlex.split(outcome.reason.partition(": cmem ")[2]))


@pytest.mark.parametrize(
    ("write", "is_pinned"), [(by_add, True), *((write, False) for write in UNREVIEWED)]
)
def test_both_are_kept_and_the_reason_gives_the_command(memory, repo, write, is_pinned):
    old = memory.add(OLD, pinned=is_pinned)
    new = write(memory)
    assert (new.action, new.retired, new.similar[0]) == ("added", [], old.id)
    assert f"{old.id} is " + ("pinned" if is_pinned else "the team's") in new.reason
    assert ids(memory.recall(OLD).relevant) == [new.id, old.id]
    assert not memory.get(new.id).pinned
    run_its_command(new, repo)
    assert [(item.id, item.pinned) for item in memory.list()] == [(new.id, is_pinned)]


def test_a_dry_run_of_sharing_an_episode_tells_what_the_real_one_does(memory):
    old = memory.add(OLD)
    memory.capture([user("Why does the upload hang?")])
    share = partial(memory.share_episode, memory.episodes()[0].id)
    planned = share(f"{NEW} <private>Sam asked for it.</private>", dry_run=True)
    assert (planned.id, planned.content, planned.spared) == (None, NEW, [old.id])
    assert ids(memory.list()) == [old.id]
    new = share(NEW)
    again = share(NEW, dry_run=True)
    assert (new.reason, again.action, again.id) == (planned.reason, "duplicate", new.id)


def test_claude_replaces_the_teams_entry_by_naming_it_but_never_a_pinned_one(memory):
    team, pinned = memory.add(OLD), memory.add("Call me Sam.", scope="private", pinned=True)
    assert memory.add(NEW, supersedes=team.id, source=BY_CLAUDE).retired == [team.id]
    outcome = memory.add("Call me Max.", supersedes=pinned.id, source=BY_CLAUDE)
    assert (outcome.retired, memory.get(pinned.id).status) == ([], "live")
    assert f"--supersedes {pinned.id} --scope private" in outcome.reason


def test_a_correction_that_is_accepted_spares_a_pinned_entry(memory):
    old = memory.add(OLD, scope="private", pinned=True)
    (pending,) = memory.capture([user("Actually, the timeout is 60 s now.")])
    assert f"--supersedes {old.id}" in memory.accept(pending.id).reason
    assert len(memory.list()) == 2


def test_restoring_undoes_a_replacement_unless_the_successor_was_pinned_since(memory):
    old = memory.add(OLD)
    new = memory.add(NEW)
    memory.edit(new.id, pinned=True)
    restored = memory.restore(old.id)
    assert (restored.retired, memory.get(new.id).status) == ([], "live")
    assert memory.restore(old.id).id == restored.id
    pinned = memory.add("Call me Sam.", pinned=True)
    successor = memory.add("Call me Max.", supersedes=pinned.id)
    assert memory.restore(pinned.id).retired == [successor.id]


def test_an_import_retires_no_pinned_entry_that_came_from_elsewhere(memory, repo):
    memory.add(OLD, pinned=True)
    (repo / "CLAUDE.md").write_text(f"- {NEW}\n")
    assert actions(memory.import_files(repo / "CLAUDE.md")) == ["added"]
    assert sorted(contents(memory.list())) == sorted([OLD, NEW])


def test_tidying_merges_no_pinned_entry(memory, repo):
    write_entry(repo, "a", OLD, pinned=True)
    write_entry(repo, "b", OLD)
    assert [proposal.action for proposal in memory.tidy(apply=True)] == ["flag"]
    assert len(memory.list()) == 2
