"""The child process that downloads and prepares a model: worker MODEL REVISION FOLDER.

The work takes more memory than serving does, and any model but the default needs torch, which
crashes beside FAISS on some systems. The cause of a failure is one line on standard output.
"""

import hashlib
import logging
import os
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from tqdm import tqdm

from claude_mem.core.errors import ModelError
from claude_mem.core.settings import DEFAULT_MODEL, DEFAULT_REVISION
from claude_mem.core.shell import to_install
from claude_mem.embedding import modernbert
from claude_mem.embedding.calibration import embed_landmarks
from claude_mem.embedding.late_interaction import TokenStatistics
from claude_mem.embedding.manifest import LANDMARKS_FILE, TOKEN_STATISTICS_FILE, Manifest
from claude_mem.embedding.onnx_encoder import OnnxEncoder

MODEL_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
EXTRA = ("sentence_transformers", "onnx", "onnxscript")
DEFAULT_FILES = ("model.safetensors", "config.json", "tokenizer.json", "1_Pooling/config.json")
DEFAULT_DIGEST = "3ef0cfbfc044430b9228f492a9939ffeeab80ab0f7e2a9e20b1fc31919ab2ae6"
"""Of those files, by which a copy of the default model in a folder is known."""


def download(model: str, revision: str) -> Path:
    if Path(model).is_absolute():
        return Path(model)
    from huggingface_hub import snapshot_download

    def fetch(patterns: list[str]) -> Path:
        return Path(
            snapshot_download(
                model,
                revision=revision or None,
                allow_patterns=patterns,
                ignore_patterns=OTHER_RUNTIMES,
            )
        )

    print(f"cmem: fetching the model {model}", file=sys.stderr)
    snapshot = fetch(MODEL_FILES)
    has_weights = any(snapshot.rglob("*.safetensors"))
    return snapshot if has_weights else fetch([*MODEL_FILES, "*pytorch_model.bin"])


def prepare(model: str, revision: str, folder: Path) -> None:
    is_default = (model, revision) == (DEFAULT_MODEL, DEFAULT_REVISION) or _is_a_copy(Path(model))
    if not (is_default or all(map(find_spec, EXTRA))):
        raise ModelError(
            "any model but the default needs sentence-transformers, "
            f"which this installs: `{to_install('claude-mem-store[models]')}`"
        )
    source = download(model, revision)
    # A hub snapshot's path holds its commit, and the folder's name covers a local model's files.
    identity = hashlib.sha256(f"{source.name} {folder.stem}".encode()).hexdigest()[:16]
    work = "building the model" if is_default else "converting the model, for about a minute"
    steps = 1 + (modernbert.STEPS if is_default else 1)
    with tqdm(total=steps, desc=f"cmem: {work}", bar_format="{l_bar}{bar}| {elapsed}") as bar:
        if is_default:
            modernbert.build(source, identity, folder, bar.update)
        else:
            from claude_mem.embedding import conversion

            conversion.convert(source, identity, folder)
            bar.update()
        statistics = TokenStatistics()
        encoder = OnnxEncoder(folder, Manifest.read(folder), statistics.add)
        np.save(folder / LANDMARKS_FILE, embed_landmarks(encoder.encode))
        if is_default:
            statistics.write(folder / TOKEN_STATISTICS_FILE)
        bar.update()


def _is_a_copy(folder: Path) -> bool:
    files = [folder / name for name in DEFAULT_FILES]
    if not (folder.is_absolute() and all(map(Path.is_file, files))):
        return False
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest() == DEFAULT_DIGEST


def main(model: str, revision: str, folder: str) -> int:
    # Libraries print as they please, so the answer gets the real standard output to itself.
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    try:
        prepare(model, revision, Path(folder))
    except Exception as error:  # noqa: BLE001 - the process's edge.
        cause = str(error).strip().partition("\n")[0][:1_000].rstrip(".")
        print(cause or type(error).__name__, file=answer, flush=True)
        return 1
    return 0
