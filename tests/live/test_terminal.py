"""The real program on a real terminal: keys and signals work whatever the runtime does, and whatever is sent."""

import os
import signal

import psutil
import pytest

from tests.support.driver import wait
from tests.support.terminal import Terminal
from tests.support.world import COMMAND


def test_the_diff_waits_behind_a_request_but_keys_and_signals_do_not(world):
    with Terminal(world, [*COMMAND, "--fleet", "Ship it"]) as terminal:
        terminal.see("1 request")
        terminal.send("D")
        terminal.see("reading the diff")
        terminal.send("?")
        terminal.see("In this pane")
        terminal.process.terminate()
        assert terminal.process.wait(40) == 143
    assert world.processes() == []


def test_a_request_can_be_allowed_after_the_diff_was_left(world):
    with Terminal(world, [*COMMAND, "--fleet", "Ship it"]) as terminal:
        terminal.see("1 request")
        terminal.send("D")
        terminal.see("reading the diff")
        terminal.send("ay")
        terminal.see("Complete: 1/1 done")


def test_a_dumb_terminal_gets_lines_from_the_goal_to_the_summary(world, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    with Terminal(world, COMMAND) as terminal:
        for question, answer in [("What is the goal?", "Ship it"), ("type your feedback", "4"), ("Allow it?", "y")]:
            terminal.see(question)
            terminal.send(f"{answer}\r")
        assert terminal.process.wait(40) == 0
        terminal.see("Complete: 1/1 done")
        assert "\x1b" not in terminal.shown()
    assert world.processes() == []


def test_asking_for_models_before_trust_is_decided_freezes_nothing(world):
    (world.project / ".mcp.json").write_text("{}")
    with Terminal(world, COMMAND) as terminal:
        terminal.see("What is the goal?")
        terminal.send("x\x1b[27uM")
        terminal.see("Waiting for the runtime's models")
        terminal.send("\x1b[27um\x7f")
        terminal.see("Trust this folder?")
        terminal.send("\x03")
        assert terminal.process.wait(40) == 0


def test_bytes_that_are_no_text_are_ignored_and_lines_in_one_piece_are_a_paste(world):
    with Terminal(world, COMMAND) as terminal:
        terminal.see("What is the goal?")
        for number, junk in enumerate([b"\xff", b"\x1b[M \xe9\x81", b"\xe9", b"\x1b[1089::99;5u"]):
            terminal.send(junk)
            terminal.type_until_seen("αβγδ"[number])
        terminal.send("\x15")
        terminal.type_until_seen("¶")
        terminal.send("請求\u3000書\r👩\u200d💻 last")
        terminal.see("last")
        terminal.send("\r")
        wait(lambda: world.model.heard[None], terminal.shown)
    assert world.model.told("¶請求\u3000書\n👩\u200d💻 last")


def test_ctrl_z_suspends_and_gives_the_terminal_back(world):
    with Terminal(world, COMMAND) as terminal:
        terminal.see("What is the goal?")
        terminal.send("\x1a")
        wait(lambda: psutil.Process(terminal.process.pid).status() == psutil.STATUS_STOPPED)
        wait(terminal.is_as_it_was)
        os.kill(terminal.process.pid, signal.SIGCONT)
        wait(lambda: not terminal.is_as_it_was())
        terminal.type_until_seen("¶")
        terminal.send("\x03\x03")
        assert terminal.process.wait(40) == 0
        terminal.see("You had not sent this:\r\n¶")


@pytest.mark.parametrize(
    ("sabotage", "told", "code"),
    [
        ("self.panic('oops')", "A fault in fleet-tui itself", 1),
        ("asyncio.get_running_loop().call_soon(lambda: {}['oops'])", "failed in the background", 0),
    ],
)
def test_an_unplanned_end_is_no_success_and_the_loops_errors_are_logged(world, home, sabotage, told, code):
    script = (
        "import asyncio, fleet_tui.cli as cli, fleet_tui.ui.base as base\n"
        f"base.BaseApp.action_suspend = lambda self: {sabotage}\n"
        "raise SystemExit(cli.main([]))"
    )
    with Terminal(world, [COMMAND[0], "-c", script]) as terminal:
        terminal.see("What is the goal?")
        terminal.send("\x1a")
        terminal.see(told)
        if code == 0:  # The program runs on after this fault.
            terminal.send("\x03")
        assert terminal.process.wait(40) == code
    (log,) = home.rglob("crash-*.log")
    assert ("nothing asked it to" if code else "KeyError: 'oops'") in log.read_text()


def test_a_light_terminal_is_heard_quitting_prints_the_verdict_and_report_offers_a_picker(world, tmp_path):
    with Terminal(world, [*COMMAND, "--fleet", "--allow-all", "Ship it"]) as terminal:
        terminal.see("\x1b]11;?")
        terminal.send("\x1b]11;rgb:ffff/ffff/ffff\x1b\\")
        terminal.see("48;2;251;251;249")
        terminal.see("What to do next")
        terminal.send("q")
        terminal.see("Complete: 1/1 done, none checked.\r\n")
        assert terminal.process.wait(40) == 0
    with Terminal(world, ["/bin/sh", "-c", f'"$@" > {tmp_path}/out', "sh", *COMMAND, "report"]) as terminal:
        terminal.see("1/1")
        terminal.send("\r")
        assert terminal.process.wait(40) == 0
    assert "Nothing is left that can run." in (tmp_path / "out").read_text()
