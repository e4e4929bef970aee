"""This repo's own guards, on this repo."""

import pytest

from claude_mem import Memory
from claude_mem.core.guard import Rewrite
from tests.helpers import ROOT

BREACHES = {
    "generated-files": ("plugin/hooks/hooks.json", "{}"),
    "format-1-fixtures": ("fixtures/format-1/repo/limits.toml", ""),
    "no-mocks": ("tests/test_a.py", "from unittest.mock import Mock, patch"),
    "no-print": ("claude_mem/a.py", "print(total)"),
    "no-shell": ("claude_mem/a.py", "subprocess.run(line, check=True, shell=True)"),
    "no-markup-from-strings": ("claude_mem/frontends/web/a.js", "node.innerHTML = text;"),
    "sqlite-in-backends": ("claude_mem/recall/a.py", "import sqlite3"),
    "platforms-in-one-place": ("claude_mem/a.py", 'is_linux = sys.platform == "linux"'),
    "light-hook": ("claude_mem/frontends/claude_code/hook.py", "from typing import Any"),
    "parsers-in-the-worker": ("claude_mem/enforce/enforcer.py", "import re2"),
    "model-labelled": ("docs/a.md", "A hand-labelled set."),
}


@pytest.fixture
def own():
    with Memory.open(ROOT) as memory:
        yield memory


def test_no_line_of_the_repo_breaks_one(own):
    assert own.check(scope="project") == []
    for guarded in own.guards():
        trial = own.try_guard(guarded.guard, guarded.paths)
        assert (trial.matches, trial.unchecked, trial.files > 0) == ([], [], True)


def test_each_refuses_a_breach(own):
    def refusing(path, text):
        return [breach.id for breach in own.judge(Rewrite(ROOT / path, "", text)).breaches]

    assert {one.id: refusing(*BREACHES[one.id]) for one in own.guards()} == {
        id: [id] for id in BREACHES
    }
