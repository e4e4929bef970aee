"""Real models: the one that CMEM_MODEL names or the default, and tiny local ones."""

import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from benchmarks import quality
from benchmarks.stores import FIXTURES
from claude_mem import Memory
from claude_mem.core.settings import DEFAULT_MODEL
from tests.conftest import REAL_MODEL
from tests.helpers import ROOT, cmem, cmem_json, hide_modules, write_entry

needs_the_extra = pytest.mark.skipif(
    not find_spec("sentence_transformers"), reason="needs the extra `models`"
)
# Run in a child, so that torch never shares the tests' process with FAISS.
BUILD_TINY_MODEL = """
import string, sys, torch
from sentence_transformers import SentenceTransformer
from transformers import BertConfig, BertModel, BertTokenizer, ByT5Tokenizer
folder, kind = sys.argv[1:]
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
words += ["##" + letter for letter in string.ascii_lowercase]
tokenizer = BertTokenizer({word: at for at, word in enumerate(words)})
torch.manual_seed(0)
sizes = dict(hidden_size=64, num_hidden_layers=1, num_attention_heads=2, intermediate_size=128)
BertModel(BertConfig(vocab_size=400, **sizes)).save_pretrained(folder + "-parts")
(tokenizer if kind == "convertible" else ByT5Tokenizer()).save_pretrained(folder + "-parts")
SentenceTransformer(folder + "-parts", device="cpu").save(folder)
"""
WITHOUT_NETWORK = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen"):
        raise SystemExit(event)
sys.addaudithook(refuse)
from claude_mem import Memory
with Memory.open(".") as memory:
    assert "meaning" in memory.search("money")[0].parts
assert "torch" not in sys.modules
"""


@pytest.fixture
def example(repo):
    shutil.copytree(ROOT / ".claude-mem.example", repo / ".claude-mem", dirs_exist_ok=True)
    with Memory.open(repo) as memory:
        yield memory


@pytest.mark.model
@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("what type should a price have in the database?", "integer cents"),
        ("金额应该用什么类型存储？", "integer cents"),
        ("which days can we release on?", "周五不发布"),
        ("用户的电话号码可以打到日志里吗", "mask_phone"),
    ],
)
def test_either_language_finds_either(example, prompt, expected):
    assert expected in example.recall(prompt).relevant[0].content


@pytest.mark.model
@pytest.mark.parametrize("prompt", ["write a haiku about autumn", "推荐一部科幻电影"])
def test_an_unrelated_prompt_gets_nothing_relevant(example, prompt):
    assert "meaning" in example.search(prompt)[0].parts
    assert example.recall(prompt).relevant == []


@pytest.mark.model
def test_a_prepared_model_needs_no_network_no_child_and_no_torch(repo, example):
    example.reindex()
    subprocess.run([sys.executable, "-c", WITHOUT_NETWORK], cwd=repo, check=True)


@pytest.mark.slow
@pytest.mark.model
@pytest.mark.skipif(REAL_MODEL != DEFAULT_MODEL, reason="the figures are the default model's")
def test_recall_on_the_coding_set():
    _, no_cues, cues, _ = quality.ranking_rows(FIXTURES, peers=[])
    assert float(no_cues[1]) >= max(80, float(no_cues[2]) + 15)
    assert float(cues[1]) >= max(92, float(cues[2]))
    _, *gated = quality.gate_rows(FIXTURES)
    least = [(57, 57), (81, 75), (68, 60)] * 2
    for (_, *figures, _), (recall, precision) in zip(gated, least, strict=True):
        assert all(map(float.__ge__, map(float, figures), (recall, precision, 88))), figures
    for undated, dated in zip(gated[:3], gated[3:], strict=True):
        assert float(dated[2]) >= float(undated[2]) - 1.5  # Newer entries cost little precision.


@pytest.mark.model
def test_the_demo_runs_and_leaves_home_alone(home):
    demo = subprocess.run(
        [sys.executable, ROOT / "docs" / "demo.py"], capture_output=True, check=True
    )
    told = ("drops idle sockets", "rate-limit window", "还没清理", "integer cents")
    assert [words for words in told if words not in demo.stdout.decode()] == []
    assert not home.exists()


def tiny_model(tmp_path, monkeypatch, kind):
    subprocess.run([sys.executable, "-c", BUILD_TINY_MODEL, tmp_path / "tiny", kind], check=True)
    monkeypatch.setenv("CMEM_MODEL", str(tmp_path / "tiny"))


@pytest.mark.slow
@pytest.mark.process
@needs_the_extra
def test_another_model_is_converted_and_then_needs_no_torch(tmp_path, repo, monkeypatch):
    tiny_model(tmp_path, monkeypatch, "convertible")
    write_entry(repo, "note", "deploys are on tuesdays")
    assert "converting" in cmem(repo, "reindex").stderr
    hide_modules(monkeypatch, tmp_path, "torch", "transformers", "sentence_transformers")
    write_entry(repo, "other", "zzz")
    best, other = cmem_json(repo, "search", "deploys are on tuesdays")
    assert best["parts"]["meaning"] > other["parts"]["meaning"]


@pytest.mark.slow
@needs_the_extra
def test_a_model_that_cannot_be_converted_leaves_keywords(tmp_path, repo, monkeypatch):
    tiny_model(tmp_path, monkeypatch, "unconvertible")
    write_entry(repo, "note", "deploys are on tuesdays")
    result = cmem(repo, "search", "deploys")
    assert "tuesdays" in result.stdout
    assert "cannot be converted to ONNX" in result.stderr
    assert not [path for path in (tmp_path / "huggingface").glob("*/*") if path.is_dir()]
