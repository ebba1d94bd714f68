"""`fleet-tui run`"""

import gc
import os
import sys
from argparse import Namespace
from pathlib import Path

from fleet_tui.commands import live, settings
from fleet_tui.commands.console import say
from fleet_tui.commands.typed_input import take_the_keyboard
from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.text import decoded, one_line

MOST_GOAL = 1 << 20


def main(arguments: Namespace) -> int:
    has_screen = not (arguments.plain or arguments.detach)
    if has_screen:
        gc.disable()  # until the first screen is painted
    chosen = settings.load(arguments)
    options = live.options(arguments, chosen, os.environ)
    if options.tasks:
        if arguments.goal or arguments.goal_file:
            raise BadInput("--tasks takes the place of a goal. Say what else you want in the plan's dialog.")
        if options.tasks.plan.done == len(options.tasks.plan.todos):
            say(_why_nothing_runs(one_line(arguments.tasks), options.tasks))
            return 0
        return live.carry_out(arguments, live.source_for(arguments, options), chosen.look)
    goal = _goal(arguments)
    goal_was_piped = arguments.goal in (None, "-") and arguments.goal_file is None
    if has_screen and chosen.look.screen_reader and goal_was_piped and not os.isatty(0):
        take_the_keyboard()
    if not has_screen and not goal:
        flag = "--plain" if arguments.plain else "--detach"
        raise BadInput(f"{flag} needs a goal: as an argument, with --goal-file, or through a pipe.")
    return live.carry_out(arguments, live.source_for(arguments, options), chosen.look, goal)


def _why_nothing_runs(name: str, tasks: TaskFile) -> str:
    if tasks.held:
        return "\n".join([f"No task in {name} can be run now.", *tasks.notes])
    if tasks.part:
        return f"Every task that you chose in {name} is done."
    return f"Every task in {name} is done."


def _goal(arguments: Namespace) -> str:
    if arguments.goal_file is not None:
        if arguments.goal:
            raise BadInput("Give the goal either as an argument or with --goal-file, not both.")
        return _goal_from_file(arguments.goal_file)
    if arguments.goal not in (None, "-"):
        return os.fsencode(arguments.goal).decode(errors="replace").strip()
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    if arguments.goal == "-" or is_piped:
        return _text(sys.stdin.buffer.read(MOST_GOAL + 1), "The piped goal")
    return ""


def _goal_from_file(name: str) -> str:
    try:
        with Path(name).open("rb") as file:
            goal = _text(file.read(MOST_GOAL + 1), name)
    except OSError as error:
        raise BadInput(f"The goal file {name} cannot be read: {error.strerror}.") from error
    if not goal:
        raise BadInput(f"The goal file {name} is empty.")
    return goal


def _text(raw: bytes, name: str) -> str:
    if len(raw) > MOST_GOAL:
        raise BadInput(f"{name} is longer than the limit of {MOST_GOAL >> 20} MB.")
    return decoded(raw, name).strip()
