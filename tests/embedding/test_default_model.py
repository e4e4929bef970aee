"""The default model, which is built from its weights with no torch."""

import random
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import onnx
import pytest
from tokenizers import Tokenizer

from benchmarks.stores import FIXTURES, read_json_lines
from claude_mem.core.settings import DEFAULT_MODEL, DEFAULT_REVISION
from claude_mem.embedding import manifest
from claude_mem.embedding.byte_pairs import BytePairTokenizer
from claude_mem.embedding.everyday import everyday_prompts
from claude_mem.embedding.prepared import PreparedModel
from claude_mem.embedding.worker import download
from tests.conftest import REAL_MODEL
from tests.helpers import ROOT, cmem, cmem_json, hide_modules, write_entry

pytestmark = [
    pytest.mark.model,
    pytest.mark.skipif(REAL_MODEL != DEFAULT_MODEL, reason="CMEM_MODEL names another model"),
]
REFERENCE = read_json_lines(FIXTURES / "reference-vectors.jsonl")
PIECES = [
    *"aAsStTdDmM'’ſK 09٣½_-=/\\.,:\t\n\r\x00\x0b\x0c\x1c\x1f\x85\xa0\u2028\u3000\u200d\ufeff",
    *"中文的数据库發佈，。かナ한éßİǅʰ\u0301\u0e31\u0915\u094dЖжع🎉\U00020000\U000e0041\U00100000",
    *["the", " re", "ing", "'LL", "  ", "\r\n", "====", "[MASK]", "<|end|>", "<|"],
    *["<|reserved_200020|>", "<|reserved_200004|>"],
]


@pytest.fixture
def folder():
    return PreparedModel.named(DEFAULT_MODEL).folder


@pytest.fixture
def default():
    return PreparedModel.named(DEFAULT_MODEL).open()


@pytest.fixture
def weights():
    return download(DEFAULT_MODEL, DEFAULT_REVISION)


def cosines(vectors):
    return np.sum(np.array([row["vector"] for row in REFERENCE]) * vectors, axis=1)


def test_its_vectors_are_those_of_sentence_transformers(default):
    found = cosines(default.encode([row["text"] for row in REFERENCE], "document"))
    assert found.min() > 0.993
    assert found.mean() > 0.997


def test_a_vector_is_the_same_in_any_batch(default):
    texts = [*everyday_prompts()[::10], *(row["text"] for row in REFERENCE)]
    alone = np.vstack([default.encode([text], "query") for text in texts])
    assert np.allclose(default.encode(texts, "query"), alone, rtol=0, atol=1e-6)


def test_its_tokens_are_those_of_the_tokenizers_library(folder, weights):
    ours = BytePairTokenizer(folder / manifest.VOCABULARY_FILE)
    assert [ours(row["text"]) for row in REFERENCE] == [row["tokens"] for row in REFERENCE]
    theirs, draw = Tokenizer.from_file(str(weights / "tokenizer.json")), random.Random(0)
    texts = [*everyday_prompts(), "数据库迁移" * 2_000, " " * 5_000, "=" * 5_000]
    texts += ["".join(draw.choices(PIECES, k=draw.randrange(20))) for _ in range(5_000)]
    assert [text for text in texts if ours(text) != theirs.encode(text).ids] == []


def test_no_two_neighbouring_products_overflow_16_bits(folder):
    """They would on a processor with only AVX2, which the tests may never run on."""
    onnx.checker.check_model(folder / manifest.GRAPH_FILE)
    graph = onnx.load(folder / manifest.GRAPH_FILE).graph
    names = {node.input[1] for node in graph.node if node.op_type == "MatMulIntegerToFloat"}
    matrices = (onnx.numpy_helper.to_array(one) for one in graph.initializer if one.name in names)
    assert max(abs(one[::2].astype(int) + one[1::2]).max() for one in matrices) * 255 < 2**15


@pytest.mark.process
def test_a_copy_in_a_folder_is_built_with_no_torch(tmp_path, repo, weights, monkeypatch):
    shutil.copytree(weights, tmp_path / "copy")
    hide_modules(monkeypatch, tmp_path, "torch", "transformers", "sentence_transformers", "onnx")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "huggingface"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("CMEM_MODEL", str(tmp_path / "copy"))
    write_entry(repo, "money", "Money is stored as integer cents.")
    assert "building the model: 100%" in cmem(repo, "reindex").stderr
    assert cmem_json(repo, "search", "金额用什么类型")[0]["parts"]["meaning"] > 0.7
    for big in ("copy", "huggingface"):
        shutil.rmtree(tmp_path / big)


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the extra `models`")
def test_the_reference_is_what_sentence_transformers_gives(tmp_path):
    command = [sys.executable, "-m", "tests.embedding.reference", tmp_path / "now.jsonl"]
    subprocess.run(command, cwd=ROOT, check=True)
    rows = read_json_lines(tmp_path / "now.jsonl")
    assert [row["tokens"] for row in rows] == [row["tokens"] for row in REFERENCE]
    assert cosines([row["vector"] for row in rows]).min() > 0.999
