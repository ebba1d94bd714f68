"""Opening a session with the user's settings, and holding it."""

import contextlib
import gc
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import anyio
from copilot import CopilotClient, CopilotSession, rpc
from copilot.session import PermissionNoResult
from copilot.session_events import PermissionRule

from fleet_tui.core import messages, updates
from fleet_tui.core.commands import Command
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.text import listing
from fleet_tui.session.live import trust
from fleet_tui.session.live.client import connected, failing_as, model_access
from fleet_tui.session.live.controls import Controls
from fleet_tui.session.live.pump import Pump
from fleet_tui.session.options import Options, provider
from fleet_tui.session.runtime import RUNTIME_VERSION, Program
from fleet_tui.session.source import Source

KEEPS_ITS_FLAGS = "This session was running already, and keeps the flags that it started with."
CarryOut = Callable[[Command[Any]], Awaitable[object]]


async def hold(
    source: Source, options: Options, program: Program | None, ask: trust.AskTrust, ready: Callable[[CarryOut], None]
) -> None:
    """Keep the source's run up to date until cancelled, or until the runtime is lost."""
    run = source.run
    async with connected(options, program) as client:
        with failing_as(RuntimeFault, "The runtime did not answer"):
            if not (options.connect and options.resume):
                await model_access(client, options)
            if (version := (await client.get_status()).version) != RUNTIME_VERSION:
                source.emit(
                    updates.Noted(f"The runtime is version {version}; fleet-tui was tested with {RUNTIME_VERSION}.")
                )
        controls = Controls(source, options, client)
        try:
            while True:
                pump, first_time = Pump(source, options), bool(options.resume) and not run.id
                with failing_as(RuntimeFault, "The session could not be opened"):
                    session = await _open(client, source, options, ask, pump)
                    await pump.catch_up(session, first_time)
                    if not run.joined:
                        await _configure(session, options)
                    elif options.allow_all or options.allowed or options.denied or options.max_workers or options.agent:
                        source.emit(updates.Noted(KEEPS_ITS_FLAGS))
                gc.freeze()  # the SDK's thousands of classes would otherwise be walked by every full collection
                with anyio.CancelScope() as holding:
                    controls.attach(session, holding.cancel)
                    ready(controls.carry_out)
                    await pump.run(session, controls.after_events)
                source.emit(updates.FinishingChanged(False))
                with failing_as(RuntimeFault, "The session could not be opened again"):
                    await session.disconnect()
        finally:
            controls.attach(None, lambda: None)
            source.emit(updates.CutOff())
            if run.id and not run.began and not options.resume:
                unused = run.id
                source.emit(updates.Identified("", run.cwd))
                with anyio.move_on_after(3, shield=True), contextlib.suppress(Exception):
                    await session.disconnect()
                    await client.delete_session(unused)


async def _wait_for_the_user(*_: Any) -> Any:
    """Without a handler the SDK approves a plan. The answer goes by request id instead, as any client's can."""
    await anyio.sleep_forever()


async def _open(
    client: CopilotClient, source: Source, options: Options, ask: trust.AskTrust, pump: Pump
) -> CopilotSession:
    run = source.run
    session_id, cwd = run.id or options.resume, run.cwd
    if session_id:
        session_id, recorded = await _resumable(client, session_id, options)
        cwd = cwd or recorded
    settings: dict[str, Any] = {
        "client_name": "fleet-tui",
        "working_directory": cwd or None,
        "model": run.model or options.model or None,
        "provider": provider(options.env),
        "plugin_directories": list(options.plugin_dirs) or None,
        "streaming": True,
        "include_sub_agent_streaming_events": False,  # the pump fetches them in batches, for far less
        "enable_file_change_tracking": True,
        "on_event": pump.take,
        "on_permission_request": lambda *_: PermissionNoResult(),
        "on_exit_plan_mode_request": _wait_for_the_user,
        "on_user_input_request": _wait_for_the_user,
        **await trust.settings(client, options, cwd, source, ask, resuming=bool(session_id)),
    }
    if options.max_credits:
        settings["session_limits"] = {"max_ai_credits": options.max_credits}
    if options.max_workers:
        settings["system_message"] = {"mode": "append", "content": messages.worker_cap(options.max_workers)}
    session = await (client.resume_session(session_id, **settings) if session_id else client.create_session(**settings))
    source.emit(updates.Identified(session.session_id, cwd))
    return session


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


async def _configure(session: CopilotSession, options: Options) -> None:
    # Only with script safety does the runtime take a command apart, so that `shell(git:*)` can match it.
    await session.rpc.options.update(rpc.SessionUpdateOptionsParams(enable_script_safety=True))
    rules = [[PermissionRule(kind=k, argument=a) for k, a in given] for given in (options.allowed, options.denied)]
    await session.rpc.permissions.configure(
        rpc.PermissionsConfigureParams(
            approve_all_read_permission_requests=True,
            approve_all_tool_permission_requests=options.allow_all,
            rules=rpc.PermissionRulesSet(approved=rules[0], denied=rules[1]),
            paths=rpc.PermissionPathsConfig(unrestricted=options.allow_all),
            urls=rpc.PermissionUrlsConfig(unrestricted=options.allow_all),
        )
    )
    if options.max_workers:
        cap = rpc.SubagentSettings(max_concurrency=options.max_workers)
        await session.rpc.tools.update_subagent_settings(rpc.UpdateSubagentSettingsRequest(subagents=cap))
    if options.agent:
        names = [agent.name for agent in (await session.rpc.agent.list()).agents]
        if options.agent not in names:
            raise BadInput(f"There is no agent {options.agent}. Available: {listing(names, 20) or 'none'}.")
        await session.rpc.agent.select(rpc.AgentSelectRequest(options.agent))
