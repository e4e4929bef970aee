"""Examines the installation: Python, HOME, the store, the settings and the models."""

import os
import platform
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.util import find_spec

from claude_mem import __version__
from claude_mem.capture.cursor import ProgressNotes
from claude_mem.core.errors import MemError
from claude_mem.core.results import Finding
from claude_mem.core.settings import SETTING_FIELDS, Config, load_config, variable_of
from claude_mem.core.text import counted
from claude_mem.core.wait import Wait
from claude_mem.core.workspace import Workspace
from claude_mem.embedding.loading import is_off, is_url
from claude_mem.embedding.prepared import PreparedModel
from claude_mem.factory import assemble, open_store
from claude_mem.llm.call import require_sdk
from claude_mem.upkeep.check import check

LIBRARIES = ("ast_grep_py", "faiss", "onnxruntime", "re2", "tokenizers", "watchdog")
OTHER_VARIABLES = ("CMEM_HOME", "CMEM_DATABASE", "CMEM_DEBUG")


def examine(workspace: Workspace) -> list[Finding]:
    checks: dict[str, Callable[[Workspace], Iterator[Finding]]] = {
        "libraries": _libraries,
        "home": _home,
        "settings": _settings,
        "store": _store,
        "storage": _storage,
        "episodes": _episodes,
        "model": _model,
        "capture": _capture,
    }
    findings: list[Finding] = []
    for subject, examine_one in checks.items():
        try:
            findings.extend(examine_one(workspace))
        except (MemError, OSError) as error:
            findings.append(Finding(subject, "failed", str(error)))
    return findings


def _libraries(workspace: Workspace) -> Iterator[Finding]:
    if missing := [name for name in LIBRARIES if find_spec(name) is None]:
        yield Finding("libraries", "failed", f"Missing {', '.join(missing)}. Install it again.")
    else:
        versions = f"claude_mem {__version__}, Python {platform.python_version()}"
        yield Finding("libraries", "ok", versions)


def _home(workspace: Workspace) -> Iterator[Finding]:
    existing = next(
        folder for folder in (workspace.home, *workspace.home.parents) if folder.exists()
    )
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        yield Finding("home", "failed", f"{existing} is not a writable folder. Set CMEM_HOME.")
    else:
        yield Finding("home", "ok", str(workspace.home))


def _settings(workspace: Workspace) -> Iterator[Finding]:
    config = workspace.load_config()
    known = {*map(variable_of, SETTING_FIELDS), *OTHER_VARIABLES}
    unknown = sorted(name for name in os.environ if name.startswith("CMEM_") and name not in known)
    faults = [*map(str, config.problems), *(f"{name} is not a setting." for name in unknown)]
    yield from (Finding("settings", "warning", fault) for fault in faults)
    if not faults:
        changed = ", ".join(sorted(config.origins))
        yield Finding("settings", "ok", f"Changed: {changed}" if changed else "The defaults")


def _store(workspace: Workspace) -> Iterator[Finding]:
    with closing(assemble(open_store(workspace), config := workspace.load_config())) as parts:
        problems = check(parts.store, workspace.scopes, deep=False)
        problems = [problem for problem in problems if problem not in config.problems]
        snapshot = parts.store.snapshot()
    if problems:
        yield Finding("store", "warning", f"{counted(len(problems), 'problem')}. Run `cmem check`.")
    elif not workspace.has_store:
        yield Finding(
            "store", "warning", "None here, so only global memory is read. Run `cmem init`."
        )
    else:
        live = counted(len(snapshot.live), "live memory", "live memories")
        yield Finding("store", "ok", f"{workspace.require_project().store}, {live}")


def _storage(workspace: Workspace) -> Iterator[Finding]:
    with closing(open_store(workspace)) as store:
        yield from store.examine()


def _episodes(workspace: Workspace) -> Iterator[Finding]:
    config = _own_config(workspace)
    settings = config.settings
    with closing(assemble(open_store(workspace), config)) as parts:
        counts, has_learned = parts.history.counts(), parts.history.learn_state().has_learned
    kept = f"Conversations are kept for {settings.episode_days:g} days."
    kept = kept if settings.episode_days else "No conversation is kept."
    advice = " `cmem learn` reads the repo's past." * (workspace.has_store and not has_learned)
    yield Finding("episodes", "ok", f"{counts}. {kept}{advice}")


def _model(workspace: Workspace) -> Iterator[Finding]:
    config = _own_config(workspace)
    settings = config.settings
    if is_off(settings.model):
        yield Finding("model", "ok", "None: recall runs on keywords")
        return
    prepared = None if is_url(settings.model) else PreparedModel.named(settings.model)
    if prepared and not prepared.is_ready:
        advice = "`cmem reindex` fetches it, as does the first recall."
        yield Finding("model", "warning", f"{settings.model} is not here yet. {advice}")
        return
    with closing(assemble(open_store(workspace), config)) as parts:
        vectors, snapshot = parts.index.vectors, parts.store.snapshot()
        vectors.encoders.retry_now()
        works = vectors.embed(snapshot, "Does the model answer?", "query", Wait.ALWAYS) is not None
    if not works:
        yield Finding("model", "failed", f"{vectors.encoders.failure}. CMEM_MODEL picks another.")
    else:
        yield Finding("model", "ok", settings.model)


def _capture(workspace: Workspace) -> Iterator[Finding]:
    config = _own_config(workspace)
    settings = config.settings
    with closing(assemble(open_store(workspace), config)) as parts:
        spent = parts.claude.budget.today()
        waiting = sum(ProgressNotes(parts.store).with_waiting_turns().values())
    if settings.extractor == "api":
        require_sdk()
    if settings.extractor == "rules":
        yield Finding("capture", "ok", "By the local rules. Nothing is sent to Claude")
    else:
        yield Finding("capture", "ok", f"By Claude ({settings.extractor}). Today: {spent}")
    if waiting:
        advice = "`cmem capture --retry` captures them now."
        yield Finding("capture", "warning", f"Waiting: {counted(waiting, 'turn')}. {advice}")


def _own_config(workspace: Workspace) -> Config:
    return load_config(workspace.home_config_files, None)
