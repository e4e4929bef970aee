"""Hooks and commands where nothing may be written."""

import pytest

from tests.backends.files.test_caches import needs_permissions, read_only, unprivileged
from tests.helpers import commit, write_entry
from tests.hooks import payload, start

pytestmark = needs_permissions


@pytest.mark.parametrize("was_used", [True, False])
def test_hooks_tell_memories_from_a_read_only_home(repo, home, autostart, monkeypatch, was_used):
    home.mkdir()
    write_entry(repo, "deploys", "Deploys are on Tuesdays.")
    if was_used:
        start(repo, "earlier", environment={"CMEM_AUTOSTART": "0"})
    write_entry(repo, "rule", "Never push to main.", type="constraint")
    monkeypatch.delenv("CMEM_AUTO_LEARN")
    with read_only(home):
        briefing = unprivileged(repo, "hook", input=payload(repo, "SessionStart", source="startup"))
        answer = unprivileged(
            repo, "hook", input=payload(repo, "UserPromptSubmit", prompt="deploys")
        )
    assert "Never push to main." in briefing.stdout.partition("additionalContext")[2]
    assert "Tuesdays" in answer.stdout


def test_a_write_to_a_read_only_checkout_names_the_permission(repo):
    commit(repo)
    with read_only(repo):
        said = unprivileged(repo, "add", "Refunds are rows.", status=1).stderr
    assert ("Permission denied" in said, "unexpected" in said) == (True, False)
