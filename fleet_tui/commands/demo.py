"""`fleet-tui demo`"""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from fleet_tui.commands import live, settings
from fleet_tui.commands.console import say
from fleet_tui.core.errors import Failure
from fleet_tui.demo import server, story
from fleet_tui.demo.play import Play
from fleet_tui.session.changes.store import git
from fleet_tui.session.live.source import LiveSource
from fleet_tui.session.options import rules

ALLOWED = ["write", "shell(python:*)"]
WELCOME = (
    "This is a demo. The runtime is the real one, but the model is scripted: it plays one story, whatever you type. "
    "Starting it lets the agents write files and run python in a throw-away folder."
)
PARTING = "The demo's folder is now deleted, with any branch in it. For a real run, start fleet-tui in your repository."


def main(arguments: Namespace) -> int:
    look = settings.load(arguments).look
    with staged(arguments) as source:
        code = live.carry_out(arguments, source, look, story.GOAL, send=False)
    say(PARTING, sys.stderr)
    return code


def _commit_it(project: Path) -> None:
    own = {"user.name": "fleet-tui demo", "user.email": "demo@example.com", "commit.gpgsign": "false"}
    with suppress(Failure):  # without git the demo has no review, but runs
        for words in [
            ("init",),
            *(("config", *pair) for pair in own.items()),
            ("add", "."),
            ("commit", "-m", "Start tally"),
        ]:
            git(project, *words)


@contextmanager
def staged(arguments: Namespace) -> Iterator[LiveSource]:
    with (
        tempfile.TemporaryDirectory(prefix="fleet-tui-demo-", ignore_cleanup_errors=True) as scratch,
        server.serving(Play(story.STORY)) as url,
    ):
        project = Path(scratch, "tally").resolve()
        story.lay_out(project)
        _commit_it(project)
        env = {name: value for name, value in os.environ.items() if not name.startswith("COPILOT_")}
        env |= server.environment(url, str(Path(scratch, "copilot")))
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env.get("PATH", os.defpath)])
        env["PYTHONDONTWRITEBYTECODE"] = "1"
        options = live.options(arguments, settings.Settings(model="scripted"), env)
        allowed = options.allowed + rules(ALLOWED)
        source = LiveSource(replace(options, cwd=str(project), allowed=allowed, check=options.check or story.CHECK))
        source.traits = source.traits._replace(
            label="scripted demo", welcome=WELCOME, lasting=False, ends_in_review=True
        )
        yield source
