"""Holds a live session from its opening to its close, and owns every task that serves it."""

import contextlib
import gc
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import anyio

from fleet_tui.core import notes, updates
from fleet_tui.core.change import Change
from fleet_tui.core.commands import Command
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import one_line
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.folder.neighbours import other_fleet
from fleet_tui.session.live import team
from fleet_tui.session.live.commands import carry_out
from fleet_tui.session.live.parts import Parts
from fleet_tui.session.live.runtime import tables, talk
from fleet_tui.session.live.runtime.client import check_version, connected, failing_as
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.opening import Opener
from fleet_tui.session.live.runtime.trust import AskTrust
from fleet_tui.session.options import CHECK_RETRIES, Options
from fleet_tui.session.runtime import RUNTIME_VERSION, Program
from fleet_tui.session.source import Source
from fleet_tui.session.threads import off_the_loop

CLOSING_SECONDS = 2
KEEPS_ITS_FLAGS = "This session was running already, and keeps the flags that it started with."
UNCOUNTED = {
    "premium requests": "--max-ai-credits limits nothing here: your account is billed in premium requests.",
    "own provider": "--max-ai-credits limits nothing here, unless your own provider reports GitHub's AI credits.",
}
CarryOut = Callable[[Command[Any]], Awaitable[object]]


async def hold(
    source: Source, options: Options, program: Program | None, ask: AskTrust, ready: Callable[[CarryOut], None]
) -> None:
    """Keep the source's run up to date until cancelled, or until the runtime is lost."""
    is_new_to_the_session = bool(options.resume) and not source.run.id
    async with connected(options, program) as client:
        version = await check_version(client, options)
        if version != RUNTIME_VERSION:
            untested = f"The runtime is version {version}; fleet-tui was tested with {RUNTIME_VERSION}."
            source.emit(updates.Noted(untested))
        connection = Connection(source, options, client)
        parts = Parts(connection)
        opener = Opener(connection, parts.reader, parts.hooks.handlers, ask)
        try:
            await opener.open()
            await _prepare(connection)
            parts.steps.consent_to([options.check, options.check_each])
            if is_new_to_the_session:
                parts.ending.take_up_a_resumed_run()
            gc.freeze()  # The SDK's thousands of classes would otherwise be walked by every full collection.
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(opener.keep_open)
                tasks.start_soon(parts.supervisor.watch)
                tasks.start_soon(parts.recording.watch)
                tasks.start_soon(parts.conversation.watch)
                tasks.start_soon(parts.mail.watch)
                tasks.start_soon(parts.ending.watch)
                tasks.start_soon(parts.shipping.watch)
                tasks.start_soon(parts.shipping.merge_watch.watch)
                for policy in parts.policies:
                    tasks.start_soon(policy.watch)
                ready(partial(carry_out, parts))
        finally:
            await _close(parts)
            await opener.discard_if_unused()


async def _prepare(connection: Connection) -> None:
    if connection.run.joined:
        if connection.options.flags:
            connection.emit(updates.Noted(KEEPS_ITS_FLAGS))
        return
    if connection.options.resume or not connection.run.prompted_at:  # Otherwise only the runtime has started again.
        team.refuse_unusable(connection, team.flagged(connection.options))
        await team.choose(connection, team.flagged(connection.options))
    await _note_flags(connection)
    if connection.run.worktree:
        await connection.record(notes.WorktreeMade(connection.run.worktree))
    await _tell_of_another_fleet(connection)
    if connection.run.tasks:
        with failing_as(RuntimeFault, "The session could not be opened"):
            await _take_task_file(connection)


async def _tell_of_another_fleet(connection: Connection) -> None:
    run = connection.run
    if connection.options.connect or (run.wants_worktree and not run.worktree):
        return
    home = sessions_home(connection.options.env)
    if other := await off_the_loop(lambda: other_fleet(home, run.cwd, run.id)):
        connection.emit(updates.Noted(f"{other} With --worktree NAME, a new fleet gets a folder of its own."))


async def _note_flags(connection: Connection) -> None:
    run = connection.run
    options = connection.options
    secrets = Secrets(options.env)
    connection.emit(updates.FinalCheckGiven(secrets.mask(options.check)))
    rules = notes.CheckRules(secrets.mask(options.check_each), options.check_retries)
    recorded_rules = notes.CheckRules(run.check_each, run.check_retries)
    recorded_flags = run.last_flags
    if not (options.resume or run.prompted_at):  # What was noted so far went to a session that has been given up.
        recorded_rules = notes.CheckRules("", CHECK_RETRIES)
        recorded_flags = []
    if rules != recorded_rules:
        await connection.record(rules)
    if options.max_credits and run.account and run.account.billing in UNCOUNTED:
        connection.emit(updates.Noted(UNCOUNTED[run.account.billing]))
    flags = options.masked_flags
    if dropped := one_line(" ".join(flag for flag in recorded_flags if flag not in flags)):
        connection.emit(updates.Noted(f"Earlier flags do not apply unless you give them again: {dropped}"))
    if flags != recorded_flags:
        await connection.record(notes.FlagsGiven(flags))


async def _take_task_file(connection: Connection) -> None:
    """Give the session the task file's plan. No model is called."""
    plan = connection.run.plan
    await talk.set_mode(connection, "plan")
    await talk.set_name(connection, connection.run.goal)
    try:
        await tables.store_todos(connection, Change(added=tuple(plan.todos.values()), linked=plan.graph.edges))
    except tables.NotStored as failure:
        raise RuntimeFault(str(failure)) from failure
    await tables.write_plan(connection, connection.run.plan_text)


async def _close(parts: Parts) -> None:
    connection = parts.connection
    connection.closing = True
    connection.notify()
    parts.supervisor.close()
    has_recorded_all = False
    with anyio.move_on_after(CLOSING_SECONDS, shield=True):
        await parts.hooks.wait_until_answered()
        if parts.run.history.scope:
            with contextlib.suppress(Exception):  # The runtime may have died.
                for policy in parts.policies:
                    await policy.at_the_end()
                await parts.recording.take_a_last_look()
                has_recorded_all = True
    await parts.tasks.cancel_all()
    parts.shipping.close()
    parts.recording.close(in_order=has_recorded_all)
    connection.attach(None)
    connection.emit(updates.CutOff())
