"""Files made from the code. `make generate` writes them, and a test keeps them current."""

from pathlib import Path

import click

from claude_mem import jsonfile
from claude_mem.frontends.cli import command_group
from claude_mem.schema import schemas

ROOT = Path(__file__).parents[1]


def generated_files():
    files = {
        ROOT / "claude_mem" / "schemas" / f"{name}.schema.json": jsonfile.dump(schema)
        for name, schema in schemas().items()
    }
    return files | {ROOT / "docs" / "commands.md": command_reference().encode()}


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
        path.write_bytes(data)
