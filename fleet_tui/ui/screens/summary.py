"""The summary of the run, with the screen to itself."""

from functools import partial

from textual.widget import Widget

from fleet_tui.core.agents import Agent
from fleet_tui.ui.bindings import bind_to_part, combined
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.parts.part import Target
from fleet_tui.ui.screens.parts.steering import STEERING_BINDINGS, steering_parts
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.views.code import code_lines
from fleet_tui.ui.widgets.suggestions import Suggestions
from fleet_tui.ui.widgets.summary import Summary, SummaryTodos


class SummaryTarget(Target):
    """From the summary, a message always goes to the parent."""

    @property
    def addressee(self) -> Agent:
        return self.fleet.run.parent


class SummaryScreen(Page[None]):
    BINDINGS = combined(
        STEERING_BINDINGS,
        bind("problems run_diff", "app.", show=True),
        bind_to_part("commit message plan_again", show=True),
        bind("next_pane", show=True),
        bind_to_part("take_back", show=True),
    )

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(FleetStatus(self.app, self, fleet, is_summary=True), Suggestions(fleet))
        self.fleet = fleet
        self.parts = steering_parts(SummaryTarget(self, fleet))
        self.todos = SummaryTodos(fleet)
        self.pane = Summary(fleet, self.todos)

    def body(self) -> list[Widget]:
        return [self.pane, self.todos]

    def follow_state(self) -> None:
        listed = self.todos.listed
        self.show_if(self.todos, listed)
        if self.fleet.selection.todo not in listed:  # No key may act on a todo that is not shown.
            self.fleet.selection.todo = next(iter(listed), None)

    def start(self) -> None:
        super().start()
        if paths := self.fleet.run.history.totals:
            # The user reads the changes next, and the first highlighting takes long, so it is done ahead.
            suffix = min(paths).rpartition(".")[2].lower()
            self.set_timer(0.2, partial(code_lines, "x", suffix))
