"""Opening a session with the user's settings, and holding it."""

import contextlib
import gc
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import anyio
from copilot import CopilotClient, CopilotSession, rpc
from copilot.session import PermissionNoResult
from copilot.session_events import SessionMode

from fleet_tui.core import messages, notes, updates
from fleet_tui.core.change import Change
from fleet_tui.core.commands import Command
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.text import listing, one_line
from fleet_tui.session.changes.branch import ensure_possible
from fleet_tui.session.changes.checkout import is_repository
from fleet_tui.session.live import saved_settings, setup, sign_in, sql, trust
from fleet_tui.session.live.client import check_version, connected, failing_as
from fleet_tui.session.live.controls import Controls
from fleet_tui.session.live.ending import Ending
from fleet_tui.session.live.held import Held
from fleet_tui.session.live.hooks import Hooks
from fleet_tui.session.live.pump import Pump
from fleet_tui.session.live.waker import Waker
from fleet_tui.session.options import Options, provider
from fleet_tui.session.runtime import RUNTIME_VERSION, Program
from fleet_tui.session.source import Source

KEEPS_ITS_FLAGS = "This session was running already, and keeps the flags that it started with."
UNCOUNTED = {
    "premium requests": "--max-ai-credits limits nothing here: your account is billed in premium requests.",
    "own provider": "--max-ai-credits limits nothing here, unless your own provider reports GitHub's AI credits.",
}
CarryOut = Callable[[Command[Any]], Awaitable[object]]


async def hold(
    source: Source, options: Options, program: Program | None, ask: trust.AskTrust, ready: Callable[[CarryOut], None]
) -> None:
    """Keep the source's run up to date until cancelled, or until the runtime is lost."""
    run = source.run
    async with connected(options, program) as client:
        version = await check_version(client, options)
        if version != RUNTIME_VERSION:
            untested = f"The runtime is version {version}; fleet-tui was tested with {RUNTIME_VERSION}."
            source.emit(updates.Noted(untested))
        held = Held(source, options)
        hooks = Hooks(held)
        ending = Ending(held, hooks)
        controls = Controls(held, client, hooks, ending)
        try:
            while True:
                pump, first_time = Pump(source, options, ending), bool(options.resume) and not run.id
                with failing_as(RuntimeFault, "The session could not be opened"):
                    session, saved, access = await _open(client, source, options, ask, pump, hooks)
                    if access:
                        source.emit(await sign_in.read_account(session, access))
                    held.has_unfolded, held.end_again = pump.has_unfolded, pump.end_again
                    reopening = anyio.CancelScope()
                    await pump.catch_up(session, first_time)
                    if not run.joined:
                        access = await sign_in.check_session(client, session, options, access)
                        source.emit(*await setup.configure(session, options, saved, run.cwd))
                        source.emit(*await setup.set_effort(session, options, saved, access, switched=bool(run.model)))
                        held.attach(session, reopening.cancel)
                        await _note_flags(held)
                        if run.tasks:
                            await _fill_tables(held)
                    elif options.flags:
                        source.emit(updates.Noted(KEEPS_ITS_FLAGS))
                gc.freeze()  # the SDK's thousands of classes would otherwise be walked by every full collection
                with reopening:
                    held.attach(session, reopening.cancel)
                    ready(controls.carry_out)
                    async with anyio.create_task_group() as tasks:
                        tasks.start_soon(hooks.budgets.watch)
                        tasks.start_soon(hooks.ticker.watch)
                        tasks.start_soon(hooks.recording.watch)
                        tasks.start_soon(Waker(held).watch)
                        await pump.run(session, controls.after_events)
                source.emit(updates.FinishingChanged(False))
                with failing_as(RuntimeFault, "The session could not be opened again"):
                    await session.disconnect()
        finally:
            held.closing = True
            held.stir()
            with anyio.move_on_after(2, shield=True):  # a hook that is left unanswered lets its claim through
                while hooks.gate.waiting:
                    await anyio.sleep(0.02)
                if run.history.scope:
                    with contextlib.suppress(Exception):  # the runtime may have died
                        await hooks.ticker.tick()
                        await hooks.recording.look_at_all()
            hooks.recording.close()
            held.attach(None)
            source.emit(updates.CutOff())
            if run.id and (run.tasks or not run.began) and not options.resume:
                unused = run.id
                source.emit(updates.Identified("", run.cwd))
                with anyio.move_on_after(3, shield=True), contextlib.suppress(Exception):
                    await session.disconnect()
                    await client.delete_session(unused)


async def _wait_for_the_user(*_: Any) -> Any:
    """Without a handler the SDK approves a plan. The answer goes by request id instead, as any client's can."""
    await anyio.sleep_forever()


async def _open(
    client: CopilotClient, source: Source, options: Options, ask: trust.AskTrust, pump: Pump, hooks: Hooks
) -> tuple[CopilotSession, saved_settings.Saved, sign_in.Access | None]:
    run = source.run
    session_id, cwd = run.id or options.resume, run.cwd
    if session_id:
        session_id, recorded = await _resumable(client, session_id, options)
        cwd = cwd or recorded
    if options.commit and not (run.branch and run.branch.name == options.commit):
        ensure_possible(cwd, options.commit)
    trusted = await trust.settings(client, options, cwd, source, ask, resuming=bool(session_id))
    saved = await saved_settings.read(client, options, cwd, trusted=trusted["enable_config_discovery"])
    resumed_as_it_was = options.resume or (session_id and not provider(options.env))
    model = run.model or options.model or (None if resumed_as_it_was else saved.get("model"))
    access = None
    if not (options.connect and options.resume):
        access = await sign_in.check_access(client, options, model or "")
    instructions = [
        messages.NAME_WORKERS,
        messages.GIVE_CHECKS,
        *([messages.worker_cap(options.max_workers)] if options.max_workers else []),
    ]
    settings: dict[str, Any] = {
        "client_name": "fleet-tui",
        "working_directory": cwd or None,
        "model": model,
        "provider": provider(options.env),
        "plugin_directories": list(options.plugin_dirs) or None,
        "streaming": True,
        "include_sub_agent_streaming_events": False,  # the pump fetches them in batches, for far less
        # Ours sees more. The runtime's would also hold each message back while a command runs.
        "enable_file_change_tracking": bool(options.connect) or not is_repository(cwd),
        "system_message": {"mode": "append", "content": " ".join(instructions)},
        "session_limits": {"max_ai_credits": options.max_credits} if options.max_credits else None,
        "hooks": hooks.handlers,
        "on_event": pump.take,
        "on_permission_request": lambda *_: PermissionNoResult(),
        "on_exit_plan_mode_request": _wait_for_the_user,
        "on_user_input_request": None if saved.get("askUser") is False else _wait_for_the_user,
        **trusted,
        **await setup.at_opening(client, options, saved, discovering=trusted["enable_config_discovery"]),
    }
    session = await (client.resume_session(session_id, **settings) if session_id else client.create_session(**settings))
    source.emit(updates.Identified(session.session_id, cwd))
    source.emit(*map(updates.Noted, await saved_settings.warnings(client, saved)))
    return session, saved, access


async def _fill_tables(held: Held) -> None:
    """With a task file's plan. No model is called."""
    plan = held.run.plan
    change = Change(added=tuple(plan.todos.values()), linked=plan.graph.edges)
    await held.rpc.mode.set(rpc.ModeSetRequest(mode=SessionMode.PLAN))
    result = await held.execute("sql", {"description": "The task file", "query": ";\n".join(sql.statements(change))})
    if result.get("resultType") != "success":
        raise RuntimeFault(f"The runtime did not take the tasks: {one_line(str(result.get('error')), 300)}")
    await held.rpc.plan.update(rpc.PlanUpdateRequest(held.run.plan_text))
    held.emit(updates.PlanRead(held.run.plan_text, (await held.rpc.plan.read()).path or ""))


async def _note_flags(held: Held) -> None:
    run, options = held.run, held.options
    if (options.check_each, options.check_retries) != (run.check_each, run.check_retries):
        await held.record(notes.CheckRules(options.check_each, options.check_retries))
    if options.max_credits and run.account and run.account.billing in UNCOUNTED:
        held.emit(updates.Noted(UNCOUNTED[run.account.billing]))
    flags = options.masked_flags
    if dropped := [flag for flag in run.flags if flag not in flags]:
        held.emit(
            updates.Noted(f"Earlier flags do not apply unless you give them again: {one_line(' '.join(dropped))}")
        )
    if set(flags) - set(run.flags):
        await held.record(notes.FlagsGiven(flags))


async def _resumable(client: CopilotClient, name: str, options: Options) -> tuple[str, str]:
    """The whole id and the folder of a session that may be taken up."""
    found = [one for one in await client.list_sessions() if one.session_id.startswith(name)]
    if len(found) > 1:
        raise BadInput(f"{name} fits several sessions: {listing(one.session_id for one in found)}.")
    if not found:
        raise BadInput(f"The runtime has no session {name}.")
    session_id, context = found[0].session_id, found[0].context
    # Resuming a session that another runtime holds would succeed, and fork its log.
    if (await client.rpc.sessions.check_in_use(rpc.SessionsCheckInUseRequest([session_id]))).in_use:
        raise BadInput(f"Another runtime holds this session. Follow it with `fleet-tui watch {session_id}`.")
    cwd = context.working_directory if context else ""
    if not (options.connect or options.cwd or Path(cwd).is_dir()):
        raise BadInput(f"The session's folder, {cwd}, is gone. Name its new place with -C.")
    return session_id, cwd
