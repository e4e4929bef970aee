"""Superseding, archiving, restoring, forgetting and expiry, in every stored scope."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from claude_mem import InputError, MemError, Memory, NotFoundError, StoreError
from tests.helpers import contents, files_holding, ids, new_repo, read_json, user, write_entry

every_scope = pytest.mark.parametrize("scope", ["project", "private", "global"])


def statuses(memory):
    return {item.id: item.status for item in memory.list(all=True)}


def chain(memory, scope="project"):
    made = []
    for seconds in (30, 60, 90):
        made.append(
            memory.add(f"The timeout is {seconds} s.", scope=scope, supersedes=made[-1:]).id
        )
    return made


@every_scope
def test_only_the_newest_value_is_recalled_and_history_has_all(memory, scope):
    made = chain(memory, scope)
    assert contents(memory.recall("what is the timeout").relevant) == ["The timeout is 90 s."]
    assert ids(memory.history(made[1])) == made
    assert [statuses(memory)[name] for name in made] == ["superseded", "superseded", "live"]
    assert len(memory.search("timeout", archived=True)) == 3
    assert ids(memory.recall("timeout", archived=True).relevant) == made[2:]


def test_the_old_file_moves_unchanged_and_leaves_a_gitkeep(repo, memory):
    file = write_entry(
        repo, "ops/old", "The timeout is 30 s.", type="Constraint", cues="slow calls"
    )
    before = file.read_bytes()
    outcome = memory.add("The timeout is 60 s.", supersedes="old")
    assert (outcome.action, outcome.retired, outcome.type) == ("superseded", ["old"], "constraint")
    assert memory.get(outcome.id).cues == ["slow calls"]
    assert (repo / ".claude-mem/archive/ops/old.json").read_bytes() == before
    assert [other.name for other in file.parent.iterdir()] == [".gitkeep"]


def test_an_ancestor_is_not_recalled_wherever_its_file_is(repo, memory):
    write_entry(repo, "first", "The timeout is 30 s.")
    write_entry(repo, "second", "The timeout is 60 s.", shelf="archive", supersedes=["FIRST"])
    write_entry(repo, "third", "The timeout is 90 s.", supersedes=["second", "names-nothing"])
    assert ids(memory.search("timeout")) == ["third"]
    assert memory.check() == []


def test_entries_that_supersede_each_other_stay_visible(repo, memory):
    write_entry(repo, "a", "One.", supersedes=["b", "older"])
    write_entry(repo, "b", "Two.", supersedes=["a"])
    write_entry(repo, "self", "Three.", supersedes=["self"])
    write_entry(repo, "older", "Four.")
    assert statuses(memory) == {"a": "live", "b": "live", "self": "live", "older": "superseded"}


def test_a_pending_entry_supersedes_nothing(memory):
    old = memory.get(memory.add("The timeout is 30 s.", scope="private").id)
    inbox = Path(old.file).parents[1] / "inbox"
    inbox.mkdir()
    (inbox / "new.json").write_text(
        f'{{"content": "The timeout is 60 s.", "supersedes": "{old.id}"}}'
    )
    assert statuses(memory) == {old.id: "live", "new": "pending"}
    assert ids(memory.search("timeout", archived=True)) == [old.id]


def test_two_successors_are_disputed_until_one_supersedes_both(memory):
    old = memory.add("The timeout is 30 s.").id
    left = memory.add("The timeout is 60 s.", supersedes=old).id
    right = memory.add("Wait for a minute and a half.", supersedes=old)
    assert right.similar == [left]
    recall = memory.recall("timeout")
    assert ids(recall.relevant) == [left, right.id]
    assert recall.text.count("disputed") == 2
    settled = memory.add("The timeout is 75 s.", supersedes=[left, right.id]).id
    assert memory.get(settled).disputed_with == []


@every_scope
def test_archive_then_restore(memory, scope):
    name = memory.add("Deploys are on Tuesdays.", scope=scope).id
    before = memory.get(name)
    assert memory.archive(name).status == "archived"
    assert memory.search("deploys") == []
    assert "archived" in memory.recall("deploys", archived=True).text
    assert memory.restore(name).id == name
    assert memory.list(all=True) == [before]


@every_scope
def test_restoring_a_superseded_entry_writes_a_new_one_over_the_head(memory, scope):
    first, _, head = chain(memory, scope)
    outcome = memory.restore(first)
    assert outcome.retired == [head]
    [live] = memory.list()
    assert (live.id, live.content, live.supersedes) == (outcome.id, "The timeout is 30 s.", [head])
    assert memory.restore(first).id == outcome.id


def test_a_pinned_entry_is_not_archived(memory):
    name = memory.add("Answer briefly.", pinned=True).id
    with pytest.raises(InputError, match="--unpin"):
        memory.archive(name)


def test_a_move_never_overwrites(repo, memory):
    write_entry(repo, "note", "The archived one.", shelf="archive")
    memory.archive(str(write_entry(repo, "note", "The live one.")))
    assert sorted(contents(memory.list(all=True))) == ["The archived one.", "The live one."]


def test_a_move_that_was_cut_short_needs_no_repair(repo, memory):
    write_entry(repo, "note", "Twice on disk.", shelf="archive")
    write_entry(repo, "note", "Twice on disk.")
    assert (statuses(memory), memory.check()) == ({"note": "live"}, [])
    memory.archive("note")
    assert [file.parent.name for file in repo.rglob("note.json")] == ["archive"]


def test_an_entry_expires_while_memory_is_open_and_can_be_restored(memory, monkeypatch):
    name = memory.add("Finish the export.", type="task").id
    assert ids(memory.search("export")) == [name]
    later = datetime.now(UTC) + timedelta(days=15)
    for module in ("backends.files.store", "write.transaction"):
        monkeypatch.setattr(f"claude_mem.{module}.utc_now", lambda: later)
    assert (memory.search("export"), statuses(memory)) == ([], {name: "expired"})
    memory.restore(name)
    assert memory.get(name).expires_at > later


@every_scope
def test_forget_hands_ancestors_to_the_successor(memory, scope):
    first, middle, last = chain(memory, scope)
    memory.forget(middle)
    assert memory.get(last).supersedes == [first]
    assert statuses(memory) == {first: "superseded", last: "live"}


@every_scope
def test_forget_leaves_the_text_in_no_file(encoder, tmp_path, repo, memory, scope):
    memory.add("Deploys are on Tuesdays.", scope=scope)
    name = memory.add("The takeover target is Quuxcorp.", scope=scope).id
    memory.edit(name, content="The merger target is Quuxcorp.")
    assert ids(memory.recall("quuxcorp merger target").relevant) == [name]
    for other in (Memory.open(new_repo(tmp_path / "other")), Memory.open(repo, user="ann")):
        with other:
            other.search("quuxcorp")
    assert files_holding(tmp_path / "home" / "index", "quuxcorp")
    memory.forget(name)
    assert files_holding(tmp_path, "uuxcorp") == []
    assert contents(memory.search("deploys")) == ["Deploys are on Tuesdays."]


@every_scope
def test_saying_the_same_again_adds_to_the_entry(memory, scope):
    first = memory.add("Deploys are on Tuesdays.", scope=scope, tags=["ops"])
    again = memory.add("deploys are  on Tuesdays", scope=scope, tags=["release"], pinned=True)
    assert (again.action, again.id) == ("duplicate", first.id)
    [item] = memory.list()
    assert (item.tags, item.pinned) == (["ops", "release"], True)


def test_ids_may_be_shortened_but_not_to_ambiguity(memory):
    one, two = (memory.add(f"Deploys {when}.").id for when in ("need a review", "skip Fridays"))
    assert memory.get(one[-6:]).id == memory.get(one[:-3].upper()).id == one
    assert memory.get("fridays").id == two
    with pytest.raises(InputError, match=two):
        memory.forget("deploys")
    with pytest.raises(NotFoundError):
        memory.add("New.", supersedes="../../nothing")
    assert len(memory.list()) == 2


def test_an_edit_keeps_what_an_editor_changed_meanwhile(repo, memory):
    write_entry(repo, "note", "Before.")
    seen = memory.get("note")
    file = write_entry(repo, "note", "After.")
    with pytest.raises(StoreError, match="has changed"):
        memory.edit("note", expect=seen, content="Mine.")
    memory.edit("note", pinned=True)
    assert read_json(file) == {"content": "After.", "pinned": True}


def test_a_write_does_not_bring_back_a_store_that_was_removed(repo, memory):
    shutil.rmtree(repo / ".claude-mem")
    with pytest.raises(NotFoundError, match="cmem init"):
        memory.add("Lost?")


def test_a_closed_memory_says_so(memory):
    memory.close()
    with pytest.raises(MemError, match="closed"):
        memory.search("anything")


def test_conversations_retire_an_old_value_and_no_true_fact(memory):
    facts = ["API uses Postgres", "API tests use SQLite", "API caches in Redis"]
    values = [f"the timeout is {seconds} s" for seconds in (30, 60, 90)]
    for number, said in enumerate(facts + values):
        (last,) = memory.capture([user(f"Remember that {said}.")], f"s{number}")
    assert len(memory.list()) == 4
    assert contents(memory.recall("what is the timeout").relevant) == ["The timeout is 90 s."]
    assert len(memory.history(last.id)) == 3


def test_a_hand_edit_saved_by_rename_is_found_and_keeps_its_bytes(memory):
    file = Path(memory.get(memory.add("Deploys are on Tuesdays.").id).file)
    saved = file.read_bytes().replace(b"Tuesdays", b"Fridays").replace(b"{", b'{"owner":"ops",', 1)
    file.with_suffix(".tmp").write_bytes(saved)
    file.with_suffix(".tmp").replace(file)
    for from_scratch in (False, True):
        assert [hit.extra for hit in memory.search("fridays")] == [{"owner": "ops"}]
        memory.reindex(from_scratch=from_scratch)
    assert (file.read_bytes(), ids(memory.search("fridays"))) == (saved, [file.stem])
