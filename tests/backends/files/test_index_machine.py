"""Whatever happens to the files, an index that has followed them equals one built afresh."""

import json
import os
import shutil
import tempfile
import threading
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from claude_mem import InputError, Memory
from claude_mem.backends.files import scan
from claude_mem.backends.files.layout import Layout
from claude_mem.backends.files.store import FileStore
from claude_mem.core.durable import trusted_stamp
from claude_mem.core.entry import utc_now
from claude_mem.core.settings import load_config
from claude_mem.factory import assemble
from claude_mem.index import keywords
from claude_mem.recall import routes
from tests.embeddings_server import use_stand_in
from tests.helpers import SOAK, commit, git, new_repo, write_entry, write_raw

WORDS = ["money", "cents", "deploy", "timeout", "kafka", "retry", "分布式锁", "getUserById"]
PROMPTS = ["money cents in src/a.py", "锁", "deploy timeout kafka retry user"]

texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
names = st.sampled_from(["a", "b", "c", "A", "sub/a", "sub/d"])
scopes = st.sampled_from(["project", "private", "global"])
picks = st.integers(0, 99)
fields = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from(["constraint", "preference", "task"]),
        "supersedes": st.lists(st.sampled_from("abcd"), max_size=2),
        "related": st.lists(st.sampled_from("abcd"), max_size=1),
        "cues": st.lists(texts, max_size=1),
        "tags": st.lists(st.sampled_from(WORDS), max_size=1),
        "paths": st.just(["src/"]),
        "expires_at": st.sampled_from(["2001-01-01", "2999-01-01"]),
    },
)


def answers(memory):
    """All that it tells, and apart from that the figures, whose last digit rounding can tip."""
    told = [memory.list(all=True), memory.list(), memory._store.problems()]
    for prompt in PROMPTS:
        told.append(memory.search(prompt, 2))
        told.append(memory.search(prompt, 50, archived=True))
        told.append(memory.recall(prompt, dry_run=True))
    figures = []
    text = json.dumps(msgspec.to_builtins(told))
    return json.loads(text, parse_float=lambda one: figures.append(float(one))), figures


class Store(RuleBasedStateMachine):
    """`other` shares only the disk with `live`, as another process does."""

    def __init__(self, tmp_path, monkeypatch):
        super().__init__()
        self.stack = ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory(dir=tmp_path)))
        monkeypatch.setenv("CMEM_HOME", str(self.folder / "home"))
        self.repo = new_repo(self.folder / "repo")
        (self.repo / ".claude-mem" / "config.json").write_text('{"format": 1}')
        self.layout = Layout.find(self.repo)
        self.live = self.stack.enter_context(Memory.open(self.repo))
        self.other = self.stack.enter_context(Memory.open(self.repo))
        self.backup = None
        self.stamps = {}
        self.commits = []

    def teardown(self):
        self.stack.close()

    @initialize(is_watched=st.booleans(), first=st.lists(st.tuples(texts, fields), max_size=5))
    def start(self, is_watched, first):
        # The machine plays the watcher, so that it decides which events arrive.
        self.live._store.is_watched = lambda: is_watched
        for name, (text, more) in zip("abcde", first, strict=False):
            write_entry(self.repo, name, text, **more)
        self.commit()

    def pick(self, at):
        items = self.other.list(all=True)
        return items[at % len(items)] if items else None

    def pick_file(self, at):
        files = sorted((self.repo / ".claude-mem").glob("*/**/*.json"))
        return files[at % len(files)] if files else None

    @rule(text=texts, scope=scopes, is_own=st.booleans())
    def add(self, text, scope, is_own):
        (self.live if is_own else self.other).add(text, scope=scope)

    @rule(
        action=st.sampled_from(["supersede", "edit", "archive", "restore", "forget"]),
        at=picks,
        text=texts,
        is_own=st.booleans(),
    )
    def change(self, action, at, text, is_own):
        memory, item = self.live if is_own else self.other, self.pick(at)
        if item is None:
            return
        with suppress(InputError):  # Its id may clash with another's.
            if action == "supersede":
                memory.add(text, scope=item.scope, supersedes=item.id)
            else:
                changes = {"content": text} if action == "edit" else {}
                getattr(memory, action)(item.id, scope=item.scope, **changes)

    @rule(name=names, text=texts, more=fields, shelf=st.sampled_from(["entries", "archive"]))
    def write_by_hand(self, name, text, more, shelf):
        write_entry(self.repo, name, text, shelf, **more)

    @rule(items=st.lists(st.tuples(st.sampled_from("abc"), texts, fields), max_size=3))
    def write_global_by_hand(self, items):
        self.layout.home.mkdir(exist_ok=True)
        array = [{"id": name, "content": text} | more for name, text, more in items]
        (self.layout.home / "global.json").write_text(json.dumps(array))

    @rule(name=st.sampled_from("ab"), text=texts, hours=st.sampled_from([0, 2]))
    def infer(self, name, text, hours):
        entry = {"content": text, "created_at": utc_now() - timedelta(hours=hours)}
        file = self.layout.path_of(f"private/inbox/{name}.json")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(msgspec.json.encode(entry | {"source": {"confidence": 1}}))

    @rule(at=picks)
    def edit_keeping_size_and_mtime(self, at):
        if file := self.pick_file(at):
            before, data = file.stat(), file.read_bytes()
            for old, new in zip(WORDS[:4], ["kafka", "retry", "moneys", "deploys"], strict=True):
                data = data.replace(old.encode(), new.encode())
            file.write_bytes(data)
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    @rule(name=names)
    def break_a_file(self, name):
        write_raw(self.repo, name, '{"content": ')

    @rule(at=picks)
    def delete(self, at):
        if file := self.pick_file(at):
            file.unlink()

    @rule()
    def commit(self):
        commit(self.repo)
        self.commits.append(git(self.repo, "rev-parse", "HEAD").strip())

    @rule(at=picks)
    def check_out(self, at):
        self.commit()
        git(self.repo, "checkout", "--quiet", self.commits[at % len(self.commits)])

    @rule(at=picks, text=texts)
    def miss_an_event(self, at, text):
        """Until the watcher's next full scan, what it says may be old but must be whole."""
        if file := self.pick_file(at):
            file.write_text(json.dumps({"content": text}))
        self.stamps = scan.scan_all(self.layout)
        answers(self.live)
        self.live._store.hint(None)

    @rule()
    def read_ahead(self):
        self.live._parts.index.warm_up(self.live._store.snapshot(), threading.Event())

    @rule()
    def read_elsewhere(self):
        self.other.search(PROMPTS[0])

    @rule(action=st.sampled_from(["reindex", "delete", "back up", "restore"]))
    def meddle_with_the_catalog(self, action):
        file = self.layout.catalog_file
        if action == "reindex":
            self.other.reindex()
        elif action == "delete":
            shutil.rmtree(file.parent)
        elif action == "back up":
            self.backup = file.read_bytes()
        elif self.backup:
            file.write_bytes(self.backup)

    @invariant()
    def equals_a_fresh_rebuild(self):
        stamps = scan.scan_all(self.layout)
        for file, _ in stamps.items() ^ self.stamps.items():
            self.live._store.hint(file)
        # A file as new as the clock's tick can change again unseen, but not without an event.
        self.stamps = {file: trusted(self.layout, file) for file in stamps}
        told, figures = answers(self.live)
        layout = FreshLayout(self.layout.base_home, self.layout.home, self.layout.project)
        layout.catalog_file.unlink(missing_ok=True)
        with Memory(assemble(FileStore(layout), load_config([], None))) as fresh:
            expected, expected_figures = answers(fresh)
        assert told == expected
        assert figures == pytest.approx(expected_figures, abs=2e-4)


class FreshLayout(Layout):
    @property
    def cache_folder(self):
        return self.home / "fresh"


def trusted(layout, file):
    return trusted_stamp(scan.status_of(layout, file))


@pytest.mark.soak
@pytest.mark.parametrize("has_model", [False, True])
def test_the_live_index_equals_a_fresh_rebuild(tmp_path, monkeypatch, has_model):
    if has_model:
        use_stand_in(monkeypatch)
    # A store of a few entries then takes the short cuts of a large one.
    monkeypatch.setattr(scan, "ALWAYS_SCANNED_FILES", 3)
    monkeypatch.setattr(keywords, "MOST_FOLLOWED", 3)
    monkeypatch.setattr(routes, "SPARE_CANDIDATES", 0)
    run_state_machine_as_test(
        seed(SOAK + has_model)(lambda: Store(tmp_path, monkeypatch)),
        settings=settings(
            max_examples=4 * SOAK,
            stateful_step_count=25,
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
