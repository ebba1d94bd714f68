"""The open session, which all the parts of a live source share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import anyio
from copilot import CopilotClient, CopilotSession, rpc

from fleet_tui.core import notes, updates
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.events import Event
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.options import Options
from fleet_tui.session.source import Source


class RequestedCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]


class Connection:
    def __init__(self, source: Source, options: Options, client: CopilotClient) -> None:
        self.source = source
        self.run = source.run
        self.options = options
        self.client = client
        self.closing = False
        self.must_reopen = False
        self.credits_copilot = True
        """Commits name Copilot as a co-author, unless its saved settings say otherwise."""
        self.unfolded: list[Event] = []
        """These events have arrived, and stay here until they have been folded."""
        self.latest_replies: dict[str, list[RequestedCall]] = {}
        """It has the calls of each agent's latest reply, under the runtime's id for the agent."""
        self.reading_todos = anyio.Lock()
        """Readers take turns, so that an older reading of the tables never follows a newer one."""
        self._session: CopilotSession | None = None
        self._own_calls: list[dict[str, Any]] = []
        self._changed = anyio.Event()

    # The session

    def attach(self, session: CopilotSession | None) -> None:
        self._session = session
        self.must_reopen = False
        self.notify()

    async def session(self) -> CopilotSession:
        """Return the open session. While it is being opened anew, wait for that."""
        await self.wait_until(lambda: self._session is not None and not self.must_reopen)
        if self._session is None:
            raise RuntimeFault("The session is no longer open.")
        return self._session

    @property
    def loss(self) -> str:
        """Return the words for a runtime that no longer answers."""
        if self.options.connect:
            return f"The runtime at {self.options.connect} was lost, and its workers' commands may still run there"
        return "The runtime died"

    # Changes of the run

    def emit(self, *news: Event | updates.Update) -> None:
        self.source.emit(*news)
        self.notify()

    def notify(self) -> None:
        """Have everybody who waits look at their condition again."""
        self._changed.set()
        self._changed = anyio.Event()

    async def wait_until(self, condition: Callable[[], object]) -> None:
        """Wait until the condition holds, or the session closes. It is looked at after each `notify`."""
        while not (self.closing or condition()):
            await self._changed.wait()

    async def caught_up(self) -> None:
        """Wait for the events so far. A hook can be called before those that led to it have been folded."""
        await self.wait_until(lambda: not self.unfolded)

    async def record(self, note: notes.Note) -> None:
        """Fold the note at once, and keep it in the session's record."""
        self.emit(updates.NoteMade(note.TOPIC, note.message))
        await self.log(note.TOPIC, note.message)

    async def log(self, topic: str, message: str) -> None:
        session = await self.session()
        with failing_as(RuntimeFault, self.loss):
            await session.rpc.log(rpc.LogRequest(message, type=topic))

    # The runtime's tools

    def is_own_call(self, arguments: object) -> bool:
        """To a hook, a tool call of fleet-tui's looks like one of the parent's."""
        return arguments in self._own_calls

    async def execute(self, tool: str, arguments: dict[str, Any], call: str | None = None) -> Any:
        """Run one of the runtime's tools, with no model involved."""
        request = rpc.ToolsExecuteRequest(name=tool, arguments=arguments, tool_call_id=call)
        self._own_calls.append(arguments)
        try:
            return await self._execute(request)
        except Exception as error:
            if "execution was aborted" not in str(error):
                raise
            # After a stop, the runtime runs no tool until the next turn, or until the session is opened anew.
            self.must_reopen = True
            self.notify()
            return await self._execute(request)
        finally:
            self._own_calls.remove(arguments)

    async def _execute(self, request: rpc.ToolsExecuteRequest) -> Any:
        session = await self.session()
        if not self.run.parent.in_turn:
            await session.rpc.tools.initialize_and_validate()  # A resumed session has no tools before its first turn.
        result: Any = await session.rpc.tools.execute(request)  # It is a dict, whatever the SDK declares.
        if not str(result.get("error")).startswith(f"Tool '{request.name}' does not exist"):
            return result
        await session.rpc.tools.initialize_and_validate()  # Another client has joined, which unloads them in mid-turn.
        return await session.rpc.tools.execute(request)

    async def revive_tools(self) -> None:
        """Have the session opened anew now, if a stop has made that necessary. That cuts off whatever has begun."""
        if self.run.aborted:
            await self.execute("sql", {"description": "A probe by fleet-tui", "query": "SELECT 1"})
