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
from fleet_tui.session.changes.git import git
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


def _make_repository(project: Path) -> None:
    with suppress(Failure):  # without git the demo has no review, but runs
        git(project, "init")
        git(project, "config", "user.name", "fleet-tui demo")
        git(project, "config", "user.email", "demo@example.com")
        git(project, "config", "commit.gpgsign", "false")
        git(project, "add", ".")
        git(project, "commit", "-m", "Start tally")


def _environment(model_url: str, copilot_home: Path) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("COPILOT_")}
    env |= server.environment(model_url, str(copilot_home))
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env.get("PATH", os.defpath)])
    env["PYTHONDONTWRITEBYTECODE"] = "1"
    return env


@contextmanager
def staged(arguments: Namespace) -> Iterator[LiveSource]:
    """Yield a source that works in a throw-away project, against the scripted model."""
    with (
        tempfile.TemporaryDirectory(prefix="fleet-tui-demo-", ignore_cleanup_errors=True) as scratch,
        server.serving(story.WithARateLimit()) as url,
    ):
        project = Path(scratch, "tally").resolve()
        story.lay_out(project)
        _make_repository(project)
        env = _environment(url, Path(scratch, "copilot"))
        options = live.options(arguments, settings.Settings(model="scripted"), env)
        allowed = options.allowed + rules(ALLOWED)
        check = options.check or story.CHECK
        source = LiveSource(replace(options, cwd=str(project), allowed=allowed, check=check, is_thrown_away=True))
        source.traits = source.traits._replace(
            offers_worktree=False, label="scripted demo", welcome=WELCOME, lasting=False, ends_in_review=True
        )
        yield source
