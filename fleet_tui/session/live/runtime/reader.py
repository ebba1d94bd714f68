"""Takes the SDK's events to the fold, together with what events only hint at: the todos and the plan."""

import anyio
from copilot import CopilotSession, rpc
from copilot.session_events import SessionEvent

from fleet_tui.core import events, tools, updates
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.session.live.runtime import tables
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.connection import Connection, RequestedCall
from fleet_tui.session.live.runtime.history import DELTAS, as_ours, kind_of, replay_history

TODOS_CHANGED = "session.todos_changed"
PUSHED = {*events.MODELS, TODOS_CHANGED} - {*DELTAS, "session.usage_record"}
BATCH_SECONDS = 0.1
SLOWEST_BATCH_SECONDS = 0.4
PULSE_SECONDS = 2
NETWORK_SECONDS = 60
OPENING_SECONDS = 2
LINGER_SECONDS = 3
LINGER_AFTER_A_STOP_SECONDS = 0.1


class EventReader:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._run = connection.run
        self._secrets = Secrets(connection.options.env)
        self._arrived = anyio.Event()
        self._turn_began = anyio.Event()
        self._cursor = ""
        self._is_being_stopped = False
        """The run was aborted, and has neither come to rest nor been prompted since."""

    def take(self, event: SessionEvent) -> None:
        """The SDK calls this with each event."""
        if kind_of(event) not in PUSHED:
            return
        ours = as_ours(event, self._secrets)
        if isinstance(ours, events.SessionStarted) and ours.joined:
            return  # Another client has joined. One that joins reads of that in the history.
        if isinstance(ours, events.Said):
            self._connection.latest_replies[ours.agent_id or ""] = _requested_calls(event)
        self._queue(ours)

    def _queue(self, *news: events.Event) -> None:
        self._connection.unfolded += news
        self._arrived.set()

    async def catch_up(self, session: CopilotSession, *, with_history: bool) -> None:
        """Bring the run up to date with a session that has just been opened."""
        connection = self._connection
        run = self._run
        self._cursor = (await session.rpc.event_log.tail()).cursor
        if with_history:
            await replay_history(connection, session, self._secrets)
        else:
            await self._wait_for_the_opening()
        await self._fold_batch(session)  # Opening the session has recorded events of its own.
        if run.began and not run.tasks:
            connection.emit(*await tables.read_todos(connection, session))
            connection.emit(*await tables.read_plan(session, run))
            connection.emit(await _caught_up(session, run))
            connection.emit(updates.EndDue(not run.settled))
        if not run.cwd:
            snapshot = await session.rpc.metadata.snapshot()
            connection.emit(updates.Identified(run.id, snapshot.working_directory))

    async def _wait_for_the_opening(self) -> None:
        """Its event can come after the runtime's answer. Folded late, it would cut off the work that has begun."""
        with anyio.move_on_after(OPENING_SECONDS):
            while not any(isinstance(event, events.SessionStarted) for event in self._connection.unfolded):
                self._arrived = anyio.Event()
                await self._arrived.wait()

    async def read(self, session: CopilotSession) -> None:
        """Fold events until the session must be opened anew."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._fetch_words, session)
            tasks.start_soon(self._fold_batches, session)
            await self._connection.wait_until(lambda: self._connection.must_reopen and not self._connection.unfolded)
            tasks.cancel_scope.cancel()

    async def _fold_batches(self, session: CopilotSession) -> None:
        while True:
            with failing_as(RuntimeFault, self._connection.loss):
                await self._wait_for_events(session)
                await self._fold_batch(session)

    async def _fetch_words(self, session: CopilotSession) -> None:
        """Fetch streamed words in batches. The runtime's death fires no event, but it fails this call.

        It never waits in the runtime: a call that does holds the session's lock, and nobody could join or leave.
        """
        request = rpc.EventLogReadRequest(
            cursor=self._cursor, include_ephemeral=True, types=sorted(DELTAS), max=1000, wait_ms=0
        )
        pause = BATCH_SECONDS
        patience = NETWORK_SECONDS if self._connection.options.connect else None  # A network can fail without a word.
        while True:
            self._turn_began = anyio.Event()
            with failing_as(RuntimeFault, self._connection.loss):
                page = await session.rpc.event_log.read(request, timeout=patience)
            request.cursor = page.cursor
            if page.events:
                self._queue(*_merged_words(page.events, self._secrets))
                pause = BATCH_SECONDS
            else:
                pause = min(pause * 1.3, SLOWEST_BATCH_SECONDS)
            if page.has_more:
                continue
            if not self._anybody_may_speak():
                with anyio.move_on_after(PULSE_SECONDS):
                    await self._turn_began.wait()
            await anyio.sleep(pause)

    def _anybody_may_speak(self) -> bool:
        if self._run.pause and self._run.pause.until:
            return False
        agents = (self._run.parent, *facts(self._run).active)
        return any(agent.in_turn and not agent.calls for agent in agents)

    async def _wait_for_events(self, session: CopilotSession) -> None:
        """If no event comes while no agent works, ask the runtime whether the run is over.

        It does not always say so: not while a command such as a server runs on in the background, not when the
        last worker ends after the parent's own call has failed, and not when a stop finds the parent at rest.
        """
        run = self._run
        between_turns = not (run.settled or run.parent.in_turn or facts(run).active)
        linger = LINGER_AFTER_A_STOP_SECONDS if self._is_being_stopped else LINGER_SECONDS
        if not self._connection.unfolded:
            with anyio.move_on_after(linger if between_turns else None) as waiting:
                await self._arrived.wait()
            if waiting.cancelled_caught and not (await session.rpc.metadata.is_processing()).processing:
                self._queue(events.from_dict({"type": "session.idle"}))
        self._arrived = anyio.Event()

    async def _fold_batch(self, session: CopilotSession) -> None:
        connection = self._connection
        batch = list(connection.unfolded)
        # The tables are read before the events that follow the change are folded: otherwise a worker would be seen
        # to end with its todo unmarked, and a healthy run would raise a problem for a moment.
        news: list[events.Event | updates.Update] = []
        if any(_may_change_plan(event, self._run) for event in batch):
            news += await tables.read_plan(session, self._run)
        if any(event.type in (TODOS_CHANGED, "session.idle") for event in batch):
            at = max((event.seconds() for event in batch if event.type == TODOS_CHANGED), default=0)
            news += await tables.read_todos(connection, session, at)
        news += batch
        if any(isinstance(event, events.TurnStarted) for event in batch):
            news.append(updates.EndDue(True))
            self._turn_began.set()
        del connection.unfolded[: len(batch)]
        connection.emit(*news)
        was_stopped = self._is_being_stopped or any(isinstance(event, events.Aborted) for event in batch)
        self._is_being_stopped = was_stopped and self._run.aborted and not self._run.settled


async def _caught_up(session: CopilotSession, run: Run) -> updates.CaughtUp:
    if not run.joined:
        return updates.CaughtUp(run.mode, at_work=False)
    mode = await session.rpc.mode.get()
    activity = await session.rpc.metadata.activity()
    return updates.CaughtUp(mode.value, activity.has_active_work)


def _requested_calls(reply: SessionEvent) -> list[RequestedCall]:
    requests = getattr(reply.data, "tool_requests", None) or ()
    return [RequestedCall(request.name, tools.arguments_of(request.arguments)) for request in requests]


def _may_change_plan(event: events.Event, run: Run) -> bool:
    """No event tells of the agent's writing plan.md."""
    if not isinstance(event, events.ToolEnded) or event.agent_id:
        return False
    return run.mode == "plan" or bool(event.edits)


def _merged_words(deltas: list[SessionEvent], secrets: Secrets) -> list[events.Event]:
    """Return one event for each message or piece of reasoning in a batch, however many pieces it came in."""
    pieces: dict[str, list[SessionEvent]] = {}
    for delta in deltas:
        whole = getattr(delta.data, "message_id", "") or getattr(delta.data, "reasoning_id", "")
        pieces.setdefault(whole, []).append(delta)
    merged = []
    for parts in pieces.values():
        raw = parts[-1].to_dict()
        words = "".join(getattr(part.data, "delta_content", "") for part in parts)
        raw["data"]["deltaContent"] = secrets.mask_known(words)
        merged.append(events.from_dict(raw))
    return merged
