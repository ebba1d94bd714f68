import contextlib
import gc
import os
from pathlib import Path

import anyio
import pytest

from fleet_tui.demo import server
from fleet_tui.session import runtime
from tests.support import forked, github, network, stylesheets
from tests.support.model import Model
from tests.support.world import World

gc.set_threshold(200_000, 20, 20)  # at Python's default, collections take a sixth of the suite's time
OWN_ENV = dict(os.environ)
STARTUP = str(Path(__file__).parent / "support" / "startup")
FOREIGN = (
    "COPILOT_",
    "FLEET_TUI_",
    "XDG_",
    "GH_",
    "GITHUB_TOKEN",
    "NO_COLOR",
    "COLORFGBG",
    "VISUAL",
    "EDITOR",
    "TEXTUAL_THEME",
    "PYTHONDONTWRITEBYTECODE",  # each program that a test starts would compile the SDK anew
)


def pytest_configure():
    """Have every Python that is started from here on run `support/startup/sitecustomize.py`."""
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if STARTUP not in folders:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [STARTUP, *folders]))


def pytest_sessionfinish():
    gc.freeze()  # pytest ends with five full collections, which would take seconds.


@pytest.fixture
def anyio_backend():
    return "asyncio"


def fetch():
    return anyio.run(runtime.obtain, OWN_ENV.get("COPILOT_CLI_PATH", ""), OWN_ENV, lambda _: None)


@pytest.fixture(scope="session")
def program():
    """The real runtime, from fleet-tui's own cache. Session scope: it is found before a test's home is swapped."""
    return fetch()


@pytest.fixture(scope="session", autouse=True)
def _forks():
    forked.start_server()


@pytest.fixture(scope="session", autouse=True)
def _stylesheets():
    with pytest.MonkeyPatch.context() as monkeypatch:
        stylesheets.parse_each_only_once(monkeypatch)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's Copilot home, config, sign-in or editor."""
    for name in [name for name in os.environ if name.startswith(FOREIGN)]:
        monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("COPILOT_HOME", str(folder / "copilot"))
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setenv("TERM", "xterm-256color")
    return folder


@pytest.fixture(scope="session")
def _proxy():
    with network.refusing_proxy() as proxy:
        yield proxy


@pytest.fixture(autouse=True)
def proxy(_proxy, monkeypatch):
    """The programs that a test starts can reach only loopback, and the test fails if one of them tries more.

    pytest-socket does the same for the tests' own process.
    """
    for name, value in _proxy.environment.items():
        monkeypatch.setenv(name, value)
    _proxy.asked_for.clear()
    yield _proxy
    assert _proxy.asked_for == [], "a program tried to reach another host"


@contextlib.contextmanager
def _world_in(environment, model, program, home, tmp_path, monkeypatch):
    project = tmp_path.resolve() / "project"
    project.mkdir()
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("COPILOT_CLI_PATH", str(program.host))
    monkeypatch.chdir(project)
    with contextlib.closing(World(model, project, home / "copilot", program)) as world:
        yield world


@pytest.fixture
def world(program, home, tmp_path, monkeypatch):
    """A project folder, the real runtime, and a scripted model as the user's own provider."""
    model = Model()
    with server.serving(model, stop_seconds=0.02) as url:
        environment = server.environment(url, str(home / "copilot"))
        with _world_in(environment, model, program, home, tmp_path, monkeypatch) as world:
            yield world


@pytest.fixture
def signed_in(program, home, tmp_path, monkeypatch):
    """The same, but signed in to a stand-in for GitHub, which is at `signed_in.github`."""
    model = Model()
    with (
        github.serving(model) as stand_in,
        _world_in(stand_in.environment, model, program, home, tmp_path, monkeypatch) as world,
    ):
        world.github = stand_in
        yield world
