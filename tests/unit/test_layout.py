"""The project's top level, what its wheel holds, and the fence around its tests."""

import os
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from pytest_socket import SocketConnectBlockedError

from fleet_tui.ui.base import STYLESHEETS

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("name", ["pyproject.toml", "fleet_tui", "styles", "tests", "screenshots", "README.md"])
def test_the_top_level_has(name):
    assert (ROOT / name).exists()


def test_every_stylesheet_is_in_styles_and_is_used():
    assert {path.stem for path in (ROOT / "styles").iterdir()} == set(STYLESHEETS)
    assert list((ROOT / "fleet_tui").rglob("*.*css")) == []
    assert [path for path in (ROOT / "fleet_tui").rglob("*.py") if "CSS = " in path.read_text("utf-8")] == []


def test_an_installed_wheel_finds_its_stylesheets(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    show = "from fleet_tui.ui.base import BaseApp; print(*BaseApp.CSS_PATH, sep='\\n')"
    shown = subprocess.run([sys.executable, "-c", show], cwd=tmp_path / "site", capture_output=True, text=True)
    paths = [Path(line) for line in shown.stdout.splitlines()]
    assert [path.stem for path in paths if path.is_file() and path.is_relative_to(tmp_path)] == list(STYLESHEETS)


def test_a_program_that_a_test_starts_is_sent_to_the_refusing_proxy(proxy):
    fetch = "import urllib.request; urllib.request.urlopen('http://127.0.0.2:9/')"
    assert subprocess.run([sys.executable, "-c", fetch], env=os.environ, capture_output=True).returncode == 1
    assert proxy.asked_for == ["GET http://127.0.0.2:9/ HTTP/1.1"]
    proxy.asked_for.clear()


@pytest.mark.filterwarnings("ignore:A test tried to use socket")
def test_the_tests_own_process_can_connect_only_to_the_one_loopback_address():
    with socket.socket() as connection, pytest.raises(SocketConnectBlockedError):
        connection.connect(("127.0.0.2", 9))
