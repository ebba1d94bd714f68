"""Reads the history of a session on a runtime elsewhere, whose folder is out of reach."""

from dataclasses import replace

from copilot import CopilotSession, rpc
from copilot.session_events import SessionEvent

from fleet_tui.core import events, updates
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.replay import Replay

DELTAS = {"assistant.message_delta", "assistant.reasoning_delta"}
HISTORY = sorted(set(events.MODELS) - {*DELTAS, "assistant.usage", "session.usage_record", "tool.shell_output"})
_UNREADABLE = (ValueError, AssertionError, KeyError, TypeError)


def kind_of(event: SessionEvent) -> str:
    """Return the event's type, also if the SDK does not know it."""
    return event.raw_type or event.type.value


def as_ours(event: SessionEvent, secrets: Secrets) -> events.Event:
    raw = event.to_dict()
    if secrets.known:
        raw["data"] = secrets.mask_within(raw["data"])
    return events.from_dict(raw)


async def replay_history(connection: Connection, session: CopilotSession, secrets: Secrets) -> None:
    replay = Replay(connection.run)
    request = rpc.EventLogReadRequest(include_ephemeral=True, types=HISTORY, max=1000, wait_ms=0)
    while True:
        try:
            page = await session.rpc.event_log.read(request)
        except _UNREADABLE:
            # One event that the SDK does not understand fails its whole page, so that event's type is left out.
            request.types = [kind for kind in HISTORY if await _is_readable(session, replace(request, types=[kind]))]
            page = await session.rpc.event_log.read(request)
        for event in page.events:
            replay.feed(as_ours(event, secrets))
        connection.source.notify_change()
        request.cursor = page.cursor
        if not page.has_more:
            break
    replay.tables.close()
    connection.emit(*await _read_costs(session, connection.run))
    new_events = [event for event in connection.unfolded if not replay.seen.again(event)]
    connection.unfolded = [event for event in new_events if not isinstance(event, events.Used)]


async def _is_readable(session: CopilotSession, request: rpc.EventLogReadRequest) -> bool:
    try:
        await session.rpc.event_log.read(request)
    except _UNREADABLE:
        return False
    return True


async def _read_costs(session: CopilotSession, run: Run) -> list[updates.Update]:
    """The history that the runtime hands out leaves the cost of each call out."""
    costs: list[updates.Update] = []
    metrics = await session.rpc.usage.get_metrics()
    if metrics.total_premium_request_cost and not metrics.total_nano_aiu:
        costs.append(updates.PremiumRequestsRead(metrics.total_premium_request_cost))
    for name, spent in (metrics.agent_metrics or {}).items():
        agent = run.parent if name == "main" else run.by_runtime_id.get(name)
        if agent:
            tokens = sum(model.usage.input_tokens + model.usage.output_tokens for model in spent.model_metrics.values())
            costs.append(updates.CostRead(agent.id, tokens, spent.total_nano_aiu / 1e9 or None))
    return costs
