"""The ways to start fleet-tui on the real runtime."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import psutil

from fleet_tui.cli import parser
from fleet_tui.commands import live, settings
from fleet_tui.session.folder import status
from fleet_tui.session.live.source import LiveSource
from tests.support import forked
from tests.support.driver import driving, wait

COMMAND = [sys.executable, "-m", "fleet_tui"]


def command(*words, given=""):
    """Run it to its end. A test of signals, pipes, a terminal or Python's own start needs `COMMAND` instead."""
    return forked.run([str(word) for word in words], given)


class World:
    def __init__(self, model, project, home, program):
        self.model, self.project, self.home, self.program = model, project, home, program
        self._started = []

    def source(self, *flags, resume=""):
        arguments = parser().parse_args(["run", *map(str, flags)])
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
        """Start a runtime that listens on loopback, and return its address."""
        env = {**os.environ, "COPILOT_CONNECTION_TOKEN": token}
        server = self.spawn(
            [self.program.host, "--headless", "--port", "0"], env=env, stdout=subprocess.PIPE, text=True
        )
        port = next(found[1] for line in server.stdout if (found := re.search(r"listening on port (\d+)", line)))
        return f"127.0.0.1:{port}"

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
        """Those that were started from this test, and still run."""
        found = psutil.process_iter(["environ", "cmdline"])
        return [p.info["cmdline"] for p in found if (p.info["environ"] or {}).get("COPILOT_HOME") == str(self.home)]

    def close(self):
        self.model.release()
        for owner in filter(None, (status.read(folder).owner for folder in self.home.glob("session-state/*"))):
            owner.terminate()
        for process in self._started:
            with process:
                process.kill()
