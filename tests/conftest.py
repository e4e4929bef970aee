import os
import random
import tempfile
from contextlib import closing, nullcontext

import pytest

from claude_mem import Memory
from claude_mem.core.settings import DEFAULT_MODEL
from claude_mem.embedding.loading import is_url
from claude_mem.embedding.prepared import PreparedModel, models_folder
from claude_mem.service import control
from tests.embeddings_server import EmbeddingsServer
from tests.helpers import FORKS, new_repo
from tests.hooks import serving
from tests.messages_server import MessagesServer
from tests.postgres import Bouncer, MissingError, Server

REAL_MODEL = os.environ.get("CMEM_MODEL") or DEFAULT_MODEL
HF_HOME = str(models_folder().parent)


def pytest_addoption(parser):
    parser.addoption("--no-forks", action="store_true", help="treat all tests as marked `process`")


def pytest_unconfigure():
    FORKS.close()


@pytest.fixture(autouse=True)
def forks(request, monkeypatch):
    if request.node.get_closest_marker("process") or request.config.getoption("--no-forks"):
        monkeypatch.setattr(FORKS, "is_on", False)


@pytest.fixture(autouse=True)
def _repeatable(request):
    """By chance, a made-up secret can look like a word."""
    random.seed(request.node.nodeid)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, request):
    """Every test has a home folder of its own, and no model unless it asks for one."""
    for name in list(os.environ):
        if name.startswith(("CMEM_", "ANTHROPIC_", "CLAUDE_", "GIT_")):
            monkeypatch.delenv(name)
    (tmp_path / "user").mkdir()
    uses_model = request.node.get_closest_marker("model")
    environment = {
        "HOME": str(tmp_path / "user"),
        "USERPROFILE": str(tmp_path / "user"),
        "CLAUDE_CONFIG_DIR": str(tmp_path / "user" / ".claude"),
        "HF_HOME": HF_HOME if uses_model else str(tmp_path / "huggingface"),
        "CMEM_HOME": str(tmp_path / "home"),
        "CMEM_MODEL": REAL_MODEL if uses_model else "none",
        "CMEM_DEBUG": "1",
        "CMEM_AUTOSTART": "0",
        "CMEM_AUTO_LEARN": "0",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.com",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.com",
    }
    if not uses_model:
        environment["HF_HUB_OFFLINE"] = "1"
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    if uses_model and not is_url(REAL_MODEL):
        model = PreparedModel.named(REAL_MODEL)
        if not model.is_ready:  # Or keywords would answer while another worker builds it.
            model.open()
    return tmp_path / "home"


@pytest.fixture
def repo(tmp_path):
    return new_repo(tmp_path / "repo")


@pytest.fixture
def encoder(monkeypatch):
    """Ask for this before `memory`."""
    server = EmbeddingsServer()
    monkeypatch.setenv("CMEM_MODEL", server.url)
    yield server
    server.close()


@pytest.fixture
def claude(monkeypatch):
    """Turns the Claude channel on. Ask for this before `memory`."""
    server = MessagesServer()
    monkeypatch.setenv("CMEM_EXTRACTOR", "api")
    monkeypatch.setenv("CMEM_CLAUDE_URL", server.url)
    monkeypatch.setenv("CMEM_CLAUDE_KEY", "made-up")
    yield server
    server.close()


@pytest.fixture
def autostart(home, monkeypatch):
    """Lets hooks start the service, and ends it after the test."""
    monkeypatch.delenv("CMEM_AUTOSTART")
    yield
    control.stop(home)


@pytest.fixture(params=["service down", "service up"])
def either_way(request, repo):
    """A hook must do the same with the service as without."""
    with serving(repo) if request.param == "service up" else nullcontext():
        yield


@pytest.fixture
def memory(repo):
    with Memory.open(repo) as opened:
        yield opened


@pytest.fixture(scope="session")
def postgres():
    with (
        tempfile.TemporaryDirectory() as folder,
        _if_installed(Server, folder, fsync="off") as server,
    ):
        yield server


@pytest.fixture
def database(postgres):
    """The URL of an empty database."""
    url = postgres.new_database()
    yield url
    postgres.start()  # The test may have left it stopped.
    postgres.drop_database(url)


@pytest.fixture
def bouncer(postgres):
    with _if_installed(Bouncer, postgres) as started:
        yield started


@pytest.fixture(params=["files", "postgres"])
def place(request):
    """An empty store of each kind, for `Memory.open`."""
    return str(request.getfixturevalue("repo" if request.param == "files" else "database"))


def _if_installed(start, *arguments, **options):
    try:
        return closing(start(*arguments, **options))
    except MissingError as error:
        if os.environ.get("REQUIRE_POSTGRES"):
            raise
        pytest.skip(str(error))
