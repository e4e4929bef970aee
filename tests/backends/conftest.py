from contextlib import ExitStack, closing

import pytest

from claude_mem.core.workspace import Workspace
from claude_mem.factory import open_store
from tests.backends.table_store import Tables, TableStore
from tests.helpers import new_repo


def files(folder):
    repo = new_repo(folder / "repo")
    return lambda user: open_store(Workspace.find(repo, user))


def tables(folder):
    database = Tables()
    return lambda user: TableStore(database, Workspace.find(folder, user), user)


BACKENDS = [files, tables]
"""Each makes an empty project in a scratch folder, and gives what connects a user to it."""


@pytest.fixture(params=BACKENDS)
def connect(request, tmp_path):
    """Each store that it gives shares nothing with the others but what is stored."""
    opener = request.param(tmp_path)
    with ExitStack() as stack:
        yield lambda user=None: stack.enter_context(closing(opener(user)))
