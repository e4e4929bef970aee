"""Commands about the service: serve, ui and token."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from claude_mem.core import service_client
from claude_mem.core.errors import MemError
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.cli import output
from claude_mem.frontends.cli.app import shared_options, wants_json

if TYPE_CHECKING:
    from claude_mem.service.server import Service

DEFAULT_PORT = 8765
PORT = click.IntRange(0, 65_535)


@click.command()
@click.option("--port", type=PORT, default=DEFAULT_PORT, show_default=True)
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
    if stop:
        from claude_mem.service import control

        was_running = control.stop(Path(service_client.home_folder()))
        output.report({"stopped": was_running}, "Stopped." if was_running else "None was running.")
        return
    if on_demand:
        _serve_on_demand()
    folder = Path.cwd()

    def announce(url: str, token_file: Path) -> None:
        if wants_json():
            output.print_json({"url": url, "token_file": str(token_file)}, on_one_line=True)
        else:
            output.say(f"Serving {folder} at {url}, with its reference at /docs.")
            output.say(f"The token is in {token_file}. Ctrl-C stops.")

    _serve_by_hand(host, port, names, announce)


@click.command()
@click.option("--port", type=PORT, default=0, help="By default, any that is free.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@shared_options
def ui(port: int, no_browser: bool) -> None:
    """Open a page to see and edit this project's memory.

    It uses `cmem serve` if that is running, and otherwise runs the service until Ctrl-C.
    """
    from claude_mem.frontends.http import page
    from claude_mem.frontends.http.tokens import Tokens
    from claude_mem.service import control

    home, folder = Path(service_client.home_folder()), Path.cwd()

    def show(url: str, token_file: Path | None = None) -> None:
        address = page.address_of(url, Tokens(home).owners(), folder)
        if wants_json():
            output.print_json({"url": address}, on_one_line=True)
        else:
            output.say(f"The page is at {address}" + "\nCtrl-C stops." * bool(token_file))
        if not no_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=page.open_in_browser, args=[address, home]).start()

    if (running := control.status(home)) and running["url"]:
        show(running["url"])
    else:
        _serve_by_hand(service_client.LOOPBACK, port, (), show)


@click.command()
@click.argument("user", required=False)
@click.option("--write", is_flag=True, help="Let USER change the project's memory too.")
@click.option("--revoke", is_flag=True, help="Instead, withdraw all of USER's tokens.")
@click.option("--list", "lists", is_flag=True, help="Instead, list who has one.")
@shared_options
def token(user: str | None, write: bool, revoke: bool, lists: bool) -> None:
    """Print your token for the HTTP API, or make one that opens only this project to USER.

    A user's token is shown once, and replaces that user's last one.
    """
    from claude_mem.frontends.http.tokens import Grant, Tokens

    if write + revoke + lists > 1 or (lists if user is not None else write or revoke):
        raise click.UsageError("Give a USER, with --write or --revoke, or else --list.")
    workspace = Workspace.find(Path(), user)
    tokens = Tokens(workspace.base_home)
    if lists and wants_json():
        output.print_json(tokens.grants())
    elif lists:
        rows = ([g.user, "write" if g.may_write else "read", g.project] for g in tokens.grants())
        output.print_table(["user", "may", "project"], rows)
    elif user is None:
        output.report({"token": tokens.owners()}, tokens.owners())
    elif revoke:
        tokens.revoke(user)
        output.report({"revoked": user}, f"Revoked every token of {user}.")
    else:
        new = tokens.grant(Grant.new(workspace, user, may_write=write))
        output.report({"token": new}, new)


def _serve_on_demand() -> NoReturn:
    from claude_mem.core.settings import load_config

    workspace = Workspace.find(Path())
    settings = load_config(workspace.home_config_files, None).settings
    if not service_client.is_listening(workspace.base_home):
        _service(workspace, url=None, idle_seconds=settings.idle_seconds).run(nullcontext())
    _exit()


def _serve_by_hand(
    host: str, port: int, names: Sequence[str], announce: Callable[[str, Path], None]
) -> NoReturn:
    from claude_mem.frontends.http.server import HttpServer
    from claude_mem.frontends.http.tokens import Tokens
    from claude_mem.service import control

    folder = Path.cwd()
    workspace = Workspace.find(folder)
    tokens = Tokens(workspace.base_home)
    if (running := control.status(workspace.base_home)) and running["url"]:
        raise MemError(f"It is running already, at {running['url']}. `cmem serve --stop` ends it.")
    tokens.owners()
    http = HttpServer(host, port)
    service = _service(workspace, url=http.url, idle_seconds=None)

    @contextmanager
    def serving() -> Iterator[None]:
        with closing(http):
            http.start(service.pool, folder, tokens, names)
            if not http.is_on_loopback:
                output.complain("this is plain HTTP; put it behind TLS, or tokens can be overheard")
            announce(http.url, tokens.owners_file)
            yield

    control.stop(workspace.base_home)  # A hook's service makes way.
    service.run(serving())
    _exit()


def _service(workspace: Workspace, *, url: str | None, idle_seconds: float | None) -> "Service":
    from claude_mem.frontends.claude_code.event import hook_config
    from claude_mem.frontends.claude_code.handler import handle
    from claude_mem.service.server import Service

    return Service(workspace, handle, hook_config, url=url, idle_seconds=idle_seconds)


def _exit() -> NoReturn:
    """Python would wait for a thread that is in the middle of loading the model."""
    sys.stdout.flush()
    os._exit(0)


COMMANDS = [serve, ui, token]
