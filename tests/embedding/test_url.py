"""An embeddings URL, with the limits and habits that real servers have."""

import pytest

from claude_mem import Memory
from claude_mem.embedding import url_encoder
from tests.helpers import made_up, write_entry

MONEY = "Money is stored as integer cents."


def is_found_by_meaning(repo):
    write_entry(repo, "money", MONEY)
    with Memory.open(repo) as memory:
        return [hit.id for hit in memory.search("cash", 1) if "meaning" in hit.parts] == ["money"]


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(url_encoder, "sleep", seconds.append)
    return seconds


@pytest.mark.parametrize(
    "refusal", [(400, b"No."), (413, b""), (422, b""), (500, b"input is too large to process")]
)
def test_an_overlong_entry_is_shortened_and_costs_the_others_nothing(encoder, repo, refusal):
    encoder.refusal = lambda texts: refusal if max(map(len, texts)) > 512 else None
    write_entry(repo, "long", f"Zebras come first. {'然后是别的。' * 1_500} Otters come last.")
    assert is_found_by_meaning(repo)
    assert MONEY in encoder.texts
    assert any(text.startswith("Zebras") and text.endswith("last.") for text in encoder.texts)


@pytest.mark.parametrize("most", [32, 10])
def test_batches_are_as_small_as_the_server_needs(encoder, repo, most):
    encoder.refusal = lambda texts: (413, b"") if len(texts) > most else None
    notes = {f"Note {number}." for number in range(70)}
    for at, note in enumerate(notes):
        write_entry(repo, f"n{at}", note)
    assert is_found_by_meaning(repo)
    assert notes <= set(encoder.texts)


def test_a_busy_server_is_asked_again_when_it_says(encoder, repo, waits):
    answers = [(429, b""), (429, b"", [("Retry-After", "20")]), (503, b"", [("Retry-After", "2")])]
    encoder.refusal = lambda texts: answers.pop(0) if answers and MONEY in texts else None
    assert is_found_by_meaning(repo)
    assert waits == [0.25, 20, 2]


@pytest.mark.parametrize("refusal", [(429, b"No quota."), (400, b"No such model."), (401, b"No.")])
def test_a_lasting_refusal_is_soon_reported_in_its_own_words(encoder, repo, waits, caplog, refusal):
    encoder.refusal = lambda texts: refusal
    assert not is_found_by_meaning(repo)
    assert f"{refusal[0]} {refusal[1].decode()}" in caplog.text
    assert (len(encoder.asked) < 5, sum(waits) <= 3) == (True, True)


@pytest.mark.parametrize("ending", ["", "/", "/embeddings"])
def test_an_azure_url_keeps_its_query_and_gets_its_key(encoder, repo, monkeypatch, ending):
    monkeypatch.setenv("CMEM_MODEL", f"{encoder.url}{ending}?api-version=2024-10-21")
    monkeypatch.setenv("CMEM_MODEL_KEY", key := made_up(32))
    assert is_found_by_meaning(repo)
    asked = {(path, headers["api-key"]) for path, headers in encoder.asked}
    assert asked == {("/v1/embeddings?api-version=2024-10-21", key)}
