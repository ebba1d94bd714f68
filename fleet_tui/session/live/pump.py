"""From the SDK's events to the fold, together with what events only hint at: the todos and the plan."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

import anyio
from copilot import CopilotSession, rpc
from copilot.session_events import SessionEvent

from fleet_tui.core import events, updates
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.session.live.client import failing_as
from fleet_tui.session.live.ending import Ending
from fleet_tui.session.live.held import read_todos
from fleet_tui.session.options import Options
from fleet_tui.session.replay import Replay
from fleet_tui.session.source import Source

DELTAS = {"assistant.message_delta", "assistant.reasoning_delta"}
TODOS_CHANGED = "session.todos_changed"
PUSHED = {*events.MODELS, TODOS_CHANGED} - {*DELTAS, "session.usage_record"}
HISTORY = sorted(set(events.MODELS) - {*DELTAS, "assistant.usage", "session.usage_record", "tool.shell_output"})
_UNREADABLE = (ValueError, AssertionError, KeyError, TypeError)
BATCH_SECONDS = 0.1
SLOWEST_BATCH_SECONDS = 0.4
PULSE_SECONDS = 2
NETWORK_SECONDS = 60
LINGER_SECONDS = 3


async def _read_plan(session: CopilotSession, run: Run) -> list[updates.Update]:
    plan = await session.rpc.plan.read()
    text, path = plan.content or "", plan.path or ""
    return [updates.PlanRead(text, path)] if (text, path) != (run.plan_text, run.plan_path) else []


async def _read_costs(session: CopilotSession, run: Run) -> list[updates.Update]:
    """The history that the runtime hands out leaves the cost of each call out."""
    costs: list[updates.Update] = []
    metrics = await session.rpc.usage.get_metrics()
    if metrics.total_premium_request_cost and not metrics.total_nano_aiu:
        costs.append(updates.PremiumRequestsRead(metrics.total_premium_request_cost))
    for name, spent in (metrics.agent_metrics or {}).items():
        if agent := run.parent if name == "main" else run.by_runtime_id.get(name):
            tokens = sum(m.usage.input_tokens + m.usage.output_tokens for m in spent.model_metrics.values())
            costs.append(updates.CostRead(agent.id, tokens, spent.total_nano_aiu / 1e9 or None))
    return costs


async def _readable(session: CopilotSession, request: rpc.EventLogReadRequest) -> bool:
    try:
        await session.rpc.event_log.read(request)
    except _UNREADABLE:
        return False
    return True


class Pump:
    def __init__(self, source: Source, options: Options, ending: Ending) -> None:
        self._ending, self._finished = ending, False
        self._source, self._run, self._options = source, source.run, options
        self._secrets = Secrets(options.env)
        self._queue: list[events.Event] = []
        self._arrived = anyio.Event()
        self._turn_began = anyio.Event()
        self._cursor = ""
        self._folding = False

    def has_unfolded(self) -> bool:
        return self._folding or bool(self._queue)

    def end_again(self) -> None:
        self._source.emit(updates.EndDue(True))
        self._arrived.set()

    def take(self, event: SessionEvent) -> None:
        if (event.raw_type or event.type.value) in PUSHED:
            self._queue.append(self._ours(event))
            self._arrived.set()

    def _ours(self, event: SessionEvent) -> events.Event:
        raw = event.to_dict()
        if self._secrets.known:
            raw["data"] = self._secrets.mask_within(raw["data"])
        return events.from_dict(raw)

    async def catch_up(self, session: CopilotSession, first_time: bool) -> None:
        run, emit = self._run, self._source.emit
        self._cursor = (await session.rpc.event_log.tail()).cursor
        if first_time and self._options.connect:
            await self._replay_history(session)
        await self._fold_batch(session)  # what opening the session has itself recorded
        if run.began and not run.tasks:
            emit(*await read_todos(session, run), *await _read_plan(session, run))
            mode = (await session.rpc.mode.get()).value if run.joined else run.mode
            emit(updates.CaughtUp(mode, run.joined and (await session.rpc.metadata.activity()).has_active_work))
            unchecked = (
                first_time and bool(self._options.check or self._options.commit) and facts(run).outcome == "complete"
            )
            cut_off = first_time and any(check.state == "cut off" for check in run.checks.values())
            emit(updates.EndDue(unchecked or cut_off or not run.settled))
        if not run.cwd:
            emit(updates.Identified(run.id, (await session.rpc.metadata.snapshot()).working_directory))

    async def _replay_history(self, session: CopilotSession) -> None:
        replay = Replay(self._run)
        request = rpc.EventLogReadRequest(include_ephemeral=True, types=HISTORY, max=1000, wait_ms=0)
        while True:
            try:
                page = await session.rpc.event_log.read(request)
            except _UNREADABLE:
                # One event that the SDK does not understand fails its whole page, so that event's type is left out.
                request.types = [kind for kind in HISTORY if await _readable(session, replace(request, types=[kind]))]
                page = await session.rpc.event_log.read(request)
            for event in page.events:
                replay.feed(self._ours(event))
            self._source.notify_change()
            request.cursor = page.cursor
            if not page.has_more:
                break
        replay.tables.close()
        self._source.emit(*await _read_costs(session, self._run))
        self._queue = [e for e in self._queue if not replay.seen.again(e) and not isinstance(e, events.Used)]

    async def run(self, session: CopilotSession, after_batch: Callable[[], Awaitable[None]]) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._fetch_words, session)
            while True:
                if self._has_just_ended():
                    self._source.emit(updates.EndDue(False), updates.FinishingChanged(self._run.carrying_out))
                    if self._run.finishing:
                        tasks.start_soon(self._finish)
                await self._wait(session)
                finished, self._finished = self._finished, False
                await self._fold_batch(session)
                if finished:  # only now, when all that it recorded has been folded
                    self._source.emit(updates.FinishingChanged(False))
                await after_batch()

    async def _finish(self) -> None:
        await self._ending.finish()
        self._finished = True
        self._arrived.set()

    def _has_just_ended(self) -> bool:
        run = self._run
        return run.end_due and run.settled and not (run.finishing or facts(run).active or facts(run).checking)

    def _lost(self) -> str:
        lost = f"The runtime at {self._options.connect} was lost, and its workers' commands may still run there"
        return lost if self._options.connect else "The runtime died"

    async def _fetch_words(self, session: CopilotSession) -> None:
        """Fetch streamed words in batches. The runtime's death fires no event, but it fails this call.

        It never waits in the runtime: a call that does holds the session's lock, and nobody could join or leave.
        """
        request = rpc.EventLogReadRequest(
            cursor=self._cursor, include_ephemeral=True, types=sorted(DELTAS), max=1000, wait_ms=0
        )
        pause = BATCH_SECONDS
        patience = NETWORK_SECONDS if self._options.connect else None  # a network can fail without a word
        while True:
            self._turn_began = anyio.Event()
            with failing_as(RuntimeFault, self._lost()):
                page = await session.rpc.event_log.read(request, timeout=patience)
            request.cursor = page.cursor
            if page.events:
                self._queue += _merged_words(page.events, self._secrets)
                self._arrived.set()
            if not any(agent.in_turn and not agent.calls for agent in (self._run.parent, *facts(self._run).active)):
                with anyio.move_on_after(0 if page.has_more else PULSE_SECONDS):
                    await self._turn_began.wait()
            pause = BATCH_SECONDS if page.events else min(pause * 1.3, SLOWEST_BATCH_SECONDS)
            await anyio.sleep(0 if page.has_more else pause)

    async def _wait(self, session: CopilotSession) -> None:
        """Wait for events. If none come while no agent works, ask the runtime whether the run is over.

        It does not always say so: not while a command such as a server runs on in the background, and not when the
        last worker ends after the parent's own call has failed.
        """
        run = self._run
        between_turns = not (run.settled or run.parent.in_turn or facts(run).active)
        if not (self._queue or self._finished):
            with anyio.move_on_after(LINGER_SECONDS if between_turns else None) as waiting:
                await self._arrived.wait()
            with failing_as(RuntimeFault, self._lost()):
                if waiting.cancelled_caught and not (await session.rpc.metadata.is_processing()).processing:
                    self._queue.append(events.from_dict({"type": "session.idle"}))
        self._arrived = anyio.Event()

    async def _fold_batch(self, session: CopilotSession) -> None:
        run = self._run
        batch, self._queue, self._folding = self._queue, [], True
        # The tables are read before the events that follow the change are folded: otherwise a worker would be seen
        # to end with its todo unmarked, and a healthy run would raise a problem for a moment.
        read: list[updates.Update] = []
        with failing_as(RuntimeFault, self._lost()):
            if any(_may_change_plan(event, run) for event in batch):
                read += await _read_plan(session, run)
            if any(event.type in (TODOS_CHANGED, "session.idle") for event in batch):
                at = max((event.seconds() for event in batch if event.type == TODOS_CHANGED), default=0)
                read += await read_todos(session, run, at)
        began = any(isinstance(event, events.TurnStarted) for event in batch)
        self._source.emit(*read, *batch, *[updates.EndDue(True)] * (began and not run.end_due))
        self._folding = False
        if began:
            self._turn_began.set()
        if run.max_workers and len(facts(run).active) > run.max_workers:
            unenforced = f"This account does not enforce --max-workers {run.max_workers}; the parent was only told."
            self._source.emit(updates.Noted(unenforced))


def _may_change_plan(event: events.Event, run: Run) -> bool:
    """No event tells of the agent's writing plan.md."""
    if not isinstance(event, events.ToolEnded) or event.agent_id:
        return False
    return run.mode == "plan" or bool(event.edits)


def _merged_words(deltas: list[SessionEvent], secrets: Secrets) -> list[events.Event]:
    """One event for each message or piece of reasoning in a batch, however many pieces it came in."""
    pieces: dict[str, list[SessionEvent]] = {}
    for delta in deltas:
        whole = getattr(delta.data, "message_id", "") or getattr(delta.data, "reasoning_id", "")
        pieces.setdefault(whole, []).append(delta)
    merged = []
    for parts in pieces.values():
        raw = parts[-1].to_dict()
        raw["data"]["deltaContent"] = secrets.mask_known("".join(getattr(p.data, "delta_content", "") for p in parts))
        merged.append(events.from_dict(raw))
    return merged
