"""The child process that holds torch, which crashes beside FAISS on some systems.

    worker prepare MODEL REVISION FOLDER    download and convert a model into FOLDER
    worker serve FOLDER                     encode with a model that could not be converted

Each answer is one line of JSON on standard output.
"""

import hashlib
import json
import logging
import os
import sys
import warnings
from pathlib import Path
from typing import TextIO

from claude_mem.embedding.manifest import ORIGINAL_FOLDER, Manifest

MODEL_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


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
    source = download(model, revision)
    print("cmem: converting the model; this happens once and takes about a minute", file=sys.stderr)
    from claude_mem.embedding import conversion

    original = conversion.load_original(source)
    # A hub snapshot's path holds its commit, and the folder's name covers a local model's files.
    identity = hashlib.sha256(f"{source.name} {folder.stem}".encode()).hexdigest()[:16]
    manifest = conversion.describe(original, identity)
    try:
        conversion.convert(original, manifest, folder)
    except (OSError, MemoryError):
        raise  # The machine's fault, not the model's: a later try may work.
    except Exception as error:  # noqa: BLE001 - exporters fail in any way they like.
        failure = _summary(error)
        print(
            f"cmem: conversion failed, so the slower original is used: {failure}", file=sys.stderr
        )
        conversion.keep_original(source, manifest, folder, failure)


def serve(folder: Path, answers: TextIO) -> None:
    from claude_mem.embedding import conversion

    prefixes = Manifest.read(folder).prefixes
    model = conversion.load_original(folder / ORIGINAL_FOLDER)
    for line in sys.stdin:
        request = json.loads(line)
        vectors = model.encode(request["texts"], prompt=prefixes[request["role"]])
        print(json.dumps({"vectors": vectors.tolist()}), file=answers, flush=True)


def _summary(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__


def main(command: str, *arguments: str) -> int:
    # Libraries print as they please, so the answers get the real standard output to themselves.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    try:
        if command == "prepare":
            model, revision, folder = arguments
            prepare(model, revision, Path(folder))
        else:
            serve(Path(arguments[0]), answers)
    except Exception as error:  # noqa: BLE001 - the process's edge.
        print(json.dumps({"error": _summary(error)}), file=answers, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
