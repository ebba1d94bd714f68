"""Short sessions beside the fleet's, which leave no trace in the user's list."""

import contextlib
import uuid
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import anyio
from copilot import CopilotSession
from copilot.session_events import SessionEvent

from fleet_tui.session.folder.files import SIDE_SESSION, sessions_home, side_sessions_left_over
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.history import kind_of
from fleet_tui.session.live.runtime.talk import send_unbilled
from fleet_tui.session.options import provider

CLOSING_SECONDS = 3
ANSWER_SECONDS = 60
ERROR_SECONDS = 0.2
"""If the runtime gives up on a failed call, it says why within this time. Its own next try comes later."""
_ANSWERS = ("assistant.message_delta", "assistant.reasoning_delta", "assistant.message", "assistant.usage")
_FOUND_WRONG = (400, 422)
"""A provider that objects to the question itself is there to answer."""


@dataclass
class Outcome:
    has_answered: bool = False
    error: str = ""
    """The runtime gave up with these words, which may say when a limit ends."""


@contextlib.asynccontextmanager
async def side_session(connection: Connection, model: str, **settings: Any) -> AsyncIterator[CopilotSession]:
    """None of the repository's hooks or servers runs in it. Nor do its instructions hold: a worker can write those."""
    client = connection.client
    settings["provider"] = provider(connection.options.env)
    with anyio.CancelScope(shield=True):
        session = await client.create_session(
            session_id=SIDE_SESSION + str(uuid.uuid4())[len(SIDE_SESSION) :],
            client_name="fleet-tui",
            model=model or None,
            working_directory=connection.run.cwd or None,
            enable_file_hooks=False,
            enable_config_discovery=False,
            skip_custom_instructions=True,
            enable_managed_settings=True,
            **settings,
        )
    try:
        yield session
    finally:
        with anyio.move_on_after(CLOSING_SECONDS, shield=True), contextlib.suppress(Exception):
            await session.abort()
            await session.disconnect()
            await client.delete_session(session.session_id)
            for left_over in side_sessions_left_over(sessions_home(connection.options.env)):
                await client.delete_session(left_over)


async def ask_the_model(connection: Connection, model: str) -> Outcome:
    """Make one call of a few tokens, which is not billed as a request of the user's."""
    outcome = Outcome()
    waiting = anyio.move_on_after(ANSWER_SECONDS)

    def take(event: SessionEvent) -> None:
        kind = kind_of(event)
        if kind in _ANSWERS or getattr(event.data, "status_code", None) in _FOUND_WRONG:
            outcome.has_answered = True
            waiting.cancel()
        elif kind == "model.call_failure":
            waiting.deadline = min(waiting.deadline, anyio.current_time() + ERROR_SECONDS)
        elif kind == "session.error":
            outcome.error = getattr(event.data, "message", "")
            waiting.cancel()

    settings = {"available_tools": [], "system_message": {"mode": "replace", "content": "Say OK."}, "streaming": True}
    async with side_session(connection, model, on_event=take, **settings) as session:
        await send_unbilled(session, "Are you there?")
        with waiting:
            await anyio.sleep_forever()
    return outcome
