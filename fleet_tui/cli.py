"""Reads the command line. What a command needs is imported once it has been chosen."""

import argparse
import gc
import importlib
import math
import sys
from collections.abc import Callable, Sequence

from fleet_tui import __version__
from fleet_tui.core.actions import ACTIONS
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.text import clean

COMMANDS = {
    "run": "plan, approve and watch (the default command)",
    "demo": "the same flow with a scripted model, in a throw-away folder; needs no account",
    "resume": "join a fleet that runs in the background, or take up an earlier session",
    "list": "list the fleets, those that need you or run first",
    "stop": "end a fleet that runs in the background",
    "clean": "remove the worktrees and stored file contents of fleets that have ended",
    "watch": "follow or replay any Copilot session, read-only",
    "report": "print a session's summary, or review a task file",
    "doctor": "check the runtime, the sign-in, the config and the terminal",
    "completion": "print a completion script for your shell",
}
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
EXAMPLES = """examples:
  fleet-tui demo
  fleet-tui "Port the billing code to the new gateway"
  fleet-tui --allow-tool write --allow-tool 'shell(pytest)' --check pytest
  fleet-tui --plain --approve autopilot_fleet --allow-all < goal.md
  fleet-tui --worktree orders --detach --approve autopilot_fleet --allow-tool write "Add the orders API"
  fleet-tui --tasks specs/loans/tasks.md --tick
  fleet-tui watch
  fleet-tui report 3f2a --format md

`fleet-tui run --help` lists the flags of a run."""


def _at_least(least: float, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return kind(text)

    return number


def _screen_flags(command: argparse.ArgumentParser) -> None:
    command.add_argument("--theme", metavar="NAME", help="dark, light, or one of Textual's themes")
    command.add_argument("--ascii", action="store_true", help="draw with ASCII characters only")
    _screen_reader_flag(command)


def _screen_reader_flag(command: argparse.ArgumentParser) -> None:
    command.add_argument("--screen-reader", action="store_true", help="no screen: lines, and answers that you type")


def _runtime_flags(command: argparse.ArgumentParser, *, own_model: bool = True) -> None:
    command.add_argument("--runtime", metavar="PATH", help="the runtime's program (default: fetch the tested one)")
    if own_model:
        command.add_argument("--connect", metavar="HOST:PORT", default="", help="use a headless runtime there")
        command.add_argument("--model", help="the model (default: COPILOT_MODEL, then the config)")


def _session_flags(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    if name != "demo":
        add("-C", dest="directory", metavar="DIR", help="work in this folder")
        add("--tasks", metavar="FILE", help="take the plan from a task file, or a folder of them")
        add("--tag", default="", help="with --tasks: the tag in tasks.json (default: the current one)")
        add("--tick", action="store_true", help="with --tasks: tick the file's boxes as their todos are done")
        add("--detach", action="store_true", help="start in the background, print the session's id, and return")
        add("--worktree", metavar="NAME", help="work in a new git worktree, and commit on its branch at the end")
        add("--setup", metavar="CMD", default="", help="run this once in a new worktree, before the agents start")
    if name == "run":
        add("--only", metavar="IDS", action="append", default=[], help="with --tasks: these, and what they need")
    if name != "resume":
        add("--fleet", action="store_true", help="skip planning, and start a fleet at once")
    add("--agent", default="", help="the custom agent that acts as the parent")
    add("--reasoning-effort", metavar="LEVEL", choices=EFFORTS, default="", help=f"one of: {', '.join(EFFORTS)}")
    add("--add-dir", metavar="DIR", action="append", default=[], help="let the agents reach this folder (repeatable)")
    add("--plugin-dir", metavar="DIR", action="append", default=[], help="load a plugin (repeatable)")
    add("--allow-all", action="store_true", help="allow every tool, path and URL without asking")
    add("--allow-tool", metavar="PATTERN", action="append", default=[], help="allow, say, write or 'shell(git:*)'")
    add("--deny-tool", metavar="PATTERN", action="append", default=[], help="deny; this beats any allowing")
    add("--max-ai-credits", metavar="N", type=_at_least(30, float), help="stop at this many credits (30 or more)")
    add("--max-tokens", metavar="N", type=_at_least(1, int), help="a budget of tokens for the whole run")
    add("--wait-minutes", metavar="N", type=_at_least(0, float), help="wait out an outage this long (720; plain: 10)")
    add("--max-workers", metavar="N", type=_at_least(1, int), help="run at most this many workers at once")
    add("--check", metavar="CMD", default="", help="run this when the work ends, as part of the outcome")
    add("--check-each", metavar="CMD", default="", help="every todo's check, with its id in FLEET_TODO")
    add("--check-retries", metavar="N", type=_at_least(0, int), default=2, help="how often to send a worker back (2)")
    add("--check-jobs", metavar="N", type=_at_least(1, int), default=4, help="how many checks run at once (4)")
    add("--review", action="store_true", help="a reviewer reads each todo's diff before it counts as done")
    add("--review-model", metavar="NAME", default="", help="the reviewer's model; it implies --review")
    add("--worker-model", metavar="NAME", default="", help="the workers' model, unless a todo names its own")
    add("--escalate", metavar="NAME", default="", help="a todo whose retries are used up gets one more worker on it")
    add("--max-worker-tokens", metavar="N", type=_at_least(1, int), help="a budget of tokens for each worker")
    add("--max-worker-minutes", metavar="N", type=_at_least(0.001, float), help="a budget of time for each worker")
    add("--commit", metavar="BRANCH", default="", help="at the end, make this branch with a commit for each done todo")
    add("--check-commits", action="store_true", help="check each commit of the branch, and run the commit hooks")
    add("--switch", action="store_true", help="with --commit, leave the checkout on the branch")
    add("--plain", action="store_true", help="no screen: a line for each change, then the summary")
    add(
        "--approve",
        metavar="ACTION",
        choices=ACTIONS,
        help=f"with --plain or --detach, approve as: {', '.join(ACTIONS)}",
    )
    _runtime_flags(command, own_model=name != "demo")
    _screen_flags(command)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="fleet-tui",
        description="Plan, approve and watch a fleet of GitHub Copilot agents.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"fleet-tui {__version__}")
    choices = top.add_subparsers(dest="command", metavar="COMMAND")
    sub = {
        name: choices.add_parser(name, help=job, description=job, allow_abbrev=False) for name, job in COMMANDS.items()
    }
    sub["run"].add_argument("goal", metavar="GOAL", nargs="?", help="what to do; - or a pipe reads standard input")
    sub["run"].add_argument("--goal-file", metavar="FILE", help="read the goal from a file")
    sub["resume"].add_argument("session", metavar="ID", nargs="?", help="an id or a unique prefix (default: a picker)")
    for name in ("run", "demo", "resume"):
        _session_flags(sub[name], name)
    places = "an id, a unique prefix, a folder or an events.jsonl"
    sub["watch"].add_argument("session", metavar="ID|PATH", nargs="?", help=f"{places} (default: a picker)")
    _screen_flags(sub["watch"])
    sub["report"].add_argument("session", metavar="ID|PATH", nargs="?", help=f"{places}, or a task file")
    sub["report"].add_argument(
        "--format", choices=["md", "json", "mermaid", "patch", "pr"], default="md", help="default: md"
    )
    sub["report"].add_argument("--todo", metavar="ID", help="with --format patch: only this todo's changes")
    sub["report"].add_argument("--tag", default="", help="for a task-master file: its tag (default: the current one)")
    sub["report"].add_argument("--only", metavar="IDS", action="append", default=[], help="for a task file: a part")
    _screen_reader_flag(sub["report"])
    sub["list"].add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    sub["stop"].add_argument("session", metavar="ID", help="an id or a unique prefix")
    sub["clean"].add_argument("--yes", action="store_true", help="remove them without asking")
    _runtime_flags(sub["doctor"])
    sub["completion"].add_argument("shell", choices=["bash", "zsh", "tcsh"])
    return top


def parse(words: Sequence[str]) -> argparse.Namespace:
    """`given` has the names of the long flags among the words, since a default cannot be told from its own value."""
    given = frozenset(word[2:].partition("=")[0] for word in words if word.startswith("--"))
    return parser().parse_args(words, argparse.Namespace(parser=parser, given=given))


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(20_000)  # at Python's 700, collections take a tenth of the time
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words.insert(0, "run")
    try:
        arguments = parse(words)
        if sys.stdout is None:
            raise BadInput("Standard output is closed. To be rid of the output, send it to /dev/null.")
        return int(importlib.import_module(f"fleet_tui.commands.{arguments.command}").main(arguments))
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        from fleet_tui.commands import console

        failure = error if isinstance(error, Failure) else console.crash(error)
        console.say(f"fleet-tui: {clean(str(failure))}", sys.stderr)
        return failure.exit_code
