"""The index is a cache: it follows the files, and losing it loses nothing."""

import os
import shutil

import pytest

from claude_mem import Memory
from claude_mem.backends.files import catalog
from claude_mem.core.workspace import Workspace
from tests.faults import DAMAGE
from tests.helpers import cmem, commit, contents, git, ids, write_entry


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("登录前用JWT校验用户身份", "用户身份"),
        ("登录前用JWT校验用户身份", "校验"),
        ("登录前用JWT校验用户身份", "JWT"),
        ("登录前用JWT校验用户身份", "ｊｗｔ"),
        ("超时是三十秒", "超时是多少秒"),
        ("配置放在根目录", "配置在哪里"),
        ("扣库存之前先加分布式锁", "锁"),
        ("Failed jobs are retried twice.", "retrying"),
        ("Call getUserById for lookups.", "user"),
        ("Call getUserById for lookups.", "get_user_by_id"),
        ("Set MAX_RETRY_COUNT in the shell.", "maxRetryCount"),
        ("The HTTPServer is started lazily.", "server"),
        ("See web/src/utils/request.ts first.", "request.ts"),
        ("See web/src/utils/request.ts first.", "web\\src\\utils"),
        ("The engine is written in C++.", "c++"),
        ("The café menu is cached.", "cafe"),
    ],
)
def test_keywords_find(repo, memory, stored, asked):
    write_entry(repo, "wanted", stored)
    write_entry(repo, "other", "Nothing in C# matches, 完全无关。")
    assert ids(memory.search(asked)) == ids(memory.recall(asked).relevant) == ["wanted"]


@pytest.mark.parametrize(
    "prompt", ['"', "a AND (b OR", "terms: NEAR(x y) *", "'; DROP TABLE files; --"]
)
def test_query_syntax_is_only_text(repo, memory, prompt):
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    assert memory.search(prompt) == []
    assert ids(memory.search(f"{prompt} deploys")) == ["note"]


def test_meaning_finds_what_keywords_cannot(encoder, repo, memory):
    write_entry(repo, "money", "Money is stored as integer cents.")
    write_entry(repo, "other", "Deploys are on Tuesdays.")
    assert memory.search("amounts")[0].id == memory.search("金额")[0].id == "money"


def test_an_edit_that_keeps_size_and_mtime_is_seen(repo, memory):
    file = write_entry(repo, "note", "The timeout is 30 s.")
    os.utime(file, (1e9, 1e9))
    assert contents(memory.list()) == ["The timeout is 30 s."]
    write_entry(repo, "note", "The timeout is 60 s.")
    os.utime(file, (1e9, 1e9))
    assert contents(memory.list()) == ["The timeout is 60 s."]


def test_only_changed_text_is_embedded_again(encoder, repo):
    def embedded_by_a_search():
        encoder.texts.clear()
        with Memory.open(repo) as memory:
            memory.search("query")
        return [text for text in encoder.texts if text not in ("query", "width")]

    for number in range(5):
        write_entry(repo, f"n{number}", f"Note {number}.")
    commit(repo)
    assert "Note 3." in embedded_by_a_search()
    git(repo, "switch", "--quiet", "--create", "other")
    write_entry(repo, "n0", "Reworded.")
    write_entry(repo, "n1", "Note 1.", tags=["only a tag"])
    commit(repo)
    assert embedded_by_a_search() == ["Reworded."]
    git(repo, "switch", "--quiet", "main")
    assert embedded_by_a_search() == []


@pytest.mark.parametrize("swap", ["name", "width"])
def test_another_model_never_meets_the_old_vectors(encoder, repo, monkeypatch, swap):
    write_entry(repo, "money", "Money is stored as integer cents.")
    write_entry(repo, "other", "Deploys are on Tuesdays.")
    cmem(repo, "search", "cash")
    if swap == "name":
        monkeypatch.setenv("CMEM_MODEL_NAME", "second")
    else:
        encoder.width = 512
    encoder.texts.clear()
    with Memory.open(repo) as memory:
        assert ids(memory.recall("cash").relevant) == ["money"]
    assert "Deploys are on Tuesdays." in encoder.texts


@pytest.mark.parametrize("stays_open", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_under_index_loses_nothing(encoder, repo, home, memory, damage, stays_open):
    for scope in ("project", "private", "global"):
        memory.add(f"Money rule of the {scope} scope.", scope=scope)
    before = [(hit.id, hit.score) for hit in memory.search("cash rule")]
    assert len(before) == 3
    if not stays_open:
        memory.close()
    for file in (home / "index").iterdir():
        DAMAGE[damage](file)
    with memory if stays_open else Memory.open(repo) as after:
        assert [(hit.id, hit.score) for hit in after.search("cash rule")] == before
        name = after.add("Deploys are on Tuesdays.").id
        assert after.search("deploys")[0].id == name


def test_an_index_rebuilt_by_another_process_is_picked_up(encoder, repo, home, memory):
    write_entry(repo, "b", "Money is stored as integer cents.")
    assert ids(memory.search("cents")) == ["b"]
    shutil.rmtree(home / "index")
    write_entry(repo, "a", "Deploys are on Tuesdays.")
    cmem(repo, "reindex")
    assert ids(memory.recall("cents").relevant) == ["b"]


def test_damaged_use_counts_do_not_stop_recall(repo, home, memory):
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    memory.recall("deploys")
    next(home.rglob("usage.db")).write_bytes(b"garbage" * 999)
    assert ids(memory.recall("deploys").relevant) == ["note"]


def test_recall_falls_back_to_keywords_when_the_encoder_stops(encoder, repo, memory, caplog):
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    assert "meaning" in memory.search("deploys")[0].parts
    encoder.is_down = True
    assert "meaning" not in memory.search("deploys")[0].parts
    assert "keywords only" in caplog.text
    encoder.is_down = False
    memory.reindex()
    assert "meaning" in memory.search("deploys")[0].parts


@pytest.mark.parametrize("model", ["nobody/no-such-model", "relative-folder"])
def test_a_model_that_cannot_be_had_names_the_setting(repo, model):
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    (repo / "relative-folder").mkdir()
    result = cmem(repo, "recall", "deploys", CMEM_MODEL=model)
    assert "Tuesdays" in result.stdout
    assert "keywords only" in result.stderr
    assert "CMEM_MODEL" in result.stderr


def test_an_embeddings_url_gets_its_key_and_long_indexing_shows_progress(encoder, repo):
    for number in range(200):
        write_entry(repo, f"n{number}", f"Note {number}.")
    result = cmem(repo, "reindex", CMEM_MODEL_KEY="made-up")
    assert "200/200" in result.stderr
    assert set(encoder.authorizations) == {"Bearer made-up"}


def test_the_doctor_names_what_this_pythons_sqlite_lacks(repo, monkeypatch):
    def index():
        return next(one for one in Memory.examine(Workspace.find(repo)) if one.subject == "index")

    assert index().state == "ok"
    monkeypatch.setattr(catalog, "SCHEMA", catalog.SCHEMA.replace("fts5", "fts9"))
    assert (index().state, "no such module: fts9" in index().detail) == ("failed", True)
