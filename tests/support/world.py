"""The ways to start fleet-tui on the real runtime."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import psutil

from fleet_tui.cli import parse
from fleet_tui.commands import live, settings
from fleet_tui.session.folder import status
from fleet_tui.session.live.source import LiveSource
from tests.support import forked
from tests.support.driver import driving, wait

COMMAND = [sys.executable, "-m", "fleet_tui"]


def command(*words, given=""):
    """Run fleet-tui to its end. A test of signals, pipes, a terminal or Python's own start needs `COMMAND`."""
    return forked.run([str(word) for word in words], given)


class World:
    def __init__(self, model, project, home, program):
        self.model = model
        self.project = project
        self.home = home
        self.program = program
        self._started = []

    def source(self, *flags, resume=""):
        arguments = parse(["run", *map(str, flags)])
        options = live.options(arguments, settings.load(arguments), dict(os.environ))
        return LiveSource(replace(options, resume=resume))

    def screen(self, *flags, goal="Ship it", resume="", **more):
        return driving(self.source(*flags, resume=resume), "" if resume else goal, **more)

    def plain(self, *flags, action="autopilot_fleet"):
        return command("--plain", "--approve", action, *flags, "Ship it")

    def spawn(self, words, **more):
        process = subprocess.Popen(words, **{"stdin": subprocess.DEVNULL, **more})
        self._started.append(process)
        return process

    def headless(self, token):
        """Start Copilot CLI on loopback as the manual does, and return its address. The bare host differs from it."""
        env = {**os.environ, "COPILOT_CONNECTION_TOKEN": token}
        server = self.spawn(
            [self.program.named, "--headless", "--port", "0"], env=env, stdout=subprocess.PIPE, text=True
        )
        for line in server.stdout:
            if found := re.search(r"listening on port (\d+)", line):
                return f"127.0.0.1:{found[1]}"
        raise AssertionError("The runtime ended before it listened.")

    @property
    def session(self):
        (log,) = wait(lambda: list(self.home.glob("session-state/*/events.jsonl")))  # the record lags
        return log.parent

    def report(self):
        return json.loads(command("report", self.session.name, "--format", "json").stdout)

    def runtime_process(self):
        (lock,) = self.session.glob("inuse.*.lock")
        return psutil.Process(int(lock.name.split(".")[1]))

    def processes(self):
        """Return the command lines of the processes that this test has started, and that still run."""
        found = []
        for process in psutil.process_iter(["environ", "cmdline"]):
            env = process.info["environ"] or {}
            if env.get("COPILOT_HOME") == str(self.home):
                found.append(process.info["cmdline"])
        return found

    def close(self):
        self.model.release()
        for folder in self.home.glob("session-state/*"):
            if owner := status.read(folder).owner:
                owner.terminate()
        for process in self._started:
            with process:
                process.kill()
