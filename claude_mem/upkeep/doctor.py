"""Examines the installation: Python, SQLite, HOME, the store, the settings and the models."""

import os
import platform
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from claude_mem import __version__
from claude_mem.backends.files.layout import Layout
from claude_mem.backends.files.setup import identify, read_identity
from claude_mem.capture.progress import Conversations
from claude_mem.core.errors import MemError
from claude_mem.core.results import Finding
from claude_mem.core.settings import SETTING_FIELDS, load_config, variable_of
from claude_mem.core.text import counted
from claude_mem.embedding.loading import is_off, is_url
from claude_mem.embedding.prepared import PreparedModel
from claude_mem.episodes.history import History
from claude_mem.index.index import Index
from claude_mem.llm.spending import Budget
from claude_mem.upkeep.check import problems_among

LIBRARIES = ("faiss", "onnxruntime", "tokenizers", "sentence_transformers", "watchdog")
OTHER_VARIABLES = ("CMEM_HOME", "CMEM_DEBUG")


def examine(layout: Layout) -> list[Finding]:
    checks: dict[str, Callable[[Layout], Iterator[Finding]]] = {
        "libraries": _libraries,
        "home": _home,
        "settings": _settings,
        "store": _store,
        "private memory": _private_memory,
        "episodes": _episodes,
        "model": _model,
        "capture": _capture,
    }
    findings: list[Finding] = []
    for subject, check in checks.items():
        try:
            findings.extend(check(layout))
        except (MemError, OSError, sqlite3.Error) as error:
            findings.append(Finding(subject, "failed", str(error)))
    return findings


def _libraries(layout: Layout) -> Iterator[Finding]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE needs_fts5 USING fts5(terms)")
    if missing := [name for name in LIBRARIES if find_spec(name) is None]:
        yield Finding("libraries", "failed", f"Missing {', '.join(missing)}. Install it again.")
    else:
        versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
        yield Finding("libraries", "ok", f"claude_mem {__version__}, {versions}")


def _home(layout: Layout) -> Iterator[Finding]:
    existing = next(folder for folder in (layout.home, *layout.home.parents) if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        yield Finding("home", "failed", f"{existing} is not a writable folder. Set CMEM_HOME.")
    else:
        yield Finding("home", "ok", str(layout.home))


def _settings(layout: Layout) -> Iterator[Finding]:
    config = load_config(layout.home_config_files, layout.repo_config_file)
    known = {*map(variable_of, SETTING_FIELDS), *OTHER_VARIABLES}
    unknown = sorted(name for name in os.environ if name.startswith("CMEM_") and name not in known)
    faults = [*map(str, config.problems), *(f"{name} is not a setting." for name in unknown)]
    yield from (Finding("settings", "warning", fault) for fault in faults)
    if not faults:
        changed = ", ".join(sorted(config.origins))
        yield Finding("settings", "ok", f"Changed: {changed}" if changed else "The defaults")


def _store(layout: Layout) -> Iterator[Finding]:
    settings = load_config(layout.home_config_files, layout.repo_config_file).settings
    with closing(Index(layout, settings)) as index:
        snapshot = index.snapshot()
        problems = index.problems() + problems_among(snapshot, layout.scopes)
    if problems:
        yield Finding("store", "warning", f"{counted(len(problems), 'problem')}. Run `cmem check`.")
    elif not layout.has_store:
        yield Finding(
            "store", "warning", "None here, so only global memory is read. Run `cmem init`."
        )
    else:
        live = counted(len(snapshot.live), "live memory", "live memories")
        yield Finding("store", "ok", f"{layout.folder_of('project')}, {live}")


def _private_memory(layout: Layout) -> Iterator[Finding]:
    if not layout.has_store:
        return
    folder, here = layout.folder_of("private"), identify(layout.require_project())
    warnings = []
    noted = read_identity(folder)
    if noted and noted.first_commits and not noted.is_same_repo(here):
        warnings.append(
            f"{folder} was written for another repo at this path. "
            f"If so, move it away; if the history was only rewritten, delete its project.json."
        )
    for other in sorted(folder.parent.glob("*/")):
        noted = read_identity(other)
        has_moved = noted and not Path(noted.place).exists() and noted.is_same_repo(here)
        if noted and has_moved and other != folder and any(other.glob("*/**/*.json")):
            warnings.append(
                f"This repo seems to have moved from {noted.place.removesuffix('.git')}. "
                f"To keep its private memory, move the folders in {other} to {folder}."
            )
    yield from (Finding("private memory", "warning", warning) for warning in warnings)
    if not warnings:
        yield Finding("private memory", "ok", str(folder))


def _episodes(layout: Layout) -> Iterator[Finding]:
    settings = load_config(layout.home_config_files, None).settings
    with closing(Index(layout, settings)) as index, closing(History(index, settings)) as history:
        counts, has_learned = history.counts(), history.following().has_learned
    kept = f"Conversations are kept for {settings.episode_days:g} days."
    kept = kept if settings.episode_days else "No conversation is kept."
    advice = " `cmem learn` reads the repo's past." * (layout.has_store and not has_learned)
    yield Finding("episodes", "ok", f"{counts}. {kept}{advice}")


def _model(layout: Layout) -> Iterator[Finding]:
    settings = load_config(layout.home_config_files, None).settings
    if is_off(settings.model):
        yield Finding("model", "ok", "None: recall runs on keywords")
        return
    prepared = None if is_url(settings.model) else PreparedModel.named(settings.model)
    if prepared and not prepared.is_ready:
        advice = "`cmem reindex` fetches and converts it, as does the first recall."
        yield Finding("model", "warning", f"{settings.model} is not here yet. {advice}")
        return
    with closing(Index(layout, settings)) as index:
        index.encoders.retry_now()
        works = index.embed("Does the model answer?", "query") is not None
    if not works:
        yield Finding("model", "failed", f"{index.encoders.failure}. CMEM_MODEL picks another.")
    elif prepared and (failure := prepared.manifest().conversion_failure):
        detail = f"Runs unconverted, which is slow ({failure}). Delete {prepared.folder} to retry."
        yield Finding("model", "warning", detail)
    else:
        yield Finding("model", "ok", settings.model)


def _capture(layout: Layout) -> Iterator[Finding]:
    settings = load_config(layout.home_config_files, None).settings
    if settings.extractor == "rules":
        yield Finding("capture", "ok", "By the local rules. Nothing is sent to Claude")
    else:
        spent = Budget(layout, settings.daily_tokens).today()
        yield Finding("capture", "ok", f"By Claude ({settings.extractor}). Today: {spent}")
    if waiting := sum(Conversations(layout).with_waiting_turns().values()):
        advice = "`cmem capture --retry` captures them now."
        yield Finding("capture", "warning", f"Waiting: {counted(waiting, 'turn')}. {advice}")
