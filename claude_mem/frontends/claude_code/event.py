"""What a hook was called for, with the project and the settings that it was called in."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from claude_mem.core.settings import Config
from claude_mem.core.text import digest_of, printable
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code.hook import EDITION, EDITORS, SHELLS, shortened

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
    agent_type: str
    source: str
    prompt: str
    error: str
    """What a failed command printed."""
    last_words: str
    """The end of the answer that a turn ended on."""
    tool: str
    tool_input: Mapping[str, Any]
    tool_use: str
    """Claude Code's id for this call to a tool."""
    files: list[Path]
    """Those that the call to a tool names."""
    changed: list[Path]
    """Those of them that it may change."""
    cwd: Path
    start: Path | None
    """The folder that Claude Code was started in."""
    transcript: Path | None
    canary: str
    call: str
    """The same for all the hooks that get one payload."""
    began: float
    is_fully_hooked: bool
    """Claude Code itself is calling, and has every hook of ours."""
    workspace: Workspace
    config: Config
    variables: Mapping[str, str]

    @classmethod
    def read(cls, request: Mapping[str, Any]) -> Self:
        cwd = _path(request["cwd"], Path())
        paths = {
            name: _path(request[name], cwd) if request.get(name) else None
            for name in ("transcript_path", "project_dir")
        }
        workspace = workspace_of(cwd, paths["project_dir"])
        payload = [one for one in request.items() if one[0] not in ("variables", "began")]
        given = request.get("input", {})
        files, changed = _files_of(request.get("tool_name", ""), given, request["cwd"])
        return cls(
            name=request["hook_event_name"],
            session=printable(request.get("session_id", ""))[:200],
            agent=request.get("agent_id", ""),
            agent_type=request.get("agent_type", "") if request.get("agent_id") else "",
            source=request.get("source", ""),
            prompt=request.get("prompt", ""),
            error=request.get("error", ""),
            last_words=request.get("last_words", ""),
            tool=request.get("tool_name", ""),
            tool_input=given,
            tool_use=request.get("tool_use_id", ""),
            files=[_path(name, cwd) for name in files],
            changed=[_path(name, cwd) for name in changed],
            cwd=cwd,
            start=paths["project_dir"],
            transcript=paths["transcript_path"],
            canary=request.get("cmem_canary", ""),
            call=digest_of(repr(payload)),
            began=request.get("began", time.time()),
            is_fully_hooked="prompt_id" in request and EDITION in request["variables"],
            workspace=workspace,
            config=hook_config(workspace, request["variables"]),
            variables=request["variables"],
        )

    @property
    def origin(self) -> str:
        """Tells the ways of installing the hook apart."""
        return digest_of(
            repr([self.variables.get(name) for name in (EDITION, "CLAUDE_PLUGIN_ROOT")])
        )

    @property
    def is_command(self) -> bool:
        return self.tool in SHELLS

    @property
    def calls_for_nothing(self) -> bool:
        """Apart from what guards have to say."""
        if self.name in CAPTURING:
            return not (self.workspace.has_store and self.transcript)
        if self.name == "PreToolUse":
            return not any(map(self.workspace.in_repo, self.files))
        if self.name == "PostToolBatch":
            return True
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


def workspace_of(cwd: Path, project_dir: Path | None) -> Workspace:
    """A conversation keeps its project when Claude changes folder, but follows it to a worktree."""
    folders = [folder for folder in dict.fromkeys([project_dir, cwd]) if folder and folder.is_dir()]
    workspaces = [Workspace.find(folder) for folder in folders or [Path(cwd.anchor)]]
    keys = {workspace.project.key: workspace for workspace in workspaces if workspace.project}
    return next(iter(keys.values()), workspaces[0])


def _files_of(tool: str, given: Mapping[str, Any], cwd: str) -> tuple[list[str], list[str]]:
    if tool in SHELLS and given:
        from claude_mem.frontends.claude_code.commands import files_in

        return files_in(shortened(str(given.get("command"))), cwd)
    file = given.get("file_path") or given.get("notebook_path")
    files = [shortened(file)] if isinstance(file, str) else []
    return files, files if tool in EDITORS else []


def _path(text: str, cwd: Path) -> Path:
    """Claude Code means the UTF-8 bytes, whatever Python takes the file system to use."""
    return cwd / os.path.expanduser(os.fsdecode(text.encode(errors="surrogateescape")))
