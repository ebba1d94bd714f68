"""A program in tmux at 200x50, and what it costs."""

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
now = time.monotonic


def clean_env(scratch):
    """None of the user's Copilot settings, no config file, and bytecode as an installed program has it."""
    foreign = ("COPILOT_", "FLEET_", "TMUX", "PYTHON")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return kept | {"XDG_CONFIG_HOME": str(scratch), "LANG": "C.UTF-8", "PYTHONPATH": str(Path(__file__).parents[1])}


class Terminal:
    def __init__(self, words, env, cwd):
        self._socket, self._env = Path(tempfile.mkdtemp(dir=cwd)) / "tmux", env
        self.started = now()
        pid = self._tmux("new", "-dP", "-F", "#{pane_pid}", "-x", "200", "-y", "50", "-c", cwd, *words)
        self.process, self.peak = psutil.Process(int(pid)), 0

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
        """Seconds used by the whole tree. Also samples its memory."""
        seconds = memory = 0
        for process in self._tree():
            with contextlib.suppress(psutil.Error):
                seconds, memory = seconds + sum(process.cpu_times()[:4]), memory + process.memory_info().rss
        self.peak = max(self.peak, memory / 2**20)
        return seconds

    def own_cpu(self):
        """Seconds used by the screen and the fleet's background process, without the runtime."""
        return sum(sum(process.cpu_times()[:2]) for process in [self.process, *self.process.children()])

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p")

    def wait(self, text, pause=0.02):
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
        typed, delays, end = "", [], now() + seconds
        while now() < end:
            time.sleep(random.uniform(0.05, 0.15))
            typed += random.choice("qxzj")
            start = now()
            self._tmux("send-keys", "-l", typed[-1])
            delays.append(1000 * (self.wait(typed, pause=0.002) - start))
        return statistics.quantiles(delays, n=20)[-1]
