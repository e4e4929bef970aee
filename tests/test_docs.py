"""The manual is true: its examples print what it shows, and its links and names exist."""

import inspect
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from claude_mem.core.settings import SETTING_FIELDS
from tests import surface
from tests.helpers import ROOT, cmem_command, git, spawn

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(
    r"^```(python|console)\n(.*?)^```\n(?:\nIt prints:\n\n```text\n(.*?)^```)?", re.M | re.S
)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
DATE_OR_ID = re.compile(
    r"\b(?:\d{4}-\d\d-\d\d|\d{8}|ep-[0-9a-f]{10}|(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{6})\b"
)
"""The random end of an id is known by its digit, so the ids that the manual shows must have one."""
COLOUR = re.compile(r"\x1b\[[\d;]*m")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def on_a_terminal(folder, arguments):
    """The exit status, and the output or else the notices. A pipe would get plainer tables."""
    screen, stdout = pytest.importorskip("pty").openpty()
    with open(os.devnull) as nothing, TemporaryFile() as stderr, open(screen, "rb", 0) as stream:
        streams, printed = (nothing.fileno(), stdout, stderr.fileno()), b""
        with spawn(folder, cmem_command(*arguments), streams, COLUMNS="120") as process:
            os.close(stdout)
            with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
                while more := stream.read(4096):
                    printed += more
        stderr.seek(0)
        return process.returncode, COLOUR.sub("", (printed or stderr.read()).decode())


def assert_shows(shown, printed):
    """The same words, apart from ids and dates."""
    parts = DATE_OR_ID.split(" ".join(shown.split()))
    pattern = r"[\w-]+".join(map(re.escape, parts))
    assert re.fullmatch(pattern, " ".join(printed.split())), f"It printed:\n{printed}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=name_of
)
def test_examples_print_what_is_shown(repo, home, page):
    """A page's examples run in order in one repo. `cat` makes the file that it shows."""
    text = page.read_text("utf-8")
    if "$ cmem install" in text:
        (repo / ".claude-mem").rmdir()
    git(repo, "commit", "--allow-empty", "--message", "Start the shop", "--date", "2026-01-05")
    for language, code, output in EXAMPLE.findall(text):
        if language == "python":
            command = [sys.executable, "-X", "utf8", "-c", code]
            printed = subprocess.check_output(command, cwd=repo, encoding="utf-8")
            if output:
                assert_shows(output, printed)
            continue
        for line, shown in COMMAND.findall(code):
            program, *arguments = shlex.split(line)
            if program == "cat":
                (repo / arguments[0]).write_text(shown, "utf-8")
                continue
            assert program == "cmem"
            status, printed = on_a_terminal(repo, arguments)
            if shown:
                printed = printed.replace(str(home), "/home/you/.claude-mem")
                assert_shows(shown, printed.replace(str(repo), "/home/you/shop"))
            else:
                assert status == 0, printed


def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def links(page):
    spans = [span for block in parsed(page) for span in block.children or ()]
    return [span.attrs[key] for span in spans for key in ("href", "src") if key in span.attrs]


def anchors(page):
    """As GitHub makes them from the headings."""
    blocks = parsed(page)
    titles = [blocks[at + 1].content for at, one in enumerate(blocks) if one.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", ROOT / "fixtures" / "README.md"],
    ids=name_of,
)
def test_every_relative_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for link in links(page):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if not url.scheme and not (
            target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))
        ):
            broken.append(link)
    assert broken == []


def test_every_setting_is_listed():
    text = (ROOT / "docs" / "settings.md").read_text("utf-8")
    assert [name for name in SETTING_FIELDS if f"`{name}`" not in text] == []


def test_every_python_argument_that_is_shown_exists():
    unknown = [
        (call.name, name)
        for call in surface.shown_calls()
        for name in (*call.positional, *call.keywords)
        if name not in inspect.signature(call.function).parameters
    ]
    assert unknown == []
