"""Panes that describe the selected todo, and the run."""

from collections.abc import Hashable, Sequence

from textual import work

from fleet_tui.core.commands import ListWorkerTypes, ReadChanges
from fleet_tui.core.facts import facts
from fleet_tui.core.text import one_line
from fleet_tui.output.report import as_markdown
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Row, joined, line, para
from fleet_tui.ui.views import marks, summary, todo
from fleet_tui.ui.widgets.pager import START, Pager


class Glance(Pager, can_focus=False):
    """Under the graph."""

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="glance")
        self.fleet = fleet
        self._about: str | None = None

    def version(self) -> Hashable:
        run, about = self.fleet.run, self.fleet.selection.todo_in(self.fleet.run)
        if about != self._about:
            self._about, self.top = about, START
        ticking = about is not None and facts(run).state(about) in ("running", "needs you")
        return run, run.version, about, ticking and int(self.fleet.clock)

    def stamp(self) -> Hashable:
        return self.version(), self.top, self.sought

    def build(self) -> Sequence[Block]:
        if self._about is None:
            return [[para("The selected todo is described here.", "dim")]]
        overview = [] if self.fleet.run.carrying_out else todo.rounds(self.fleet.run)
        return todo.summary(self.fleet.run, self._about, self.fleet.clock, whole=self.can_focus) + overview

    def heading(self) -> Row:
        if self._about is None:
            return ()
        return joined([((one_line(self._about), "bold"),), (marks.word(facts(self.fleet.run).state(self._about)),)])


class Inspector(Glance, can_focus=True):
    ABOUT = "One todo: why it is not running, and for each attempt its prompt, commands, files, report and diffs."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self._attempts: tuple[Hashable, list[Block]] = None, []

    def build(self) -> Sequence[Block]:
        workers = facts(self.fleet.run).attempts.get(self._about or "", [])
        width = self.room[0]
        state = [(worker, *worker.deeds, len(worker.calls), worker.state, width) for worker in workers]
        if tuple(state) != self._attempts[0]:
            self._attempts = (
                tuple(state),
                [b for n, worker in enumerate(workers, 1) for b in todo.attempt(worker, n, width)],
            )
        return [*super().build(), *self._attempts[1]]


class Summary(Pager):
    BINDINGS = bind("copy", show="copy as Markdown")
    ABOUT = "How the run stands, whatever the agent says: what is not done and why, the check, the cost and the diff."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="summary")
        self.fleet = fleet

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


class RunDiff(Pager):
    """Opens at once, on what is known, and shows the runtime's own diff when that comes."""

    def __init__(self, fleet: FleetView) -> None:
        super().__init__()
        self.fleet = fleet

    @work
    async def on_mount(self) -> None:
        session = self.fleet.session
        if session.run.alive and not session.traits.read_only and (error := (await session.send(ReadChanges())).error):
            self.app.say(error, "warn")

    def version(self) -> Hashable:
        run = self.fleet.run
        return run, tuple(run.changes or ()), sum(len(agent.wrote_at) for agent in run.agents)

    def build(self) -> Sequence[Block]:
        return summary.diff_blocks(self.fleet.run) or [[para("No change to a file is known.", "dim")]]

    def _patch(self) -> str:
        return "".join(change.diff for change in self.fleet.run.changes or ())

    def heading(self) -> Row:
        return (("The run's diff" if self._patch() else "The agents' writes, without edits by shell commands", "bold"),)

    def whole_text(self) -> str:
        return self._patch() or super().whole_text()


class WorkerTypes(Pager):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__()
        self.fleet = fleet
        self._found: Sequence[Block] = ()

    @work
    async def on_mount(self) -> None:
        result, indent = await self.fleet.session.send(ListWorkerTypes()), (("  ", ""),)
        self._found = [
            [line((one_line(one.name), "bold"), (f"  {one.origin}", "accent")), para(one.description, "dim", indent)]
            for one in result.value or ()
        ] or [[para(result.error, "bad")]]
        self.repaint()

    def version(self) -> Hashable:
        return len(self._found)

    def build(self) -> Sequence[Block]:
        return self._found

    def heading(self) -> Row:
        return (("Worker types", "bold"),)
