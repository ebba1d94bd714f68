"""Opens a session with the user's settings: a new one, one to resume, or the same one again."""

import contextlib
from pathlib import Path
from typing import Any

import anyio
from copilot import CopilotClient, CopilotSession, rpc
from copilot.session import PermissionNoResult

from fleet_tui.core import messages, updates
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.text import listing
from fleet_tui.session.branch.bases import ensure_possible
from fleet_tui.session.changes.git import is_repository
from fleet_tui.session.folder.files import remove_locks_of_zombies, sessions_home
from fleet_tui.session.live.runtime import saved_settings, setup, sign_in, trust
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.reader import EventReader
from fleet_tui.session.options import Options, provider
from fleet_tui.session.worktrees.rights import sandbox_for

DISCARD_SECONDS = 3


class Opener:
    def __init__(
        self, connection: Connection, reader: EventReader, hooks: dict[str, Any], ask_trust: trust.AskTrust
    ) -> None:
        self._connection = connection
        self._client = connection.client
        self._options = connection.options
        self._run = connection.run
        self._reader = reader
        self._hooks = hooks
        self._ask_trust = ask_trust
        self._session: CopilotSession | None = None

    async def open(self) -> None:
        connection = self._connection
        options = self._options
        with_history = bool(options.connect and options.resume and not self._run.id)
        with failing_as(RuntimeFault, "The session could not be opened"):
            session, saved, access = await self._create_or_resume()
            if access:
                connection.emit(await sign_in.read_account(session, access))
            await self._reader.catch_up(session, with_history=with_history)
            if not self._run.joined:
                access = await sign_in.check_session(self._client, session, options, access)
                connection.emit(*await setup.configure(session, options, saved, self._run))
                connection.emit(
                    *await setup.set_effort(session, options, saved, access, switched=bool(self._run.model))
                )
        connection.attach(session)

    async def keep_open(self) -> None:
        """Fold the session's events, and open it anew whenever that is needed."""
        while session := self._session:
            await self._reader.read(session)
            with failing_as(RuntimeFault, "The session could not be opened again"):
                await session.disconnect()
            self._connection.unfolded.clear()
            await self.open()

    async def discard_if_unused(self) -> None:
        """Delete a new session in which no model has been told anything."""
        run = self._run
        is_unused = bool(run.tasks or not run.began) and not self._options.resume
        if self._session is None or not is_unused:
            return
        self._connection.emit(updates.Identified("", run.cwd))
        with anyio.move_on_after(DISCARD_SECONDS, shield=True), contextlib.suppress(Exception):
            await self._session.disconnect()
            await self._client.delete_session(self._session.session_id)

    async def _create_or_resume(self) -> tuple[CopilotSession, saved_settings.Saved, sign_in.Access | None]:
        client = self._client
        options = self._options
        run = self._run
        session_id = run.id or options.resume
        cwd = run.cwd
        if session_id:
            session_id, recorded_cwd = await _resumable(client, session_id, options)
            cwd = cwd or recorded_cwd
        if options.commit and not run.worktree:
            is_ours = run.branch is not None and run.branch.name == options.commit
            ensure_possible(cwd, options.commit, switches=options.switch, is_ours=is_ours)
        source = self._connection.source
        trusted = await trust.settings(client, options, cwd, source, self._ask_trust, resuming=bool(session_id))
        is_trusted = trusted["enable_config_discovery"]
        users_folder = run.worktree.checkout_cwd if run.worktree else cwd
        saved = await saved_settings.read(client, options, users_folder, trusted=is_trusted)
        if "sandbox" in saved:
            saved["sandbox"] = sandbox_for(run.worktree, saved["sandbox"])
        self._connection.credits_copilot = saved.get("includeCoAuthoredBy", True)
        model = run.model or options.model or None
        keeps_its_model = options.resume or (session_id and not provider(options.env))
        if not (model or keeps_its_model):
            model = saved.get("model")
        access = None
        if not (options.connect and options.resume):
            access = await sign_in.check_access(client, options, model or "")
        settings = {
            **self._own_settings(cwd, saved),
            "model": model,
            **trusted,
            **await setup.at_opening(client, options, saved, discovering=is_trusted),
        }
        if session_id:
            self._session = await client.resume_session(session_id, **settings)
        else:
            self._session = await client.create_session(**settings)
        self._connection.emit(updates.Identified(self._session.session_id, cwd))
        self._connection.emit(*map(updates.Noted, await saved_settings.warnings(client, saved)))
        return self._session, saved, access

    def _own_settings(self, cwd: str, saved: saved_settings.Saved) -> dict[str, Any]:
        options = self._options
        instructions = [messages.NAME_WORKERS, messages.GIVE_CHECKS]
        if options.max_workers:
            instructions.append(messages.worker_cap(options.max_workers))
        return {
            "client_name": "fleet-tui",
            "working_directory": cwd or None,
            "provider": provider(options.env),
            "plugin_directories": list(options.plugin_dirs) or None,
            "streaming": True,
            "include_sub_agent_streaming_events": False,  # The reader fetches them in batches, for far less.
            # Our own recording sees more. The runtime's would also hold each message back while a command runs.
            "enable_file_change_tracking": bool(options.connect) or not is_repository(cwd),
            "system_message": {"mode": "append", "content": " ".join(instructions)},
            "session_limits": {"max_ai_credits": options.max_credits} if options.max_credits else None,
            "hooks": self._hooks,
            "on_event": self._reader.take,
            "on_permission_request": lambda *_: PermissionNoResult(),
            "on_exit_plan_mode_request": _wait_for_the_user,
            "on_user_input_request": None if saved.get("askUser") is False else _wait_for_the_user,
        }


async def _wait_for_the_user(*_: Any) -> Any:
    """Without a handler the SDK approves a plan. The answer goes by request id instead, as any client's can."""
    await anyio.sleep_forever()


async def _resumable(client: CopilotClient, name: str, options: Options) -> tuple[str, str]:
    """Return the whole id and the folder of a session that may be taken up."""
    found = [session for session in await client.list_sessions() if session.session_id.startswith(name)]
    if len(found) > 1:
        raise BadInput(f"{name} fits several sessions: {listing(session.session_id for session in found)}.")
    if not found:
        raise BadInput(f"The runtime has no session {name}.")
    session_id = found[0].session_id
    if not options.connect:
        remove_locks_of_zombies(sessions_home(options.env) / session_id)
    # Resuming a session that another runtime holds would succeed, and fork its log.
    if (await client.rpc.sessions.check_in_use(rpc.SessionsCheckInUseRequest([session_id]))).in_use:
        raise BadInput(f"Another runtime holds this session. Follow it with `fleet-tui watch {session_id}`.")
    cwd = found[0].context.working_directory if found[0].context else ""
    if not (options.connect or options.cwd or Path(cwd).is_dir()):
        raise BadInput(f"The session's folder, {cwd}, is gone. Name its new place with -C.")
    return session_id, cwd
