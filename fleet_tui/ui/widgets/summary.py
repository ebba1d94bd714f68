"""The summary's two panes: its text, and the todos that its keys act on."""

from collections.abc import Collection, Hashable, Sequence

from textual.geometry import Offset

from fleet_tui.core.facts import facts
from fleet_tui.output.report import as_markdown
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Para, Row, cut, phrase
from fleet_tui.ui.views import summary, todo_table
from fleet_tui.ui.widgets.chooser import Chooser
from fleet_tui.ui.widgets.pager import Pager
from fleet_tui.ui.widgets.todos import Todos

FRAME_ROWS = 2


class SummaryTodos(Chooser):
    """Its cursor is the fleet's selection."""

    BINDINGS = [*bind("open", show="inspect"), *bind("inspect", "open")]
    ABOUT = "Each todo with its cost and its files. The keys that retry, take back or show changes act on the one at ▸."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="summary-todos")
        self.fleet = fleet
        self._todos: list[str] = []
        self._table = todo_table.Table((), [])
        self._made_for: Hashable = None

    @property
    def listed(self) -> Collection[str]:
        """The todos of the present goal or, if it has none, those of the earlier ones."""
        known = facts(self.fleet.run)
        return known.goal_plan.todos or known.shown_plan.todos

    @property
    def _names_the_columns(self) -> bool:
        return self.is_maximized or self.screen.has_class("-tall")

    def wanted_height(self) -> int:
        rows = len(self.listed) + FRAME_ROWS
        return rows + 1 if self._names_the_columns else rows

    def stamp(self) -> Hashable:
        return self.fleet.run, self.fleet.run.version, self.fleet.selection.stamp, self.top, self.sought

    def count(self) -> int:
        run = self.fleet.run
        wanted = run, run.version, self.text_width
        if wanted != self._made_for:
            self._made_for = wanted
            self._todos = list(self.listed)
            self._table = todo_table.table(run, self._todos, self.text_width)
        selected = self.fleet.selection.todo_in(run)
        is_in_step = self.cursor < len(self._todos) and self._todos[self.cursor] == selected
        if not is_in_step and selected in self._todos:
            self.cursor = self._todos.index(selected)
        return len(self._todos)

    def block(self, index: int) -> Sequence[Para]:
        return [self._table.rows[index]]

    def draw(self, width: int, height: int) -> list[Row]:
        if not self._names_the_columns:
            return super().draw(width, height)
        rows = super().draw(width, max(1, height - 1))
        return [cut((("  ", ""), *self._table.heading), width), *rows]

    def move_to(self, index: int) -> None:
        if self.count():
            super().move_to(index)
            self.fleet.selection.select_todo(self._todos[max(0, min(index, len(self._todos) - 1))])

    def clicked(self, at: Offset, times: int) -> None:
        super().clicked(Offset(at.x, at.y - 1) if self._names_the_columns else at, times)
        if times == 2:
            self.action_open()

    def heading(self) -> Row:
        return phrase("Todos", "bold")

    def corner(self) -> Row:
        if self.thumb is None:
            return ()
        return phrase(f"{self.cursor + 1} of {len(self._todos)}", "dim")

    def footing(self) -> Row:
        if self.active:
            return super().footing()
        return phrase(self.app.keymap.fill_in("{next_pane} to choose a todo"), "dim")

    def action_open(self) -> None:
        self.post_message(Todos.Inspected())


class Summary(Pager):
    BINDINGS = bind("copy", show="copy as Markdown")
    ABOUT = "How the run stands, whatever the agent says: what is not done and why, the check, the cost and the diff."

    def __init__(self, fleet: FleetView, todos: SummaryTodos) -> None:
        super().__init__(id="summary")
        self.fleet = fleet
        self._todos = todos

    def version(self) -> Hashable:
        return self.fleet.run, self.fleet.run.version

    def stamp(self) -> Hashable:
        return self.version(), self.top, self.sought

    def build(self) -> Sequence[Block]:
        return summary.blocks(self.fleet.session, self.room[0], self.app.keymap.fill_in)

    def heading(self) -> Row:
        return (("Summary", "bold"),)

    def action_copy(self) -> None:
        self.app.copy(as_markdown(self.fleet.run), "the summary as Markdown")

    def _step(self, step: int) -> None:
        """Where the whole text is in view, the arrows move among the todos."""
        if self.thumb is None:
            self._todos.move_to(self._todos.cursor + step)
            self.app.wake()
        else:
            self.scroll_by(step)

    def action_up(self) -> None:
        self._step(-1)

    def action_down(self) -> None:
        self._step(1)
