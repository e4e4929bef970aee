"""What check finds in one store, and citations."""

import itertools
import shlex
import subprocess
import sys

import pytest

from benchmarks.stores import FIXTURES, read_json_lines
from claude_mem import InputError
from claude_mem.upkeep import pairs
from claude_mem.write.compare import Relation, relate
from tests.helpers import (
    cmem,
    cmem_json,
    commit,
    git,
    made_up,
    new_repo,
    read_json,
    write_entry,
    write_raw,
)
from tests.write.test_compare import REPLACED, RESPELLED

CODE = "import os\n\nconnect(\n    host,\n    timeout=30,\n)\nRETRIES = 3\n"


def kinds(memory, **options):
    return [problem.kind for problem in memory.check(**options)]


@pytest.mark.parametrize("shelf", ["entries", "archive"])
@pytest.mark.parametrize("field", ["content", "cues", "notes"])
def test_a_secret_in_any_field_is_named_by_its_kind_only(repo, shelf, field):
    secret = made_up(36)
    write_entry(repo, "leak", shelf=shelf, **{"content": "Fine."} | {field: f"use ghp_{secret}"})
    printed = cmem(repo, "check", status=1).stdout
    assert (f".claude-mem/{shelf}/leak.json: holds a secret" in printed, secret in printed) == (
        True,
        False,
    )


def test_a_cycle_is_reported_once(repo, memory):
    for name, older in (("a", "c"), ("b", "a"), ("c", "b")):
        write_entry(repo, name, f"Statement {name}.", supersedes=[older])
    assert kinds(memory) == ["cycle"]


def test_paths_must_match_a_file_that_is_there_or_ignored(repo, memory):
    (repo / "src").mkdir()
    (repo / "src" / "应用.py").write_text("")
    (repo / ".gitignore").write_text("dist/\n.env\n")
    write_entry(repo, "fine", "Fine.", paths=["src/", "*.py", "!*.md", "dist/**", "dist", ".env"])
    write_entry(repo, "old", "Archived.", shelf="archive", paths=["gone/"])
    write_entry(repo, "imported", "Imported.", paths=["*.py", "*.pyi"], source={"hash": "1"})
    assert memory.check() == []
    write_entry(repo, "moved", "Moved.", paths=["src/", "lib/**"])
    (problem,) = memory.check()
    assert problem.message.endswith("match no file: lib/**")
    assert problem.fix == "cmem edit moved --path src/ --path GLOB"


def test_a_check_away_from_any_store_says_so(tmp_path):
    assert "no .claude-mem folder" in cmem(tmp_path, "check", "--scope", "project").stderr


def test_a_fix_is_safe_to_paste_whatever_the_ids(repo, memory):
    for name in ("-rf", "a b; $(boom)"):
        write_entry(repo, name, f"Version {len(name)}.", supersedes=["old"])
    (problem,) = memory.check()
    cmem(repo, *shlex.split(problem.fix)[1:])
    assert (memory.check(), len(memory.list())) == ([], 1)


def test_deep_adds_duplicates_and_contradictions_and_spares_neighbours(repo, memory):
    statements = {
        "a": "The timeout is 30 s.",
        "b": "The timeout is 60 s.",
        "c": "Releases are cut on Tuesday.",
        "d": "releases are cut on Tuesday",
        "e": "The API uses Postgres.",
        "f": "API tests use SQLite.",
    }
    for name, content in statements.items():
        write_entry(repo, name, content)
    assert (kinds(memory), kinds(memory, deep=True)) == ([], ["contradiction", "duplicate"])


@pytest.mark.model
def test_a_plain_check_loads_no_model(repo):
    write_entry(repo, "a", "The timeout is 30 s.")
    program = "import sys, claude_mem; claude_mem.Memory.open().check(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=repo, text=True)
    assert not {"onnxruntime", "faiss", "torch"} & set(loaded.split())


@pytest.fixture
def cited(repo, memory):
    (repo / "app.py").write_text(CODE)
    return memory.add("The timeout is half a minute.", cites="app.py:5").id


@pytest.mark.parametrize(
    ("code", "is_stale"),
    [
        ("# a licence\n" * 40 + CODE, False),
        ("RETRIES = 4\nconnect(\n\ttimeout = 30,\n)", False),
        ("\ufeff" + CODE.replace("\n", "  \r\n\r\n"), False),
        (CODE.replace("timeout=30", "timeout=\n        30") + "MORE = 1\n", False),
        ("import os\nconnect(host, timeout=30,)\nRETRIES = 3\n", False),
        (CODE.replace("30", "60"), True),
        (CODE.replace("timeout", "read_timeout"), True),
        (CODE.replace("    timeout", "    # timeout"), True),
        (None, True),
    ],
    ids=range(9),
)
def test_only_a_real_change_to_the_cited_code_makes_it_stale(repo, memory, cited, code, is_stale):
    before = memory.revision()
    (repo / "app.py").unlink()
    if code is not None:
        (repo / "app.py").write_bytes(code.encode())
    assert kinds(memory) == ["stale"] * is_stale
    assert ("stale: app.py" in memory.recall("the timeout").text) == is_stale
    assert (memory.revision() != before) == is_stale


def test_it_stays_stale_until_it_is_confirmed_said_again_or_replaced(repo, memory, cited):
    def settlings():
        yield cmem(repo, *shlex.split(memory.check()[0].fix)[1:])
        yield memory.add("The timeout is half a minute.", cites="app.py:5")
        yield memory.add("The timeout is longer now.", supersedes=cited)

    settling = settlings()
    for seconds in ("40", "50", "60"):
        (repo / "app.py").write_text(CODE.replace("30", seconds))
        assert kinds(memory) == ["stale"]
        next(settling)
        assert kinds(memory) == []


def test_confirming_follows_code_that_moved(repo, memory, cited):
    (repo / "app.py").write_text("\n\nimport sys\n" + CODE)
    assert memory.confirm(cited).cites[0]["lines"] == "8"


@pytest.mark.parametrize("place", ["app.py:3-6", "app.py#L3-L6", "./app.py:3,6", "app.py：3–6"])
def test_a_citation_is_given_from_the_working_folder_and_kept_from_the_root(repo, place):
    (repo / "src").mkdir()
    (repo / "src" / "app.py").write_text(CODE)
    added = cmem_json(repo / "src", "add", "It connects once.", "--cite", place)
    (cite,) = read_json(repo / ".claude-mem" / "entries" / f"{added['id']}.json")["cites"]
    assert (cite["path"], cite["lines"], cite["hash"][:6]) == ("src/app.py", "3-6", "sha256")


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("app.py", "is like"),
        ("app.py:90", "has 8 lines"),
        ("app.py:6-3", "has 8 lines"),
        ("app.py:2", "blank"),
        ("app.py:8", "secret"),
        ("missing.py:1", "not a file of this repo"),
        ("../outside.py:1", "not a file of this repo"),
        ("link.py:1", "not a file of this repo"),
        (".git/config:1", "not a file of this repo"),
    ],
)
def test_what_cannot_be_cited_is_refused(repo, memory, place, cause):
    (repo / "app.py").write_text(f"{CODE}TOKEN = 'ghp_{made_up(36)}'\n")
    (repo.parent / "outside.py").write_text(CODE)
    (repo / "link.py").symlink_to(repo.parent / "outside.py")
    with pytest.raises(InputError, match=cause):
        memory.add("It connects once.", cites=place)
    assert memory.list() == []


def test_a_citation_written_by_hand_gets_its_hash_when_confirmed(repo, memory):
    (repo / "app.py").write_text(CODE)
    write_entry(repo, "own", "It connects once.", cites={"path": "app.py", "lines": [3, 6]})
    assert (memory.get("own").stale, kinds(memory)) == ([], ["stale"])
    memory.confirm("own")
    assert kinds(memory) == []


FETCH, UPLOAD = (f"def {name}():\n    limit = 30\n    {name}_now()\n" for name in ("get", "put"))


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("import os\n" + UPLOAD + FETCH, "3"),
        (FETCH.replace("30", "60") + UPLOAD, "5"),
        (FETCH + UPLOAD.replace("put", "send"), "5"),
        (UPLOAD, "2"),
        (FETCH + UPLOAD.replace("30", "60"), None),
        (FETCH, None),
    ],
    ids=range(6),
)
def test_a_copy_of_the_cited_lines_does_not_stand_in_for_them(repo, memory, code, line):
    (repo / "app.py").write_text(FETCH + UPLOAD)
    id = memory.add("Uploads stop at thirty.", cites="app.py:5").id
    (repo / "app.py").write_text(code)
    assert kinds(memory) == ([] if line else ["stale"])
    assert line is None or memory.confirm(id).cites[0]["lines"] == line


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("name", ["app.py", "应用.py"])
def test_confirming_follows_changed_code_through_git(repo, memory, cited, name, is_committed):
    commit(repo)
    if name != "app.py":
        git(repo, "mv", "app.py", name)
    (repo / name).write_bytes(("# a\n# b\n" + CODE.replace("30", "45")).encode())
    if is_committed:
        commit(repo)
    cmem(repo, *shlex.split(memory.check()[0].fix)[1:])
    (cite,) = memory.get(cited).cites
    assert (cite["path"], cite["lines"], memory.check()) == (name, "7", [])


def test_deleted_lines_cannot_be_confirmed(repo, memory, cited):
    commit(repo)
    (repo / "app.py").write_text(CODE.replace("    timeout=30,\n", ""))
    with pytest.raises(InputError, match=r"app\.py:5 has been deleted"):
        memory.confirm(cited)


def test_the_fix_for_a_file_that_is_gone_keeps_the_other_citations(repo, memory):
    for name in ("app.py", "old.py"):
        (repo / name).write_text(CODE)
    memory.add("It connects once.", cites=["app.py:5", "old.py:1"])
    (repo / "old.py").unlink()
    (repo / "app.py").write_text("import sys\n" + CODE)
    assert memory.check()[0].fix.endswith(" --cite app.py:6 --cite FILE:LINES")


def test_the_rules_of_one_file_hold_together(repo, memory):
    (repo / "CLAUDE.md").write_text("## CI\nThe timeout is 30 s.\n\nThe timeout is 60 s.\n")
    memory.import_files(repo)
    assert (len(memory.list()), kinds(memory, deep=True)) == (2, [])
    write_entry(repo, "own", "CI: The timeout is 90 s.")
    assert kinds(memory, deep=True) == ["contradiction"] * 2


def test_deep_finds_a_pair_among_many_entries_in_the_same_words(repo, memory, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_LOOKED_AT", 20)
    for job, host in itertools.product(range(10), repeat=2):
        write_entry(repo, f"e{job}{host}", f"The timeout of job{job} on host{host} is 30 s.")
    write_entry(repo, "x", "The timeout of job7 on host3 is 60 s.")
    write_entry(repo, "y", "The timeout of job2 on host2 is 30 seconds")
    found = [problem.message for problem in memory.check(deep=True)]
    assert found == ["seems to repeat e22", "seems to contradict e73"]


def test_deep_finds_each_pair_that_an_add_would(repo, memory):
    """Each pair has a path of its own, which keeps it from the others."""
    changed = [
        (row["old"], row["new"]) for row in read_json_lines(FIXTURES / "coding/reconcile.jsonl")
    ]
    known = [pair for pair in changed if relate(*pair) is Relation.REPLACES] + [
        *REPLACED,
        *RESPELLED,
    ]
    for number, pair in enumerate(known):
        for side, content in enumerate(pair):
            write_entry(repo, f"e{number}-{side}", content, paths=[f"!{number}"])
    found = {problem.message.split()[-1] for problem in memory.check(deep=True)}
    assert [pair for number, pair in enumerate(known) if f"e{number}-0" not in found] == []


def test_a_path_in_a_submodule_is_sound_whether_it_is_checked_out_or_not(repo, tmp_path, memory):
    (new_repo(tmp_path / "lib") / "src").mkdir()
    (tmp_path / "lib" / "src" / "core.rs").write_text("fn main() {}\n")
    commit(tmp_path / "lib")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "lib", "deps/lib")
    (repo / ".gitignore").write_text("dist/\n")
    memory.add("Never panic.", paths=["deps/lib/src/*.rs", "dist"], cites="deps/lib/src/core.rs:1")
    write_entry(repo, "moved", "Moved.", paths=["deps/lib/gone/", "../out"])
    assert [one.message.partition(": ")[2] for one in memory.check()] == ["deps/lib/gone/, ../out"]
    commit(repo)
    git(tmp_path, "clone", repo, "clone")
    problems = cmem_json(tmp_path / "clone", "check", status=1)
    assert [one["message"].partition(": ")[2] for one in problems] == ["../out"]


def test_an_unmerged_file_is_reported_once(repo, memory):
    sides = '<<<<<<< HEAD\n"content": "Port 1."\n=======\n"content": "Port 2."\n>>>>>>> b\n'
    write_raw(repo, "port", f"{{\n{sides}}}\n")
    assert kinds(memory) == ["broken"]
