"""Starts the system's Chromium, and `cmem ui` for it to open."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

from tests.helpers import running

NAMES = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, NAMES)), None)
    # On macOS and Windows, Chrome is not on PATH, and Playwright knows where it is.
    which = {"executable_path": program} if program else {"channel": "chrome"}
    if program is None and sys.platform == "linux":
        raise RuntimeError(
            f"The page is tested in Chromium, and none of {', '.join(NAMES)} is on PATH. "
            "On Debian, `apt-get install chromium` provides it."
        )
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        environment = os.environ | {"XDG_CONFIG_HOME": scratch, "XDG_CACHE_HOME": scratch}
        options = which | {"args": OFFLINE, "env": environment}
        with closing(playwright.chromium.launch(**options)) as browser:
            yield browser


@contextmanager
def running_ui(folder, *options):
    """Gives the page's address."""
    with running(folder, "ui", "--no-browser", "--json", *options) as service:
        yield json.loads(service.stdout.readline())["url"]
