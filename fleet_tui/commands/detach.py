"""`--detach`: start a fleet in the background, and return."""

import sys

import anyio

from fleet_tui.commands.console import say
from fleet_tui.core import commands
from fleet_tui.core.asking import before_leaving
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.text import one_line
from fleet_tui.session.background.source import BackgroundSource
from fleet_tui.session.session import Session


def _print_the_setups_output(source: BackgroundSource) -> None:
    printed = 0

    def print_new_lines() -> None:
        nonlocal printed
        for _, line in source.run.setup_output.after(printed):
            say(f"setup: {one_line(line)}", sys.stderr)
        printed = source.run.setup_output.count

    if not source.options.resume:
        source.subscribe_to_changes(print_new_lines)


async def _start(source: BackgroundSource, goal: str, action: str) -> Failure | None:
    """Return the failure that kept the fleet from starting, if there was one."""
    session = Session(source)
    source.leaving = "hang up"  # until it has started, the fleet ends with this command
    _print_the_setups_output(source)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(session.serve)
        try:
            await session.ask(commands.Open())
            if goal:
                await session.ask(commands.Send(goal, mentions(goal)))
            elif not session.traits.follows and facts(session.run).can_continue and not session.run.reviewable:
                await session.ask(commands.Continue())
            source.leaving = "detach"
            source.approve = action
        except Failure as failure:
            return failure
        finally:
            tasks.cancel_scope.cancel()
    return None


def carry_out(source: BackgroundSource, goal: str, action: str | None) -> int:
    if failure := anyio.run(_start, source, goal, action or ""):
        raise failure
    session_id = source.run.id
    if source.left_running:
        say(f"{session_id} runs in the background. To join it: fleet-tui resume {session_id[:8]}")
    else:
        say(f"{session_id} has nothing to do.")
    if worktree := source.run.worktree:
        say(f"It works in {one_line(worktree.path)}, on the branch {one_line(worktree.name)}.")
    if source.left_running:
        say(before_leaving(source.run, source.traits.allowed), sys.stderr)
    for notice in source.run.notices:
        say(f"note: {one_line(notice)}", sys.stderr)
    return 0
