"""Commands that connect Claude: install, uninstall, hook and mcp."""

import os
import shlex
import shutil
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import click

from claude_mem.core import service_client
from claude_mem.frontends.cli import output
from claude_mem.frontends.cli.app import FOLDER_IS_GIVEN, shared_options, wants_json

user_option = click.option(
    "--user", "for_user", is_flag=True, help="For all your projects, instead of this repo."
)


@click.command()
@user_option
@click.option("--no-learn", is_flag=True, help="Read no repo's past unasked, now or later.")
@shared_options
def install(for_user: bool, no_learn: bool) -> None:
    """Set up Claude Code's hooks, MCP server and skill, and this repo's store if it has none.

    It also starts `cmem learn` in the background.
    """
    from claude_mem.frontends.claude_code import installer

    place = (
        installer.InstallTarget.of_user() if for_user else installer.InstallTarget.of_repo(Path())
    )
    advice = (
        "Run `cmem init` in each repo that should have a memory of its own."
        if for_user
        else "Commit these, and your team has them too."
    )
    done = installer.install(place, Path())
    _report_files(done, advice, "New conversations use it. `cmem doctor` checks that.")
    _begin(no_learn=no_learn)
    if not (for_user or place.is_at(Path())):
        output.complain(place.reach())
    if notes := installer.own_memory_of_claude(place):
        command = shlex.join(["cmem", "import", str(notes)])
        output.complain(
            f"Claude Code has notes of its own on this repo. To bring them in: {command}"
        )
    if not for_user and shutil.which("cmem") is None:
        output.complain("cmem is not on PATH, so the hooks will work but the MCP server will not")


@click.command()
@user_option
@shared_options
def uninstall(for_user: bool) -> None:
    """Take out of Claude Code's settings what install put there."""
    from claude_mem.frontends.claude_code import installer

    place = (
        installer.InstallTarget.of_user() if for_user else installer.InstallTarget.of_repo(Path())
    )
    _report_files(installer.uninstall(place), "The memories stay where they are.")


@click.command()
def hook() -> None:
    """Answer the Claude Code hook whose payload is on standard input. Always exits with 0."""
    from claude_mem.frontends.claude_code.hook import main

    main()


@click.command()
@shared_options
def mcp() -> None:
    """Serve the tools recall, remember, archive and restore over standard input and output.

    The project is the one in -C, else in CLAUDE_PROJECT_DIR, else in the working folder.
    """
    from claude_mem.frontends.mcp import create_server
    from claude_mem.service.pool import Pool

    is_given = click.get_current_context().meta.get(FOLDER_IS_GIVEN)
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR", "") if not is_given else "").absolute()
    with closing(Pool(watch=False)) as pool:
        create_server(folder, pool).run()


def _begin(*, no_learn: bool) -> None:
    from claude_mem.core.rule_files import on_offer
    from claude_mem.core.settings import load_config
    from claude_mem.core.workspace import Workspace
    from claude_mem.frontends.claude_code import first_run

    workspace = Workspace.find(Path())
    if no_learn:
        workspace.change_setting("auto_learn", "false", in_repo=False)
    if not workspace.has_store:
        return
    tell = output.complain if wants_json() else output.say
    if load_config(workspace.home_config_files, None).settings.auto_learn and not no_learn:
        first_run.start_learning(workspace, service_client.client_variables())
        tell(f"{first_run.LEARNING}\n{first_run.TO_TURN_OFF}")
    if files := on_offer(workspace.require_project().store.parent):
        tell(
            f"This repo has rule files. To bring them in: {shlex.join(['cmem', 'import', *files])}"
        )


def _report_files(done: Mapping[Path, str], *advice: str) -> None:
    files = [{"file": str(file), "action": action} for file, action in done.items()]
    output.report(files, *(f"{action:<10}{file}" for file, action in done.items()), *advice)


COMMANDS = [install, uninstall, hook, mcp]
