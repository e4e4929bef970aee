"""A search or a recall that is left to the service gives just what the command would alone."""

import os
import signal
from functools import partial

import pytest

from claude_mem import Memory
from claude_mem.core.workspace import Workspace
from claude_mem.service import lookups
from claude_mem.service.pool import Pool
from tests.helpers import cmem, write_entry
from tests.hooks import eventually, serving

MONEY = "Invoice totals are integer cents."


def look_up(folder, *words, **environment):
    """What it printed, and whether it left the work to the service."""
    result = cmem(folder, *words, PYTHONPROFILEIMPORTTIME="1", **environment)
    notices = [line for line in result.stderr.splitlines() if not line.startswith("import time")]
    return (result.stdout, notices), "numpy" not in result.stderr


def from_the_service(folder, *words, **environment):
    printed, was_left = look_up(folder, *words, **environment)
    return printed if was_left else None


def test_every_option_setting_and_folder_gives_the_same(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CMEM_WEIGHT_USE", "0")
    (src := repo / "src").mkdir()
    cites = [{"path": "gone.py", "lines": "1"}]
    write_entry(repo, "money", MONEY, paths=["src/"], tags=["Billing"], importance=1, cites=cites)
    write_entry(repo, "old", "Invoice totals are floats.", shelf="archive", extra={"a": [1.0]})
    write_entry(
        repo, "rule", "Never 部署🎉 on Fridays.", type="constraint", created_at="2020-01-01"
    )
    cmem(repo, "add", "Answer briefly.", "--type", "preference", "--scope", "global")
    cases = [
        (src, ["search", "invoice", "--archived", "--explain", "-n", "9", "--json"], {}),
        (src, ["search", "invoice", "--tag", "billing", "--path", "a.py", "--scope=project"], {}),
        (src, ["recall", "tidy this up", "--file", "a.py", "--explain", "--json"], {}),
        (repo, ["recall", "部署 \udcff", "--until", "2021-01-01"], {}),
        (repo, ["recall", "invoice totals"], {"CMEM_RECALL_LIMIT": "1"}),
        (repo, ["search", "zebra"], {}),
        (tmp_path, ["recall", "invoice totals"], {}),
    ]
    alone = [look_up(folder, *words, **variables) for folder, words, variables in cases]
    assert not any(was_left for _, was_left in alone)
    with serving(tmp_path, CMEM_BUDGET="100"):
        for (folder, words, variables), (printed, _) in zip(cases, alone, strict=True):
            assert eventually(partial(from_the_service, folder, *words, **variables)) == printed


@pytest.mark.parametrize("left_behind", ["note", "turn"])
def test_what_another_client_left_in_the_service_is_not_drawn_on(repo, left_behind):
    write_entry(repo, "money", MONEY)
    pool, options = Pool(watch=False), {"cwd": str(repo), "variables": dict(os.environ)}
    request = {"method": "recall", "text": "go on", "options": {}, "start_by": 2**40} | options
    assert lookups.answer(request, pool)["result"]["text"] == ""
    with pool.borrow(Workspace.find(repo)) as memory:
        if left_behind == "note":
            memory.add("A note.", scope="session", pinned=True)
        else:
            memory.session().add_turn("user", "round the invoice totals")
        assert memory.recall("go on").text
    assert lookups.answer(request, pool) == {}
    pool.close()


@pytest.mark.skipif(os.name == "nt", reason="needs SIGSTOP")
def test_a_recall_counts_once_even_if_the_service_comes_to_it_late(repo):
    write_entry(repo, "money", MONEY)
    with serving(repo) as service, Memory.open(repo) as memory:
        eventually(lambda: from_the_service(repo, "search", "invoice"))
        service.send_signal(signal.SIGSTOP)
        try:
            assert MONEY in cmem(repo, "recall", "invoice totals").stdout
        finally:
            service.send_signal(signal.SIGCONT)
        assert MONEY in cmem(repo, "recall", "invoice totals").stdout
        assert (len(memory.log()), memory.stats().most_used[0].use.count) == (2, 2)
