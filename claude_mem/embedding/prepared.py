"""The models that are ready to serve. They sit beside the Hugging Face cache, for every HOME."""

import hashlib
import logging
import os
import re
import shutil
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import filelock
import msgspec
import numpy as np

from claude_mem.core import system
from claude_mem.core.errors import ModelError, StoreError
from claude_mem.core.settings import DEFAULT_MODEL, DEFAULT_REVISION
from claude_mem.embedding.calibration import embed_landmarks
from claude_mem.embedding.child import ChildEncoder, prepare_in_child
from claude_mem.embedding.encoder import Encoder, Vectors
from claude_mem.embedding.manifest import (
    LANDMARKS_FILE,
    MANIFEST_FILE,
    Manifest,
    is_damaged,
    write_checksums,
)

logger = logging.getLogger(__name__)

CONVERSION_VERSION = 3
"""Raise this whenever the conversion, the probes or the everyday prompts change."""
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?")


def models_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HF_HOME") or cache / "huggingface").expanduser() / "claude-mem"


@dataclass(frozen=True)
class PreparedModel:
    """The folder of one converted model, which is made when it is first opened."""

    source: str
    """A name on the hub, or an absolute path."""
    revision: str
    folder: Path

    @classmethod
    def named(cls, setting: str) -> Self:
        # A hub name is never looked up as a folder: a cloned repo could supply one of that name.
        if HUB_NAME.fullmatch(setting):
            source, _, revision = setting.partition("@")
            revision = revision or (DEFAULT_REVISION if source == DEFAULT_MODEL else "")
            version = revision
        else:
            path = Path(setting).expanduser()
            if not (path.is_absolute() and path.is_dir()):
                raise ModelError("it is neither OWNER/NAME on the hub nor a folder's full path")
            source, revision, version = str(path), "", _fingerprint(path)
        digest = hashlib.sha256(os.fsencode(f"{source} {version} {CONVERSION_VERSION}"))
        name = re.sub(r"[^A-Za-z0-9]+", "-", Path(source).name)[:60]
        return cls(source, revision, models_folder() / f"{name}-{digest.hexdigest()[:12]}")

    @property
    def is_ready(self) -> bool:
        """A damaged one is not, and so is converted again by whatever would have fetched it."""
        return os.path.isfile(self.folder / MANIFEST_FILE) and not is_damaged(self.folder)

    def examine(self) -> bool:
        """Like `is_ready`, but also finds damage that left a file's size and time as they were."""
        if is_damaged(self.folder, thoroughly=True):
            (self.folder / MANIFEST_FILE).unlink(missing_ok=True)
        return self.is_ready

    def manifest(self) -> Manifest:
        try:
            return Manifest.read(self.folder)
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise self._damaged() from error

    def landmarks(self) -> Vectors:
        try:
            landmarks: Vectors = np.load(self.folder / LANDMARKS_FILE)
        except (OSError, ValueError, EOFError) as error:
            raise self._damaged() from error
        return landmarks

    def open(self) -> Encoder:
        if not self.is_ready:
            try:
                self._prepare()
            except (OSError, StoreError) as error:
                raise ModelError(f"it cannot be put in {self.folder.parent} ({error})") from error
        manifest = self.manifest()
        if manifest.conversion_failure is not None:
            return ChildEncoder(self.folder, manifest)
        from claude_mem.embedding.onnx_encoder import OnnxEncoder

        return OnnxEncoder(self.folder, manifest)

    def _damaged(self) -> ModelError:
        return ModelError(f"its copy is damaged; delete {self.folder} to rebuild it")

    def _prepare(self) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.folder.with_suffix(".lock"))
        try:
            held = lock.acquire(timeout=0)
        except filelock.Timeout:
            logger.info("waiting for another process to prepare the model")
            held = lock.acquire()
        with held:
            if self.is_ready:
                return
            if self.folder.exists():
                logger.warning("the converted model is damaged, so it is made again")
            draft = self.folder.with_suffix(".draft")
            for leftover in (draft, self.folder):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            try:
                prepare_in_child(self.source, self.revision, draft)
                with closing(replace(self, folder=draft).open()) as encoder:
                    np.save(draft / LANDMARKS_FILE, embed_landmarks(encoder.encode))
                del encoder  # Windows cannot rename a folder while its weights are mapped.
                write_checksums(draft)
                system.replace(draft, self.folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)


def _fingerprint(folder: Path) -> str:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return repr(
        [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in files
            if ".git" not in file.parts
        ]
    )
