"""Any cache may be damaged or unwritable. That costs time, and never gives a wrong memory."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from claude_mem import Memory
from claude_mem.backends.files import entry_files
from claude_mem.core.text import digest_of
from tests.embeddings_server import use_stand_in
from tests.faults import DAMAGE
from tests.helpers import SOAK, cmem_command, commit, contents, ids, write_entry
from tests.hooks import prompt, serving, start

# Root may write anywhere, unless it gives that up.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
needs_permissions = pytest.mark.skipif(
    sys.platform == "win32" or (IS_ROOT and not shutil.which("setpriv")),
    reason="folders cannot be made read-only here",
)


def fill(repo):
    for number in range(12):
        write_entry(repo, f"n{number}", f"The timeout of job{number} is {number}0 s.", tags=["a"])
    with Memory.open(repo) as memory:
        memory.add("Answer briefly, whatever the timeout.", scope="global")
        memory.add("My own timeout is short.", scope="private")
        memory.recall("timeout of job3")
        return memory.list(all=True), scores(memory)


def scores(memory):
    hits = memory.search("timeout job3", 20)
    return {hit.id: hit.parts["keywords"] + hit.parts.get("meaning", 0) for hit in hits}


def flip(file, rng):
    data = bytearray(file.read_bytes())
    pages = [range(at, at + 4096) for at in range(0, len(data), 4096)]
    # A zero is most likely empty space.
    at = rng.choice([at for at in rng.choice(pages) if data[at]] or [0])
    data[at] ^= 1 << rng.randrange(8)
    file.write_bytes(data)


@pytest.mark.soak
def test_a_flipped_bit_in_the_catalog_never_changes_a_memory(repo, home, monkeypatch):
    use_stand_in(monkeypatch)
    items, before = fill(repo)
    [catalog] = home.glob("index/*.catalog")
    sound, rng = catalog.read_bytes(), random.Random(SOAK)
    for _ in range(40 * SOAK):
        catalog.write_bytes(sound)
        flip(catalog, rng)
        with Memory.open(repo) as memory:
            assert memory.list(all=True) == items
            assert scores(memory).keys() == before.keys()
            memory.reindex()
            assert scores(memory) == pytest.approx(before, abs=0.1)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE records SET body = CAST(replace(body, '30 s', '70 s') AS BLOB)",
        "UPDATE records SET body = CAST(replace(body, 'entries', 'archive') AS BLOB)",
        """UPDATE records SET body = CAST(replace(body, '"length":', '"length":9') AS BLOB)""",
        "UPDATE records SET file = 'elsewhere'",
        "UPDATE records SET key = 1e15 WHERE key = 3",
        "DELETE FROM records WHERE key = 3",
        "UPDATE files SET name = CAST('q' || name AS BLOB)",
        "UPDATE files SET generation = NULL",
        "UPDATE files SET problems = '[[1]]'",
        "UPDATE state SET generation = 'x'",
        "UPDATE vectors SET vector = zeroblob(length(vector))",
        "UPDATE vectors SET vector = 7",
        "UPDATE vectors SET vector = substr(vector, 2) WHERE rowid % 2",
    ],
)
def test_a_catalog_that_opens_but_is_wrong_is_not_believed(repo, home, monkeypatch, damage):
    use_stand_in(monkeypatch)
    items, before = fill(repo)
    with closing(sqlite3.connect(next(home.glob("index/*.catalog")))) as db, db:
        db.execute(damage)
    with Memory.open(repo) as memory:
        assert (memory.list(all=True), scores(memory)) == (items, before)
        (repo / ".claude-mem" / "entries" / "n3.json").unlink()
        assert "n3" not in ids(memory.list())


@pytest.mark.soak
def test_a_flipped_bit_in_the_use_counts_stops_nothing(repo, home):
    fill(repo)
    [file] = home.glob("projects/*/usage.db")
    sound, rng = file.read_bytes(), random.Random(SOAK)
    for _ in range(40 * SOAK):
        file.write_bytes(sound)
        flip(file, rng)
        with Memory.open(repo) as memory:
            assert "n3" in ids(memory.recall("timeout of job3").relevant)
            memory.stats()
            memory.log()


def test_a_file_that_could_not_be_read_once_is_read_again(repo, memory, monkeypatch):
    def fail(*arguments):
        raise OSError("Too many open files")

    write_entry(repo, "note", "Deploys are on Tuesdays.")
    monkeypatch.setattr("claude_mem.core.durable.FINE_CLOCK_TICK", 0)
    with monkeypatch.context() as failing:
        failing.setattr(entry_files.jsonfile, "read_limited", fail)
        assert memory.list() == []
    assert ids(memory.list()) == ["note"]


def is_disposable(file):
    return file.is_file() and "entries" not in file.parts and file.name != "global.json"


@pytest.mark.parametrize("damage", ["delete", "halve", "garbage"])
def test_each_file_beside_the_memories_may_be_damaged(repo, home, damage):
    items, _ = fill(repo)
    with Memory.open(repo) as memory:
        memory.briefing()
        memory.archive("n0")
        memory.restore("n0")
    (home / "index" / "model-failure.json").write_text("{}")
    files = [*filter(is_disposable, home.rglob("*")), *repo.glob(".git/claude-mem*")]
    assert {".catalog", ".db", ".turn"} <= {file.suffix for file in files}
    for file in filter(os.path.exists, files):
        DAMAGE[damage](file)
        with Memory.open(repo) as memory:
            assert memory.list(all=True) == items, file
            assert "n3" in ids(memory.recall("timeout of job3").relevant)
            memory.briefing()
            for scope in ("project", "private", "global"):
                assert memory.add("Refunds are ledger rows.", scope=scope).action == "added"
            for item in memory.search("refunds"):
                memory.forget(item.id, scope=item.scope)


def test_the_services_files_may_be_damaged(repo, home):
    fill(repo)
    with serving(repo) as service:
        start(repo)
        prompt(repo, "what is the timeout of job1?")
        service.kill()
    (home / "service" / "queue").mkdir(exist_ok=True)
    (home / "service" / "queue" / "cut-short.json").touch()
    for file in filter(is_disposable, (home / "service").rglob("*")):
        file.write_bytes(b"\x00garbage" if "token" in file.name else b"\xff\x00garbage")
    assert "job3" in prompt(repo, "what is the timeout of job3?")
    with serving(repo):
        assert "job4" in prompt(repo, "what is the timeout of job4?")


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def unprivileged(folder, *arguments, status=0, input=""):
    command = [*UNPRIVILEGED * IS_ROOT, *cmem_command(*arguments)]
    environment = os.environ | {"CMEM_DEBUG": ""}
    result = subprocess.run(
        command, cwd=folder, env=environment, input=input, capture_output=True, text=True
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


@needs_permissions
def test_a_read_only_checkout_is_read_and_takes_personal_memories(repo, memory):
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    commit(repo)
    with read_only(repo):
        assert "Tuesdays" in unprivileged(repo, "recall", "deploys").stdout
        unprivileged(repo, "add", "Refunds are rows.", status=1)
        unprivileged(repo, "add", "Backups run nightly.", "--scope", "private")
    assert sorted(contents(memory.list())) == ["Backups run nightly.", "Deploys are on Tuesdays."]


@needs_permissions
@pytest.mark.parametrize("index", ["missing", "outdated", "damaged"])
def test_a_read_only_home_still_answers(encoder, repo, home, index):
    home.mkdir()
    if index != "missing":
        fill(repo)
    for file in home.rglob("*") if index == "damaged" else ():
        if is_disposable(file):
            DAMAGE["garbage"](file)
    write_entry(repo, "money", "Money is stored as integer cents.")
    encoder.texts.clear()
    with read_only(home):
        assert "integer cents" in unprivileged(repo, "recall", "cash").stdout
        assert (len(encoder.texts) < 5) == (index == "outdated")
        unprivileged(repo, "add", "Be brief.", "--scope", "global", status=1)


@needs_permissions
def test_a_folder_that_cannot_be_entered_hides_nothing_else(repo):
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    folder = write_entry(repo, "shut/other", "Backups run nightly.").parent
    folder.chmod(0o400)
    result = unprivileged(repo, "list")
    folder.chmod(0o700)
    assert "Tuesdays" in result.stdout
    assert "other.json" in result.stderr


def test_only_so_many_spare_vectors_are_kept_and_never_at_the_cost_of_an_entry(memory, monkeypatch):
    monkeypatch.setattr("claude_mem.backends.files.catalog.SPARE_VECTORS", 4)
    memory.add("Deploys are on Tuesdays.")
    memory.list()
    digests, cache = [digest_of("Deploys are on Tuesdays."), *"abcdefgh"], memory._store.vectors
    for digest in digests:
        cache.save("model", {digest: b"1234"})
    assert sorted(cache.load("model", digests), key=digests.index) == [digests[0], *"efgh"]
