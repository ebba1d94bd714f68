"""Runs a program in tmux at 200x50, and measures what it costs."""

import contextlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

FLEET_TUI = [sys.executable, "-m", "fleet_tui"]
MB = 2**20
now = time.monotonic


def clean_env(scratch):
    """Return an environment with no Copilot settings or config file, and bytecode as an installed program has it."""
    foreign = ("COPILOT_", "FLEET_", "TMUX", "PYTHON")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return kept | {"XDG_CONFIG_HOME": str(scratch), "LANG": "C.UTF-8", "PYTHONPATH": str(Path(__file__).parents[1])}


def cpu_seconds(processes):
    """Return the CPU time that these processes have used themselves, without their children's."""
    times = [process.cpu_times() for process in processes]
    return sum(used.user + used.system for used in times)


def percentile_95(values):
    return statistics.quantiles(values, n=20)[-1]


class Terminal:
    def __init__(self, words, env, cwd):
        self._socket = Path(tempfile.mkdtemp(dir=cwd)) / "tmux"
        self._env = env
        self.started = now()
        pid = self._tmux("new", "-dP", "-F", "#{pane_pid}", "-x", "200", "-y", "50", "-c", cwd, *words)
        self.process = psutil.Process(int(pid))
        self.peak = 0
        """The most memory that `cpu` has seen in use, in MB."""

    def _tmux(self, *words):
        command = ["tmux", "-u", "-S", self._socket, "-f", os.devnull, *words]
        return subprocess.run(command, env=self._env, capture_output=True, encoding="utf-8", check=False).stdout

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._tree():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._tmux("kill-server")

    def _tree(self):
        return [self.process, *self.process.children(recursive=True)]

    def cpu(self):
        """Return the CPU seconds that the whole tree of processes has used, and sample its memory."""
        seconds = 0
        memory = 0
        for process in self._tree():
            with contextlib.suppress(psutil.Error):
                used = process.cpu_times()
                memory += process.memory_info().rss
                seconds += used.user + used.system + used.children_user + used.children_system
        self.peak = max(self.peak, memory / MB)
        return seconds

    def own_cpu(self):
        """Return the CPU seconds that the screen and the fleet's background process have used, without the runtime."""
        return cpu_seconds([self.process, *self.process.children()])

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p")

    def wait(self, text, pause=0.02):
        """Wait until the screen shows the text, and return the time. With long pauses, also sample the memory."""
        deadline = now() + 300
        while text not in self.screen:
            if now() > deadline:
                raise TimeoutError(f"never saw {text!r} in:\n{self.screen}")
            if pause >= 0.1:
                self.cpu()
            time.sleep(pause)
        return now()

    def send(self, *keys, pause=0.4):
        for key in keys:
            time.sleep(pause)
            self._tmux("send-keys", key)

    def key_delay(self, seconds):
        """Type into the open prompt; return the 95th percentile from key to screen in ms, tmux's own time included."""
        typed = ""
        delays = []
        end = now() + seconds
        while now() < end:
            time.sleep(random.uniform(0.05, 0.15))
            typed += random.choice("qxzj")
            start = now()
            self._tmux("send-keys", "-l", typed[-1])
            shown_at = self.wait(typed, pause=0.002)
            delays.append(1000 * (shown_at - start))
        return percentile_95(delays)
