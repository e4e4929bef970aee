"""Where coding assistants keep a project's rules."""

import os
from pathlib import Path

FILES = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "GEMINI.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".roorules",
    ".claude/CLAUDE.md",
    ".gemini/GEMINI.md",
    ".github/copilot-instructions.md",
    ".junie/guidelines.md",
)
FOLDERS = (
    ".claude/rules",
    ".cursor/rules",
    ".github/instructions",
    ".windsurf/rules",
    ".clinerules",
    ".cline/rules",
    ".roo/rules",
    ".roo/rules-code",
    ".kilocode/rules",
    ".kiro/steering",
    ".continue/rules",
    ".agent/rules",
    ".agents/rules",
)
SUFFIXES = (".md", ".mdc", ".txt")
"""Of the files in those folders."""
FOR_CONTRIBUTORS = ("CONTRIBUTING.md", ".github/CONTRIBUTING.md", "docs/CONTRIBUTING.md")
"""Written for people, so they are offered, and imported only by name."""
MOST_HOPS = 5
"""From one include to the next, as in Claude Code."""


def on_offer(root: Path) -> list[str]:
    """The files and folders with rules at the top of a project, from the working folder."""
    files = [root / name for name in (*FILES, *FOR_CONTRIBUTORS) if (root / name).is_file()]
    folders = [
        root / name
        for name in FOLDERS
        if any(is_in_a_rules_folder(file) for file in (root / name).glob("**/*"))
    ]
    return [os.path.relpath(place) for place in (*files, *folders)]


def is_in_a_rules_folder(file: Path) -> bool:
    path = file.absolute().as_posix().lower()
    # Cline keeps its slash commands, hooks and skills among its rules.
    others = (f"/.clinerules/{name}/" for name in ("workflows", "hooks", "skills"))
    return (
        path.endswith(SUFFIXES)
        and any(f"/{folder}/" in path for folder in FOLDERS)
        and not any(other in path for other in others)
    )
