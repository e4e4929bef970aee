"""What a hook was called for, with the project and the settings that it was called in."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from claude_mem.core.settings import Config
from claude_mem.core.text import printable
from claude_mem.core.workspace import Workspace

CAPTURING = ("Stop", "PreCompact", "SessionEnd")
MOST_TOKENS = 3_000
"""Comes to 9,000 UTF-16 units at most. Past 10,000, Claude gets only a preview."""


@dataclass(frozen=True)
class Event:
    """One hook's payload, with its paths resolved."""

    name: str
    session: str
    agent: str
    """A subagent has a context of its own."""
    source: str
    prompt: str
    error: str
    """What a failed command printed."""
    last_words: str
    """The end of the answer that a turn ended on."""
    file: Path | None
    transcript: Path | None
    canary: str
    workspace: Workspace
    config: Config
    variables: Mapping[str, str]

    @classmethod
    def read(cls, request: Mapping[str, Any]) -> Self:
        cwd = _path(request["cwd"])
        paths = {
            name: cwd / _path(request[name]).expanduser() if request.get(name) else None
            for name in ("file", "transcript_path", "project_dir")
        }
        workspace = _workspace(cwd, paths["project_dir"])
        return cls(
            name=request["hook_event_name"],
            session=printable(request.get("session_id", ""))[:200],
            agent=request.get("agent_id", ""),
            source=request.get("source", ""),
            prompt=request.get("prompt", ""),
            error=request.get("error", ""),
            last_words=request.get("last_words", ""),
            file=paths["file"],
            transcript=paths["transcript_path"],
            canary=request.get("cmem_canary", ""),
            workspace=workspace,
            config=hook_config(workspace, request["variables"]),
            variables=request["variables"],
        )

    @property
    def calls_for_nothing(self) -> bool:
        if self.name in CAPTURING:
            return not (self.workspace.has_store and self.transcript)
        if self.name == "PreToolUse":
            return not (self.file and self.workspace.in_repo(self.file))
        if self.name == "PostToolUseFailure":
            return not (self.workspace.has_store and self.error)
        if self.prompt.lstrip().startswith("<task-notification>"):
            return True
        has_memories = self.workspace.may_have_memories
        return not (has_memories or self.canary)


def hook_config(workspace: Workspace, variables: Mapping[str, str]) -> Config:
    """A prompt must not wait for a second Claude, so recall does not ask one."""
    config = workspace.load_config(variables)
    budgets = {name: getattr(config.settings, name) for name in ("budget", "briefing_budget")}
    capped = {name: MOST_TOKENS for name, tokens in budgets.items() if tokens > MOST_TOKENS}
    return config.but(**capped, rewrite_prompts=False, confirm_relevance=False)


def _workspace(cwd: Path, project_dir: Path | None) -> Workspace:
    """A conversation keeps its project when Claude changes folder, but follows it to a worktree."""
    folders = [folder for folder in dict.fromkeys([project_dir, cwd]) if folder and folder.is_dir()]
    workspaces = [Workspace.find(folder) for folder in folders or [Path(cwd.anchor)]]
    keys = {workspace.project.key: workspace for workspace in workspaces if workspace.project}
    return next(iter(keys.values()), workspaces[0])


def _path(text: str) -> Path:
    """Claude Code means the UTF-8 bytes, whatever Python takes the file system to use."""
    return Path(os.fsdecode(text.encode(errors="surrogateescape")))
