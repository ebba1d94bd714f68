"""The app of one run: it keeps the right screen up, and calls the user when they are needed."""

import time
from collections.abc import Hashable, Sequence
from typing import TypeVar

from fleet_tui.core.commands import Command
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.session.session import Session
from fleet_tui.ui.actions.fleet import FleetActions
from fleet_tui.ui.actions.guide import Guide
from fleet_tui.ui.actions.navigation import Navigation
from fleet_tui.ui.actions.todos import TodoActions
from fleet_tui.ui.desk import Desk
from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.look import Look
from fleet_tui.ui.screens.dashboard import Dashboard
from fleet_tui.ui.screens.review import Review
from fleet_tui.ui.screens.talk import Talk
from fleet_tui.ui.screens.trust import Trusting
from fleet_tui.ui.shell import Shell
from fleet_tui.ui.views.header import window_title
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.problems import Problems

T = TypeVar("T")
PAUSE = 0.25
"""A dialog opens only this long after the last key, so that no key on its way lands in it."""
LONG_PAUSE = 3
"""The same, once it has waited for a message: an emptied prompt may be about to be typed in again."""


class FleetApp(Shell):
    def __init__(self, source: Session, look: Look, goal: str = "", *, send: bool = False) -> None:
        super().__init__(look)
        self.source, self.desk = source, Desk()
        self.todos, self.fleet, self.navigation = TodoActions(self), FleetActions(self), Navigation(self)
        self._guide = Guide(self)
        self._goal, self._send = goal, send
        self._dashboard_due = bool(source.traits.read_only)
        self._offered: Hashable = None
        self._called_for: set[Hashable] = set()
        self._notices = 0
        self._pause: float = PAUSE

    async def on_mount(self) -> None:
        talk = Talk("" if self._send else self._goal)
        await self.push_screen(Dashboard() if self.source.traits.read_only else talk)
        self.source.listen(self.wake)
        self.call_after_refresh(self.on_painted)
        if self._send and self._goal:
            talk.send(self._goal)

    @property
    def clock(self) -> float:
        """Now, on the session's own clock."""
        run = self.source.run
        return max(self.now(), run.at) if run.alive and not run.moment and facts(run).running else run.at

    # Commands

    def handlers(self) -> Sequence[object]:
        return [*(getattr(self, group) for group in getattr(self.screen, "TAKES", ())), self._guide]

    def refusal(self, name: str) -> str:
        return self.source.traits.read_only if KEYS[name].acts else ""

    async def command(self, call: Command[T]) -> T:
        return await self.source.ask(call)

    def order(self, call: Command[T]) -> None:
        """A command whose end nothing waits for."""
        self.later(lambda: self.command(call))

    def the_todo(self) -> str:
        run = self.source.run
        todo = self.desk.selected_todo(run)
        elsewhere = self.desk.agent is not None and todo not in run.agent(self.desk.agent).link.todos
        if todo is None or (elsewhere and isinstance(self.focused, LogPane | Problems)):
            raise Failure("No todo is selected.")
        return todo

    def do_quit(self) -> None:
        run = self.source.run
        if self.source.traits.read_only or not facts(run).running:
            self.exit()
            return
        effect = "This stops the workers" if run.carrying_out else "This stops the planning"
        effect += " and drops your unsent comments" * bool(self.desk.comments)
        effect += ", unless another client stays" * bool(self.source.traits.address)
        self.page.choose(
            f"Quit? {effect}{'; the session can be resumed' * self.source.traits.lasting}.", y=("quit", self.exit)
        )

    # Following the run

    async def tick(self) -> None:
        if not self.away and len(self.screen_stack) > 1:
            await self._follow()
            self._announce()
        await super().tick()
        if facts(self.source.run).running and not self.source.run.moment and not self.source.run.approval:
            self.wake(1 - self.now() % 1)  # for the clocks

    async def use_dashboard(self, wanted: bool) -> None:
        if wanted != isinstance(self.screen, Dashboard):
            self.page.put_aside()
            if isinstance(self.screen, Talk) and self.screen.prompt.text:
                self.drafts["talk"] = self.screen.prompt.text
            await self.switch_screen(Dashboard() if wanted else Talk())

    async def _follow(self) -> None:
        run, page = self.source.run, self.page
        if isinstance(page, Review) and page.decided_elsewhere:
            await self.pop_screen()
            page = self.page
        asking = run.untrusted or (run.approval and run.approval.request_id != self._offered)
        self._pause = PAUSE if not asking else LONG_PAUSE if page.typing else self._pause
        if page.typing or page.choice or len(self.screen_stack) > 2 or self.source.traits.read_only:
            return
        if asking:
            if (wait := self.last_key + self._pause - time.monotonic()) > 0:
                self.wake(wait)
                return
            self._offered = run.approval and run.approval.request_id
            await self.push_screen(Trusting() if run.untrusted else Review())
        elif (due := run.stage.startswith("autopilot")) != self._dashboard_due:
            self._dashboard_due = due
            await self.use_dashboard(due)

    def _announce(self) -> None:
        run, known = self.source.run, facts(self.source.run)
        self.entitle(window_title(run))
        reasons: dict[Hashable, str] = {}
        if run.requests:
            reasons["request"] = "a request waits for you"
        if run.approval:
            reasons[run.approval] = "the plan waits for your decision"
        if run.fault or run.untrusted:
            reasons["fault"] = "it needs you"
        if not known.running and "running" in self._called_for and not run.fault:
            reasons["end"] = known.headline if run.carrying_out else "the agent waits for you"
        for key in reasons.keys() - self._called_for:
            self.call_user(reasons[key])
            self.flash = None  # it would hide the banner that says why
        self._called_for = {*reasons, *["running"] * (known.running and not run.progress and not run.moment)}
        if len(run.notices) > self._notices and not run.fault:
            self.say(run.notices[-1], "warn")
        self._notices = max(self._notices, len(run.notices))
