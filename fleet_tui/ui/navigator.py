"""Opens the screens of a fleet, for a key or because the run calls for one."""

from collections.abc import AsyncIterator, Hashable

from textual.widget import Widget

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.core.problems import Problem
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.screens.choice import Choice, Entry
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.dashboard import Dashboard
from fleet_tui.ui.screens.inbox import Inbox
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.review import FEEDBACK, Decision, Review
from fleet_tui.ui.screens.sender import Sender
from fleet_tui.ui.screens.summary import SummaryScreen
from fleet_tui.ui.screens.talk import Talk
from fleet_tui.ui.screens.viewer import Viewer
from fleet_tui.ui.views.models import model_row
from fleet_tui.ui.widgets.inspector import Inspector, RunDiff
from fleet_tui.ui.widgets.problems import Problems

MAIN_SCREEN = 1
"""The place of the conversation or the dashboard in the stack of screens. Below it is only Textual's default screen."""
TASK_FILE = "task file"
"""Stands for the review of a plan from a task file, which comes with no request for approval."""


class Navigator:
    def __init__(self, app: BaseApp, fleet: FleetView) -> None:
        self._app = app
        self._fleet = fleet
        self._sender = Sender(app, fleet.session)
        self.last_offered: Hashable = None
        """The decision that the user was last shown. It does not open by itself a second time."""

    def go_home(self) -> None:
        """Close whatever is open over the main screen, so that one `esc` always leads back."""
        while len(self._app.screen_stack) > MAIN_SCREEN + 1 and isinstance(self._app.screen, Page):
            self._app.screen.leave()

    def use_dashboard(self, wanted: bool, *, by_key: bool = False) -> None:
        """Make the dashboard the main screen, or else the conversation."""
        self.go_home()
        screen = self._app.screen
        if wanted and isinstance(screen, Talk):
            screen.keep_drafts()
            self._app.switch_screen(Dashboard(self._fleet))
        elif not wanted and isinstance(screen, Dashboard):
            screen.keep_drafts()
            self._app.switch_screen(Talk(self._fleet, to_read=by_key))

    def switch_main_screen(self) -> None:
        on_dashboard = isinstance(self._app.screen_stack[MAIN_SCREEN], Dashboard)
        self.use_dashboard(not on_dashboard, by_key=True)

    def go_to_todo(self, todo: str) -> None:
        if not isinstance(self._app.screen, Review):
            self.go_home()
        self._fleet.selection.select_todo(todo)
        screen = self._app.screen
        if isinstance(screen, Talk | Dashboard | Review):
            screen.questions.put_aside()
            screen.minimize()
            screen.todos.clear_filter()
            screen.set_focus(screen.todos)

    def go_to_problem(self, problem: Problem) -> None:
        """Show the place in a log where a problem arose, or else its todo in the graph."""
        self.use_dashboard(True)
        if problem.todo:
            self._fleet.selection.select_todo(problem.todo)
        dashboard = self._app.screen
        if not isinstance(dashboard, Dashboard):
            return
        if problem.worker is None and problem.place is None:
            dashboard.call_later(dashboard.leave)
        else:
            dashboard.call_later(dashboard.show, self._fleet.run.agent(problem.worker or ""), problem.place)

    def open_pane(self, pane: Widget) -> None:
        self.go_home()
        self._app.push_screen(Viewer(self._fleet, pane))

    def open_inspector(self) -> None:
        selection = self._fleet.selection
        selection.select_todo(selection.todo_in(self._fleet.run) or "")
        self._app.push_screen(Viewer(self._fleet, Inspector(self._fleet)))

    def open_inbox(self) -> None:
        from fleet_tui.ui.screens.branch import BranchPreview  # The first screen does not need it.

        if not isinstance(self._app.screen, BranchPreview):  # Closing that would stop the check which asks.
            self.go_home()
        self._app.push_screen(Inbox(self._fleet))

    def open_summary(self) -> None:
        self.go_home()
        self._app.push_screen(SummaryScreen(self._fleet))

    def open_changes(self, path: str = "") -> None:
        """Open them at this file, or else at the selected todo. From the summary or the problems, `esc` leads back."""
        from fleet_tui.ui.screens.changes import Changes  # The first screen does not need it.

        history = self._fleet.run.history
        is_recorded = history.scope == "all" or (history.totals and self._fleet.session.traits.read_only)
        if not is_recorded:
            self.open_pane(RunDiff(self._fleet))
            return
        if not (isinstance(self._app.screen, SummaryScreen) or isinstance(self._app.focused, Problems)):
            self.go_home()
        self._app.push_screen(Changes(self._fleet, path))

    def open_review(self) -> None:
        self.go_home()
        run = self._fleet.run
        if run.approval:
            self.last_offered = run.approval
        elif run.tasks is not None:
            self.last_offered = TASK_FILE
        if isinstance(self._app.screen, Talk):
            self._app.screen.leave_composer_for_review()
        self._app.push_screen(Review(self._fleet), self._send_decision)

    def _send_decision(self, decision: Decision | None) -> None:
        def forget_remarks(_: None) -> None:
            self._fleet.comments.clear()
            self._app.drafts.pop(FEEDBACK, None)

        if decision:
            self._fleet.selection.follow_again(self._fleet.run)
            self._sender.send(decision, forget_remarks)

    def open_trust_dialog(self) -> None:
        from fleet_tui.ui.screens.trust import TrustDialog  # Most sessions do not need it.

        def decided(answer: commands.Trust | None) -> None:
            self._sender.send(commands.DecideTrust(answer or "no"))

        self._app.push_screen(TrustDialog(self._fleet), decided)

    def ask_for_a_place(self) -> None:
        places: dict[str | None, commands.Place] = {"w": "worktree", "y": "checkout", None: "nowhere"}

        def asked_no_more(_: None) -> None:
            self.last_offered = TASK_FILE if self._fleet.run.tasks else None

        def answered(key: str | None) -> None:
            self._sender.send(commands.ChoosePlace(places[key]), asked_no_more)

        answers = {"y": "work here all the same"}
        if self._fleet.session.traits.offers_worktree:
            answers = {"w": "use a worktree", **answers}
        question = f"{self._fleet.run.other_fleet} A worktree, as with --worktree, keeps them apart."
        self._app.push_screen(Confirm(question, **answers), answered)

    def open_models(self) -> None:
        async def entries() -> AsyncIterator[Entry]:
            offers = await self._fleet.session.ask(commands.ListModels())
            for offer in offers:
                yield Entry(offer.id, model_row(self._fleet.run, offer, offers))

        choice = Choice("Model", entries, waiting="Waiting for the runtime's models…", empty="There are no models.")
        self._app.push_screen(choice, self._use_model)

    def _use_model(self, model: str | None) -> None:
        pause = self._fleet.run.pause

        def switched(_: object) -> None:
            if pause and not pause.waits_for_the_user:
                self._app.say(f"The run goes on with {model}.")
            elif facts(self._fleet.run).running:
                self._app.say(f"The switch to {model} waits until the run is idle; until then, all keep their model.")
            else:
                self._app.say(f"The model is now {model}.")

        if model:
            self._sender.send(commands.UseModel(model), switched)
