"""Opening screens, and moving through a finished session."""

from functools import partial
from typing import TYPE_CHECKING

from textual.widget import Widget

from fleet_tui.core import commands
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Agent, Run
from fleet_tui.core.text import one_line
from fleet_tui.ui.rows import line, para
from fleet_tui.ui.screens.base import RunPage, Viewing
from fleet_tui.ui.screens.dashboard import Dashboard
from fleet_tui.ui.screens.inbox import Inbox
from fleet_tui.ui.screens.review import Review
from fleet_tui.ui.screens.simple import Item, Picking, Text
from fleet_tui.ui.views import summary
from fleet_tui.ui.widgets.inspector import Account, Inspector
from fleet_tui.ui.widgets.problems import Problems

if TYPE_CHECKING:
    from fleet_tui.ui.app import FleetApp


class Navigation:
    def __init__(self, app: "FleetApp") -> None:
        self._app = app

    @property
    def _run(self) -> Run:
        return self._app.source.run

    async def home(self) -> None:
        while len(self._app.screen_stack) > 2:
            await self._app.page.leave()

    async def _open(self, page: RunPage) -> None:
        """In place of whatever is open over the main screen, so that one `esc` always leads back."""
        await self.home()
        await self._app.push_screen(page)

    async def _view(self, pane: Widget) -> None:
        await self._open(Viewing(pane))

    async def inspect(self) -> None:
        self._app.desk.select_todo(self._app.the_todo())
        await self._app.push_screen(Viewing(Inspector()))

    async def go_to(self, agent: Agent | None, place: int | None) -> None:
        """To a place in an agent's log or, with no agent, to the selected todo."""
        await self.home()
        await self._app.use_dashboard(True)
        if isinstance(dashboard := self._app.screen, Dashboard):
            if agent:
                dashboard.show(agent, place)
            else:
                await dashboard.leave()

    def can_inbox(self) -> bool:
        return bool(self._run.requests)

    async def do_inbox(self) -> None:
        await self._open(Inbox())

    def can_problems(self) -> bool:
        return bool(facts(self._run).problems)

    async def do_problems(self) -> None:
        await self._view(Problems())

    def can_plan(self) -> bool:
        return bool(self._run.plan_text or self._run.reviewable)

    async def do_plan(self) -> None:
        if not (self.can_plan() or self._run.plan.todos):
            raise Failure("There is no plan.")
        await self._open(Review())

    def can_account(self) -> bool:
        return self._run.carrying_out

    can_run_diff = can_account

    async def do_account(self) -> None:
        await self._view(Account())

    async def do_run_diff(self) -> None:
        run = self._run
        if run.alive and not self._app.source.traits.read_only:
            await self._app.command(commands.ReadChanges())
        blocks = summary.diff_blocks(run) or [[para("No change to a file is known.", "dim")]]
        patch = "".join(change.diff for change in run.changes or ())
        title = "The run's diff" if patch else "The agents' writes (edits by shell commands are not in the record)"
        await self._view(Text(title, lambda: blocks, copied=(lambda: patch) if patch else None))

    def can_workers(self) -> bool:
        return bool(self._run.workers) and not self._app.source.traits.read_only

    async def do_workers(self) -> None:
        if self._app.source.traits.read_only:
            raise Failure(self._app.keyed("The conversation is in the parent's pane: {parent_pane}."))
        await self.home()
        await self._app.use_dashboard(not isinstance(self._app.screen, Dashboard))

    async def do_worker_types(self) -> None:
        types = await self._app.command(commands.ListWorkerTypes())
        blocks = [
            [
                line((one_line(one.name), "bold"), (f"  {one.origin}", "accent")),
                para(one.description, "dim", (("  ", ""),)),
            ]
            for one in types
        ]
        await self._view(Text("Worker types", lambda: blocks))

    async def do_model(self) -> None:
        app = self._app

        async def use(model: str) -> None:
            await app.command(commands.UseModel(model))
            app.say(f"The model is now {model}.")

        models = await app.command(commands.ListModels())
        await app.push_screen(Picking("Model", [Item(para(model), partial(use, model)) for model in models]))

    def can_earlier(self) -> bool:
        return bool(self._app.source.traits.read_only) and (not self._run.alive or self._run.moment is not None)

    can_later = can_beginning = can_next_problem = can_earlier

    def do_earlier(self) -> None:
        self._app.order(commands.Seek(-1))

    def do_later(self) -> None:
        self._app.order(commands.Seek(1))

    def do_beginning(self) -> None:
        self._app.order(commands.Seek(-(10**9)))

    def do_next_problem(self) -> None:
        self._app.order(commands.Seek("problem"))
