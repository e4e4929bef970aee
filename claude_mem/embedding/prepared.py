"""The models that are ready to serve. They sit beside the Hugging Face cache, for every HOME."""

import hashlib
import logging
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import filelock
import msgspec
import numpy as np

from claude_mem.core import system
from claude_mem.core.errors import ModelError, StoreError
from claude_mem.core.settings import DEFAULT_MODEL, DEFAULT_REVISION
from claude_mem.embedding.child import prepare_in_child
from claude_mem.embedding.encoder import Encoder, Vectors
from claude_mem.embedding.manifest import (
    GRAPH_FILE,
    LANDMARKS_FILE,
    MANIFEST_FILE,
    Manifest,
    is_damaged,
    write_checksums,
)

logger = logging.getLogger(__name__)

CONVERSION_VERSION = 3
"""Raise this whenever the conversion, the probes or the everyday prompts change."""
BUILD_VERSION = 1
"""Raise this whenever the default model's graph or vocabulary changes."""
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?")


def models_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HF_HOME") or cache / "huggingface").expanduser() / "claude-mem"


@dataclass(frozen=True)
class PreparedModel:
    """The folder of one prepared model, which is made when it is first opened."""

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
        converted = cls._at(source, revision, version)
        if (source, revision) != (DEFAULT_MODEL, DEFAULT_REVISION):
            return converted
        built = cls._at(source, revision, f"{version} build {BUILD_VERSION}")
        # A converted copy is slower, but serves for as long as building would need a download.
        is_replaced = built.folder.exists() or not converted.is_ready or _has_default_weights()
        return built if is_replaced else converted

    @classmethod
    def _at(cls, source: str, revision: str, version: str) -> Self:
        digest = hashlib.sha256(os.fsencode(f"{source} {version} {CONVERSION_VERSION}"))
        name = re.sub(r"[^A-Za-z0-9]+", "-", Path(source).name)[:60]
        return cls(source, revision, models_folder() / f"{name}-{digest.hexdigest()[:12]}")

    @property
    def is_ready(self) -> bool:
        """A damaged one is not, and so is made again by whatever would have fetched it."""
        is_there = all(os.path.isfile(self.folder / name) for name in (MANIFEST_FILE, GRAPH_FILE))
        return is_there and not is_damaged(self.folder)

    @property
    def is_being_prepared(self) -> bool:
        """By another thread or process."""
        try:
            if self._drafts.exists():
                with self._lock().acquire(timeout=0):
                    pass
        except OSError as error:
            return isinstance(error, filelock.Timeout)
        return False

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
        from claude_mem.embedding.onnx_encoder import OnnxEncoder

        return OnnxEncoder(self.folder, self.manifest())

    @property
    def _drafts(self) -> Path:
        return self.folder.with_suffix(".draft")

    def _lock(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self.folder.with_suffix(".lock"))

    def _damaged(self) -> ModelError:
        return ModelError(f"its copy is damaged; delete {self.folder} to rebuild it")

    def _prepare(self) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        # The worker of a process that was killed may still be writing its own draft.
        lock, draft = self._lock(), self._drafts / f"{self.folder.name}.{os.getpid()}"
        try:
            held = lock.acquire(timeout=0)
        except filelock.Timeout:
            logger.info("waiting for another process to prepare the model")
            held = lock.acquire()
        with held:
            if self.is_ready:
                return
            if self.folder.exists():
                logger.warning("the prepared model is damaged, so it is made again")
            for leftover in (self._drafts, self.folder):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir(parents=True, exist_ok=True)
            try:
                prepare_in_child(self.source, self.revision, draft)
                write_checksums(draft)
                system.replace(draft, self.folder)
            finally:
                shutil.rmtree(self._drafts, ignore_errors=True)


def _has_default_weights() -> bool:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(DEFAULT_MODEL, "model.safetensors", revision=DEFAULT_REVISION)
    return isinstance(found, str)


def _fingerprint(folder: Path) -> str:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return repr(
        [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in files
            if ".git" not in file.parts
        ]
    )
