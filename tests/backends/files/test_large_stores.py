"""What a large store skips must never change a result."""

import json
import shutil
import threading

import pytest

from claude_mem import Memory
from claude_mem.backends.files import scan
from tests.helpers import cmem, cmem_json, contents, ids, write_entry, write_raw
from tests.hooks import eventually, serving


@pytest.fixture
def large(repo, memory, monkeypatch):
    """It has just added, and trusts its last scan for as long as the test takes."""
    monkeypatch.setattr(scan, "ALWAYS_SCANNED_FILES", 0)
    monkeypatch.setattr(scan, "TRUSTED_FOR_SCANS", 10**9)
    write_entry(repo, "sub/timeout", "The timeout is 30 s.")
    memory.add("Deploys are on Tuesdays.")
    return memory


def test_a_run_of_additions_neither_scans_nor_embeds_twice(encoder, large, monkeypatch):
    scans, scan_all = [], scan.scan_all
    monkeypatch.setattr(scan, "scan_all", lambda layout: scans.append(1) or scan_all(layout))
    texts = ["Refunds are ledger rows.", "Kafka carries audit events.", "Backups run nightly."]
    assert [large.add(text).action for text in [*texts, texts[0]]] == ["added"] * 3 + ["duplicate"]
    assert (scans, [encoder.texts.count(text) for text in texts]) == ([], [1, 1, 1])
    assert ids(large.search("refunds", 1)) == [large.add(texts[0]).id]
    assert scans


def test_an_addition_sees_a_file_that_was_just_created(repo, large):
    write_entry(repo, "new", "Refunds are ledger rows.")
    assert large.add("Refunds are ledger rows.").id == "new"


def test_an_addition_sees_what_another_writer_did_in_a_subfolder(repo, large, tmp_path):
    words = "Refunds are ledger rows."
    cmem(repo, "edit", "timeout", "--content", words, CMEM_HOME=str(tmp_path / "another"))
    assert large.add(words).id == "timeout"


@pytest.mark.parametrize("text", ["The timeout is 30 s.", "The timeout is 60 s."])
def test_an_addition_never_acts_on_what_a_file_no_longer_says(repo, large, text):
    write_entry(repo, "sub/timeout", "Refunds are ledger rows.")
    assert large.add(text).action == "added"
    assert {text, "Refunds are ledger rows."} < set(contents(large.list()))


def test_which_of_many_equals_are_found_does_not_depend_on_the_order_they_came_in(repo, memory):
    for number in reversed(range(60)):
        write_entry(repo, f"n{number}", f"Note {number}.")
        memory.list()
    before = memory.search("note")
    memory.reindex(from_scratch=True)
    assert memory.search("note") == before


def test_two_indexers_of_one_store_share_the_work(encoder, repo):
    for number in range(400):
        write_entry(repo, f"n{number}", f"Note {number}.")
    with Memory.open(repo) as one, Memory.open(repo) as other:
        threads = [threading.Thread(target=m.search, args=["query"]) for m in (one, other)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert one.search("note 7") == other.search("note 7") != []
    assert sum(text.startswith("Note ") for text in encoder.texts) == 400


def test_an_interrupted_first_indexing_carries_on(encoder, repo):
    for number in range(400):
        write_entry(repo, f"n{number}", f"Note {number}.")
    encoder.fails_at = "Note 200."
    assert "keywords only" in cmem(repo, "search", "note").stderr
    done = {text for text in encoder.texts if text.startswith("Note ")}
    encoder.fails_at, encoder.texts = None, []
    assert "meaning" in cmem_json(repo, "search", "note")[0]["parts"]
    left = {text for text in encoder.texts if text.startswith("Note ")}
    assert len(done | left) == 400 > len(left) + 100


@pytest.mark.parametrize("command", ["search", "recall"])
def test_a_command_leaves_its_lookup_to_the_service_and_prints_the_same(encoder, repo, command):
    def look_up():
        arguments = command, "金额 cash", "--type", "fact", "--json"
        result = cmem(repo, *arguments, PYTHONPROFILEIMPORTTIME="1", CMEM_WEIGHT_USE="0")
        return json.loads(result.stdout), "numpy" in result.stderr

    write_entry(repo, "money", "Money is in cents.", created_at="2026-01-01", metadata={"a": [1]})
    write_entry(repo, "rule", "Money is never a float.", type="constraint")
    alone, has_loaded_the_index = look_up()
    assert ("cents" in str(alone), has_loaded_the_index) == (True, True)
    with serving(repo):
        eventually(lambda: look_up() == (alone, False))
        write_raw(repo, "broken", "{")
        assert "broken.json" in cmem(repo, command, "cash", CMEM_WEIGHT_USE="0").stderr
        assert "since" in cmem(repo, command, "cash", "--since", "soon", status=1).stderr
        shutil.rmtree(repo / ".claude-mem" / "entries")
        assert "cents" not in str(look_up())
