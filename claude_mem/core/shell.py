"""Commands for a person to paste. An id is any file's name, so it is quoted with care."""

import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from claude_mem.core.entry import Record


def command(verb: str, id: str, *options: str) -> str:
    words = [*options, "--", id] if id.startswith("-") else [id, *options]
    return shlex.join(["cmem", verb, *words])


def command_on(verb: str, record: Record, *options: str) -> str:
    return command(verb, record.id, *options, *_within(record))


def settling(sides: Sequence[Record], content: str = "WHAT HOLDS") -> str:
    """The command that puts one entry in the place of all these."""
    options = [word for side in sides for word in option("--supersedes", side.id)]
    return command("add", content, *options, *_within(sides[0]))


def option(name: str, value: str) -> list[str]:
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def to_install(requirement: str) -> str:
    """Into this installation's own environment. One that uv made has no pip."""
    if find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", requirement])
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, requirement])


def sdk_advice() -> str | None:
    if find_spec("anthropic"):
        return None
    command = to_install("claude-mem-store[api]")
    return f"Claude's API needs Anthropic's SDK, which this installs: `{command}`"


def _within(record: Record) -> list[str]:
    return [] if record.scope == "project" else ["--scope", record.scope]
