"""A writer that is killed, or that the disk refuses, loses nothing and leaves nothing to repair."""

import errno
import os
import random
import re
import shutil
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from claude_mem import InputError, Memory, NotFoundError
from claude_mem.core import durable
from tests import faults
from tests.helpers import SOAK, cmem, commit, contents, files_holding, git, user, write_entry

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the harness forks, and reads /proc"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]

OLD, NEW, NEWEST = (f"The timeout is {seconds} s." for seconds in (30, 60, 90))
BYSTANDER = "Releases are cut on Tuesdays."
FORGOTTEN = "Quagga events go through Kafka."
SCOPES = ("project", "private", "global")
CHANGES = {}
"""Each prepares a store, and returns the command that is to be cut short."""
QUICK = []
"""The changes that `make test` tries: each in one scope, and the scopes by turns."""


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Only a power cut could tell. The harness still sees each fsync, and can fail it."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


def change(*scopes):
    def register(prepare):
        CHANGES.update({f"{prepare.__name__}-{scope}": (prepare, scope) for scope in scopes})
        QUICK.append(f"{prepare.__name__}-{scopes[len(QUICK) % len(scopes)]}")

    return register


@change(*SCOPES)
def add(memory, scope, folder):
    return lambda memory: memory.add(NEW, scope=scope)


@change(*SCOPES)
def edit(memory, scope, folder):
    old = memory.add(OLD, scope=scope).id
    return lambda memory: memory.edit(old, content=NEW, tags=["http"])


@change(*SCOPES)
def supersede(memory, scope, folder):
    old = [memory.add(text, scope=scope).id for text in (OLD, "Requests never time out.")]
    return lambda memory: memory.add(NEW, supersedes=old)


@change(*SCOPES)
def update(memory, scope, folder):
    memory.add(OLD, scope=scope)
    return lambda memory: memory.add(NEW, scope=scope)


@change(*SCOPES)
def archive(memory, scope, folder):
    old = memory.add(OLD, scope=scope).id
    return lambda memory: memory.archive(old)


@change(*SCOPES)
def restore(memory, scope, folder):
    old = memory.archive(memory.add(OLD, scope=scope).id).id
    return lambda memory: memory.restore(old)


@change(*SCOPES)
def restore_superseded(memory, scope, folder):
    old, _ = (memory.add(text, scope=scope).id for text in (OLD, NEW))
    return lambda memory: memory.restore(old)


@change("private")
def share(memory, scope, folder):
    old = memory.add(OLD, scope=scope).id
    return lambda memory: memory.share(old)


@change("private")
def share_pending(memory, scope, folder):
    pending = infer(memory, scope)
    return lambda memory: memory.share(pending)


@change("private", "global")
def accept(memory, scope, folder):
    pending = infer(memory, scope)
    return lambda memory: memory.accept(pending, content=NEWEST)


@change("private", "global")
def reject(memory, scope, folder):
    pending = infer(memory, scope)
    return lambda memory: memory.reject(pending)


@change(*SCOPES)
def import_rules(memory, scope, folder):
    rules = folder / "CLAUDE.md"
    rules.write_text(f"- {OLD}\n- Never push to main.\n")
    memory.import_files(rules, scope=scope)
    rules.write_text(f"- {NEW}\n- Money is stored as integer cents.\n")
    return lambda memory: memory.import_files(rules, scope=scope)


@change("project", "global")
def forget_imported(memory, scope, folder):
    (rules := folder / "CLAUDE.md").write_text("- Never feed the quagga.\n- Never push to main.\n")
    id = memory.import_files(rules, scope=scope)[0].id
    return lambda memory: memory.forget(id)


@change("private")
def import_backup(memory, scope, folder):
    with Memory.open(folder / "repo", user="other") as other:
        for one in ("private", "global"):
            other.add(OLD if one == scope else "Answer in French.", scope=one)
        other.feedback(other.add(NEW, scope=scope).id)
        other.capture([user("We decided to use Kafka for events.")])
        other.export(folder / "backup.jsonl", scope=["private", "global"])
    return lambda memory: memory.import_files(folder / "backup.jsonl")


@change(*SCOPES)
def forget(memory, scope, folder):
    gone = memory.add(FORGOTTEN, scope=scope).id
    memory.recall(FORGOTTEN)
    return lambda memory: memory.forget(gone)


@change(*SCOPES)
def forget_a_link(memory, scope, folder):
    gone = memory.add(FORGOTTEN, supersedes=memory.add(OLD, scope=scope).id).id
    memory.add(NEW, supersedes=gone)
    return lambda memory: memory.forget(gone)


@change("project")
def forget_shared(memory, scope, folder):
    (pending,) = memory.capture([user("We decided to use Kafka for quagga events.")])
    gone = memory.share(memory.accept(pending.id, content=FORGOTTEN).id).id
    return lambda memory: memory.forget(gone)


@change("private")
def capture(memory, scope, folder):
    memory.add(OLD, scope=scope)
    return lambda memory: memory.capture([user(f"Remember: {NEW}")], "s1")


@change("project")
def tidy(memory, scope, folder):
    for name in "ab":
        write_entry(folder / "repo", name, OLD)
    return lambda memory: memory.tidy(apply=True)


@change("project")
def undo_tidy(memory, scope, folder):
    for name in "ab":
        write_entry(folder / "repo", name, OLD)
    memory.tidy(apply=True)
    return lambda memory: memory.undo_tidy()


def infer(memory, scope):
    """A pending memory that is to replace a live one."""
    old = memory.get(memory.add(OLD, scope=scope).id)
    folder = Path(old.file).parent
    inbox = folder / "global" / "inbox" if scope == "global" else folder.parent / "inbox"
    inbox.mkdir()
    (inbox / "new.json").write_text(f'{{"content": "{NEW}", "supersedes": ["{old.id}"]}}')
    return "new"


class World:
    """A repo and a HOME, which can be put back to just before a command."""

    def __init__(self, folder, name):
        self.folder, self.repo = folder, folder / "repo"
        prepare, self.scope = CHANGES[name]
        self.is_forgetting = name.startswith("forget")
        shutil.rmtree(self.repo / ".git" / "hooks", ignore_errors=True)
        commit(self.repo)
        with Memory.open(self.repo) as memory:
            memory.add(BYSTANDER, scope=self.scope)
            self._command = prepare(memory, self.scope, folder)
            self.before = state(memory)
        for part in ("repo", "home"):
            shutil.copytree(folder / part, folder / "saved" / part)
        self.whole_run = self.run()
        assert self.whole_run.ending == "done", self.whole_run.message
        with Memory.open(self.repo) as memory:
            self.after, self.notes = state(memory), notes(memory)
        self.files = self.entry_files()
        assert self.after != self.before

    def run(self, fault=None, at=None):
        def job():
            with Memory.open(self.repo) as memory:
                self._command(memory)

        for part in ("repo", "home"):
            shutil.rmtree(self.folder / part)
            shutil.copytree(self.folder / "saved" / part, self.folder / part)
        return faults.run(job, self.folder, fault, at)

    def entry_files(self):
        files = [*self.repo.rglob("*.json"), *(self.folder / "home").rglob("*.json")]
        return Counter(f.parent for f in files if {"entries", "archive", "inbox"} & set(f.parts))

    def holding(self, text):
        return [f for part in ("repo", "home") for f in files_holding(self.folder / part, text)]

    def survive_all(self, points):
        for fault, at in points:
            self._survive(fault, at)

    def _survive(self, fault, at):
        run = self.run(fault, at)
        print(f"{fault} at {at}: {run.ending} {run.message}")
        assert run.ending != "crashed"
        if run.ending == "refused" and fault in faults.ERRORS:
            assert os.strerror(faults.ERRORS[fault]) in run.message
        untracked = git(self.repo, "status", "--porcelain", "--untracked-files=all").splitlines()
        assert all(line.endswith((".json", ".gitkeep")) for line in untracked)
        with Memory.open(self.repo) as memory:
            self._assert_sound(memory)
            assert run.ending != "done" or state(memory) == self.after
            with suppress(InputError, NotFoundError):  # It may have been as good as done.
                self._command(memory)
            assert state(memory) == self.after
            assert notes(memory) >= self.notes
            assert not (self.is_forgetting and self.holding("uagga"))
            memory.add(BYSTANDER, scope=self.scope)
            assert (state(memory), memory.check()) == (self.after, [])
        assert self.entry_files() == self.files
        assert [*self.repo.rglob("*.tmp"), *self.folder.glob("home/**/entries/*.tmp")] == []

    def _assert_sound(self, memory):
        assert memory.check() == []
        now = state(memory)
        old, new, found = ({row[:3] for row in rows} for rows in (self.before, self.after, now))
        assert old & new <= found <= old | new, "an entry is lost, or is half changed"
        old, new, found = (live_texts(rows) for rows in (self.before, self.after, now))
        assert old & new <= found, "a memory that holds before and after is not live"
        assert not {OLD, NEW} <= found or {OLD, NEW} <= old | new
        recall = memory.recall(NEW, dry_run=True)
        recalled = contents([*recall.relevant, *recall.standing])
        assert len(recalled) == len(set(recalled))


def state(memory):
    """Without ids, which are random."""
    return Counter(
        (one.scope, one.content, tuple(one.tags), one.status, len(one.supersedes), *one.source)
        + ("not written yet",) * (one.file is None)
        for one in memory.list(all=True)
    )


def notes(memory):
    """What HOME keeps beside the entries."""
    items = memory.list(all=True)
    quotes = {said.quote for item in items for said in memory.sources(item.id) if said.quote}
    uses = memory._store.usage.of(memory._snapshot().distinct).values()
    return quotes | {use.feedback for use in uses if use.feedback}


def live_texts(rows):
    return {content for _, content, _, status, *_ in rows if status == "live"}


@pytest.mark.soak
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow) for name in CHANGES],
)
def test_a_change_survives_a_fault_at_any_file_operation(name, repo, tmp_path):
    """A kill follows each change to an entry's file. Other points are drawn, and a soak has all."""
    world = World(tmp_path, name)
    operations = world.whole_run.operations
    assert faults.order_faults(operations) == []
    points = {
        ("kill", at + 1)
        for at, (kind, path, _) in enumerate(operations)
        if kind in ("rename", "remove") and re.search(r"(entries|archive|inbox|global\.json)", path)
    }
    chance = random.Random(f"{name} {SOAK}")
    for fault in faults.FAULTS:
        possible = world.whole_run.points(fault)
        points |= {(fault, at) for at in chance.sample(possible, min(len(possible), SOAK**2))}
    world.survive_all(sorted(points))


@pytest.mark.soak
@pytest.mark.parametrize("name", ["update-project", "edit-global", "forget-private"])
def test_a_change_survives_files_that_cannot_grow(name, repo, tmp_path):
    sizes = [0, 100, *random.Random(SOAK).sample(range(200, 70_000), 2 * SOAK)]
    World(tmp_path, name).survive_all((faults.SIZE_LIMIT, size) for size in sizes)


def in_place(path, data, mode, drafts):
    with open(path, "wb") as file:
        file.write(data)


def heedless(*arguments, replace=durable._replace):
    with suppress(OSError):
        replace(*arguments)


def source_first(files, record, shelf):
    files.delete(record)
    return files.insert(record.id, record.entry, shelf)


@pytest.mark.parametrize(
    ("name", "fault", "target", "broken"),
    [
        ("edit-project", "kill", "core.durable._replace", in_place),
        ("add-global", "full disk", "core.durable._replace", in_place),
        ("edit-project", "no permission", "core.durable._replace", heedless),
        ("archive-project", "kill", "backends.files.entry_files.EntryFiles.move", source_first),
        ("update-project", "kill", "backends.files.entry_files.EntryFiles.recover", lambda _: None),
    ],
)
def test_the_harness_catches_a_broken_write(name, fault, target, broken, repo, monkeypatch):
    monkeypatch.setattr(f"claude_mem.{target}", broken)
    world = World(repo.parent, name)
    with pytest.raises(AssertionError):
        world.survive_all((fault, at) for at in reversed(world.whole_run.points(fault)))


def test_the_harness_misses_no_fsync_that_is_left_out(repo):
    operations = World(repo.parent, "archive-project").whole_run.operations
    for at in (at for at, one in enumerate(operations) if one.kind == "fsync"):
        assert faults.order_faults(operations[:at] + operations[at + 1 :])


def kill(folder, command, kind, place):
    """Killed before the first operation of that kind whose path holds `place`."""

    def job():
        with Memory.open(folder) as memory:
            command(memory)

    run = faults.run(job, folder.parent, "kill", lambda one: one.kind == kind and place in one.path)
    assert run.ending == "killed"


@pytest.mark.parametrize("scope", SCOPES)
def test_the_next_write_takes_the_draft_of_one_that_was_killed(repo, scope):
    place = "global.json" if scope == "global" else "entries/"
    kill(repo, lambda memory: memory.add(FORGOTTEN, scope=scope), "rename", place)
    assert files_holding(repo.parent, "Quagga")
    assert git(repo, "status", "--porcelain") == ""
    cmem(repo, "add", NEW, "--scope", scope)
    assert files_holding(repo.parent, "Quagga") == []


def test_forgetting_takes_every_draft_that_holds_the_words(repo, home):
    kill(repo, lambda memory: memory.capture([user(f"Remember: {FORGOTTEN}")]), "rename", "sources")
    with Memory.open(repo) as memory:
        (item,) = memory.list()
        shutil.copy(item.file, Path(item.file).with_name(".cmem-0123456789ab.tmp"))  # A power cut.
        assert len(list(home.rglob(".cmem-*"))) == 2
        memory.forget(item.id)
    assert files_holding(home, "uagga") == []


def test_a_repeat_syncs_the_entry_that_it_calls_a_duplicate(repo):
    kill(repo, lambda memory: memory.add(NEW), "fsync", "entries")
    run = faults.run(lambda: Memory.open(repo).add(NEW), repo)
    assert faults.Operation("fsync", str(repo / ".claude-mem" / "entries")) in run.operations


def test_a_write_in_another_worktree_does_not_hide_a_crash(repo, tmp_path):
    write_entry(repo, "old", OLD)
    commit(repo)
    git(repo, "worktree", "add", "--quiet", tmp_path / "other")
    kill(repo, lambda memory: memory.add(NEW), "rename", "archive")
    for folder in (tmp_path / "other", repo):
        cmem(folder, "add", BYSTANDER)
    assert [file.parent.name for file in repo.rglob("old.json")] == ["archive"]


def test_without_a_crash_a_write_searches_for_nothing(repo, memory, monkeypatch):
    by_hand = write_entry(repo, "old", OLD)
    write_entry(repo, "new", NEW, supersedes=["old"], pinned=True)
    monkeypatch.delattr(durable, "sweep")
    with pytest.raises(InputError):
        memory.archive("new")
    memory.add(BYSTANDER)
    assert by_hand.exists()


@pytest.mark.parametrize("to", ["CLAUDE.md", ".claude/rules", "backup.jsonl"])
def test_an_export_takes_the_draft_of_one_that_was_killed(repo, to):
    write_entry(repo, "old", OLD)
    kill(repo, lambda memory: memory.export(repo / to), "rename", to)
    cmem(repo, "export", to)
    assert list(repo.rglob("*.tmp")) == []


@pytest.mark.parametrize("hindrance", ["a sweep", "another file system"])
def test_a_draft_that_cannot_be_renamed_is_made_again(repo, memory, monkeypatch, hindrance):
    def replace(draft, path):
        monkeypatch.setattr(Path, "replace", real)
        if hindrance != "a sweep":
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        durable.sweep(draft.parent)
        real(draft, path)

    real = Path.replace
    monkeypatch.setattr(Path, "replace", replace)
    memory.add(NEW)
    assert (contents(memory.list()), list(repo.rglob("*.tmp"))) == ([NEW], [])


def test_a_file_system_that_cannot_sync_a_folder_can_be_written_to(memory, monkeypatch):
    def fsync(descriptor):
        if os.path.isdir(descriptor):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    assert memory.add(NEW).action == "added"
