"""The manual's examples run, and it lists every setting."""

import re
import shlex
import subprocess
import sys

import pytest

from claude_mem.core.settings import SETTING_FIELDS
from tests.helpers import ROOT, cmem

EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


@pytest.mark.parametrize("page", sorted(name for name in PAGES if EXAMPLE.search(PAGES[name])))
def test_examples_run(repo, page):
    (repo / "CLAUDE.md").write_text("- Use tabs.\n")
    for language, code in EXAMPLE.findall(PAGES[page]):
        if language == "python":
            subprocess.run([sys.executable, "-c", code], cwd=repo, check=True)
        else:
            for command in re.findall(r"^\$ cmem (.*)", code, re.MULTILINE):
                cmem(repo, *shlex.split(command))


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for name, text in PAGES.items():
        folder = ROOT if name == "README.md" else ROOT / "docs"
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            headings = re.findall(r"^#+ (.*)", PAGES.get(file.split("/")[-1] or name, ""), re.M)
            anchors = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
            if not (folder / file).exists() or anchor not in ("", *anchors):
                broken.append((name, file, anchor))
    assert broken == []


def test_every_setting_is_listed():
    assert [name for name in SETTING_FIELDS if f"`{name}`" not in PAGES["settings.md"]] == []
