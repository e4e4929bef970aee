"""The planner by itself, and requests that are planned in a row."""

import pytest

from claude_mem.core.entry import Entry, Record, utc_now
from claude_mem.core.snapshot import Records, Snapshot
from claude_mem.write.compare import Relation
from claude_mem.write.plan import Neighbour, plan_for
from claude_mem.write.request import WriteRequest
from tests.helpers import actions, contents, user

NEW = Entry("The timeout is 60 s.")


def stored(key, scope="private", shelf="entries", **fields):
    return Record(f"e{key}", scope, shelf, str(key), Entry(f"Old {key}.", **fields), key=key)


def planned(records, entry=NEW, origin="add", relation=Relation.REPLACES, **options):
    snapshot = Snapshot(Records({record.key: record for record in records}), utc_now())
    neighbours = [Neighbour(record, relation) for record in records]
    request = WriteRequest(entry, "private", origin, **options)
    return plan_for(request, neighbours, snapshot, utc_now())


@pytest.mark.parametrize(
    ("old", "is_retired"),
    [
        (stored(1), True),
        (stored(1, type="task"), False),
        (stored(1, paths=("web/",)), False),
        (stored(1, scope="global"), False),
        (stored(1, pinned=True), False),
    ],
)
def test_words_retire_only_an_entry_of_the_same_scope_kind_and_files(old, is_retired):
    plan = planned([old])
    assert (plan.retired, plan.similar) == (([old], []) if is_retired else ([], [old]))


def test_words_that_fit_several_entries_retire_only_those_that_are_named():
    both = [stored(1), stored(2)]
    assert planned(both).retired == []
    assert planned(both, outdates=both).retired == both
    assert planned(both, replaces=both[:1]).retired == both[:1]


@pytest.mark.parametrize("origin", ["import", "restore", "tidy"])
def test_what_nobody_has_just_said_retires_nothing_by_its_words(origin):
    assert planned([stored(1), stored(2, shelf="inbox")], origin=origin).retired == []


def test_an_old_conversation_does_not_retire_even_what_claude_names():
    old, said = stored(1, created_at=utc_now()), NEW.replace(source={"at": "2020-01-01"})
    assert planned([old], said, "capture", outdates=[old]).retired == []


def test_an_inference_only_promises_to_retire_a_live_entry_and_drops_a_pending_one():
    live, pending = stored(1), stored(2, shelf="inbox")
    plan = planned([live, pending], origin="inference")
    assert (plan.action, plan.supersedes, plan.retired) == ("pending", [live, pending], [pending])


def test_a_successor_matters_where_and_when_the_old_entry_did():
    old = stored(1, type="constraint", cues=("slow calls",), paths=("api/",), pinned=True)
    entry = planned([old], replaces=[old], is_typed=False).entry
    assert entry == old.entry.replace(content=NEW.content)


def test_an_episode_that_was_suggested_and_archived_is_not_suggested_again():
    plan = planned([stored(1, shelf="archive")], origin="suggestion", relation=Relation.SAME)
    assert plan.action == "rejected"


def test_a_dry_run_tells_what_the_real_run_does(memory):
    memory.add("The timeout is 10 s.", scope="private")
    values = (30, 30, 60, 10)
    talk = [user(f"Remember that the timeout is {value} s.") for value in values]
    expected = ["superseded", "duplicate", "superseded", "superseded"]
    planned = memory.capture(talk, "s1", dry_run=True)
    assert (actions(planned), {outcome.id for outcome in planned}) == (expected, {None})
    assert contents(memory.list(all=True)) == ["The timeout is 10 s."]
    assert actions(memory.capture(talk, "s1")) == expected
