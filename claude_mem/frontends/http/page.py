"""Serves the files of the page, and opens it in a browser."""

import html
import webbrowser
from pathlib import Path
from urllib.parse import urlencode

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from claude_mem.core import durable, service_client

PAGE = "/ui"
FOLDER = Path(__file__).parents[1] / "web"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    """The page's files, with the headers that confine it."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        if path.endswith(".js"):  # Windows' registry may call it plain text.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def add_page(app: FastAPI) -> None:
    app.mount(PAGE, _Files(directory=FOLDER, html=True))
    app.get("/", include_in_schema=False)(lambda: RedirectResponse(f"{PAGE}/"))


def address_of(url: str, token: str, project: Path) -> str:
    """What follows the # is never sent, so it is in no log."""
    return f"{url}{PAGE}/#{urlencode({'token': token, 'project': project})}"


def open_in_browser(address: str, home: Path) -> None:
    """By way of a private file, because other users can read a command's arguments."""
    file = Path(service_client.service_file(home, "open.html"))
    page = f'<meta http-equiv="refresh" content="0; url={html.escape(address)}">\n'
    durable.write_file(file, page.encode(), private=True)
    webbrowser.open(file.as_uri())
