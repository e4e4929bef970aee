"""A running service with a client for its API, or with a browser on its page."""

import os
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from claude_mem.frontends.http.page import address_of
from tests.browser import chromium, running_ui
from tests.frontends.http.helpers import Tab, token_in
from tests.helpers import PATIENCE
from tests.hooks import served_api

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def api(repo):
    with served_api(repo, "--allow-host", "memory.example") as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """One serves every test's repo, because it takes seconds to start. Gives its HOME too."""
    folder = tmp_path_factory.mktemp("service")
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            for name in list(os.environ):
                if name.startswith(("CMEM_", "ANTHROPIC_", "CLAUDE_", "GIT_")):
                    patch.delenv(name)
            for name in ("HOME", "USERPROFILE"):
                patch.setenv(name, str(folder))
            patch.setenv("CMEM_HOME", str(folder / "home"))
            patch.setenv("CMEM_MODEL", "none")
            address = stack.enter_context(running_ui(folder))
        yield address, folder / "home"


@pytest.fixture
def address(service, repo, monkeypatch):
    """Ask for this before `memory`. Global memory would outlast the test, so write none."""
    first, home = service
    monkeypatch.setenv("CMEM_HOME", str(home))
    return address_of(f"http://{urlsplit(first).netloc}", token_in(first), repo)


@pytest.fixture
def tab(browser):
    options = {"locale": "en-GB", "timezone_id": "UTC", "color_scheme": "light"}
    with closing(browser.new_context(**options)) as context:
        opened = Tab(context.new_page())
        yield opened
    assert [f for f in opened.faults if not any(e in f for e in opened.expected_faults)] == []
