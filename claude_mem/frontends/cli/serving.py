"""Commands that serve memory to others: install, uninstall, hook, mcp, serve and token."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import click

from claude_mem.errors import MemError
from claude_mem.frontends.cli import output
from claude_mem.frontends.cli.app import FOLDER_IS_GIVEN, shared_options, wants_json

DEFAULT_PORT = 8765

user_option = click.option(
    "--user", "for_user", is_flag=True, help="For all your projects, instead of this repo."
)


@click.command()
@user_option
@shared_options
def install(for_user: bool) -> None:
    """Set up Claude Code's hooks and MCP server, and this repo's store if it has none."""
    from claude_mem.frontends.claude_code import installer

    place = installer.Place.of_user() if for_user else installer.Place.of_repo(Path())
    advice = (
        "Run `cmem init` in each repo that should have a memory of its own."
        if for_user
        else "Commit these, and your team has them too."
    )
    done = installer.install(place, Path())
    _report_files(done, advice, "New conversations use it. `cmem doctor` checks that.")
    if not for_user and shutil.which("cmem") is None:
        output.complain("cmem is not on PATH, so the hooks will work but the MCP server will not")


@click.command()
@user_option
@shared_options
def uninstall(for_user: bool) -> None:
    """Take out of Claude Code's settings what install put there."""
    from claude_mem.frontends.claude_code import installer

    place = installer.Place.of_user() if for_user else installer.Place.of_repo(Path())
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
    from claude_mem.frontends.pool import Pool

    is_given = click.get_current_context().meta.get(FOLDER_IS_GIVEN)
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR", "") if not is_given else "").absolute()
    pool = Pool(watch=False)
    try:
        create_server(folder, pool).run()
    finally:
        pool.trim(0)


@click.command()
@click.option("--port", type=click.IntRange(0, 65_535), default=DEFAULT_PORT, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients know it by."
)
@click.option("--stop", is_flag=True, help="End the service that is running.")
@click.option("--on-demand", is_flag=True, hidden=True)
@shared_options
def serve(port: int, host: str, names: Sequence[str], stop: bool, on_demand: bool) -> None:
    """Run the service, with its HTTP API, until Ctrl-C.

    There is one for all your projects. Hooks start it by themselves, without the API.
    """
    from claude_mem import link

    if stop:
        from claude_mem.frontends.service import control

        was_running = control.stop(Path(link.home_folder()))
        output.report({"stopped": was_running}, "Stopped." if was_running else "None was running.")
        return
    if on_demand:
        _serve_on_demand()
    else:
        _serve_by_hand(host, port, names)
    sys.stdout.flush()
    os._exit(0)  # Python would wait for a thread that is in the middle of loading the model.


@click.command()
@click.argument("user", required=False)
@click.option("--write", is_flag=True, help="Let USER change the project's memory too.")
@click.option("--revoke", is_flag=True, help="Instead, withdraw USER's token for this project.")
@click.option("--list", "lists", is_flag=True, help="Instead, list who has one.")
@shared_options
def token(user: str | None, write: bool, revoke: bool, lists: bool) -> None:
    """Print your token for the HTTP API, or make one that opens only this project to USER.

    A user's token is shown once, and replaces that user's last one.
    """
    from claude_mem.frontends.http.tokens import Grant, Tokens
    from claude_mem.store.layout import Layout

    if write + revoke + lists > 1 or (lists if user is not None else write or revoke):
        raise click.UsageError("Give a USER, with --write or --revoke, or else --list.")
    layout = Layout.find(Path(), user)
    tokens = Tokens(layout.base_home)
    if lists and wants_json():
        output.print_json(tokens.grants())
    elif lists:
        rows = ([g.user, "write" if g.may_write else "read", g.project] for g in tokens.grants())
        output.print_table(["user", "may", "project"], rows)
    elif user is None:
        output.report({"token": tokens.owners()}, tokens.owners())
    else:
        grant = Grant(user, str(layout.require_project().store.parent), write)
        if revoke:
            tokens.revoke(grant)
            output.report({"revoked": user}, f"Revoked the token of {user}.")
        else:
            new = tokens.grant(grant)
            output.report({"token": new}, new)


def _serve_on_demand() -> None:
    from claude_mem import link
    from claude_mem.config import load_config
    from claude_mem.frontends.service.running import Service
    from claude_mem.store.layout import Layout

    layout = Layout.find(Path())
    settings = load_config(layout.home_config_files, None).settings
    if not link.is_listening(layout.base_home):
        Service(layout, url=None, idle_seconds=settings.idle_seconds).run(nullcontext())


def _serve_by_hand(host: str, port: int, names: Sequence[str]) -> None:
    from claude_mem.frontends.http.server import HttpServer
    from claude_mem.frontends.http.tokens import Tokens
    from claude_mem.frontends.service import control
    from claude_mem.frontends.service.running import Service
    from claude_mem.store.layout import Layout

    folder = Path.cwd()
    layout = Layout.find(folder)
    tokens = Tokens(layout.base_home)
    if (running := control.status(layout.base_home)) and running["url"]:
        raise MemError(f"It is running already, at {running['url']}. `cmem serve --stop` ends it.")
    tokens.owners()
    http = HttpServer(host, port)
    service = Service(layout, url=http.url, idle_seconds=None)

    @contextmanager
    def serving() -> Iterator[None]:
        with closing(http):
            http.start(service.pool, folder, tokens, names)
            if not http.is_on_loopback:
                output.complain("this is plain HTTP; put it behind TLS, or tokens can be overheard")
            if wants_json():
                place = {"url": http.url, "token_file": str(tokens.owners_file)}
                output.print_json(place, on_one_line=True)
            else:
                output.say(f"Serving {folder} at {http.url}, with its reference at /docs.")
                output.say(f"The token is in {tokens.owners_file}. Ctrl-C stops.")
            yield

    control.stop(layout.base_home)  # A hook's service makes way.
    service.run(serving())


def _report_files(done: Mapping[Path, str], *advice: str) -> None:
    files = [{"file": str(file), "action": action} for file, action in done.items()]
    output.report(files, *(f"{action:<10}{file}" for file, action in done.items()), *advice)


COMMANDS = [install, uninstall, hook, mcp, serve, token]
