"""Keeps the window of each call that may change files, until what the call did has been recorded."""

import contextlib

import anyio

from fleet_tui.core.agents import Request
from fleet_tui.core.shell import leaves_children
from fleet_tui.session.changes.windows import Window
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.shell import exited_shells

BACKGROUND_SECONDS = 0.5


class OpenWindows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._run = connection.run
        self.by_call: dict[str, Window] = {}

    def others_write(self, own: Window) -> bool:
        """An agent that has already reserved its reply's files does not wait again."""
        writing = []
        for call, window in self.by_call.items():
            if window is not own and window.state in ("starting", "open") and not self._has_ended(call):
                writing.append(window)
        waiting_agents = {window.agent for window in self.by_call.values() if window.state == "waiting"}
        rivals = {window.agent for window in writing if not window.reserves.isdisjoint(own.reserves)}
        if own.agent in rivals and own.state == "starting":
            return False
        return bool(rivals - waiting_agents - {own.agent})

    def requests_to_pause_for(self) -> list[Request]:
        found = []
        for request in self._run.requests.values():
            window = self.by_call.get(request.call_id)
            if window and window.state == "open" and window.allowed != request.id:
                found.append(request)
        return found

    def _has_ended(self, call: str) -> bool:
        window = self.by_call[call]
        if window.state == "ended":
            return True
        if call in self._run.agent(window.agent).calls:
            return False
        window.in_background = bool(self._shells_of(window))
        return not window.in_background

    def ended_calls(self) -> list[str]:
        return [call for call in self.by_call if self._has_ended(call)]

    def ended_commands(self) -> list[str]:
        return [call for call in self.ended_calls() if self.by_call[call].command]

    def ended_file_tools(self) -> list[str]:
        return [call for call in self.ended_calls() if not self.by_call[call].command]

    async def follow_the_background(self) -> None:
        """No event says that a command in the background has ended, unless its agent reads its result."""
        while True:
            await self._connection.wait_until(self._shells_in_background)
            await anyio.sleep(BACKGROUND_SECONDS)
            shells_by_window = self._shells_in_background()
            exited = set()
            with contextlib.suppress(Exception):  # The session may just be opened anew. A dead runtime shows elsewhere.
                exited = await exited_shells(self._connection)
            for window, shells in shells_by_window.items():
                if shells <= exited:
                    window.state = "ended"
                    self._connection.notify()

    def _shells_in_background(self) -> dict[Window, set[str]]:
        """A command that leaves children is not among them, since its end says nothing of theirs."""
        shells = {}
        for call, window in self.by_call.items():
            if not self._has_ended(call) and window.in_background and not leaves_children(window.command):
                shells[window] = self._shells_of(window)
        return shells

    def _shells_of(self, window: Window) -> set[str]:
        started = self._run.background.items()
        return {name for name, one in started if (one.agent, one.command) == (window.agent, window.command)}
