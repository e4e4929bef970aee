import pytest

from tests.helpers import commit, write_entry

GEN = "gen/ is generated. Change scripts/gen.py instead."
PNPM = "Use pnpm here, never npm."
LOGGER = "Log through the logger."
CENTS = "金额一律用整数分。"
OLD = 'import log\n\n\ndef total(a):\n    print("old", a)\n    return a\n'


def put(repo, path, text):
    (file := repo / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    return file


def guard(repo, id, content, paths=(), **guard):
    return write_entry(repo, id, content, type="constraint", paths=paths, guard=guard)


@pytest.fixture
def guarded(repo):
    """One guard of each kind, and a breach that is older than they are."""
    guard(repo, "gen", GEN, ["gen/**"], edit=True)
    guard(repo, "pnpm", PNPM, command=["npm install", "npm ci"])
    guard(repo, "logger", LOGGER, ["src/**/*.py", "*.ipynb"], code=["print($$$)"])
    guard(repo, "cents", CENTS, ["**/*.sql"], text=[r"(?i)price\s+float"])
    put(repo, "src/app.py", OLD)
    put(repo, "gen/api.py", "x = 1\n")
    commit(repo)
    return repo
