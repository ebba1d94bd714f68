"""Panes that describe the selected todo, and the run."""

from collections.abc import Hashable, Sequence

from fleet_tui.core.facts import facts
from fleet_tui.core.text import one_line
from fleet_tui.output.report import as_markdown
from fleet_tui.ui.rows import Row, joined, para
from fleet_tui.ui.views import marks, summary, todo
from fleet_tui.ui.widgets.bound import Bound
from fleet_tui.ui.widgets.pager import START, Block, Pager


class Glance(Bound, Pager, can_focus=False):
    """Beside the graph."""

    def __init__(self) -> None:
        super().__init__(id="glance")
        self._about: str | None = None

    def version(self) -> Hashable:
        run, about = self.run, self.desk.selected_todo(self.run)
        if about != self._about:
            self._about, self.top = about, START
        ticking = about is not None and facts(run).state(about) in ("running", "needs you")
        return run, run.version, about, ticking and int(self.fleet.clock)

    def stamp(self) -> Hashable:
        return self.version(), self.top, self.sought

    def build(self) -> Sequence[Block]:
        if self._about is None:
            return [[para("The selected todo is described here.", "dim")]]
        overview = [] if self.run.carrying_out else todo.rounds(self.run)
        return todo.summary(self.run, self._about, self.fleet.clock) + overview

    def heading(self) -> Row:
        if self._about is None:
            return ()
        return joined([((one_line(self._about), "bold"),), (marks.word(facts(self.run).state(self._about)),)])


class Inspector(Glance, can_focus=True):
    HINTS = ("move", "next_match", "retry", "edit", "set_status", "find", "copy")
    ABOUT = "One todo: why it is not running, and for each attempt its prompt, commands, files, report and diffs."

    def __init__(self) -> None:
        super().__init__()
        self._attempts: tuple[Hashable, list[Block]] = None, []

    def build(self) -> Sequence[Block]:
        workers = facts(self.run).attempts.get(self._about or "", [])
        # Reading the logs through is the slow part, so it waits for a change in these workers.
        state = [(worker, len(worker.log), len(worker.calls), worker.state) for worker in workers]
        if tuple(state) != self._attempts[0]:
            self._attempts = tuple(state), [b for n, worker in enumerate(workers, 1) for b in todo.attempt(worker, n)]
        return [*super().build(), *self._attempts[1]]


class Account(Bound, Pager):
    HINTS = ("move", "next_match", "reconcile", "run_diff", "copy", "find")
    LABELS = {"copy": "copy as Markdown"}
    ABOUT = "How the run stands, whatever the agent says: what is not done and why, the check, the cost and the diff."

    def version(self) -> Hashable:
        return self.run, self.run.version

    def stamp(self) -> Hashable:
        return self.version(), self.top, self.sought

    def build(self) -> Sequence[Block]:
        return summary.blocks(self.run)

    def heading(self) -> Row:
        return (("Account", "bold"),)

    def do_copy(self) -> None:
        self.shell.copy(as_markdown(self.run), "the account as Markdown")
