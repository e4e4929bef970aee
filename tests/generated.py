"""Files made from the code. `make generate` writes them, and a test keeps them current."""

from pathlib import Path

import click

import claude_mem
from claude_mem.core import jsonfile
from claude_mem.frontends.claude_code import installer, registration
from claude_mem.frontends.cli import command_group
from tests import surface
from tests.schemas import schemas

ROOT = Path(__file__).parents[1]


def generated_files():
    files = {
        ROOT / "claude_mem" / "schemas" / f"{name}.schema.json": jsonfile.dump(schema)
        for name, schema in schemas().items()
    }
    files |= {ROOT / name: jsonfile.dump(fields) for name, fields in plugin_files().items()}
    for skill in installer.SKILLS.glob("*/SKILL.md"):
        files[ROOT / "plugin" / skill.relative_to(installer.SKILLS.parent)] = skill.read_bytes()
    # Lines are only ever added, so that what was released cannot be generated away.
    lines = sorted(surface.recorded() | surface.current())
    files[surface.FILE] = "".join(f"{line}\n" for line in lines).encode()
    return files | {ROOT / "docs" / "commands.md": command_reference().encode()}


def plugin_files():
    about = {"name": registration.SERVER, "description": claude_mem.__doc__}
    maker = {"name": "claude_mem"}
    manifest = about | {"version": claude_mem.__version__, "author": maker, "license": "MIT"}
    return {
        "plugin/.claude-plugin/plugin.json": manifest,
        "plugin/hooks/hooks.json": {"hooks": registration.hooks()},
        "plugin/.mcp.json": {"mcpServers": {registration.SERVER: registration.server("cmem")}},
        ".claude-plugin/marketplace.json": {
            "name": "claude-mem-store",
            "description": claude_mem.__doc__,
            "owner": maker,
            "plugins": [about | {"source": "./plugin"}],
        },
    }


def command_reference():
    group = command_group()
    top = click.Context(group, info_name="cmem", terminal_width=96, **group.context_settings)
    pages = [
        "# Commands\n\nGenerated from `--help` by `make generate`.\n\n"
        "Exit codes: 0 done, 1 failed or refused, 2 bad usage. "
        "Notices and progress go to standard error.\n\n"
        f"```text\n{group.get_help(top)}\n```\n"
    ]
    for name, command in sorted(group.commands.items()):
        text = command.get_help(click.Context(command, parent=top, info_name=name))
        pages.append(f"## cmem {name}\n\n```text\n{text}\n```\n")
    return "\n".join(pages)


if __name__ == "__main__":
    for path, data in generated_files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
