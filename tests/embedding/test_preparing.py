"""A model that is missing, on its way or damaged. A tiny graph stands in for a conversion."""

import os
import shlex
import string
import sys
import threading
from contextlib import closing

import numpy as np
import onnx
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from claude_mem import Memory
from claude_mem.core.errors import ModelError
from claude_mem.core.settings import DEFAULT_MODEL, DEFAULT_REVISION
from claude_mem.embedding import manifest, prepared, shared
from claude_mem.embedding.calibration import embed_landmarks
from claude_mem.embedding.manifest import CHECKSUMS_FILE
from claude_mem.embedding.onnx_encoder import OnnxEncoder
from claude_mem.frontends.mcp import Tools
from claude_mem.service.pool import Pool
from tests.faults import DAMAGE
from tests.helpers import PATIENCE, cmem, hide_modules, ids, write_entry
from tests.hooks import prompt

MODEL = "nobody/tiny"
GRAPH = """
<ir_version: 8, opset_import: ["" : 13]>
tiny (int64[b, n] tokens, int64[b, n] mask) => (float[b, 16] vectors) {
    rows = Gather(table, tokens)
    vectors = ReduceMean<axes = [1], keepdims = 0>(rows)
}
"""
FILES = [
    manifest.MANIFEST_FILE,
    manifest.GRAPH_FILE,
    manifest.WEIGHTS_FILE,
    manifest.TOKENIZER_FILE,
    manifest.LANDMARKS_FILE,
    CHECKSUMS_FILE,
]


class Converter:
    def __init__(self):
        self.runs = 0
        self.is_offline = False
        self.has_begun, self.may_end = threading.Event(), threading.Event()
        self.may_end.set()

    def __call__(self, model, revision, folder):
        self.has_begun.set()
        assert self.may_end.wait(PATIENCE)
        if self.is_offline:
            raise ModelError("the hub cannot be reached")
        self.runs += 1
        letters = {letter: at for at, letter in enumerate(string.ascii_letters)}
        tokenizer = Tokenizer(models.BPE(letters, []))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.save(str(folder / manifest.TOKENIZER_FILE))
        graph = onnx.parser.parse_model(GRAPH)
        table = np.random.default_rng(0).normal(size=(len(letters), 16)).astype(np.float32)
        graph.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
        file = folder / manifest.GRAPH_FILE
        onnx.save(graph, file, save_as_external_data=True, location=manifest.WEIGHTS_FILE)
        (described := manifest.Manifest("tiny", 64, {})).write(folder)
        landmarks = embed_landmarks(OnnxEncoder(folder, described).encode)
        np.save(folder / manifest.LANDMARKS_FILE, landmarks)


@pytest.fixture
def converter(repo, monkeypatch):
    monkeypatch.setenv("CMEM_MODEL", MODEL)
    monkeypatch.setattr(prepared, "prepare_in_child", converter := Converter())
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    return converter


def parts(repo):
    """Of the best hit, for a process that has not loaded the model before."""
    try:
        with Memory.open(repo) as memory:
            return memory.search("deploys")[0].parts
    finally:
        shared._loaded.clear()


def file_of(name):
    return prepared.PreparedModel.named(MODEL).folder / name


def flip(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 0x40
    file.write_bytes(data)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_has_the_model_converted_again(repo, converter, name):
    before = parts(repo)
    assert "meaning" in before
    assert sorted(os.listdir(file_of(""))) == sorted(FILES)
    damages = [DAMAGE["empty"], DAMAGE["halve"], DAMAGE["garbage"]]
    damages += [DAMAGE["delete"], flip] * (name != CHECKSUMS_FILE)
    for runs, damage in enumerate(damages, 2):
        damage(file_of(name))
        assert (parts(repo), converter.runs) == (before, runs)


def test_a_model_that_was_only_copied_is_kept(repo, converter):
    before = parts(repo)
    for name in FILES:
        os.utime(file_of(name), (1e9, 1e9))
    assert (parts(repo), converter.runs) == (before, 1)


def test_reindexing_finds_damage_that_left_no_trace(repo, converter):
    before, weights = parts(repo), file_of(manifest.WEIGHTS_FILE)
    status = weights.stat()
    flip(weights)
    os.utime(weights, ns=(status.st_atime_ns, status.st_mtime_ns))
    with Memory.open(repo) as memory:
        memory.search("deploys")
        memory.reindex()
        assert (memory.search("deploys")[0].parts, converter.runs) == (before, 2)


def test_a_damaged_model_that_cannot_be_fetched_leaves_keywords(repo, converter, caplog):
    before = parts(repo)
    flip(file_of(manifest.WEIGHTS_FILE))
    converter.is_offline = True
    assert "meaning" not in parts(repo)
    assert "`cmem reindex` tries again" in caplog.text
    converter.is_offline = False
    assert parts(repo) == before


def test_without_checksums_the_way_to_mend_it_is_told(repo, converter, caplog):
    parts(repo)
    file_of(CHECKSUMS_FILE).unlink()
    DAMAGE["garbage"](file_of(manifest.LANDMARKS_FILE))
    with Memory.open(repo) as memory:
        memory.topics()
        assert ids(memory.search("deploys")) == ["note"]
    assert f"delete {file_of('')}" in caplog.text


def test_keywords_answer_until_the_model_is_ready(repo, converter):
    converter.may_end.clear()
    with closing(Pool(watch=False)) as pool:
        answer = Tools(repo, pool).recall("when are deploys?")
        assert ("Tuesdays" in answer, "Only keywords" in answer) == (True, True)
        assert converter.has_begun.wait(PATIENCE)
        result = cmem(repo, "search", "deploys")
        assert "Tuesdays" in result.stdout
        assert "until the model has been fetched" in result.stderr
        with Memory.open(repo) as memory:
            assert "meaning" not in memory.search("deploys")[0].parts
            converter.may_end.set()
            memory.reindex()
            assert ("meaning" in memory.search("deploys")[0].parts, converter.runs) == (True, 1)
    shared._loaded.clear()


def test_another_model_without_the_extra_gives_the_command(tmp_path, repo, monkeypatch):
    hide_modules(monkeypatch, tmp_path, "sentence_transformers")
    monkeypatch.setenv("CMEM_MODEL", MODEL)
    write_entry(repo, "note", "Deploys are on Tuesdays.")
    result = cmem(repo, "search", "deploys")
    assert "Tuesdays" in result.stdout
    assert "fetching" not in result.stderr
    command = shlex.split(result.stderr.split("`")[1])
    assert {sys.executable, "pip", "install", "claude-mem-store[models]"} <= set(command)


def test_a_converted_default_model_serves_until_its_weights_are_at_hand(
    repo, converter, monkeypatch
):
    monkeypatch.setenv("CMEM_MODEL", DEFAULT_MODEL)
    converted = prepared.models_folder() / "granite-embedding-97m-multilingual-r2-bfd20e4d4fc2"
    converted.mkdir(parents=True)
    converter(DEFAULT_MODEL, DEFAULT_REVISION, converted)
    result = cmem(repo, "search", "deploys", "--json")
    assert ("meaning" in result.stdout, result.stderr) == (True, "")
    hub = converted.parents[1] / "hub" / f"models--{DEFAULT_MODEL.replace('/', '--')}"
    (snapshot := hub / "snapshots" / DEFAULT_REVISION).mkdir(parents=True)
    (snapshot / "model.safetensors").touch()
    assert "is not here yet" in cmem(repo, "doctor").stdout


def test_offline_and_without_the_model_everything_runs_on_keywords(repo, monkeypatch):
    monkeypatch.setenv("CMEM_MODEL", DEFAULT_MODEL)
    assert "fetching" not in cmem(repo, "add", "Deploys are on Tuesdays.").stderr
    assert "Tuesdays" in prompt(repo, "when are deploys?")
    result = cmem(repo, "search", "deploys")
    assert "Tuesdays" in result.stdout
    assert "keywords only" in result.stderr
    assert not [path for path in prepared.models_folder().iterdir() if path.is_dir()]
